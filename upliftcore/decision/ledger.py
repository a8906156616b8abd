"""A comparison's customers in money: what each offer is expected to earn from each, and what a list was measured to."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from upliftcore.arrays import Floats, Ints
from upliftcore.decision.costs.economics import Amounts, Economics, expect_each
from upliftcore.evaluation.comparison import Comparison
from upliftcore.evaluation.predictions import OfferPredictions
from upliftcore.metrics.estimate import Estimate
from upliftcore.metrics.sums import Sample, Sums
from upliftcore.parallel import in_chunks


@dataclass(frozen=True, eq=False)
class Ledger:
    comparison: Comparison
    terms: tuple[Economics, ...]
    """One for each of the comparison's offers."""

    @property
    def economics(self) -> Economics:
        """For what the offers share: the margin, fixed cost, caps, base and currency."""
        return self.terms[0]

    @property
    def base(self) -> int:
        return self.economics.base_size or self.comparison.campaign.base

    @property
    def fixed_cost(self) -> float:
        """Per customer in the base."""
        return self.economics.fixed_cost / self.base

    @property
    def depends_on_purchases(self) -> bool:
        return any(one.depends_on_purchases for one in self.terms)

    @cached_property
    def value(self) -> Amounts:
        name = self.economics.value_column
        return 1.0 if name is None else self.comparison.campaign.values(name)

    @cached_property
    def expected(self) -> tuple[Floats, Floats]:
        """Every customer's expected profit and cost from each offer, for making lists."""
        return self._expect(lambda one: one.uplift)

    @cached_property
    def held_out(self) -> tuple[Floats, Floats]:
        """The same for the judged customers, with no part played by their own outcomes, for measuring lists."""
        profit, cost = self._expect(lambda one: one.held_out)
        return profit[:, self.comparison.judged], cost[:, self.comparison.judged]

    @cached_property
    def profit(self) -> Sample:
        """Outcomes in money, with each customer charged for the offer that they got. Its uplift is the profit."""
        sample = self.comparison.sample
        value = self.value if isinstance(self.value, float) else self.value[self.comparison.judged]
        earned = self.economics.margin * value * sample.y
        cost, hidden = self._charges
        earned -= cost if hidden is None else cost - hidden
        for name, price in self.economics.prices.items():
            earned -= price * self.other(name).y
        return sample.of(earned)

    @property
    def priced(self) -> dict[str, OfferPredictions]:
        """The predictions for each other outcome that has a price."""
        return {name: self.comparison.predictions.of_outcome(name) for name in self.economics.prices}

    def other(self, name: str) -> Sample:
        """Another outcome, as `profit` counts it."""
        return self.comparison.sample_of(name, modelled=name in self.economics.prices)

    @cached_property
    def cost(self) -> Sample:
        return self.comparison.sample.of(self._charges[0])

    def measure(self, sample: Sample, offer: Ints) -> Estimate:
        """What giving the judged customers these offers (0 is none) adds to `sample`, per customer in the base."""
        offers = np.arange(sample.arms)
        sums = Sums(sample, offer, sample.arms).giving(offers)
        return sums.estimate(sums.uplift((offers > 0)[None] * 1.0))

    def compare(self, first: Ints, second: Ints) -> list[Estimate]:
        """The profit of two lists, and the first's lead over the second with its paired error."""
        arms = self.profit.arms
        sums = Sums(self.profit, first.astype(np.int16) * arms + second, arms * arms)
        one, other = (sums.giving(offer).uplift((offer > 0)[None] * 1.0) for offer in divmod(np.arange(arms**2), arms))
        fixed = self.fixed_cost * np.array([first.any(), second.any(), int(first.any()) - int(second.any())])
        # Fitting noise counts twice. It is all of the gap between two lists, and about half of a list's own error.
        twice = (self.comparison.predictions.instability or 0) * np.array([0.5, 0.5, 1])
        found = map(sums.estimate, (one, other, one - other))
        return [it.widened(np.sqrt(1 + more)).plus(-cost) for it, more, cost in zip(found, twice, fixed, strict=True)]

    def _expect(self, uplift: Callable[[OfferPredictions], Floats]) -> tuple[Floats, Floats]:
        predictions, others = self.comparison.predictions, {name: uplift(one) for name, one in self.priced.items()}
        purchases = predictions.purchases if self.depends_on_purchases else None
        return expect_each(self.terms, uplift(predictions), purchases, self.value, others)

    @cached_property
    def _charges(self) -> tuple[Floats, Floats | None]:
        """What each judged customer's offer cost, and any margin hidden in spend that is net of it."""
        plain, trial = self.comparison.plain_sample, self.comparison.campaign.trial
        cost = np.zeros(len(plain.y))
        hidden = np.zeros(len(plain.y)) if any(one.spend_is_net for one in self.terms) else None

        def fill(rows: slice) -> None:
            y, bought = plain.y[rows], trial.bought(plain.y[rows])
            for offer, terms in enumerate(self.terms, start=1):
                given, (paid, back) = plain.arm[rows] == offer, terms.charged(y, bought)
                cost[rows] += given * paid
                if hidden is not None:
                    hidden[rows] += given * back

        in_chunks(fill, len(cost))
        return cost, hidden
