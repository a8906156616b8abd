"""The Gibbs sampler against the exact posterior of a problem small enough to list."""

from itertools import product

import numpy as np
from numpy.testing import assert_allclose

from upliftcore.models.auto import sampler
from upliftcore.models.auto.prior import GROUP_PRIOR, GROUP_VARIANCES, SLOT_VARIANCES
from upliftcore.models.auto.sampler import Offset, State, log_evidence, sample

GRAM = np.array([[1, 0.8, 0.1], [0.8, 1, 0], [0.1, 0, 1]])
PULL = np.array([3.0, 2.8, -1.5])
LEVELS = np.append([0.7, 0.3], np.zeros(len(SLOT_VARIANCES) - 2))
CHANCE = np.array([0.1, 0.2, 0.1, 0.6])


class IndependentSlots:
    def levels(self, others):
        return LEVELS

    def atoms(self, others, slots):
        return CHANCE


def test_evidence_worked_by_hand():
    """A z-score of 2 is as N(0, 4) against N(0, 1): a ratio of e^1.5 / 2."""
    assert_allclose(log_evidence(3, np.ones(1), np.full(1, 2.0)), 1.5 - np.log(2))


def test_the_mean_matches_a_sum_over_every_model(monkeypatch):
    monkeypatch.setattr(sampler, "SPARE_SLOTS", 2)
    group, offset = np.array([1, 2]), Offset(2, np.array([0, -1.0, 2.0]))
    slot, total, mass = list(product(range(4), range(2))), 0, 0
    for first, second, level, shift in product(slot, slot, range(len(GROUP_VARIANCES)), offset.means):
        variance, prior, start = np.zeros(4), GROUP_PRIOR[level], np.array([0, 0, shift])
        variance[group] = GROUP_VARIANCES[level] / 2
        for atom, size in (first, second):
            variance[atom] += SLOT_VARIANCES[size]
            prior *= CHANCE[atom] * LEVELS[size]
        spread, left = np.eye(3) + variance[:3, None] * GRAM, PULL - GRAM @ start
        mean = np.linalg.solve(spread, variance[:3] * left)
        weight = prior * np.exp((PULL + left) @ start / 2 + left @ mean / 2) / np.sqrt(np.linalg.det(spread))
        total, mass = total + weight * (start + mean), mass + weight

    rng = np.random.default_rng(0)
    coefficients, _ = sample(GRAM, PULL, IndependentSlots(), [group], offset, State([], [0]), 5000, rng)
    assert_allclose(coefficients, total / mass, atol=0.08)
