"""Puts sends and orders on one clock."""

from datetime import date, timedelta

import polars as pl

from upliftcore.data.exports.choices import AS_WRITTEN
from upliftcore.errors import Question
from upliftcore.reading import Table
from upliftcore.reading.wording import dated

DAY = 86_400
MOMENT = ("day", "second", "offset")
_EPOCH = date(1970, 1, 1)


def day_number(day: date) -> int:
    """Days since 1970, as polars counts them."""
    return (day - _EPOCH).days


def to_date(number: int) -> date:
    """The inverse of `day_number`."""
    return _EPOCH + timedelta(int(number))


def spoken(number: int) -> str:
    """A day as it is written in a sentence."""
    return dated(to_date(number))


def moments(table: Table, name: str, zone: str | None) -> pl.DataFrame:
    """A date column as `day`, `second` and `offset`. With the shop's `zone`, times are moved to it."""
    found = table.clock(name).with_columns(day=table.column(name).to_physical())
    if zone is None:
        return found
    if zone != AS_WRITTEN:
        utc = pl.from_epoch(pl.col("day").cast(pl.Int64) * DAY + pl.col("second") - pl.col("offset"))
        local = utc.dt.replace_time_zone("UTC").dt.convert_time_zone(zone).dt.replace_time_zone(None).dt.epoch("s")
        found = found.with_columns(day=pl.coalesce(local // DAY, "day"), second=pl.coalesce(local % DAY, "second"))
    return found.with_columns(offset=None).cast(pl.Int32)


def days_after_send(prefix: str = "") -> pl.Expr:
    """Whole days from the send to a moment, rounded down: history is below 0, and the outcome starts at 0.

    A moment with no time goes by its date alone, so on the day of the send it is never history.
    """
    shift = (pl.col("send_offset") - pl.col(f"{prefix}offset")).fill_null(0)
    within_day = (pl.col(f"{prefix}second") + shift - pl.col("send_second").fill_null(0)) // DAY
    return pl.col(f"{prefix}day") - pl.col("send_day") + within_day.fill_null(0)


def zone_kinds(moment: pl.DataFrame) -> set[bool]:
    """Whether the times have zones: True, False, both, or neither where there are no times."""
    timed, zoned = moment["second"].count(), moment["offset"].count()
    return ({True} if zoned else set()) | ({False} if timed > zoned else set())


def ask_for_zone(sends: set[bool], orders: set[bool]) -> None:
    """An hour's error would turn the first orders that a send brings into history."""
    if sends and orders and len(sends | orders) > 1:
        raise Question(
            "Some of the send and order times have a time zone, and some have none. Which zone are those without one "
            'in? Any name such as "Europe/Berlin" will do.',
            option="zone",
            choices={"The same as the others": AS_WRITTEN, "UTC": "UTC"},
        )
