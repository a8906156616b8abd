"""Carrying one export's settings over to the next."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any, TypeVar

from upliftcore.analysis.analysis import Analysis
from upliftcore.analysis.settings import OfferCosts, ResponseSettings, Settings
from upliftcore.data.audience import Audience
from upliftcore.data.exports.choices import LASTING, ExportChoices
from upliftcore.data.exports.table import Assembled
from upliftcore.data.trial import BLANK, NO_ID, Roles, match_arm, read_arms
from upliftcore.errors import InputError
from upliftcore.lists.options import ListOptions
from upliftcore.reading import Table
from upliftcore.reading.wording import listed, quoted

T = TypeVar("T")

# Each setting that names columns: its part, its field, what it makes of them, and whether it shapes the answer.
_NAMING = (
    ("roles", "treatment", "the treatment", True),
    ("roles", "outcome", "the outcome", True),
    ("roles", "customer_id", "the customer ID", True),
    ("design", "unit", "the unit that was randomised", True),
    ("design", "strata", "said to set the odds", True),
    ("design", "propensity", "the known chance of the offer", True),
    ("costs", "value_column", "each customer's value", True),
    ("columns", "features", "a feature", False),
    ("columns", "vouched", "a feature", False),
    ("columns", "include", "a feature", False),
    ("columns", "exclude", "left out", False),
    ("columns", "unused", "left out", False),
    ("columns", "scores", "a score to judge", False),
    ("columns", "other_outcomes", "another outcome", False),
    ("", "current_rule", "your current rule", False),
)
_OF_THE_OUTCOME = ("lower_is_better", "blank_outcome", "success", "money")
_SET_THE_MARGIN = ("outcome", "value_column")


@dataclass(frozen=True)
class Misfit:
    """A setting that does not fit the export, and has been dropped."""

    finding: str
    serious: bool
    """Whether the analysis would answer another question without it, so that someone must agree first."""


def lasting_settings(analysis: Analysis, lists: ListOptions | None = None) -> Settings:
    """The settings with every guess written in, and without the answers that hold for this export alone.

    `lists` stands in for the analysis's own list options, as those for today's customers do.
    """
    settings, campaign = analysis.settings, analysis.first_campaign()
    trial, costs, chosen = campaign.trial, settings.costs, settings.columns
    roles = replace(
        settings.roles,
        treatment=trial.treatment,
        control=trial.control,
        offer=campaign.offer,
        outcome=trial.outcome,
        customer_id=trial.customer_id or settings.roles.customer_id,
        lower_is_better=trial.lower_is_better,
        money=None if trial.kind == "yes/no" else trial.kind == "money",
        all_customers=None,
    )
    doubted = {*trial.checklist.suspects, *campaign.answers}
    include = tuple(name for name in campaign.features if name in doubted)
    unused = [name for name in trial.checklist.columns if name not in (*campaign.features, *doubted, *chosen.exclude)]
    columns = replace(
        chosen,
        features=None,
        vouched=tuple(campaign.features),
        include=include,
        other_outcomes=tuple(campaign.others) or chosen.other_outcomes,
        unused=chosen.unused if chosen.features is None else tuple(unused),
    )
    offers = {offer: own for offer in trial.offers if (own := analysis.offer_costs(offer)) != OfferCosts()}
    costs = replace(costs, offers=offers, any_offer=OfferCosts())
    exports, lists = _lasting_exports(analysis), lasting_lists(lists or settings.lists)
    settings = replace(settings, responses=ResponseSettings(), title="", note="")
    return replace(settings, exports=exports, roles=roles, columns=columns, costs=costs, lists=lists)


def lasting_lists(options: ListOptions) -> ListOptions:
    """An answer that lets more people be contacted is asked for again. A seed is for one campaign."""
    consent, refusals = options.contact.consent or None, options.contact.do_not_contact or None
    options = replace(options, ignore_contact=None)
    return replace(options, consent=consent, do_not_contact=refusals, allow_values=None, respell=(), seed=0)


def _lasting_exports(analysis: Analysis) -> ExportChoices:
    """That a column was guessed to be absent is not kept, since the next export may have it."""
    if not isinstance(table := analysis.table(), Assembled):
        return ExportChoices()
    said, guessed = vars(analysis.settings.exports), vars(table.choices)
    lasting = (*LASTING, "days", "sends_key", "send_date", "customers_key", "resends")
    return ExportChoices(**{name: guessed[name] or said[name] for name in lasting})


def overridden(saved: Settings, given: Settings, said: Collection[str]) -> tuple[Settings, list[Misfit]]:
    """`saved`, with the fields that are named in `said` taken from `given`.

    Exclusions and the audience are added to. Answers about a column that is replaced are dropped.
    """
    misfits: list[Misfit] = []
    for part, name in (("roles", "treatment"), ("roles", "outcome"), ("costs", "value_column")):
        old, new = _get(saved, part, name), _get(given, part, name)
        if name in said and old not in (None, new):
            saved = _without_answers_about(saved, name)
            misfits.append(Misfit(f"What the settings say of {quoted(old)} is not applied to {quoted(new)}.", False))
    if "bands" in said and saved.roles.bands != given.roles.bands:
        saved = _without_answers_about(saved, "treatment")
    offers = {offer: _overlaid(own, given.costs.any_offer, said) for offer, own in saved.costs.offers.items()}
    for offer, own in given.costs.offers.items():
        name = _arm(offer, list(offers)) or offer
        offers[name] = replace(offers.get(name, own), coupon_cost=own.coupon_cost)
    merged = _overlaid(saved, given, said)
    columns = replace(merged.columns, exclude=tuple(dict.fromkeys(saved.columns.exclude + merged.columns.exclude)))
    named = {one.column for one in given.roles.where.conditions}
    others = tuple(one for one in saved.roles.where.conditions if one.column not in named)
    roles = replace(merged.roles, where=Audience(others + given.roles.where.conditions))
    costs = replace(
        merged.costs, offers=offers, outcome_costs={**saved.costs.outcome_costs, **given.costs.outcome_costs}
    )
    return replace(
        merged, roles=roles, columns=columns, costs=costs, lists=saved.lists, responses=saved.responses
    ), misfits


def _overlaid(saved: T, given: T, said: Collection[str]) -> T:
    def value(name: str) -> object:
        old, new = getattr(saved, name), getattr(given, name)
        return new if name in said else _overlaid(old, new, said) if is_dataclass(old) else old

    return replace(saved, **{one.name: value(one.name) for one in fields(saved)})  # type: ignore[arg-type,type-var]


def drop_misfits(analysis: Analysis) -> list[Misfit]:
    """Remove from an analysis the settings that name what its file does not have, and say which they were."""
    table = analysis.table()
    misfits = [*_gone_columns(analysis, table), *_gone_audience(analysis, table), *_gone_arms(analysis, table)]
    misfits += _gone_prices(analysis, table)
    return list(dict.fromkeys(misfits))


def unvouched(analysis: Analysis) -> list[str]:
    """Columns that look like features, and are left out only because the earlier export did not use them."""
    choices, checklist = analysis.settings.columns, analysis.trial().checklist
    left_out = set(checklist.ticked(replace(choices, vouched=None))).difference(checklist.ticked(choices))
    named = {name for part, field, *_ in _NAMING for name in _columns(_get(analysis.settings, part, field))}
    return [name for name in checklist.columns if name in left_out - named]


def _gone_columns(analysis: Analysis, table: Table) -> Iterator[Misfit]:
    for part, name, what, serious in _NAMING:
        value = _get(analysis.settings, part, name)
        if not (gone := [one for one in _columns(value) if one not in table.frame.columns]):
            continue
        left = tuple(one for one in value if one not in gone) if isinstance(value, tuple) else None
        settings = _set(analysis.settings, part, name, left)
        analysis.settings = _without_answers_about(settings, name)
        costs = " The costs that rested on it must be given again." * (settings.costs != analysis.settings.costs)
        yield Misfit(f"This file has no {listed(gone, 'or')}, which was {what}.{costs}", serious)


def _gone_prices(analysis: Analysis, table: Table) -> Iterator[Misfit]:
    prices = analysis.settings.costs.outcome_costs
    kept = {name: price for name, price in prices.items() if name in table.frame.columns}
    analysis.settings = _set(analysis.settings, "costs", "outcome_costs", kept)
    if gone := [name for name, price in prices.items() if price and name not in kept]:
        yield Misfit(f"This file has no {listed(gone, 'or')}, so its price is not taken off the profit.", True)


def _gone_audience(analysis: Analysis, table: Table) -> Iterator[Misfit]:
    conditions = analysis.settings.roles.where.conditions
    kept = tuple(one for one in conditions if one.column in table.frame.columns)
    analysis.settings = _set(analysis.settings, "roles", "where", Audience(kept))
    for one in conditions:
        if one not in kept:
            yield Misfit(f"This file has no {quoted(one.column)}, so the audience is not limited to where {one}.", True)


def _gone_arms(analysis: Analysis, table: Table) -> Iterator[Misfit]:
    roles, costs = analysis.settings.roles, analysis.settings.costs
    try:
        treatment = roles.treatment or analysis.guess().treatment or ""
        arms = read_arms(table, treatment, roles.bands)[1]
    except InputError:
        return  # the analysis says what is wrong with the column
    for name, what in (("control", "the control group"), ("offer", "the offer")):
        if (label := getattr(roles, name)) is not None and _arm(label, arms) is None:
            analysis.settings = _set(analysis.settings, "roles", name, None)
            yield Misfit(f"{quoted(treatment)} has no {quoted(label)}, which was {what}.", True)
    if gone := [offer for offer in costs.offers if _arm(offer, arms) is None]:
        offers = {offer: own for offer, own in costs.offers.items() if offer not in gone}
        analysis.settings = _set(analysis.settings, "costs", "offers", offers)
        yield Misfit(f"The costs of {listed(gone)} are not used, as this file has no such offer.", False)
    known = [_arm(label, arms) for label in (roles.control, roles.offer, *costs.offers) if label is not None]
    if costs.offers and roles.control is not None and (new := [arm for arm in arms if arm not in (*known, BLANK)]):
        yield Misfit(f"The settings have no costs for {listed(new)}.", False)


def _without_answers_about(settings: Settings, role: str) -> Settings:
    """A label, a direction or a margin means nothing once its column is another."""
    roles, costs = settings.roles, settings.costs
    if role == "treatment":
        roles, costs = replace(roles, control=None, offer=None, bands=None), replace(costs, offers={})
    if role == "outcome":
        roles = replace(roles, **{name: getattr(Roles(), name) for name in _OF_THE_OUTCOME})
    return replace(settings, roles=roles, costs=replace(costs, margin=None) if role in _SET_THE_MARGIN else costs)


def _arm(label: object, arms: list[str]) -> str | None:
    try:
        return match_arm(label, arms, "")
    except InputError:
        return None


def _columns(value: Any) -> tuple[str, ...]:
    if isinstance(value, Mapping):
        return tuple(value.values())
    return value if isinstance(value, tuple) else () if value in (None, NO_ID) else (value,)


def _get(settings: Settings, part: str, name: str) -> Any:
    return getattr(getattr(settings, part) if part else settings, name)


def _set(settings: Settings, part: str, name: str, value: Any) -> Settings:
    return replace(settings, **({part: replace(getattr(settings, part), **{name: value})} if part else {name: value}))
