"""Rules as SQL that picks the same customers whatever types the warehouse gives the file's columns.

A file cannot show whether `true` was a BOOLEAN or text, or `30%` a number or text. So labels are compared as text, and
formatted numbers and dates are read in a way that leaves real ones as they are.
"""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal

import polars as pl
from sqlglot import exp

from upliftcore.errors import InputError
from upliftcore.explain.exported import DateFormat, ExportedColumn, NumberFormat
from upliftcore.explain.grouping import show_edge
from upliftcore.explain.rules import Clause, Labels, Range

Dialect = Literal["standard", "snowflake", "bigquery", "mysql", "databricks", "redshift", "tsql"]
DIALECTS: dict[Dialect, str] = {
    "standard": "PostgreSQL, DuckDB, SQLite",
    "snowflake": "Snowflake",
    "bigquery": "BigQuery",
    "mysql": "MySQL, MariaDB",
    "databricks": "Databricks",
    "redshift": "Redshift",
    "tsql": "SQL Server",
}
_BOOLEAN_AS_TEXT = {True: ("true", "1"), False: ("false", "0")}
_NAN_AS_TEXT = ("NaN", "nan")


def case_sql(
    rules: Mapping[str, Sequence[Clause]],
    columns: Mapping[str, ExportedColumn],
    dialect: Dialect,
    outside: Sequence[tuple[ExportedColumn, Labels]] = (),
) -> str:
    """A CASE expression that names the rule that each customer meets. It is NULL for any who meet one of `outside`."""
    if dialect not in DIALECTS:
        raise InputError(f"There is no SQL dialect {dialect!r}. Choose one of: {', '.join(DIALECTS)}.")
    if not rules:
        return "NULL"

    def written(expression: exp.Expr) -> str:
        # Not PostgreSQL's own dialect, whose TRIM and SUBSTRING are not SQLite's.
        return expression.sql(None if dialect == "standard" else dialect)

    lines = [f"  -- {' '.join(note.split())}" for column in columns.values() for note in _notes(column)]
    for column, labels in outside:
        lines.append(
            f"  WHEN {written(_ColumnSql(column, dialect).meets(labels))}\n  THEN NULL  -- outside the audience"
        )
    for name, rule in rules.items():
        tests = (written(_ColumnSql(columns[one.feature], dialect).meets(one)) for one in rule)
        lines.append("  WHEN " + "\n   AND ".join(tests) + f"\n  THEN {written(exp.Literal.string(name))}")
    return "\n".join(["CASE", *lines, "END"])


def _notes(column: ExportedColumn) -> Iterator[str]:
    if column.formatted.is_empty():
        return
    example = min(column.formatted)
    value = column.values.filter(column.spellings == example)[0]
    kind, shown = ("date", value) if column.values.dtype == pl.Date else ("number", f"{value:.12g}")
    needs = f"It may be stored as that text or as a {kind}" if column.format else f"It must be stored as a {kind}"
    yield f'In "{column.name}", the file\'s "{example}" is {shown}. {needs}.'


class _ColumnSql:
    """Expressions about one column. Each is built afresh, since a node belongs to one tree."""

    def __init__(self, column: ExportedColumn, dialect: Dialect) -> None:
        self.column, self.dialect = column, dialect

    def meets(self, condition: Clause) -> exp.Expr:
        test = self._labels(condition) if isinstance(condition, Labels) else self._range(condition)
        return exp.paren(test) if isinstance(test, exp.Or) else test

    def _labels(self, condition: Labels) -> exp.Expr:
        column = self.column
        listed = set(column.spellings.filter(column.values.is_in(list(condition.labels))))
        if self.dialect == "redshift" and column.answers.keys() >= set(column.spellings) - {""}:
            # It cannot cast a BOOLEAN to text, but takes every spelling of yes and no as one.
            inside = self._among(self._name(), set(column.spellings.filter(condition.holds(column.values))) - {""})
            return exp.or_(inside, self._name().is_(exp.null())) if condition.blank else inside
        listed |= {text for one in listed & column.answers.keys() for text in _BOOLEAN_AS_TEXT[column.answers[one]]}
        if condition.blank != condition.negated:
            listed |= column.blanks
        text = self._text()
        # These two would otherwise take "gold" for "Gold".
        if self.dialect == "mysql":
            text = exp.cast(text, "BINARY")
        elif self.dialect == "tsql":
            text = exp.Collate(this=text, expression=exp.var("Latin1_General_BIN2"))
        inside = self._among(text, listed)
        return exp.not_(inside) if condition.negated else inside

    def _range(self, condition: Range) -> exp.Expr:
        if condition.low >= condition.high:
            return self._blank()
        tests: list[exp.Expr] = []
        is_date = self.column.values.dtype == pl.Date
        signs = (exp.GTE, exp.LT) if is_date else (exp.GT, exp.LTE)
        for sign, edge in zip(signs, (condition.low, condition.high), strict=True):
            if math.isfinite(edge):
                # A date is held against the next midnight, which suits timestamps too.
                bound = show_edge(edge + 1 if is_date else self.column.cut(edge), is_date)
                tests.append(sign(this=self._value(), expression=exp.Literal(this=bound, is_string=is_date)))
        if not tests or (self.column.values.has_nulls() and not condition.blank):
            tests.append(exp.not_(self._blank()))
        return exp.or_(exp.and_(*tests), self._blank()) if condition.blank else exp.and_(*tests)

    def _name(self) -> exp.Expr:
        name = self.column.name
        # Snowflake keeps unquoted names in capitals, and its clients often show those in lower case.
        if self.dialect == "snowflake" and re.fullmatch(r"[a-z_][a-z0-9_$]*", name):
            name = name.upper()
        return exp.column(name, quoted=True)

    def _string(self, text: str) -> exp.Expr:
        return exp.National(this=text) if self.dialect == "tsql" and not text.isascii() else exp.Literal.string(text)

    def _among(self, value: exp.Expr, spellings: Iterable[str]) -> exp.Expr:
        listed = [self._string(one) for one in sorted(spellings)]
        return value.isin(*listed) if listed else exp.convert(1).eq(0)

    def _text(self) -> exp.Expr:
        """The column as the file spells it, and never NULL."""
        text = exp.cast(self._name(), "NVARCHAR(4000)" if self.dialect == "tsql" else "TEXT")
        return exp.Coalesce(this=exp.Trim(this=text), expressions=[self._string(self.column.null_spelling)])

    def _blank(self) -> exp.Expr:
        if not self.column.values.has_nulls():
            return self._name().is_(exp.null())
        not_a_number = () if self.column.values.dtype == pl.Date else _NAN_AS_TEXT
        return self._among(self._text(), {*self.column.blanks, *not_a_number})

    def _value(self) -> exp.Expr:
        match self.column.format:
            case NumberFormat() as numbers:
                return self._number(numbers)
            case DateFormat() as dates:
                return self._iso_date(dates)
        return self._unless_blank(exp.cast(self._name(), "INT")) if self.column.is_flag else self._name()

    def _unless_blank(self, cast: exp.Expr) -> exp.Expr:
        """A cast that fails on a blank. Only CASE promises not to try it."""
        return exp.case().when(exp.not_(self._blank()), cast) if self.column.values.has_nulls() else cast

    def _number(self, numbers: NumberFormat) -> exp.Expr:
        def replaced(text: exp.Expr, old: str, new: str) -> exp.Expr:
            return exp.Replace(this=text, expression=self._string(old), replacement=self._string(new))

        text = self._text()
        if numbers.points_group:
            text = exp.case().when(text.like("%,%"), replaced(self._text(), ".", "")).else_(self._text())
        for old, new in numbers.replacements.items():
            text = replaced(text, old, new)
        double = exp.DataType.build("DOUBLE")
        if self.dialect == "standard":  # PostgreSQL knows the type only by its full name
            double = exp.DataType(this=exp.DataType.Type.USERDEFINED, kind="DOUBLE PRECISION")
        text = exp.Nullif(this=text, expression=self._string(""))
        return self._unless_blank(exp.Cast(this=text, to=double))

    def _iso_date(self, dates: DateFormat) -> exp.Expr:
        def part(start: int, digits: int) -> list[exp.Expr]:
            taken = exp.Substring(this=self._text(), start=exp.convert(start), length=exp.convert(digits))
            return [self._string("-0" if digits == 1 else "-"), taken]

        cases = exp.case()
        for first, mark, second, last_mark in dates.shapes:
            month, day = part(1, first), part(first + 2, second)
            if dates.day_first:
                month, day = day, month
            iso, *rest = [part(first + second + 3, 4)[1], *month, *day]
            for piece in rest:
                iso = exp.DPipe(this=iso, expression=piece)
            cases = cases.when(self._text().like(f"{'_' * first}{mark}{'_' * second}{last_mark}____%"), iso)
        return cases.else_(exp.Nullif(this=self._text(), expression=self._string("")))
