"""Saved models, format 2. It adds purchases, the origin, an audience and calibrations, and cuts off by profit."""

import math
from dataclasses import replace
from datetime import date
from typing import Annotated, Any, Literal, Self, cast

import numpy as np
from msgspec import Meta, field
from msgspec.structs import asdict

from upliftcore.arrays import Floats
from upliftcore.data.audience import Audience, Condition
from upliftcore.data.exports.choices import ExportChoices, History, Recipe
from upliftcore.decision.costs.economics import Economics
from upliftcore.lists.cut_off import Sketch
from upliftcore.lists.policy import OfferModel, Origin, Policy, PricedModel
from upliftcore.lists.promise.calibration import Calibration
from upliftcore.metrics.estimate import Estimate
from upliftcore.models.features.screening import Shortlist
from upliftcore.models.learners.trees import FLOAT32_MAX, SplitTree, TreeModel
from upliftcore.models.purchases import PurchaseModel, PurchaseRate
from upliftcore.models.uncompared import LookAlikes, Trait, Uncompared
from upliftcore.storage.envelope import Stored, stored
from upliftcore.storage.model_v1 import AutoV1, ColumnsV1, EncoderV1, OutcomeV1, TermsV1


class PurchaseModelV2(Stored, frozen=True, tag="model"):
    outcome: OutcomeV1
    chance: OutcomeV1

    def load(self) -> PurchaseModel:
        return PurchaseModel(outcome=self.outcome.load(), chance=self.chance.load())


class PurchaseRateV2(Stored, frozen=True, tag="rate"):
    treated_share: float
    outcomes: tuple[float, ...]
    rates: tuple[float, ...]

    def load(self) -> PurchaseRate:
        return PurchaseRate(self.treated_share, outcomes=self.outcomes, rates=self.rates)


class TermsV2(TermsV1, frozen=True):
    outcome_costs: dict[str, float] = field(default_factory=dict)
    minimum_spend: float = 0.0

    def load(self) -> Economics:
        return replace(TermsV1.load(self), outcome_costs=self.outcome_costs, minimum_spend=self.minimum_spend)


class PricedV2(Stored, frozen=True):
    name: str
    outcome: OutcomeV1
    uplifts: tuple[AutoV1, ...]

    def load(self) -> PricedModel:
        return PricedModel(self.name, self.outcome.load(), tuple(one.load() for one in self.uplifts))


class SplitTreeV2(Stored, frozen=True):
    columns: tuple[Annotated[int, Meta(ge=0, lt=2**31)], ...]
    thresholds: tuple[Annotated[float, Meta(ge=-FLOAT32_MAX, le=FLOAT32_MAX)], ...]
    blank_right: tuple[bool, ...]
    left: tuple[Annotated[int, Meta(ge=1, lt=2**15)], ...]
    leaves: Floats

    def load(self) -> SplitTree:
        # The last leaf is on the left of no split, so every row ends in some leaf.
        reachable = self.leaves.shape == (len(self.left) + 1,) and max(self.left, default=0) < 1 << len(self.left)
        if not reachable or not np.isfinite(self.leaves).all():
            raise ValueError("a tree's leaves do not fit its splits")
        return SplitTree(self.columns, self.thresholds, self.blank_right, self.left, self.leaves)


class ShortlistV2(Stored, frozen=True):
    columns: tuple[Annotated[int, Meta(ge=0, lt=2**31)], ...]


class TreeModelV2(Stored, frozen=True):
    features: ShortlistV2
    trees: tuple[SplitTreeV2, ...]
    constant: float

    def load(self, levels: tuple[int, ...]) -> TreeModel:
        features = Shortlist(self.features.columns, tuple(levels[j] for j in self.features.columns))
        return TreeModel(features, tuple(tree.load() for tree in self.trees), self.constant)


class OfferV2(Stored, frozen=True):
    name: str
    outcome: OutcomeV1
    uplift: AutoV1 | None
    purchases: PurchaseModelV2 | PurchaseRateV2
    terms: TermsV2
    trees: TreeModelV2 | None = None
    """In place of `uplift`, for a standard learner."""

    def load(self, levels: tuple[int, ...]) -> OfferModel:
        uplift = self.uplift.load() if self.uplift else self.trees.load(levels) if self.trees else None
        if uplift is None:
            raise ValueError("an offer has no model of its uplift")
        return OfferModel(self.name, self.outcome.load(), uplift, self.purchases.load())


class EstimateV2(Stored, frozen=True):
    """JSON has no NaN, so what could not be estimated is null."""

    value: float | None
    se: float | None
    lower: float | None
    upper: float | None

    def load(self) -> Estimate:
        return Estimate(*(math.nan if one is None else one for one in (self.value, self.se, self.lower, self.upper)))


class SketchV2(Stored, frozen=True):
    uplift: Floats
    held_out: Floats
    purchases: Floats
    value: Floats | None
    others: dict[str, Floats] = field(default_factory=dict)

    def load(self) -> Sketch:
        return Sketch(
            self.uplift, held_out=self.held_out, purchases=self.purchases, value=self.value, others=self.others
        )


class OriginV2(Stored, frozen=True):
    trained_on: date
    file: str
    customers: int
    base: int
    share: float
    profit: EstimateV2
    why_nobody: Literal["no send pays", "caps", "fixed cost", "measured loss"] | None
    sketch: SketchV2

    def load(self) -> Origin:
        return Origin(
            trained_on=self.trained_on,
            file=self.file,
            customers=self.customers,
            base=self.base,
            share=self.share,
            profit=self.profit.load(),
            why_nobody=self.why_nobody,
            sketch=self.sketch.load(),
        )


class OrderColumnsV2(Stored, frozen=True):
    days: int
    zone: str | None
    orders_key: str | None
    order_date: str | None
    amount: str | None
    order_id: str | None
    quantity: str | None
    order_currency: str | None
    status: str | None
    other_status: str | None
    cancelled: str | None
    refund: str | None
    discount: str | None
    category: str | None
    channel: str | None
    leave_out: tuple[str, ...] | None
    ids: Literal["exact", "loose"] | None
    duplicates: Literal["drop", "keep"] | None
    amount_per: Literal["line", "order"] | None


class HistoryV2(Stored, frozen=True):
    days: Annotated[int, Meta(ge=0, le=10**5)]
    refunds: bool
    discounts: bool
    categories: tuple[str, ...]
    channels: tuple[str, ...]


class RecipeV2(Stored, frozen=True):
    choices: OrderColumnsV2
    history: HistoryV2

    def load(self) -> Recipe:
        return Recipe(ExportChoices(**asdict(self.choices)), History(**asdict(self.history)))


class ConditionV2(Stored, frozen=True):
    column: str
    values: tuple[str, ...]
    never: bool


class CalibrationV2(Stored, frozen=True):
    edges: tuple[tuple[float, ...], ...]
    correction: Floats
    covariance: Floats
    spread: float

    def load(self, offers: int) -> Calibration:
        bands = sum(len(edges) + 1 for edges in self.edges)
        if (len(self.edges), self.correction.shape, self.covariance.shape) != (offers, (bands,), (bands, bands)):
            raise ValueError("its calibration does not fit its offers")
        return Calibration(self.edges, correction=self.correction, covariance=self.covariance, spread=self.spread)


class TraitV2(Stored, frozen=True):
    name: str
    kind: Literal["number", "date", "text"]
    edges: tuple[float, ...] | None


class LookAlikesV2(Stored, frozen=True):
    encoder: EncoderV1
    model: OutcomeV1
    threshold: float

    def load(self) -> LookAlikes:
        found = LookAlikes(self.encoder.load(), self.model.load(), self.threshold)
        found.model.predict(np.zeros((2, len(self.encoder.features)), dtype=np.float32))  # raises if they do not fit
        return found


class UncomparedV2(Stored, frozen=True):
    traits: tuple[TraitV2, ...]
    cells: tuple[str, ...]
    look_alikes: LookAlikesV2 | None

    def load(self) -> Uncompared:
        traits = tuple(Trait(one.name, one.kind, one.edges) for one in self.traits)
        return Uncompared(traits, self.cells, self.look_alikes.load() if self.look_alikes else None)


class ModelV2(Stored, frozen=True):
    columns: ColumnsV1
    offers: tuple[OfferV2, ...]
    cut_off: float | Literal["everyone", "nobody"]
    decile_edges: tuple[float, ...]
    only: str | None
    overrun: float
    constant_uplift: tuple[float, ...]
    origin: OriginV2 | None
    tested_terms: tuple[TermsV2, ...]
    recipe: RecipeV2 | None
    audience: tuple[ConditionV2, ...]
    calibrations: tuple[CalibrationV2, ...]
    uncompared: UncomparedV2
    other_outcomes: tuple[str, ...] = ()
    priced: tuple[PricedV2, ...] = ()
    learner: Literal["auto", "s", "t", "transformed_outcome", "dr", "x"] = "auto"

    @classmethod
    def of(cls, policy: Policy) -> Self:
        offers = tuple(
            OfferV2(
                offer.name,
                stored(offer.outcome, OutcomeV1),
                None if isinstance(offer.uplift, TreeModel) else stored(offer.uplift, AutoV1),
                stored(bought, PurchaseModelV2)
                if isinstance(bought, PurchaseModel)
                else stored(bought, PurchaseRateV2),
                stored(terms, TermsV2),
                stored(offer.uplift, TreeModelV2) if isinstance(offer.uplift, TreeModel) else None,
            )
            for offer, terms in zip(policy.scorer.offers, policy.terms, strict=True)
            for bought in [offer.purchases]
        )
        cut_off = policy.cut_off
        return cls(
            columns=stored(policy.scorer, ColumnsV1),
            offers=offers,
            cut_off=cut_off if math.isfinite(cut_off) else "nobody" if cut_off > 0 else "everyone",
            decile_edges=policy.decile_edges,
            only=policy.only,
            overrun=policy.overrun,
            constant_uplift=policy.constant_uplift,
            origin=None if policy.origin is None else stored(policy.origin, OriginV2),
            tested_terms=stored(policy.tested_terms, tuple[TermsV2, ...]),
            recipe=stored(policy.scorer.recipe, RecipeV2) if policy.scorer.recipe else None,
            audience=tuple(stored(one, ConditionV2) for one in policy.audience.conditions),
            calibrations=stored(policy.calibrations, tuple[CalibrationV2, ...]),
            uncompared=stored(policy.scorer.uncompared, UncomparedV2),
            other_outcomes=policy.scorer.other_outcomes,
            priced=stored(policy.scorer.priced, tuple[PricedV2, ...]),
            learner=cast(Any, policy.scorer.learner),
        )

    def load(self) -> Policy:
        levels = self.columns.encoder.load().levels
        offers = tuple(offer.load(levels) for offer in self.offers)
        recipe = self.recipe.load() if self.recipe else None
        scorer = replace(
            self.columns.scorer(offers), learner=self.learner, recipe=recipe, uncompared=self.uncompared.load()
        )
        return Policy(
            scorer=replace(scorer, other_outcomes=self.other_outcomes, priced=tuple(one.load() for one in self.priced)),
            terms=tuple(offer.terms.load() for offer in self.offers),
            cut_off={"everyone": -math.inf, "nobody": math.inf}[self.cut_off]
            if isinstance(self.cut_off, str)
            else self.cut_off,
            decile_edges=self.decile_edges,
            only=self.only,
            overrun=self.overrun,
            constant_uplift=self.constant_uplift,
            origin=None if self.origin is None else self.origin.load(),
            tested_terms=tuple(one.load() for one in self.tested_terms),
            audience=Audience(tuple(Condition(one.column, one.values, one.never) for one in self.audience)),
            calibrations=tuple(one.load(1 if self.only else len(offers)) for one in self.calibrations),
        )
