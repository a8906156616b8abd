import numpy as np
import polars as pl
import pytest
from pytest import approx
from scipy import stats

import upliftcore as uc
from tests.data.design.files import N, asked, campaign_file, draws, holds_five, stores, vips
from upliftcore.decision.planning.plan import plan_like
from upliftcore.explain.drivers import Signal, stepwise_drivers
from upliftcore.metrics.order import Order
from upliftcore.metrics.sums import Sample
from upliftcore.models.uncompared import learn_uncompared
from upliftcore.report.words import design_sentences, money_sentences


def test_equal_stores_give_students_interval_on_their_means():
    rng = np.random.default_rng(0)
    store = np.repeat(np.arange(8), 500)
    y = rng.normal(size=4000) + 3 * rng.normal(size=8)[store]
    means = np.bincount(store, y) / 500
    student = stats.ttest_ind(means[1::2], means[::2]).confidence_interval()
    sample = Sample(y, store % 2, unit=store)
    assert (sample.effect().lower, sample.effect().upper) == approx(student, abs=0.01)
    ranking = uc.Ranking.from_parts(Order(rng.random(4000)), sample, sample)
    curve, table = ranking.uplift_curve(), ranking.by_decile(1)
    assert (curve.lower[-1], curve.upper[-1]) == approx(student, abs=0.01)
    assert (table["lower"][0], table["upper"][0]) == approx(student, abs=0.01)


@pytest.mark.parametrize(("treated", "control"), [(12, 12), (4, 4), (20, 3)])
def test_intervals_cover_with_few_unequal_stores(treated, control):
    rng, count, held = np.random.default_rng(0), treated + control, []
    for _ in range(400):
        store = np.repeat(np.arange(count), (30 * rng.lognormal(0, 0.6, count)).astype(int) + 1)
        y = rng.normal(size=len(store)) + rng.normal(size=count)[store]
        held.append(not Sample(y, store < treated, unit=store).effect().clear)
    assert 0.93 < np.mean(held) <= (0.99 if control > 4 else 1)


def test_stores_stay_whole_and_the_base_stays_in_customers():
    campaign = uc.load_campaign(stores(), unit="store")
    assert (campaign.units, campaign.features) == (24, ["past"])
    comparison = uc.compare_models(campaign, ["auto"])
    folds = stores().with_columns(fold=comparison.predictions.fold).group_by("store").agg(pl.n_unique("fold"))
    assert folds["fold"].max() == 1
    decision = uc.recommend(comparison, uc.Economics(1, 0))
    assert (decision.base, uc.own_list(decision).frame.height) == (N, N)
    assert decision.everyone.se > 3 * uc.load_campaign(stores(), exclude="store").effect.se


def test_several_offers_by_store():
    store = (36 * draws()[0]).astype(int)
    frame = campaign_file(store % 3, np.random.default_rng(1).normal(0, 4, 36)[store], store=store)
    assert {"unit": "store"} in asked(frame).answers.values()
    offers = uc.compare_offers(uc.load_campaign(frame, unit="store"))
    everyone = uc.allocate(offers, dict.fromkeys(offers.offers, uc.Economics(1, 0))).everyone
    assert (offers.campaign.units, holds_five(everyone), everyone.se > 1) == (36, True, True)


def test_one_store_in_an_arm_is_refused():
    frame = stores().with_columns(treated=(pl.col("store") == "S1") * 1)
    with pytest.raises(uc.InputError, match='Everyone in "1" has the same "store"'):
        uc.load_campaign(frame, unit="store")


def test_drivers_are_not_fooled_by_stores_but_are_found_within_them():
    fooled = found = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        store, age = rng.integers(0, 24, N), rng.random(N)
        uplift = rng.normal(0, 10, 24)[store] + 20 * (age > 0.5) + rng.normal(0, 30, N)
        frame = pl.DataFrame({"area": rng.random(24)[store], "age": age})
        names = [name for name, _, _ in stepwise_drivers(Signal(np.arange(N), uplift, frame, 60, store))]
        fooled, found = fooled + ("area" in names), found + ("age" in names)
    assert fooled <= 1
    assert found >= 17


def test_a_plan_by_stores_has_the_power_that_it_promises():
    plan = uc.Plan(50, 6, spread=15, unit_size=40, similarity=0.1)
    rng, store = np.random.default_rng(0), np.repeat(np.arange(plan.units), 40)
    treated, found = store >= plan.units_held_out, []
    for _ in range(500):
        y = 6 * treated + 15 * (0.9**0.5 * rng.normal(size=len(store)) + 0.1**0.5 * rng.normal(size=plan.units)[store])
        found.append(Sample(y, treated, unit=store).effect().lower > 0)
    assert np.mean(found) == approx(0.8, abs=0.06)
    assert plan.customers == 40 * plan.units
    like = plan_like(uc.load_campaign(stores(count=200), unit="store"))
    assert (like.unit_size, like.similarity) == (approx(15, abs=0.2), approx(0.18, abs=0.1))


def test_strata_worked_by_hand():
    """Wave 1 has 40 customers and an effect of 2, wave 2 has 60 and 7, and wave 3 has no control group."""
    cells = [(1, 0, 30, 0), (1, 1, 10, 2), (2, 0, 10, 20), (2, 1, 50, 27), (3, 1, 25, 90)]
    rows = [(wave, arm, float(mean + (-1) ** i)) for wave, arm, size, mean in cells for i in range(size)]
    frame = pl.DataFrame(rows, ["wave", "treated", "outcome"], orient="row")
    campaign = uc.load_campaign(frame, strata=["wave"])
    assert (campaign.effect.value, campaign.customers, campaign.features) == (approx(0.4 * 2 + 0.6 * 7), 100, [])
    assert design_sentences.set_aside(campaign)[0].startswith('Set aside: 25 customers with "wave" = 3')
    assert uc.load_campaign(frame, strata=["wave"], features=["wave"]).features == ["wave"]
    assert uc.load_campaign(frame.reverse(), strata="wave").effect.se == approx(campaign.effect.se)


@pytest.mark.parametrize("count", [30, 250])
def test_store_numbers_with_odds_of_their_own(count):
    one, flip = draws()
    store = (count * one).astype(int)
    odds = np.random.default_rng(1).choice([0.2, 0.5, 0.8], count)[store]
    frame = campaign_file(flip < odds, 30 * odds, store=101 + store)
    assert asked(frame).column == "store"
    assert holds_five(uc.load_campaign(frame, strata="store").effect)
    if count == 30:
        assert holds_five(uc.load_campaign(frame, adjust=True).effect)


def two_offers():
    one, flip = draws()
    chance = np.select([one < 0.1, one < 0.5, one < 0.9], [0, 0.3, 0.8], 1)
    arm = np.where(flip < chance / 2, 1, 2 * (flip < chance))
    return campaign_file(arm, 40 * chance, chance=chance, half=chance / 2), np.isin(chance, [0, 1])


@pytest.mark.parametrize(
    "said",
    [
        {"propensity": "chance", "exclude": "half"},
        {"propensity": {1: "half", 2: "half"}, "exclude": "chance"},
        {"strata": "chance", "exclude": "half"},
    ],
)
def test_several_offers_with_chances_that_reach_0_and_1(said):
    frame, certain = two_offers()
    every = uc.compare_offers(uc.load_campaign(frame, **said)).campaign
    assert every.rows.tolist() == np.flatnonzero(~certain).tolist()
    assert holds_five(every.effect_of(1))
    assert holds_five(every.effect_of(2))


@pytest.mark.parametrize(
    ("chance", "message"),
    [
        (100 * pl.col("chance"), "from 0 to 1"),
        (1 - pl.col("chance"), "no chance of the arm that they are in"),
        (pl.lit(0.1) + pl.col("chance") / 10, "does not fit who got"),
    ],
)
def test_chances_that_cannot_be_right_are_refused(chance, message):
    with pytest.raises(uc.InputError, match=message):
        uc.load_campaign(two_offers()[0].with_columns(chance=chance), propensity="chance")


def test_adjusting_that_fails_gives_no_confident_figure():
    """The offer went by a sharp rule, so even those near the line have no true look-alikes."""
    one, other = draws()
    frame = campaign_file(one + other > 1, 80 * (one + other), a=one, b=other)
    analysis = uc.Analysis(frame, uc.Settings(fitting=uc.Fitting(("auto",))).answered({"adjust": True}))
    assert analysis.campaign().unbalanced
    assert "cannot say what the offer did" in uc.Report.of(analysis).text()
    assert 'raised "spend"' not in uc.Report.of(analysis).text()
    assert "cannot say" in money_sentences.decision(uc.recommend(analysis.comparison(), uc.Economics(1, 1)))


def orders():
    """Ten customers with the offer make two orders of 10, and ten without make one. Customer 99 is in both arms."""
    rows = [(i, 1, 10.0, kind) for i in range(10) for kind in "ab"] + [(i, 0, 10.0, "a") for i in range(10, 20)]
    rows += [(i, i % 2, 0.0, "a") for i in range(20, 40)] + [(99, 0, 500.0, "a"), (99, 1, 500.0, "a")]
    return pl.DataFrame(rows, ["customer_id", "treated", "spend", "aisle"], orient="row")


def test_orders_are_asked_about_and_added_up():
    assert list(asked(orders()).choices.values()) == ["add", "apart"]
    campaign = uc.load_campaign(orders(), repeats="add")
    assert (campaign.effect.value, campaign.customers, campaign.trial.in_two_arms) == (approx(5), 40, 1)
    assert campaign.features == []
    bought = orders().with_columns(bought=pl.col("spend") > 0).drop("spend")
    assert uc.load_campaign(bought, repeats="add").means.tolist() == [0.5, 0.5]
    apart = uc.load_campaign(orders(), repeats="apart")
    assert (apart.customers, apart.people) == (52, 41)


def test_a_stray_id_in_two_arms_is_set_aside_without_a_question():
    frame = campaign_file(draws()[0] < 0.5)
    campaign = uc.load_campaign(pl.concat([frame, frame[:2].with_columns(treated=1 - pl.col("treated"))]))
    assert campaign.customers == N - 2
    assert "2 customers found in more than one arm" in design_sentences.set_aside(campaign)[0]


def lists_of(frame, today, tmp_path, **said):
    decision = uc.recommend(uc.compare_models(uc.load_campaign(frame, **said), ["auto"]), uc.Economics(1, 1))
    uc.save_model(uc.make_policy(decision), tmp_path / "model")
    return uc.own_list(decision).frame, uc.send_list(uc.load_model(tmp_path / "model"), today).frame


@pytest.mark.parametrize("said", [{"strata": "vip"}, {"propensity": "chance", "features": ["past", "vip"]}])
def test_those_with_no_comparison_are_never_listed_as_measured(said, tmp_path):
    frame = vips().with_columns(chance=0.5 + pl.col("vip") / 2)
    for made in lists_of(frame, frame.select("customer_id", "past", "vip"), tmp_path, **said):
        assert (made["status"] == "no comparison").to_list() == (frame["vip"] == 1).to_list()
        assert made.filter(status="no comparison").select(pl.sum("send"), pl.count("uplift")).row(0) == (0, 0)
    with pytest.raises(uc.InputError, match='needs "vip"'):
        uc.send_list(uc.load_model(tmp_path / "model"), frame.drop("vip"))


def test_those_without_look_alikes_are_recognised_in_a_new_file(tmp_path):
    one, flip = draws()
    frame = campaign_file(flip < np.where(one > 0.8, 1, 0.5), 30 * one, loyalty=one)
    for made in lists_of(frame, frame.drop("treated", "spend"), tmp_path, adjust=True, features=["past", "loyalty"]):
        uncompared = (made["status"] == "no comparison").to_numpy()
        assert uncompared[one > 0.83].mean() > 0.95
        assert uncompared[one < 0.77].mean() < 0.02


@pytest.mark.parametrize("said", [{"strata": "wave"}, {"propensity": "chance"}])
def test_a_roll_out_rules_out_nobody_today(said, tmp_path):
    one, flip = draws()
    late = one < 0.6
    frame = campaign_file(late | (flip < 0.5), 20 * late, wave=1 + late, chance=0.5 + late / 2)
    own, today = lists_of(frame, frame.select("customer_id", "past"), tmp_path, features=["past"], **said)
    assert (own["status"] == "no comparison").sum() == late.sum()
    assert "no comparison" not in today["status"]


def test_pooling_remembers_who_had_no_comparison():
    first, later = uc.load_campaign(vips(), strata="vip"), uc.load_campaign(campaign_file(draws(3)[2] < 0.5, seed=1))
    assert learn_uncompared(uc.pool([first, later]), 0).cells == ("1",)
