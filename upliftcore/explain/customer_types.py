"""The four types of customer, as tendencies of groups."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from upliftcore.data.guessing import sample_rows
from upliftcore.evaluation.comparison import Comparison
from upliftcore.explain.drivers import uplift_by_group

TYPES = ["Persuadables", "Sure things", "Lost causes", "Sleeping dogs"]


@dataclass(frozen=True)
class CustomerTypes:
    """The judged customers, by type."""

    table: pl.DataFrame
    """Measured uplift in each type."""
    points: pl.DataFrame
    """A sample of customers: `type`, predicted `uplift`, and the outcome predicted `without` the offer."""


def customer_types(comparison: Comparison) -> CustomerTypes:
    """Persuadables are predicted at least half the typical uplift, and sleeping dogs less than none.

    The rest are sure things if they do better than the median customer without the offer, and else lost causes.
    """
    uplift = comparison.uplift[comparison.judged]
    without = (comparison.predictions.expected - comparison.campaign.propensity * comparison.uplift)[comparison.judged]
    kind = np.select([uplift >= np.abs(uplift).mean() / 2, uplift < 0, without > np.median(without)], [0, 3, 1], 2)
    shown = sample_rows(len(kind), 600)
    points = {
        "type": np.array(TYPES)[kind[shown]],
        "uplift": uplift[shown],
        "without": without[shown] * comparison.campaign.sign,
    }
    return CustomerTypes(uplift_by_group(comparison, kind, TYPES), pl.DataFrame(points))
