"""The result tables, as the dashboard, the terminal and the report all show them."""

from dataclasses import replace
from typing import Any

import polars as pl

from upliftcore.data.checks.health import Check
from upliftcore.decision.segment_value import SegmentValue
from upliftcore.evaluation.comparison import Comparison
from upliftcore.metrics.estimate import Z95
from upliftcore.reading.series import each_column
from upliftcore.report.sheet import Sheet, SheetColumn, amount, count, share, text
from upliftcore.report.units import Unit, Units, percent
from upliftcore.report.words import glossary
from upliftcore.report.words.sentences import capital, model_name, offer_name

_STATUS = {"healthy": "✓ Healthy", "problem": "⚠ Problem", "too little data": "? Too little data"}


def _measured(
    title: str, table: pl.DataFrame, name: str, unit: Unit, help: str = "", stem: str | None = None
) -> SheetColumn:
    """A column with its interval, which is in `{stem}lower` and `{stem}upper`."""
    stem = f"{name}_" if stem is None else stem
    low, high = (table[stem + end].cast(pl.Float64) for end in ("lower", "upper"))
    width = high - low
    scale: Any = width.filter(width > 0).median()
    return amount(title + unit.suffix, table[name], unit, scale and scale / (2 * Z95), help, (low, high))


def _detail(*columns: SheetColumn) -> list[SheetColumn]:
    return [replace(column, detail=True) for column in columns]


def health(checks: list[Check]) -> Sheet:
    """The checks, with what to do about each."""
    return Sheet(
        [
            text("Check", [check.name for check in checks]),
            text("Status", [_STATUS[check.status] for check in checks], tight=True),
            text("Finding", [check.finding for check in checks]),
            text("What to do", [check.advice for check in checks]),
        ]
    )


def leaderboard(comparison: Comparison, top: float, units: Units) -> Sheet:
    """The models, with their uplift in the `top` share of customers."""
    table, stem, unit = comparison.leaderboard_at(top), f"top{100 * top:g}", units.uplift
    columns = [
        text("Model", [model_name(key) for key in table["model"]]),
        text("Standing", table["standing"], glossary.STANDING),
        _measured("Qini area", table, "qini_area", unit, glossary.QINI, "qini_"),
        *_detail(_measured("AUUC", table, "auuc", unit, glossary.AUUC)),
        _measured(
            f"{units.heading()} in the top {percent(top)}",
            table,
            f"uplift_{stem}",
            unit,
            glossary.uplift(units.lower_is_better),
        ),
    ]
    if "pehe" in table.columns:
        scale = table[f"uplift_{stem}_se"].median()
        columns += _detail(
            amount(f"{units.heading('true')} there", table[f"true_{stem}"], unit, scale, glossary.TRUE_UPLIFT),
            amount("Error (PEHE)", table["pehe"], unit, scale, glossary.PEHE, missing="–"),
        )
    return Sheet(columns)


def deciles(table: pl.DataFrame, units: Units) -> Sheet:
    """With its money columns, if the table has them."""
    unit, priced = units.uplift, "profit" in table
    se: Any = table["se"].median()
    plain = glossary.PLAIN_AVOIDED if units.lower_is_better else glossary.PLAIN
    columns = [
        count("Decile", table["decile"], glossary.DECILE),
        *(_decile_verdicts(table) if priced else ()),
        amount(units.heading() + unit.suffix, table["uplift"], unit, se, glossary.uplift(units.lower_is_better)),
        amount("SE", table["se"], unit, se, glossary.SE),
        *(
            amount(title, table[name], units.money, table["profit_se"].median(), help)
            for title, name, help in (
                ("Profit", "profit", "If the whole decile is sent to, scaled to your base."),
                ("Profit so far", "cumulative_profit", "Cumulative, less any fixed cost."),
            )
            if priced
        ),
    ]
    of_the_test = [
        count("Customers", table["customers"], "In the test."),
        *_detail(
            count("Treated", table["treated"], "Got the offer."), count("Control", table["control"], "Got nothing.")
        ),
        amount("Treated mean", table["treated_mean"], unit, se, units.per.capitalize() + "."),
        amount("Control mean", table["control_mean"], unit, se, units.per.capitalize() + "."),
        amount(units.heading("plain"), table["plain_uplift"], unit, se, plain),
    ]
    columns += _detail(*of_the_test) if priced else of_the_test
    for kind, name, help in (
        ("model's", "predicted", glossary.PREDICTED),
        ("true", "true_uplift", glossary.TRUE_UPLIFT),
    ):
        if name in table.columns:
            columns += _detail(amount(units.heading(kind), table[name], unit, se, help))
    columns = [replace(column, missing="–") for column in columns]  # the verdict says "cannot estimate"
    return Sheet(columns, (table["sent"] > 0).to_list() if priced else (), dense=True)


def _decile_verdicts(table: pl.DataFrame) -> list[SheetColumn]:
    verdicts = [
        verdict + {None: "", "possible": "\nsleeping dogs?", "clear": "\nsleeping dogs"}[dogs]
        for verdict, dogs in table.select("verdict", "sleeping_dogs").iter_rows()
    ]
    sent = [
        {0: "no", 1: "yes"}.get(part, f"{percent(part)} of it") + "\ncut-off" * last
        for part, last in table.select("sent", "cut_off").iter_rows()
    ]
    return [text("Send", sent, tight=True), text("Verdict", verdicts, glossary.VERDICT, tight=True)]


def strategies(table: pl.DataFrame, units: Units) -> Sheet:
    """Profit has the digits of the headline, which is the first row."""
    error = next((se for se in table["profit_se"] if se), None)
    extra = f'extra "{units.outcome}"' if units.kind == "money" else "extra conversion"
    per = f"{units.money.exact(1)} of " * (units.kind == "money") + (units.extra if units.lower_is_better else extra)
    typical: Any = table["cost_per_extra"].cast(pl.Float64).min()
    columns = [
        text("Plan", [capital(name) for name in table["strategy"]]),
        count("Sends", table["sends"]),
        amount("Profit", table["profit"], units.money, error, "", (table["profit_lower"], table["profit_upper"])),
        amount("Cost", table["cost"], units.money, min(10, table["cost"].max() or 10)),
        *(
            amount("Side effects", table[name], units.money, error, "The cost of the other outcomes that have a price.")
            for name in {"outcome_costs"} & {*table.columns}
        ),
        _measured(units.extra, table, "extra_outcome", units.total),
        SheetColumn(
            "Return on spend",
            table["return_on_spend"].cast(pl.Float64),
            lambda r: percent(r, 0),
            "Profit divided by cost.",
            missing="–",
            excel="0%",
        ),
        amount(f"Cost per {per}", table["cost_per_extra"], units.money, typical, missing="–"),
    ]
    return Sheet(columns, [True])


def segments(value: SegmentValue, units: Units) -> Sheet:
    """Who is in each, their uplift and, once there are costs, what to send them."""
    table, heading = value.table, units.heading()
    if len(value.offers) > 1:
        heading += f" with {offer_name(value.offer, value.offers)}"
    columns = [
        text("Segment", table["letter"]),
        text("Who", table["group"]),
        count("Customers", table["size"], "Rows of the file, as the SQL counts them. Your base may be another size."),
        share("Share", table["share"]),
        _measured(heading, table, "uplift", units.uplift, glossary.uplift(units.lower_is_better), ""),
    ]
    if value.sends is not None:
        parts = (
            [_part(offer_name(offer, value.offers), size) for offer, size in offers.items()]
            for offers in value.sends.values()
        )
        columns.append(text("Send", ["\n".join(part) or "nothing" for part in parts], tight=True))
        columns.append(text("At current costs", table["verdict"], tight=True))
    return Sheet(columns)


def _part(offer: str, size: float) -> str:
    return offer + ("" if size == 1 else f" to {percent(size)}")


def customer_types(table: pl.DataFrame, units: Units) -> Sheet:
    """Each type's share and measured uplift."""
    table = table.with_columns(pl.col("share").fill_null(0))
    columns = [
        text("Leaning", table["group"]),
        text("Meaning", [glossary.TYPES[name] for name in table["group"]]),
        share("Share", table["share"]),
        _measured(units.heading("measured"), table, "uplift", units.uplift, glossary.uplift(units.lower_is_better), ""),
    ]
    return Sheet(columns)


def gains(table: pl.DataFrame) -> Sheet:
    """Lift, gain and KS by bin."""
    ratio = Unit()
    columns = [
        count("Bin", table["bin"]),
        count("Customers", table["customers"]),
        count("Responders", table["responders"]),
        amount(
            "Lift in the bin",
            table["bin_lift"],
            ratio,
            0.1,
            glossary.LIFT,
            (table["bin_lift_lower"], table["bin_lift_upper"]),
        ),
        share("Gain so far", table["gain"], glossary.GAIN, (table["gain_lower"], table["gain_upper"])),
        amount("Lift so far", table["lift"], ratio, 0.1, glossary.LIFT),
        amount("KS", table["ks"], ratio, 0.01, glossary.KS),
    ]
    return Sheet(columns)


def preview(frame: pl.DataFrame) -> Sheet:
    """The first rows, as plain text with nothing to download: part of a list must not pass for the whole."""
    return Sheet(
        [
            text(name, (one.round_sig_figs(4) if one.dtype.is_float() else one).cast(pl.String), tight=True)
            for name, one in each_column(frame.head(10))
        ]
    )
