"""The question asked of every file: which columns did you know before sending?"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl

from upliftcore.arrays import Floats, Ints
from upliftcore.data import guessing
from upliftcore.data.checks.binning import as_numbers, rows_to_check
from upliftcore.data.checks.containing import formula_columns
from upliftcore.data.checks.leaks import LeakScreen, Suspicion
from upliftcore.data.exports.table import Assembled
from upliftcore.errors import InputError
from upliftcore.parallel import in_parallel
from upliftcore.reading import Table, UnusableTypeError
from upliftcore.reading.series import unnamed
from upliftcore.reading.wording import listed


@dataclass(frozen=True)
class ColumnChoices:
    """What the analyst says of the columns that are neither arm, outcome nor ID."""

    features: tuple[str, ...] | None = None
    """Use only these, even suspects. None takes those that look right."""
    include: tuple[str, ...] = ()
    """Suspects to use beside those that look right."""
    exclude: tuple[str, ...] = ()
    """Those that were not known in time."""
    scores: tuple[str, ...] | None = None
    """Scores already in the file, to be judged beside the models."""
    unused: tuple[str, ...] = ()
    """Those that were known in time, but are not to be targeted on. They are still checked against the arm."""
    vouched: tuple[str, ...] | None = None
    """The features of an earlier export. If given, any other column is a feature only if it is in `include`."""
    other_outcomes: tuple[str, ...] | None = None
    """What else customers did after the send. None takes those that are found."""


@dataclass(frozen=True)
class Checklist:
    """Which columns could be features."""

    columns: tuple[str, ...]
    """Those that may be features, in file order."""
    suspects: dict[str, str]
    """Those among them that start left out, with the reason."""
    unusable: dict[str, str]
    """Columns that can never be features, with the reason."""
    after_send: frozenset[str] = frozenset()
    """The suspects whose name, or tie to the outcome, shows that they came after the send."""

    @property
    def scores(self) -> list[str]:
        """The suspects that merely look like a model's score."""
        return [name for name, why in self.suspects.items() if why == _A_SCORE]

    @property
    def leaks(self) -> dict[str, str]:
        return {name: why for name, why in self.suspects.items() if why != _A_SCORE}

    def ticked(self, choices: ColumnChoices) -> list[str]:
        """Before any are excluded."""
        if choices.features is not None:
            return list(choices.features)
        trusted = set(self.columns if choices.vouched is None else choices.vouched).difference(self.suspects)
        return [name for name in self.columns if name in trusted or name in choices.include]

    def choose(self, table: Table, choices: ColumnChoices) -> list[str]:
        """The features to use, in file order."""
        wanted = self.ticked(choices)
        unwanted = [*choices.exclude, *choices.unused, *(choices.scores or ()), *(choices.other_outcomes or ())]
        for name in {*wanted, *unwanted} - set(table.frame.columns):
            table.column(name)  # raises, with the nearest names
        chosen = set(wanted) - set(unwanted)
        for name in sorted(chosen - set(self.columns)):
            why = self.unusable.get(name, "It already has another role.")
            if why != _ONE_VALUE:
                raise InputError(f'"{name}" cannot be a feature. {why} Leave it out.')
        used = [name for name in self.columns if name in chosen]
        for name in used:
            table.column(name)  # raises if it could not be read
        return used


_A_SCORE = "It looks like another model's score, which may have been fitted on these results."
_FROM_LATER_ORDERS = "It comes from the orders after the send."
_LOGGED = "It comes from the send log, so it describes the send or what followed it."
_ONE_VALUE = "It has the same value in every row."


def names(given: Iterable[str]) -> list[str]:
    """One name on its own is a list of one, not of its letters."""
    return [given] if isinstance(given, str) else list(given)


def one_row_each(count: int, unit: Ints | None, most: int) -> Ints:
    """A sample of rows in which no customer comes twice, so that tests may treat them as independent."""
    if unit is None:
        return guessing.sample_rows(count, most)
    first = np.sort(np.unique(unit, return_index=True)[1])
    return first[guessing.sample_rows(len(first), most)]


def build_checklist(
    table: Table, taken: Collection[str | None], rows: Ints, y: Floats, arm: Ints | None, unit: Ints | None
) -> Checklist:
    """Judges each column that is not `taken`, on a sample of these rows."""
    picked = one_row_each(len(rows), unit, rows_to_check(table.frame.width))
    screen = LeakScreen(y[picked], None if arm is None else arm[picked])
    sample, free = rows[picked], [name for name in table.frame.columns if name not in taken]
    built = table if isinstance(table, Assembled) else None
    history = built.history if built else ()

    def judge(name: str) -> str | Suspicion | None:
        if isinstance(table.problems.get(name), UnusableTypeError):
            return "It holds lists or other values that are not numbers, dates or text."
        if built and name in built.later:
            return _FROM_LATER_ORDERS
        whole = unnamed(table.frame, name)
        column = whole.gather(sample)
        if (why := _unusable(name, whole, column, name in table.problems)) or name in history:
            return why
        score = Suspicion(_A_SCORE, after_send=False) if guessing.is_score(name, column) else None
        logged = Suspicion(_LOGGED, after_send=False) if built and name in built.logged else None
        return screen.suspect(name, column) or score or logged

    judged = dict(zip(free, in_parallel(judge, free, len(sample)), strict=True))
    some, types = guessing.sample_rows(len(sample), 20_000), table.frame.schema
    numbers = {
        name: as_numbers(unnamed(table.frame, name).gather(sample[some]))
        for name, found in judged.items()
        if found is None and types[name].is_numeric()
    }
    arms = None if screen.arm is None else screen.arm[some]
    for name, others in formula_columns(numbers, screen.as_in_file[some], arms).items():
        if name not in history:
            judged[name] = Suspicion(f"Together with {listed(others)}, it gives away the outcome.", after_send=True)
    unusable = {name: found for name, found in judged.items() if isinstance(found, str)}
    suspects = {name: found for name, found in judged.items() if isinstance(found, Suspicion)}
    return Checklist(
        tuple(name for name in free if name not in unusable),
        {name: found.reason for name, found in suspects.items()},
        unusable,
        frozenset(name for name, found in suspects.items() if found.after_send),
    )


def _unusable(name: str, whole: pl.Series, sample: pl.Series, has_problem: bool) -> str | None:
    if guessing.is_truth(name):
        return "It is the simulation's answer key."
    if guessing.identifies(name, sample) or (whole.dtype.is_integer() and _counts_rows(whole)):
        return "Nearly every row has its own value, as in an ID or free text."
    if not has_problem and sample.head(100).n_unique() == 1 and whole.n_unique() == 1:
        return _ONE_VALUE
    return None


def _counts_rows(column: pl.Series) -> bool:
    """A row number, which a sample of rows would not show up."""
    return bool((column.head(1000).cast(pl.Float64).diff().drop_nulls() == 1).all() and column.count() > 20)
