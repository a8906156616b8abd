"""A file and its settings, and everything that follows from them."""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Generic, TypeVar

import polars as pl

from upliftcore.analysis.cache import Cache, Same
from upliftcore.analysis.settings import Fitting, OfferCosts, Settings
from upliftcore.data.assignment import Design
from upliftcore.data.campaign import Campaign, build_campaign, usable_offers
from upliftcore.data.checks.health import Check, health_checks
from upliftcore.data.design.repeats import settle_repeats
from upliftcore.data.exports.assembling import Exports, table_or_exports
from upliftcore.data.exports.by_day import UpliftByDay, uplift_by_day
from upliftcore.data.exports.choices import ExportChoices
from upliftcore.data.exports.inputs.layout import Layout
from upliftcore.data.exports.table import Assembled
from upliftcore.data.responses import Responses, build_responses
from upliftcore.data.roles.buyers import require_everyone
from upliftcore.data.trial import Roles, Trial, build_trial, guess_roles, match_arm
from upliftcore.decision.costs.economics import Coupon, Economics
from upliftcore.decision.costs.label_costs import label_cost, label_minimum
from upliftcore.decision.costs.sliders import usual_coupon, usual_margin
from upliftcore.decision.recommendation import Decision, allocate, recommend
from upliftcore.errors import InputError
from upliftcore.evaluation.compare_models import compare_offers, growing_comparison
from upliftcore.evaluation.comparison import Comparison
from upliftcore.evaluation.offer_effects import offer_effects
from upliftcore.evaluation.response_model import ResponseComparison, compare_responses
from upliftcore.lists.building import SendList
from upliftcore.lists.follow_up.record import as_test
from upliftcore.lists.follow_up.waves import Wave, with_waves
from upliftcore.lists.options import ListOptions
from upliftcore.lists.policy import Policy, ReferencePredictions, fit_scorer, make_policy
from upliftcore.lists.send_list import own_list
from upliftcore.models.learners import require_usable
from upliftcore.models.propensity import settle_assignment
from upliftcore.models.workers import Progress, quiet
from upliftcore.reading import Kind, Source, Table

T = TypeVar("T")


@dataclass(frozen=True)
class Task(Generic[T]):
    """Slow work, which yields better and better results. They hold for as long as `key` stays the same."""

    name: str
    key: object
    run: Callable[[Progress], Iterable[T]]


class Analysis(Cache):
    """Runs `settings` on a file. Each step is worked out when asked for, and again only if its settings change."""

    interactive = False
    """Whether someone is at hand to answer, so that even a slight doubt is worth a question."""

    def __init__(
        self,
        source: Source | Exports,
        settings: Settings | None = None,
        *,
        name: str | None = None,
        progress: Progress = quiet,
    ) -> None:
        super().__init__()
        self.source, self.settings, self.name, self.progress = source, settings or Settings(), name, progress
        self.waves: tuple[Wave, ...] = ()
        """The results of lists sent since the test, oldest first."""
        self._workbook: Exports | None = None
        self._adopted: tuple[object, Policy] | None = None

    def result(self, task: Task[T]) -> T:
        """Run a task to its end. The dashboard runs them in the background instead."""
        key = (task.key, self.settings.fitting)
        return self.cached(task.name, key, lambda: deque(task.run(self.progress), maxlen=1)[0])

    def table(self, kinds: dict[str, Kind] | None = None) -> Table:
        """The file, or what is built from the exports. A workbook of exports is those, unless a sheet is chosen."""
        options, source = self.settings.reading, self.source
        if self.exports is None and not isinstance(source, Exports):
            read = self.cached("table", (options, kinds), lambda: table_or_exports(source, options, self.name, kinds))
            if isinstance(read, Table):
                return read
            self._workbook = read
        exports, choices = self._exports_and_choices()
        return self.cached("assembled", (exports, options, choices), lambda: exports.build(options, choices))

    @property
    def exports(self) -> Exports | None:
        """What the table is built from, if it is not a file as it stands."""
        if isinstance(self.source, Exports):
            return self.source
        return None if self.settings.reading.sheet else self._workbook

    def _exports_and_choices(self) -> tuple[Exports, ExportChoices]:
        if self.exports is None:
            raise InputError("This needs the exports: a send log and orders.")
        choices = self.settings.exports
        return self.exports, replace(choices, treatment=choices.treatment or self.settings.roles.treatment)

    def layout(self) -> Layout:
        """Which export is which, and their columns, as far as they can be guessed."""
        (exports, choices), options = self._exports_and_choices(), self.settings.reading
        return self.cached("layout", (exports, options, choices), lambda: exports.layout(options, choices))

    def uplift_by_day(self) -> UpliftByDay | None:
        """Only for a table that was built from the exports."""
        campaign = self.first_campaign()
        return self.cached("by day", campaign, lambda: uplift_by_day(campaign))

    def _as_test(self) -> tuple[Table, Roles, Design]:
        """One of our own lists says for itself who could have got the offer."""
        table, roles, design = self.table(), self.settings.roles, self.settings.design
        listed = self.cached("recorded", (Same(table), roles.treatment), lambda: as_test(table, roles.treatment))
        return (listed.table, listed.roles(roles), listed.design(design)) if listed else (table, roles, design)

    def test_table(self) -> Table:
        """The table that the roles refer to."""
        return self._as_test()[0]

    def guess(self) -> Roles:
        """The roles, with those not given guessed as far as they can be."""
        table, roles, _ = self._as_test()
        return self.cached("guess", (Same(table), roles), lambda: guess_roles(table, roles))

    def trial(self) -> Trial:
        table, roles, _ = self._as_test()
        roles = replace(roles, offer=None)
        rows = self.cached("rows", (Same(table), roles), lambda: build_trial(table, roles))
        each_send = isinstance(table, Assembled) and table.choices.resends == "each"
        repeats = self.settings.design.repeats or ("apart" if each_send else None)
        return self.cached("trial", (rows, repeats), lambda: settle_repeats(rows, repeats))

    def campaign(self) -> Campaign:
        """The file's test, pooled with any waves since."""
        return self._pooled(self.waves)

    def add_wave(self, wave: Wave) -> None:
        """Pool a follow-up's results with the test. If they cannot be, nothing changes."""
        self._pooled((*self.waves, wave))
        self.waves += (wave,)

    def _pooled(self, waves: tuple[Wave, ...]) -> Campaign:
        first = self.first_campaign()
        return self.cached("pooled", (first, waves), lambda: with_waves(first, waves)) if waves else first

    def first_campaign(self) -> Campaign:
        """The file's test alone."""
        trial = self.trial()
        self.cached("everyone", trial, lambda: require_everyone(trial, always_ask=self.interactive))
        given = (trial, self.settings.roles.offer, self.settings.columns, self._as_test()[2])
        return self.cached("campaign", given, lambda: settle_assignment(build_campaign(*given)))

    def health(self) -> list[Check]:
        campaign = self.first_campaign()
        return self.cached("health", campaign, lambda: health_checks(campaign))

    def offer_effects(self) -> pl.DataFrame:
        """What each offer did to each outcome, in the file's own test."""
        campaign = self.first_campaign()
        return self.cached("offer effects", campaign, lambda: offer_effects(campaign))

    def _campaign_key(self) -> object:
        """Equal for equal roles, however they were arrived at, so that undoing a change brings the results back."""
        campaign, trial, settings = self.first_campaign(), self.trial(), self.settings
        roles = (trial.treatment, trial.control, trial.outcome, trial.customer_id, trial.lower_is_better, trial.kind)
        built = trial.table.choices if isinstance(trial.table, Assembled) else None
        reading = (
            settings.reading,
            built,
            settings.roles.success,
            settings.roles.bands,
            trial.filled_outcomes,
            trial.audience,
        )
        columns = (campaign.offer, campaign.features, campaign.score_columns, campaign.assignment.columns)
        return (
            roles,
            reading,
            columns,
            tuple(campaign.others),
            replace(campaign.design, intended_share=None),
            self.waves,
        )

    def models_task(self, fitting: Fitting | None = None) -> Task[Comparison]:
        campaign, how = self.campaign(), fitting or self.settings.fitting
        return Task(
            "models",
            self._campaign_key(),
            lambda progress: growing_comparison(campaign, how.models, how.seed, how.half_holdout, progress),
        )

    def offers_tasks(self) -> list[Task[Comparison]]:
        """What choosing among the offers takes: `auto` for every offer and, apart from it, any other model chosen."""
        campaign, how = self.campaign(), self.settings.fitting

        def task(name: str, model: str) -> Task[Comparison]:
            fit = partial(compare_offers, campaign, how.seed, models=[model], holdout=how.half_holdout)
            key = (self._campaign_key(), how.seed, how.half_holdout, model)
            return Task(name, key, lambda progress: [fit(progress=progress)])

        require_usable(chosen := self.settings.use_model or "auto")
        return [task("offers", "auto"), *([] if chosen == "auto" else [task("offers, chosen", chosen)])]

    def comparison(self) -> Comparison:
        """The models, judged on the offer that is studied."""
        return self._judged(self.models_task())

    def _judged(self, task: Task[Comparison]) -> Comparison:
        comparison = self.result(task)
        return comparison if self.settings.noise_reduction else comparison.plain

    def offers(self) -> tuple[str, ...]:
        """Those that the decision is among."""
        trial = self.trial()
        if self.settings.all_offers:
            return self.cached("usable offers", trial, lambda: usable_offers(trial))
        return (self.campaign().offer,)

    def offers_comparison(self) -> Comparison:
        """What the decision is made on."""
        if not self.settings.all_offers:
            return self.chosen_comparison()
        named, *chosen = map(self._judged, self.offers_tasks())
        return (
            self.cached("chosen for offers", (named, chosen), lambda: chosen[0].chosen_over(named)) if chosen else named
        )

    def chosen_comparison(self) -> Comparison:
        """`comparison`, led by the model that the analyst chose."""
        comparison, model = self.comparison(), self.settings.use_model
        return self.cached("chosen", (comparison, model), lambda: comparison.choose(model)) if model else comparison

    def currency(self) -> str:
        """The one that was chosen, or else the file's."""
        costs = self.settings.costs
        return self.trial().currency(costs.value_column) if costs.currency is None else costs.currency

    def missing_costs(self) -> list[str]:
        """The figures that the analyst has yet to give. There is no decision until they have."""
        costs, offers = self.settings.costs, self.offers()
        unpriced = [offer for offer in offers if self._unpriced(offer)]
        coupons = [f'the cost of "{offer}"' if len(offers) > 1 else "the coupon cost" for offer in unpriced]
        return ["the margin"] * (costs.margin is None) + coupons

    def _unpriced(self, offer: str) -> bool:
        accepted = self.settings.costs.label_costs and offer in self.label_costs()
        return self.offer_costs(offer).coupon_cost is None and not accepted

    def offer_costs(self, offer: str) -> OfferCosts:
        """Those given for an offer, under any spelling of its name."""
        trial, costs = self.trial(), self.settings.costs
        given = {match_arm(name, trial.arms, trial.treatment): name for name in costs.offers}
        return costs.of(given.get(offer, offer))

    def label_costs(self) -> dict[str, tuple[Coupon, float]]:
        """What the labels state, of the offers in the decision that have been given no cost."""
        trial, own = self.trial(), {offer: self.offer_costs(offer) for offer in self.offers()}
        read = {offer: label_cost(trial, offer, one.coupon) for offer, one in own.items() if one.coupon_cost is None}
        return {offer: one for offer, one in read.items() if one}

    def starting_economics(self, offer: str) -> Economics:
        """The costs given, with the label's or a guess where there are none. Nothing is decided on those unasked."""
        campaign, costs, own = self.campaign(), self.settings.costs, self.offer_costs(offer)
        coupon, stated = usual_coupon(campaign, offer, own.coupon), label_cost(self.trial(), offer, own.coupon)
        if stated and (own.coupon_cost is None or costs.label_costs):
            least = label_minimum(self.trial(), offer) if own.minimum_spend is None else own.minimum_spend
            own, coupon = replace(own, coupon=stated[0], minimum_spend=least), stated[1]
        return costs.economics(own, usual_margin(campaign, costs.value_column), coupon).with_currency(campaign.trial)

    def terms(self) -> dict[str, Economics]:
        if missing := self.missing_costs():
            raise InputError(
                f"A list needs {' and '.join(missing)}. Give `margin` and `coupon_cost` (0 if there is no coupon)."
                + " To take costs from the offers' labels, give `label_costs=True`."
                * any(map(self._unpriced, self.label_costs()))
            )
        return {offer: self.starting_economics(offer) for offer in self.offers()}

    def decision(self) -> Decision:
        terms = self.terms()
        comparison = self.offers_comparison()
        return self.cached(
            "decision",
            (comparison, terms),
            lambda: allocate(comparison, terms) if len(terms) > 1 else recommend(comparison, *terms.values()),
        )

    def policy(self) -> Policy:
        decision = self.decision()
        campaign, seed = decision.comparison.campaign, decision.comparison.seed
        key, adopted = self._scorer_key(campaign.offers, decision.comparison.primary), self._adopted

        def train() -> ReferencePredictions:
            if adopted and adopted[0] == key and (origin := adopted[1].origin):
                return ReferencePredictions.of(adopted[1].scorer, campaign, origin.trained_on)
            return fit_scorer(decision.comparison.predictions)

        scorer, names = self.cached("scorer", key, train), tuple(decision.economics.prices)
        reference = self.cached("priced scorer", (Same(scorer), names), lambda: scorer.pricing(names, campaign, seed))
        return self.cached("policy", decision, lambda: make_policy(decision, reference))

    def adopt(self, policy: Policy) -> None:
        """Use a model that was trained on this very campaign, for as long as the campaign stays the same."""
        self._adopted = self._scorer_key(policy.offers, policy.scorer.learner), policy

    def _scorer_key(self, offers: tuple[str, ...], learner: str) -> object:
        how = self.settings.fitting  # the folds calibrate a standard learner
        return self._campaign_key(), offers, learner, how.seed, how.half_holdout and learner != "auto"

    def own_list(self, options: ListOptions | None = None) -> SendList:
        """The test's own customers."""
        decision, how = self.decision(), options or self.settings.lists
        return self.cached("own list", (decision, how), lambda: own_list(decision, how))

    def response_file(self) -> Responses:
        """The file as one for gains and lift, before its features and scores are chosen."""
        table, roles = self.table(), replace(self.settings.responses.roles, where=self.settings.roles.where)
        return self.cached("response file", (Same(table), roles), lambda: build_responses(table, roles))

    def responses(self) -> Responses:
        file, columns, reverse = self.response_file(), self.settings.responses.columns, self.settings.responses.reverse
        return self.cached("responses", (file, columns, reverse), lambda: file.using(columns, reverse))

    def responses_task(self) -> Task[ResponseComparison]:
        responses, fit, seed = self.responses(), self.settings.responses.fit, self.settings.fitting.seed
        return Task(
            "gains", (responses, fit), lambda progress: [compare_responses(responses, seed, fit=fit, progress=progress)]
        )
