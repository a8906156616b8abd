"""Pieces of sentences, kept short whatever the file holds."""

from collections.abc import Sequence
from datetime import date

_LONGEST_VALUE = 60


def quoted(value: object) -> str:
    text = str(value)
    return f'"{text}"' if len(text) <= _LONGEST_VALUE else f'"{text[:_LONGEST_VALUE]}…"'


def counted(count: float, noun: str, plural: str | None = None) -> str:
    """Such as "1 person" or "1,200 people"."""
    return f"{count:,.0f} {noun if round(count) == 1 else plural or f'{noun}s'}"


def joined(parts: Sequence[str], joiner: str = "and") -> str:
    """Such as "a, b and c"."""
    return f" {joiner} ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def listed(names: Sequence[str], joiner: str = "and", *, most: int = 6) -> str:
    """The first names in quotes, and a count of the rest."""
    more = [f"{len(names) - most:,} more"] if len(names) > most else []
    return joined([*map(quoted, names[:most]), *more], joiner)


def dated(day: date) -> str:
    """Such as "4 March 2026"."""
    return f"{day.day} {day:%B %Y}"
