"""Pieces of weighted least squares that the outcome and effect models share."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from upliftcore.arrays import Floats, Ints
from upliftcore.models.outcome.bins import COMMON_LEVELS, BinnedFeature, BinnedFeatures

_ROWS_AT_ONCE = 4096


@dataclass(frozen=True)
class Moments:
    """Weighted sums for a regression with a constant. The cross-products are about the means."""

    means: Floats
    target_mean: float
    gram: Floats
    xty: Floats
    """Of each regressor with the target."""
    total: float
    """Of the target with itself."""
    exposure: Floats
    """The mean `noise` of the rows, each counted by how much it bears on the regressor."""

    def constant(self, coefficients: Floats) -> float:
        return float(self.target_mean - self.means @ coefficients)


@dataclass(frozen=True)
class Regressors:
    """Regressors that are made a few thousand rows at a time, and never kept."""

    fill: Callable[[slice, Floats], None]
    """Writes each regressor's values at some rows into a row of the array."""
    size: int
    rows: int

    def blocks(self) -> Iterator[tuple[slice, Floats]]:
        """Each block has two spare rows at the end, and is overwritten by the next."""
        space = np.empty((self.size + 2) * min(self.rows, _ROWS_AT_ONCE), dtype=np.float32)
        for start in range(0, self.rows, _ROWS_AT_ONCE):
            rows = slice(start, min(start + _ROWS_AT_ONCE, self.rows))
            block = space[: (self.size + 2) * (rows.stop - start)].reshape(self.size + 2, -1)
            self.fill(rows, block[:-2])
            yield rows, block

    def moments(self, weight: Floats, target: Floats, noise: Floats | None = None) -> Moments:
        sums, exposure = np.zeros((self.size + 2, self.size + 2)), np.zeros(self.size + 2)
        root, offset = np.sqrt(weight).astype(np.float32), float(np.average(target, weights=weight))
        for rows, block in self.blocks():
            block[-2], block[-1] = target[rows] - offset, 1
            block *= root[rows]
            sums += block @ block.T
            if noise is not None:
                exposure += np.square(block, out=block) @ noise[rows].astype(np.float32)
        means, squares = sums[-1, :-1] / sums[-1, -1], sums.diagonal()[:-2]
        centred = sums[:-1, :-1] - sums[-1, -1] * np.outer(means, means)
        # Single precision leaves the matrix a hair short of positive when two regressors coincide.
        gram = centred[:-1, :-1] + np.diag(1e-4 * squares + 1e-30)
        return Moments(means[:-1], offset, gram, centred[:-1, -1], centred[-1, -1], exposure[:-2] / (squares + 1e-30))


def blank_levels(columns: BinnedFeatures) -> dict[int, Floats]:
    """A table of zeros for each column with enough categories to need `pooled_levels`."""
    return {j: np.zeros(len(c.share)) for j, c in columns.items() if c.is_category and len(c.value) > COMMON_LEVELS}


def pooled_levels(column: BinnedFeature, weight: Floats, xty: Floats, rows: Ints | slice = slice(None)) -> Floats:
    """A random effect: each category's mean, shrunk by averaging over how much the categories may truly differ.

    `xty` is the target times its `weight`, the inverse of its variance.
    """
    mass, total = column.total(weight, rows), column.total(xty, rows)
    variance = np.append(0, np.geomspace(0.01, 1e4, 30))[:, None] * np.count_nonzero(mass) / mass.sum()
    gain = variance / (1 + variance * mass)
    evidence = (gain * total**2 - np.log1p(variance * mass)).sum(axis=1) / 2
    evidence[0] += np.log(30)
    belief = np.exp(evidence - evidence.max())
    return np.asarray(belief @ gain * total / belief.sum())
