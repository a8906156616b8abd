"""Simulated campaigns whose true uplift is known."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.random import Generator
from numpy.typing import NDArray

from upliftcore.arrays import Floats
from upliftcore.errors import InputError

TRUTH = "true_uplift"
MAX_CUSTOMERS = 20_000_000

Columns = dict[str, NDArray[Any]]


def _logistic(z: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-z)))


def _history(rng: Generator, n: int) -> Columns:
    """What a shop knows of its customers. One hidden loyalty trait ties several columns together."""
    loyalty = rng.normal(size=n)
    known: Columns = {}
    known["past_spend"] = np.exp(4.8 + 0.35 * loyalty + 0.2 * rng.normal(size=n)).round(2)
    known["visits"] = rng.poisson(np.exp(1.2 + 0.3 * loyalty))
    known["days_since_order"] = (rng.gamma(2.0, 22.0, n) * np.exp(-0.2 * loyalty)).round()
    known["tenure_months"] = rng.integers(1, 97, n)
    known["age"] = rng.normal(43, 13, n).round().clip(18, 85)
    known["discount_share"] = rng.beta(2, 4, n).round(3)
    known["app_user"] = rng.binomial(1, _logistic(0.5 * loyalty - 0.3))
    known["region"] = rng.choice(["north", "south", "east", "west", "centre"], n)
    return known


def _usual_spend(c: Columns) -> Floats:
    return np.asarray(45 + 0.85 * c["past_spend"] + 4 * c["visits"])


def _coupon_uplift(c: Columns) -> Floats:
    lapsed = _logistic((c["days_since_order"] - 55) / 12)
    big_spender = (c["past_spend"] - 70).clip(0)
    return np.asarray(6.6 + 46 * c["discount_share"] + 17 * lapsed - 0.14 * big_spender - 3 * c["app_user"])


def _spend(rng: Generator, c: Columns, gain: Floats) -> Floats:
    """Never negative, with a standard deviation of $38 around each customer's own mean."""
    mean = (_usual_spend(c) - 0.15 * c["days_since_order"]).clip(20) + gain
    shape = (mean / 38) ** 2
    return np.asarray(rng.gamma(shape, mean / shape))


def _coupon(rng: Generator, c: Columns, n: int, share: float) -> Columns:
    treated, uplift = rng.binomial(1, share, n), _coupon_uplift(c)
    return {"treated": treated, "outcome": _spend(rng, c, treated * uplift), TRUTH: uplift}


def _purchases(rng: Generator, log_odds: Floats, boost: Floats, share: float) -> Columns:
    without, with_offer = _logistic(log_odds), _logistic(log_odds + boost)
    treated = rng.binomial(1, share, len(log_odds))
    bought = rng.binomial(1, np.where(treated, with_offer, without))
    return {"treated": treated, "outcome": bought, TRUTH: with_offer - without}


def _rare_conversion(rng: Generator, c: Columns, n: int, share: float) -> Columns:
    log_odds = -4.4 + 0.9 * np.log(c["past_spend"] / 120) + 0.15 * c["visits"] - 0.012 * c["days_since_order"]
    return _purchases(rng, log_odds, 0.1 + 1.4 * c["discount_share"] - 0.5 * c["app_user"], share)


def _sparse_spend(rng: Generator, c: Columns, n: int, share: float) -> Columns:
    log_odds = -2.5 + 0.8 * np.log(c["past_spend"] / 120) + 0.1 * c["visits"] - 0.008 * c["days_since_order"]
    test = _purchases(rng, log_odds, 0.7 * (c["age"] < 40) + 0.4 * (c["region"] == "south") - 0.15, share)
    basket = 30 + 0.4 * c["past_spend"]
    return test | {"outcome": test["outcome"] * basket * rng.lognormal(-0.32, 0.8, n), TRUTH: test[TRUTH] * basket}


def _segments(rng: Generator, c: Columns, n: int, share: float) -> Columns:
    useless: Columns = {f"noise_{i}": rng.normal(size=n).round(3) for i in range(30)}
    usual = 20 + 25 * np.log(c["past_spend"]) + 12 * (c["visits"] > 4) + 8 * np.sin(c["age"] / 8)
    lapsed_offline = (c["days_since_order"] > 45) & (c["app_user"] == 0)
    uplift = 2.0 + 18 * lapsed_offline + 10 * np.isin(c["region"], ["north", "east"]) - 16 * (c["tenure_months"] > 75)
    treated = rng.binomial(1, share, n)
    return useless | {"treated": treated, "outcome": usual + treated * uplift + rng.normal(0, 35, n), TRUTH: uplift}


def _curved(rng: Generator, c: Columns, n: int, share: float) -> Columns:
    usual = 0.9 * c["past_spend"] + 30 * np.sin(c["tenure_months"] / 15) * c["discount_share"]
    uplift = 26 * np.exp(-(((c["age"] - 38) / 12) ** 2)) * (0.3 + 2 * c["discount_share"]) - 4
    treated = rng.binomial(1, share, n)
    return {"treated": treated, "outcome": usual + treated * uplift + 22 * rng.standard_t(5, n), TRUTH: uplift}


def _flat(rng: Generator, c: Columns, n: int, share: float) -> Columns:
    treated = rng.binomial(1, share, n)
    outcome = _usual_spend(c) + 10 * treated + rng.normal(0, 38, n)
    return {"treated": treated, "outcome": outcome, TRUTH: np.full(n, 10.0)}


def _two_offers(rng: Generator, c: Columns, n: int, share: float) -> Columns:
    coupon = _coupon_uplift(c)
    shipping = 2 + 16 * c["app_user"] + 12 * _logistic((35 - c["age"]) / 4)
    offer = rng.choice(["none", "coupon", "free shipping"], n, p=[1 - share, share / 2, share / 2])
    outcome = _spend(rng, c, (offer == "coupon") * coupon + (offer == "free shipping") * shipping)
    return {"offer": offer, "outcome": outcome, f"{TRUTH}_coupon": coupon, f"{TRUTH}_free shipping": shipping}


@dataclass(frozen=True)
class Outline:
    """What the simulator shows of a scenario."""

    title: str
    customers: int
    treated_share: float
    description: str


@dataclass(frozen=True)
class Scenario(Outline):
    run: Callable[[Generator, Columns, int, float], Columns]


SCENARIOS = {
    "coupon": Scenario(
        "A coupon test", 40_000, 0.5, "A coupon wins back lapsed bargain hunters and puts off big spenders.", _coupon
    ),
    "coupon_small": Scenario(
        "A small coupon test", 2_000, 0.5, "The same coupon, tested on only a few customers.", _coupon
    ),
    "rare_conversion": Scenario(
        "Few customers buy", 100_000, 0.85, "About 2% convert, and the control group is small.", _rare_conversion
    ),
    "sparse_spend": Scenario(
        "Most spend nothing", 40_000, 0.5, "Nine in ten spend nothing, and a few baskets are large.", _sparse_spend
    ),
    "segments": Scenario(
        "A few groups respond", 20_000, 0.5, "A few sharp segments respond, among thirty useless columns.", _segments
    ),
    "curved": Scenario(
        "Age matters", 20_000, 0.7, "The offer works best in mid-life, and more so for bargain hunters.", _curved
    ),
    "flat": Scenario(
        "Nothing to target", 10_000, 0.5, "Everyone responds alike, so targeting cannot beat random.", _flat
    ),
    "two_offers": Scenario(
        "Two offers", 60_000, 2 / 3, "A coupon and free shipping appeal to different customers.", _two_offers
    ),
}


def simulate(
    scenario: str = "coupon", n: int | None = None, seed: int = 0, *, treated_share: float | None = None
) -> pl.DataFrame:
    """Draw a campaign: customer history, the arm, `outcome` and `true_uplift`."""
    if scenario not in SCENARIOS:
        raise InputError(f'There is no scenario "{scenario}". Choose one of: {", ".join(SCENARIOS)}.')
    chosen = SCENARIOS[scenario]
    n = chosen.customers if n is None else n
    share = chosen.treated_share if treated_share is None else treated_share
    check_simulation(n, share, seed)
    rng = np.random.default_rng(seed)
    history = _history(rng, n)
    return pl.DataFrame(history | chosen.run(rng, history, n, share))


def demo() -> pl.DataFrame:
    """The coupon scenario in a shop's own words: an ID, a `group` that got the `coupon` or not, and `spend`."""
    return simulate("coupon").select(
        pl.format("C{}", pl.int_range(pl.len()) + 100_001).alias("customer_id"),
        pl.col("treated").replace_strict({1: "coupon", 0: "control"}).alias("group"),
        pl.col("outcome").alias("spend"),
        pl.exclude("treated", "outcome"),
    )


def check_simulation(n: int, share: float, seed: int, most: int = MAX_CUSTOMERS) -> None:
    """Refuse a size, a treated share or a seed that cannot be drawn."""
    if not 1 <= n <= most:
        raise InputError(f"A simulation takes 1 to {most:,} customers, not {n:,}.")
    if not 0 < share < 1:
        raise InputError(f"The treated share must lie between 0 and 1, not {share}.")
    if seed < 0:
        raise InputError(f"The seed must be 0 or more, not {seed}.")
