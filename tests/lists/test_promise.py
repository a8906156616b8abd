import math
from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
from pytest import approx

import upliftcore as uc
from tests.support import ROOT, fitted, with_ids
from upliftcore.lists.policy import fit_scorer
from upliftcore.lists.promise.calibration import Calibration
from upliftcore.lists.promise.totals import PromiseTally
from upliftcore.lists.status import EXPLORE, HELD_BACK, NOT_CHOSEN, SEND
from upliftcore.report.words import list_sentences
from upliftcore.storage.saved_model import model_bytes


@cache
def decision():
    return uc.recommend(fitted(), uc.Economics(0.3, 5, fixed_cost=100))


@cache
def policy():
    return uc.make_policy(decision())


def today(n=8000):
    return with_ids(uc.simulate("coupon", n, seed=7).drop("treated", "outcome"))


def test_a_promise_worked_by_hand():
    calibration = Calibration(((0.0,),), np.array([1.0, -2.0]), np.array([[4.0, 1.0], [1.0, 9.0]]), spread=10.0)
    tally = PromiseTally(calibration, uc.Economics(0.3, 5, fixed_cost=3), holdout=0.5)
    status = np.array([SEND, SEND, HELD_BACK, EXPLORE, NOT_CHOSEN])
    tally.add(np.array([[10.0, 6, 8, -4, 5]]), status, np.array([1, 1, 1, 1, 0]), np.array([1, 1, 1, 0, 1]))
    promise = tally.promise()
    assert promise.profit.value == approx(8 + 4 - 3 - 3)
    assert promise.profit.se == approx(math.sqrt(4 + 2 * 2 * 1 + 4 * 9))
    assert promise.holdback_cost.value == approx(6)
    assert promise.explore_cost.value == approx(3 + 0.5 * 3)  # a loss of 3, and half a chance of 3 given up for it
    assert promise.precision == approx(1.96 * 10 * 2 * math.sqrt(1 / 2 + 1), rel=1e-4)
    assert (promise.checkable, promise.holdout_needed) == (False, None)


def test_the_tests_own_list_promises_what_the_test_measured():
    promised, measured = uc.own_list(decision()).promise.profit, decision().profit.times(decision().base)
    assert promised.value == approx(measured.value, abs=0.2 * measured.se)
    assert promised.se == approx(measured.se, rel=0.15)


def test_the_folds_offsets_have_no_part_in_what_a_refitted_model_promises():
    comparison, promises = fitted(), []
    predictions, reference = comparison.predictions, fit_scorer(comparison.predictions)
    [fit] = predictions.fits
    for offset in (0, 10):
        shifted = replace(predictions, fits=[replace(fit, score=fit.score + offset * (predictions.fold - 2))])
        capped = uc.recommend(replace(comparison, predictions=shifted), uc.Economics(0.3, 5, max_sends=1600))
        assert capped.share == 0.2
        promises.append((capped.profit.value, uc.send_list(uc.make_policy(capped, reference), today()).promise.profit))
    (tested, promised), (tested_shifted, promised_shifted) = promises
    assert tested_shifted < 0.9 * tested
    assert promised_shifted.value == approx(promised.value)


def test_the_promise_follows_the_list():
    whole = uc.send_list(policy(), today()).promise
    made = uc.send_list(policy(), today(), uc.ListOptions(holdout=0.3, explore=0.2))
    promise = made.promise
    assert promise.profit.value + promise.holdback_cost.value + promise.explore_cost.value == approx(whole.profit.value)
    assert promise.explore_cost.value > 0
    again = uc.load_model(model_bytes(policy())).promised(made.chosen).plus(-100)
    assert (again.value, again.se) == approx((promise.profit.value, promise.profit.se))
    truth = (0.3 * today()["true_uplift"] - 5).filter(made.frame["send"] == 1).sum() - 100
    assert promise.profit.lower < truth < promise.profit.upper
    half = uc.send_list(policy(), today().with_columns(opt_out=pl.int_range(8000) % 2)).promise
    assert half.profit.value == approx(whole.profit.value / 2, rel=0.1)


def test_the_holdback_that_is_advised_is_enough():
    small = uc.send_list(policy(), today(), uc.ListOptions(holdout=0.005))
    assert not small.promise.checkable
    assert "too loose" in list_sentences.measuring(small)[0]
    assert uc.send_list(policy(), today(), uc.ListOptions(holdout=1.3 * small.promise.holdout_needed)).promise.checkable


def test_other_costs_reprice_the_promise():
    rows = uc.send_list(policy(), today()).chosen
    dearer = rows.with_columns(expected_profit=0.6 * pl.col("uplift") - 7)
    before, after = policy().promised(rows), policy().at(margin=0.6, coupon_cost=7).promised(dearer)
    assert after.value == approx(2 * (before.value + 5 * len(rows)) - 7 * len(rows))
    assert after.se == approx(2 * before.se)


def test_a_format_1_model_promises_its_own_figure_with_no_range():
    fixtures = ROOT / "tests" / "fixtures"
    made = uc.send_list(uc.load_model(fixtures / "format-1.upliftcore"), fixtures / "format-1-customers.csv")
    assert made.promise.profit.value == approx(made.chosen["expected_profit"].sum())
    assert math.isnan(made.promise.profit.se)
    assert "no range" in list_sentences.measuring(made)[-1]
