"""The chance that the Data page finds a difference between two rates."""

import math

import numpy as np

from upliftcore.arrays import Floats
from upliftcore.metrics.estimate import Z95
from upliftcore.metrics.sums import FEWEST_EVENTS

_STEPS = 200
_REACH = 7  # standard deviations either side of the expected count


def power_of_rates(rates: tuple[float, float], sizes: tuple[int, int]) -> float:
    """The chance that the 95% interval lies wholly on the true side of zero. Each pair is control, then treated.

    It is summed over the counts that could be seen, because the normal formula misses two things when events are few:
    the error is estimated from the same counts, and each arm's has a floor (see `Sums.variances`).
    """
    if min(sizes) < 2:
        return 0.0
    (low_rate, low_size), (high_rate, high_size) = sorted(zip(rates, sizes, strict=True))
    expected, reach = low_size * low_rate, _REACH * (1 + math.sqrt(low_size * low_rate * (1 - low_rate)))
    edges = np.unique(np.linspace(expected - reach, expected + reach, _STEPS).round().clip(0, low_size + 1))
    counts, chances = (edges[:-1] + edges[1:] - 1) / 2, -np.diff(_at_least(edges, low_size, low_rate))

    def is_clear(high_counts: Floats) -> Floats:
        overall = (counts + high_counts) / (low_size + high_size)
        event_size = np.maximum(overall, 1 - overall) ** 2
        variance = _variance(counts, low_size, event_size) + _variance(high_counts, high_size, event_size)
        return np.asarray(high_counts / high_size - counts / low_size > Z95 * np.sqrt(variance))

    # For each count in the lower arm, bisect for the fewest in the higher arm that give a clear result.
    too_few, enough = np.zeros_like(counts), np.full_like(counts, high_size + 1)
    for _ in range(high_size.bit_length() + 1):
        middle = (too_few + enough) // 2
        clear = is_clear(middle)
        too_few, enough = np.where(clear, too_few, middle), np.where(clear, middle, enough)
    return float(chances @ _at_least(enough, high_size, high_rate))


def _variance(count: Floats, size: int, event_size: Floats) -> Floats:
    rate = count / size
    return np.maximum(rate * (1 - rate) / (size - 1), event_size * min(FEWEST_EVENTS, size / 4) / size**2)


def _at_least(count: Floats, size: int, rate: float) -> Floats:
    """The binomial distribution's upper tail."""
    from scipy.special import betainc  # scipy.stats is slow to import

    return np.select([count <= 0, count > size], [1.0, 0.0], betainc(count, size - count + 1, rate))
