"""Bins, stored surfaces, regression sums and trees, against hand-worked values and slow references."""

import builtins

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from upliftcore.errors import InputError
from upliftcore.models.outcome import boosting
from upliftcore.models.outcome.bins import Axis, BinnedFeature, cut_columns
from upliftcore.models.outcome.regression import Regressors, pooled_levels
from upliftcore.models.outcome.surface import BinLookup, Surface, Term, Tree


def test_cuts_fall_between_values_and_blanks_come_last():
    column = BinnedFeature.cut(0, np.array([1, 1, 3, 7, np.nan], dtype=np.float32))
    assert_array_equal(column.axis.edges, [2, 5])
    assert_array_equal(column.bins, [0, 0, 1, 2, 3])
    assert_allclose(column.share, [0.4, 0.2, 0.2, 0.2])
    assert_allclose(column.rank, [0.25, 0.625, 0.875])
    assert_array_equal(column.axis.locate(np.array([-1e30, 4, 1e30])), [0, 1, 2])


def test_a_thousand_categories_keep_their_codes():
    codes = np.append(np.arange(1000), np.nan)
    assert_array_equal(BinnedFeature.cut(0, codes, levels=1000).bins, np.arange(1001))


def test_constant_and_empty_columns_are_dropped_but_blank_or_not_is_kept():
    x = np.array([[1, np.nan, 5], [1, np.nan, np.nan], [1, np.nan, 5]], dtype=np.float32)
    assert list(cut_columns(x, (0, 0, 0))) == [2]


def test_one_outlier_does_not_flatten_a_line():
    values = np.append(np.linspace(0, 1, 999), 1e30)
    column = BinnedFeature.cut(0, values)
    assert np.corrcoef(column.lines[0][column.bins[:-1]], values[:-1])[0, 1] > 0.999


def test_a_surface_worked_by_hand():
    axes = (Axis(0, np.array([0.0])), Axis(1, np.array([10.0])))
    product = Term((BinLookup(0, np.array([1.0, 2, 0])), BinLookup(1, np.array([10.0, 20, 30]))))
    # BinnedFeature 0 at most 0: 0.1. Otherwise column 1 at most 10: 0.2, and else 0.3.
    tree = Tree(columns=(0, 1), cuts=(0, 0), left=(0b001, 0b010), leaves=np.array([0.1, 0.2, 0.3]))
    x = np.array([[-1, 11], [1, 5], [1, np.nan], [np.nan, 5]])
    surface = Surface(axes, 100, (product,), (tree,))
    assert_allclose(surface.predict(lambda j: x[:, j], 4), [120.1, 120.2, 160.3, 100.2])
    assert_allclose(surface.times(-2).predict(lambda j: x[:, j], 4), [-240.2, -240.4, -320.6, -200.4])


def test_merging_terms_changes_no_value():
    rng = np.random.default_rng(0)
    columns = cut_columns(rng.integers(0, 3, (50, 2)).astype(np.float32), (0, 0))
    shared = BinLookup(0, rng.normal(size=4))
    terms = [Term((*leading, BinLookup(1, rng.normal(size=4)))) for leading in ((), (), (shared,), (shared,))]
    merged = Surface.over(columns, 0, terms)
    assert len(merged.terms) == 2
    bins = {j: column.bins for j, column in columns.items()}
    assert_allclose(merged.fitted(columns, 50), sum(term.evaluate(bins) for term in terms))


def test_moments_match_the_whole_design_matrix():
    rng = np.random.default_rng(0)
    x, weight, noise = rng.normal(1, 1, (3, 9000)), rng.random(9000), rng.random(9000)
    target = 1e6 + x[0] + rng.normal(size=9000)
    moments = Regressors(lambda rows, out: np.copyto(out, x[:, rows]), 3, 9000).moments(weight, target, noise)
    expected = np.cov(np.vstack([x, target]), aweights=weight, bias=True) * weight.sum()
    assert_allclose(moments.gram, expected[:3, :3], rtol=1e-3, atol=0.01)
    assert_allclose(moments.xty, expected[:3, 3], atol=0.05)
    assert_allclose(moments.exposure, x**2 @ (weight * noise) / (x**2 @ weight), rtol=1e-4)


@pytest.mark.parametrize(("spread", "kept"), [(0, 0), (0.5, 0.5), (5, 0.99)])
def test_categories_are_shrunk_by_how_much_they_truly_differ(spread, kept):
    """With four rows each, a category's mean has a noise variance of 0.25."""
    rng, codes = np.random.default_rng(0), np.arange(1000).repeat(4)
    target = rng.normal(0, spread, 1000)[codes] + rng.normal(size=4000)
    pooled = pooled_levels(BinnedFeature.cut(0, codes * 1.0, levels=1000), np.ones(4000), target)
    assert_allclose(pooled[:-1] / target.reshape(-1, 4).mean(axis=1), kept, atol=0.06)


def test_stored_trees_predict_what_lightgbm_does(monkeypatch):
    rng, library, boosters = np.random.default_rng(0), boosting.lightgbm(), []
    x = np.where(rng.random((2000, 4)) < 0.1, np.nan, rng.normal(size=(2000, 4)))
    columns, train = cut_columns(x, (0,) * 4), library.train
    monkeypatch.setattr(library, "train", lambda *args, **kw: boosters.append(train(*args, **kw)) or boosters[0])
    trees = boosting.boost(columns, np.nan_to_num(x[:, 0] * x[:, 1] + x[:, 2]), np.arange(2000) < 1500, rounds=12)
    binned = np.column_stack([column.bins for column in columns.values()]).astype(np.float32)
    assert_allclose(Surface.over(columns, 0, trees=trees).fitted(columns, 2000), boosters[0].predict(binned))


def test_a_missing_openmp_library_is_named(monkeypatch):
    def fail(name, *args, **options):
        raise OSError("libgomp.so.1: cannot open shared object file")

    with pytest.raises(InputError, match=r"libgomp1.*libomp"), monkeypatch.context() as patch:
        patch.setattr(builtins, "__import__", fail)
        boosting.lightgbm()
