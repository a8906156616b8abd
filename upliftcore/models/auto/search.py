"""Finding the atoms worth a closer look, among far too many to fit together."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.random import Generator

from upliftcore.arrays import Floats
from upliftcore.models.auto.atoms import MAX_FACTORS, MAX_SHAPED, SIDES, Anchor, Atom, Dictionary, Factor
from upliftcore.models.auto.sampler import log_evidence
from upliftcore.models.outcome.boosting import find_rules

# How many candidates of each sort a round adds.
FIRST_SINGLES, LATER_SINGLES, VARIATIONS, EXTENSIONS, CROSSINGS, RULES = 100, 30, 50, 24, 10, 60
EXTENDED_LEADERS, EXTENDING_COLUMNS = 6, 16
RULE_TREES = 10
MIN_Z = 3
"""For a crossing or a rule to be worth a place."""


@dataclass(frozen=True)
class Family:
    """The atoms that multiply `parent` by some shape of one column, with the log odds that each belongs."""

    parent: Atom
    column: int
    anchor: Anchor | None
    """None leaves it open, and each shape is offered with every anchor that suits the parent."""
    log_prior: Floats
    evidence: Floats

    def atoms(self, shape: int) -> Iterable[Atom]:
        parent, factor = self.parent, Factor(self.column, shape)
        if self.anchor:
            return [parent.times(factor._replace(anchor=self.anchor))]
        if len(parent.factors) == 1:
            return parent.times(factor).anchorings()
        return [parent.times(factor._replace(anchor=s)) for s in SIDES] if parent.is_rule else [parent.times(factor)]

    def promise(self) -> Floats:
        """Roughly the chance of each shape. Half is spread more widely, as other atoms will shift the best one."""
        sharp, wide = (self.log_prior + self.evidence / heat for heat in (1, max(self.evidence.max() / 5, 1)))
        total = np.logaddexp.reduce(sharp)
        within = np.exp(sharp - total) + np.exp(wide - np.logaddexp.reduce(wide))
        return np.asarray(within * np.exp(-0.7 * np.logaddexp(0, -total)))


def draw_atoms(families: Sequence[Family], count: int, rng: Generator) -> Iterator[Atom]:
    """Draw about `count` shapes by their promise. Systematic sampling spreads them evenly over neighbouring shapes."""
    if not families:
        return
    promise = np.concatenate([family.promise() for family in families]) + 1e-100
    chance = promise * count / promise.sum()
    for _ in range(4):
        chance = np.minimum(chance * count / chance.clip(max=1).sum(), 1)
    starts = np.cumsum([0, *(len(family.evidence) for family in families)])
    for i in np.flatnonzero(np.diff(np.floor(np.append(0, chance.cumsum()) + rng.random()))):
        family = int(starts.searchsorted(i, side="right")) - 1
        yield from families[family].atoms(int(i - starts[family]))


@dataclass(frozen=True)
class Search:
    dictionary: Dictionary
    weight: Floats
    """Of each row, adding up to 1."""
    residual: Floats
    """With a weighted mean of 0, whose standard error is `se`."""
    se: float

    def candidates(self, leaders: Sequence[tuple[Atom, float]], rng: Generator, *, with_rules: bool) -> Iterator[Atom]:
        """New atoms for the residual, and improvements on the `leaders`, which come with their coefficients."""
        yield from draw_atoms(list(self.singles()), LATER_SINGLES if leaders else FIRST_SINGLES, rng)
        yield from self.crossings()
        if with_rules:
            yield from self.rules()
        yield from (relative for atom, _ in leaders for relative in atom.relatives())
        yield from draw_atoms([family for leader in leaders for family in self.variations(*leader)], VARIATIONS, rng)
        longer = [family for atom, _ in leaders[:EXTENDED_LEADERS] for family in self.extensions(atom)]
        yield from draw_atoms(longer, EXTENSIONS, rng)

    def _scan(self, parent: Atom, columns: Iterable[int], anchor: Anchor | None, residual: Floats) -> Iterator[Family]:
        """Score every shape of a column at once, from sums by bin."""
        dictionary, values = self.dictionary, self.dictionary.values(parent)
        weighted = self.weight * values
        xty, mass = weighted * residual / self.se, weighted * values
        for j in columns:
            shapes, total = dictionary.shapes[j], dictionary.columns[j].total
            tables, xty_by_bin, masses = (
                dictionary.anchored(j, shapes.tables, anchor or "mean"),
                total(xty),
                total(mass),
            )
            # A rule is judged beside the constant, and any other product beside its parent.
            if anchor in SIDES:
                overlap, size, taken = tables @ total(weighted), 1.0, self.weight @ residual / self.se
            else:
                overlap, size, taken = tables @ masses, masses.sum() + 1e-30, xty_by_bin.sum()
            score = tables @ xty_by_bin - overlap * taken / size
            information = np.maximum(tables**2 @ masses - overlap**2 / size, 0)
            evidence = np.logaddexp(log_evidence(10, information, score), log_evidence(300, information, score))
            prior = shapes.prior * dictionary.column_prior[j] * (0.5 if anchor else 0.015)
            yield Family(parent, j, anchor, np.log(prior), evidence)

    def singles(self) -> Iterator[Family]:
        """One shape of one column, plain or scaled."""
        for scaled in (False, True):
            yield from self._scan(Atom(scaled), self.dictionary.shapes, "mean", self.residual)

    def variations(self, atom: Atom, coefficient: float) -> Iterator[Family]:
        """Another shape in place of each factor in turn."""
        residual = self.residual + coefficient * self.dictionary.values(atom)
        for i, factor in enumerate(atom.factors):
            yield from self._scan(atom.without(i), [factor.column], factor.anchor, residual)

    def extensions(self, atom: Atom) -> Iterator[Family]:
        """One more factor."""
        if len(atom.factors) < MAX_FACTORS:
            used = {factor.column for factor in atom.factors}
            columns = [j for j in list(self.dictionary.shapes)[:EXTENDING_COLUMNS] if j not in used]
            yield from self._scan(atom, columns, None, self.residual)

    def crossings(self) -> Iterator[Atom]:
        """The best products of two columns, which may matter even though neither column does."""
        factors, xty = self.dictionary.probes(), (self.weight * self.residual / self.se).astype(np.float32)
        blocks = self.dictionary.design([Atom(False, (factor,)) for factor in factors]).blocks()
        z = np.triu(np.abs(sum(block[:-2] * xty[rows] @ block[:-2].T for rows, block in blocks)))
        seen: set[frozenset[int]] = set()
        for a, b in np.argwhere(z > MIN_Z)[np.argsort(-z[z > MIN_Z], kind="stable")]:
            pair = frozenset((factors[a].column, factors[b].column))
            if len(pair) == 2 and pair not in seen and len(seen) < CROSSINGS:
                seen.add(pair)
                yield from Atom(False, (factors[a],)).times(factors[b]).anchorings()

    def rules(self) -> Iterator[Atom]:
        """The strongest rules of two or more conditions in a few boosted trees, put in the nearest shapes."""
        shapes, n = self.dictionary.shapes, len(self.weight)

        @cache
        def factor(column: int, cut: int, above: bool) -> Factor:
            likeness = shapes[column].likeness((np.arange(len(shapes[column].column.share)) > cut) == above)
            best = int(np.abs(likeness).argmax())
            return Factor(column, best, "low" if likeness[best] > 0 else "high")

        columns = {j: shapes[j].column for j in list(shapes)[:MAX_SHAPED]}
        # On this scale a split's gain is its squared z-score.
        target = self.residual / (self.se * np.sqrt(n))
        found = find_rules(columns, target, self.weight * n, trees=RULE_TREES, depth=MAX_FACTORS)
        for gain, rule in sorted((item for item in found if len(item[1]) > 1), reverse=True)[:RULES]:
            if gain > MIN_Z**2:
                yield Atom(False, tuple(sorted(factor(*condition) for condition in rule)))
