"""Averaging over which atoms belong in the effect, by Gibbs sampling with the coefficients integrated out.

The effect is the sum of a few slots, each empty or holding one atom, of groups whose atoms all get a little, and of an
offset.
Variances are in units of a typical coefficient's sampling variance, so they read as squared z-scores.
`gram` is the atoms' weighted cross-products and `xty` their cross-products with the target, in the same units.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from upliftcore.arrays import Floats, Ints
from upliftcore.models.auto.prior import GROUP_PRIOR, GROUP_VARIANCES, SLOT_VARIANCES, Prior

SPARE_SLOTS = 8
MAX_SLOTS = 64


class Offset(NamedTuple):
    """An atom whose prior mean is one of a few values, all equally likely."""

    atom: int
    means: Floats


def log_evidence(variance: Floats | float, information: Floats, xty: Floats) -> Floats:
    """The log Bayes factor for adding `variance` to a coefficient's prior."""
    spread = np.maximum(1 + variance * np.maximum(information, 0), 1e-9)
    return np.asarray(0.5 * (variance * xty**2 / spread - np.log(spread)))


def _posterior(prior: Floats | float, evidence: Floats) -> Floats:
    odds = prior * np.exp(np.maximum(evidence - evidence.max(), -500))
    return np.asarray(odds / odds.sum())


def _draw(rng: Generator, weights: Floats) -> int:
    running = weights.cumsum()
    return int(running.searchsorted(rng.random() * running[-1]))


class _Unexplained:
    """What the data still say about each atom, once those with a prior variance have had their say.

    The matrix `gram - update.T @ diag(gain) @ update` is never formed, so a change costs one row.
    """

    def __init__(self, gram: Floats, xty: Floats, variance: Floats, changes: int) -> None:
        live = np.flatnonzero(variance > 1e-9)
        root = np.linalg.inv(np.linalg.cholesky(gram[live][:, live] + np.diag(1 / variance[live])))
        self.gram, self.count = gram, len(live)
        self.update, self.gain = np.empty((len(live) + changes, len(xty))), np.ones(len(live) + changes)
        update = np.matmul(root, gram[live], out=self.update[: len(live)])
        self.information = gram.diagonal() - np.einsum("ij,ij->j", update, update)
        self.xty = xty - root @ xty[live] @ update

    def add(self, atom: int, variance: float) -> None:
        update, gain = self.update[: self.count], self.gain[: self.count]
        row = self.gram[atom] - (gain * update[:, atom]) @ update
        step = variance / (1 + variance * row[atom])
        self.information -= step * row * row
        self.xty -= step * self.xty[atom] * row
        self.update[self.count], self.gain[self.count] = row, step
        self.count += 1

    def group_evidence(self, group: Ints, variances: Floats) -> Floats:
        """For adding each of these to the variance that the group's atoms share equally."""
        update, each = self.update[: self.count, group], variances[:, None] / max(len(group), 1)
        information, axes = np.linalg.eigh(self.gram[group][:, group] - update.T * self.gain[: self.count] @ update)
        return np.asarray(log_evidence(each, information, self.xty[group] @ axes).sum(axis=1))

    def shift_evidence(self, atom: int, shifts: Floats) -> Floats:
        return np.asarray(shifts * (self.xty[atom] - shifts * self.information[atom] / 2))


@dataclass
class State:
    slots: list[tuple[int, int]]
    """The filled slots: an atom, and an index into `SLOT_VARIANCES`."""
    groups: list[int]
    """For each group, an index into `GROUP_VARIANCES`."""
    offset: int = 0
    """An index into the offset's means."""


def sample(
    gram: Floats,
    xty: Floats,
    prior: Prior,
    groups: Sequence[Ints],
    offset: Offset,
    state: State,
    sweeps: int,
    rng: Generator,
) -> tuple[Floats, Floats]:
    """Advance `state`. Returns each atom's posterior mean coefficient and its chance of filling a slot."""
    spare = min(SPARE_SLOTS + len(state.slots) // 2, MAX_SLOTS - len(state.slots))
    slots: list[tuple[int, int] | None] = [*state.slots, *[None] * spare]
    coefficients, chance = np.zeros((2, len(xty)))
    warm_up = min(sweeps // 4, 5)

    def variance() -> Floats:
        total = np.zeros(len(xty))
        for group, level in zip(groups, state.groups, strict=True):
            total[group] += GROUP_VARIANCES[level] / max(len(group), 1)
        for atom, level in filter(None, slots):
            total[atom] += SLOT_VARIANCES[level]
        return total

    def afresh() -> _Unexplained:
        return _Unexplained(
            gram, xty - gram[offset.atom] * offset.means[state.offset], variance(), changes=2 * len(slots)
        )

    left = afresh()
    for sweep in range(sweeps):
        for i, slot in enumerate(slots):
            slots[i] = None
            if slot and SLOT_VARIANCES[slot[1]] * left.information[slot[0]] < 0.999:
                left.add(slot[0], -SLOT_VARIANCES[slot[1]])
            elif slot:  # taking so large a variance away again would lose precision
                left = afresh()
            others = list(filter(None, slots))
            levels = prior.levels(others)
            level = slot[1] if slot else _draw(rng, levels)
            evidence = log_evidence(SLOT_VARIANCES[level], left.information, left.xty)
            belief = _posterior(prior.atoms(others, len(slots)), np.append(evidence, 0))
            atom = _draw(rng, belief)
            if atom < len(xty):
                evidence = log_evidence(SLOT_VARIANCES, left.information[atom], left.xty[atom])
                level = _draw(rng, _posterior(levels, evidence))
                left.add(atom, SLOT_VARIANCES[level])
                slots[i] = atom, level
            chance += belief[:-1]
            if sweep >= warm_up and i % 4 == 0:
                coefficients += variance() * left.xty / len(slots[::4])
        mean = offset.means[state.offset]
        coefficients[offset.atom] += mean * (sweep >= warm_up)
        state.offset = _draw(rng, _posterior(1, left.shift_evidence(offset.atom, offset.means - mean)))
        left = afresh()
        for g in range(sweep % 2, len(groups), 2):
            before = state.groups[g]
            evidence = left.group_evidence(groups[g], GROUP_VARIANCES - GROUP_VARIANCES[before])
            state.groups[g] = _draw(rng, _posterior(GROUP_PRIOR, evidence))
            if state.groups[g] != before:
                left = afresh()
    state.slots = list(filter(None, slots))
    return coefficients / (sweeps - warm_up), chance / sweeps
