import io
import re
from dataclasses import replace
from datetime import date

import openpyxl
import polars as pl
import pytest

import upliftcore as uc
from tests.support import fitted, with_ids
from upliftcore.report.spreadsheet import csv_bytes, excel_bytes
from upliftcore.report.units import Unit, money, percent
from upliftcore.report.words import money_sentences

RISKY = ["=SUM(A1)", "@x", "+cmd|' /C calc'!A0", "-2+3", " =1", "{=1}"]
IDS = ["007", "+4915100000", "+49 151 000-00", "-aB_9", "12345678901234567890123"]


def test_text_stays_text_in_csv():
    back = pl.read_csv(csv_bytes(pl.DataFrame({"=head": RISKY[:5] + IDS})), infer_schema=False)
    assert back.to_dict(as_series=False) == {"'=head": [f"'{text}" for text in RISKY[:5]] + IDS}


def test_text_stays_text_in_excel():
    sheet = openpyxl.load_workbook(io.BytesIO(excel_bytes({"List": pl.DataFrame({"=head": RISKY + IDS})}))).active
    assert [(cell.value, cell.data_type) for cell in sheet["A"]] == [(text, "s") for text in ["=head", *RISKY, *IDS]]


@pytest.mark.parametrize(
    ("unit", "value", "se", "shown"),
    [
        (money("$"), 68_745.9, 3511, "$68,700"),
        (money("€"), -17.754, 0.62, "−€17.75"),
        (money("CHF"), 17.754, 3.1, "CHF 17.75"),
        (Unit(suffix=" per 100", factor=100), 0.045233, 0.0032, "4.52 per 100"),
        (money("$"), -0.2, 3511, "$0"),
        (Unit(), float("nan"), float("nan"), "cannot estimate"),
    ],
)
def test_digits_follow_the_error(unit, value, se, shown):
    assert unit.show(uc.Estimate.of(value, se)) == shown


def test_exact_figures_and_shares():
    assert [money("$").exact(value) for value in (5, 50 / 3, 0.15, 0.005, 2.5)] == [
        "$5",
        "$16.67",
        "$0.15",
        "$0.005",
        "$2.50",
    ]
    assert [percent(share) for share in (0, 0.003, 0.555, 0.998, 1)] == ["0%", "0.3%", "56%", "99.8%", "100%"]


def test_an_interval_that_includes_zero_is_too_close_to_call():
    comparison = fitted("flat", 4000)
    chosen = uc.recommend(comparison, uc.Economics(0.3, 0.3 * comparison.effect.value - 0.2))
    assert "too close to call" in money_sentences.decision(chosen)


@pytest.fixture(scope="module")
def report():
    frame = with_ids(uc.simulate("coupon", 4000)).rename({"outcome": "</script><b>$x$", "past_spend": "=<i>past"})
    frame = frame.with_columns(pl.format("secret-{}", "customer_id").alias("customer_id"))
    campaign = uc.load_campaign(frame, outcome="</script><b>$x$")
    return uc.Report(uc.recommend(uc.compare_models(campaign, ["auto"], seed=3), uc.Economics(0.3, 5)))


def test_the_report_stands_alone_and_holds_no_customers(report):
    page = report.html()
    body = page[page.index("<body>") :]
    assert report.campaign.trial.table.digest in body
    parts = ["Send to the top", "Assumptions", "Who responds", "Appendix", "Can the test be trusted"]
    assert sorted(parts, key=body.index) == parts
    assert not re.search(r"secret-|<b>|<i>|src=|href=", body)
    assert "&lt;/script&gt;&lt;b&gt;$x$" in body


def test_the_workbook_has_the_tables(report):
    book = openpyxl.load_workbook(io.BytesIO(report.workbook()))
    assert {"Summary", "Checks", "Leaderboard", "Deciles", "Segments", "To reproduce"} <= set(book.sheetnames)
    assert [cell.value for cell in book["Deciles"]["D"][1:]] == report.decision.deciles["uplift"].round(2).to_list()
    assert all(cell.data_type != "f" for sheet in book for row in sheet for cell in row)


def test_the_title_and_note_stay_text(report):
    signed = replace(report, title="=A1 & <b>Q3</b>", note="=1+1\n\n<i>mine</i> {{ 7 * 7 }}")
    page = signed.html()
    assert "<title>=A1 &amp; &lt;b&gt;Q3&lt;/b&gt;</title>" in page
    assert "&lt;i&gt;mine&lt;/i&gt; {{ 7 * 7 }}" in page
    assert f"{date.today():%B %Y}</time>" in page
    cells = {
        cell.value: cell.data_type for cell in openpyxl.load_workbook(io.BytesIO(signed.workbook()))["Summary"]["B"]
    }
    assert cells[signed.title] == cells["=1+1"] == cells["<i>mine</i> {{ 7 * 7 }}"] == "s"


def test_the_report_has_one_figure_for_the_overall_effect(report):
    raised = re.search(r"by \$([\d.]+) a customer", report.overview[0])[1]
    assert f"against ${raised} for everyone" in report.who_responds[0]
    total = uc.strategies(report.decision).filter(strategy="everyone")["extra_outcome"].item()
    assert total / report.decision.base == pytest.approx(float(raised), abs=0.005)


def test_who_responds_is_about_the_offer_that_most_get():
    comparison = uc.compare_offers(uc.load_campaign(uc.simulate("two_offers", 3000)))
    for cheap, dear in (comparison.offers, comparison.offers[::-1]):
        report = uc.Report(uc.allocate(comparison, {cheap: uc.Economics(0.3, 0.5), dear: uc.Economics(0.3, 90)}))
        assert report.who_responds[0] == f'This is about one offer, "{cheap}".'
        assert report.segments.comparison.offers == (cheap,)


def test_the_workbook_has_formats_and_prints_one_page_wide(report):
    book = openpyxl.load_workbook(io.BytesIO(report.workbook()))
    formats = {title.value: cell.number_format for title, cell in zip(*book["Strategies"][1:2], strict=True)}
    assert formats["Profit"] == formats["Profit (95% low)"] == r"\$#,##0;-\$#,##0"
    assert (formats["Sends"], formats["Return on spend"]) == ("#,##0", "0%")
    assert book["Summary"]["B3"].alignment.wrap_text
    assert book["Summary"].row_dimensions[3].height > 30
    for sheet in book:
        assert (sheet.sheet_properties.pageSetUpPr.fitToPage, sheet.page_setup.fitToHeight) == (True, 0)


def test_each_outcome_has_its_own_format_and_plain_differences_are_in_the_appendix():
    frame = uc.simulate("coupon", 2000).with_columns(unsubscribed=pl.int_range(2000) % 20 == 0)
    comparison = uc.compare_models(uc.load_campaign(frame, other_outcomes=["unsubscribed"]), ["auto"])
    report = uc.Report(uc.recommend(comparison, uc.Economics(0.3, 5)))
    _, spend, rate = openpyxl.load_workbook(io.BytesIO(report.workbook()))["Offers and outcomes"]["D"]
    assert (spend.number_format[:3], rate.number_format[:6]) == (r"\$#", "#,##0.")
    page, parts = report.html(), [">Who responds<", ">Side effects<", ">Appendix<", ">Offers and outcomes<"]
    assert sorted(parts, key=page.index) == parts
    assert page.count('<table class="uc-table') == len(report.sheets)
