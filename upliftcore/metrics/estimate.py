"""A figure with its uncertainty."""

import math
from dataclasses import dataclass
from typing import Self

Z95 = 1.959963984540054
Z_ONE_SIDED = 1.6448536269514722


@dataclass(frozen=True)
class Estimate:
    """A value, its standard error and its 95% interval. NaN means "cannot estimate"."""

    value: float
    se: float
    lower: float
    upper: float

    @classmethod
    def of(cls, value: float, se: float) -> Self:
        value, se = float(value), float(se)
        return cls(value, se, value - Z95 * se, value + Z95 * se)

    def times(self, factor: float) -> Self:
        return self.of(self.value * factor, self.se * abs(factor))

    def plus(self, amount: float) -> Self:
        return self.of(self.value + amount, self.se)

    @property
    def known(self) -> bool:
        return not math.isnan(self.value)

    @property
    def clear(self) -> bool:
        """Whether the whole interval lies on one side of zero."""
        return self.lower > 0 or self.upper < 0
