"""The expected outcome, ignoring the arm: an additive model, then a few trees on what it leaves."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from upliftcore.arrays import Bools, Floats
from upliftcore.models.outcome.additive import Additive, Link, inverse_link, link_slope, rank_columns
from upliftcore.models.outcome.bins import BinnedFeatures, cut_columns
from upliftcore.models.outcome.boosting import boost
from upliftcore.models.outcome.surface import Surface
from upliftcore.models.training import Training

FOLDS = 4
MAX_TREE_COLUMNS = 40
MIN_TREE_ROWS = 400


@dataclass(frozen=True)
class OutcomeModel:
    """`origin + unit · (inverse link of index + correction)`, kept within the outcomes seen in training."""

    link: Link
    index: Surface
    correction: Surface
    origin: float
    unit: float
    lowest: float
    highest: float

    def predict(self, x: Floats) -> Floats:
        return self.combine(*(part.predict(lambda j: x[:, j], len(x)) for part in (self.index, self.correction)))

    def combine(self, index: Floats, correction: Floats) -> Floats:
        expected = self.origin + self.unit * (inverse_link(self.link, index) + correction)
        return expected.clip(self.lowest, self.highest)

    def effect_scale(self, expected: Floats) -> Floats:
        """Up to a factor, what an offer adds if it multiplies the odds of a yes/no outcome, or any other outcome."""
        if self.link == "logit":
            return link_slope(self.link, (expected - self.lowest) / (self.highest - self.lowest))
        return expected


@dataclass(frozen=True)
class OutcomeFit:
    model: OutcomeModel
    out_of_fold: Floats
    """Predictions for the training rows, each from a fit that left that row's customer out.

    Only the link, the number of trees and one calibration slope are chosen with every outcome in view.
    """
    columns: BinnedFeatures
    relevance: dict[int, float]
    """How much each column says about the outcome, as in `bins.relevance`."""

    def of_offer(self, training: Training) -> tuple[Training, "OutcomeFit"]:
        """Both, cut down to the rows that one offer may learn from."""
        if training.allowed.all():
            return training, self
        rows = np.flatnonzero(training.allowed)
        columns = {j: replace(column, bins=column.bins[rows]) for j, column in self.columns.items()}
        return training.take(rows), replace(self, out_of_fold=self.out_of_fold[rows], columns=columns)


def _scale(y: Floats) -> tuple[tuple[Link, ...], float, float]:
    """The links worth trying, the favourite first, and the origin and unit that they need."""
    low, high, mean, spread = float(y.min()), float(y.max()), float(y.mean()), float(y.std())
    if low == high:
        return ("identity",), low, 1.0
    if np.all((y == low) | (y == high)):
        return ("logit",), low, high - low
    if np.mean(y * mean < 0) < 0.05 and 0.5 * abs(mean) < spread < 1000 * abs(mean):
        return ("log", "identity"), 0.0, mean
    return ("identity",), mean, spread


def _clearly_better(error: Floats, than: Floats) -> bool:
    gain = than**2 - error**2
    return bool(gain.mean() > max(gain.std() / np.sqrt(len(gain)), 0.01 * np.mean(than**2)))


def _calibrate(model: OutcomeModel, out_of_fold: Floats, outcome: Floats) -> tuple[OutcomeModel, Floats]:
    """Pull predictions towards the mean when they clearly swing further than the held-out outcomes do."""
    mean = float(outcome.mean())
    swing, surprise = out_of_fold - mean, outcome - out_of_fold
    if not swing.any():
        return model, out_of_fold
    slope = float(np.clip(1 + (swing @ surprise + np.linalg.norm(swing * surprise)) / (swing @ swing), 0, 1))
    return replace(model, origin=mean + slope * (model.origin - mean), unit=slope * model.unit), mean + slope * swing


def fit_outcome(training: Training) -> OutcomeFit:
    """Fit once without each fold, and average. The first fold settles the link and the number of trees for all."""
    outcome = training.y.astype(np.float64)
    columns, n = cut_columns(training.x, training.levels), len(outcome)
    links, origin, unit = _scale(outcome)
    y = (outcome - origin) / unit
    fold = training.folds(FOLDS)
    if not fold.any():  # all rows are one customer's
        fold = np.arange(n) % FOLDS
    splits = [fold != k for k in np.unique(fold)]

    def fit(learn: Bools, links: tuple[Link, ...], rounds: int | None) -> tuple[Link, Surface, Surface]:
        rows = np.flatnonzero(learn)
        additive = Additive(columns, rank_columns(columns, y, rows), y, rows)
        indices = {link: additive.fit(link) for link in links}
        left = {link: y - inverse_link(link, indices[link].fitted(columns, n)).clip(y.min(), y.max()) for link in links}
        link = links[-1] if links[1:] and _clearly_better(left[links[-1]][~learn], left[links[0]][~learn]) else links[0]
        strongest = {j: columns[j] for j in list(additive.ranked)[:MAX_TREE_COLUMNS]}
        correction = Surface.over(columns, 0, trees=boost(strongest, left[link], learn, rounds))
        before = left[link][~learn]
        if rounds is None and not _clearly_better(before - correction.fitted(columns, n)[~learn], before):
            correction = Surface((), 0.0)
        return link, indices[link], correction

    first = fit(splits[0], links, None if n >= MIN_TREE_ROWS else 0)
    with ThreadPoolExecutor(training.workers) as pool:
        fits = [first, *pool.map(lambda learn: fit(learn, first[:1], len(first[2].trees)), splits[1:])]

    evenly = [1 / len(fits)] * len(fits)
    index, correction = (Surface.blend(columns, evenly, part) for part in ([f[1] for f in fits], [f[2] for f in fits]))
    model = OutcomeModel(first[0], index, correction, origin, unit, float(outcome.min()), float(outcome.max()))
    out_of_fold: Floats = np.empty(n)
    for learn, (_, index, correction) in zip(splits, fits, strict=True):
        bins, held = {j: column.bins[~learn] for j, column in columns.items()}, n - int(learn.sum())
        out_of_fold[~learn] = model.combine(index.evaluate(bins, held), correction.evaluate(bins, held))
    model, out_of_fold = _calibrate(model, out_of_fold, outcome)
    return OutcomeFit(model, out_of_fold, columns, rank_columns(columns, y, np.arange(n)))
