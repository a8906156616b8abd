"""A standard learner as plain arrays, which can be saved, and scored without LightGBM.

LightGBM's own text is not used, since its loader can end the process when the text is damaged.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from upliftcore.arrays import Floats, Ints
from upliftcore.models.features.screening import Shortlist
from upliftcore.models.outcome.boosting import Node

FLOAT32_MAX = float(np.finfo(np.float32).max)
_MOST_LEAVES = 16  # the bits in a mask
_FIRST_CLEAR_BIT = np.log2((np.arange(2**_MOST_LEAVES) + 1) & ~np.arange(2**_MOST_LEAVES)).astype(np.uint8)


@dataclass(frozen=True)
class SplitTree:
    """Laid out as bit masks, like `surface.Tree`, but split on values. Nothing is walked, so nothing can loop."""

    columns: tuple[int, ...]
    thresholds: tuple[float, ...]
    """A value that is above its threshold goes right."""
    blank_right: tuple[bool, ...]
    left: tuple[int, ...]
    """For each split, a bit for each leaf on its left."""
    leaves: Floats

    def evaluate(self, by_column: Floats) -> Floats:
        """Given float32 features, with a row for each column."""
        ruled_out: Ints = np.zeros(by_column.shape[1], dtype=np.uint16)
        for column, at, blank_right, left in zip(
            self.columns, self.thresholds, self.blank_right, self.left, strict=True
        ):
            right = ~(by_column[column] <= at) if blank_right else by_column[column] > at
            ruled_out |= right * np.uint16(left)
        return np.asarray(self.leaves.take(_FIRST_CLEAR_BIT.take(ruled_out)))


@dataclass(frozen=True)
class TreeModel:
    """Uplift as a constant plus a sum of trees."""

    features: Shortlist
    trees: tuple[SplitTree, ...]
    constant: float = 0.0

    def predict(self, x: Floats, expected: Floats | None = None) -> Floats:
        """From encoded features. It has no use for the expected outcome."""
        by_column, total = np.ascontiguousarray(self.features(x).T), np.full(len(x), self.constant)
        for tree in self.trees:
            total += tree.evaluate(by_column)
        return total

    def on_line(self, intercept: float, slope: float) -> Self:
        """The model that gives `intercept` plus `slope` times what this one does."""
        trees = tuple(replace(tree, leaves=slope * tree.leaves) for tree in self.trees)
        return replace(self, trees=trees, constant=intercept + slope * self.constant)


@dataclass(frozen=True)
class Regressor:
    """One of the LightGBM models whose weighted sum is a learner's uplift."""

    model: Any
    weight: float = 1.0
    appended: tuple[float, ...] = ()
    """The values of any columns that follow the features, as the arm does in an S-learner."""


@dataclass(frozen=True)
class FittedLearner:
    """A `Predictor` that can also give its trees."""

    features: Shortlist
    effect: Callable[[Floats], Floats]
    regressors: Sequence[Regressor]

    def __call__(self, x: Floats, expected: Floats) -> Floats:
        return np.asarray(self.effect(self.features(x))).ravel()

    def as_trees(self) -> TreeModel:
        """The same predictions, but for rounding."""
        trees = []
        for one in self.regressors:
            dump = one.model.booster_.dump_model()
            fixed = dict(enumerate(one.appended, start=dump["max_feature_idx"] + 1 - len(one.appended)))
            trees += [_read_tree(tree["tree_structure"], one.weight, fixed) for tree in dump["tree_info"]]
        return TreeModel(self.features, tuple(trees))


def _read_tree(root: Node, weight: float, fixed: dict[int, float]) -> SplitTree:
    splits: list[tuple[int, float, bool, int]] = []
    leaves: list[float] = []

    def leaves_under(node: Node) -> int:
        if "leaf_value" in node:
            leaves.append(weight * node["leaf_value"])
            return 1 << (len(leaves) - 1)
        column, threshold = node["split_feature"], node["threshold"]
        if column in fixed:
            return leaves_under(node["right_child" if fixed[column] > threshold else "left_child"])
        # In a column that had no blanks to learn from, LightGBM takes a blank for zero.
        blank_right = not node["default_left"] if node["missing_type"] == "NaN" else threshold < 0
        left = leaves_under(node["left_child"])
        splits.append((column, _float32_below(threshold), blank_right, left))
        return left | leaves_under(node["right_child"])

    leaves_under(root)
    columns, thresholds, blank_right, left = zip(*splits, strict=True) if splits else ((), (), (), ())
    return SplitTree(columns, thresholds, blank_right, left, np.array(leaves, dtype=float))


def _float32_below(threshold: float) -> float:
    """Rounded down, so that every float32 stays on its side of it."""
    near = np.float32(min(max(threshold, -FLOAT32_MAX), FLOAT32_MAX))
    return float(near if float(near) <= threshold else np.nextafter(near, np.float32(-np.inf)))
