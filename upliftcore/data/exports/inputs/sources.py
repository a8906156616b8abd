"""The tables among the files that were given: one for each file, frame or sheet."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import polars as pl

from upliftcore.errors import InputError, Question
from upliftcore.reading import Kind, ReadOptions, Source, Table, read_batches, read_start, read_table

_BATCH = 1_000_000
_GLANCE = 100_000


@dataclass(frozen=True, eq=False)
class Export:
    """One table, of which only the first rows have been read."""

    name: str
    source: Source
    options: ReadOptions
    glance: Table
    """The first rows, from which the columns are guessed."""
    is_short: bool
    """Whether those are all the rows."""
    parts: tuple["Export", ...] = ()
    """The files that it is made of, if the orders were exported in several. The fields above describe the first."""

    @property
    def pieces(self) -> tuple["Export", ...]:
        """Each file that it is made of."""
        return self.parts or (self,)

    @cached_property
    def table(self) -> Table:
        """Every row, in memory."""
        with self.blamed():
            return self.glance if self.is_short else read_table(self.source, self.options)

    @property
    def notes(self) -> list[str]:
        """The reader's account of it."""
        place = f'"{self.name}"' if self.is_short else f'The start of "{self.name}"'
        return [f"{place}: {note}" for note in self.glance.notes]

    def read(self, kinds: Mapping[str, Kind]) -> Table:
        """Every row, with these columns read as these kinds."""
        with self.blamed():
            return self.table if _has(self.table, kinds) else read_table(self.source, self.options, kinds=kinds)

    def batches(self, kinds: Mapping[str, Kind]) -> Iterator[Table]:
        """Every row, a part at a time."""
        if self.is_short:
            yield self.read(kinds)
        else:
            with self.blamed():
                yield from (table for table, _ in read_batches(self.source, self.options, kinds=kinds, rows=_BATCH))

    def blamed(self) -> AbstractContextManager[None]:
        """A context in which errors name this table."""
        return _blamed(self.name)


def open_exports(source: Source, options: ReadOptions, name: str) -> list[Export]:
    """The tables in a source. `name` is for a source that has none of its own."""
    name = Path(source).name if isinstance(source, str | Path) else name
    with _blamed(name):
        try:
            return [_opened(name, source, options)]
        except Question as question:
            if question.option != "sheet":
                raise
            sheets = list(question.choices)
        exports, refusals = [], []
        for sheet in sheets:
            one = replace(options, sheet=sheet)
            try:
                exports.append(Export(sheet, source, one, read_table(source, one), is_short=True))
            except InputError as error:  # a sheet of notes or a pivot table does not spoil the others
                refusals.append(error)
        if not exports:
            raise refusals[0]
        return exports


def _opened(name: str, source: Source, options: ReadOptions) -> Export:
    return Export(name, source, options, *read_start(source, options, rows=_GLANCE))


def _has(table: Table, kinds: Mapping[str, Kind]) -> bool:
    found = {name: table.frame.schema.get(name, pl.Null()) for name in kinds}
    return all(found[name] == pl.Date if kind == "date" else found[name].is_numeric() for name, kind in kinds.items())


@contextmanager
def _blamed(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        place = f'In "{name}": '
        if not str(error).startswith('In "'):
            error.args = (place + str(error),)
            if isinstance(error, Question):
                error.question = place + error.question
        raise
