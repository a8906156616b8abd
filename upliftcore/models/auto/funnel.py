"""Learning from the steps on the way to the outcome, which are commoner and less noisy than it is.

A stage is the outcome that a customer's steps so far would lead one to expect: a visit counts as what such a customer's
visits are worth. It is the surrogate index of Athey, Chetty, Imbens and Kang (2019), without their assumption that the
offer works through the steps alone. The effect on a stage is the effect on the one before, as far as the data bear that
out, plus an effect on what is left. The last stage is the outcome itself.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from upliftcore.arrays import Bools, Floats
from upliftcore.models.auto.contrast import Contrast
from upliftcore.models.auto.effect import credit
from upliftcore.models.auto.sharing import fit_offers
from upliftcore.models.outcome.model import OutcomeFit, fit_outcome
from upliftcore.models.outcome.surface import Surface
from upliftcore.models.training import Training

MAX_STEPS = 3
FEWEST_ON_A_SIDE = 20
"""In each arm. Only those who were sent an e-mail can open it, so opening is no step that the arms share."""
MIN_Z = 4
MOST_EXPLAINED = 0.85
"""A step that settles more of the outcome's noise than this is the outcome under another name."""
APART = 1.5
"""A step must settle so many times more than the one before, or the two are much the same."""
CARRIED = np.linspace(0, 2, 21)
"""The multiples of a stage's effect that may reach the next stage."""
CARRIED_PRIOR = np.exp(-2 * (CARRIED - 1) ** 2) / 120 + 0.45 * (CARRIED == 0) + 0.45 * (CARRIED == 1)


def _taken(step: Floats) -> Bools:
    """Who took a step or, where most did, more of it than usual."""
    middle = np.median(step)
    return np.asarray(step > middle if middle < step.max() else step == middle)


def _steps(trainings: Sequence[Training], surprise: Floats) -> list[Bools]:
    """Who took each step that says something of the outcome, with the one that says most first. Buying is a step."""
    first, treated = trainings[0], np.any([one.t for one in trainings], axis=0)
    steps = [*map(_taken, () if first.steps is None else first.steps.T), first.y != 0]
    steps = [step for step in steps if np.bincount(2 * treated + step, minlength=4).min() >= FEWEST_ON_A_SIDE]
    explained = [np.corrcoef(step, surprise)[0, 1] ** 2 if np.ptp(surprise) else 0 for step in steps]
    chosen, most = [], MOST_EXPLAINED
    for i in np.argsort(explained)[::-1]:
        if MIN_Z**2 / len(surprise) < explained[i] < most:
            chosen.append(steps[i])
            most = explained[i] / APART
    return chosen[:MAX_STEPS]


def _given(training: Training, target: Floats, side: Bools) -> Floats:
    """What each customer's target would be expected to be, had they been on this side of a step."""
    rows = np.flatnonzero(side)
    if not np.ptp(target[rows]):
        return np.full(len(side), target[rows[0]])
    fit = fit_outcome(replace(training, y=target).take(rows))
    expected = fit.model.predict(training.x)
    expected[rows] = fit.out_of_fold
    return expected


def _stages(training: Training, steps: Sequence[Bools]) -> list[Floats]:
    """Earliest first, and last the outcome. A step is worth the chance of the next one times what that is worth."""
    stages, target, without, gain = [training.y], training.y, np.zeros(1), np.ones(1)
    for step in steps:
        without, taken = [without + gain * _given(training, target, side) for side in (~step, step)]
        stages.append(np.where(step, taken, without))
        target, gain = step.astype(np.float64), taken - without
    return stages[::-1]


def _carried(left: Sequence[Contrast], effects: Sequence[Floats]) -> float:
    """The posterior mean of `CARRIED`. If all of an effect is carried, what is `left` has no slope on it."""
    evidence = np.zeros(len(CARRIED))
    for contrast, effect in zip(left, effects, strict=True):
        slope, precision = contrast.slope(contrast.centred(effect))
        evidence -= precision * (CARRIED - 1 - slope) ** 2 / 2
    belief = CARRIED_PRIOR * np.exp(evidence - evidence.max())
    return float(belief @ CARRIED / belief.sum())


def fit_funnel(trainings: Sequence[Training], outcome: OutcomeFit) -> list[Surface]:
    """Each offer's effect on the outcome."""
    columns, expected, first = outcome.columns, outcome.out_of_fold, trainings[0]

    def contrasts(stage: Floats, known: Floats) -> list[Contrast]:
        return [Contrast.of(replace(one, y=stage), known) for one in trainings]

    def fit(stage: Floats, known: Floats) -> list[Surface]:
        return fit_offers([replace(one, y=stage) for one in trainings], outcome, known)

    def at_rows(effects: Sequence[Surface]) -> list[Floats]:
        return [effect.fitted(columns, len(expected)) for effect in effects]

    stages = _stages(first, _steps(trainings, first.y - expected))
    effects = fit(stages[0], expected)
    for before, stage in pairwise(stages):
        carried = _carried(contrasts(stage, before), at_rows(effects))
        known = expected + carried * (before - expected)
        left = fit(stage, known)
        # The more that the step explains, the likelier it is that nothing is left.
        credits = map(credit, map(Contrast.evidence, contrasts(stage, known), at_rows(left)))
        effects = [
            Surface.blend(columns, [carried, 1 - min(carried, 1) * (1 - weight)], both)
            for weight, *both in zip(credits, effects, left, strict=True)
        ]
    shortfalls = map(Contrast.shortfall, contrasts(first.y, expected), at_rows(effects))
    return [replace(one, constant=one.constant + shift) for one, shift in zip(effects, shortfalls, strict=True)]
