"""A generalised additive model whose curves choose their own smoothness."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from upliftcore.arrays import Floats, Ints
from upliftcore.models.outcome.bins import BinnedFeature, BinnedFeatures, relevance
from upliftcore.models.outcome.regression import Moments, Regressors, blank_levels, pooled_levels
from upliftcore.models.outcome.surface import BinLookup, Surface, Term

Link = Literal["identity", "log", "logit"]

MIN_LINES, MAX_LINES = 16, 300
UNSCREENED_LINES, MIN_RELEVANCE = 100, 4
"""Past so many lines, a column must show some relevance on its own."""
MAX_CURVED = 24
_WAVES = np.arange(1, 7)[:, None]


def inverse_link(link: Link, index: Floats) -> Floats:
    if link == "identity":
        return index
    odds: Floats = np.exp(index.clip(-30, 30))
    return odds if link == "log" else odds / (1 + odds)


def link_slope(link: Link, mean: Floats) -> Floats:
    """How fast the mean moves with the index, which for these links is also the shape of the variance."""
    if link == "identity":
        return np.ones_like(mean)
    return mean if link == "log" else mean * (1 - mean)


def _mean_index(link: Link, y: Floats) -> float:
    """The link of the mean, finite even if nobody bought or everybody did."""
    if link == "identity":
        return float(y.mean())
    mean = max(float(y.sum()), 0.5) / (len(y) + 0.5)
    return float(np.log(mean if link == "log" else mean / (1 - mean)))


def rank_columns(columns: BinnedFeatures, y: Floats, rows: Ints) -> dict[int, float]:
    """Each column's relevance to the outcome, best first."""
    weight = np.full(len(rows), 1 / (y[rows].var() or 1))
    xty = (y[rows] - y[rows].mean()) * weight
    score = {j: relevance(column, weight, xty, rows) for j, column in columns.items()}
    return dict(sorted(score.items(), key=lambda item: -item[1]))


def _blocks(column: BinnedFeature, curved: bool) -> list[Floats]:
    """Groups of tables. Each group is shrunk as one."""
    if not curved or column.is_category or len(column.value) < 3:
        return [column.lines]
    waves = column.fill_blank(np.cos(np.pi * _WAVES * column.rank))
    score = column.fill_blank(column.score[None])
    return [column.lines, column.standardise(score), column.standardise(waves) / _WAVES]


def _hurdle(y: Floats, groups: int, picked_from: float) -> float:
    """Chance gives large z-scores to columns picked from many, and to any column when a few buyers are all there is."""
    squares = (y - y.mean()) ** 2
    telling_rows = squares.sum() ** 2 / (squares @ squares)
    return float(1.5 + 2 * np.log(picked_from) + 2 * np.log1p(2 * groups / telling_rows))


def _shrink(moments: Moments, group: Ints, rows: int, hurdle: float, quietest: float) -> tuple[Floats, float]:
    """Ridge coefficients and the noise variance, with a penalty for each group from MacKay's evidence updates.

    A group fades out unless its squared z-score clears the `hurdle`. The noise is no less than `quietest`.
    """
    gram, xty, total = moments.gram, moments.xty, moments.total
    noise, variance = total / rows, np.full(len(xty), 100 / (gram.diagonal().mean() + 1e-12))
    coefficients = np.zeros(len(xty))
    for _ in range(6):
        live = np.flatnonzero(variance * gram.diagonal() > 0.02)
        inverse = np.linalg.inv(gram[np.ix_(live, live)] + np.diag(1 / variance[live]))
        coefficients, freedom = np.zeros((2, len(xty)))
        coefficients[live] = inverse @ xty[live]
        freedom[live] = 1 - inverse.diagonal() / variance[live]
        noise = max((total - float(coefficients @ xty)) / rows, quietest)
        by_group = np.bincount(group, coefficients**2) / (hurdle * noise * np.bincount(group, freedom) + 1e-300)
        variance = by_group[group]
    return coefficients, float(noise)


@dataclass(frozen=True)
class Additive:
    """The data of one fit. `y` has a spread of about 1, and a mean that the link can reach."""

    columns: BinnedFeatures
    ranked: dict[int, float]
    """The columns to choose from and their relevance, best first."""
    y: Floats
    rows: Ints

    def fit(self, link: Link) -> Surface:
        """Iteratively reweighted least squares. The surface is on the scale of the link."""
        y, rows = self.y[self.rows], self.rows
        start = _mean_index(link, y)
        usable = [j for j in self.ranked if len(self.columns[j].lines)]
        lines = np.cumsum([len(self.columns[j].lines) for j in usable])
        relevant = (lines <= UNSCREENED_LINES) | (np.array([self.ranked[j] for j in usable]) > MIN_RELEVANCE)
        chosen = usable[: np.count_nonzero(relevant & (lines <= np.clip(len(y) // 6, MIN_LINES, MAX_LINES)))]
        if not chosen or np.ptp(y) == 0:
            return Surface((), start)

        curved = chosen[: min(MAX_CURVED, len(y) // 40)]
        blocks = {j: _blocks(self.columns[j], j in curved) for j in chosen}
        sizes = [len(block) for j in chosen for block in blocks[j]]
        group = np.repeat(np.arange(len(sizes)), sizes)
        tables = {j: np.vstack(blocks[j]).astype(np.float32) for j in chosen}
        ends = np.cumsum([len(tables[j]) for j in chosen])
        bins = {j: self.columns[j].bins[rows] for j in chosen}
        hurdle = _hurdle(y, len(sizes), len(usable) / len(chosen))

        def fill(chunk: slice, out: Floats) -> None:
            for j, end in zip(chosen, ends, strict=True):
                tables[j].take(bins[j][chunk], axis=1, out=out[end - len(tables[j]) : end], mode="clip")

        levels = blank_levels({j: self.columns[j] for j in chosen})
        index = np.full(len(y), start)
        for _ in range(4 if link != "identity" else 2 if levels else 1):
            mean = inverse_link(link, index)
            weight = link_slope(link, mean) + 1e-6
            target = index + (y - mean) / weight - sum(table[bins[j]] for j, table in levels.items())
            moments = Regressors(fill, len(group), len(y)).moments(weight, target)
            coefficients, noise = _shrink(moments, group, len(y), hurdle, 1 if link == "logit" else 1e-6)
            parts = zip(chosen, np.split(coefficients, ends[:-1]), strict=True)
            terms = [Term((BinLookup(j, part @ tables[j]),)) for j, part in parts if part.any()]
            surface = Surface.over(self.columns, moments.constant(coefficients), terms)
            fitted = surface.evaluate(bins, len(y))
            residual = target - fitted
            for j in levels:
                residual += levels[j][bins[j]]
                levels[j] = pooled_levels(self.columns[j], weight / noise, residual * weight / noise, rows)
                residual -= levels[j][bins[j]]
                fitted += levels[j][bins[j]]
            step = fitted - index
            index += step if link == "identity" else step.clip(-2, 1.5)
            if np.average(step**2, weights=weight) < 0.04 and not levels:
                break
        terms += [Term((BinLookup(j, table),)) for j, table in levels.items()]
        return Surface.over(self.columns, surface.constant, terms)
