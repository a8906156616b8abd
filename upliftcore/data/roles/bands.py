"""A numeric offer, such as a discount that differs from customer to customer, in bands."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
import polars as pl

from upliftcore.arrays import Floats, Ints
from upliftcore.data.roles.amounts import OfferAmount, column_unit, numbers_as_amounts
from upliftcore.errors import InputError, Question
from upliftcore.reading import Table, read_table
from upliftcore.reading.wording import quoted

_LEEWAY = 0.3  # of a band's customers, by which an edge may move to reach a round number


@dataclass(frozen=True, eq=False)
class NumericOffer:
    """A column of offers' sizes, in which zero or blank is the control group."""

    column: str
    values: Floats = field(repr=False)
    """As they were typed: 10% is 10. Blank is 0."""
    unit: str
    """That they were typed with, if any."""

    @classmethod
    def read(cls, table: Table, column: str) -> Self:
        """Refuses a column that cannot be put in bands."""
        if table.column(column).dtype == pl.String:  # as in a table that was built from a send log
            table = read_table(pl.DataFrame({column: table.as_typed(column)}))
        numbers, unit = table.amounts(column), table.units.get(column, "")
        if not numbers.dtype.is_numeric():
            raise InputError(f"{quoted(column)} does not hold numbers, so it cannot be put in `bands`.")
        values = np.round(numbers.cast(pl.Float64).fill_null(0).to_numpy() * (100 if unit == "%" else 1), 9)
        if values.min() < 0:
            raise InputError(
                f"{quoted(column)} is below zero in row {table.row_number(int(values.argmin()))}. To be put in bands, "
                "it must hold the size of each offer, and zero or blank for the control group."
            )
        if values.all() or not values.any():
            raise InputError(
                f"{quoted(column)} is zero or blank in {'no' if values.any() else 'every'} row. Uplift needs both "
                "customers who got an offer and a control group who did not. Choose the column that tells them apart."
            )
        return cls(column, values, unit)

    @cached_property
    def sizes(self) -> Floats:
        """The different offers, smallest first."""
        return np.unique(self.values)[1:]

    def edges(self, bands: int) -> tuple[float, ...]:
        """Round numbers that split those who got an offer about evenly. A common size may leave fewer bands."""
        shares = (np.arange(1, bands)[:, None] + [-_LEEWAY, 0, _LEEWAY]) / bands
        ranges = np.quantile(self.values[self.values > 0], shares, method="higher")
        return tuple(sorted({edge for near in ranges if (edge := _roundest(*near)) > self.sizes[0]}))

    def labels(self, edges: Sequence[float]) -> list[str]:
        """The control group's, then each band's. An edge is where a band starts."""
        figures = np.concatenate([self.sizes, edges])
        step = next((10.0**-places for places in range(3) if (figures.round(places) == figures).all()), None)
        between = [
            f"{self._shown(low)} to {self._shown(high - step) if step else f'under {self._shown(high)}'}"
            for low, high in pairwise(edges)
        ]
        return [self._shown(0), f"under {self._shown(edges[0])}", *between, f"{self._shown(edges[-1])} or more"]

    def arms(self, edges: Sequence[float]) -> Ints:
        """Each row's place among the `labels`."""
        return np.asarray((np.searchsorted(edges, self.values, side="right") + 1) * (self.values > 0))

    def means(self, edges: Sequence[float], rows: Ints) -> dict[str, OfferAmount]:
        """What these rows were offered on average, in each band that has some."""
        arm, labels = self.arms(edges)[rows], self.labels(edges)
        means = {labels[i]: float(f"{self.values[rows][arm == i].mean():.3g}") for i in np.unique(arm) if i}
        return numbers_as_amounts(means, self.unit or column_unit(self.column), self.sizes[-1] >= 1 or bool(self.unit))

    def question(self) -> Question:
        """With a few ways to band it."""
        ways = filter(None, dict.fromkeys(self.edges(bands) for bands in (3, 2, 4)))
        return Question(
            f"{quoted(self.column)} has {len(self.sizes):,} sizes of offer, from {self._shown(self.sizes[0])} to "
            f"{self._shown(self.sizes[-1])}: too many to judge one by one. Zero or blank will be the control group. "
            "Which bands should the rest be put in?",
            option="bands",
            choices={" · ".join(self.labels(edges)[1:]): edges for edges in [*ways] or [(float(self.sizes[1]),)]},
        )

    def _shown(self, value: float) -> str:
        unit = self.unit or ("%" if column_unit(self.column) == "%" and self.sizes[-1] >= 1 else "")
        number = f"{round(value, 9):.10g}"
        return number + unit if unit in ("", "%") else f"{number} {unit}" if unit[-1].isalpha() else unit + number


def checked_edges(given: Sequence[object], most: int) -> tuple[float, ...]:
    """In order, and each once."""
    try:
        edges = tuple(sorted({float(str(edge).strip("% ")) for edge in given}))
    except ValueError:
        edges = ()
    if not 0 < len(edges) < most or not all(0 < edge < math.inf for edge in edges):
        raise InputError(
            f"`bands` takes 1 to {most - 1} numbers above zero, at which each band after the first starts, such as "
            f"10, 20. It was given {quoted(', '.join(map(str, given)))}."
        )
    return edges


def _roundest(low: float, middle: float, high: float) -> float:
    top = math.floor(math.log10(high))
    steps = (k * 10.0**power for power in range(top, top - 10, -1) for k in (5, 1))
    rounded = (round(round(middle / step) * step, 9) for step in steps)
    return float(next((edge for edge in rounded if low <= edge <= high), middle))
