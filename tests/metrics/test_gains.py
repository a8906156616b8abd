import numpy as np
import pytest
from pytest import approx
from scipy.stats import ks_2samp

from tests.support import buyers
from upliftcore.errors import InputError
from upliftcore.metrics.gains import Gains, gains_table, ks_statistic


def test_top_decile():
    top = gains_table(buyers(5, 10) + buyers(10, 90), -np.arange(100)).row(0, named=True)
    assert (top["customers"], top["responders"], top["gain"], top["lift"]) == approx((10, 5, 1 / 3, 10 / 3))


def test_ranked_list():
    y, score = [1, 1, 0, 1, 0, 0, 0, 0, 0, 0], -np.arange(10)
    table, ks = gains_table(y, score), ks_statistic(y, score)
    assert (table["gain"][1], table["lift"][1], table["lift"][-1]) == approx((2 / 3, 10 / 3, 1))
    assert (ks.value, ks.share, table["ks"][3]) == approx((6 / 7, 0.4, 6 / 7))


@pytest.mark.parametrize("direction", [1, -1])
def test_equal_scores(direction):
    y = buyers(4, 20)[::direction]
    assert gains_table(y, np.ones(20))["lift"].to_list() == approx([1] * 10)
    assert ks_statistic(y, np.ones(20)).value == 0


def test_top_half():
    top = gains_table([0, 1, 0, 1], [0.9, 0.8, 0.2, 0.1], bins=2).row(0, named=True)
    assert (top["gain"], top["lift"]) == approx((0.5, 1))


def test_the_first_of_equal_peaks():
    assert ks_statistic([1, 0, 1, 0], [4, 3, 2, 1]).share == 0.25


@pytest.mark.parametrize("y", [[0, 0, 0], [1, 1, 1], [0, 1, 2]])
def test_needs_responders_and_others(y):
    with pytest.raises(InputError):
        gains_table(y, [1, 2, 3])


@pytest.mark.parametrize("decimals", [0, 1, 8])
def test_ks_matches_scipy(decimals):
    rng = np.random.default_rng(decimals)
    y = rng.random(3000) < 0.7
    score = (rng.normal(size=3000) + y).round(decimals)
    assert ks_statistic(y, score).value == approx(ks_2samp(score[y], score[~y]).statistic)


def test_standard_errors_match_the_spread_over_samples():
    rng, found = np.random.default_rng(0), []
    for _ in range(400):
        y = rng.random(2000) < 0.3
        score = rng.normal(size=2000) + y
        new, legacy = Gains(y, score), Gains(y, score + rng.normal(size=2000))
        found.append([(e.value, e.se) for e in (new.gain_at(0.2), new.gain_over(legacy, 0.2), new.ks())])
    values, errors = np.array(found).T
    assert errors.mean(axis=1) == approx(values.std(axis=1), rel=0.12)


def test_random_scores_are_rarely_beyond_chance():
    rng = np.random.default_rng(0)
    assert np.mean([ks_statistic(rng.random(2000) < 0.15, rng.random(2000)).beyond_chance for _ in range(1500)]) < 0.065
