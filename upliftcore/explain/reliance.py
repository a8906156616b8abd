"""Which columns a model's ranking follows, so that the analyst can see what a verdict rests on."""

from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from upliftcore.data.checks.binning import as_bins, as_numbers, explained
from upliftcore.data.guessing import sample_rows
from upliftcore.evaluation.comparison import Comparison
from upliftcore.reading.series import each_column

_MOST = 3
_WORTH_NAMING = 0.08  # of the variance of the ranks
_TENTHS = np.arange(1, 10) / 10
_found: WeakKeyDictionary[Comparison, list[str]] = WeakKeyDictionary()


def ranking_columns(comparison: Comparison) -> list[str]:
    """The features that account for most of the first model's ranks, each taken after allowing for those before."""
    if comparison not in _found:
        _found[comparison] = _stepwise(comparison)
    return _found[comparison]


def _stepwise(comparison: Comparison) -> list[str]:
    rows = sample_rows(comparison.frame.height, 5000)
    left = (
        pl.Series(comparison.models[comparison.primary].score[comparison.judged][rows]).rank().to_numpy().astype(float)
    )
    bins = {
        name: as_bins(as_numbers(column.gather(rows)), _TENTHS, ordered=column.dtype != pl.String)
        for name, column in each_column(comparison.frame)
    }
    whole, names = left.var(), list[str]()
    while bins and len(names) < _MOST:
        shares = {name: explained(group, left) for name, group in bins.items()}
        name = max(shares, key=shares.__getitem__)
        if names and shares[name] * left.var() <= _WORTH_NAMING * whole:
            break
        group = bins.pop(name)
        left = left - (np.bincount(group, left) / np.bincount(group).clip(1))[group]
        names.append(name)
    return names
