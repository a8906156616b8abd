"""Uplift as a weighted regression (the R-learner), and how far each row of it can be trusted."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from upliftcore.arrays import Floats
from upliftcore.models.auto.atoms import EXPECTED
from upliftcore.models.auto.contrast import Contrast
from upliftcore.models.outcome.additive import Additive, rank_columns
from upliftcore.models.outcome.bins import BinnedFeatures, relevance

CLIP = 3.5
"""Standard deviations beyond which a residual counts for no more."""
VARIANCE_FLOOR = 0.03
"""Added to every row's relative variance, so that no quiet group rules the fit."""
MAX_VARIANCE_COLUMNS = 6
MIN_VARIANCE_RELEVANCE = 12
FEW_CUSTOMERS = 8
"""When the noise effectively rests on so many customers, its variance is doubled."""
MIN_STANDARD_ERROR = 5e-4
"""Keeps the z-scores of a noiseless outcome within what single precision can resolve."""


def relative_variance(columns: BinnedFeatures, residual: Floats) -> Floats:
    """A smooth model of the squared residuals, from the expected outcome and any column that clearly matters."""
    squares, rows = residual**2 / np.mean(residual**2), np.arange(len(residual))
    squares = squares.clip(max=np.quantile(squares, 0.999) + 10)
    scores = rank_columns(columns, squares, rows)
    clear = [(j, score) for j, score in scores.items() if score > MIN_VARIANCE_RELEVANCE and j != EXPECTED]
    surface = Additive(columns, dict([(EXPECTED, np.inf), *clear[:MAX_VARIANCE_COLUMNS]]), squares, rows).fit("log")
    variance = np.exp(surface.fitted(columns, len(rows)).clip(-10, 10))
    return np.asarray(variance / variance.mean() + VARIANCE_FLOOR)


@dataclass(frozen=True)
class RLearnerTarget:
    target: Floats
    """Each row's own estimate of its effect, less the average effect, at a spread of about 1."""
    weight: Floats
    """The inverse of the target's variance, times the row's recency, adding up to 1."""
    limit: Floats
    """How far from a fit each row's target is believed."""
    contrast: Contrast

    @classmethod
    def of(cls, contrast: Contrast, columns: BinnedFeatures, target: Floats) -> Self:
        balance = contrast.arm**2
        # Where nearly all are in one arm there is little to learn, which must not pass for little noise.
        weight = balance / relative_variance(columns, target * balance / np.sqrt(contrast.variance))
        spread = np.sqrt(np.mean(weight * target**2) / weight)
        # When most outcomes share one value, the few others are not outliers but all there is to learn from.
        limit = CLIP * spread / np.sqrt(contrast.unusual)
        weight *= contrast.recency
        return cls(target, weight / weight.sum(), limit, contrast)

    def residual(self, fitted: Floats) -> Floats:
        return np.asarray((self.target - fitted).clip(-self.limit, self.limit))

    def noise(self, residual: Floats, se: float) -> Floats:
        """Each row's squared residual, over the variance that its weight and the standard error `se` claim for it."""
        noise = self.weight * residual**2
        by_customer = self._errors(residual).sum() / (self.weight @ noise or 1)
        return np.asarray(noise * by_customer / se**2)

    def _errors(self, residual: Floats) -> Floats:
        """Each customer's squared part in the weighted mean. One customer's rows are not independent."""
        parts, unit = self.weight * residual, self.contrast.unit
        return np.square(parts if unit is None else np.bincount(unit, parts))

    def standard_error(self, residual: Floats) -> float:
        """Of the weighted mean, on the safe side.

        That mean leans on the quietest rows, or on a tiny holdout that may be quiet by luck, so it is also judged by
        the noise of all rows alike. And it is widened when a handful of customers carry the noise.
        """
        errors = self._errors(residual) + 1e-30
        few = FEW_CUSTOMERS * (errors @ errors) / errors.sum() ** 2
        variance = max(errors.sum(), np.mean(self.weight * residual**2)) * (1 + few**2)
        return max(math.sqrt(variance), MIN_STANDARD_ERROR)

    def relevance(self, columns: BinnedFeatures) -> dict[int, float]:
        """How much each column says about the effect on its own."""
        residual = self.residual(self.weight @ self.target)
        precision = self.weight / self.standard_error(residual) ** 2
        xty = precision * residual
        return {j: relevance(column, precision, xty) for j, column in columns.items()}
