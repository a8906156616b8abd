"""Which columns the uplift varies with, and how."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl

from upliftcore.arrays import Floats, Ints
from upliftcore.data.guessing import sample_rows
from upliftcore.evaluation.comparison import Comparison
from upliftcore.explain.grouping import group_column
from upliftcore.metrics.ranking import slice_table
from upliftcore.metrics.sums import Sample, Sums
from upliftcore.reading.series import each_column, unnamed

_ALPHA = 0.01
_MOST_DRIVERS = 10
_MOST_CELLS = 10_000_000


@dataclass(frozen=True)
class Signal:
    """A noisy reading of each customer's uplift, for searching."""

    rows: Ints
    """Positions among the judged customers."""
    uplift: Floats
    frame: pl.DataFrame
    fewest: float
    """The smallest group worth testing: one with about 30 customers in the smaller arm."""
    unit: Ints | None = None

    def tempered(self, chi2: float, group: Ints, uplift: Floats, rows: Ints | slice = slice(None)) -> float:
        """A chi-squared between groups of rows, cut down to what holds when each unit is one piece of evidence.

        That is Hotelling's test on each unit's sums. `group` and `uplift` are those of `rows`.
        """
        from scipy.special import chdtri, fdtrc

        if self.unit is None:
            return chi2
        unit, group = (np.unique(one, return_inverse=True)[1] for one in (self.unit[rows], group))
        units, freedom = int(unit.max()) + 1, int(group.max())
        if freedom == 0 or units <= freedom + 1:
            return 0.0
        sums = np.bincount(unit * (freedom + 1) + group, uplift - uplift.mean(), units * (freedom + 1))
        sums = sums.reshape(units, -1)
        contrasts = (sums - np.outer(sums.sum(axis=1), np.bincount(group) / len(group)))[:, 1:]
        explained = float(np.sum(contrasts @ np.linalg.lstsq(contrasts, np.ones(units))[0]))
        ratio = explained / freedom * (units - freedom) / max(units - explained, 1e-9)
        return min(chi2, float(chdtri(freedom, fdtrc(freedom, units - freedom, ratio))))


def uplift_signal(comparison: Comparison, among: Ints) -> Signal:
    """The transformed outcome of a sample of these judged customers."""
    sample: Sample = comparison.sample.take(among)
    picked = sample_rows(len(among), min(300_000, _MOST_CELLS // len(comparison.campaign.features)))
    sample, share = sample.take(picked), float(sample.t.mean())
    means = sample.whole().means(np.ones((1, 1)))[0]
    weight = np.where(sample.t, 1 / share, -1 / (1 - share)) * (1 if sample.weight is None else sample.weight)
    uplift = weight * (sample.y - means[sample.t.astype(int)])
    return Signal(among[picked], uplift, comparison.frame[among[picked]], 30 / min(share, 1 - share), sample.unit)


def group_moments(group: Ints, uplift: Floats, groups: int) -> Floats:
    """Count, sum and sum of squares."""
    return np.array([np.bincount(group, column, groups) for column in (None, uplift, uplift**2)], dtype=float)


def mean_and_variance(moments: Floats) -> tuple[Floats, Floats]:
    """Each group's mean, and the variance of that mean."""
    count = moments[0].clip(2)
    mean = moments[1] / count
    return mean, ((moments[2] / count - mean**2) / (count - 1)).clip(1e-300)


def find_drivers(comparison: Comparison) -> pl.DataFrame:
    """Columns across which measured uplift differs beyond chance. There are none unless targeting helps."""
    worth_looking = comparison.targeting_helps and comparison.campaign.features
    found = stepwise_drivers(uplift_signal(comparison, np.arange(len(comparison.sample.y)))) if worth_looking else []
    schema = {"feature": pl.String, "spread": pl.Float64, "se": pl.Float64}
    return pl.DataFrame(found, schema, orient="row").sort("spread", descending=True)


def stepwise_drivers(signal: Signal) -> list[tuple[str, float, float]]:
    """Each driver with the spread of uplift across it, and that spread's error.

    They are taken one at a time, each after allowing for those before, so that a column is not credited for merely
    going along with a real driver.
    """
    from scipy.special import chdtrc

    groups = int(np.clip(len(signal.rows) / max(2 * signal.fewest, 500), 2, 10))
    left = {name: group_column(column, groups).group for name, column in each_column(signal.frame)}
    unexplained, bar = signal.uplift, _ALPHA / len(left)
    found: list[tuple[str, float, float]] = []
    while left and len(found) < _MOST_DRIVERS:
        tests = {name: _spread(group, unexplained, signal) for name, group in left.items()}
        passed = {name: chi2 - df for name, (chi2, df, _) in tests.items() if df > 0 and chdtrc(df, chi2) < bar}
        if not passed:
            break
        name = max(passed, key=passed.__getitem__)
        (chi2, df, spread), group = tests[name], left.pop(name)
        unexplained = unexplained - mean_and_variance(group_moments(group, unexplained, 0))[0][group]
        found.append((name, spread, spread * math.sqrt(chi2 - df / 2) / (chi2 - df)))
    return found


def _spread(group: Ints, uplift: Floats, signal: Signal) -> tuple[float, int, float]:
    """Cochran's Q, its degrees of freedom, and the standard deviation between groups with the noise taken out."""
    moments = group_moments(group, uplift, 0)
    large = moments[0] >= signal.fewest
    moments = moments[:, large]
    if moments.shape[1] < 2:
        return 0.0, 0, 0.0
    mean, variance = mean_and_variance(moments)
    variance = np.maximum(variance, 0.5 * uplift.var() / moments[0])  # a group with no buyers is not free of noise
    chi2, df = float(np.sum((mean - np.average(mean, weights=1 / variance)) ** 2 / variance)), len(mean) - 1
    if signal.unit is not None:
        rows = np.flatnonzero(large[group])
        chi2 = signal.tempered(chi2, group[rows], uplift[rows], rows)
    between = np.average((mean - np.average(mean, weights=moments[0])) ** 2, weights=moments[0])
    return chi2, df, math.sqrt(between * max(0.0, 1 - df / max(chi2, 1e-300)))


def uplift_by_group(comparison: Comparison, group: Ints, names: list[str], rows: Ints | None = None) -> pl.DataFrame:
    """Measured uplift in each group of the judged customers, or of some `rows` of them."""
    samples = (one if rows is None else one.take(rows) for one in (comparison.sample, comparison.plain_sample))
    sums, plain = (Sums(sample, group, len(names)) for sample in samples)
    table = slice_table(sums, plain, np.eye(len(names))).drop("treated_mean", "control_mean")
    return table.insert_column(0, pl.Series("group", names)).with_columns(share=pl.col("customers") / len(group))


def uplift_across(comparison: Comparison, feature: str) -> pl.DataFrame:
    """Measured uplift in a few groups of one column."""
    grouped = group_column(unnamed(comparison.frame, feature), 8)
    return uplift_by_group(comparison, grouped.group, grouped.names).filter(pl.col("customers") > 0)
