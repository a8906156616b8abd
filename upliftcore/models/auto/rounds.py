"""Alternating between searching for atoms and averaging over those found."""

import numpy as np
from numpy.random import Generator

from upliftcore.models.auto.atoms import Dictionary
from upliftcore.models.auto.pool import Pool
from upliftcore.models.auto.search import Search
from upliftcore.models.auto.target import RLearnerTarget
from upliftcore.models.outcome.regression import blank_levels, pooled_levels
from upliftcore.models.outcome.surface import BinLookup, Surface, Term

MIN_ROUNDS, MAX_ROUNDS = 3, 8
MIN_GAIN = 25
"""The search goes on while a round takes this much off the squared error, in squared z-scores."""
SWEEPS, LAST_SWEEPS = 10, 40


def fit_effect(regression: RLearnerTarget, dictionary: Dictionary, rng: Generator) -> Surface:
    """The posterior mean of the target: atoms, plus a random effect for each column of many categories."""
    columns, weight, n = dictionary.columns, regression.weight, len(regression.target)
    pool = Pool(dictionary)
    levels = blank_levels({j: columns[j] for j in dictionary.shapes})
    from_atoms, from_levels, loss = np.full(n, weight @ regression.target), np.zeros(n), np.inf
    for number in range(MAX_ROUNDS):
        residual = regression.residual(from_atoms + from_levels)
        se = regression.standard_error(residual)
        before, loss = loss, float(weight @ residual**2)
        last = number + 1 == MAX_ROUNDS or (number + 1 >= MIN_ROUNDS and before - loss < MIN_GAIN * se**2)

        for j, table in levels.items():
            bins = columns[j].bins
            levels[j] = pooled_levels(columns[j], weight / se**2, weight / se**2 * (residual + table[bins]))
            change = (levels[j] - table)[bins]
            residual, from_levels = residual - change, from_levels + change

        search = Search(dictionary, weight, residual - weight @ residual, se)
        # Trees add nothing until the effect has proved intricate.
        pool.add(search.candidates(pool.leaders, rng, with_rules=number >= MIN_ROUNDS))
        surface = pool.average(regression, from_atoms, residual, se, LAST_SWEEPS if last else SWEEPS, rng)
        if last:
            break
        from_atoms = surface.fitted(columns, n)
    pooled = (Term((BinLookup(j, table),)) for j, table in levels.items())
    return Surface.over(columns, surface.constant, [*surface.terms, *pooled])
