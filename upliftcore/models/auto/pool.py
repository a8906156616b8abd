"""The few hundred atoms under consideration at one time."""

from collections.abc import Iterable

import numpy as np
from numpy.random import Generator

from upliftcore.arrays import Floats
from upliftcore.models.auto.atoms import Atom, Dictionary
from upliftcore.models.auto.prior import PROPORTIONAL, Prior
from upliftcore.models.auto.sampler import Offset, State, sample
from upliftcore.models.auto.target import RLearnerTarget
from upliftcore.models.outcome.regression import Moments
from upliftcore.models.outcome.surface import Surface

MAX_SCALED_LINES = 64
CARRIED_OVER = 120
MAX_LEADERS = 10
ALIKE = 0.6
"""The squared correlation above which two atoms tell the same story."""
BEYOND_DOUBT = 25
"""The squared z-score from which more evidence for an atom is taken at face value."""


def _trust(moments: Moments) -> Floats:
    """A factor on each atom's odds, which judges its evidence by the noise of the rows that it rests on.

    The weights only model the noise, and a search finds the very atoms where they understate it. `exposure` is an
    atom's sandwich variance over its modelled one.
    """
    exposure = np.maximum(moments.exposure, 1)
    honest = moments.xty**2 / moments.gram.diagonal() / exposure
    return np.asarray(np.exp(-np.minimum(honest, BEYOND_DOUBT) * (exposure - 1) / 2))


def _leaders(atoms: list[Atom], gram: Floats, coefficients: Floats) -> list[tuple[Atom, float]]:
    """The strongest atoms, each with a coefficient that also stands for its look-alikes."""
    strength = np.abs(coefficients) * np.sqrt(gram.diagonal())
    waiting = (strength > 0) & np.array([bool(atom.factors) for atom in atoms])
    found: list[tuple[float, Atom, float]] = []
    while waiting.any() and len(found) < 4 * MAX_LEADERS:
        best = int(np.argmax(strength * waiting))
        kin = waiting & (gram[best] ** 2 > ALIKE * gram[best, best] * gram.diagonal())
        found.append((strength[kin].sum(), atoms[best], gram[best, kin] @ coefficients[kin] / gram[best, best]))
        waiting &= ~kin
    return [(atom, coefficient) for _, atom, coefficient in sorted(found, reverse=True)[:MAX_LEADERS]]


class Pool:
    """Every line stays for good, plain and scaled. Other atoms stay while they have a chance."""

    def __init__(self, dictionary: Dictionary) -> None:
        plain, scaled = ([Atom(kind, (line,)) for line in dictionary.lines] for kind in (False, True))
        self.dictionary = dictionary
        self.atoms = [*plain, *scaled[:MAX_SCALED_LINES], Atom(scaled=True)]
        self.leaders: list[tuple[Atom, float]] = []
        self._fixed = len(self.atoms)
        self._groups = np.split(np.arange(self._fixed - 1), [len(plain)])
        self._state = State(slots=[], groups=[0, 0])

    def add(self, atoms: Iterable[Atom]) -> None:
        self.atoms = list(dict.fromkeys([*self.atoms, *atoms]))

    def average(
        self, regression: RLearnerTarget, fitted: Floats, residual: Floats, se: float, sweeps: int, rng: Generator
    ) -> Surface:
        """The posterior mean for the target `fitted + residual`, whose weighted mean has standard error `se`."""
        dictionary, atoms, noise = self.dictionary, self.atoms, regression.noise(residual, se)
        moments = dictionary.design(atoms).moments(regression.weight, (fitted + residual) / se, noise)
        prior = Prior(atoms, _trust(moments) * [dictionary.prior(atom) for atom in atoms], dictionary.column_prior)
        offset = Offset(self._fixed - 1, PROPORTIONAL * dictionary.percentage / se)
        coefficients, chance = sample(moments.gram, moments.xty, prior, self._groups, offset, self._state, sweeps, rng)
        coefficients[np.abs(coefficients) < 1e-3] = 0

        self.leaders = _leaders(atoms, moments.gram, se * coefficients)
        self._prune(chance)
        terms = (dictionary.term(atoms[i], se * coefficients[i]) for i in np.flatnonzero(coefficients))
        return Surface.over(dictionary.columns, se * moments.constant(coefficients), terms)

    def _prune(self, chance: Floats) -> None:
        slots = self._state.slots
        chance[: self._fixed] = chance[[atom for atom, _ in slots]] = np.inf
        kept = sorted(np.argsort(-chance, kind="stable")[: self._fixed + len(slots) + CARRIED_OVER].tolist())
        self._state.slots = [(kept.index(atom), level) for atom, level in slots]
        self.atoms = [self.atoms[i] for i in kept]
