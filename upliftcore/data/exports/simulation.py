"""A simulated test, as the three exports that a shop would have of it."""

import numpy as np
import polars as pl

from upliftcore.data.simulation import Outline, check_simulation

SCENARIO = "exports"
MOST_CUSTOMERS = 1_000_000
SHOP = Outline(
    "A shop's three exports",
    20_000,
    0.5,
    "A send log, orders and customers. A coupon wins some, and only hurries the rest.",
)
_FIRST_SEND = np.datetime64("2025-09-02")
_BEFORE, _AFTER, _VALID = 400, 84, 28


def simulate_exports(
    n: int = SHOP.customers, seed: int = 0, *, treated_share: float = SHOP.treated_share
) -> dict[str, pl.DataFrame]:
    """Draw the `sends`, `orders` and `customers` of a coupon that went out in three waves, to pass to `assemble`.

    Within 28 days it adds 0.6 orders for a bargain hunter. It also brings forward, by four weeks, a quarter of the
    orders that the others would have placed in the four weeks after that.
    """
    check_simulation(n, treated_share, seed, MOST_CUSTOMERS)
    rng = np.random.default_rng(seed)
    treated, wave, hunter = rng.random(n) < treated_share, rng.integers(0, 3, n), rng.random(n) < 0.3
    basket, sent = rng.lognormal(4.2, 0.3, n), 7 * wave

    usual = np.repeat(np.arange(n), rng.poisson(rng.gamma(3, 3, n)))
    day = rng.integers(-_BEFORE, _AFTER, len(usual))
    hurried = (treated & ~hunter)[usual] & ((day - sent[usual]) // _VALID == 1) & (rng.random(len(usual)) < 0.25)
    extra = np.repeat(np.arange(n), rng.poisson(0.6 * (treated & hunter)))
    who = np.append(usual, extra)
    day = np.append(day - _VALID * hurried, sent[extra] + (_VALID * rng.beta(1, 2, len(extra))).astype(int))

    ids = pl.select(pl.format("C{}", pl.int_range(100_001, 100_001 + n))).to_series()
    total = (basket[who] * rng.gamma(8, 1 / 8, len(who))).round(2)
    orders = pl.DataFrame(
        {
            "Customer": ids.gather(who),
            "Order date": _FIRST_SEND + day,
            "Total": total,
            "Discount": (0.1 * total * (rng.random(len(who)) < np.where(hunter, 0.6, 0.1)[who])).round(2),
            "Channel": rng.choice(["web", "app", "store"], len(who), p=[0.5, 0.3, 0.2]),
            "Status": np.where(rng.random(len(who)) < 0.02, "cancelled", "paid"),
        }
    )
    sends = pl.DataFrame(
        {
            "customer_id": ids,
            "group": np.where(treated, "coupon", "holdout"),
            "wave": wave + 1,
            "sent_on": _FIRST_SEND + sent,
        }
    )
    regions = rng.choice(["north", "south", "east", "west"], n)
    return {
        "sends": sends.with_columns(pl.when(pl.col("group") == "coupon").then("sent_on")),
        "orders": orders.sort("Order date", maintain_order=True).with_row_index("Order number", 1001),
        "customers": pl.DataFrame({"id": ids, "age": rng.integers(18, 80, n), "region": regions}),
    }
