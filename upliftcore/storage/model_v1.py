"""Saved models, format 1. Released: these structs never change."""

import math
from typing import Literal

from upliftcore.arrays import Floats
from upliftcore.decision.costs.economics import Economics
from upliftcore.lists.policy import OfferModel, Policy, Scorer
from upliftcore.models.auto import AutoModel
from upliftcore.models.features.drift import Profile
from upliftcore.models.features.encoding import Encoder, Feature
from upliftcore.models.outcome.bins import Axis
from upliftcore.models.outcome.model import OutcomeModel
from upliftcore.models.outcome.surface import BinLookup, Surface, Term, Tree
from upliftcore.models.purchases import PurchaseRate
from upliftcore.storage.envelope import Stored


class AxisV1(Stored, frozen=True):
    column: int
    edges: Floats


class LookupV1(Stored, frozen=True):
    column: int
    values: Floats


class TermV1(Stored, frozen=True):
    tables: tuple[LookupV1, ...]


class TreeV1(Stored, frozen=True):
    columns: tuple[int, ...]
    cuts: tuple[int, ...]
    left: tuple[int, ...]
    leaves: Floats


class SurfaceV1(Stored, frozen=True):
    axes: tuple[AxisV1, ...]
    constant: float
    terms: tuple[TermV1, ...]
    trees: tuple[TreeV1, ...]

    def load(self) -> Surface:
        return Surface(
            tuple(Axis(axis.column, axis.edges) for axis in self.axes),
            self.constant,
            tuple(Term(tuple(BinLookup(one.column, one.values) for one in term.tables)) for term in self.terms),
            tuple(Tree(columns=one.columns, cuts=one.cuts, left=one.left, leaves=one.leaves) for one in self.trees),
        )


class OutcomeV1(Stored, frozen=True):
    link: Literal["identity", "log", "logit"]
    index: SurfaceV1
    correction: SurfaceV1
    origin: float
    unit: float
    lowest: float
    highest: float

    def load(self) -> OutcomeModel:
        scale = {"origin": self.origin, "unit": self.unit, "lowest": self.lowest, "highest": self.highest}
        return OutcomeModel(self.link, index=self.index.load(), correction=self.correction.load(), **scale)


class AutoV1(Stored, frozen=True):
    effect: SurfaceV1
    largest: float

    def load(self) -> AutoModel:
        return AutoModel(self.effect.load(), self.largest)


class FeatureV1(Stored, frozen=True):
    name: str
    kind: Literal["number", "date", "text"]
    categories: tuple[str, ...]
    yes_no: bool


class EncoderV1(Stored, frozen=True):
    features: tuple[FeatureV1, ...]

    def load(self) -> Encoder:
        return Encoder(tuple(Feature(f.name, f.kind, f.categories, f.yes_no) for f in self.features))


class ProfileV1(Stored, frozen=True):
    name: str
    commonest: float
    edges: tuple[float, ...]
    counts: tuple[int, ...]


class ColumnsV1(Stored, frozen=True):
    treatment: str
    control: str
    outcome: str
    outcome_kind: Literal["yes/no", "money", "count"]
    lower_is_better: bool
    customer_id: str | None
    encoder: EncoderV1
    profiles: tuple[ProfileV1, ...]

    def scorer(self, offers: tuple[OfferModel, ...]) -> Scorer:
        return Scorer(
            treatment=self.treatment,
            control=self.control,
            outcome=self.outcome,
            outcome_kind=self.outcome_kind,
            lower_is_better=self.lower_is_better,
            customer_id=self.customer_id,
            encoder=self.encoder.load(),
            profiles=tuple(Profile(one.name, one.commonest, one.edges, one.counts) for one in self.profiles),
            offers=offers,
        )


class OfferV1(Stored, frozen=True):
    name: str
    outcome: OutcomeV1
    uplift: AutoV1
    treated_share: float


class ScorerV1(ColumnsV1, frozen=True):
    offers: tuple[OfferV1, ...]


class TermsV1(Stored, frozen=True):
    margin: float
    coupon_cost: float
    contact_cost: float
    fixed_cost: float
    coupon: Literal["per_send", "per_use", "percent"]
    redemption_rate: float
    spend_is_net: bool
    tested_coupon: float | None
    value_column: str | None
    budget: float | None
    max_sends: float | None
    base_size: float | None
    currency: str

    def load(self) -> Economics:
        return Economics(
            margin=self.margin,
            coupon_cost=self.coupon_cost,
            contact_cost=self.contact_cost,
            fixed_cost=self.fixed_cost,
            coupon=self.coupon,
            redemption_rate=self.redemption_rate,
            spend_is_net=self.spend_is_net,
            tested_coupon=self.tested_coupon,
            value_column=self.value_column,
            budget=self.budget,
            max_sends=None if self.max_sends is None else int(self.max_sends),
            base_size=None if self.base_size is None else int(self.base_size),
            currency=self.currency,
        )


class BuyingV1(Stored, frozen=True):
    expected: tuple[float, ...]
    rate: tuple[float, ...]


class ModelV1(Stored, frozen=True):
    scorer: ScorerV1
    terms: tuple[TermsV1, ...]
    buying: tuple[BuyingV1, ...]
    send_to: Literal["top", "everyone", "nobody"]
    cut_off: float
    decile_edges: tuple[float, ...]
    alike: tuple[float, ...]

    def load(self) -> Policy:
        offers = tuple(
            OfferModel(
                one.name, one.outcome.load(), one.uplift.load(), PurchaseRate(one.treated_share, b.expected, b.rate)
            )
            for one, b in zip(self.scorer.offers, self.buying, strict=True)
        )
        cut_off = {"top": self._as_profit(self.cut_off), "everyone": -math.inf, "nobody": math.inf}[self.send_to]
        edges, terms = tuple(map(self._as_profit, self.decile_edges)), tuple(one.load() for one in self.terms)
        return Policy(
            self.scorer.scorer(offers), terms, cut_off, edges, constant_uplift=self.alike if terms[1:] else ()
        )

    def _as_profit(self, merit: float) -> float:
        """This format ranks by uplift where that alone sets the profit."""
        terms, *others = self.terms
        if others or terms.coupon != "per_send" or terms.value_column is not None or terms.spend_is_net:
            return merit
        return terms.margin * merit - (terms.contact_cost + terms.coupon_cost)
