"""Which of a file's columns say who may be contacted, and whom they leave off.

Batches are only looked at as they come. Everything is decided at the end, so their size and order play no part.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from upliftcore.arrays import Bools, Ints
from upliftcore.data.contact_words import CHANNELS, Heading, Meaning, Side, meanings, read_heading
from upliftcore.errors import Changes, InputError, Question
from upliftcore.reading import Table, label_key
from upliftcore.reading.wording import counted, listed, quoted

EVERY_CHANNEL = "all"
_MOST_STATUSES = 50
_BLANK, _FORBIDDEN, _UNCLEAR = range(3)  # the marks that are kept for each row
_FORBIDDING = (Meaning.REFUSED, Meaning.UNREACHABLE, Meaning.INACTIVE)
_ALLOWING = {Meaning.SUBSCRIBED, Meaning.ACTIVE}
_SIDES: tuple[Side, Side] = ("consent", "do_not_contact")
_YES_MEANS = {"consent": "may be contacted", "do_not_contact": "must not be contacted"}


@dataclass(frozen=True)
class ContactAnswers:
    """What the analyst has said. Naming a column never turns off another: only `ignore_contact` does.

    An empty tuple of columns says that no doubtful yes/no column belongs on that side.
    """

    consent: tuple[str, ...] | None = None
    do_not_contact: tuple[str, ...] | None = None
    send_by: str | None = None
    allow_values: tuple[str, ...] | None = None
    ignore_contact: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.send_by not in (None, EVERY_CHANNEL, *CHANNELS):
            choices = ", ".join([*CHANNELS, EVERY_CHANNEL])
            raise InputError(f"`send_by` must be one of {choices}, not {quoted(self.send_by)}.")

    def named(self, side: Side) -> tuple[str, ...] | None:
        """The columns that were named under this keyword."""
        return self.consent if side == "consent" else self.do_not_contact


@dataclass(frozen=True)
class ContactColumn:
    """A column that says who may be contacted."""

    name: str
    side: Side
    forbids: int
    """The number of rows that it rules out."""
    used: bool
    other_channel: bool
    """Whether it is about a channel other than the one that was chosen."""


@dataclass(eq=False)
class _Candidate:
    """What has been seen of one column. Rows are kept as bits."""

    name: str
    heading: Heading
    named: Side | None
    seen: set[int] = field(default_factory=set)
    labels: set[str | None] = field(default_factory=set)
    unknown: dict[str, int] = field(default_factory=dict)
    """The first values of no known meaning, each with the row in which it first stands."""
    bits: list[tuple[int, Ints]] = field(default_factory=list)

    @property
    def certain(self) -> bool:
        return self.named is not None or self.heading.sure

    @property
    def is_status(self) -> bool:
        """Whether its values show it to be a contact column."""
        if self.heading.sides and self.seen.intersection(_FORBIDDING):
            return True
        telling = self.seen & {Meaning.SUBSCRIBED, Meaning.UNREACHABLE}
        fits = self.heading.plain or bool(self.heading.sides)
        return Meaning.REFUSED in self.seen or (bool(telling) and fits and Meaning.UNKNOWN not in self.seen)

    @property
    def doubtful(self) -> bool:
        """Whether it takes the analyst to say what a yes means here."""
        if self.certain or not self.heading.sides:
            return False
        if self.heading.graded and Meaning.BLANK in self.seen:
            return len(self.seen) > 1
        answered = bool(self.seen & {Meaning.YES, Meaning.NO, Meaning.DATE})
        fits = self.is_status or self.heading.graded or Meaning.UNKNOWN not in self.seen
        return self.heading.free_text or (answered and fits)

    @property
    def in_is_consent(self) -> bool:
        """Whether "In" and "Out" mean opted in and opted out. A call may be in or out, and so may stock."""
        heading = self.heading
        if self.named or heading.sides:
            return heading.sides == ("consent",) or self.named == "consent"
        return heading.plain and heading.channel not in (None, "phone")

    @property
    def side(self) -> Side:
        if self.named or self.heading.sure or self.doubtful:
            return self.named or self.heading.sides[0]
        return "consent" if self.seen & _ALLOWING else "do_not_contact"

    @property
    def supporting(self) -> bool:
        only_dates = Meaning.DATE in self.seen and self.seen <= {Meaning.DATE, Meaning.BLANK}
        decides = self.named or self.seen.intersection(_FORBIDDING)
        return self.side == "consent" and not decides and (self.heading.supporting or only_dates)

    def add(self, table: Table, allowed: Collection[str]) -> bool:
        """Returns whether it may still be a contact column."""
        by_values = not self.certain and not self.heading.sides
        try:
            cells = table.as_typed(self.name)
        except InputError:
            if by_values:  # a column that cannot be read matters only if its name says that it does
                return False
            raise
        if by_values and cells.head(1000).n_unique() > _MOST_STATUSES:  # the first rows rule out most columns
            return False
        values = cells.unique(maintain_order=True)
        if by_values:
            self.labels.update(values.head(_MOST_STATUSES + 1))
            if len(self.labels) > _MOST_STATUSES:
                return False
        meaning = meanings(values).to_numpy().copy()
        for word, opted in ((Meaning.IN, Meaning.SUBSCRIBED), (Meaning.OUT, Meaning.REFUSED)):
            meaning[meaning == word] = opted if self.in_is_consent else Meaning.UNKNOWN
        if self.heading.free_text:
            meaning[meaning == Meaning.UNKNOWN] = Meaning.INACTIVE
        self.seen.update(np.unique(meaning).tolist())
        yes_no = (Meaning.YES, Meaning.NO, Meaning.DATE)
        side = self.named or next(iter(self.heading.sides), None)
        stops = {None: (), "consent": (Meaning.NO,), "do_not_contact": (Meaning.YES, Meaning.DATE)}[side]
        unknown = np.isin(meaning, (Meaning.UNKNOWN, *(() if side else yes_no)))
        if allowed:
            unknown[unknown] = [label_key(value) not in allowed for value in values.filter(unknown)]
        for value in values.filter(unknown).head(_MOST_STATUSES):
            if value not in self.unknown and len(self.unknown) < _MOST_STATUSES:
                self.unknown[value] = table.row_number((cells == value).arg_max() or 0)
        kinds = (meaning == Meaning.BLANK, np.isin(meaning, (*_FORBIDDING, *stops)), unknown)
        marks = [_among(cells, values, kind) for kind in kinds]
        self.bits.append((len(cells), np.packbits(marks, axis=1)))
        return True

    def _rows(self, kind: int) -> Bools:
        return np.concatenate([np.unpackbits(bits[kind], count=count) for count, bits in self.bits]).view(bool)

    def forbidden(self) -> Bools:
        """A blank is not consent, wherever consent is recorded."""
        records_consent = self.side == "consent" or Meaning.SUBSCRIBED in self.seen
        return self._rows(_FORBIDDEN) | self._rows(_BLANK) if records_consent else self._rows(_FORBIDDEN)

    def unclear(self) -> Bools:
        return self._rows(_UNCLEAR)


class ContactColumns:
    """Reads the contact columns of a file, whole or in batches. `taken` columns count only if their name is sure."""

    def __init__(self, answers: ContactAnswers, taken: Collection[str | None] = ()) -> None:
        self._answers, self._taken, self._rows = answers, taken, 0
        self._allowed = {label_key(value) for value in answers.allow_values or ()}
        self._candidates: list[_Candidate] | None = None

    def add(self, table: Table) -> None:
        """Look at the next rows."""
        if self._candidates is None:
            self._candidates = self._worth_a_look(table)
        self._rows += table.frame.height
        self._candidates = [one for one in self._candidates if one.add(table, self._allowed)]

    def _worth_a_look(self, table: Table) -> list[_Candidate]:
        named = [name for side in _SIDES for name in self._answers.named(side) or ()]
        found = []
        for name in dict.fromkeys([*table.frame.columns, *named]):
            heading = read_heading(name)
            one = _Candidate(name, heading, self._named_side(name, heading))
            if one.certain or (name not in self._taken and (heading.sides or _has_words(table, name))):
                found.append(one)
        return found

    def _named_side(self, name: str, heading: Heading) -> Side | None:
        """Refuses to read a column against its name, which would list exactly those who said no."""
        sides = [side for side in _SIDES if name in (self._answers.named(side) or ())]
        if not sides or heading.leans in sides or (heading.leans is None and len(sides) == 1):
            return (heading.leans or sides[0]) if sides else None
        if heading.leans is None:
            raise InputError(f"{quoted(name)} is named both as consent and as do not contact. Choose one.")
        means = _YES_MEANS[heading.leans]
        raise Question(
            f"By its name, a yes in {quoted(name)} marks those who {means}. Read the other way round, as it was "
            "chosen, it would list exactly those who refused. If its name misleads, rename it.",
            option=heading.leans,
            choices={f"A yes means that they {means}": (*(self._answers.named(heading.leans) or ()), name)},
        )

    def settle(self) -> tuple[Bools, tuple[ContactColumn, ...]]:
        """The rows that may not be contacted, and the columns found. Asks wherever a doubt would change the rows."""
        answers, candidates = self._answers, self._candidates or []
        found = [one for one in candidates if one.certain or (one.is_status and not one.doubtful)]
        heeded = [one for one in found if one.named or one.name not in answers.ignore_contact]
        found = [one for one in found if not one.supporting or not _superseded(one, heeded)]
        used = [one for one in found if one.named or self._counts(one)]
        if answers.send_by is None:
            self._ask_channel(used)
        blocked = self._forbidden(used)
        for one in candidates:
            if one.doubtful and self._counts(one) and not (one.supporting and _superseded(one, heeded)):
                self._ask_side(one, blocked)
        if answers.allow_values is None:
            _ask_values([one for one in used if (one.unclear() & ~blocked).any()])
        for one in used:
            blocked |= one.unclear()
        counts = [int(np.count_nonzero(one.forbidden() | one.unclear())) for one in found]
        return blocked, tuple(
            ContactColumn(one.name, one.side, count, one in used, not self._on_channel(one))
            for one, count in zip(found, counts, strict=True)
        )

    def _counts(self, one: _Candidate) -> bool:
        return one.name not in self._answers.ignore_contact and self._on_channel(one)

    def _on_channel(self, one: _Candidate) -> bool:
        return one.heading.channel is None or self._answers.send_by in (None, EVERY_CHANNEL, one.heading.channel)

    def _forbidden(self, columns: Iterable[_Candidate]) -> Bools:
        blocked = np.zeros(self._rows, dtype=bool)
        for one in columns:
            blocked |= one.forbidden()
        return blocked

    def _ask_channel(self, used: Sequence[_Candidate]) -> None:
        apart = [one for one in used if one.heading.channel and not one.named]
        channels = [channel for channel in CHANNELS if any(one.heading.channel == channel for one in used)]
        if len(channels) < 2:
            return
        left = {
            channel: self._rows
            - np.count_nonzero(self._forbidden(one for one in used if one not in apart or one.heading.channel in mine))
            for channel, mine in [*((channel, [channel]) for channel in channels), (EVERY_CHANNEL, channels)]
        }
        if len(set(left.values())) > 1:
            names = [one.name for one in used if one.heading.channel]
            wording = {EVERY_CHANNEL: "Only those who allow them all", "sms": "By SMS"}
            raise Question(
                f"{listed(names)} disagree on who may be contacted. How will this offer be sent?",
                option="send_by",
                choices={f"{wording.get(one, f'By {one}')} ({count:,} allowed)": one for one, count in left.items()},
            )

    def _ask_side(self, one: _Candidate, blocked: Bools) -> None:
        said = self._answers
        sides = [side for side in one.heading.sides if one.is_status or said.named(side) != ()]
        if not sides or (len(one.heading.sides) == 1 and not (one.forbidden() & ~blocked).any()):
            return
        mark = "a reason" if one.heading.free_text else "an entry" if one.heading.graded else "a yes"
        answers: dict[str, Changes] = {}
        for side in sides:
            wording = f"No, those who {_YES_MEANS[side]}" if answers else "It does"
            answers[wording] = {side: (*(said.named(side) or ()), one.name)}
        answers["No, it means something else"] = {"ignore_contact": (*said.ignore_contact, one.name)}
        raise Question(f"Does {mark} in {quoted(one.name)} mark those who {_YES_MEANS[sides[0]]}?", answers=answers)


def has_contact_columns(table: Table, answers: ContactAnswers) -> bool:
    """Whether anything in a file says, or may say, who can be contacted."""
    try:
        columns = ContactColumns(answers)
        columns.add(table)
        return bool(columns.settle()[1])
    except InputError:
        return True


def _among(cells: pl.Series, values: pl.Series, wanted: Bools) -> Bools:
    """Which cells hold one of the wanted values. It looks up the shorter list, which is most often empty."""
    rest = 2 * np.count_nonzero(wanted) > len(wanted)
    some = values.filter(wanted != rest)
    found = cells.is_in(some.implode(), nulls_equal=True).to_numpy() if len(some) else np.zeros(len(cells), bool)
    return np.asarray(found != rest)


def _has_words(table: Table, name: str) -> bool:
    return table.frame.get_column(name).dtype == pl.String or name in table.problems


def _superseded(one: _Candidate, found: Sequence[_Candidate]) -> bool:
    return any(
        other.side == "consent"
        and not other.supporting
        and len({one.heading.channel, other.heading.channel} - {None}) < 2
        for other in found
    )


def _ask_values(columns: Sequence[_Candidate]) -> None:
    if not columns:
        return
    values = list(dict.fromkeys(value for one in columns for value in one.unknown))
    first, row = next(iter(columns[0].unknown.items()))
    more = f" There are {counted(len(values), 'such value')}: {listed(values)}." if len(values) > 1 else ""
    each = {f"Contact those with {quoted(value)}": (value,) for value in values} if len(values) <= 3 else {}
    every = {"Contact them all": tuple(values)} if 1 < len(values) < _MOST_STATUSES else {}
    raise Question(
        f"Column {quoted(columns[0].name)} has {quoted(first)} in row {row}, which does not say whether that customer "
        f"may be contacted.{more}",
        option="allow_values",
        choices={"Leave them off": "", **each, **every},
    )
