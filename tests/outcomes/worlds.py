"""A coupon test whose effect on every outcome is known."""

import numpy as np
import polars as pl


def truth(frame):
    """The coupon adds 10 of spend for keen customers. One touchy customer in five unsubscribes because of it."""
    return {"spend": 10.0 * frame["keen"].to_numpy(), "unsubscribed": 0.2 * frame["touchy"].to_numpy()}


def customers(n, seed):
    rng = np.random.default_rng(seed)
    traits = {"keen": (rng.random(n) < 0.5) * 1, "touchy": (rng.random(n) < 0.3) * 1, "age": rng.integers(18, 80, n)}
    return pl.DataFrame({"customer_id": [f"C{seed}-{i:06d}" for i in range(n)], **traits})


def behaviour(frame, sent, seed):
    rng, effect, n = np.random.default_rng([seed, 1]), truth(frame), frame.height
    return {
        "spend": (rng.random(n) < 0.2 + sent * effect["spend"] / 40) * rng.uniform(30, 50, n).round(2),
        "unsubscribed": (rng.random(n) < 0.01 + sent * effect["unsubscribed"]) * 1,
    }


def coupon_test(n=6000, seed=0):
    frame, sent = customers(n, seed), np.random.default_rng([seed, 2]).random(n) < 0.5
    return frame.with_columns(
        pl.DataFrame({"group": np.where(sent, "coupon", "control"), **behaviour(frame, sent, seed)})
    )
