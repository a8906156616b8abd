"""Decides whether a column holds numbers, dates or text, and converts it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import polars as pl

from upliftcore.errors import InputError, Question
from upliftcore.reading.cells import dates, numbers
from upliftcore.reading.labels import BLANKS, answers
from upliftcore.reading.table import Kind, UnusableTypeError
from upliftcore.reading.wording import counted, quoted

UNSAVED = "(a formula with no saved value)"  # stands in such a cell of a workbook

_STRAY_SHARE = 0.05  # up to this share of words among numbers are slips, however few the different numbers
_MOST_CATEGORIES = 20  # more different numbers than this are quantities, however many words stand among them
_SAMPLE = 500
_FEW_LABELS = 8  # counting each of these is quicker than stripping every cell

# A style is the decimal mark of a number column, or whether the day comes first in a date column.
Style = str | bool
_STYLES: dict[Kind, tuple[Style, Style]] = {"number": (".", ","), "date": (True, False)}
_STYLE_NOTES: dict[Style, str] = {
    ",": "Read {} with a decimal comma",
    True: "Read {} as dates with the day first",
    False: "Read {} as dates with the month first",
}


@dataclass(frozen=True)
class ConvertedColumn:
    """A column as numbers, dates or text, with how it was written and what was changed."""

    values: pl.Series
    kind: Kind
    style: Style | None = None  # None where the values read the same in either style
    unit: str | None = None
    problem: InputError | None = None
    changes: Counter[str] = field(default_factory=Counter)  # cells by sentence, with {} for their count
    strays: int = 0  # how many cells the problem is about, if taking them as blank would end it
    doubt: Question | None = None  # what would have been asked, had other columns not shown a decimal mark


@dataclass(frozen=True)
class RawColumn:
    """A column as the file has it, with what is needed to point at one of its cells."""

    name: str
    values: pl.Series
    rows: pl.Series

    def problem(self, bad: pl.Series, what: str, fix: str = "Correct or empty {}.") -> InputError | None:
        """The error about the cells marked `bad`, which should each have been `what`."""
        found = bad.arg_true()
        if found.is_empty():
            return None
        place = f"in row {self.rows[found[0]]}: {quoted(self.values[found[0]])}"
        if len(found) == 1:
            finding, cells = f"1 value that is not a {what.format('')}, {place}", "that cell"
        else:
            finding, cells = f"{len(found):,} values that are not {what.format('s')}, the first {place}", "those cells"
        return InputError(f"Column {quoted(self.name)} has {finding}. {fix.format(cells)}")

    def unreadable(self) -> InputError | None:
        """The error, if the file holds neither a number, a date nor a text for some cells."""
        if _is_opaque(self.values):
            return UnusableTypeError(
                f"Column {quoted(self.name)} holds {self.values.dtype.base_type()} values, not numbers, dates or text. "
                "Leave it out, or give each value a column of its own."
            )
        if self.values.dtype == pl.String and len(unsaved := (self.values == UNSAVED).arg_true()):
            return InputError(
                f"Column {quoted(self.name)} has {counted(len(unsaved), 'formula')} with no saved value, from row "
                f"{self.rows[unsaved[0]]}. Open the workbook in Excel and save it, so that the values are stored."
            )
        return None


def _is_opaque(values: pl.Series) -> bool:
    return values.dtype.is_nested() or values.dtype in (pl.Object, pl.Binary)


def as_text(values: pl.Series) -> pl.Series:
    """Values of any type as they would be written down."""
    if _is_opaque(values):
        return pl.repeat(None, len(values), dtype=pl.String, eager=True)
    if values.dtype == pl.Duration:
        return values.dt.to_string("polars")
    text = (values.fill_nan(None) if values.dtype.is_float() else values).cast(pl.String)
    has_decimals = values.dtype.is_float() or values.dtype.is_decimal()
    return text.str.replace(r"\.0+$|(\.\d*[1-9])0+$", "${1}") if has_decimals else text  # the ID 1001.00 is 1001


def convert(cells: RawColumn, kind: Kind | None, styles: Mapping[Kind, Style | None]) -> ConvertedColumn:
    """Convert to `kind`, or to the kind that the values have. `styles` settles what the values leave open."""
    values = cells.values
    if problem := cells.unreadable():
        known = as_text(values).replace(UNSAVED, None)
        return replace(convert(replace(cells, values=known), kind, styles), problem=problem, strays=0)
    if values.dtype == pl.Boolean and kind != "number":
        cells = replace(cells, values=values.replace_strict({True: "Yes", False: "No"}, return_dtype=pl.String))
    elif values.dtype in (pl.Date, pl.Datetime) and kind in (None, "date"):
        return ConvertedColumn(values.dt.date(), "date")
    elif kind in (None, "number") and (column := _stored_numbers(cells, forced=kind is not None)):
        return column
    cells = replace(cells, values=as_text(cells.values))

    if kind in (None, "number") and (kind or cells.values.count()):
        quick = numbers.plain(cells.values)
        if quick is not None:
            return ConvertedColumn(quick, "number", style="." if quick.dtype.is_float() else None)
    if kind in (None, "date") and (days := dates.plain(cells.values)) is not None:
        return ConvertedColumn(days, "date")
    text = _stripped(cells.values)
    if kind is None and (meanings := answers(text)) and any(spelling[0].isalpha() for spelling in meanings):
        return _answers(text, meanings)
    candidates = [kind] if kind else _likely_kinds(text)
    parsed = (_parse(replace(cells, values=text), each, styles, forced=kind is not None) for each in candidates)
    return next(filter(None, parsed), ConvertedColumn(text, "text"))


def _stored_numbers(cells: RawColumn, *, forced: bool) -> ConvertedColumn | None:
    values = cells.values
    if values.dtype == pl.Duration:
        values = values.dt.total_milliseconds() / 86_400_000
        return ConvertedColumn(values, "number", changes=Counter({"Read {} of elapsed time as days": values.count()}))
    if isinstance(values.dtype, pl.Decimal) and not values.dtype.scale:
        values = values.cast(pl.Int128)
    if values.dtype.is_integer() or values.dtype == pl.Boolean:
        if not numbers.too_long(values):
            return ConvertedColumn(values.cast(pl.Int64), "number")
        if not forced:
            return None
    if not values.dtype.is_numeric():
        return None
    values = values.cast(pl.Float64)
    if (finite := values.is_finite()).all():
        return ConvertedColumn(values, "number")
    infinite = values.is_infinite()
    problem = cells.problem(infinite, "number{}")
    return ConvertedColumn(values.set(~finite, None), "number", problem=problem, strays=int(infinite.sum()))


def _stripped(text: pl.Series) -> pl.Series:
    # Most columns need no change, and then share their memory with the text as typed.
    seen = text.head(200).unique().drop_nulls()
    tidy = len(seen) <= _FEW_LABELS and all(label and label == label.strip() for label in seen)
    if tidy and sum(int((text == label).sum()) for label in seen) == text.count():
        return text
    stripped = text.str.strip_chars()
    if (empty := stripped == "").any():
        return stripped.set(empty, None)
    return text if stripped.equals(text) else stripped


def _answers(text: pl.Series, meanings: dict[str, bool]) -> ConvertedColumn:
    if len(meanings) == len(set(meanings.values())):
        return ConvertedColumn(text, "text")
    merged = text.replace({spelling: "Yes" if yes else "No" for spelling, yes in meanings.items()})
    return ConvertedColumn(merged, "text", changes=Counter({"Respelled {} as Yes or No": int((merged != text).sum())}))


def _likely_kinds(text: pl.Series) -> list[Kind]:
    """The kinds worth trying on the whole column, judged by values spread over its length."""
    filled = text.drop_nulls()
    sample = filled.gather_every(len(filled) // _SAMPLE + 1)
    sample = sample.filter(~sample.str.to_lowercase().is_in(BLANKS))
    if sample.is_empty():
        return ["number", "date"] if len(filled) > _SAMPLE else []
    shapes: dict[Kind, str] = {"number": r"^\D{0,5}\d[\d\W]*(?:[eE][-+]?\d+)?\D{0,5}$", "date": r"\d\D+\d\d"}
    return [kind for kind, shape in shapes.items() if sample.str.contains(shape).sum() * 3 >= len(sample)]


def _parse(
    cells: RawColumn, kind: Kind, styles: Mapping[Kind, Style | None], *, forced: bool
) -> ConvertedColumn | None:
    """Read each different spelling once. Gives None if the column is not of this kind after all."""
    if kind == "text":
        return None
    counts = cells.values.alias("text").drop_nulls().value_counts()
    blank = counts["text"].str.to_lowercase().is_in(BLANKS)
    text, count = counts.filter(~blank)

    def total(marked: pl.Series) -> int:
        return int(count.filter(marked).sum())

    def where(marked: pl.Series) -> pl.Series:
        return cells.values.is_in(text.filter(marked).implode())

    first, second = (numbers if kind == "number" else dates).readings(text)
    readable = first.is_not_null() | second.is_not_null()
    if not forced and not _fits(text, count, readable):
        return None
    has_codes = kind == "number" and not forced and text.str.contains(numbers.CODE).any()
    if has_codes and 2 * total(text.str.contains(numbers.FRACTION)) <= total(text.str.contains(numbers.CODE)):
        kept = Counter({"Kept {} as text, since they look like codes (007, +4915…)": cells.values.count()})
        return ConvertedColumn(cells.values, "text", changes=kept)

    # Values that can be read in only one style show which style the column has.
    votes = total(readable & second.is_null()), total(readable & first.is_null())
    unclear = (first != second).fill_null(False)
    style = _STYLES[kind][votes[1] > votes[0]] if any(votes) else styles.get(kind) if unclear.any() else None
    read = second if style == _STYLES[kind][1] else first
    problem: InputError | None = None
    strays = 0
    if style is None and unclear.any():
        index = where(unclear).arg_true()[0]
        position = (text == cells.values[index]).arg_true()[0]
        problem = _question(cells, index, kind, first[position], second[position])
        read = read.set(unclear, None)
    elif (misfits := read.is_null() & readable).any():
        problem = cells.problem(where(misfits), f"{kind}{{}} written like the rest")
    elif strays := total(~readable):
        problem = cells.problem(where(~readable), f"{kind}{{}}")

    changes = Counter({"Read {} such as NA or NULL as blank": int(counts["count"].filter(blank).sum())})
    if style in _STYLE_NOTES:
        changes[_STYLE_NOTES[style]] = total(read.is_not_null())
    unit = None
    if kind == "number":
        units = numbers.units(text).set(read.is_null(), None)
        unit = max(units.drop_nulls().unique().sort(), key=lambda each: total(units == each), default=None)
        # A bare 15 among percentages could be 15% or 1,500%. Among amounts it is just an amount.
        odd = units.ne_missing(unit) & (read != 0) if unit == "%" else units.ne_missing(unit) & units.is_not_null()
        if odd.any():
            mixed = cells.problem(where(odd), f"number{{}} in {unit}", "Use one unit for the column.")
            problem, strays = problem if problem and not strays else mixed, 0
            read = read.set(odd.fill_null(False), None)
        formatted = text.cast(pl.Float64, strict=False).ne_missing(read) & read.is_not_null()
        like = "such as $1,200" if unit in (None, "$") else f"in {unit}"
        note = "Read {} in percent as shares (15% is 0.15)" if unit == "%" else f"Read {{}} {like} as numbers"
        changes[note] = total(formatted) if unit or style != "," else 0
        if style is None and unit != "%" and ((read % 1 == 0) & (read.abs() < 2**53)).all():
            read = read.cast(pl.Int64)
    elif len(text) and dates.year_may_be_first(text):
        problem = cells.problem(where(readable), "date{} with a clear year", "Write the years with four digits.")
        read, strays = read.clear(len(read)), 0
    else:
        years = f"Read {{}} with two-digit years as {dates.FIRST_SHORT_YEAR} to {dates.FIRST_SHORT_YEAR + 99}"
        changes[years] = total(text.str.contains(dates.SHORT_YEAR))
    values = cells.values.replace_strict(text, read, default=None, return_dtype=read.dtype).cast(read.dtype)
    return ConvertedColumn(values, kind, style, unit, problem, +changes, strays)


def _fits(text: pl.Series, count: pl.Series, readable: pl.Series) -> bool:
    """Whether the values that cannot be read are slips, and not categories."""
    good, bad = int(count.filter(readable).sum()), int(count.filter(~readable).sum())
    if good < max(bad, 1):
        return False
    different = int(readable.sum())
    if bad and different <= _MOST_CATEGORIES and text.filter(~readable).str.contains(numbers.BAND).any():
        return False
    return bad <= max(1, _STRAY_SHARE * (good + bad)) or different > min(_MOST_CATEGORIES, good / 2)


def _question(cells: RawColumn, index: int, kind: Kind, first: object, second: object) -> Question:
    found = f"Column {quoted(cells.name)} has {quoted(cells.values[index])} in row {cells.rows[index]}."
    if kind == "number":
        marks = {f"Decimal point, so it is {first:.12g}": ".", f"Decimal comma, so it is {second:.12g}": ","}
        return Question(f"{found} Which mark comes before the decimals?", option="decimal", choices=marks)
    orders = {f"Day first, so it is {first:%d %B %Y}": True, f"Month first, so it is {second:%d %B %Y}": False}
    return Question(f"{found} Does the day or the month come first?", option="day_first", choices=orders)
