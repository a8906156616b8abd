"""Where a list ends, and what a model keeps of its test so that this can follow other costs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from upliftcore.arrays import Floats
from upliftcore.decision.allocation import order_sends, pick
from upliftcore.decision.caps import Caps
from upliftcore.decision.costs.economics import Amounts, Economics, expect_each
from upliftcore.models.crossfit import midranks

_POINTS = 2000


def cut_off_at(profit: Floats, share: float) -> float:
    """Halfway between two neighbouring values, so that no block of ties is split."""
    if share in (0, 1):
        return -np.inf if share else np.inf
    values, counts = np.unique(profit, return_counts=True)
    place = int(np.abs(np.cumsum(counts[::-1])[::-1] / len(profit) - share).argmin())
    return float(values[max(place - 1, 0) : place + 1].mean())


def decile_edges(profit: Floats) -> tuple[float, ...]:
    """Lowest first."""
    return tuple(np.quantile(profit, np.arange(1, 10) / 10).tolist())


@dataclass(frozen=True, eq=False)
class Sketch:
    """Predictions at evenly spaced ranks of the test's customers, with a row per offer. It names nobody."""

    uplift: Floats
    held_out: Floats
    """The held-out uplift at the same rank. It says how many pay, and `uplift` says which."""
    purchases: Floats
    value: Floats | None
    """The percentile of the value column that is nearest to the customer's own."""
    others: dict[str, Floats]
    """For each priced outcome, the same customers' uplift above the held-out uplift at the same rank."""

    @classmethod
    def of(
        cls,
        uplift: Floats,
        held_out: Floats,
        purchases: Floats,
        value: Amounts,
        others: Mapping[str, tuple[Floats, Floats]],
    ) -> Self:
        """`held_out` may be of other customers from the same test. `others` has that pair for each priced outcome."""
        count = min(_POINTS, uplift.shape[1])
        rows = np.argsort(uplift.max(axis=0))[((np.arange(count) + 0.5) * uplift.shape[1] / count).astype(int)]

        def matched(uplift: Floats, held_out: Floats) -> Floats:
            each = zip(uplift, held_out, strict=True)
            return np.array(
                [uplift[:, rows], [np.quantile(held, midranks(own)[rows]) for own, held in each]], dtype=float
            )

        own, held = matched(uplift, held_out)
        worth = None if isinstance(value, float) else np.quantile(value, (100 * midranks(value)[rows] // 1 + 0.5) / 100)
        return cls(own, held, purchases[:, :, rows], worth, {name: matched(*pair) for name, pair in others.items()})

    def profit(self, terms: Sequence[Economics], offers: slice) -> Floats:
        """Of the best of these offers."""
        return np.asarray(self._expect(terms, held_out=False)[0][offers].max(axis=0))

    def paying_share(self, terms: Sequence[Economics], offers: slice) -> float:
        """Before any cap."""
        return float(np.mean(self._expect(terms, held_out=True)[0][offers].max(axis=0) > 0))

    def list_profit(self, terms: Sequence[Economics], offers: slice, caps: Caps) -> float:
        """Expected per customer, before the fixed cost. `caps` are per customer too."""
        profit, cost = (one[offers] for one in self._expect(terms, held_out=True))
        order = order_sends(profit, cost, profit.max(axis=0) > 0, caps.times(profit.shape[1]), 0)
        return float(pick(profit, order.sent).mean())

    def _expect(self, terms: Sequence[Economics], *, held_out: bool) -> tuple[Floats, Floats]:
        uplift, value = self.held_out if held_out else self.uplift, 1.0 if self.value is None else self.value
        others = {name: pair[int(held_out)] for name, pair in self.others.items()}
        return expect_each(terms, uplift, self.purchases, value, others)
