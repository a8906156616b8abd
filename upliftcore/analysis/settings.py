"""Every choice that the analyst makes. None is "not said"."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, Self, TypeVar

import msgspec

from upliftcore.data.assignment import Design
from upliftcore.data.checks.checklist import ColumnChoices, names
from upliftcore.data.exports.choices import ExportChoices
from upliftcore.data.trial import Roles
from upliftcore.decision.costs.economics import Coupon, Economics
from upliftcore.errors import Changes
from upliftcore.lists.call_list import Capacity
from upliftcore.lists.follow_up.options import FollowUpOptions
from upliftcore.lists.options import ListOptions
from upliftcore.models.learners import DEFAULT_MODELS
from upliftcore.reading import ReadOptions

T = TypeVar("T")
_ANSWERABLE = ("reading", "roles", "exports", "columns", "design")
_PARTS_IN_THE_TEST = ("exclude", "strata", "unit", "propensity")


@dataclass(frozen=True)
class Fitting:
    """Which models are fitted, and how they are judged."""

    models: tuple[str, ...] = DEFAULT_MODELS
    """The first drives the verdict and, unless another is chosen, the decision."""
    seed: int = 0
    half_holdout: bool = False


@dataclass(frozen=True)
class OfferCosts:
    """The fields of `Economics` in which offers may differ."""

    coupon_cost: float | None = None
    contact_cost: float = 0.0
    coupon: Coupon | None = None
    """If not said, "per_send", or what the offer's label suggests where the cost comes from there."""
    redemption_rate: float = 1.0
    spend_is_net: bool = False
    tested_coupon: float | None = None
    minimum_spend: float | None = None
    """If not said, none, or the label's where the cost comes from there."""


@dataclass(frozen=True)
class Costs:
    """The fields of `Economics` that all offers share, and each offer's own."""

    margin: float | None = None
    fixed_cost: float = 0.0
    value_column: str | None = None
    budget: float | None = None
    max_sends: int | None = None
    base_size: int | None = None
    currency: str | None = None
    offers: Mapping[str, OfferCosts] = field(default_factory=dict)
    any_offer: OfferCosts = field(default_factory=OfferCosts)
    """For an offer that is not named in `offers`."""
    label_costs: bool = False
    """Whether a cost that is not given is taken from the offer's label, as from "10% off"."""
    outcome_costs: Mapping[str, float] = field(default_factory=dict)

    def of(self, offer: str) -> OfferCosts:
        return self.offers.get(offer, self.any_offer)

    def economics(self, own: OfferCosts, margin: float, coupon_cost: float) -> Economics:
        """An offer's terms, with these figures where none was given."""
        given = {name: value for name, value in (vars(self) | asdict(own)).items() if value is not None}
        del given["offers"], given["any_offer"], given["label_costs"]
        starts: dict[str, Any] = {"margin": margin, "coupon_cost": coupon_cost}
        return Economics(**starts | given)


@dataclass(frozen=True)
class ResponseSettings:
    """For judging a response model by gains and lift."""

    roles: Roles = field(default_factory=Roles)
    columns: ColumnChoices = field(default_factory=ColumnChoices)
    fit: bool = False
    """Whether to fit a model even though the file has scores."""
    capacity: Capacity = field(default_factory=Capacity)
    reverse: tuple[str, ...] = ()
    """The score columns in which lower means likelier."""


@dataclass(frozen=True)
class Settings:
    """With the file, these settle every number, in the dashboard, the terminal and Python alike."""

    reading: ReadOptions = field(default_factory=ReadOptions)
    roles: Roles = field(default_factory=Roles)
    columns: ColumnChoices = field(default_factory=ColumnChoices)
    design: Design = field(default_factory=Design)
    fitting: Fitting = field(default_factory=Fitting)
    noise_reduction: bool = True
    all_offers: bool = False
    """Whether to choose among all the file's offers, or decide on `roles.offer` alone."""
    costs: Costs = field(default_factory=Costs)
    current_rule: str | None = None
    """A yes/no column of whom the analyst would send to today."""
    lists: ListOptions = field(default_factory=ListOptions)
    responses: ResponseSettings = field(default_factory=ResponseSettings)
    exports: ExportChoices = field(default_factory=ExportChoices)
    follow_up: FollowUpOptions = field(default_factory=FollowUpOptions)
    """For a file of a list's results."""
    use_model: str | None = None
    """One of `fitting.models`, chosen for the decision after seeing them compared."""
    title: str = ""
    """Of the report. It and the note are plain text, and change no figure."""
    note: str = ""

    def answered(self, changes: Changes) -> Self:
        """With one of a `Question`'s answers. A column that is given a part in the test loses any that it had."""
        settings = self
        for keyword, value in changes.items():
            if keyword in _PARTS_IN_THE_TEST and isinstance(value, str | tuple):
                for column in names(value):
                    settings = settings._without_part(column)
            name = next(name for name in _ANSWERABLE if hasattr(getattr(self, name), keyword))
            settings = replace(settings, **{name: changed(getattr(settings, name), keyword, value)})
        return settings

    def reopened(self, column: str) -> Self:
        """With nothing said about a column, so that it is asked about again if it matters."""
        settings = self._without_part(column)
        return replace(settings, columns=replace(settings.columns, include=_less(self.columns.include, column)))

    def _without_part(self, column: str) -> Self:
        design = replace(
            self.design,
            unit=None if self.design.unit == column else self.design.unit,
            strata=_less(self.design.strata, column),
            propensity=None if column in self.design.chance_columns else self.design.propensity,
        )
        exclude, others = _less(self.columns.exclude, column), self.columns.other_outcomes
        columns = replace(self.columns, exclude=exclude, other_outcomes=others and _less(others, column))
        return replace(self, design=design, columns=columns)

    def as_dict(self) -> dict[str, Any]:
        """Ready for JSON."""
        return dict(msgspec.to_builtins(self, enc_hook=str))

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        return msgspec.convert(data, cls)


def _less(columns: tuple[str, ...], column: str) -> tuple[str, ...]:
    return tuple(name for name in columns if name != column)


def changed(part: T, keyword: str, value: object) -> T:
    """One part of the settings, with one field changed. A tuple is added to what is there."""
    if isinstance(value, tuple):
        value = tuple(dict.fromkeys((*(getattr(part, keyword) or ()), *value)))
    return replace(part, **{keyword: value})  # type: ignore[type-var]


def take(given: dict[str, Any], part: type[T]) -> T:
    """One part of the settings, made from the keywords that are its fields. They are removed from `given`."""
    taken = {one.name: given.pop(one.name, None) for one in fields(part)}  # type: ignore[arg-type]
    if part is ColumnChoices:
        taken = {name: None if value is None else tuple(names(value)) for name, value in taken.items()}
    return part(**{name: value for name, value in taken.items() if value is not None})
