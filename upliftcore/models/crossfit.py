"""Scores for every customer, each from models that never saw that customer's outcome."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from upliftcore.arrays import Bools, Floats, Ints
from upliftcore.data.guessing import sample_rows
from upliftcore.errors import InputError
from upliftcore.models.learners import Fit, load_learner
from upliftcore.models.outcome.model import OutcomeFit, fit_outcome
from upliftcore.models.training import Training
from upliftcore.models.workers import Progress, thread_pool
from upliftcore.parallel import hand_back_memory

FOLDS = 5
FEWEST_TO_FIT = 50
_MOST_ROWS, _MOST_CELLS = 500_000, 30_000_000
_PROBE_ROWS = 1000
_BATCH_CELLS = 2_000_000


@dataclass(frozen=True)
class HeldOut:
    """One learner's cross-fitted predictions."""

    key: str
    score: Floats
    """In single precision, since a comparison keeps two such columns for each model."""
    expected: Floats
    """The outcome model's prediction, which all the learners and offers share."""
    instability: float
    """The share of the ranking that is fitting noise."""


def most_training_rows(features: int, offers: int = 1) -> int:
    """Of all the arms together. With up to five offers, each has as many rows to learn from as if it were alone."""
    return min(_MOST_ROWS, max(50_000, _MOST_CELLS // max(features, 1))) * (min(offers, 5) + 1) // 2


def training_rows(trainings: Sequence[Training], allowed: Bools) -> Ints:
    """The allowed rows that some offer may learn from, or a random sample of them if they are very many."""
    rows = np.flatnonzero(allowed & np.any([one.allowed for one in trainings], axis=0))
    rows = rows[sample_rows(len(rows), most_training_rows(trainings[0].x.shape[1], len(trainings)))]
    arms = (np.bincount(one.t[rows][one.allowed[rows]], minlength=2) for one in trainings)
    if len(allowed) < FEWEST_TO_FIT or np.min(list(arms)) < 2:
        raise InputError(
            f"Too few customers to fit a model, which needs {FEWEST_TO_FIT} with several in each arm. "
            "Use no features to get the overall effect and break-even."
        )
    return rows


def training_part(trainings: Sequence[Training], allowed: Bools) -> list[Training]:
    """Every offer's `training_rows`, on one copy of the features."""
    rows = training_rows(trainings, allowed)
    x = trainings[0].x[rows]
    return [replace(replace(one, x=one.x[:, :0]).take(rows), x=x) for one in trainings]


def in_batches(predict: Callable[..., Floats], x: Floats, rows: Ints, *more: Floats) -> Floats:
    """`predict(x[rows], *more)`, a batch at a time to bound memory."""
    size = max(1000, _BATCH_CELLS // max(x.shape[1], 1))
    batches = (slice(start, start + size) for start in range(0, max(len(rows), 1), size))
    return np.concatenate([predict(x[rows[batch]], *(column[batch] for column in more)) for batch in batches])


@dataclass(frozen=True)
class _Fold:
    trainings: list[Training]
    outcome: OutcomeFit
    probe_expected: Floats


def cross_fit(
    trainings: Sequence[Training], fold: Ints, keys: Sequence[str], progress: Progress
) -> Iterator[list[HeldOut]]:
    """Yields each learner, with a result for every offer, as soon as its folds are done."""
    fits = [load_learner(key) for key in keys]
    x, probe = trainings[0].x, sample_rows(len(fold), _PROBE_ROWS)
    expected = np.empty(len(fold))

    def prepare(k: int) -> _Fold:
        part = [replace(one, workers=1) for one in training_part(trainings, fold != k)]
        outcome, rows = fit_outcome(part[0]), np.flatnonzero(fold == k)
        expected[rows] = in_batches(outcome.model.predict, x, rows)
        return _Fold(part, outcome, outcome.model.predict(x[probe]))

    def score(fit: Fit, scores: Floats, k: int) -> list[Floats]:
        """Fills in the fold's part of each offer's scores. Gives those of the probe rows, which every fold scores."""
        one = folds[k].result()
        hand_back_memory()
        predictors, rows = fit(one.trainings, one.outcome), np.flatnonzero(fold == k)
        for predict, whole in zip(predictors, scores, strict=True):
            whole[rows] = in_batches(predict, x, rows, expected[rows])
        return [predict(x[probe], one.probe_expected) for predict in predictors]

    with thread_pool() as pool:
        folds = [pool.submit(prepare, k) for k in range(int(fold.max()) + 1)]
        found = [np.empty((len(trainings), len(fold)), dtype=np.float32) for _ in fits]
        tasks = [[pool.submit(score, *pair, k) for k in range(len(folds))] for pair in zip(fits, found, strict=True)]
        everything: list[Future[Any]] = [*folds, *(task for learner in tasks for task in learner)]
        for key, learner, scores in zip(keys, tasks, found, strict=True):
            while True:
                progress(sum(task.done() for task in everything) / len(everything), key)
                if not wait(learner, timeout=0.2).not_done:
                    break
            probes = np.stack([task.result() for task in learner], axis=1)
            yield [HeldOut(key, one, expected, instability(own)) for one, own in zip(scores, probes, strict=True)]


def midranks(score: Floats, through: Callable[[Floats], Floats] = np.asarray) -> Floats:
    """(midrank − ½) ÷ size, from 0 to 1, with ties sharing one value. `through` maps the sorted ranks."""
    _, which, count = np.unique(score, return_inverse=True, return_counts=True)
    return through((np.cumsum(count) - count / 2) / len(score))[which]


def instability(probes: Floats) -> float:
    """The jackknife variance of a customer's rank across the folds' models, as a share of the variance of ranks."""
    ranks = np.array([midranks(one) for one in probes])
    total = ranks.var()
    return 1.0 if total == 0 else float(min(1.0, (len(ranks) - 1) * ranks.var(axis=0).mean() / total))


def align_folds(score: Floats, fold: Ints) -> Floats:
    """Put the folds' scores on one scale, keeping the order within each fold and the units.

    Each fold's model carries its own offset and spread, which run against that fold's outcomes. So a score is replaced
    by the folds' average score at the same rank.
    """
    folds = [fold == k for k in range(int(fold.max()) + 1)]
    knots, aligned = np.linspace(0, 1, 2001), np.empty_like(score)
    ordered = (np.sort(score[own]) for own in folds)
    scale = np.mean([np.interp(knots * (len(one) - 1), np.arange(len(one)), one) for one in ordered], axis=0)
    for own in folds:
        aligned[own] = midranks(score[own], lambda rank: np.interp(rank, knots, scale))
    return aligned
