"""Whom to send which offer, and what that is worth. One offer is the case of several with nothing to choose."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import NormalDist
from typing import Literal, Self

import numpy as np
import polars as pl

from upliftcore.arrays import Bools, Ints
from upliftcore.data.trial import match_arm
from upliftcore.decision.caps import Caps
from upliftcore.decision.costs.economics import PER_OFFER, Economics
from upliftcore.decision.ledger import Ledger
from upliftcore.decision.measuring.hindsight import luck_in
from upliftcore.decision.measuring.side_effects import measure_side_effects
from upliftcore.decision.measuring.valuation import Valuation
from upliftcore.decision.strategy import Strategy
from upliftcore.errors import InputError
from upliftcore.evaluation.comparison import Comparison
from upliftcore.metrics.estimate import Z95, Estimate
from upliftcore.parallel import in_parallel

WhyNobody = Literal["no send pays", "caps", "fixed cost", "measured loss"]
_OWN_COSTS = (*PER_OFFER, "spend_is_net", "tested_coupon", "minimum_spend")


@dataclass(frozen=True)
class Rival:
    """A simpler way to send, that the decision is set against."""

    offer: str | None
    """One offer, targeted. Or None, for a share of customers picked at random: nobody, everyone, or up to a cap."""
    share: float
    profit: Estimate


@dataclass(frozen=True, eq=False)
class Decision:
    """The list with the most expected profit. Money is per customer in the base, against sending nothing."""

    comparison: Comparison = field(repr=False)
    terms: tuple[Economics, ...]
    """One for each of the comparison's offers."""

    def __post_init__(self) -> None:
        trial = self.comparison.campaign.trial
        for one in self.terms:
            one.check(trial.outcome, trial.kind, trial.lower_is_better)
            if replace(one, **{name: getattr(self.economics, name) for name in _OWN_COSTS}) != self.economics:
                raise InputError("Offers may differ in their coupon and contact costs, but must share everything else.")
        _ = self.ledger.value  # a column that cannot be used is refused now
        for name in self.economics.outcome_costs:
            self.comparison.campaign.other(name)

    @property
    def economics(self) -> Economics:
        return self.terms[0]

    @property
    def base(self) -> int:
        return self.ledger.base

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self.comparison, self.terms)

    @cached_property
    def mix(self) -> Strategy:
        """Each customer gets the best of all the offers."""
        return Strategy(self.ledger)

    @cached_property
    def singles(self) -> dict[Strategy, list[Estimate]]:
        """Each of several offers on its own, with the mix's profit, its own, and the gap."""
        offers = self.comparison.offers
        if len(offers) == 1:
            return {}
        alone, mix, _ = [Strategy(self.ledger, offer) for offer in offers], self.mix.held_out.sent, self.ledger.profit
        found = in_parallel(lambda one: self.ledger.compare(mix, one.held_out.sent), alone, len(mix))
        return dict(zip(alone, found, strict=True))

    @cached_property
    def strategy(self) -> Strategy:
        """The mix, unless it cannot be told from a single offer that costs less or measured higher."""
        close = {one: own for one, (_, own, gap) in self.singles.items() if own.known and not gap.lower > 0}
        simpler = [one for one in close if self.singles[one][2].value <= 0 or one.spend <= self.mix.spend * (1 + 1e-9)]
        return max(simpler, key=lambda one: close[one].value, default=self.mix)

    @cached_property
    def why_nobody(self) -> WhyNobody | None:
        strategy, profit = self.strategy, self._as_proposed.profit(self.strategy.share)
        if strategy.share == 0 or np.isnan(profit.lower):
            return (
                "caps" if strategy.share < strategy.paying_share - 1e-9 and strategy.caps != Caps() else "no send pays"
            )
        if self.ledger.fixed_cost and strategy.expected_profit <= self.ledger.fixed_cost:
            return "fixed cost"
        return "measured loss" if profit.upper < 0 else None

    @cached_property
    def valuation(self) -> Valuation:
        if self.why_nobody and self.strategy.share:
            return replace(self._as_proposed, share=0.0)
        return replace(self._as_proposed, hindsight=self.hindsight) if self.hindsight else self._as_proposed

    @cached_property
    def as_named(self) -> Self:
        """The decision that the model named in advance makes on the same terms."""
        return replace(self, comparison=self.comparison.named) if self.comparison.named else self

    @cached_property
    def hindsight(self) -> float:
        """What is taken off the measured profit, because the model was chosen after the results were seen."""
        named, share = self.as_named, self.strategy.share
        if named is self or self.why_nobody or (share == 1 and len(self.terms) == 1):
            return 0.0
        gap = self.ledger.compare(self.strategy.held_out.sent, named.strategy.held_out.sent * bool(named.share))[2]
        lead = self._as_proposed.profit(share).value - named.profit.value
        return luck_in(lead, gap.cautious_se)

    @property
    def hindsight_per_send(self) -> float:
        """The same, for the promise of any list that the model makes."""
        return self.hindsight and self.hindsight / self.share

    @cached_property
    def _as_proposed(self) -> Valuation:
        return Valuation(self.ledger, self.strategy.held_out, self.strategy.share)

    @property
    def share(self) -> float:
        """Of customers to send to."""
        return self.valuation.share

    @property
    def sends(self) -> int:
        return round(self.share * self.base)

    @cached_property
    def offer(self) -> Ints:
        """In file order: 0 for none, 1 for the first of `comparison.offers`, and so on."""
        return self.strategy.order.sent * bool(self.share)

    @property
    def send(self) -> Bools:
        return self.offer > 0

    @cached_property
    def shares(self) -> dict[str, float]:
        """Of customers who get each offer."""
        return {
            name: np.count_nonzero(self.offer == i) / len(self.offer)
            for i, name in enumerate(self.comparison.offers, start=1)
        }

    @cached_property
    def profit(self) -> Estimate:
        """Measured on customers who had no part in their own scores. Its range allows for picking among close plans."""
        close = sum(not gap.clear for _, _, gap in self.singles.values()) if self.strategy.only else 1
        return self.valuation.profit(self.share).widened(NormalDist().inv_cdf(1 - 0.025 / max(close, 1)) / Z95)

    @cached_property
    def cost(self) -> Estimate:
        """With the fixed cost. It is what the model expects, corrected by what such customers really cost."""
        if not self.share:
            return Estimate.of(0, 0)
        expected = self.strategy.order.mean(self.ledger.expected[1]) * self.strategy.cost_ratio
        error = (
            self.valuation.measure(self.ledger.cost, self.share).cautious_se if self.ledger.depends_on_purchases else 0
        )
        return Estimate.of(expected + self.ledger.fixed_cost, error)

    @cached_property
    def side_effects(self) -> pl.DataFrame:
        """A row for each other outcome: the list's `change` to it per send, and its `total` for the whole base."""
        return measure_side_effects(self.valuation)

    @cached_property
    def everyone(self) -> Estimate:
        """The profit of sending to everyone, whatever the caps."""
        return self.valuation.profit(1.0)

    @cached_property
    def alone(self) -> dict[str, Estimate]:
        """The profit of targeting with each of several offers as the only one, under the same caps."""
        chosen = self.strategy if self.share else None
        return {str(one.only): self.profit if one is chosen else own for one, (_, own, _) in self.singles.items()}

    @cached_property
    def rival(self) -> Rival:
        """For a mix, the best single offer. Otherwise the better of sending to nobody and sending at random."""
        if self.singles and self.strategy is self.mix and self.share:
            best = max(self.singles, key=lambda one: np.nan_to_num(self.singles[one][1].value, nan=-np.inf))
            return Rival(best.only, float(best.held_out.chosen.mean()), self.singles[best][1])
        share, fixed = self.strategy.affordable_share, self.ledger.fixed_cost
        profit = self.everyone.plus(fixed).times(share).plus(-fixed)
        return Rival(None, share, profit) if profit.value > 0 else Rival(None, 0.0, Estimate.of(0, 0))

    @cached_property
    def gain(self) -> Estimate:
        """The profit less the rival's."""
        gaps = {one.only: gap for one, (_, _, gap) in self.singles.items()}
        paired = gaps[self.rival.offer] if self.rival.offer else self.valuation.lead(self.rival.share)
        return paired.plus(self.profit.value - self.rival.profit.value - paired.value)

    @property
    def evidence(self) -> bool:
        """Whether the order of sending is shown to find profit. If not, the list rests on the model's word."""
        return self.comparison.targeting_helps or (
            not self.one_break_even and self.valuation.lead(self.share).lower > 0
        )

    @property
    def one_break_even(self) -> bool:
        """Whether every send pays at the same uplift."""
        differ = self.ledger.depends_on_purchases or self.economics.value_column or self.economics.prices
        return len(self.terms) == 1 and not differ

    @cached_property
    def break_even_uplift(self) -> float:
        """For the average customer, in the file's own units: spend that is net of the coupon has paid some of it."""
        ledger, offers = self.ledger, len(self.terms)
        typical = self.comparison.predictions.mean_purchases if ledger.depends_on_purchases else np.zeros((offers, 2))
        each = zip(self.terms, typical, strict=True)
        needed = np.array([np.subtract(*one.sending(*purchases)) for one, purchases in each], dtype=float)
        for name, price in self.economics.prices.items():
            needed += price * ledger.priced[name].uplift.mean(axis=1)
        cost = float(np.average(needed, weights=self.valuation.bins.size.reshape(-1, offers).sum(axis=0)))
        return self.economics.break_even(cost, float(np.mean(self.ledger.value)))

    @property
    def deciles(self) -> pl.DataFrame:
        return self.valuation.deciles

    def at(self, **changes: object) -> Self:
        """The decision made afresh, with some of every offer's terms changed."""
        return replace(self, terms=tuple(replace(one, **changes) for one in self.terms))  # type: ignore[arg-type]


class Recommendation(Decision):
    """The decision on one offer."""

    @property
    def curve(self) -> pl.DataFrame:
        """Measured profit for the whole base, by share sent to, with its band."""
        return self.valuation.curve


class Allocation(Decision):
    """The decision among several offers."""

    def curve(self) -> pl.DataFrame:
        """Measured profit for the whole base, by share sent to and by spend, with its band."""
        return self.valuation.curve


def recommend(comparison: Comparison, economics: Economics) -> Recommendation:
    """Whom it pays to send to."""
    return Recommendation(comparison, (economics.with_currency(comparison.campaign.trial),) * len(comparison.offers))


def allocate(comparison: Comparison, economics: Mapping[str, Economics]) -> Allocation:
    """Who gets which offer. `economics` has each one's terms, which may differ only in coupon and contact costs."""
    trial = comparison.campaign.trial
    given = {match_arm(offer, trial.offers, trial.treatment): terms for offer, terms in economics.items()}
    if missing := [offer for offer in comparison.offers if offer not in given]:
        raise InputError(f'Every offer needs its costs, and "{missing[0]}" has none.')
    return Allocation(comparison, tuple(given[offer].with_currency(trial) for offer in comparison.offers))
