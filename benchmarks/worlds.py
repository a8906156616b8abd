"""Further campaigns with a known uplift, each hard in a way that the built-in scenarios are not."""

from collections.abc import Callable

import numpy as np
import polars as pl
from numpy.random import Generator
from scipy.special import expit

from upliftcore.data.simulation import TRUTH, simulate

ROLES = ["treated", "outcome"]


def _campaign(features: dict, treated: np.ndarray, outcome: np.ndarray, uplift: np.ndarray) -> pl.DataFrame:
    return pl.DataFrame(features | {"treated": treated, "outcome": outcome, TRUTH: uplift})


def _numbered(x: np.ndarray) -> dict[str, np.ndarray]:
    return {f"x{j}": column for j, column in enumerate(x.T)}


def _correlated(rng: Generator, n: int, columns: int) -> np.ndarray:
    """Standard normal columns, in groups of five that correlate at 0.36."""
    return 0.8 * rng.normal(size=(n, columns)) + 0.6 * rng.normal(size=(n, columns // 5)).repeat(5, axis=1)


def order_counts(rng: Generator, n: int) -> pl.DataFrame:
    """Overdispersed counts. The offer multiplies the rate, by more for new and for mobile customers."""
    orders, months = rng.negative_binomial(2, 0.3, n), rng.exponential(20, n).round()
    device, opens = rng.choice(["mobile", "desktop", "tablet"], n, p=[0.5, 0.4, 0.1]), rng.beta(1, 3, n)
    rate = 0.35 * (1 + orders) ** 0.7 * np.exp(0.8 * opens)
    ratio = np.exp(0.45 * np.exp(-months / 12) + 0.15 * (device == "mobile") - 0.1)
    treated = rng.binomial(1, 0.5, n)
    outcome = rng.poisson(rate * ratio**treated * rng.gamma(4, 0.25, n))
    features = {"orders": orders, "months": months, "device": device, "opens": opens}
    return _campaign(features | _numbered(rng.normal(size=(n, 6))), treated, outcome, rate * (ratio - 1))


def many_stores(rng: Generator, n: int) -> pl.DataFrame:
    """Three hundred stores of unequal size, each with its own level and its own response."""
    level, response = np.random.default_rng(0).normal(size=(2, 300))
    size = 1 / np.arange(5, 305)
    store, x = rng.choice(300, n, p=size / size.sum()), rng.normal(size=(n, 6))
    usual = 80 + 12 * level[store] + 15 * x[:, 0] + 6 * np.abs(x[:, 1])
    uplift = 5 + 6 * response[store] + 4 * np.tanh(x[:, 2])
    treated = rng.binomial(1, 0.5, n)
    features = {"store": np.char.add("store ", store.astype(str))} | _numbered(x)
    return _campaign(features, treated, usual + treated * uplift + rng.normal(0, 25, n), uplift)


def weak_drivers(rng: Generator, n: int) -> pl.DataFrame:
    """Forty columns each move the effect a little."""
    level, response = np.random.default_rng(1).normal(size=(2, 40))
    x = _correlated(rng, n, 40)
    uplift = 4 + 0.8 * x @ response
    treated = rng.binomial(1, 0.5, n)
    return _campaign(_numbered(x), treated, 100 + 3 * x @ level + treated * uplift + rng.normal(0, 30, n), uplift)


def interactions(rng: Generator, n: int) -> pl.DataFrame:
    """The effect lies mostly in products of columns, which do little on their own."""
    x, plan = rng.normal(size=(n, 12)), rng.choice(["basic", "plus", "family"], n)
    usual = 60 + 10 * x[:, 0] * x[:, 3] + 12 * np.maximum(x[:, 1], x[:, 4]) + 8 * (plan == "plus")
    uplift = 3 + 5 * x[:, 0] * x[:, 1] + 6 * x[:, 2] * ((plan == "family") - 0.2) + 2 * x[:, 5]
    treated = rng.binomial(1, 0.5, n)
    return _campaign(_numbered(x) | {"plan": plan}, treated, usual + treated * uplift + rng.normal(0, 25, n), uplift)


def proportional(rng: Generator, n: int) -> pl.DataFrame:
    """Skewed spend rises by a percentage. A fifth are held out, and a blank score means a new customer."""
    x, new = _correlated(rng, n, 10), rng.random(n) < 0.2
    usual = np.exp(3.8 + 0.6 * x[:, 0] + 0.3 * x[:, 5] - 0.3 * new)
    uplift = usual * (0.08 + 0.2 * new + 0.08 * np.tanh(x[:, 7]))
    treated = rng.binomial(1, 0.8, n)
    score = pl.Series(np.where(new, np.nan, rng.normal(600, 80, n)), nan_to_null=True)
    features = _numbered(x) | {"x0": np.exp(x[:, 0]), "score": score}
    return _campaign(features, treated, (usual + treated * uplift) * rng.lognormal(-0.125, 0.5, n), uplift)


def renewals(rng: Generator, n: int) -> pl.DataFrame:
    """A common yes/no outcome. The offer shifts the log-odds, so it sways the undecided most."""
    x, contract = _correlated(rng, n, 15), rng.choice(["monthly", "yearly", "prepaid", "trial"], n)
    log_odds = 0.5 + 1.3 * x[:, 0] - 0.8 * np.abs(x[:, 6]) + 0.6 * x[:, 11] + 1.2 * (contract == "yearly")
    boost = 0.5 + 0.3 * x[:, 3] - 0.8 * ((contract == "prepaid") & (x[:, 8] > 0))
    treated = rng.binomial(1, 0.5, n)
    outcome = rng.binomial(1, expit(log_odds + treated * boost))
    uplift = expit(log_odds + boost) - expit(log_odds)
    return _campaign(_numbered(x) | {"contract": contract}, treated, outcome, uplift)


def wide(rng: Generator, n: int) -> pl.DataFrame:
    """Three of 200 columns drive the effect."""
    x = _correlated(rng, n, 200)
    usual = 50 + 3 * x[:, ::20].sum(axis=1) + 8 * np.sin(2 * x[:, 33])
    uplift = 2 + 4 * x[:, 40] + 10 * (x[:, 101] > 0.5) - 3 * np.abs(x[:, 177])
    treated = rng.binomial(1, 0.5, n)
    return _campaign(_numbered(x), treated, usual + treated * uplift + rng.normal(0, 20, n), uplift)


def intricate(rng: Generator, n: int) -> pl.DataFrame:
    """A dozen overlapping rules of two to four conditions, all plain to see. The noise triples along one column."""
    fixed, x, uplift = np.random.default_rng(2), rng.normal(size=(n, 15)), np.zeros(n)
    for size in [2, 3, 3, 4] * 3:
        sides = x[:, fixed.choice(14, size, replace=False)] * fixed.choice([-1, 1], size)
        uplift += fixed.normal(0, 15) * (sides > fixed.normal(-0.2, 0.4, size)).all(axis=1)
    treated, noise = rng.binomial(1, 0.5, n), rng.normal(0, np.where(x[:, 14] > 0.5, 24, 8))
    return _campaign(_numbered(x), treated, 100 + 8 * x[:, 0] + treated * uplift + noise, uplift)


def whales(rng: Generator, n: int) -> pl.DataFrame:
    """One order in 500 is a trade order, dozens of times the usual size."""
    x, treated = rng.normal(size=(n, 10)), rng.binomial(1, 0.5, n)
    uplift = 4 + 5 * np.tanh(x[:, 1]) + 6 * (x[:, 2] > 0.5)
    trade = (rng.random(n) < 0.002) * rng.exponential(1500, n)
    return _campaign(_numbered(x), treated, rng.gamma(6, 10 * np.exp(0.2 * x[:, 0])) + treated * uplift + trade, uplift)


def _flat(outcome: Callable[[Generator, int], np.ndarray], share: float) -> Callable[[Generator, int], pl.DataFrame]:
    def world(rng: Generator, n: int) -> pl.DataFrame:
        features = _numbered(rng.normal(size=(n, 4))) | {f"count{j}": rng.geometric(0.5, n) for j in range(4)}
        return _campaign(features, rng.binomial(1, share, n), outcome(rng, n), np.zeros(n))

    return world


BUILT_IN = {
    "coupon": 20_000,
    "coupon_small": 2_000,
    "rare_conversion": 100_000,
    "sparse_spend": 40_000,
    "segments": 20_000,
    "curved": 20_000,
}
"""The simulator's scenarios, and how many customers each trains on."""

FURTHER: dict[str, tuple[Callable[[Generator, int], pl.DataFrame], int]] = {
    "order_counts": (order_counts, 20_000),
    "many_stores": (many_stores, 20_000),
    "weak_drivers": (weak_drivers, 10_000),
    "interactions": (interactions, 15_000),
    "proportional": (proportional, 20_000),
    "renewals": (renewals, 15_000),
    "wide": (wide, 5_000),
}

EXTREME = {"intricate": (intricate, 30_000), "whales": (whales, 10_000)}
"""For the parts of the default learner that no ordinary campaign calls on."""

FLAT = {
    "few_buyers": (_flat(lambda rng, n: rng.binomial(1, 0.005, n), 0.9), 10_000),
    "huge_baskets": (_flat(lambda rng, n: rng.lognormal(0, 1.8, n), 0.5), 2_000),
    "tiny_holdout": (_flat(lambda rng, n: rng.poisson(0.3, n), 0.98), 600),
}
"""The offer does nothing, and the noise invites a model to think otherwise."""


def draw(name: str, seed: int, n: int | None = None) -> pl.DataFrame:
    """Features, `treated`, `outcome` and the true uplift."""
    if name in BUILT_IN:
        return simulate(name, n or BUILT_IN[name], seed)
    world, usual = (FURTHER | EXTREME | FLAT)[name]
    return world(np.random.default_rng(seed), n or usual)
