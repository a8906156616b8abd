"""The prior on an effect, as stated in docs/auto.md. Variances are in squared standard errors of the average effect."""

from collections.abc import Sequence

import numpy as np

from upliftcore.arrays import Floats
from upliftcore.models.auto.atoms import MAX_FACTORS, Atom

_LEVELS = np.arange(11)
SLOT_VARIANCES = 8 * 3.0**_LEVELS
GROUP_VARIANCES = np.append(0, 2.0 ** np.arange(13))
GROUP_PRIOR = np.append(2, 0.75 ** np.arange(13))
PROPORTIONAL = np.array([0, 0.5, 1])
"""How much of the average effect may be a percentage rather than an amount."""

# Each urn starts with so many imaginary atoms.
_FIRST_LEVELS = 0.6 ** (_LEVELS + 1)
_FIRST_COLUMNS = 15
_FIRST_KINDS = 0.25
_FIRST_FILLED, _FIRST_EMPTY = 1, 3

_NEARBY = np.exp(-0.5 * (_LEVELS - _LEVELS[:, None]) ** 2)
_NEARBY /= _NEARBY.sum(axis=1, keepdims=True)

Slots = Sequence[tuple[int, int]]


class Prior:
    """Pólya urns over a pool of atoms: the next one is likely to have the same columns, size and kind as the others."""

    def __init__(self, atoms: Sequence[Atom], chance: Floats, columns: dict[int, float]) -> None:
        """`chance` is each atom's, given its columns and kind. `columns` has each column's chance at the outset."""
        position = {j: i for i, j in enumerate(columns)}
        self._columns = [[position[factor.column] for factor in atom.factors] for atom in atoms]
        self._padded = np.array([[*used, *[-1] * (MAX_FACTORS - len(used))] for used in self._columns]).T.copy()
        self._scaled = np.array([int(atom.scaled) for atom in atoms])
        self._chance = chance
        self._urn = _FIRST_COLUMNS * np.array([*columns.values(), 0])

    def levels(self, others: Slots) -> Floats:
        """The weight of each of the `SLOT_VARIANCES`."""
        return np.asarray(_FIRST_LEVELS + _NEARBY[[level for _, level in others]].sum(axis=0))

    def atoms(self, others: Slots, slots: int) -> Floats:
        """The weight of each atom for one of so many `slots`, and last that of leaving it empty."""
        urn, kinds = self._urn.copy(), np.full(2, _FIRST_KINDS)
        for atom, _ in others:
            kinds[self._scaled[atom]] += 1
            for column in self._columns[atom]:
                urn[column] += 1
        urn /= _FIRST_COLUMNS + sum(len(self._columns[atom]) for atom, _ in others)
        urn[-1] = 1
        weight = self._chance * (kinds / kinds.sum()).take(self._scaled) * urn.take(self._padded).prod(axis=0)
        return np.append(weight * (len(others) + _FIRST_FILLED), slots - 1 - len(others) + _FIRST_EMPTY)
