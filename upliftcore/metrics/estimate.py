"""A figure with its uncertainty."""

import math
from dataclasses import dataclass
from typing import Self

Z95 = 1.959963984540054
DETECTABLE = Z95 + 0.8416212335729143
"""The standard errors of an effect that is found four times in five."""


@dataclass(frozen=True)
class Estimate:
    """A value, its standard error and its 95% interval. NaN means "cannot estimate"."""

    value: float
    se: float
    lower: float
    upper: float

    @classmethod
    def of(cls, value: float, se: float, cautious_se: float | None = None) -> Self:
        """`cautious_se` sets the interval, where too few events have been seen for `se` to be trusted."""
        value, margin = float(value), Z95 * float(se if cautious_se is None else cautious_se)
        return cls(value, float(se), value - margin, value + margin)

    @property
    def cautious_se(self) -> float:
        return (self.upper - self.lower) / (2 * Z95)

    def times(self, factor: float) -> Self:
        return self.of(self.value * factor, self.se * abs(factor), self.cautious_se * abs(factor))

    def plus(self, amount: float) -> Self:
        return self.of(self.value + amount, self.se, self.cautious_se)

    def widened(self, factor: float) -> Self:
        return self.of(self.value, self.se * factor, self.cautious_se * factor)

    def as_columns(self, name: str, stem: str | None = None) -> dict[str, float]:
        """For a row of a table. The names of the error and the interval start with `stem`, or else with `name`."""
        stem = stem or name
        return {name: self.value, f"{stem}_se": self.se, f"{stem}_lower": self.lower, f"{stem}_upper": self.upper}

    @property
    def known(self) -> bool:
        return not math.isnan(self.value)

    @property
    def clear(self) -> bool:
        """Whether the whole interval lies on one side of zero."""
        return self.lower > 0 or self.upper < 0
