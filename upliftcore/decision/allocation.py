"""Several offers: the best one, or none, for each customer (Sverdrup, Wu, Athey and Wager, 2023)."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from upliftcore.arrays import Floats, Ints
from upliftcore.data.campaign import count_people, value_column
from upliftcore.data.trial import match_arm
from upliftcore.decision.economics import Amounts, Economics
from upliftcore.decision.upgrades import choose_offers, pick, upgrades
from upliftcore.errors import InputError
from upliftcore.metrics.estimate import Z95, Estimate
from upliftcore.metrics.order import Order
from upliftcore.metrics.sums import Sample
from upliftcore.models.offers import OfferComparison

_OWN_COSTS = ("coupon_cost", "contact_cost", "coupon", "redemption_rate", "spend_is_net", "tested_coupon")
_CURVE_STEPS = np.arange(41) / 40


@dataclass(frozen=True, eq=False)
class Allocation:
    comparison: OfferComparison = field(repr=False)
    terms: tuple[Economics, ...]
    """One for each of the comparison's offers."""

    @property
    def economics(self) -> Economics:
        """For what the offers share: the margin, fixed cost, caps, base and currency."""
        return self.terms[0]

    @cached_property
    def base(self) -> int:
        return self.economics.base_size or count_people(self.comparison.trial.customer, len(self.comparison.arm))

    @cached_property
    def expected(self) -> tuple[Floats, Floats]:
        """Each customer's expected profit and cost, a row per offer."""
        return self._expect(self.comparison.uplift)

    @cached_property
    def offer(self) -> Ints:
        """In file order: 0 for none, 1 for the first of `comparison.offers`, and so on."""
        return self._choose(*self.expected)

    @cached_property
    def shares(self) -> dict[str, float]:
        counts = np.bincount(self.offer, minlength=len(self.terms) + 1)[1:]
        return dict(zip(self.comparison.offers, (counts / len(self.offer)).tolist(), strict=True))

    @cached_property
    def profit(self) -> Estimate:
        """Per customer in the base, against sending nothing, on held-out outcomes."""
        return self._mean(self._earned)

    @cached_property
    def alone(self) -> dict[str, Estimate]:
        """The profit of targeting with each offer as the only one, under the same caps."""
        return dict(zip(self.comparison.offers, map(self._mean, self._earned_alone), strict=True))

    @cached_property
    def best_single(self) -> str:
        return max(self.alone, key=lambda offer: self.alone[offer].value)

    @cached_property
    def gain(self) -> Estimate:
        """Over the best single offer."""
        return self._mean(self._earned - self._earned_alone[self.comparison.offers.index(self.best_single)])

    @cached_property
    def table(self) -> pl.DataFrame:
        """For the whole base: the mix (with no offer named), then each offer alone."""
        plans: list[tuple[str | None, Ints, Floats, Estimate]] = [(None, self.offer, self.expected[1], self.profit)]
        for i, (name, alone) in enumerate(self.alone.items()):
            plans.append((name, self._offers_alone[i], self._held_out[1][i : i + 1], alone))
        rows = []
        for offer_name, offer, costs, estimate in plans:
            total, spend = estimate.times(self.base), pick(costs, offer).mean() * self.base
            sends = round(np.count_nonzero(offer) / len(offer) * self.base)
            rows.append(
                (
                    offer_name,
                    sends,
                    spend + self.economics.fixed_cost * (sends > 0),
                    total.value,
                    total.lower,
                    total.upper,
                )
            )
        return pl.DataFrame(rows, ["offer", "sends", "cost", "profit", "lower", "upper"], orient="row")

    def curve(self, only: str | None = None) -> pl.DataFrame:
        """Measured profit against spend for the whole base, as a budget grows until no further send would pay."""
        rows = slice(None) if only is None else [self.comparison.offers.index(only)]
        (profit, cost), measured, n = (column[rows] for column in self._held_out), self._measured[rows], len(self.offer)
        steps = upgrades(profit, cost)
        totals = np.zeros((3, 1))
        if len(steps.customer):
            after, before = (pick(measured, offer, steps.customer) for offer in (steps.to, steps.start))
            cells = Order(steps.ratio).cut(_CURVE_STEPS)
            sums = [cells.total(column) for column in (steps.cost, after - before, after**2 - before**2)]
            totals = np.array(sums) @ cells.top(_CURVE_STEPS).T
        spend, value = totals[:2] / n * self.base
        se = np.sqrt((totals[2] - totals[1] ** 2 / n).clip(0)) / n * self.base * self._repeat_factor
        fixed = self.economics.fixed_cost * (np.arange(len(spend)) > 0)
        spend, value = spend + fixed, value - fixed
        return pl.DataFrame({"spend": spend, "profit": value, "lower": value - Z95 * se, "upper": value + Z95 * se})

    @cached_property
    def _value(self) -> Amounts:
        name, trial = self.economics.value_column, self.comparison.trial
        return 1.0 if name is None else value_column(trial, name, trial.rows)

    def _expect(self, uplift: Floats) -> tuple[Floats, Floats]:
        comparison = self.comparison
        pairs = [
            terms.expect(lift, comparison.expected_without + lift, chance, self._value)
            for terms, lift, chance in zip(self.terms, uplift, comparison.chance_of_buying, strict=True)
        ]
        return np.array([pair[0] for pair in pairs]), np.array([pair[1] for pair in pairs])

    @cached_property
    def _held_out(self) -> tuple[Floats, Floats]:
        return self._expect(self.comparison.held_out)

    def _choose(self, profit: Floats, cost: Floats) -> Ints:
        scale = profit.shape[1] / self.base
        sends, budget = self.economics.caps
        offer = choose_offers(profit, cost, sends * scale, budget * scale, self.comparison.seed)
        pays = self.economics.fixed_cost == 0 or pick(profit, offer).sum() > self.economics.fixed_cost * scale
        return offer if pays else np.zeros_like(offer)

    @cached_property
    def _measured(self) -> Floats:
        """Doubly robust scores: over any customers chosen without their outcomes, the mean is the offer's profit."""
        comparison, trial = self.comparison, self.comparison.trial
        surplus = self.economics.margin * self._value * (trial.y - comparison.expected_without)
        scores: Floats = self._held_out[0] - (comparison.arm == 0) * comparison.weight * surplus
        for i, terms in enumerate(self.terms):
            rows = np.flatnonzero(comparison.arm == 1 + i)
            cost, hidden = terms.sending(trial.y[rows], trial.bought(trial.y[rows]))
            scores[i, rows] += comparison.weight[rows] * (surplus[rows] + hidden - cost - self._held_out[0][i, rows])
        return scores

    def _earn(self, offer: Ints, measured: Floats) -> Floats:
        return pick(measured, offer) - self.economics.fixed_cost / self.base * bool(offer.any())

    @cached_property
    def _earned(self) -> Floats:
        return self._earn(self._choose(*self._held_out), self._measured)

    @cached_property
    def _offers_alone(self) -> list[Ints]:
        return [self._choose(profit[None], cost[None]) for profit, cost in zip(*self._held_out, strict=True)]

    @cached_property
    def _earned_alone(self) -> list[Floats]:
        return [self._earn(offer, row[None]) for offer, row in zip(self._offers_alone, self._measured, strict=True)]

    def _mean(self, earned: Floats) -> Estimate:
        sample = Sample(earned, self.comparison.arm > 0, None, self.comparison.trial.customer)
        se = sample.spread(earned - earned.mean()) / len(earned)
        # Fitting noise counts twice, but only in the half or so of the error that lies in who was chosen.
        return Estimate.of(earned.mean(), se * np.sqrt(1 + self.comparison.instability / 2))

    @cached_property
    def _repeat_factor(self) -> float:
        """How much dependent folds and repeated customers widen an interval."""
        independent = float(self._earned.std() / np.sqrt(len(self._earned)))
        return self.profit.se / independent if independent > 0 else 1.0


def allocate(comparison: OfferComparison, economics: Mapping[str, Economics]) -> Allocation:
    """`economics` has each offer's terms, which may differ only in their coupon and contact costs."""
    trial = comparison.trial
    given = {match_arm(offer, trial.offers, trial.treatment): terms for offer, terms in economics.items()}
    if missing := [offer for offer in comparison.offers if offer not in given]:
        raise InputError(f'Every offer needs its costs, and "{missing[0]}" has none.')
    terms = tuple(given[offer] for offer in comparison.offers)
    for one in terms:
        one.check(trial)
        if replace(one, **{name: getattr(terms[0], name) for name in _OWN_COSTS}) != terms[0]:
            raise InputError("Offers may differ in their coupon and contact costs, but must share everything else.")
    return Allocation(comparison, terms)
