import tracemalloc

import numpy as np
import polars as pl
import pytest
from pytest import approx

import upliftcore as uc
from benchmarks import calibration
from tests.support import arms, fitted, public_file
from upliftcore.models import crossfit
from upliftcore.models.fitting import encode_campaign
from upliftcore.models.workers import quiet

UPLIFT_MODELS = ["auto", "s", "t", "transformed_outcome", "dr", "x", "causal_forest"]
EVERY = ("auto", "s", "t", "transformed_outcome", "dr", "response")


@pytest.mark.parametrize(
    ("counts", "truth"),
    [({"coupon": (300, 1000), "holdout": (100, 1000)}, 0.2), ({"T": (90, 900), "C": (10, 100)}, 0)],
)
def test_every_learner_averages_the_effect(counts, truth):
    scores = uc.compare_models(uc.load_campaign(arms(**counts)), UPLIFT_MODELS).scores
    assert scores.mean().row(0) == approx([truth] * len(UPLIFT_MODELS), abs=0.03)


def test_noise_gives_no_evidence():
    noise = np.random.default_rng(5).normal(size=(2000, 10))
    frame = arms(T=(200, 1000), C=(200, 1000)).hstack(pl.DataFrame(noise))
    assert not uc.compare_models(uc.load_campaign(frame), ["auto"]).targeting_helps


def test_leaderboard():
    comparison = fitted(models=EVERY)
    rows = {row["model"]: row for row in comparison.leaderboard.iter_rows(named=True)}
    assert comparison.targeting_helps
    assert rows["auto"]["pehe"] < rows["dr"]["pehe"] < rows["t"]["pehe"] < rows["transformed_outcome"]["pehe"]
    assert (rows["response"]["standing"], rows["response"]["pehe"]) == ("behind", None)
    assert rows["auto"]["uplift_top30_lower"] < rows["auto"]["true_top30"] < rows["auto"]["uplift_top30_upper"]
    assert "uplift_top10" in comparison.leaderboard_at(0.1).columns
    assert len({round(ranking.qini_curve().value[-1], 9) for ranking in comparison.rankings.values()}) == 1


def test_a_model_scores_the_same_whatever_else_is_fitted():
    assert np.array_equal(fitted().scores["auto"], fitted(models=EVERY).scores["auto"])


def test_noise_reduction_narrows_errors_and_plain_matches_a_pivot_table():
    comparison = fitted()
    assert comparison.effect.se < 0.7 * comparison.plain.effect.se
    assert comparison.plain.effect.value == approx(comparison.campaign.effect.value)
    assert comparison.deciles["plain_uplift"].to_list() == approx(comparison.plain.deciles["uplift"].to_list())


def test_nobody_is_scored_by_a_model_that_saw_their_outcome():
    _, [training] = encode_campaign(uc.load_campaign(uc.simulate("coupon", 1500)), 0)
    fold = training.folds(5)
    altered = type(training)(**vars(training) | {"y": np.where(fold == 2, 500 * training.t, training.y)})
    for [before], [after] in zip(
        *(crossfit.cross_fit([one], fold, ["auto", "dr"], quiet) for one in (training, altered)), strict=True
    ):
        assert np.array_equal(before.score[fold == 2], after.score[fold == 2])
        assert np.array_equal(before.expected[fold == 2], after.expected[fold == 2])
        assert not np.array_equal(before.score[fold == 1], after.score[fold == 1])


def test_fold_offsets_are_removed_and_a_constant_stays_one_tie():
    fold = np.arange(1000) % 5
    assert np.ptp(crossfit.align_folds(0.1 * fold, fold)) == 0
    score = np.repeat(np.arange(200.0), 5)
    assert crossfit.align_folds(score + 7 * (fold - 2), fold) == approx(score, abs=0.5)


def test_the_holdout_judges_half():
    comparison = uc.compare_models(fitted().campaign, ["auto"], holdout=True)
    assert comparison.deciles["customers"].sum() == approx(4000, abs=2)
    chosen = uc.recommend(comparison, uc.Economics(0.3, 5))
    assert chosen.send.mean() == approx(chosen.share, abs=0.03)
    assert chosen.profit.lower > 0


def test_a_score_from_the_file_joins_and_is_no_feature():
    frame = uc.simulate("coupon", 3000).with_columns(legacy=pl.col("true_uplift") * 7, t=pl.col("age"))
    campaign = uc.load_campaign(frame, scores=["legacy", "t"])
    board = uc.compare_models(campaign, ["auto"]).leaderboard
    assert "legacy" not in campaign.features
    assert dict(board.select("model", "standing").iter_rows())["t (file)"] == "behind"
    assert board.filter(model="legacy")["qini_lower"].item() > 0


def test_a_response_model_can_drive_the_decision():
    chosen = uc.recommend(uc.compare_models(fitted().campaign, ["response"]), uc.Economics(0.3, 1))
    assert chosen.share == 1


def test_blanks_dates_and_awkward_names():
    frame = uc.simulate("coupon", 600).with_columns(
        pl.when(pl.col("visits") > 2).then("age").alias("^a.*$"),
        pl.when(pl.col("visits") < 5).then("region").alias('spend, "30d"'),
        joined=pl.date(2020, 1, 1) + pl.duration(days="tenure_months"),
        empty=None,
    )
    comparison = uc.compare_models(uc.load_campaign(frame), UPLIFT_MODELS)
    assert len(comparison.campaign.features) == 11
    assert np.isfinite(comparison.scores.to_numpy()).all()


def test_very_large_files_train_on_a_sample_and_judge_everyone(monkeypatch):
    monkeypatch.setattr(crossfit, "_MOST_ROWS", 2000)
    comparison = uc.compare_models(fitted().campaign, ["auto"])
    assert (comparison.sampled_rows, comparison.deciles["customers"].sum()) == (2000, 8000)


def test_progress_can_stop_the_work():
    def stop(done, doing):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        uc.compare_models(fitted().campaign, progress=stop)


def test_an_unknown_model():
    with pytest.raises(uc.InputError, match="causal_forest"):
        uc.compare_models(fitted().campaign, ["forest"])


@pytest.mark.parametrize(
    ("offer", "outcome", "helps"), [("Womens E-Mail", "visit", True), ("Mens E-Mail", "spend", False)]
)
def test_hillstrom_verdicts(offer, outcome, helps):
    campaign = uc.load_campaign(public_file("hillstrom.csv"), offer=offer, outcome=outcome)
    assert uc.compare_models(campaign, ["auto"]).targeting_helps is helps


def test_the_verdict_is_rarely_wrong_on_small_campaigns():
    assert sum(calibration.one_verdict("flat", 600, seed)[0] for seed in range(20)) <= 2
    assert sum(calibration.one_verdict("coupon", 1000, seed)[0] for seed in range(20)) >= 15


def test_intervals_cover_on_small_campaigns():
    found = [calibration.one_coverage("coupon", 1500, seed) for seed in range(25)]
    for name in found[0]:
        held, width = calibration.coverage([pair for one in found for pair in one[name]])
        assert held >= 0.88, name
        assert width < 1.5, name


def test_customers_who_could_not_get_the_offer_are_not_given_wild_effects():
    frame = uc.simulate("coupon", 12_000, seed=1)
    eligible = (pl.col("visits") > 2) & (pl.col("age") > 35)
    model = uc.fit_model(uc.load_campaign(frame.filter(eligible | (pl.col("treated") == 0)), adjust=True))
    others = frame.filter(~eligible)
    truth = others["true_uplift"].to_numpy()
    assert np.sqrt(np.mean((model.predict(others) - truth) ** 2)) < 0.6 * truth.std()


def test_a_comparison_keeps_few_bytes_for_each_customer():
    """Two columns of scores in single precision for each model, and the shared outcome model's."""
    campaign = uc.load_campaign(uc.simulate("coupon", 20_000))
    uc.compare_models(campaign, ["response"])  # imports
    tracemalloc.start()
    comparison = uc.compare_models(campaign, ["transformed_outcome", "response"])
    assert all(model.order for model in comparison.models.values())
    arrays = tracemalloc.take_snapshot().filter_traces([tracemalloc.DomainFilter(True, np.lib.tracemalloc_domain)])
    tracemalloc.stop()
    assert 2 * 8 < sum(trace.size for trace in arrays.traces) / 20_000 < 2 * 8 + 8 + 8
