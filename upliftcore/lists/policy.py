"""A fitted model with its economics and cut-off: all that is needed to make a list with no campaign at hand."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from upliftcore.arrays import Floats, Ints
from upliftcore.data.audience import Audience
from upliftcore.data.campaign import Campaign, feature_frame
from upliftcore.data.exports.choices import Recipe
from upliftcore.data.exports.table import Assembled
from upliftcore.data.guessing import sample_rows
from upliftcore.data.outcome import OutcomeKind
from upliftcore.data.trial import match_arm
from upliftcore.decision.caps import Caps
from upliftcore.decision.costs.economics import PER_OFFER, Amounts, Economics, expect_each
from upliftcore.decision.recommendation import Decision, WhyNobody
from upliftcore.decision.strategy import offer_rows
from upliftcore.errors import InputError
from upliftcore.evaluation.predictions import OfferPredictions
from upliftcore.lists.cut_off import Sketch, cut_off_at, decile_edges
from upliftcore.lists.promise.calibration import Calibration, calibrate
from upliftcore.lists.promise.totals import tally_sends, total
from upliftcore.metrics.estimate import Estimate
from upliftcore.models.auto import AutoModel, fit_auto
from upliftcore.models.crossfit import in_batches
from upliftcore.models.features.drift import Profile, profile_features
from upliftcore.models.features.encoding import Encoder
from upliftcore.models.fitting import whole_campaign
from upliftcore.models.learners import Predictor, load_learner, require_usable
from upliftcore.models.learners.trees import FittedLearner, TreeModel
from upliftcore.models.outcome.model import OutcomeModel, fit_outcome
from upliftcore.models.propensity import with_outcome
from upliftcore.models.purchases import PurchaseModel, PurchaseRate, fit_purchases
from upliftcore.models.uncompared import Uncompared, learn_uncompared
from upliftcore.models.workers import single_threaded_blas
from upliftcore.reading import Kind, ReadOptions, Source, Table, read_table
from upliftcore.reading.wording import listed

_REFERENCE_ROWS = 50_000


@dataclass(frozen=True)
class OfferModel:
    name: str
    outcome: OutcomeModel
    uplift: AutoModel | TreeModel
    purchases: PurchaseModel | PurchaseRate


@dataclass(frozen=True)
class PricedModel:
    """Of what each offer adds to another outcome, which has a price."""

    name: str
    outcome: OutcomeModel
    uplifts: tuple[AutoModel, ...]

    @classmethod
    def fit(cls, campaign: Campaign, name: str, seed: int) -> Self:
        """Train `auto` on the whole test."""
        _, trainings = whole_campaign(with_outcome(campaign, name), seed)
        with single_threaded_blas():
            outcome = fit_outcome(trainings[0])
            return cls(name, outcome.model, tuple(fit_auto(trainings, outcome)))

    def predict(self, x: Floats) -> Floats:
        """A row per offer."""
        rows = np.arange(len(x))
        with single_threaded_blas():
            expected = in_batches(self.outcome.predict, x, rows)
            return np.array([in_batches(one.predict, x, rows, expected) for one in self.uplifts])


@dataclass(frozen=True)
class Forecast:
    """What a scorer expects of some customers, with a row per offer."""

    uplift: Floats
    purchases: Floats | None
    """The outcome with the offer above the chance of buying, if they were asked for."""
    others: dict[str, Floats]
    """The uplift in each priced outcome."""


@dataclass(frozen=True)
class Scorer:
    """The part of a policy that does not depend on the economics."""

    treatment: str
    control: str
    outcome: str
    outcome_kind: OutcomeKind
    lower_is_better: bool
    customer_id: str | None
    encoder: Encoder
    profiles: tuple[Profile, ...]
    offers: tuple[OfferModel, ...]
    recipe: Recipe | None = None
    """How to build the features from exports, if that is where they came from."""
    uncompared: Uncompared = field(default_factory=Uncompared)
    other_outcomes: tuple[str, ...] = ()
    """The test's, which a follow-up looks for in its results."""
    priced: tuple[PricedModel, ...] = ()
    learner: str = "auto"

    def read(self, customers: Source, options: ReadOptions | None, kinds: Mapping[str, Kind]) -> Table:
        """A file to score. A table of today's customers from `assemble` gets this model's own history."""
        if isinstance(customers, Assembled):
            customers = customers.for_model(self.recipe, kinds)
        return read_table(customers, options or ReadOptions(), kinds=kinds)

    def predict(self, x: Floats, *, purchases: bool, constant_uplift: tuple[float, ...] = ()) -> Forecast:
        rows, uplift, bought = np.arange(len(x)), [], []
        with single_threaded_blas():
            for i, offer in enumerate(self.offers):
                expected = in_batches(offer.outcome.predict, x, rows)
                own = in_batches(offer.uplift.predict, x, rows, expected)
                uplift.append(np.full(len(x), constant_uplift[i]) if constant_uplift else own)
                if purchases:
                    bought.append(offer.purchases.predict(x, expected, own, uplift[-1]))
        others = {one.name: one.predict(x) for one in self.priced}
        return Forecast(np.array(uplift), np.array(bought) if purchases else None, others)


@dataclass(frozen=True)
class Origin:
    """When and on what a model was trained, and what its list earned in that test."""

    trained_on: date
    file: str
    customers: int
    base: int
    """The number of customers that `profit` is scaled to."""
    share: float
    profit: Estimate
    why_nobody: WhyNobody | None
    sketch: Sketch = field(repr=False)


@dataclass(frozen=True)
class Policy:
    """A model with its costs and cut-off, which makes send lists and can be saved."""

    scorer: Scorer
    terms: tuple[Economics, ...]
    """One for each of the scorer's offers."""
    cut_off: float
    """The lowest expected profit that is sent to. It is infinite for nobody and for everyone."""
    decile_edges: tuple[float, ...]
    """Of expected profit among the test's customers, lowest first."""
    only: str | None = None
    """The one offer to send, where the others are not to be used."""
    overrun: float = 1.0
    """How much dearer than expected the test's chosen customers were. A budget is cut to allow for it."""
    constant_uplift: tuple[float, ...] = ()
    """Each offer's average uplift, for a format 1 model of several that treats all customers alike."""
    origin: Origin | None = None
    """A format 1 model does not record it."""
    tested_terms: tuple[Economics, ...] = ()
    """Those that the model was made with, if `terms` have been changed since."""
    audience: Audience = field(default_factory=Audience)
    """Nobody outside it is listed."""
    calibrations: tuple[Calibration, ...] = field(default=(), repr=False)
    """At the costs in the test: one for a mix of offers, or else one for each. A format 1 model has none."""

    @property
    def economics(self) -> Economics:
        return self.terms[0]

    @property
    def caps(self) -> Caps:
        return self.economics.caps(self.overrun)

    @property
    def offers(self) -> tuple[str, ...]:
        return tuple(offer.name for offer in self.scorer.offers)

    @property
    def rows(self) -> slice:
        """Those of the offers that are sent."""
        return offer_rows(self.offers, self.only)

    @property
    def depends_on_purchases(self) -> bool:
        return any(one.depends_on_purchases for one in (*self.terms, *self.tested_terms))

    @property
    def kinds(self) -> dict[str, Kind]:
        """The columns that a list must have."""
        value = self.economics.value_column
        needed: dict[str, Kind] = self.scorer.encoder.kinds | ({} if value is None else {value: "number"})
        needed = self.scorer.uncompared.kinds | needed
        for name in self.audience.columns:
            needed.setdefault(name, "text")
        return needed

    def predict(self, customers: Source, options: ReadOptions | None = None) -> Floats:
        """Each row's uplift; with several offers, a row of results per offer."""
        encoder = self.scorer.encoder
        x = encoder.encode_table(self.scorer.read(customers, options, encoder.kinds))
        uplift = self.scorer.predict(x, purchases=False).uplift
        return uplift[0] if len(uplift) == 1 else uplift

    def forecast(self, x: Floats) -> Forecast:
        return self.scorer.predict(x, purchases=self.depends_on_purchases, constant_uplift=self.constant_uplift)

    def expect(self, forecast: Forecast, value: Amounts) -> tuple[Floats, Floats]:
        """Expected profit and cost, with a row for each offer that is sent."""
        profit, cost = expect_each(self.terms, forecast.uplift, forecast.purchases, value, forecast.others)
        return profit[self.rows], cost[self.rows]

    @cached_property
    def calibration(self) -> Calibration | None:
        """For the offers that are sent, at today's costs."""
        tested = self.tested_terms or self.terms
        measured = len(self.calibrations) == (len(self.offers) if self.only else 1)
        if not measured or self.origin is None or (tested != self.terms and not tested[0].margin):
            return None
        calibration, sketch = self.calibrations[int(self.rows.start)], self.origin.sketch
        if _per_send(tested) == _per_send(self.terms):
            return calibration
        each = [offer_rows(self.offers, offer) for offer in self.offers[self.rows]]
        before, after = ([sketch.profit(terms, rows) for rows in each] for terms in (tested, self.terms))
        prices = (self.economics.prices.get(name, 0) / price for name, price in tested[0].prices.items())
        return calibration.repriced(before, after, [self.economics.margin / tested[0].margin, *prices])

    def promised(self, rows: pl.DataFrame) -> Estimate:
        """The total profit expected from sending to these rows of one of its lists, before the fixed cost."""
        numbers = {name: i for i, name in enumerate(self.offers[self.rows], start=1)}
        offer = rows["offer"].cast(pl.String).replace_strict(numbers, default=None, return_dtype=pl.Int8)
        if offer.has_nulls():
            raise InputError("Some rows have no offer that this model sends. Use the model that made the list.")
        profit = rows["expected_profit"].cast(pl.Float64).to_numpy()
        return total(self.calibration, tally_sends(self.calibration, offer.to_numpy(), profit))

    def deciles(self, forecast: Forecast, value: Amounts, profit: Floats) -> Ints:
        """From each customer's best expected profit. A model with no `origin` has deciles only for its own costs."""
        if self.tested_terms and self.origin is None:
            profit = replace(self, terms=self.tested_terms).expect(forecast, value)[0].max(axis=0)
        return 10 - np.searchsorted(self.decile_edges, profit, "right")

    def at(self, *, offers: Mapping[str, Mapping[str, Any]] | None = None, **changes: Any) -> Self:
        """The same model with other costs or caps, and a cut-off to suit. `offers` has changes to one offer's costs."""
        own = {match_arm(name, self.offers, self.scorer.treatment): one for name, one in (offers or {}).items()}
        if shared := [name for one in own.values() for name in one if name not in PER_OFFER]:
            raise InputError(f"Offers may differ in {', '.join(PER_OFFER)}, but not in `{shared[0]}`.")
        each = zip(self.offers, self.terms, strict=True)
        return self.with_terms(tuple(one.changed(**{**changes, **own.get(name, {})}) for name, one in each))

    def with_terms(self, terms: tuple[Economics, ...]) -> Self:
        """`at`, given the terms of every offer whole."""
        if terms == self.terms:
            return self
        for one in terms:
            one.check(self.scorer.outcome, self.scorer.outcome_kind, self.scorer.lower_is_better)
        if unknown := terms[0].prices.keys() - {one.name for one in self.scorer.priced}:
            raise InputError(
                f"The model was saved with no price on {listed(sorted(unknown))}, so it has not learnt whom the offer "
                "affects in that. Give the price when analysing the test, and save the model again."
            )
        changed, origin = replace(self, terms=terms, tested_terms=self.tested_terms or self.terms), self.origin
        same_sends = _per_send(terms) == _per_send(self.terms)
        if origin is None:
            return changed if same_sends else replace(changed, cut_off=0.0)
        sketch, caps = origin.sketch, changed.caps.times(1 / origin.base)
        if self.only is not None:  # the test did not show that mixing the offers helps
            best = max(self.offers, key=lambda one: sketch.list_profit(terms, offer_rows(self.offers, one), caps))
            changed = replace(changed, only=self.only if same_sends else best)
        fixed = changed.economics.fixed_cost
        unpaid = fixed > 0 and sketch.list_profit(terms, changed.rows, caps) * origin.base <= fixed
        share = 0.0 if unpaid or origin.why_nobody == "measured loss" else sketch.paying_share(terms, changed.rows)
        if same_sends and share and self.cut_off < np.inf:
            return changed
        profit = sketch.profit(terms, changed.rows)
        return replace(changed, cut_off=cut_off_at(profit, share), decile_edges=decile_edges(profit))


def _per_send(terms: tuple[Economics, ...]) -> list[Economics]:
    """Without the terms that leave the worth of each send as it is."""
    return [replace(one, fixed_cost=0.0, budget=None, max_sends=None) for one in terms]


@dataclass(frozen=True)
class ReferencePredictions:
    """A scorer, with its predictions for a sample of the test's customers, on which cut-offs are set."""

    scorer: Scorer
    rows: Ints
    forecast: Forecast
    trained_on: date

    @classmethod
    def of(cls, scorer: Scorer, campaign: Campaign, trained_on: date) -> Self:
        """For a scorer that was trained on this campaign."""
        rows = sample_rows(campaign.customers, _REFERENCE_ROWS)
        forecast = scorer.predict(scorer.encoder.encode(campaign.frame()[rows]), purchases=True)
        return cls(scorer, rows, forecast, trained_on)

    def pricing(self, names: Collection[str], campaign: Campaign, seed: int) -> Self:
        """With a model of each of these other outcomes, and of no others. Only those that it lacks are trained."""
        known = {one.name: one for one in self.scorer.priced}
        if known.keys() == set(names):
            return self
        priced = tuple(known.get(name) or PricedModel.fit(campaign, name, seed) for name in names)
        return self.of(replace(self.scorer, priced=priced), campaign, self.trained_on)


def fit_scorer(predictions: OfferPredictions) -> ReferencePredictions:
    """Train the model that made these predictions on the whole test, for each of its offers."""
    campaign, seed, learner = predictions.campaign, predictions.seed, predictions.fits[0].key
    require_usable(learner)
    fit = load_learner(learner)
    trial, (encoder, trainings) = campaign.trial, whole_campaign(campaign, seed)

    with single_threaded_blas():
        outcome, everyone = fit_outcome(trainings[0]), np.arange(len(trainings[0].y))
        uplifts: Sequence[AutoModel | TreeModel] = (
            fit_auto(trainings, outcome)
            if learner == "auto"
            else _calibrated(fit(trainings, outcome), predictions, trainings[0].x)
        )
        offers = tuple(
            OfferModel(offer, outcome.model, uplift, fit_purchases(trial, training, everyone))
            for offer, training, uplift in zip(campaign.offers, trainings, uplifts, strict=True)
        )
    # Later waves lean towards the customers whom a model chose, so the first says best what a whole base looks like.
    usual = campaign.rows if trial.waves is None else trial.rows[trial.waves.number == 0]
    x = encoder.encode(feature_frame(trial.table, campaign.features, usual[sample_rows(len(usual), _REFERENCE_ROWS)]))
    roles = (trial.treatment, trial.control, trial.outcome, trial.kind, trial.lower_is_better, trial.customer_id)
    first = trial.waves.first if trial.waves else trial.table
    recipe = first.recipe if isinstance(first, Assembled) else None
    scorer = Scorer(*roles, encoder, profile_features(encoder, x), offers, recipe, learn_uncompared(campaign, seed))
    scorer = replace(scorer, other_outcomes=tuple(campaign.others), learner=learner)
    return ReferencePredictions.of(scorer, campaign, date.today())


def _calibrated(fitted: Sequence[Predictor], predictions: OfferPredictions, x: Floats) -> list[TreeModel]:
    """Each offer's standard learner, put on the same line from score to uplift as its held-out scores are."""
    models, rows = [], sample_rows(len(x), _REFERENCE_ROWS)
    for offer, learner in enumerate(fitted, start=1):
        assert isinstance(learner, FittedLearner)
        trees, (level, slope) = learner.as_trees(), predictions.line(offer)
        models.append(trees.on_line(level - slope * float(in_batches(trees.predict, x, rows).mean()), slope))
    return models


def make_policy(decision: Decision, reference: ReferencePredictions | None = None) -> Policy:
    """Train the decision's model on everyone, unless `reference` is given, and cut it off at the share to send to."""
    comparison, value = decision.comparison, decision.ledger.value
    reference = reference or fit_scorer(comparison.predictions)
    reference = reference.pricing(decision.economics.prices, comparison.campaign, comparison.seed)
    forecast, strategy, campaign = reference.forecast, decision.strategy, comparison.campaign
    value = value if isinstance(value, float) else value[reference.rows]
    assert forecast.purchases is not None
    others = {name: (forecast.others[name], one.held_out) for name, one in decision.ledger.priced.items()}
    origin = Origin(
        trained_on=reference.trained_on,
        file=campaign.trial.table.name,
        customers=campaign.people,
        base=decision.base,
        share=decision.share,
        profit=decision.profit.times(decision.base),
        why_nobody=decision.why_nobody,
        sketch=Sketch.of(forecast.uplift, comparison.predictions.held_out, forecast.purchases, value, others),
    )
    # A budget may be set later, so the overrun is measured even where there is none.
    overrun = max(1.0, strategy.cost_ratio)
    policy = Policy(reference.scorer, decision.terms, 0.0, (), strategy.only, overrun, origin=origin)
    profit = policy.expect(forecast, value)[0].max(axis=0)
    cut_off = cut_off_at(profit, strategy.paying_share if decision.share else 0.0)
    # Other costs may later make another offer the one to send.
    plans = [strategy] if strategy.only is None else list(decision.singles)
    expected = expect_each(decision.terms, forecast.uplift, forecast.purchases, value, forecast.others)
    return replace(
        policy,
        cut_off=cut_off,
        decile_edges=decile_edges(profit),
        audience=campaign.trial.audience,
        calibrations=tuple(
            calibrate(plan, *expected, refitted=True, hindsight=decision.hindsight_per_send) for plan in plans
        ),
    )
