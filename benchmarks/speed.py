"""Timings side by side: `python -m benchmarks.speed [curves gains comparison scaling width screening]`."""

import sys
import warnings
from functools import partial
from unittest.mock import patch

import numpy as np
from sklearn.model_selection import StratifiedKFold

import upliftcore as uc
from benchmarks import timing, worlds
from upliftcore.parallel import cores


def whole_comparison(campaign: uc.Campaign) -> object:
    comparison = uc.compare_models(campaign)
    return comparison.leaderboard, comparison.verdict


def curves() -> None:
    from sklift import metrics

    for n in (1_000_000, 10_000_000):
        rng = np.random.default_rng(n)
        score, t = rng.standard_t(4, n), rng.integers(0, 2, n)
        y = (rng.random(n) < 0.1 + 0.03 * t * (score > 0)).astype(int)

        def ours(y=y, t=t, score=score):
            ranking = uc.Ranking(y, t, score)
            return ranking.qini_curve(), ranking.uplift_curve(), ranking.uplift_at_k(0.3), ranking.by_decile()

        def theirs(y=y, t=t, score=score):
            areas = metrics.qini_auc_score(y, score, t), metrics.uplift_auc_score(y, score, t)
            return areas, metrics.uplift_at_k(y, score, t, "overall", 0.3), metrics.uplift_by_percentile(y, score, t)

        mine, peer = timing.side_by_side(ours, theirs)
        print(f"Curves, {n:,} rows: {mine:.2f} s against scikit-uplift's {peer:.2f} s, {peer / mine:.1f} times faster")


def gains() -> None:
    from kds.metrics import decile_table

    rng = np.random.default_rng(1)
    score = rng.beta(1, 8, 10_000_000)
    y = (rng.random(len(score)) < score).astype(int)
    mine, peer = timing.side_by_side(
        lambda: (uc.gains_table(y, score), uc.ks_statistic(y, score)), lambda: decile_table(y, score, labels=False)
    )
    print(f"Gains and KS, 10,000,000 rows: {mine:.2f} s against kds's {peer:.2f} s, {peer / mine:.1f} times faster")


def comparison() -> None:
    from benchmarks.baselines import BASELINES, one_hot

    ratios = []
    for world in ("coupon", "rare_conversion", "sparse_spend", "segments", "curved"):
        campaign = uc.load_campaign(uc.simulate(world, 40_000, seed=1))

        def plain_loop(campaign=campaign):
            x, t, y = one_hot(campaign.frame()), campaign.t.astype(int), campaign.y
            for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(x, t):
                for name in ("S", "T", "Transformed outcome", "DR"):
                    BASELINES[name](x[train], t[train], y[train], 0, cores())(x[test])

        uc.compare_models(uc.load_campaign(uc.simulate(world, 2000)))  # imports
        mine, peer = timing.side_by_side(lambda campaign=campaign: whole_comparison(campaign), plain_loop, repeats=1)
        ratios.append(mine / peer)
        print(
            f"Default comparison, {world}, 40,000: {mine:.1f} s against a plain loop's {peer:.1f} s, {ratios[-1]:.2f}"
        )
    print(f"Default comparison, geometric mean: {np.exp(np.log(ratios).mean()):.2f}")


def scaling() -> None:
    def time_for(n: int) -> float:
        campaign = uc.load_campaign(timing.campaign(n))
        return timing.seconds(lambda: whole_comparison(campaign))

    _, small, large = map(time_for, (2000, 100_000, 1_000_000))  # the first pays for the imports
    print(f"Default comparison: {large:.1f} s on 1,000,000 rows, {small:.1f} s on 100,000, {large / small:.1f} times")


def width() -> None:
    whole_comparison(uc.load_campaign(timing.campaign(2000)))  # imports
    campaigns = [uc.load_campaign(timing.campaign(50_000, columns)) for columns in (25, 300)]
    narrow, wide = timing.side_by_side(*(partial(whole_comparison, one) for one in campaigns), repeats=1)
    print(
        f"Default comparison, 50,000 rows: {wide:.1f} s on 300 columns, {narrow:.1f} s on 25, {wide / narrow:.1f} times"
    )


def screening() -> None:
    """What screening columns costs the standard learners, in worlds padded with noise to 200 columns."""
    for world in ("interactions", "weak_drivers", "wide", "renewals"):
        rows = worlds.draw(world, seed=0, n=21_000)
        noise = np.random.default_rng(1).normal(size=(203 - rows.width, rows.height))
        rows = rows.with_columns(**{f"noise{j}": column for j, column in enumerate(noise)})
        campaign, fresh = uc.load_campaign(rows[:16_000]), rows[16_000:]
        for model in ("s", "t", "transformed_outcome", "dr"):
            screened = uc.fit_model(campaign, model).predict(fresh)
            with patch("upliftcore.models.features.screening.FEWEST_KEPT", 200):
                whole = uc.fit_model(campaign, model).predict(fresh)
            errors = [np.sqrt(np.mean((one - fresh["true_uplift"].to_numpy()) ** 2)) for one in (screened, whole)]
            print(f"{world}, {model}: PEHE {errors[0]:.3g} screened, {errors[1]:.3g} on every column")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for part in (curves, gains, comparison, scaling, width, screening):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
