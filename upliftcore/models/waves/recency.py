"""How much each wave says about today's uplift. See "Old waves" in docs/follow-up.md.

The uplift is summed up by a few numbers: its average, and its slope along each feature. Each is measured in every wave,
and either stays put or takes a random walk from wave to wave (the local level model). The data
say how likely a walk is and how fast, and the weights are those that best estimate where it has got to.
"""

import numpy as np

from upliftcore.arrays import Floats, Ints
from upliftcore.data.guessing import sample_rows
from upliftcore.models.features.one_hot import Filled
from upliftcore.models.training import Training

_SPEEDS = np.geomspace(0.02, 20, 13)
"""The variance of a step of the walk, over that of the best-measured wave."""
_SPEED_PRIOR = _SPEEDS**-0.5 / np.sum(_SPEEDS**-0.5)
_MOVING = 2
"""How many of the slopes are expected to move, if any do."""
_LEAST = 0.02
"""An old wave may be all that is known of customers who have not been compared since."""
_FEWEST_IN_AN_ARM = 30
_MOST_CELLS = 5_000_000


def wave_weights(training: Training, wave: Ints) -> Floats:
    """A weight for each wave, oldest first: all 1, unless the uplift has drifted. `wave` numbers them from 0."""
    count = int(wave.max()) + 1
    ages, value, variance = _summaries(training, wave)
    speed = _speed(count - 1 - ages, value, variance) if len(ages) > 1 else 0.0
    if not speed:
        return np.ones(count)
    noise = variance[0] / variance[0].min()
    share = np.linalg.solve(np.diag(noise) + speed * _walk(count - 1 - ages), np.ones(len(ages)))
    per_row = share * noise
    return np.asarray(np.interp(np.arange(count), ages, per_row / per_row[-1]).clip(_LEAST, 1))


def _walk(age: Ints) -> Floats:
    """The covariance of where a walk of unit steps was, so many steps ago, given where it is now."""
    return np.minimum.outer(age, age).astype(float)


def _speed(age: Ints, value: Floats, variance: Floats) -> float:
    """The posterior's geometric mean of the speed, or 0 unless the Bayes factor favours some drift over none."""
    steps = np.append(0, _SPEEDS)[:, None] * variance.min(axis=1)
    covariance = variance[:, :, None] * np.eye(len(age)) + steps[:, :, None, None] * _walk(age)
    # The likelihood of each series at each speed, with its unknown level integrated out.
    precision = np.linalg.inv(covariance)
    mass, total = precision.sum(axis=(2, 3)), np.einsum("sjab,jb->sj", precision, value)
    misfit = np.einsum("ja,sjab,jb->sj", value, precision, value) - total**2 / mass
    log_likelihood = -0.5 * (misfit + np.linalg.slogdet(covariance)[1] + np.log(mass))
    moves = np.append(0.5, np.full(len(value) - 1, min(0.5, _MOVING / len(value))))
    log_factor = np.logaddexp(np.log1p(-moves), np.log(moves) + log_likelihood[1:] - log_likelihood[0]).sum(axis=1)
    posterior = _SPEED_PRIOR * np.exp(log_factor - log_factor.max())
    if np.log(posterior.sum()) + log_factor.max() < 0:
        return 0.0
    return float(np.exp(posterior @ np.log(_SPEEDS) / posterior.sum()))


def _summaries(training: Training, wave: Ints) -> tuple[Ints, Floats, Floats]:
    """The waves large enough to measure, and a row for each summary with its values in them and their variances.

    The values are departures from one linear fit to all the waves. Otherwise a wave that went to other customers
    would look like a change in the uplift.
    """
    allowed = training.allowed
    treated, control = (np.bincount(wave, allowed & arm) for arm in (training.t, ~training.t))
    waves = np.flatnonzero(np.minimum(treated, control) >= _FEWEST_IN_AN_ARM)
    if len(waves) < 2:
        return waves, np.empty(0), np.empty(0)
    columns = _Standardised(training)
    most = max(2000, _MOST_CELLS // (columns.width * len(waves)))
    parts = []
    for one in waves:
        rows = np.flatnonzero(allowed & (wave == one))
        rows = rows[sample_rows(len(rows), most)]
        x, y = columns(training.x[rows]), training.y[rows]
        parts.append((x, training.t[rows] - training.propensity[rows], y - x @ _solve(x.T @ x, x.T @ y)))
    gram = sum((x.T * arm**2) @ x for x, arm, _ in parts)
    uplift = _solve(np.asarray(gram), np.asarray(sum(x.T @ (arm * surprise) for x, arm, surprise in parts)))
    value, variance = np.empty((2, columns.width, len(waves)))
    for i, (x, arm, surprise) in enumerate(parts):
        left = surprise - arm * (x @ uplift)
        x[:, 1:] -= np.average(x[:, 1:], axis=0, weights=arm**2)
        information = arm**2 @ x**2 + 1e-9
        # A rare column may look quiet by luck, so its noise is never taken for less than the wave's own.
        noise = np.maximum((arm * left) ** 2 @ x**2, information * np.mean(left**2)) + 1e-12
        value[:, i], variance[:, i] = (arm * left) @ x / information, noise / information**2
    return waves, value, variance


def _solve(gram: Floats, xty: Floats) -> Floats:
    return np.asarray(np.linalg.solve(gram + 1e-6 * gram[0, 0] * np.eye(len(gram)), xty))


class _Standardised:
    """A constant, then the features with their far tails trimmed."""

    def __init__(self, training: Training) -> None:
        self._filled = Filled(training) if training.x.shape[1] else np.asarray
        x = self._filled(training.x[sample_rows(len(training.x), 20_000)]).astype(np.float64)
        self._varied = x.std(axis=0) > 0
        self._mean, self._scale = x.mean(axis=0)[self._varied], x.std(axis=0)[self._varied]
        self.width = 1 + len(self._mean)

    def __call__(self, x: Floats) -> Floats:
        scaled = (self._filled(x)[:, self._varied] - self._mean) / self._scale
        return np.column_stack([np.ones(len(x)), scaled.clip(-3, 3)])
