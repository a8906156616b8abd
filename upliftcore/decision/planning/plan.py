"""How large the next test must be."""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import NormalDist

import numpy as np
import polars as pl

from upliftcore.data.campaign import Campaign
from upliftcore.decision.costs.economics import Economics
from upliftcore.decision.planning.power import power_of_rates
from upliftcore.errors import InputError
from upliftcore.evaluation.comparison import Comparison
from upliftcore.metrics.estimate import Z95
from upliftcore.metrics.few_units import widening
from upliftcore.metrics.sums import Sample
from upliftcore.models.propensity import with_outcome

_NORMAL = NormalDist()
_MORE_THAN_EXIST = 1e12


@dataclass(frozen=True)
class Plan:
    """A two-sided test at the 5% level of the difference in means, as the Data page makes it."""

    baseline: float
    """The rate, or the mean, without the offer."""
    uplift: float
    """The smallest change worth finding, in the same units. Negative for a fall."""
    holdout: float = 0.5
    """The share of customers who get no offer."""
    spread: float | None = None
    """The outcome's standard deviation. Left out for a yes/no outcome."""
    noise_removed: float = 0.0
    """The share of the variance that customer history explains."""
    power: float = 0.8
    unit_size: float = 1.0
    """The customers in each store, household or other unit that is randomised whole."""
    similarity: float = 0.0
    """The share of the outcome's variance that lies between units: the intraclass correlation."""

    def __post_init__(self) -> None:
        if not (math.isfinite(self.uplift) and self.uplift != 0):
            raise InputError("The uplift to find must be a number other than 0.")
        if self.spread is None and not (0 < self.baseline < 1 and 0 < self.baseline + self.uplift < 1):
            raise InputError("A rate must lie between 0% and 100%, both without the offer and with it.")
        if self.spread is not None and not 0 < self.spread < math.inf:
            raise InputError(f"The spread must be above 0, not {self.spread}.")
        if not (0 < self.holdout < 1 and 0 <= self.noise_removed < 1 and 0.05 < self.power < 1):
            raise InputError("The holdout, the noise removed and the power are shares below 1. Write 20% as 0.2.")
        if not (1 <= self.unit_size < math.inf and 0 <= self.similarity <= 1):
            raise InputError("A unit has at least one customer, and their similarity lies between 0 and 1.")

    @property
    def _variance(self) -> float:
        """Of the measured uplift, times the number of customers."""
        rates = (self.baseline, self.baseline + self.uplift)
        control, treated = (rate * (1 - rate) if self.spread is None else self.spread**2 for rate in rates)
        design_effect = 1 + (self.unit_size - 1) * self.similarity
        return (control / self.holdout + treated / (1 - self.holdout)) * (1 - self.noise_removed) * design_effect

    @cached_property
    def units(self) -> int:
        """How many the test needs, in both arms together. They are customers if `unit_size` is 1."""
        customers = self._variance * ((Z95 + _NORMAL.inv_cdf(self.power)) / self.uplift) ** 2
        too_few, enough = 0, math.ceil(customers / self.unit_size)
        if (self.spread is not None and self.unit_size == 1) or customers > _MORE_THAN_EXIST:
            return enough
        while self.power_at(enough * self.unit_size) < self.power:
            too_few, enough = enough, 2 * enough
        return bisect_left(range(enough), self.power, too_few, key=lambda units: self.power_at(units * self.unit_size))

    @property
    def customers(self) -> int:
        """How many the test needs, in both arms together."""
        return round(self.units * self.unit_size)

    @property
    def units_held_out(self) -> int:
        return round(self.units * self.holdout)

    @property
    def held_out(self) -> int:
        return round(self.units_held_out * self.unit_size)

    @property
    def customers_without_history(self) -> int:
        return replace(self, noise_removed=0).customers

    def power_at(self, customers: float) -> float:
        """The chance that a test of this size finds the uplift."""
        if self.unit_size > 1:
            return self._power_of_units(customers / self.unit_size)
        if self.spread is None and customers <= _MORE_THAN_EXIST:
            worth = customers / (1 - self.noise_removed)  # less noise counts as more customers
            held = round(worth * self.holdout)
            return power_of_rates((self.baseline, self.baseline + self.uplift), (held, round(worth) - held))
        z = abs(self.uplift) * math.sqrt(customers / self._variance)
        return _NORMAL.cdf(z - Z95) + _NORMAL.cdf(-z - Z95)

    def _power_of_units(self, units: float) -> float:
        """Of Welch's test on the units' means, which needs two in each arm."""
        from scipy.stats import nct

        arms = np.array([self.holdout, 1 - self.holdout]) * units
        if arms.min() < 2:
            return 0.0
        freedom = np.sum(1 / arms) ** 2 / np.sum(1 / arms**2 / (arms - 1))
        z = abs(self.uplift) * math.sqrt(units * self.unit_size / self._variance)
        return float(nct.sf(Z95 * widening(freedom), freedom, min(z, 100)))

    def power_curve(self) -> pl.DataFrame:
        sizes = np.unique(np.linspace(0, 2.5 * self.customers, 101)[1:].round().clip(1))
        return pl.DataFrame({"customers": sizes, "power": [self.power_at(size) for size in sizes]})

    def profit_given_up(self, economics: Economics) -> float:
        """What the held-out customers would have earned, if the uplift is as planned. Negative is money saved."""
        return self.held_out * (economics.margin * abs(self.uplift) - economics.coupon_cost - economics.contact_cost)


def plan_like(campaign: Campaign, comparison: Comparison | None = None) -> Plan:
    """A start for the next test: this one's outcome and split, and half the effect that it found."""
    control, removed = campaign.y[~campaign.t], 0.0
    if comparison is not None and campaign.features and comparison.plain.effect.se > 0:
        removed = round(float(np.clip(1 - (comparison.effect.se / comparison.plain.effect.se) ** 2, 0, 0.99)), 2)
    uplift = campaign.sign * _round(max(abs(campaign.effect.value) / 2, 1e-9 + campaign.effect.se), 2)
    baseline, holdout = (
        _round(campaign.means[0]),
        float(np.clip(round(len(control) / campaign.customers, 2), 0.01, 0.99)),
    )
    by_row = replace(campaign.sample, unit=None).of(campaign.assignment.centred(campaign.y))
    units = _units_like(campaign, by_row)
    if campaign.trial.kind != "yes/no":
        sample = by_row if campaign.units else replace(by_row, unit=campaign.sample.unit)
        spread = sample.effect().se * math.sqrt(len(control) * campaign.treated / campaign.customers)
        return Plan(baseline, uplift, holdout, _round(spread), removed, **units)
    baseline = float(np.clip(baseline, 1e-4, 1 - 1e-4))
    uplift = float(np.clip(uplift, -0.9 * baseline, 0.9 * (1 - baseline)))
    return Plan(baseline, uplift, holdout, None, removed, **units)


def _units_like(campaign: Campaign, by_row: Sample) -> dict[str, float]:
    """The units' mean size, and the similarity that gives this test's error, so that unequal sizes are allowed for."""
    if not campaign.units or (size := campaign.customers / campaign.units) < 1.01:
        return {}
    error = replace(by_row, unit=campaign.sample.unit).effect().se / float(widening(campaign.units - 2))
    design_effect = (error / by_row.effect().se) ** 2
    return {"unit_size": _round(size), "similarity": _round(float(np.clip((design_effect - 1) / (size - 1), 0, 1)))}


def flat_terms(economics: Economics, campaign: Campaign) -> Economics:
    """The same economics as one margin and one cost a send, averaged over this campaign's customers."""
    cost, _ = economics.sending(campaign.means[1:], np.array([campaign.treated_buy_rate]))
    cost += sum(price * with_outcome(campaign, name).effect.value for name, price in economics.prices.items())
    value = 1.0 if economics.value_column is None else float(campaign.values(economics.value_column).mean())
    return Economics(
        _round(abs(economics.margin * value)), _round(max(0.0, float(np.mean(cost)))), currency=economics.currency
    )


def _round(value: float, figures: int = 3) -> float:
    return float(f"{value:.{figures}g}")
