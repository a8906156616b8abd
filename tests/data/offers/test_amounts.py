import polars as pl
import pytest

import upliftcore as uc
from upliftcore.data.roles.amounts import OfferAmount, stated_amount, stated_amounts


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("10% off", (0.1, "%")),
        ("12,5 % Rabatt", (0.125, "%")),
        ("%15", (0.15, "%")),
        ("20pct", (0.2, "%")),
        ("email_20_percent", (0.2, "%")),
        ("Test B: 10% off", (0.1, "%")),
        ("Wave 2 $5 coupon", (5, "$")),
        ("$7.50", (7.5, "$")),
        ("5 EUR", (5, "€")),
        ("eur5", (5, "€")),
        ("Gutschein 1.000 kr", (1000, "kr")),
        ("£10 off £50", (10, "£", True, (50, "£"))),
        ("Spend £50, get £10", (10, "£", True, (50, "£"))),
        ("20% off orders over $50", (0.2, "%", True, (50, "$"))),
        ("$10 off $50+", (10, "$", True, (50, "$"))),
        ("15% off, up to $20", (0.15, "%", True)),
        ("10% off $50, max $20", (0.1, "%", True)),
        ("SAVE15", (15, None)),
        ("10OFF", (10, None)),
    ],
)
def test_a_label_states_its_amount(label, expected):
    assert stated_amount(label) == OfferAmount(*expected)


@pytest.mark.parametrize(
    "label",
    [
        *("Mailer2", "Coupon 3", "Mens E-Mail", "15", "2 for 1", "Test 90%", "0% off", "10% off + $5", "5-10% off"),
        *("Free delivery over $50", "Up to 50% off", "50% off 2nd pair", "Price $9.99", "3.9% APR", "$5+$10"),
    ],
)
def test_a_label_that_states_no_cost(label):
    assert stated_amount(label) is None


@pytest.mark.parametrize(
    ("column", "labels", "values", "unit"),
    [
        ("discount_pct", ["10", "20"], [0.1, 0.2], "%"),
        ("discount_pct", ["0.1", "0.2"], [0.1, 0.2], "%"),
        ("Discount (%)", ["0.5", "2"], [0.005, 0.02], "%"),
        ("voucherEUR", ["5", "10"], [5, 10], "€"),
        ("discount", ["5", "10"], [5, 10], None),
        ("variant", ["1", "2"], [], None),
        ("price_usd", ["5", "10"], [], None),
    ],
)
def test_bare_numbers_take_their_unit_from_the_column(column, labels, values, unit):
    assert list(stated_amounts(labels, column).values()) == [OfferAmount(value, unit) for value in values]


def test_offers_are_in_natural_order_and_the_largest_is_studied():
    sizes = {"none": 90, "20% off": 80, "Mailer10": 70, "$5": 60, "5% off": 50, "Mailer2": 40, "10% off": 30}
    arm = [label for label, size in sizes.items() for _ in range(size)]
    campaign = uc.load_campaign(pl.DataFrame({"offer": arm, "converted": [i % 2 for i in range(len(arm))]}))
    assert campaign.trial.offers == ("$5", "5% off", "10% off", "20% off", "Mailer2", "Mailer10")
    assert campaign.offer == "20% off"
    assert campaign.trial.depths(["20% off", "5% off"]) == [0.2, 0.05]
    assert campaign.trial.depths(["20% off", "$5"]) is campaign.trial.depths(["20% off", "Mailer2"]) is None
