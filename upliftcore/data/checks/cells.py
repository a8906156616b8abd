"""What a column's cells must hold to be used: numbers, or yes and no, and no code for "not known"."""

import numpy as np
import polars as pl

from upliftcore.arrays import Bools, Floats, Ints
from upliftcore.errors import InputError
from upliftcore.reading import Table, yes_no
from upliftcore.reading.wording import counted

_CODES = (-99, -999, -9999, -99999, -999999, 9999, 99999, 999999, 9999999)


def missing_code(column: pl.Series) -> int | None:
    """A value such as -999 that comes more than once, and lies far beyond all the column's other values."""
    if not column.dtype.is_numeric():
        return None
    extremes = column.min(), column.max()
    for code in _CODES:
        if code in extremes:
            others = column.filter(column != code).cast(pl.Float64).to_numpy()
            if len(others) and column.count() - len(others) > 1 and (others / code).max() < 0.5:
                return code
    return None


def take_rows(column: pl.Series, rows: Ints) -> pl.Series:
    """With no copy if they are all its rows."""
    return column if len(rows) == len(column) else column.gather(rows)


def number_column(table: Table, name: str, rows: Ints) -> Floats:
    """A column that must have a number in each of these rows."""
    column = take_rows(table.amounts(name), rows)
    if not column.dtype.is_numeric():
        raise InputError(
            f'Column "{name}" must hold numbers, but holds "{column.drop_nulls().first()!s}". Choose another.'
        )
    if column.has_nulls():
        row = table.row_number(int(rows[column.is_null().arg_max() or 0]))
        raise InputError(
            f'Column "{name}" is blank in {counted(column.null_count(), "row")}, the first in row {row}. Fill them in.'
        )
    return column.cast(pl.Float64).to_numpy()


def flag_column(table: Table, name: str) -> Bools:
    """A yes/no column, in which blank means no."""
    column = table.column(name)
    answers = yes_no(column)
    if column.null_count() == len(column):
        return np.zeros(len(column), dtype=bool)
    if answers is None:
        odd = next(
            value for value in column.drop_nulls().unique(maintain_order=True) if yes_no(pl.Series([value])) is None
        )
        row = table.row_number((column == odd).arg_max() or 0)
        raise InputError(f'Column "{name}" must be yes, no or blank, but row {row} holds "{odd}". Correct those cells.')
    return answers.fill_null(False).to_numpy()
