"""Learning from the steps on the way to the outcome, which are commoner and less noisy than it is.

A stage is the outcome that a customer's steps so far would lead one to expect: a visit counts as what such a customer's
visits are worth. It is the surrogate index of Athey, Chetty, Imbens and Kang (2019), without their assumption that the
offer works through the steps alone. The last stage is the outcome. The effect on each is fitted directly, and then
is replaced by a multiple of the effect on the stage before, as far as what the step leaves unexplained bears that out.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from upliftcore.arrays import Bools, Floats
from upliftcore.models.auto.contrast import Contrast
from upliftcore.models.auto.sharing import NEGLIGIBLE_WEIGHT, fit_offers
from upliftcore.models.outcome.model import OutcomeFit, fit_outcome
from upliftcore.models.outcome.surface import Surface
from upliftcore.models.training import Training

MAX_STEPS = 3
FEWEST_ON_A_SIDE = 20
"""In each arm. Only those who were sent an e-mail can open it, so opening is no step that the arms share."""
MIN_Z = 4
APART = 1.5
"""A step must settle so many times more than the one before, or the two are much the same."""
CARRIED = np.linspace(0, 2, 21)
"""The multiples of a stage's effect that may reach the next stage."""
CARRIED_PRIOR = np.exp(-((CARRIED - 1) ** 2)) / 75 + 0.3 * (CARRIED == 0) + 0.5 * (CARRIED == 1)
DOUBTFUL = 16
"""The evidence for another pattern at which the step and the direct fit are believed alike."""
VARIANCE_POWER = 1.5
"""What a step leaves is taken to vary as this power of the expected outcome: 1 suits a count, and 2 an amount."""


def _taken(step: Floats) -> Bools:
    """Who took a step or, where most did, more of it than usual."""
    middle = np.median(step)
    return np.asarray(step > middle if middle < step.max() else step == middle)


def _steps(trainings: Sequence[Training], surprise: Floats) -> list[Bools]:
    """Who took each step that says something of the outcome, with the one that says most first. Buying is a step."""
    first, treated = trainings[0], np.any([one.t for one in trainings], axis=0)
    steps = [*map(_taken, () if first.steps is None else first.steps.T), first.y != 0]
    steps = [step for step in steps if np.bincount(2 * treated + step, minlength=4).min() >= FEWEST_ON_A_SIDE]
    # One that settles the outcome, as buying does when the outcome is whether they bought, is no step on the way.
    steps = [step for step in steps if np.ptp(first.y[step]) or np.ptp(first.y[~step])]
    explained = [np.corrcoef(step, surprise)[0, 1] ** 2 if np.ptp(surprise) else 0 for step in steps]
    chosen, most = [], 1.0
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


def _weights(left: Contrast, earlier: Floats, direct: Floats, noise: float) -> tuple[float, float]:
    """For the effect on the stage before, and for the direct fit to this one.

    `left` is the difference between the stages, and `noise` the earlier one's variance as a share of this one's.
    """
    slope, precision = left.slope(earlier)
    misfit = precision * (CARRIED - 1 - slope) ** 2 / 2
    belief = CARRIED_PRIOR * np.exp(misfit.min() - misfit)
    # A step that carries nothing is of no use, nor is one whose noise must be multiplied up to that of the direct fit.
    use = CARRIED.clip(max=1) * ((1 - CARRIED**2 * noise) / max(1 - noise, 0.05)).clip(0, 1)
    use *= belief / belief.sum() * (1 - np.tanh((left.evidence(direct - earlier) - DOUBTFUL) / 4)) / 2
    return (float(use @ CARRIED), 1 - float(use.sum())) if use.sum() > NEGLIGIBLE_WEIGHT else (0, 1)


def fit_funnel(trainings: Sequence[Training], outcome: OutcomeFit) -> list[Surface]:
    """Each offer's effect on the outcome. Its mean is the one that was measured on the outcome itself."""
    columns, expected, first = outcome.columns, outcome.out_of_fold, trainings[0]

    def at_rows(effect: Surface) -> Floats:
        return effect.fitted(columns, len(expected))

    precision = (np.abs(expected) / (np.abs(expected).mean() or 1) + 0.1) ** -VARIANCE_POWER
    stages = _stages(first, _steps(trainings, first.y - expected))
    effects, *later = (fit_offers([replace(one, y=stage) for one in trainings], outcome) for stage in stages)
    for (before, stage), directs in zip(pairwise(stages), later, strict=True):
        noise = float(np.var(before - expected) / np.var(stage - expected))
        for i, (one, *both) in enumerate(zip(trainings, effects, directs, strict=True)):
            left = Contrast.of(replace(one, y=stage, weight=one.recency * precision), before)
            effects[i] = Surface.blend(columns, _weights(left, at_rows(both[0]), at_rows(both[1]), noise), both)
    return [
        replace(effect, constant=effect.constant + Contrast.of(one, expected).shortfall(at_rows(effect)))
        for one, effect in zip(trainings, effects, strict=True)
    ]
