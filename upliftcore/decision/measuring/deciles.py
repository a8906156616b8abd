"""The money columns and verdicts of the decile table."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from upliftcore.arrays import Floats
from upliftcore.metrics.estimate import Estimate


def verdict(profit: Estimate) -> str:
    if not profit.known:
        return "cannot estimate"
    return "too close to call" if not profit.clear else "pays" if profit.value > 0 else "loses"


def judge_deciles(per_send: Sequence[Estimate], sent: Floats, base: int, fixed_cost: float = 0.0) -> pl.DataFrame:
    """`sent` is the share of each decile that is on the list."""
    value = np.array([one.value for one in per_send])
    profit = value * base / len(value)
    last = np.flatnonzero(sent)[-1] if sent.any() else -1
    money = {
        "profit_per_send": value,
        "profit_per_send_lower": np.array([one.lower for one in per_send]),
        "profit_per_send_upper": np.array([one.upper for one in per_send]),
        "profit": profit,
        "profit_se": np.array([one.se for one in per_send]) * base / len(value),
        "cumulative_profit": np.cumsum(profit) - fixed_cost,
        "sent": sent,
        "cut_off": np.arange(len(value)) == last,
        "verdict": [verdict(one) for one in per_send],
    }
    return pl.DataFrame(money, nan_to_null=True)


def with_money(table: pl.DataFrame, money: pl.DataFrame) -> pl.DataFrame:
    """A table of uplift by decile, beside the result of `judge_deciles`."""
    dogs = pl.when(pl.col("upper") < 0).then(pl.lit("clear")).when(pl.col("uplift") < 0).then(pl.lit("possible"))
    return table.hstack(money).with_columns(sleeping_dogs=dogs)
