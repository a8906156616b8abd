"""The one way from scored customers to a list, whole or in batches: exclusions, then caps, then the lots."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from upliftcore.decision.allocation import best_offers, pick
from upliftcore.decision.caps import Caps
from upliftcore.lists.contact.screening import Exclusions, Screened
from upliftcore.lists.options import ListOptions
from upliftcore.lists.picking import ScoredBatch, pick_sends
from upliftcore.lists.promise.totals import Promise, PromiseTally
from upliftcore.lists.status import EXCLUSIONS, EXPLORE, HELD_BACK, NOT_CHOSEN, SEND, STATUSES


@dataclass(frozen=True)
class ListSummary:
    """What a list comes to, and what it was checked against."""

    counts: dict[str, int]
    """By status."""
    options: ListOptions
    """With the ID column that was used."""
    exclusions: Exclusions
    explore: float
    """The chance of the offer for those not chosen. A cap may make it less than was asked for."""
    promise: Promise | None
    """None for a call list."""
    shifted: list[str]
    """Features that no longer look as they did in the test."""
    new_labels: Mapping[str, int]
    """By feature, the rows whose label the test never had, and which count as blank."""

    @property
    def excluded(self) -> int:
        """Rows that could not be chosen, whatever their score."""
        return sum(self.counts[status] for status in EXCLUSIONS)

    @property
    def sends(self) -> int:
        """Customers who get an offer."""
        return self.counts["send"] + self.counts["explore"]


@dataclass(frozen=True)
class SendList(ListSummary):
    """Every customer, with whether to send to them and why not."""

    frame: pl.DataFrame = field(repr=False)
    """The full record: a send list in file order, and a call list best first."""

    @cached_property
    def chosen(self) -> pl.DataFrame:
        """Those to send to."""
        return self.frame.filter(send=1)


class ListBuilder:
    """Goes through `batches()` twice: at once to pick, and again for `frames`."""

    def __init__(
        self,
        batches: Callable[[], Iterable[ScoredBatch]],
        screened: Screened,
        offers: Sequence[str],
        caps: Caps,
        options: ListOptions,
        tally: PromiseTally | None,
    ) -> None:
        self._batches, self._offers, self._options, self._tally = batches, offers, options, tally
        self._exclusions, self._picks = screened.exclusions, pick_sends(batches(), screened, caps, options)

    def frames(self) -> Iterator[pl.DataFrame]:
        """The list's rows. Someone who gets nothing is shown the figures of their least bad offer."""
        picks, start = self._picks, 0
        chance = np.zeros(len(STATUSES))
        chance[[SEND, HELD_BACK]], chance[[EXPLORE, NOT_CHOSEN]] = 1 - self._options.holdout, picks.explore
        for batch in self._batches():
            rows = slice(start, start := start + len(batch.ids))
            status = picks.status[rows]
            shown = np.where(picks.offer[rows] > 0, picks.offer[rows], best_offers(batch.profit))
            if self._tally:
                self._tally.add(batch.profit, status, shown * (status < NOT_CHOSEN), picks.unexplored[rows])
            columns = {
                "uplift": pick(batch.uplift, shown),
                "expected_profit": pick(batch.profit, shown),
                "decile": batch.decile.astype(np.int8),
                "offer": pl.Series([None, *self._offers], dtype=pl.String).gather(shown * (chance > 0)[status]),
                "send": (status <= EXPLORE).astype(np.int8),
                "holdout": (status == HELD_BACK).astype(np.int8),
                "status": pl.Series(STATUSES).gather(status),
                "chance": chance[status],
            }
            figures = pl.when(pl.col("decile") > 0).then(pl.col("uplift", "expected_profit", "decile"))
            yield pl.DataFrame(columns).with_columns(figures).insert_column(0, batch.ids)

    def summary(self, shifted: Sequence[str] = (), new_labels: Mapping[str, int] | None = None) -> ListSummary:
        """Once all the `frames` have been taken."""
        picks, promise = self._picks, self._tally.promise() if self._tally else None
        counts = {name: int(np.count_nonzero(picks.status == code)) for code, name in enumerate(STATUSES)}
        return ListSummary(
            counts, self._options, self._exclusions, picks.explore, promise, list(shifted), new_labels or {}
        )

    def whole(self, shifted: Sequence[str] = (), new_labels: Mapping[str, int] | None = None) -> SendList:
        """The list in memory."""
        frame = pl.concat(self.frames())
        return SendList(**vars(self.summary(shifted, new_labels)), frame=frame)
