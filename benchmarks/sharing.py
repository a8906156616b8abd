"""What `auto` gains from a test's other outcomes and other offers: `python -m benchmarks.sharing [steps offers]`."""

import sys

import numpy as np
import polars as pl
from scipy.special import expit

import upliftcore as uc
from upliftcore.models.auto import fit_auto
from upliftcore.models.fitting import whole_campaign
from upliftcore.models.outcome.model import fit_outcome
from upliftcore.models.propensity import with_offers

OFFERS = ("10% off", "20% off", "30% off")
FRESH = 20_000


def customers(n: int, seed: int) -> tuple[np.random.Generator, pl.DataFrame, dict[str, np.ndarray]]:
    frame = uc.simulate("flat", n, seed).drop("treated", "outcome", "true_uplift", "customer_id", strict=False)
    return np.random.default_rng([seed, 1]), frame, {name: frame[name].to_numpy() for name in frame.columns}


def funnel(n: int, seed: int, misleading: bool) -> tuple[pl.DataFrame, np.ndarray]:
    """The offer brings visits, and one visitor in eleven buys.

    If `misleading`, the extra visitors never buy, and the offer makes old hands among the usual ones likelier to.
    """
    rng, frame, c = customers(n, seed)
    log_odds = -1.9 + 0.6 * np.log(c["past_spend"] / 120) - 0.006 * c["days_since_order"] + 0.3 * c["app_user"]
    boost = 0.1 + 0.8 * (c["age"] < 40) * c["app_user"] + c["discount_share"] - 0.4 * (c["region"] == "west")
    visits = expit([log_odds, log_odds + boost])
    may_buy = np.array([visits[0], visits.min(axis=0)]) if misleading else visits
    rate = 0.09 + np.outer([0, 0.08 * misleading], c["tenure_months"] > 48)
    treated, keenness, basket = rng.integers(0, 2, n), rng.random(n), 40 + 0.5 * c["past_spend"]
    own = treated, np.arange(n)
    spend = (keenness < may_buy[own]) * (rng.random(n) < rate[own]) * basket * rng.lognormal(-0.32, 0.8, n)
    frame = frame.with_columns(treated=treated, visit=keenness < visits[own], spend=spend)
    return frame, np.diff(may_buy * rate, axis=0)[0] * basket


def offers(n: int, seed: int, appeal: str) -> tuple[pl.DataFrame, np.ndarray]:
    """Three discounts, which are depths of one effect, appeal to different people, or do some of each."""
    rng, frame, c = customers(n, seed)
    lapsed, young, hunter = expit((c["days_since_order"] - 55) / 12), c["age"] < 35, c["discount_share"]
    common = 1 + 14 * hunter + 6 * lapsed - 0.04 * (c["past_spend"] - 70).clip(0)
    uplift = {
        "depths": np.outer([1, 1.6, 2], common) + np.outer([0, 1, 3], young),
        "different people": np.array([25 * hunter - 3, 3 + 10 * young, 8 * lapsed + 6 * c["app_user"]]),
        "faintly different people": np.array([14 * hunter - 1, 3 + 5 * young, 2 + 6 * lapsed]),
        "some of each": 20 * hunter + np.array([7 * young, 7 * lapsed, np.zeros(n)]),
    }[appeal]
    arm = rng.integers(0, 4, n)
    gain = np.where(arm, uplift[arm - 1, np.arange(n)], 0)
    spend = 45 + 0.85 * c["past_spend"] + 4 * c["visits"] + gain + rng.normal(0, 38, n)
    return frame.with_columns(discount=np.array(["none", *OFFERS])[arm], spend=spend), uplift


def funnel_errors(seed: int, misleading: bool) -> list[float]:
    """With visits as a step, and without."""
    test, (fresh, truth) = funnel(40_000, seed, misleading)[0], funnel(FRESH, seed + 1000, misleading)
    given = (
        uc.load_campaign(test, outcome="spend", other_outcomes=["visit"]),
        uc.load_campaign(test.drop("visit"), outcome="spend"),
    )
    return [np.mean((uc.fit_model(campaign, seed=seed).predict(fresh) - truth) ** 2) for campaign in given]


def offer_errors(seed: int, appeal: str) -> list[float]:
    """Fitted together, and each alone."""
    test, (fresh, truth) = offers(20_000, seed, appeal)[0], offers(FRESH, seed + 1000, appeal)
    each = [uc.load_campaign(test, treatment="discount", outcome="spend", offer=offer) for offer in OFFERS]
    encoder, trainings = whole_campaign(with_offers(each[0], OFFERS), seed)
    outcome, x = fit_outcome(trainings[0]), encoder.encode(fresh)
    together = np.array([model.predict(x, outcome.model.predict(x)) for model in fit_auto(trainings, outcome)])
    alone = np.array([uc.fit_model(campaign, seed=seed).predict(fresh) for campaign in each])
    return [np.mean((one - truth) ** 2) for one in (together, alone)]


def report(name: str, errors: list[list[float]]) -> None:
    ours, without = np.array(errors).T
    ratio = ours.mean() / without.mean()
    se = np.std(ours - ratio * without, ddof=1) / np.sqrt(len(ours)) / without.mean()
    print(f"{name}: {ours.mean():.3f} against {without.mean():.3f}, a ratio of {ratio:.2f} (SE {se:.2f})", flush=True)


if __name__ == "__main__":
    parts = sys.argv[1:] or ["steps", "offers"]
    if "steps" in parts:
        for name, misleading in (("A step that leads to spend", False), ("A step that misleads", True)):
            report(name, [funnel_errors(seed, misleading) for seed in range(1, 61)])
    if "offers" in parts:
        for appeal in ("depths", "different people", "faintly different people", "some of each"):
            report(f"Offers: {appeal}", [offer_errors(seed, appeal) for seed in range(1, 21)])
