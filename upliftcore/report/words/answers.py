"""The analyst's answers about a file, put back into words. They are read from the settings, so none can be hidden."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

from upliftcore.analysis.settings import Settings
from upliftcore.reading.wording import listed, quoted

_MOST_COLUMNS = 5

_WORDINGS: dict[tuple[str, str], Callable[[Any], str]] = {
    ("reading", "decimal"): lambda mark: f"The decimal mark is a {'comma' if mark == ',' else 'point'}.",
    ("reading", "day_first"): lambda yes: f"Dates have the {'day' if yes else 'month'} first.",
    ("reading", "as_blank"): lambda names: f"Stray cells in {listed(names)} count as blank.",
    ("roles", "treatment"): lambda name: (
        f"{quoted(name)} says who got the offer." if name else "No column says who got an offer."
    ),
    ("roles", "outcome"): lambda name: f"The outcome is {quoted(name)}.",
    ("roles", "control"): lambda label: f"The control group is {quoted(label)}.",
    ("roles", "bands"): lambda edges: f"The offer is in bands, split at {', '.join(f'{one:.10g}' for one in edges)}.",
    ("roles", "success"): lambda label: f"The event to count is {quoted(label)}.",
    ("roles", "blank_outcome"): lambda how: (
        "A missing outcome counts as zero." if how == "zero" else "Rows with a missing outcome are left out."
    ),
    ("roles", "lower_is_better"): lambda yes: f"The offer should {'lower' if yes else 'raise'} the outcome.",
    ("design", "repeats"): lambda how: (
        f"Rows that share an ID are {'orders, to be added up' if how == 'add' else 'separate sends'}."
    ),
    ("roles", "all_customers"): lambda yes: (
        "Everyone in the test is in the file." if yes else "The file holds only buyers."
    ),
    ("design", "adjust"): lambda _: "Who got the offer was not left to chance, so results are adjusted.",
}


@dataclass(frozen=True)
class GivenAnswer:
    """Something that the analyst has said."""

    keyword: str
    sentence: str
    withdrawn: Callable[[Settings], Settings]
    """Gives the settings without it, under which its question is asked again."""


def given_answers(settings: Settings) -> Iterator[GivenAnswer]:
    """In the order in which they are asked."""
    unsaid, design = Settings(), settings.design
    for (part, keyword), wording in _WORDINGS.items():
        value, default = (getattr(getattr(one, part), keyword) for one in (settings, unsaid))
        if value != default:
            yield GivenAnswer(keyword, wording(value), _resetting(part, keyword, default))
    for keyword, names, what in (
        ("unit", [design.unit] if design.unit else [], "Whole groups of {} got the offer, or did not."),
        ("strata", design.strata, "{} was known before the send, and set the odds of the offer."),
        ("propensity", design.chance_columns, "{} is each customer's chance of the offer."),
        ("exclude", settings.columns.exclude, "{} came after the send."),
    ):
        for some in [[name] for name in names] if len(names) <= _MOST_COLUMNS else [list(names)]:
            yield GivenAnswer(keyword, what.format(listed(some)), _reopening(some))


def _resetting(part: str, keyword: str, default: object) -> Callable[[Settings], Settings]:
    return lambda settings: replace(settings, **{part: replace(getattr(settings, part), **{keyword: default})})


def _reopening(columns: list[str]) -> Callable[[Settings], Settings]:
    return lambda settings: reduce(Settings.reopened, columns, settings)
