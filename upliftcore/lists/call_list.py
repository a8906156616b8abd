"""Call lists: the top of a response score, best first, as many as there is capacity for."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from upliftcore.arrays import Floats, Ints
from upliftcore.data.responses import Responses
from upliftcore.decision.caps import Caps
from upliftcore.errors import InputError
from upliftcore.evaluation.response_model import ResponseComparison
from upliftcore.lists.building import ListBuilder, SendList
from upliftcore.lists.contact.screening import Screen
from upliftcore.lists.ids import Lot, draw
from upliftcore.lists.options import ListOptions
from upliftcore.lists.picking import ScoredBatch
from upliftcore.lists.send_list import deciles_of
from upliftcore.lists.status import OUTSIDE
from upliftcore.reading import ReadOptions, Source, Table, read_table


@dataclass(frozen=True)
class Capacity:
    """How many people can be called: a count, or else a share of the file."""

    count: int | None = None
    share: float = 0.2

    def __post_init__(self) -> None:
        if not 0 < self.share <= 1 or (self.count is not None and self.count < 1):
            raise InputError("Capacity is a count of at least 1, or a share above 0 and at most 1.")

    def count_of(self, customers: int) -> int:
        return min(customers, self.count or max(1, round(self.share * customers)))

    def share_of(self, customers: int) -> float:
        return self.count_of(customers) / customers


def call_list(
    judged: ResponseComparison,
    capacity: Capacity,
    customers: Source | None = None,
    options: ListOptions | None = None,
    reading: ReadOptions | None = None,
) -> SendList:
    """By the first score: from a new file of `customers`, or else from the judged file itself."""
    score, options = next(iter(judged.gains)), options or ListOptions()
    if customers is None:
        return own_call_list(judged, score, capacity, options)
    table = read_table(customers, reading or ReadOptions(), kinds=judged.kinds(score))
    return call_list_for(judged, score, table, capacity, options)


def call_list_for(
    judged: ResponseComparison, score: str, table: Table, capacity: Capacity, options: ListOptions
) -> SendList:
    """From a new file, read with `judged.kinds(score)`."""
    judged.check_direction(score)
    values, shifted = judged.score(table, score)
    options = options.with_id(table, judged.responses.customer_id, judged.kinds(score))
    return replace(_call_list(judged.responses, table, None, values, capacity, options), shifted=shifted)


def own_call_list(judged: ResponseComparison, score: str, capacity: Capacity, options: ListOptions) -> SendList:
    """From the judged file itself, with held-out scores."""
    judged.check_direction(score)
    file = judged.responses
    options = options.with_id(file.table, file.customer_id, file.table.frame.columns)
    return _call_list(file, file.table, file.rows, judged.gains[score].order.score, capacity, options)


def _call_list(
    file: Responses, table: Table, rows: Ints | None, score: Floats, capacity: Capacity, options: ListOptions
) -> SendList:
    screen = Screen(options, file.audience, [file.outcome])
    ids, screened = screen.add(table), screen.settle()
    if rows is not None:
        ids, screened = ids.alias("").gather(rows).alias(ids.name), screened.take(rows)
    n, row = len(score), score[None]
    batch = ScoredBatch(ids, np.ones(n, bool), deciles_of(score), row, row, 0 * row)
    caps = Caps(capacity.count_of(int(np.count_nonzero(screened.status != OUTSIDE))))
    made = ListBuilder(lambda: [batch], screened, ["call"], caps, options, None).whole()
    frame = made.frame.drop("expected_profit", "offer", "chance").rename({"uplift": "score"})
    ties = pl.Series(draw(screened.keys[0], options.seed, Lot.TIE))
    return replace(made, frame=frame.sort("score", ties, descending=[True, False]))
