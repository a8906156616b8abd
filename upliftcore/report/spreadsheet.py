"""CSV and Excel files in which text stays text."""

import codecs
import io
import textwrap
import zipfile
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import IO, Any

import polars as pl

from upliftcore.errors import InputError
from upliftcore.reading.series import each_column
from upliftcore.report.sheet import Sheet, SheetColumn

EXCEL_ROWS = 1_048_575
_WIDEST, _UPRIGHT = 60, 88  # characters: in a column, and across an upright page
_LINE = 15  # points
_PIECE = 2**24
_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_HARMLESS = r"^\s*[+-]([\d ().\-/]*|[\w.\-]+)$"  # a phone number, a signed number or a key: none can call a function


def _as_text(column: pl.Series) -> pl.Series:
    """A leading apostrophe is a spreadsheet's sign for text."""
    risky = column.str.contains(_FORMULA)
    if not risky.any():
        return column
    return ("'" + column).zip_with(risky & ~column.str.contains(_HARMLESS), column)


def write_csv(frames: Iterable[pl.DataFrame], file: IO[bytes]) -> None:
    """UTF-8, with a byte-order mark only beyond ASCII: Excel needs it then, and some CRMs trip on it.

    The file must be new, and open for reading too.
    """
    marked = False
    for i, frame in enumerate(frames):
        safe = pl.DataFrame(
            {name: _as_text(one) if one.dtype == pl.String else one for name, one in each_column(frame)}
        )
        safe.columns = _as_text(pl.Series(frame.columns)).to_list()
        safe.write_csv(buffer := io.BytesIO(), include_header=not i)
        data = buffer.getvalue()
        if not marked and not data.isascii():
            _put_first(codecs.BOM_UTF8, file)
            marked = True
        file.write(data)


def _put_first(data: bytes, file: IO[bytes]) -> None:
    """Moves along what has been written, a piece at a time from its end."""
    for start in reversed(range(0, end := file.tell(), _PIECE)):
        file.seek(start)
        piece = file.read(min(_PIECE, end - start))
        file.seek(start + len(data))
        file.write(piece)
    file.seek(0)
    file.write(data)
    file.seek(0, io.SEEK_END)


def csv_bytes(frame: pl.DataFrame) -> bytes:
    """The same bytes as in a file on disk."""
    write_csv([frame], buffer := io.BytesIO())
    return buffer.getvalue()


def csv_zip_bytes(files: Mapping[str, pl.DataFrame]) -> bytes:
    """Several CSV files as one download."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, frame in files.items():
            archive.writestr(name, csv_bytes(frame))
    return buffer.getvalue()


def excel_bytes(sheets: Mapping[str, Sheet | pl.DataFrame]) -> bytes:
    """A workbook, each sheet of which prints one page wide."""
    from xlsxwriter import Workbook

    tables = {title: _columns(table) for title, table in sheets.items()}
    if (rows := max(len(columns[0].values) for columns in tables.values())) > EXCEL_ROWS:
        raise InputError(f"An Excel sheet holds {EXCEL_ROWS:,} rows, and this list has {rows:,}. Use CSV.")
    buffer = io.BytesIO()
    with Workbook(buffer, {"in_memory": True, "nan_inf_to_errors": True}) as book:
        for title, columns in tables.items():
            sheet = book.add_worksheet(title)
            widths = [_write_column(book, sheet, j, column) for j, column in enumerate(columns)]
            if isinstance(sheets[title], Sheet):
                _fit_rows(sheet, columns, widths)
            sheet.freeze_panes(1, 0)
            sheet.repeat_rows(0)
            sheet.fit_to_pages(1, 0)
            sheet.set_margins(left=0.4, right=0.4)
            sheet.set_header("&L&A&RPage &P of &N")
            if sum(widths) > _UPRIGHT:
                sheet.set_landscape()
    return buffer.getvalue()


def _columns(table: Sheet | pl.DataFrame) -> list[SheetColumn]:
    if isinstance(table, pl.DataFrame):
        return [SheetColumn(name, values) for name, values in each_column(table)]
    named = (one if one.suffix in one.title else replace(one, title=one.title + one.suffix) for one in table.columns)
    return [part for column in named for part in column.spread()]


def _write_column(book: Any, sheet: Any, j: int, column: SheetColumn) -> int:
    """Returns its width, in characters."""
    is_text = column.values.dtype == pl.String
    cells = [(column.show or str)(value) for value in column.values.head(200).drop_nulls()]
    lines = [line for cell in cells for line in cell.splitlines()] if is_text or column.show else ["0" * 10]
    width = min(_WIDEST, max([6, *map(len, [*lines, *column.title.split()])]) + 1)
    place = {"valign": "top", "align": "left" if is_text else "right", "indent": 1}
    heading = book.add_format(place | {"bold": True, "text_wrap": True, "bottom": 1, "bg_color": "#E8F1FA"})
    sheet.set_column(j, j, width + 2, book.add_format(place | {"text_wrap": is_text, "num_format": column.excel}))
    sheet.write_string(0, j, column.title, heading)
    write = sheet.write_string if is_text else sheet.write_number  # `write` would guess at formulas
    own = [book.add_format(place | {"num_format": row.excel}) for row in column.rows]
    for i, value in enumerate(column.values.to_list()):
        if value is not None:
            write(i + 1, j, value, own[i] if own else None)
    return width


def _fit_rows(sheet: Any, columns: list[SheetColumn], widths: list[int]) -> None:
    """Not every spreadsheet program makes a row tall enough for its wrapped text."""
    for i, row in enumerate(zip(*([column.title, *column.values] for column in columns), strict=True)):
        texts = [(cell, width) for cell, width in zip(row, widths, strict=True) if isinstance(cell, str)]
        lines = [sum(len(textwrap.wrap(line, width)) for line in cell.splitlines()) for cell, width in texts]
        sheet.set_row(i, 3 + _LINE * max([1, *lines]))
