"""From a file to a Campaign, or to Responses, that is safe to measure."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields, replace
from difflib import get_close_matches
from inspect import getfullargspec
from typing import Any

from upliftcore.analysis.analysis import Analysis
from upliftcore.analysis.settings import ResponseSettings, Settings, take
from upliftcore.data.assignment import Design, Repeats
from upliftcore.data.audience import Audience, Where
from upliftcore.data.campaign import Campaign
from upliftcore.data.checks.checklist import ColumnChoices, names
from upliftcore.data.outcome import BlankOutcome
from upliftcore.data.responses import Responses
from upliftcore.data.trial import Roles
from upliftcore.reading import ReadOptions, Source


def load_campaign(
    source: Source,
    *,
    treatment: str | None = None,
    control: object = None,
    outcome: str | None = None,
    offer: object = None,
    features: Iterable[str] | None = None,
    exclude: Iterable[str] = (),
    customer_id: str | None = None,
    adjust: bool = False,
    lower_is_better: bool | None = None,
    scores: Iterable[str] = (),
    blank_outcome: BlankOutcome | None = None,
    success: str | None = None,
    money: bool | None = None,
    where: Where | None = None,
    all_customers: bool | None = None,
    unit: str | None = None,
    strata: Iterable[str] = (),
    propensity: str | Mapping[str, str] | None = None,
    repeats: Repeats | None = None,
    bands: Iterable[float] | None = None,
    other_outcomes: Iterable[str] | None = None,
    **reading: Any,
) -> Campaign:
    """Read a test from a path, bytes or a polars or pandas frame. Roles left out are guessed.

    `reading` takes the fields of `ReadOptions`, such as `sheet`. Every keyword is described in docs/python.md.
    """
    roles = Roles(
        treatment, control, outcome, customer_id, lower_is_better, blank_outcome, success, money, offer, all_customers
    )
    roles = replace(roles, bands=None if bands is None else tuple(bands), where=Audience.of(where))
    said = {"features": features, "exclude": exclude, "scores": scores, "other_outcomes": other_outcomes}
    columns = take(said, ColumnChoices)
    design = Design(adjust, unit=unit, strata=tuple(names(strata)), propensity=propensity, repeats=repeats)
    return Analysis(source, Settings(_read_options(load_campaign, reading), roles, columns, design)).campaign()


def load_responses(
    source: Source,
    *,
    outcome: str | None = None,
    scores: Iterable[str] | None = None,
    reverse: Iterable[str] = (),
    features: Iterable[str] | None = None,
    exclude: Iterable[str] = (),
    customer_id: str | None = None,
    blank_outcome: BlankOutcome | None = None,
    success: str | None = None,
    where: Where | None = None,
    **reading: Any,
) -> Responses:
    """Read a file with a yes/no outcome and no need of a control group. Roles left out are guessed."""
    roles = Roles(outcome=outcome, customer_id=customer_id, blank_outcome=blank_outcome, success=success)
    columns = take({"features": features, "exclude": exclude, "scores": scores}, ColumnChoices)
    asked = ResponseSettings(roles, columns, reverse=tuple(names(reverse)))
    settings = Settings(_read_options(load_responses, reading), Roles(where=Audience.of(where)), responses=asked)
    return Analysis(source, settings).responses()


def _read_options(function: Callable[..., object], given: dict[str, Any]) -> ReadOptions:
    known = [*getfullargspec(function).kwonlyargs, *(field.name for field in fields(ReadOptions))]
    if unknown := next((name for name in given if name not in known), None):
        closest = get_close_matches(unknown, known, n=1)
        hint = f"Did you mean {closest[0]!r}?" if closest else f"It takes {', '.join(known)}."
        raise TypeError(f"{function.__name__}() has no keyword {unknown!r}. {hint}")
    return ReadOptions(**given)
