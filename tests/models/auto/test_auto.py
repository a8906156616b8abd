from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from tests.models.auto.building import draw, error, scorer, training
from upliftcore.models.auto import fit_auto
from upliftcore.models.auto.atoms import EXPECTED
from upliftcore.models.auto.contrast import Contrast
from upliftcore.models.auto.target import RLearnerTarget
from upliftcore.models.outcome.bins import BinnedFeature
from upliftcore.models.outcome.model import fit_outcome
from upliftcore.storage import model_v1
from upliftcore.storage.envelope import Envelope, stored

EFFECTS = {
    "line": lambda x: 0.6 * x[:, 0],
    "step": lambda x: 1.5 * (x[:, 1] > 0.7),
    "bump": lambda x: 2 * np.exp(-(x[:, 1] ** 2)),
    "product": lambda x: 0.7 * x[:, 1] * x[:, 2],
    "rule": lambda x: 2.5 * ((x[:, 1] > 0) & (x[:, 2] < 0.5) & (x[:, 3] > -0.5)),
    "many weak": lambda x: 0.2 * x.sum(axis=1),
}


@pytest.fixture(scope="module")
def intricate():
    """Needs trees in the outcome model, and products in the effect."""
    rng, x, t = draw(3000, 5)
    y = 3 * (x[:, 0] > 0) * (x[:, 3] > 0) + t * EFFECTS["rule"](x) + rng.normal(size=3000)
    x[rng.random(x.shape) < 0.05] = np.nan
    return training(x, y, t)


@pytest.mark.parametrize("name", EFFECTS)
def test_each_kind_of_effect_is_recovered_at_its_true_scale(name):
    rng, x, t = draw(6000, 10)
    truth = EFFECTS[name](x)
    predicted = scorer(training(x, 2 * x[:, 0] + t * truth + rng.normal(size=6000), t))()
    assert error(predicted, truth) < 0.25 * truth.std()
    assert np.polyfit(predicted, truth, 1)[0] == pytest.approx(1, abs=0.12)


def test_a_percentage_effect():
    rng, x, t = draw(8000, 6)
    usual = np.exp(0.5 * x[:, 0] + 0.4 * x[:, 1] + 0.3 * x[:, 2])
    predicted = scorer(training(x, rng.poisson(usual * (1 + 0.5 * t)), t))()
    assert error(predicted, 0.5 * usual) < 0.3 * np.std(0.5 * usual)


def test_a_shift_in_the_log_odds():
    rng, x, t = draw(8000, 6)
    index = 1.5 * x[:, 0] + x[:, 1]
    truth = expit(index + 1.5) - expit(index)
    assert error(scorer(training(x, rng.binomial(1, expit(index + 1.5 * t)), t))(), truth) < 0.35 * truth.std()


def test_a_test_too_small_to_show_a_percentage_effect_still_leans_towards_one():
    """The differences between customers are worth 1.5 standard errors, and the average effect about 4."""
    slopes = []
    for seed in range(8):
        rng, x, t = draw(2000, 4, seed=seed)
        usual = 10 * np.exp(0.35 * x[:, 0])
        slopes.append(np.polyfit(0.04 * usual, scorer(training(x, rng.normal(usual * (1 + 0.04 * t), 2.3), t))(), 1)[0])
    assert np.mean(slopes) > 0.5


def test_customers_who_never_buy_do_not_make_the_others_look_quiet():
    """The weighted mean rests on the quiet half, whose variance the weights overstate."""
    rng, x, t = draw(4000, 1)
    chance = np.where(x[:, 0] > 0, 0.5, 0.001)
    contrast = Contrast.of(training(x, rng.random(4000) < chance, t), chance)
    regression = RLearnerTarget.of(
        contrast, {EXPECTED: BinnedFeature.cut(EXPECTED, chance)}, contrast.surprise / contrast.arm
    )
    residual = regression.residual(0.0)
    se, noisy = regression.standard_error(residual), regression.weight * (chance == 0.5)
    sandwich_over_modelled = np.sum((noisy * residual) ** 2) / (se**2 * noisy.sum())
    assert np.average(regression.noise(residual, se), weights=noisy) == pytest.approx(sandwich_over_modelled)


def test_hundreds_of_categories():
    rng, x, t = draw(9000, 2)
    x[:, 0] = store = rng.integers(0, 300, 9000)
    truth = rng.normal(size=300)[store]
    assert error(scorer(training(x, t * truth + rng.normal(size=9000), t, levels=(300, 0)))(), truth) < 0.45


def test_arms_with_no_overlap_at_all_still_get_finite_scores():
    rng, x, _ = draw(1000, 2)
    t = x[:, 0] > 0
    assert np.isfinite(scorer(training(x, rng.normal(size=1000), t, propensity=np.where(t, 0.98, 0.02)))()).all()


def test_a_known_propensity_removes_confounding():
    rng, x, _ = draw(6000, 3)
    propensity = expit(1.5 * x[:, 0]).clip(0.02, 0.98)
    t, truth = rng.random(6000) < propensity, 1 + 0.5 * x[:, 1]
    rows = training(x, 3 * x[:, 0] + t * truth + rng.normal(size=6000), t, propensity=propensity)
    assert error(scorer(rows)(), truth) < 0.15


@pytest.mark.parametrize(("treated", "control", "effect"), [((300, 1000), (100, 1000), 0.2), ((90, 900), (10, 100), 0)])
def test_a_useless_feature_leaves_the_average_effect(treated, control, effect):
    y = np.concatenate([np.arange(size) < buyers for buyers, size in (treated, control)])
    predicted = scorer(training(draw(len(y), 1)[1], y, np.arange(len(y)) < treated[1]))()
    assert predicted.mean() == pytest.approx(effect, abs=0.005)
    assert predicted.std() < 0.02


@pytest.mark.parametrize(
    ("n", "columns", "share"), [(200, 5, 0.5), (200, 500, 0.5), (200, 20, 0.98), (3000, 10, 0.98), (2000, 8, 0.5)]
)
def test_with_no_signal_scores_vary_less_than_the_average_effect_does(n, columns, share):
    spreads = []
    for seed in range(5):
        rng, x, t = draw(n, columns, share=share, seed=seed)
        t[:2] = True, False
        standard_error = 1 / np.sqrt(n * t.var())
        spreads.append(scorer(training(x, t + x[:, 0] + rng.normal(size=n), t))().std() / standard_error)
    assert np.median(spreads) < 1


def test_one_driver_among_500_columns():
    rng, x, t = draw(2000, 500)
    truth = 1.5 * (x[:, 321] > 0)
    assert error(scorer(training(x, t * truth + rng.normal(size=2000), t))(), truth) < 0.25


def test_a_two_percent_holdout():
    rng, x, t = draw(15_000, 4, share=0.98)
    assert error(scorer(training(x, x[:, 1] + t * x[:, 0] + rng.normal(size=15_000), t))(), x[:, 0]) < 0.25


def test_being_blank_can_be_the_driver():
    rng, x, t = draw(3000, 3)
    blank = rng.random(3000) < 0.3
    x[blank, 1] = np.nan
    assert error(scorer(training(x, t * blank + rng.normal(size=3000), t))(), blank) < 0.15


def test_a_few_buyers_in_a_small_arm_make_no_segment():
    rng, x, t = draw(20_000, 8, share=0.9)
    assert np.abs(scorer(training(x, rng.random(20_000) < 0.005, t))()).max() < 0.01


def test_copies_of_a_customer_add_no_evidence():
    rng, x, t = draw(300, 6)
    customer = np.arange(300).repeat(10)
    rows = training(x[customer], rng.normal(size=300)[customer], t[customer], unit=customer)
    assert scorer(rows)().std() < 0.2


@pytest.mark.parametrize("n", [4, 30, 500])
@pytest.mark.parametrize("outcome", ["constant", "one buyer", "the arm", "noiseless", "heavy tails"])
@pytest.mark.filterwarnings("error")
def test_awkward_data_get_finite_scores_within_the_range_of_the_outcome(n, outcome):
    rng, x, _ = draw(n, 6)
    t = np.arange(n) % 2
    y = {
        "constant": np.full(n, 7),
        "one buyer": np.arange(n) == 1,
        "the arm": t,
        "noiseless": t * x[:, 0],
        "heavy tails": rng.standard_cauchy(n),
    }[outcome] * 1.0
    x[:, 1], x[:, 2], x[0, 3], x[:, 4] = 1, np.nan, 1e30, x[:, 0]
    fresh = np.array([[np.nan] * 6, [1e30] * 6, [-1e30] * 6], dtype=np.float32)
    assert np.all(np.abs(scorer(training(x, y, t))(np.vstack([x, fresh]))) <= np.ptp(y))


def test_without_features_everyone_gets_the_average():
    t = np.arange(400) % 2
    predicted = scorer(training(np.empty((400, 0)), 3 * t, t))()
    assert np.ptp(predicted) == 0
    assert predicted[0] == pytest.approx(3, abs=0.01)


@pytest.mark.parametrize("factor", [2.0**-40, 2.0**40])
def test_scores_follow_the_unit_of_the_outcome(intricate, factor):
    assert_allclose(scorer(replace(intricate, y=factor * intricate.y))() / factor, scorer(intricate)(), atol=1e-9)


def test_threads_change_nothing(intricate):
    with ThreadPoolExecutor(3) as pool:
        scores = list(pool.map(lambda workers: scorer(replace(intricate, workers=workers))(), (1, 2, 4)))
    assert_array_equal(scores, [scorer(intricate)()] * 3)


def test_a_score_does_not_depend_on_the_batch():
    rng, x, t = draw(2000, 3)
    predict = scorer(training(x, rng.poisson(np.exp(x[:, 0] + t * 0.5)), t))
    together = predict(np.tile(x, (20, 1))).reshape(20, -1)
    assert_array_equal(together, np.tile(predict(x), (20, 1)))
    assert_array_equal([predict(row[None])[0] for row in x[:30]], together[0, :30])


def test_a_saved_model_scores_the_same(intricate):
    outcome = fit_outcome(intricate)
    models = outcome.model, *fit_auto([intricate], outcome)
    assert outcome.model.correction.trees
    shape = tuple[model_v1.OutcomeV1, model_v1.AutoV1]
    envelope = Envelope("model", {1: shape}, max_bytes=10**7)
    opened = [part.load() for part in envelope.open(envelope.seal(stored(models, shape)))]
    assert_array_equal(*(auto.predict(intricate.x, usual.predict(intricate.x)) for usual, auto in (models, opened)))
