"""The lists and results that people really have."""

import json
from datetime import date

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

import upliftcore as uc
from tests.lists.follow_up.sending import comparison, first_table, follow, holds, policy, send, uplift
from tests.support import ROOT
from upliftcore.cli import commands
from upliftcore.report import follow_up as words
from upliftcore.report.spreadsheet import csv_zip_bytes

MONTH = pytest.fixture(scope="module", name="month")(lambda: send())


def earned(month, results, **choices):
    return uc.follow_up(policy(), month.made, results, **choices).earned.value


def sparse(month):
    return month.results.with_columns((pl.col("spend") - 110).clip(0))


def test_a_list_from_before_chances_were_recorded(month):
    old = uc.follow_up(policy(), month.made.drop("chance").rename(str.upper), month.results)
    assert old.earned.value == pytest.approx(earned(month, month.results))
    assert old.campaign.propensity == pytest.approx(old.sent / (old.sent + old.control))


@pytest.mark.parametrize(
    "name", ["dates", "paid-on-use-budget", "several-offers", "several-offers-budget", "value-column"]
)
def test_a_format_1_model_and_its_released_list_are_followed_up(name):
    folder = ROOT / "tests/fixtures/format-1"
    model, made = uc.load_model(folder / f"{name}.upliftcore"), pl.read_csv(folder / f"{name}.csv", infer_schema=False)
    held = (pl.col("send") == "1") & (pl.int_range(pl.len()).over("send", "offer") % 3 == 0)
    changes = {"send": "0", "holdout": "1", "status": "held back"}
    made = made.with_columns(
        pl.when(held).then(pl.lit(new)).otherwise(column).alias(column) for column, new in changes.items()
    )
    sent, noise = made["send"].cast(int), np.random.default_rng(0).random(made.height)
    outcome = (
        noise < 0.3 + 0.4 * sent.to_numpy()
        if model.scorer.outcome_kind == "yes/no"
        else 50 + noise + 30 * sent.to_numpy()
    )
    result = uc.follow_up(model, made, made.select(pl.nth(0), result=outcome), folder / "customers.csv")
    assert holds(result.effect, 0.4 if model.scorer.outcome_kind == "yes/no" else 30)
    promised = made.filter(send="1")["expected_profit"].cast(float).sum() - model.economics.fixed_cost
    assert result.promised.value == pytest.approx(promised)
    assert set(result.offers["offer"]) == set(made.filter(send="1")["offer"])
    assert words.as_text(result).startswith("The list earned")


@pytest.mark.parametrize(
    ("cut", "message"),
    [
        (lambda made: made.filter(send=1), "no control group"),
        (lambda made: made.filter(send=1).select("customer_id", "offer"), "full record"),
        (lambda made: made.with_columns(pl.col("status").replace("held back", "control")), 'status "control"'),
        (lambda made: made.filter(holdout=0), "Nobody chosen for this list was held back"),
        (lambda made: made.with_columns(send=(pl.col("send") == 1) | (pl.int_range(pl.len()) < 50)), "edited by hand"),
    ],
)
def test_a_list_with_no_fair_comparison_is_refused(month, cut, message):
    with pytest.raises(uc.InputError, match=message):
        uc.follow_up(policy(), cut(month.made), month.results)


def test_those_left_off_the_list_play_no_part(month):
    again = month.made.head(300).with_columns(send=0, holdout=0, chance=0.0, status=pl.lit("repeated ID"), decile=None)
    made = pl.concat([again, month.made], how="vertical_relaxed")
    assert uc.follow_up(policy(), made, month.results, month.customers).earned == follow(month).earned
    beside = uc.load_campaign(made.join(month.results, "customer_id"))
    assert beside.effect.value == pytest.approx(follow(month).plain_effect.value)


def test_buyers_only_results_are_asked_about(month):
    buyers = sparse(month).filter(pl.col("spend") > 0)
    with pytest.raises(uc.Question) as asked:
        earned(month, buyers)
    assert list(asked.value.choices.values()) == ["zero"]
    assert earned(month, buyers, missing="zero") == pytest.approx(earned(month, sparse(month)))
    with pytest.raises(uc.InputError, match="only buyers"):
        earned(month, buyers, missing="drop")


def test_missing_results_may_be_left_out_only_if_both_arms_lack_them_alike(month):
    results = sparse(month)
    assert earned(month, results[::2], missing="drop") == pytest.approx(earned(month, results), rel=0.5)
    held = month.made["holdout"] == 1
    with pytest.raises(uc.InputError, match="bias"):
        earned(month, results.filter(~held | pl.Series(np.arange(6000) % 2 == 0)), missing="drop")
    with pytest.raises(uc.InputError, match="nobody who was held back"):
        earned(month, results.filter(~held), missing="zero")
    with pytest.raises(uc.InputError, match="only purchases made with it"):
        earned(month, results.with_columns(pl.col("spend") * month.made["send"]))


def test_ids_that_do_not_match(month):
    with pytest.raises(uc.InputError, match='They look like "C002000", and the list\'s like "002000"'):
        earned(month, month.results.with_columns(customer_id="C" + pl.col("customer_id")))
    stripped = month.results.select(client=pl.col("customer_id").cast(int), revenue="spend")
    with pytest.raises(uc.Question, match="same customer"):
        earned(month, stripped)
    assert earned(month, stripped, ids="loose") == pytest.approx(earned(month, month.results))
    with pytest.raises(uc.Question, match="same order"):
        earned(month, month.results.select("spend"))
    assert earned(month, month.results.select("spend"), customer_id="") == pytest.approx(earned(month, month.results))


def test_an_orders_export_counts_only_the_window(month):
    days = (date(2026, 8, 20), date(2026, 9, 1), date(2026, 9, 28), date(2026, 9, 29))
    halves = month.results.select("customer_id", amount=pl.col("spend").abs() / 2)
    orders = pl.concat(halves.with_columns(order_date=day) for day in days)
    with pytest.raises(uc.Question, match="sent_on"):
        earned(month, orders)
    expected = earned(month, month.results.with_columns(pl.col("spend").abs()))
    assert earned(month, orders, sent_on="2026-09-01") == pytest.approx(expected, abs=5)


def test_the_days_counted_are_stated_and_cannot_predate_the_list(tmp_path, monkeypatch):
    exports = uc.simulate_exports(1500)
    comparison = uc.compare_models(uc.load_campaign(uc.assemble(**exports, days=14)), ["auto"])
    model = uc.make_policy(uc.recommend(comparison, uc.Economics(0.3, 0.01)))
    today = uc.assemble(orders=exports["orders"], customers=exports["customers"], as_of="2025-11-01")
    made = uc.send_list(model, today, uc.ListOptions(holdout=0.3))
    result = uc.follow_up(model, made, exports["orders"], today, sent_on="2025-10-31")
    assert "Counted the orders in the 14 days from 31 October 2025." in words.notes(result)
    with pytest.raises(uc.InputError, match="cannot have been sent on 2025-10-01"):
        uc.follow_up(model, made, exports["orders"], today, sent_on="2025-10-01")
    with pytest.raises(uc.Question, match="9 days before 2025-11-10"):
        uc.follow_up(model, made, exports["orders"], today, sent_on="2025-11-10")

    monkeypatch.chdir(tmp_path)
    uc.save_model(model, "model")
    for name, frame in (exports | {"list": made.frame}).items():
        frame.write_csv(name)
    command = (
        "follow-up model list orders --sent-on 2025-10-31 --customers orders --customers customers --as-of 2025-11-01"
    )
    found = json.loads(CliRunner().invoke(commands, f"{command} --json", catch_exceptions=False).stdout)
    assert found["earned"]["value"] == pytest.approx(result.earned.value)


def test_the_wrong_model_costs_or_customers_are_noticed(month):
    with pytest.raises(uc.InputError, match=r"look like 0\.5 and 5\."):
        follow(month, policy(coupon_cost=4))
    other = uc.load_campaign(first_table().with_columns(pl.col("spend") * 1.3))
    with pytest.raises(uc.Question, match="another model"):
        follow(month, uc.make_policy(uc.recommend(uc.compare_models(other, ["auto"]), uc.Economics(0.5, 5))))
    later = month.customers.with_columns(pl.col("keen") + 0.1 * month.made["send"])
    with pytest.raises(uc.Question, match="not the file that was scored"):
        uc.follow_up(policy(), month.made, month.results, later)


def test_a_list_of_the_tests_own_customers():
    made = uc.own_list(uc.recommend(comparison(), uc.Economics(0.5, 5)), uc.ListOptions(holdout=0.2))
    results = first_table().select("customer_id", spend=pl.col("history") + 12 * made.frame["send"])
    result = uc.follow_up(policy(), made, results, first_table())
    assert result.effect.value == pytest.approx(12, abs=0.3)
    assert result.campaign.features == ["keen", "history"]


@pytest.mark.parametrize("dropped", [[], ["chance"]])
@pytest.mark.parametrize("treatment", [None, "holdout", "send"])
def test_a_list_with_an_outcome_beside_it_is_read_as_its_test(month, dropped, treatment):
    table = month.made.drop(dropped).hstack(month.results.select("spend")).hstack(month.customers.select("keen"))
    campaign = uc.load_campaign(table.write_csv().encode(), treatment=treatment)
    assert campaign.effect.value == pytest.approx(follow(month).plain_effect.value)
    assert (campaign.features, campaign.offer) == (["keen"], "coupon")
    assert sum(len(one.rows) for one in campaign.set_aside) == (month.made["status"] == "not chosen").sum()


def test_an_explored_list_covers_everyone_and_one_with_no_outcome_says_so():
    month = send(explore=0.2)
    campaign = uc.load_campaign(month.made.hstack(month.results.select("spend")))
    assert campaign.customers == 6000
    assert holds(campaign.effect, uplift(month.customers).mean())
    with pytest.raises(uc.InputError, match="does not say what the customers did"):
        uc.load_campaign(month.made)


def test_the_command_gives_the_same_figures_and_a_report_with_no_customer(month, tmp_path):
    model, *paths, page = (str(tmp_path / name) for name in ("m.upliftcore", "l.csv", "r.csv", "c.csv", "page.html"))
    uc.save_model(policy(), model)
    for frame, path in zip((month.made, month.results, month.customers), paths, strict=True):
        frame.write_csv(path)
    command = ["follow-up", model, *paths[:2], "--customers", paths[2]]
    found = json.loads(
        CliRunner()
        .invoke(commands, [*command, "--json", "--report", page, "--note", "Seen by <me>"], catch_exceptions=False)
        .stdout
    )
    assert found["earned"]["value"] == pytest.approx(follow(month).earned.value)
    assert CliRunner().invoke(commands, command).stdout.startswith(found["headline"])
    body = (tmp_path / "page.html").read_text("utf-8").split("<body>")[-1]
    assert found["headline"] in body
    assert "Seen by &lt;me&gt;" in body
    assert "002001" not in body


def test_the_main_download_is_taken_as_it_came():
    month = send()
    zipped = csv_zip_bytes({"list.csv": month.made.filter(send=1), "list_full_record.csv": month.made})
    assert uc.follow_up(policy(), zipped, month.results).earned.value == pytest.approx(
        uc.follow_up(policy(), month.made, month.results).earned.value
    )


@pytest.mark.parametrize(("days", "offered"), [(20, True), (270, False)])
def test_months_of_orders_are_not_offered_for_adding_up(days, offered):
    month = send()
    orders = pl.concat(month.results.with_columns(day=pl.lit(20_000 + day).cast(pl.Date)) for day in (0, days))
    with pytest.raises(uc.Question, match="day of the send") as asked:
        uc.follow_up(policy(), month.made, orders)
    assert bool(asked.value.answers) == offered


def test_orders_give_the_uplift_by_day(month):
    days = (date(2026, 8, 1), date(2026, 9, 3), date(2026, 10, 20))
    sent = month.made["send"]
    orders = pl.concat(
        month.results.select("customer_id", amount=10 + extra * sent, order_date=day)
        for day, extra in zip(days, (0, 7, -2), strict=True)
    )
    result = uc.follow_up(policy(), month.made, orders, sent_on="2026-09-01")
    found = result.by_day
    assert [one.value for one in (found.before, found.within, found.later)] == pytest.approx([0, 7, -2])
    assert "Day by day" in uc.follow_up_report(result)
    assert follow(month).by_day is None


def test_the_event_that_was_counted_is_named():
    table = first_table().with_columns(
        spend=pl.when(pl.col("spend") > 110).then(pl.lit("gold")).otherwise(pl.lit("tin"))
    )
    campaign = uc.load_campaign(table.rename({"spend": "tier"}), outcome="tier", success="gold")
    model = uc.make_policy(uc.recommend(uc.compare_models(campaign, ["auto"]), uc.Economics(50, 1)))
    month = send(model=model)
    results = month.results.select(
        "customer_id", tier=(pl.col("spend") > 110).replace_strict({True: "gold", False: "tin"})
    )
    assert 'Extra "tier: gold" per 100' in words.as_text(uc.follow_up(model, month.made, results, success="gold"))


def test_a_day_of_the_send_that_is_too_late_is_asked_about(month):
    days, sent = (date(2026, 8, 1), date(2026, 9, 2), date(2026, 9, 20), date(2026, 10, 20)), month.made["send"]
    orders = pl.concat(
        month.results.select(
            "customer_id", amount=50 + pl.col("spend").shuffle(i) / 9 + 7 * sent * (i == 1), order_date=day
        )
        for i, day in enumerate(days)
    )
    assert holds(uc.follow_up(policy(), month.made, orders, sent_on="2026-09-01").effect, 7)
    with pytest.raises(uc.Question, match="In the 7 days before 2026-09-08, those sent the offer already spent more"):
        uc.follow_up(policy(), month.made, orders, sent_on="2026-09-08")
    assert holds(uc.follow_up(policy(), month.made, orders, sent_on="2026-09-08", accept_day=True).effect, 0)
