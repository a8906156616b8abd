import io

import numpy as np
import polars as pl
import pytest
import xlsxwriter

import upliftcore as uc
from upliftcore.data.roles.amounts import OfferAmount
from upliftcore.data.roles.bands import NumericOffer
from upliftcore.reading import read_table


def discounts(values, name="discount_pct"):
    spend = np.random.default_rng(0).exponential(30, len(values)) * (np.arange(len(values)) % 3 == 0)
    return pl.DataFrame({name: values, "spend": spend.round(2)})


ONE_TO_FORTY = [*range(1, 41), *[0] * 10, *[None] * 10] * 10


def test_many_values_are_asked_about_and_the_answer_loads():
    with pytest.raises(uc.Question) as column:
        uc.load_campaign(discounts(ONE_TO_FORTY))
    assert "discount_pct" in column.value.choices.values()
    with pytest.raises(uc.Question) as asked:
        uc.load_campaign(discounts(ONE_TO_FORTY), treatment="discount_pct")
    assert next(iter(asked.value.choices.items())) == ("under 10% · 10% to 29% · 30% or more", (10, 30))
    trial = uc.load_campaign(discounts(ONE_TO_FORTY), treatment="discount_pct", bands=[30, 10]).trial
    assert trial.arms == ("0%", "under 10%", "10% to 29%", "30% or more")
    assert np.bincount(trial.arm).tolist() == [200, 90, 200, 110]
    assert trial.depths(trial.offers) == [0.05, 0.195, 0.35]


@pytest.mark.parametrize(
    ("values", "name", "edges", "arms", "first"),
    [
        (
            ["0%", "2.5%", "7.5%", "10%", "29%"],
            "d",
            [10, 29],
            ("0%", "under 10%", "10% to 28.9%", "29% or more"),
            (0.05, "%"),
        ),
        (["€0", "€1.25", "€2.75", "€5", "€9"], "d", [5, 9], ("€0", "under €5", "€5 to €8.99", "€9 or more"), (2, "€")),
        (
            [0.0, 0.0625, 0.1375, 0.2, 0.3],
            "pct",
            [0.2, 0.3],
            ("0", "under 0.2", "0.2 to under 0.3", "0.3 or more"),
            (0.1, "%"),
        ),
        ([0, 1, 3, 50, 60], "d", [5, 10], ("0", "under 5", "10 or more"), (2, None)),
    ],
)
def test_bands_are_named_as_the_file_writes_them(values, name, edges, arms, first):
    trial = uc.load_campaign(discounts(values * 20, name), treatment=name, bands=edges).trial
    assert trial.arms == arms
    assert trial.amounts[arms[1]] == OfferAmount(*first)


@pytest.mark.parametrize("seed", range(10))
def test_suggested_edges_leave_no_band_thin(seed):
    rng = np.random.default_rng(seed)
    values = np.append(rng.lognormal(rng.normal(0, 3), rng.uniform(0.05, 2), 1000), 0)
    numeric = NumericOffer("d", values, "")
    assert np.bincount(numeric.arms(numeric.edges(4)), minlength=5)[1:].min() >= 99


@pytest.mark.parametrize(
    ("values", "bands", "message"),
    [
        ([*range(1, 61)], [10], "zero or blank in no row"),
        ([*range(-1, 59)], [10], "below zero in row 1"),
        (["a", "b"] * 30, [10], "does not hold numbers"),
        *(([*range(60)], bands, "numbers above zero") for bands in ([], [0], ["ten"], [np.nan], range(1, 50))),
    ],
)
def test_what_cannot_be_banded_is_refused(values, bands, message):
    with pytest.raises(uc.InputError, match=message):
        uc.load_campaign(discounts(values), treatment="discount_pct", bands=bands)


def test_pooled_bands_keep_their_order_and_costs():
    waves = [uc.load_campaign(discounts(ONE_TO_FORTY), treatment="discount_pct", bands=[10, 30]) for _ in range(2)]
    pooled = uc.pool(waves).trial
    assert (pooled.arms, pooled.amounts) == (waves[0].trial.arms, waves[0].trial.amounts)


@pytest.mark.parametrize("code", [9, "0.0%"])
def test_excel_percentages_keep_their_sign(code):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet, percent = book.add_worksheet(), book.add_format({"num_format": code})
        sheet.write_row("B1", ["arm", "mixed", "partly", "quoted"])
        sheet.write_column("B2", [0, 0.07, 0.12345], percent)
        sheet.write_column("C2", ["none", 0.1, "mail"], percent)
        sheet.write_column("D2", [0.1, 0.2], percent)
        sheet.write("D4", 0.3)
        sheet.write_column("E2", [1, 2, 3], book.add_format({"num_format": '0"%"'}))
    table = read_table(file.getvalue())
    assert table.labels("arm").to_list()[:2] == ["0%", "7%"]
    assert table.column("arm").to_list() == pytest.approx([0, 0.07, 0.12345], rel=1e-14)
    assert table.labels("mixed").to_list() == ["none", "10%", "mail"]
    assert (table.column("partly").to_list(), table.column("quoted").to_list()) == ([0.1, 0.2, 0.3], [1, 2, 3])
