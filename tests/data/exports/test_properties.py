from dataclasses import replace
from datetime import date, datetime

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import upliftcore as uc
from tests.data.exports.reference import Shop, as_exports, days_after, expected, random_order, random_shop
from upliftcore.data.exports.inputs import sources
from upliftcore.data.exports.orders import adding_up, parts

STYLES = [("dates", "dates"), ("dates", "zones"), ("times", "mixed"), ("zones", "zones"), ("zones", "dates")]
LAYOUTS = ["lines", "first line", "every line"]


def assembled(exports, layout, **more):
    return uc.assemble(**exports, **more, amount_per="order" if layout == "every line" else None)


def assert_same(table, wanted):
    found = table.frame.select(*table.outcomes, *table.history)
    assert_frame_equal(found, wanted, check_dtypes=False, abs_tol=1e-5)


@pytest.mark.parametrize("seed", range(30))
def test_the_table_matches_the_slow_reference(seed):
    rng, layout = np.random.default_rng(seed), LAYOUTS[seed % 3]
    shop, days = random_shop(rng, *STYLES[seed % 5]), int(rng.choice([1, 14, 28]))
    table = assembled(as_exports(shop, layout), layout, days=days)
    assert table.frame["customer_id"].to_list() == list(shop.sends)
    assert len(table.recipe.history.categories) == 3
    assert_same(table, expected(shop, table.recipe.history, days))


@pytest.mark.parametrize("seed", range(15))
def test_no_order_on_or_after_the_send_changes_a_feature(seed):
    rng, layout, styles = np.random.default_rng(seed), LAYOUTS[seed % 3], STYLES[seed % 5]
    shop = random_shop(rng, *styles)

    def is_later(order, at):
        return order.customer in shop.sends and days_after(shop.sends[order.customer][1], at) >= 0

    kept = [order for order in shop.orders if not is_later(order, order.at)]
    kept = [replace(one, cancelled=None) if one.cancelled and is_later(one, one.cancelled) else one for one in kept]
    names = rng.choice(list(shop.sends), 900)
    new = [random_order(rng, 10_000 + i, str(name), rng.integers(0, 60), styles[1]) for i, name in enumerate(names)]
    changed = Shop(shop.sends, kept + [order for order in new if is_later(order, order.at)])
    before, after = (assembled(as_exports(one, layout), layout) for one in (shop, changed))
    assert after.frame["spend"].sum() > before.frame["spend"].sum()
    assert_frame_equal(before.frame.select(before.history), after.frame.select(after.history))


@pytest.mark.parametrize(("seed", "suffix"), [(0, "csv"), (1, "parquet"), (2, "csv"), (3, "csv")])
def test_a_long_file_in_batches_and_through_the_disk_gives_the_same_table(seed, suffix, tmp_path, monkeypatch):
    rng, layout = np.random.default_rng(seed), LAYOUTS[seed % 3]
    shop = random_shop(rng, *STYLES[seed % 5])
    exports = as_exports(shop, layout)
    getattr(exports["orders"], f"write_{suffix}")(path := tmp_path / f"orders.{suffix}")
    monkeypatch.setattr(sources, "_GLANCE", 200)
    monkeypatch.setattr(sources, "_BATCH", 170)
    monkeypatch.setattr(adding_up, "_PARTS", 3)
    monkeypatch.setattr(parts, "MEMORY_BYTES", 15_000)
    opened, real = [], parts.TemporaryFile
    monkeypatch.setattr(parts, "TemporaryFile", lambda: opened.append(real()) or opened[-1])
    for source, files in ((path.read_bytes(), 0), (path, 1)):  # an upload never reaches the disk
        table = assembled(exports | {"orders": source}, layout)
        assert_same(table, expected(shop, table.recipe.history))
        assert [file.closed for file in opened] == [True] * files


@pytest.mark.parametrize("seed", range(6))
def test_a_recipe_gives_the_same_features_as_of_another_day(seed):
    rng, layout = np.random.default_rng(seed), LAYOUTS[seed % 3]
    shop = random_shop(rng, *STYLES[seed % 5])
    exports = as_exports(shop, layout)
    test, day = assembled(exports, layout), date(2026, 10, 20)
    customers = exports["sends"].select(id="customer_id")
    today = uc.assemble(orders=exports["orders"], customers=customers, as_of=day, recipe=test.recipe)
    then = Shop(dict.fromkeys(shop.sends, ("", day)), shop.orders)
    assert today.history == test.history
    assert_same(today, expected(then, test.recipe.history).select(test.history))


def test_the_order_of_rows_changes_nothing():
    exports = uc.simulate_exports(1500)
    shuffled = {name: frame.sample(fraction=1, shuffle=True, seed=1) for name, frame in exports.items()}
    one, other = (uc.assemble(**each).frame.sort("customer_id") for each in (exports, shuffled))
    assert_frame_equal(one, other, check_exact=True)


def test_held_back_customers_get_dates_that_do_not_give_away_their_arm():
    rng, n = np.random.default_rng(0), 3000
    wave = rng.integers(0, 3, n)
    treated = rng.random(n) < 0.6
    sent = [datetime(2025, 9, 2 + 7 * one, int(rng.integers(8, 20))) for one in wave]
    exports = uc.simulate_exports(n)
    sends = exports["sends"].select("customer_id", group=np.where(treated, "coupon", "holdout"), wave=wave)
    sends = sends.with_columns(sent=pl.when(pl.Series(treated)).then(pl.Series(sent)), opened=treated & (wave == 0))
    table = uc.assemble(sends=sends, orders=exports["orders"])
    assert table.frame["sent"].to_list() == [one.date() for one in sent]
    assert 'with no send date the dates of the others with the same "wave"' in table.steps[0]

    frame = uc.assemble(sends=sends.drop("wave"), orders=exports["orders"]).frame  # "opened" is no guide
    shares = frame.group_by("group", "sent").len().with_columns(pl.col("len") / pl.sum("len").over("group"))
    assert shares.height == 6
    assert shares.group_by("sent").agg(pl.max("len") - pl.min("len"))["len"].max() < 0.002
