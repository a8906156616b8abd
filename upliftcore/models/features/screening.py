"""Which columns of a wide table are worth handing to trees, whose time goes by the number of columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from upliftcore.arrays import Floats
from upliftcore.models.features.one_hot import one_hot
from upliftcore.models.outcome.bins import BinnedFeature, BinnedFeatures, relevance
from upliftcore.parallel import chunks

FEWEST_KEPT = 30
_CLEAR = 7
"""A relevance that about one useless column in a hundred reaches, for each target."""


@dataclass(frozen=True)
class Shortlist:
    """The columns that a model of trees is given."""

    columns: tuple[int, ...]
    levels: tuple[int, ...]
    """Of those columns."""

    @classmethod
    def screen(cls, columns: BinnedFeatures, levels: tuple[int, ...], targets: Sequence[Floats]) -> Self:
        """Every column that clearly bears on a target, alone or times another, and the next best to make up the fewest.

        This is sure independence screening. It sees outcomes, so it must be given only the training rows.
        """
        kept = list(columns) or [0]
        if len(kept) > FEWEST_KEPT:
            score = _best_relevance(columns, [(target - target.mean()) / (target.std() or 1) for target in targets])
            count = max(FEWEST_KEPT, int(np.count_nonzero(score > _CLEAR)))
            kept = sorted(kept[i] for i in np.argsort(-score, kind="stable")[:count])
        return cls(tuple(kept), tuple(levels[j] for j in kept))

    def __call__(self, x: Floats) -> Floats:
        """From every encoded feature to the matrix that the trees take."""
        return one_hot(x.take(self.columns, axis=1), self.levels)


def _best_relevance(columns: BinnedFeatures, targets: Sequence[Floats]) -> Floats:
    """On the scale of a squared z-score. A product is marked down by what the best of so many would get by luck."""
    rows = len(targets[0])
    weight, tables = np.ones(rows), [(_one_line(column), column.bins) for column in columns.values()]
    alone = [[relevance(column, weight, target) for column in columns.values()] for target in targets]
    products = np.zeros((len(targets), len(columns), len(columns)))
    for part in chunks(rows):
        x = np.array([table.take(bins[part]) for table, bins in tables])
        products += [(x * target[part].astype(np.float32)) @ x.T for target in targets]
    in_pairs = (products**2).max(axis=2) / rows - 2 * np.log(len(columns))
    return np.asarray(np.max([*alone, *in_pairs], axis=0))


def _one_line(column: BinnedFeature) -> Floats:
    """A number's normal score, or a flag for the commonest category, with mean 0 and spread 1."""
    tables = column.lines if column.is_category else column.standardise(column.fill_blank(column.score[None]))
    return np.asarray(tables[0], dtype=np.float32)
