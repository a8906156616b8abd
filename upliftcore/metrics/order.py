"""The one sort: customers in score order, cut into cells at any shares."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from upliftcore.arrays import Floats, Ints
from upliftcore.parallel import chunks

GRID = np.arange(201) / 200
_BUCKETS = 1 << 16


@dataclass(frozen=True)
class ScoreBins:
    """Runs of customers, best scores first. A block of tied scores is never split between cells."""

    label: Ints
    """Each customer's cell, in file order."""
    size: Ints
    parts: int = 1
    """How many neighbouring cells share one place in the order."""

    def divided(self, part: Ints, parts: int) -> "ScoreBins":
        """Each cell split into `parts`, by a number from 0 for each customer."""
        if parts == 1:
            return self
        label = self.label * np.int16(parts) + part
        size = sum(np.bincount(label[rows], minlength=len(self.size) * parts) for rows in chunks(len(label)))
        return ScoreBins(label, np.asarray(size), parts)

    def top(self, shares: Floats) -> Floats:
        """For each share, the fraction of each cell that lies in the top. Ties at the cut-off are shared pro rata."""
        size = self.size.reshape(-1, self.parts).sum(axis=1)
        inside = (_counts(shares, len(self.label))[:, None] - (np.cumsum(size) - size)) / size
        return np.repeat(inside.clip(0, 1), self.parts, axis=1)

    def total(self, values: Floats) -> Floats:
        parts = (np.bincount(self.label[rows], values[rows], len(self.size)) for rows in chunks(len(values)))
        return np.asarray(sum(parts), dtype=float)

    def means(self, shares: Floats, values: Floats) -> Floats:
        """The mean of a column in each slice between neighbouring shares."""
        member = np.diff(self.top(shares), axis=0)
        return np.asarray(member @ self.total(values) / (member @ self.size))


class Order:
    """The sorted scores are not kept: they would double its memory, and the `grid` is seldom not enough."""

    def __init__(self, score: Floats) -> None:
        self.score = score

    @cached_property
    def grid(self) -> ScoreBins:
        """Cells at every half percent, which serve most questions."""
        return self.cut(GRID)

    def cells(self, shares: Floats) -> ScoreBins:
        steps = shares * (len(GRID) - 1)
        return self.grid if np.abs(steps - steps.round()).max() < 1e-9 else self.cut(shares)

    def cut(self, shares: Floats) -> ScoreBins:
        """The fewest cells such that each share ends at the edge of a cell or inside a block of ties."""
        n, ascending = len(self.score), np.sort(self.score)
        counts = _counts(np.append(shares[shares > 0], 1.0), n)
        at_cut = ascending[n - np.ceil(counts).clip(1).astype(np.intp)]
        block_start = np.searchsorted(ascending, at_cut, "left")
        block_end = np.searchsorted(ascending, at_cut, "right")
        starts = np.unique(np.concatenate([block_start, block_end[(n - block_start > counts) & (block_end < n)]]))
        lowest = ascending[starts]
        return ScoreBins(_label(self.score, lowest), np.diff(starts, append=n)[::-1])

    def at_least(self, scores: Floats) -> Ints:
        """How many customers score this much or more."""
        return len(self.score) - np.searchsorted(np.sort(self.score), scores)


def _counts(shares: Floats, n: int) -> Floats:
    return np.round(shares * n, 6)  # 0.3 × 10 must be 3, not 3.0000000000000004


def _label(score: Floats, edges: Floats) -> Ints:
    """The number of edges above each score.

    A binary search per customer costs more than the sort. Equal-width buckets settle everyone whose bucket holds no
    edge, and only the rest are searched.
    """
    low, high = edges[min(1, len(edges) - 1)], edges[-1]
    width = max((high / _BUCKETS - low / _BUCKETS), np.finfo(score.dtype).tiny)

    def bucket(values: Floats) -> Ints:
        with np.errstate(over="ignore"):
            return np.asarray(((values - low) / width + 2).clip(0, _BUCKETS + 4).astype(np.intp))

    edges_in_bucket = np.bincount(bucket(edges[1:]), minlength=_BUCKETS + 5)
    settled = np.where(edges_in_bucket, -1, len(edges) - 1 - np.cumsum(edges_in_bucket)).astype(np.int16)
    label = np.empty(len(score), dtype=np.int16)
    for rows in chunks(len(score)):
        part = score[rows]
        found = settled.take(bucket(part))
        unsure = np.flatnonzero(found < 0)
        found[unsure] = len(edges) - np.searchsorted(edges, part[unsure], "right")
        label[rows] = found
    return label
