"""The way in: a model, the list that it made, and what happened."""

from dataclasses import replace
from datetime import date
from typing import Any

import numpy as np
import polars as pl

from upliftcore.data.exports.assembling import Exports, sort_keywords
from upliftcore.data.exports.choices import NONE, ExportChoices
from upliftcore.data.exports.table import Assembled
from upliftcore.errors import InputError, Question
from upliftcore.lists.building import SendList
from upliftcore.lists.follow_up.options import FollowUpOptions
from upliftcore.lists.follow_up.other_results import with_other_results
from upliftcore.lists.follow_up.record import KINDS, Record, read_record, unzipped
from upliftcore.lists.follow_up.result import FollowUp
from upliftcore.lists.follow_up.results import read_results
from upliftcore.lists.follow_up.scored import check_policy, read_scored
from upliftcore.lists.policy import Policy
from upliftcore.reading import ReadOptions, Source, Table, read_table
from upliftcore.reading.wording import counted, quoted

_HALF = "half of the list"
_LOOK_BACK = (1, 3, 7, 14, 28)  # days
_BEYOND_CHANCE = 3.5  # standard errors, which one of those five exceeds in about 1 of 500 fair sends
_USUAL_WAIT = 7  # days from making a list to sending it


class EarlySend(InputError):
    """The day of the send is before the list can have been made."""


def follow_up(
    policy: Policy,
    sent_list: SendList | Source,
    results: Source,
    customers: Source | None = None,
    *,
    other_results: Source | None = None,
    **choices: Any,
) -> FollowUp:
    """Measure what a list earned, against what it promised.

    `sent_list` is the full record, and `customers` is the file that was scored, which narrows the ranges and is needed
    for retraining. `results` has a row per customer or, with `sent_on`, is an orders export. `other_results` holds the
    other outcomes that it lacks, such as who unsubscribed. `choices` takes the fields of `FollowUpOptions`,
    `ReadOptions` and, for orders, `ExportChoices`. See docs/follow-up.md.
    """
    options, how, exports = sort_keywords(choices, "follow_up", FollowUpOptions, ReadOptions, ExportChoices)
    record = read_record(
        read_table(sent_list.frame if isinstance(sent_list, SendList) else unzipped(sent_list), kinds=KINDS)
    )
    if exports.keys() - options.keys():
        chosen = order_choices(policy, record, replace(ExportChoices(days=usual_days(policy)), **exports))
        happened: Table = orders_of(policy, record, results).build(ReadOptions(**how), chosen)
    else:
        happened = read_table(results, ReadOptions(**how))
    scored = None if customers is None else policy.scorer.read(customers, ReadOptions(**how), policy.kinds)
    more = None if other_results is None else read_table(other_results, replace(ReadOptions(**how), sheet=None))
    return measure_list(policy, record, happened, scored, FollowUpOptions(**options), more)


def orders_of(policy: Policy, record: Record, orders: Source) -> Exports:
    """An orders export beside the list as a send log. It is read as the model's own orders were."""
    # The real arms differ in their earlier orders by design, which would look like a gap in the export.
    log = pl.DataFrame({record.key: record.ids, _HALF: pl.Series(["a", "b"]).gather(np.arange(len(record.ids)) % 2)})
    return Exports(sends=log.filter(record.contactable), orders=orders, recipe=policy.scorer.recipe)


def order_choices(policy: Policy, record: Record, given: ExportChoices) -> ExportChoices:
    """What `orders_of` is to be built with."""
    if given.sent_on is None:
        raise InputError("Orders are counted from the day of the send. Give it as `sent_on`.")
    return replace(given, sends_key=record.key, treatment=_HALF, send_date=NONE)


def usual_days(policy: Policy) -> int:
    """The window that the model's outcome was counted over, where that is known."""
    return (policy.scorer.recipe.choices if policy.scorer.recipe else ExportChoices()).days


def measure_list(
    policy: Policy,
    record: Record,
    results: Table,
    customers: Table | None,
    options: FollowUpOptions,
    other_results: Table | None = None,
) -> FollowUp:
    """`follow_up` for files that have been read."""
    check_policy(policy, record, options)
    if customers is None and (name := policy.economics.value_column):
        raise InputError(f"Profit depends on each customer's {quoted(name)}. Give the file that was scored, too.")
    outcomes = read_results(record, results, policy.scorer, options)
    if other_results is not None:
        outcomes = with_other_results(outcomes, record, other_results, policy, options)
    scored = None if customers is None else read_scored(policy, record, customers, options)
    result = FollowUp(policy, record, outcomes, scored)
    if isinstance(results, Assembled) and (sent_on := results.choices.sent_on):
        _check_send_day(result, sent_on, customers.as_of if isinstance(customers, Assembled) else None, options)
    return result


def _check_send_day(result: FollowUp, sent_on: date, as_of: date | None, options: FollowUpOptions) -> None:
    """With the wrong day, the window misses some of the effect. `as_of` is where the list's own history ends."""
    if as_of and (as_of - sent_on).days > 1:  # an export made on the day of the send is as of the next
        raise EarlySend(
            f"The list was made from history up to {as_of}, so it cannot have been sent on {sent_on}. "
            "Correct the day of the send."
        )
    if not options.accept_day and (sign := _sign_of_an_earlier_send(result, sent_on, as_of)):
        raise Question(
            f"{sign} If the list went out before {sent_on}, correct the day of the send, or some of what it earned "
            "will be missed.",
            option="accept_day",
            choices={"That day is right: go on": True},
        )


def _sign_of_an_earlier_send(result: FollowUp, sent_on: date, as_of: date | None) -> str | None:
    longest = result.outcomes.daily.before if result.outcomes.daily else 0
    for days in sorted({min(days, longest) for days in _LOOK_BACK} - {0}):
        lead = result.lead_before(days)
        if abs(lead.value) > _BEYOND_CHANCE * lead.cautious_se:
            return (
                f"In the {counted(days, 'day')} before {sent_on}, those sent the offer already spent "
                f"{'more' if lead.value > 0 else 'less'} than those held back, beyond chance. An earlier campaign that "
                "held back the same people would do that too, and flatter this one."
            )
    if as_of and (waited := (sent_on - as_of).days) > _USUAL_WAIT:
        return f"The list was made from history up to {as_of}, {waited} days before {sent_on}."
    return None
