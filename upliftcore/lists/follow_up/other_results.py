"""A second file of results, such as the list of unsubscribes that goes with an orders export."""

from dataclasses import replace

import numpy as np

from upliftcore.data.exports.keys import UNKNOWN
from upliftcore.data.roles.other_outcomes import OtherOutcome, read_column
from upliftcore.errors import InputError, Question
from upliftcore.lists.follow_up.options import FollowUpOptions
from upliftcore.lists.follow_up.record import Record
from upliftcore.lists.follow_up.results import Outcomes, find_rows, guess_key
from upliftcore.lists.policy import Policy
from upliftcore.reading import Table
from upliftcore.reading.wording import counted, listed, quoted


def with_other_results(
    outcomes: Outcomes, record: Record, table: Table, policy: Policy, options: FollowUpOptions
) -> Outcomes:
    """Adds the other outcomes that the results lack. A file with no "no" in it lists only those who did them."""
    columns, name = table.frame.columns, quoted(table.name)
    if not (key := columns[0] if len(columns) == 1 else guess_key(record, table)):
        raise InputError(f"{name} has no column like the list's {quoted(record.key)}. Give its IDs that name.")
    row, compared = find_rows(record, table, key, options), record.chance > 0
    rows = np.flatnonzero(row != UNKNOWN)
    absent = np.bincount(row[rows], minlength=len(compared)) == 0
    others, notes = dict(outcomes.others), list(outcomes.notes)
    for one in _columns(table, policy, outcomes, options, int(np.count_nonzero(compared & ~absent))):
        values = one.added_up(rows, row[rows], len(compared))
        if not np.nan_to_num(values[compared]).any():
            raise InputError(
                f"By {name}, nobody who was sent the offer or held back has {quoted(one.name)}. It seems to be from "
                "before the send. Export it again."
            )
        if not (one.values == 0).any():
            values[absent] = 0
            notes.append(f"Anyone who is not in {name} counts as having no {quoted(one.name)}.")
        found = one.of_customers(values[compared], ~record.sent[compared])
        values[compared], others[one.name] = found.values, values
        notes += filter(None, [found.note])
    return replace(outcomes, others=others, notes=tuple(notes))


def _columns(
    table: Table, policy: Policy, outcomes: Outcomes, options: FollowUpOptions, customers: int
) -> list[OtherOutcome]:
    lacking = [name for name in policy.scorer.other_outcomes if name not in outcomes.others]
    priced = [name for name in policy.economics.prices if name in lacking]
    found = [read_column(table, name) for name in lacking if name in table.frame]
    if not priced or any(one.name in priced for one in found):
        return found
    if options.rows_are in priced:
        return [*found, OtherOutcome(options.rows_are, np.ones(table.frame.height), "yes/no")]
    raise Question(
        f"{quoted(table.name)} has no column {listed(priced)}. It holds {counted(customers, 'customer')} who were sent "
        "the offer or held back. Who are they? If it is none of these, add the column.",
        option="rows_are",
        choices={f"Each of them counts as one {quoted(name)}": name for name in priced},
    )
