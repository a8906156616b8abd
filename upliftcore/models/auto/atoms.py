"""Atoms, the candidate pieces of an effect: products of up to four shapes."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, product
from typing import Literal, NamedTuple, Self

import numpy as np

from upliftcore.arrays import Floats
from upliftcore.models.auto.shapes import Shapes
from upliftcore.models.outcome.bins import BinnedFeatures
from upliftcore.models.outcome.regression import Regressors
from upliftcore.models.outcome.surface import BinLookup, Term

EXPECTED = -1
"""The column that holds each customer's expected outcome."""
ORDER_PRIOR = (0.1, 0.65, 0.25, 0.05, 0.02)
"""The relative odds that an atom has no factors, one, two, and so on."""
MAX_FACTORS = len(ORDER_PRIOR) - 1
MIN_SHAPE_PRIOR = 0.01
MAX_LINES = 128
MAX_SHAPED = 32
"""Columns that may take any shape. Those less promising only get lines."""
MAX_PROBES = 64
OUTCOME_BONUS = 5
"""Added to the prior odds, from 1, of a column that clearly predicts the outcome. A wide table adds more."""

Anchor = Literal["mean", "low", "high"]
_CENTRED: tuple[Anchor, ...] = ("mean",)
SIDES: tuple[Anchor, ...] = ("low", "high")


class Factor(NamedTuple):
    column: int
    shape: int
    anchor: Anchor = "mean"
    """Where the shape is zero. In a product, "low" and "high" confine the effect to one side, as a rule does."""


class Atom(NamedTuple):
    scaled: bool
    """Whether it is multiplied by the scale of an effect, which makes it a percentage rather than an amount."""
    factors: tuple[Factor, ...] = ()

    @property
    def is_rule(self) -> bool:
        return any(factor.anchor in SIDES for factor in self.factors)

    def times(self, factor: Factor) -> "Atom":
        return Atom(self.scaled, tuple(sorted([*self.factors, factor])))

    def without(self, position: int) -> "Atom":
        return Atom(self.scaled, self.factors[:position] + self.factors[position + 1 :])

    def anchorings(self) -> Iterator["Atom"]:
        """The same shapes as a centred product, and confined to each corner if the corners are few."""
        count = len(self.factors)
        centred = _CENTRED * count
        for anchors in [centred, *product(SIDES, repeat=count)] if count in (2, 3) else [centred]:
            factors = (factor._replace(anchor=anchor) for factor, anchor in zip(self.factors, anchors, strict=True))
            yield Atom(self.scaled, tuple(sorted(factors)))

    def relatives(self) -> Iterator["Atom"]:
        """Near misses for this atom: anchored otherwise, scaled otherwise, or with one factor fewer."""
        yield from self.anchorings()
        yield Atom(not self.scaled, self.factors)
        for shorter in map(self.without, range(len(self.factors))):
            if shorter.factors:
                yield from shorter.anchorings() if len(shorter.factors) == 1 else [shorter]


@dataclass(frozen=True)
class Dictionary:
    """Everything that atoms are made of."""

    columns: BinnedFeatures
    shapes: dict[int, Shapes]
    lines: list[Factor]
    """The shapes that are always under consideration."""
    effect_scale: BinLookup
    """What a scaled atom is multiplied by: see `OutcomeModel.effect_scale`."""
    percentage: float
    """The coefficient with which `effect_scale` alone would give the average effect."""
    column_prior: dict[int, float]
    """The chance that a factor is about each column, most promising first."""
    _tables: dict[Factor, BinLookup] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        columns: BinnedFeatures,
        effect_scale: BinLookup,
        average: float,
        to_effect: dict[int, float],
        to_outcome: dict[int, float],
    ) -> Self:
        """Screen the columns by their relevance. One that predicts the outcome is likelier to sway the effect too."""
        bonus = OUTCOME_BONUS * max(1, len(columns) / 20) ** 0.5
        odds = {j: 1 + bonus * float(np.clip((to_outcome.get(j, 0) - 2) / 8, 0, 1)) for j in columns}
        usable = [j for j in columns if len(columns[j].lines)]
        # The lines are fitted as a group, which would take luck for signal if their own effects had picked them.
        by_outcome = sorted(usable, key=lambda j: -to_outcome.get(j, np.inf))
        lines = [Factor(j, i) for j in by_outcome for i in range(len(columns[j].lines))][:MAX_LINES]
        with_lines = {line.column for line in lines}
        ranked = sorted(usable, key=lambda j: -to_effect[j] - 2 * np.log(odds[j]))
        kept = [j for i, j in enumerate(ranked) if i < MAX_SHAPED or j in with_lines]
        shapes = {j: Shapes.of(columns[j], lines_only=i >= MAX_SHAPED) for i, j in enumerate(kept)}
        total = sum(odds.values())
        percentage = average / (float(effect_scale.values[columns[EXPECTED].bins].mean()) or np.inf)
        return cls(columns, shapes, lines, effect_scale, percentage, {j: odds[j] / total for j in kept})

    def probes(self) -> list[Factor]:
        """A few rough shapes for each leading column."""
        return list(islice((Factor(j, i) for j, shapes in self.shapes.items() for i in shapes.probes), MAX_PROBES))

    def anchored(self, column: int, tables: Floats, anchor: Anchor) -> Floats:
        """Standardised tables, shifted to be zero at the anchor."""
        if anchor == "mean":
            return tables
        seen = tables[..., self.columns[column].share > 0]
        zero = seen.min(axis=-1, keepdims=True) if anchor == "low" else seen.max(axis=-1, keepdims=True)
        return np.asarray((tables - zero) / np.sqrt(1 + zero**2))

    def table(self, factor: Factor) -> BinLookup:
        if factor not in self._tables:
            j, shape, anchor = factor
            self._tables[factor] = BinLookup(j, self.anchored(j, self.shapes[j].tables[shape], anchor))
        return self._tables[factor]

    def term(self, atom: Atom, coefficient: float = 1) -> Term:
        *leading, last = [self.effect_scale] * atom.scaled + [self.table(factor) for factor in atom.factors]
        return Term((*leading, BinLookup(last.column, coefficient * last.values)))

    def values(self, atom: Atom) -> Floats:
        """At each training row."""
        if atom == Atom(False):
            return np.ones(len(self.columns[EXPECTED].bins))
        return self.term(atom).evaluate({j: column.bins for j, column in self.columns.items()})

    def prior(self, atom: Atom) -> float:
        """The chance of an atom, given its columns and whether it is scaled."""
        count = len(atom.factors)
        shapes = [float(self.shapes[factor.column].prior[factor.shape]) for factor in atom.factors]
        if count < 2:
            return ORDER_PRIOR[count] * math.prod(shapes)
        # The search tries few of the nearly equal products, so each stands for its neighbours too.
        chance = ORDER_PRIOR[count] * math.prod(max(shape, MIN_SHAPE_PRIOR) for shape in shapes)
        # Any order of factors is the same atom. Half goes to the centred product, and half to its corners.
        return chance * math.factorial(count) / 2 / (1 << count if atom.is_rule else 1)

    def design(self, atoms: Sequence[Atom]) -> Regressors:
        """The atoms as regressors. Each distinct table is looked up once, however many atoms use it."""
        factors = sorted({factor for atom in atoms for factor in atom.factors})
        position = {factor: i for i, factor in enumerate(factors)}
        stacks: dict[int, list[Floats]] = {}
        for factor in factors:
            stacks.setdefault(factor.column, []).append(self.table(factor).values)
        tables = [(j, np.array(stack, dtype=np.float32)) for j, stack in stacks.items()]
        tables.append((EXPECTED, self.effect_scale.values[None].astype(np.float32)))
        recipes = [[position[factor] for factor in atom.factors] + [-1] * atom.scaled for atom in atoms]

        def fill(rows: slice, out: Floats) -> None:
            stacks = (stack.take(self.columns[j].bins[rows], axis=1, mode="clip") for j, stack in tables)
            looked_up = [row for stack in stacks for row in stack]
            for row, (first, *others) in zip(out, recipes, strict=True):
                np.multiply(looked_up[first], looked_up[others[0]] if others else 1, out=row)
                for other in others[1:]:
                    row *= looked_up[other]

        return Regressors(fill, len(atoms), len(self.columns[EXPECTED].bins))
