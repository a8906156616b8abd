"""The exports as they were given, and the one call that makes a table of them."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from upliftcore.data.exports.building import Pools, build, lay_out
from upliftcore.data.exports.choices import ExportChoices, Recipe
from upliftcore.data.exports.inputs.layout import Layout
from upliftcore.data.exports.inputs.marks import hold_a_test, is_orders
from upliftcore.data.exports.inputs.sources import Export, open_exports
from upliftcore.data.exports.orders.features import feature_names
from upliftcore.data.exports.table import Assembled
from upliftcore.errors import InputError, Question
from upliftcore.reading import Kind, ReadOptions, Source, Table, read_table
from upliftcore.reading.wording import listed


@dataclass(frozen=True, eq=False)
class Exports:
    """`files` are told apart by their columns. Each is opened once for as long as the reading options stay the same."""

    files: Mapping[str, Source] = field(default_factory=dict)
    sends: Source | None = None
    orders: Source | None = None
    customers: Source | None = None
    today: bool = False
    """Whether they are of today's customers, and so have no send log."""
    recipe: Recipe | None = None
    _opened: dict[ReadOptions, Pools] = field(default_factory=dict, init=False, repr=False)

    def pools(self, options: ReadOptions) -> Pools:
        """For each of the send log, the orders and the customers, the tables that could be it."""
        if options not in self._opened:
            shared: list[Export] = []
            for name, source in self.files.items():
                for export in open_exports(source, options, name):
                    taken = any(export.name == other.name for other in shared)
                    shared.append(replace(export, name=f"{export.name} ({name})") if taken else export)
            shared = _orders_as_one(shared)
            given = {"orders": self.orders, "customers": self.customers} | ({} if self.today else {"sends": self.sends})
            pools = {
                f"{role}_table": shared if source is None else open_exports(source, options, role)
                for role, source in given.items()
            }
            if not pools["orders_table"]:
                raise InputError("There are no orders to build the table from. Give the orders export.")
            self._opened.clear()
            self._opened[options] = pools
        return self._opened[options]

    def layout(self, options: ReadOptions, choices: ExportChoices) -> Layout:
        """The guesses, as far as they can be made."""
        return lay_out(self.pools(options), choices, self.recipe)

    def build(self, options: ReadOptions, choices: ExportChoices) -> Assembled:
        """The table, or the first thing that has to be settled before it can be built."""
        return build(self.pools(options), choices, self.recipe)

    def are_a_test(self, options: ReadOptions) -> bool:
        """Whether a send log and orders are plainly among them."""
        with suppress(InputError):
            return hold_a_test(self.pools(options)["orders_table"])
        return False

    def completed_by(self, files: Mapping[str, Source], options: ReadOptions) -> "Exports | None":
        """These and one more file, if just one of the two is the orders: they were given one after the other."""
        if len(self.files) == len(files) == 1 and self.files.keys() != files.keys():
            both = replace(self, files={**self.files, **files})
            with suppress(InputError):
                tables = both.pools(options)["orders_table"]
                return both if len(tables) == 2 and sum(map(is_orders, tables)) == 1 else None
        return None

    def are_built(self, options: ReadOptions) -> bool:
        """Whether they are one table that already has the history of their recipe, or some of it."""
        built = set(feature_names(self.recipe.history)) if self.recipe else set()
        if len(self.files) != 1:
            return False
        try:
            tables = self.pools(options)["orders_table"]
        except Question:  # it is asked again either way, and exports are the likelier
            return False
        return any(len(built & set(one.glance.frame.columns)) > 1 for one in tables)

    @property
    def nbytes(self) -> int:
        """The memory held: uploaded bytes, and the first rows of each table."""
        tables = {one for pools in list(self._opened.values()) for pool in pools.values() for one in pool}
        sizes = (len(one) if isinstance(one, bytes) else 0 for one in self.files.values())
        return sum(sizes) + sum(one.glance.nbytes for one in tables)


def table_or_exports(
    source: Source, options: ReadOptions, name: str | None, kinds: Mapping[str, Kind] | None
) -> Table | Exports:
    """A file's table. A workbook of a test's exports is those, unless a sheet or columns are asked for."""
    try:
        return read_table(source, options, name=name, kinds=kinds)
    except Question as question:
        exports = Exports({name or "workbook": source})
        if question.option == "sheet" and not kinds and exports.are_a_test(options):
            return exports
        raise


def _orders_as_one(exports: list[Export]) -> list[Export]:
    """Long exports come in several files, or a sheet for each year, with the same columns."""
    parts = [one for one in exports if len(exports) > 1 and is_orders(one)]
    if len(parts) < 2 or len({tuple(one.glance.frame.columns) for one in parts}) > 1:
        return exports
    parts.sort(key=lambda one: (-one.glance.frame.height, one.name))
    whole = replace(parts[0], name=" + ".join(sorted(one.name for one in parts)), parts=tuple(parts))
    return [whole, *(one for one in exports if one not in parts)]


def named_files(files: Iterable[Source]) -> dict[str, Source]:
    """Each source under its path, or its place among them."""
    return {str(one) if isinstance(one, str | Path) else f"file {place}": one for place, one in enumerate(files, 1)}


def sort_keywords(given: Mapping[str, Any], function: str, *kinds: Any) -> list[dict[str, Any]]:
    """For each of these dataclasses, the keywords that are its fields. Any other is refused."""
    known = [{one.name for one in fields(kind)} for kind in kinds]
    if unknown := sorted(set(given).difference(*known)):
        raise InputError(f"{function} has no keyword {listed(unknown, 'or')}. See help(upliftcore.{function}).")
    return [{name: given[name] for name in given.keys() & names} for names in known]


def assemble(
    *files: Source,
    sends: Source | None = None,
    orders: Source | None = None,
    customers: Source | None = None,
    recipe: Recipe | None = None,
    **choices: Any,
) -> Assembled:
    """Build a row per customer from a send log, an orders export and perhaps a customer table.

    Each is a path, bytes or a frame. Those given without a keyword, such as one workbook, are told apart by their
    columns. With no send log, the table is of today's customers, with the features of `recipe` if one is given.
    `choices` takes the fields of `ExportChoices`, such as `days`, and of `ReadOptions`. See docs/exports.md.
    """
    reading, exports = sort_keywords(choices, "assemble", ReadOptions, ExportChoices)
    options, chosen = ReadOptions(**reading), ExportChoices(**exports)
    today = sends is None and (not files or recipe is not None or chosen.as_of is not None)
    return Exports(named_files(files), sends, orders, customers, today, recipe).build(options, chosen)
