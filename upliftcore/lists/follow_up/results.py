"""Finding what each customer on a list did."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from upliftcore.arrays import Bools, Floats, Ints
from upliftcore.data import guessing
from upliftcore.data.exports.keys import UNKNOWN, Roster, uneven
from upliftcore.data.exports.table import Assembled, DailySpend
from upliftcore.data.outcome import Outcome, read_outcome
from upliftcore.data.roles.other_outcomes import OtherOutcome, read_column
from upliftcore.errors import InputError, Question
from upliftcore.lists.follow_up.options import FollowUpOptions
from upliftcore.lists.follow_up.record import Record, no_outcome
from upliftcore.lists.policy import Scorer
from upliftcore.lists.status import OWN_COLUMNS
from upliftcore.metrics.binning import physical
from upliftcore.reading import Table, yes_no
from upliftcore.reading.ids import id_text
from upliftcore.reading.series import each_column
from upliftcore.reading.wording import counted, dated, quoted

_LONGEST_WINDOW = 92  # days
_FEW = 0.005
_MOST_STRANGERS = 0.9
_TOO_MANY_FOR_NONE = 20


class UndatedOrders(Question):
    """The results look like an orders export, and the day of the send has not been given."""


@dataclass(frozen=True, eq=False)
class Outcomes:
    """What happened, for each row of a list."""

    name: str
    values: Floats
    """As they stand in the file. NaN is not known."""
    notes: tuple[str, ...]
    event: str | None
    """The label that is counted, where the analyst chose one of two."""
    daily: DailySpend | None
    """If the results are orders. Its rows are the list's."""
    others: dict[str, Floats]
    """Those of the test's other outcomes that the results hold."""


def find_rows(record: Record, table: Table, key: str, options: FollowUpOptions) -> Ints:
    """For each row of a table, the row of the list that stands for its customer, or `UNKNOWN`."""
    if not key:
        if table.frame.height != record.frame.height:
            raise InputError(
                f"{quoted(table.name)} has {counted(table.frame.height, 'row')} and the list has "
                f"{record.frame.height:,}, so they cannot be matched by order. Add the column {quoted(record.key)}."
            )
        return np.arange(table.frame.height)
    roster, ids = Roster(record.ids, options.ids), id_text(table.as_typed(key))
    row_of = np.full(len(roster) + 1, UNKNOWN)  # the last is for strangers
    rows = np.flatnonzero(record.contactable & (roster.rows != UNKNOWN))[::-1]
    row_of[roster.rows[rows]] = rows
    found = row_of[roster.find(ids)]
    if not (found != UNKNOWN).any():
        theirs, ours = (quoted(one.drop_nulls().first()) for one in (ids, record.ids))
        raise InputError(
            f"No ID in {quoted(key)} of {quoted(table.name)} is on the list. They look like {theirs}, and the list's "
            f"like {ours}. Choose the column that holds the same IDs."
        )
    return found


def guess_key(record: Record, table: Table) -> str | None:
    """The table's column of the list's IDs."""
    if record.key in table.frame:
        return record.key
    if isinstance(table, Assembled):
        return table.key
    return record.customer_id and guessing.guess_customer_id(table, OWN_COLUMNS)


def read_results(record: Record, table: Table, scorer: Scorer, options: FollowUpOptions) -> Outcomes:
    """Raises a question wherever the results could be read in two ways."""
    key = guess_key(record, table) if options.customer_id is None else options.customer_id
    if key is None:
        raise _no_key(record, table)
    row = find_rows(record, table, key, options)
    listed = row != UNKNOWN
    times = np.bincount(row[listed], minlength=record.frame.height)
    if times.max() > 1 and options.repeats is None:
        raise _repeated(table, int(np.count_nonzero(times > 1)))
    name, outcome = _outcome(table, key, scorer, options)
    values = outcome.values
    total: Floats = np.bincount(row[listed], values[listed], len(times)).astype(float)
    total = np.sign(total) if scorer.outcome_kind == "yes/no" else total
    compared, notes = record.chance > 0, []
    if isinstance(table, Assembled) and (sent_on := table.choices.sent_on):
        notes.append(f"Counted the orders in the {counted(table.choices.days, 'day')} from {dated(sent_on)}.")
    has_zeros = bool((values == 0).any())
    absent = compared & (times == 0)
    if absent.any():
        _check_absent(record, table, absent, float(listed.mean()), options, has_zeros=has_zeros)
    as_zero = options.missing == "zero"
    exported = compared | times[~compared].any()  # those with no chance of the offer may have been left out altogether
    total[(times == 0) & ~(exported & as_zero)] = np.nan
    sent, others = total[record.sent], total[compared & ~record.sent]
    if not np.nansum(np.abs(others)) and np.mean(np.nan_to_num(sent) != 0) * len(others) > _TOO_MANY_FOR_NONE:
        raise InputError(
            f"By {quoted(table.name)}, nobody who was held back did anything at all. It seems to cover only those who "
            "were sent the offer, or only purchases made with it. Export every purchase of the whole list."
        )
    if as_zero and absent.any():
        notes.append(f"Counted {counted(int(absent.sum()), 'customer')} with no row in the results as zero.")
    if (unknown := np.isnan(total[compared])).any():
        arms = pl.Series(np.where(record.sent[compared], "sent", "not sent"))
        for group in (record.chosen[compared], ~record.chosen[compared]):
            if gap := uneven(~unknown[group], arms.filter(group), "have a result"):
                raise InputError(f"{gap} That would bias the comparison. Export the results for the whole list.")
        notes.append(
            f"{counted(int(unknown.sum()), 'customer')} with no result are taken to have done as others like them did."
        )
    also = {}
    # A file of buyers alone says nothing of what else the rest did.
    for one in _other_outcomes(table, scorer, name) if has_zeros or not absent.any() else ():
        own = np.where(
            (times == 0) & ~np.isnan(total), 0, one.added_up(np.flatnonzero(listed), row[listed], len(times))
        )
        among = ~np.isnan(total)
        found = one.of_customers(own[among], ~record.sent[among])
        own[among], also[one.name] = found.values, own
        notes += filter(None, [found.note])
    return Outcomes(name, total, tuple(notes), outcome.event, _daily(table, row, len(total)), also)


def _other_outcomes(table: Table, scorer: Scorer, outcome: str) -> Iterator[OtherOutcome]:
    """One that cannot be read is refused only if it has a price."""
    for name in scorer.other_outcomes:
        if name in table.frame and name != outcome:
            with suppress(*[InputError] * all(one.name != name for one in scorer.priced)):
                yield read_column(table, name)


def _daily(table: Table, row: Ints, rows: int) -> DailySpend | None:
    """Spend by day, moved from the table's rows to the list's."""
    if not isinstance(table, Assembled) or (daily := table.daily) is None:
        return None
    spend = daily.spend.with_columns(send=row[daily.spend["send"].to_numpy()])
    return replace(daily, spend=spend.filter(pl.col("send") != UNKNOWN), rows=rows)


def _outcome(table: Table, key: str, scorer: Scorer, options: FollowUpOptions) -> tuple[str, Outcome]:
    """The column that holds what the model predicts, and its values."""
    taken: set[str | None] = {key, *OWN_COLUMNS, *scorer.encoder.kinds}
    yes_or_no = scorer.outcome_kind == "yes/no"
    name = options.outcome or (scorer.outcome if scorer.outcome in table.frame else None)
    if name is None and isinstance(table, Assembled) and not scorer.lower_is_better:
        name = {"money": "spend", "count": "orders", "yes/no": "bought"}[scorer.outcome_kind]
    if name is None:
        found = list(guessing.outcome_candidates(table, taken, only_yes_no=yes_or_no))
        if len(found) != 1 or scorer.lower_is_better:
            raise no_outcome(table, taken)
        name = found[0]
    column = table.column(name)
    answers = yes_no(column) if options.success is None else None
    if yes_or_no and answers is not None and answers.all() and not answers.has_nulls():
        return name, Outcome(np.ones(len(column)), "yes/no", 0)  # only those who did it
    outcome = read_outcome(table, name, options.blank_outcome, options.success)
    if yes_or_no != (outcome.kind == "yes/no") and scorer.outcome_kind != "count":
        kinds = ("an amount", "yes/no")
        raise InputError(
            f"The model predicts {quoted(scorer.outcome)}, which is {kinds[yes_or_no]}, but {quoted(name)} is "
            f"{kinds[not yes_or_no]}. Choose the column that measures the same thing."
        )
    return name, outcome


def _no_key(record: Record, table: Table) -> InputError:
    lacks = f"{quoted(table.name)} has no column like the list's {quoted(record.key)}."
    if table.frame.height != record.frame.height:
        return InputError(f"{lacks} Add it, or name the column that holds the IDs with `customer_id`.")
    return Question(
        f"{lacks} It has as many rows as the list. Are they in the same order?",
        option="customer_id",
        choices={"Yes, row for row": ""},
    )


def _repeated(table: Table, customers: int) -> Question:
    found = f"{counted(customers, 'customer')} in {quoted(table.name)} had more than one row"
    choices = {"Every row is from the weeks after the send: add them up": "add"}
    if dated := [
        physical(column) for _, column in each_column(table.frame) if column.dtype == pl.Date and column.count()
    ]:
        if min(np.nanmax(days) - np.nanmin(days) for days in dated) > _LONGEST_WINDOW:
            choices = {}  # it holds history too, which must not be added up
        question = (
            f"{found}, as in an orders export. Give the day of the send (`sent_on`), to count the orders after it."
        )
        return UndatedOrders(question, option="repeats", choices=choices)
    return Question(f"{found}. What is a row?", option="repeats", choices=choices)


def _check_absent(
    record: Record, table: Table, absent: Bools, known: float, options: FollowUpOptions, *, has_zeros: bool
) -> None:
    """`known` is the share of the table's rows that are of listed customers."""
    compared, name = record.chance > 0, quoted(table.name)
    if absent[compared & ~record.sent].all():
        raise InputError(
            f"{name} has nobody who was held back, so there is nothing to compare with. "
            "Export the results for the whole list, not only for those who were sent the offer."
        )
    count, total = int(absent.sum()), int(compared.sum())
    if options.missing == "drop" and not has_zeros:
        raise InputError(
            f"Nobody in {name} is at zero, so it seems to hold only buyers. Comparing buyers alone would hide most of "
            "the offer's effect. Count the others as zero, or export every customer."
        )
    if options.missing is not None or (has_zeros and count <= _FEW * total):
        return
    strangers = f" And {1 - known:.0%} of its rows are not on the list: check the IDs." * (1 - known > _MOST_STRANGERS)
    choices = {"It lists only buyers: count the others as zero": "zero"}
    raise Question(
        f"{count:,} of the {total:,} customers to compare are not in {name}.{strangers} What did they do?",
        option="missing",
        choices=choices | ({"Not known: leave them out": "drop"} if has_zeros else {}),
    )
