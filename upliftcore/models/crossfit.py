"""Scores for every customer, each from models that never saw that customer's outcome."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from upliftcore.arrays import Bools, Floats, Ints
from upliftcore.data.guessing import sample_rows
from upliftcore.errors import InputError
from upliftcore.models.learners import Fit, load_learner
from upliftcore.models.outcome.model import OutcomeFit, fit_outcome
from upliftcore.models.training import Training
from upliftcore.models.workers import Progress, thread_pool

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
    expected: Floats
    """The outcome model's prediction, which all the learners and offers share."""
    instability: float
    """The share of the ranking that is fitting noise."""


def most_training_rows(features: int, offers: int = 1) -> int:
    return min(_MOST_ROWS, max(50_000, _MOST_CELLS // max(features, 1))) * (offers + 1) // 2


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
    rows: Ints
    """The held-out rows, then the probe rows that every fold scores."""
    expected: Floats


def cross_fit(
    trainings: Sequence[Training], fold: Ints, keys: Sequence[str], progress: Progress
) -> Iterator[list[HeldOut]]:
    """Yields each learner, with a result for every offer, as soon as its folds are done."""
    fits = [load_learner(key) for key in keys]
    held_out = [np.flatnonzero(fold == k) for k in range(int(fold.max()) + 1)]
    x, probe = trainings[0].x, sample_rows(len(fold), _PROBE_ROWS)

    def prepare(k: int) -> _Fold:
        part = [replace(one, workers=1) for one in training_part(trainings, fold != k)]
        outcome, rows = fit_outcome(part[0]), np.concatenate([held_out[k], probe])
        return _Fold(part, outcome, rows, in_batches(outcome.model.predict, x, rows))

    def score(fit: Fit, prepared: Future[_Fold]) -> list[Floats]:
        one = prepared.result()
        return [in_batches(predict, x, one.rows, one.expected) for predict in fit(one.trainings, one.outcome)]

    with thread_pool() as pool:
        folds = [pool.submit(prepare, k) for k in range(len(held_out))]
        tasks = [[pool.submit(partial(score, fit), one) for one in folds] for fit in fits]
        everything: list[Future[Any]] = [*folds, *(task for learner in tasks for task in learner)]
        expected = None
        for key, learner in zip(keys, tasks, strict=True):
            while True:
                progress(sum(task.done() for task in everything) / len(everything), key)
                if not wait(learner, timeout=0.2).not_done:
                    break
            if expected is None:
                expected = _in_file_order([one.result().expected for one in folds], held_out)
            yield [
                HeldOut(
                    key,
                    _in_file_order(scores, held_out),
                    expected,
                    instability(np.array([one[-len(probe) :] for one in scores])),
                )
                for scores in zip(*(task.result() for task in learner), strict=True)
            ]


def _in_file_order(parts: Sequence[Floats], rows: Sequence[Ints]) -> Floats:
    whole = np.empty(sum(map(len, rows)))
    for part, where in zip(parts, rows, strict=True):
        whole[where] = part[: len(where)]
    return whole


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
    rows = [np.flatnonzero(fold == k) for k in range(int(fold.max()) + 1)]
    knots = np.linspace(0, 1, 2001)
    ordered = (np.sort(score[where]) for where in rows)
    scale = np.mean([np.interp(knots * (len(one) - 1), np.arange(len(one)), one) for one in ordered], axis=0)
    return _in_file_order([midranks(score[where], lambda rank: np.interp(rank, knots, scale)) for where in rows], rows)
