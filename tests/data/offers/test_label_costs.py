from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

import upliftcore as uc
from upliftcore.cli import commands
from upliftcore.data.trial import Roles
from upliftcore.report.report import Report
from upliftcore.report.words import offer_sentences
from upliftcore.storage.saved_model import model_bytes


def trial_of(*offers, outcome="spend"):
    rng, arms = np.random.default_rng(0), ["none", *offers] * 60
    bought = rng.random(len(arms)) < 0.5
    y = (bought * rng.exponential(60, len(arms))).round(2) if outcome == "spend" else bought
    return pl.DataFrame({"offer": arms, "age": rng.integers(18, 70, len(arms)), outcome: y})


def analysis_of(frame, **costs):
    return uc.Analysis(frame, uc.Settings(all_offers=True, costs=uc.Costs(0.3, **costs)))


def coupons(terms):
    return {offer: (one.coupon, one.coupon_cost) for offer, one in terms.items()}


def test_labels_decide_nothing_until_accepted():
    frame = trial_of("10% off", "£10 off £50", "20pct")
    stated = {"10% off": ("percent", 0.1), "20pct": ("percent", 0.2), "£10 off £50": ("per_use", 10)}
    analysis = analysis_of(frame)
    assert coupons({offer: analysis.starting_economics(offer) for offer in analysis.offers()}) == stated
    with pytest.raises(uc.InputError, match="label_costs=True"):
        analysis.terms()
    assert coupons(analysis_of(frame, label_costs=True).terms()) == stated
    assert coupons(uc.label_costs(analysis.campaign(), uc.Economics(0.3))) == stated
    assert analysis.currency() == "£"


@pytest.mark.parametrize(
    ("terms", "paid"),
    [
        ({"coupon": "per_use", "coupon_cost": 10}, [0, 0, 0, 10, 10]),
        ({"coupon": "per_use", "coupon_cost": 10, "spend_is_net": True}, [0, 0, 10, 10, 10]),
        ({"coupon": "percent", "coupon_cost": 0.2, "redemption_rate": 0.5}, [0, 0, 0, 5, 8]),
        ({"coupon": "percent", "coupon_cost": 0.2, "spend_is_net": True}, [0, 0, 10, 12.5, 20]),
    ],
)
def test_only_those_who_reach_a_minimum_spend_are_charged(terms, paid):
    economics, y = uc.Economics(0.3, minimum_spend=50, **terms), np.array([0, 39.99, 40, 50, 80])
    assert economics.charged(y, y > 0)[0] == pytest.approx(paid)
    rng = np.random.default_rng(0)
    y = rng.lognormal(3.8, 0.7, 400_000) * (rng.random(400_000) < 0.4)
    expected = economics.sending(y.mean(), np.mean(y > 0))[0]
    assert expected == pytest.approx(np.mean(economics.charged(y, y > 0)[0]), rel=0.01)


def test_a_labels_minimum_spend_is_applied_and_saved():
    frame = trial_of("£10 off £50", "£5 off")
    analysis = analysis_of(frame, label_costs=True)
    assert "£10 when used for a buyer who spends £50 or more" in offer_sentences.label_costs(analysis)["£10 off £50"]
    reached = (frame.filter(offer="£10 off £50")["spend"] >= 50).mean()
    assert analysis.decision().ledger.cost.effect(2).value == pytest.approx(10 * reached)
    assert uc.load_model(model_bytes(analysis.policy())).terms[1].minimum_spend == 50
    assert uc.label_costs(analysis.campaign(), uc.Economics(0.3))["£10 off £50"].minimum_spend == 50
    counted = analysis_of(trial_of("£10 off £50", outcome="bought"))
    assert "not applied" in offer_sentences.label_costs(counted)["£10 off £50"]


def test_a_decision_on_one_offer_names_it_and_the_others():
    frame, costs = trial_of("10% off", "90% off"), uc.Costs(0.3, label_costs=True)
    report = Report.of(
        uc.Analysis(frame, uc.Settings(roles=Roles(offer="90% off"), fitting=uc.Fitting(("auto",)), costs=costs))
    )
    assert report.headline.startswith('Send "90% off" to nobody')
    assert 'only "90% off", on a base of 120 customers. The test also had "10% off"' in " ".join(report.warnings)


def test_bare_amounts_of_two_kinds_are_arms():
    frame = trial_of("10%", "$5").with_columns(pl.col("offer").replace("none", "0"))
    assert coupons(analysis_of(frame, label_costs=True).terms()) == {"$5": ("per_use", 5), "10%": ("percent", 0.1)}


def test_what_the_analyst_gives_wins():
    frame = trial_of("10% off", "$5 coupon", "SAVE15")
    own = {"10% off": uc.OfferCosts(0.12), "$5 coupon": uc.OfferCosts(coupon="per_send")}
    analysis = analysis_of(frame, label_costs=True, offers=own | {"SAVE15": uc.OfferCosts(coupon="percent")})
    expected = {"10% off": ("percent", 0.12), "$5 coupon": ("per_send", 5), "SAVE15": ("percent", 0.15)}
    assert coupons(analysis.terms()) == expected
    assert set(coupons(analysis_of(frame, any_offer=uc.OfferCosts(2)).terms()).values()) == {("per_send", 2)}


def test_a_label_that_settles_nothing_says_why():
    analysis = analysis_of(trial_of("$5", "5 EUR", "10% off", "SAVE15", "Mailer2", outcome="bought"), label_costs=True)
    assert list(offer_sentences.label_costs(analysis).values()) == [
        '"$5" costs $5 when used, going by its label.',
        '"10% off" needs its cost from you: it is 10% of spend, and "bought" is not spend.',
        '"5 EUR" needs its cost from you: it is in €, and the file is in $.',
        '"SAVE15" needs its cost from you: 15 could be a percentage or an amount, so say how the coupon is paid.',
        '"Mailer2" needs its cost from you: its label states no amount.',
    ]
    assert len(analysis.missing_costs()) == 4


def test_depths_that_cannot_be_priced_start_in_proportion():
    analysis = analysis_of(trial_of("10% off", "20% off", outcome="bought"))
    shallow, deep = (analysis.starting_economics(offer).coupon_cost for offer in analysis.offers())
    assert deep == 2 * shallow > 0


def test_the_terminal_bands_and_prices_an_offer_and_keeps_that_in_its_settings(tmp_path):
    test, saved = str(tmp_path / "test.csv"), str(tmp_path / "settings.json")
    trial_of("5%", "7%", "10%", "20%").with_columns(pl.col("offer").replace("none", "")).write_csv(test)
    given = ["--treatment", "offer", "--bands", "10", "--models", "auto", "--margin", "0.3", "--label-costs"]
    result = CliRunner().invoke(commands, ["analyze", test, *given, "--save-settings", saved], catch_exceptions=False)
    assert """"under 10%" costs 6% of spend, going by its customers' average.""" in result.stderr
    analysis = uc.Analysis(test, uc.load_settings(saved))
    assert uc.drop_misfits(analysis) == []
    assert coupons(analysis.terms()) == {"under 10%": ("percent", 0.06), "10% or more": ("percent", 0.15)}
    assert replace(analysis.settings.roles, bands=["10"]) == analysis.settings.roles
