"""What each row of the orders says about money: a sale, a refund or a cancellation."""

import re
from collections.abc import Iterable

import polars as pl

from upliftcore.data.checks.cells import flag_column
from upliftcore.data.exports.choices import ExportChoices
from upliftcore.data.exports.clocks import MOMENT, moments
from upliftcore.errors import InputError
from upliftcore.reading import Kind, Table, label_key, yes_no
from upliftcore.reading.labels import BLANKS

CANCELLED, REFUNDED, REFUND = range(3)
_MEANINGS = {
    CANCELLED: r"(?:order |payment |checkout )?(?:cancell?ed|void(?:ed)?|failed|declined|expired|rejected"
    r"|abandoned|draft|deleted|storniert|annul[ée]e?|annullato|cancelad[oa]|geannuleerd)\b.*",
    REFUNDED: r"(?:fully )?(?:refunded|returned)",  # a sale that was later paid back
    REFUND: r"refund|return|credit note|chargeback",  # the paying back itself
}
MOST_STATUSES = 200
_NO_DISCOUNT = (*BLANKS, "none", "no", "n", "false")
_AMOUNT = pl.col("amount")


def status_meaning(status: str, leave_out: Iterable[str] | None = None) -> int | None:
    """None is a sale. WooCommerce puts "wc-" in front of each status."""
    if label_key(status) in map(label_key, leave_out or ()):
        return CANCELLED
    words = " ".join(re.split(r"[\s_-]+", status.strip().lower().removeprefix("wc-")))
    return next((meaning for meaning, pattern in _MEANINGS.items() if re.fullmatch(pattern, words)), None)


def statuses(text: pl.Series) -> list[str]:
    """The different values of a status column."""
    found = text.unique().drop_nulls().sort()
    if len(found) > MOST_STATUSES:
        raise InputError(
            f'The status has {len(found):,} different values, such as "{found[0]}". Choose another column.'
        )
    return found.to_list()


def column_kinds(glance: Table, choices: ExportChoices) -> dict[str, Kind]:
    """How to read the columns that are not text. A refund or a cancellation may also be a plain yes or no."""
    kinds: dict[str | None, Kind] = {choices.order_date: "date", choices.amount: "number", choices.quantity: "number"}
    either: dict[str | None, Kind] = {choices.refund: "number", choices.cancelled: "date"}
    for name, kind in either.items():
        answers = yes_no(glance.column(name)) if name else None
        if answers is None or (glance.column(str(name)).dtype.is_numeric() and kind == "number" and not answers.any()):
            kinds[name] = kind
    if choices.discount and glance.column(choices.discount).dtype.is_float():
        kinds[choices.discount] = "number"
    return {name: kind for name, kind in kinds.items() if name}


def with_money(
    rows: pl.DataFrame, table: Table, choices: ExportChoices, kinds: dict[str, Kind], seen: set[str]
) -> pl.DataFrame:
    """Add `amount`, which is negative for a refund, and these where the export has them.

    `refund` is what was paid back of a sale, on a day not known. `void_day`, `void_second` and `void_offset` are when
    the row was cancelled. `discounted` is yes or no. The statuses that count as sales are added to `seen`.
    """
    rows = rows.with_columns(amount=table.amounts(str(choices.amount)).cast(pl.Float64))
    if choices.quantity:
        quantity = pl.lit(table.column(choices.quantity))
        rows = _negative(rows.with_columns(amount=_AMOUNT * quantity.abs()), quantity < 0)
    for text in map(table.as_typed, filter(None, (choices.status, choices.other_status))):
        for spelling in statuses(text):
            meaning = status_meaning(spelling, choices.leave_out)
            if meaning == CANCELLED:
                rows = _cancelled(rows, pl.lit(text == spelling), rows)
            elif meaning == REFUNDED:
                rows = _refunded(rows, pl.lit(text == spelling), _AMOUNT)
            elif meaning == REFUND:
                rows = _negative(rows, pl.lit(text == spelling))
            else:
                seen.add(spelling)
    if choices.refund in kinds:
        back = pl.lit(table.column(str(choices.refund)).cast(pl.Float64).abs())
        alone = (_AMOUNT.fill_null(0) == 0) & (back > 0)  # with no sale beside it, the row is the refund itself
        rows = _refunded(rows.with_columns(amount=pl.when(alone).then(-back).otherwise(_AMOUNT)), back > 0, back)
    elif choices.refund:
        rows = _refunded(rows, pl.lit(pl.Series(flag_column(table, choices.refund))), _AMOUNT)
    if choices.cancelled in kinds:
        when = moments(table, str(choices.cancelled), choices.zone)
        rows = _cancelled(rows, pl.lit(when["day"].is_not_null()), when)
    elif choices.cancelled:
        rows = _cancelled(rows, pl.lit(pl.Series(flag_column(table, choices.cancelled))), rows)
    if choices.discount:
        given = table.column(choices.discount)
        if not given.dtype.is_numeric():
            given = given.cast(pl.String)
            given = given.str.contains(r"[\p{L}1-9]") & ~given.str.to_lowercase().is_in(_NO_DISCOUNT)
        rows = rows.with_columns(discounted=(given.cast(pl.Float64) != 0).fill_null(False))
    return rows


def _negative(rows: pl.DataFrame, where: pl.Expr) -> pl.DataFrame:
    return rows.with_columns(amount=pl.when(where).then(-_AMOUNT.abs()).otherwise(_AMOUNT))


def _overlaid(rows: pl.DataFrame, where: pl.Expr, values: dict[str, pl.Expr]) -> pl.DataFrame:
    """Set columns in some rows. What an earlier column said of the other rows stands."""
    return rows.with_columns(
        pl.when(where).then(value).otherwise(pl.col(name) if name in rows else None).alias(name)
        for name, value in values.items()
    )


def _refunded(rows: pl.DataFrame, where: pl.Expr, amount: pl.Expr) -> pl.DataFrame:
    return _overlaid(rows, where & (_AMOUNT > 0), {"refund": amount})


def _cancelled(rows: pl.DataFrame, where: pl.Expr, when: pl.DataFrame) -> pl.DataFrame:
    return _overlaid(rows, where, {f"void_{name}": pl.lit(when[name]) for name in MOMENT})
