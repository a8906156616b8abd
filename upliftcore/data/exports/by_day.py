"""How the uplift in spend builds up, day by day, before and after the send."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from upliftcore.arrays import Floats
from upliftcore.data.campaign import Campaign
from upliftcore.data.exports.table import Assembled, DailySpend
from upliftcore.metrics.estimate import Estimate

_MOST_POINTS = 120


@dataclass(frozen=True)
class UpliftByDay:
    """The offer's arm against the control group, in spend per customer, by days from the send."""

    curve: pl.DataFrame
    """What builds up between the send and each `day`, as `uplift`, `lower` and `upper`.

    It is 0 at the send and runs outwards both ways, so it rises on either side wherever the offer's arm spent more.
    """
    before: Estimate
    within: Estimate
    later: Estimate
    """From the end of the window to the end of the curve."""
    days_before: int
    window: int
    days_later: int


def uplift_by_day(campaign: Campaign) -> UpliftByDay | None:
    """For a campaign that was loaded from `assemble`'s table. Arms, weights and units are the campaign's own."""
    table = campaign.trial.table
    if not isinstance(table, Assembled) or table.daily is None:
        return None
    return measure_by_day(table.daily, lambda spend: campaign.sample.of(spend[campaign.rows]).effect())


def measure_by_day(daily: DailySpend, uplift: Callable[[Floats], Estimate]) -> UpliftByDay:
    """`uplift` compares the arms on an amount for each row of the table."""
    step = -(-(daily.before + daily.after) // _MOST_POINTS)
    by_day = daily.spend.partition_by("after", as_dict=True)
    points, later = {0: Estimate.of(0.0, 0.0)}, np.zeros(daily.rows)
    for sign, length in ((-1, daily.before), (1, daily.after)):
        total = np.zeros(daily.rows)
        for distance in range(1, length + 1):
            if (spent := by_day.get((distance - 1 if sign > 0 else -distance,))) is not None:
                for running in (total, later) if sign * distance > daily.window else (total,):
                    np.add.at(running, spent["send"].to_numpy(), spent["spend"].to_numpy())
            if distance % step == 0 or distance in (length, daily.window):
                points[sign * distance] = uplift(sign * total)
    curve = [(day, one.value, one.lower, one.upper) for day, one in sorted(points.items())]
    return UpliftByDay(
        curve=pl.DataFrame(curve, schema=["day", "uplift", "lower", "upper"], orient="row"),
        before=points[-daily.before].times(-1),
        within=points[daily.window],
        later=uplift(later),
        days_before=daily.before,
        window=daily.window,
        days_later=daily.after - daily.window,
    )
