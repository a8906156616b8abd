"""What the analyst can say about a list's results."""

from dataclasses import dataclass
from typing import Literal

from upliftcore.data.outcome import BlankOutcome
from upliftcore.errors import InputError

_ANSWERS = {"missing": ("zero", "drop"), "repeats": ("add",), "ids": ("exact", "loose")}


@dataclass(frozen=True)
class FollowUpOptions:
    """How to read the results. What is None is guessed, or asked about."""

    customer_id: str | None = None
    """The results' column of IDs, or "" if their rows are in the list's order."""
    outcome: str | None = None
    blank_outcome: BlankOutcome | None = None
    success: str | None = None
    """The label to count, when the outcome has two that are not yes and no."""
    missing: BlankOutcome | None = None
    """Whether a listed customer who is not in the results did nothing, or is not known."""
    repeats: Literal["add"] | None = None
    """Says that rows which share an ID are all from after the send, and are to be added up."""
    ids: Literal["exact", "loose"] | None = None
    """Whether 007 and 7 are different customers."""
    accept_scores: bool = False
    """Says that the model and the customers are those that made the list, though they do not give its scores."""
    accept_day: bool = False
    """Says that the day of the send is right, though there are signs of an earlier one."""
    rows_are: str | None = None
    """The priced outcome that everyone in the other results did, where those have no column for it."""

    def __post_init__(self) -> None:
        for name, allowed in _ANSWERS.items():
            if (given := getattr(self, name)) not in (None, *allowed):
                raise InputError(f"`{name}` must be {' or '.join(map(repr, allowed))}, not {given!r}.")
