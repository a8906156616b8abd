"""The file that a list was made from, and whether the model and costs are those that made it."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from upliftcore.arrays import Floats, Ints
from upliftcore.data.checks.cells import number_column
from upliftcore.data.exports.keys import UNKNOWN
from upliftcore.decision.caps import Caps
from upliftcore.errors import InputError, Question
from upliftcore.lists.follow_up.options import FollowUpOptions
from upliftcore.lists.follow_up.record import Record
from upliftcore.lists.follow_up.results import find_rows
from upliftcore.lists.policy import Policy
from upliftcore.models.crossfit import in_batches
from upliftcore.models.features.drift import count_features, shifted_features
from upliftcore.models.workers import single_threaded_blas
from upliftcore.reading import Table
from upliftcore.reading.wording import counted, listed, quoted

_ROUNDING = 0.02
"""Of the scores' size. A list that has been through a spreadsheet may have lost digits."""
_OTHER_DECILES = 0.05


@dataclass(frozen=True, eq=False)
class ScoredCustomers:
    """What was known before the send. The arrays cover the list's contactable rows."""

    table: Table
    rows: Ints
    """Positions in `table`."""
    expected: Floats
    """The outcome that their history predicts. The model was fitted before any of it happened."""
    value: Floats | float
    shifted: list[str]


def read_scored(policy: Policy, record: Record, table: Table, options: FollowUpOptions) -> ScoredCustomers:
    """Asks unless the model gives these customers the list's own scores: a later export would hold the outcome."""
    key = record.customer_id if record.customer_id in table.frame.columns else ""
    found = find_rows(record, table, key or "", options)
    position = np.full(record.frame.height + 1, UNKNOWN)  # the last is for strangers
    position[found[::-1]] = np.arange(len(found))[::-1]
    rows = position[:-1][record.contactable]
    if absent := int(np.count_nonzero(rows == UNKNOWN)):
        raise InputError(
            f"{quoted(table.name)} lacks {counted(absent, 'listed customer')}. Give the file that was scored."
        )
    everyone = policy.scorer.encoder.encode_table(table)
    x, listed_rows = everyone[rows], record.frame.filter(record.contactable)
    uplift = policy.scorer.predict(x, purchases=False, constant_uplift=policy.constant_uplift).uplift
    nearest = np.abs(uplift - listed_rows["uplift"].to_numpy()).min(axis=0)
    if nearest.mean() > _ROUNDING * np.abs(uplift).mean() and not options.accept_scores and not _is_own_list(record):
        raise Question(
            f"With this model, {quoted(table.name)} does not give the list's scores. Either another model made the "
            "list, or this is not the file that was scored. One exported after the send would bias the result.",
            option="accept_scores",
            choices={"It is the right model, and the file is from before the send": True},
        )
    with single_threaded_blas():
        expected = [in_batches(offer.outcome.predict, x, np.arange(len(x))) for offer in policy.scorer.offers]
    name, profiles = policy.economics.value_column, policy.scorer.profiles
    value = 1.0 if name is None else number_column(table, name, rows)
    inside = policy.audience.mask(table) & ~policy.scorer.uncompared.mask(table)
    # With those who were left off, as in the test: the contactable alone always differ from it in their consent.
    shifted = shifted_features(profiles, count_features(profiles, everyone[inside]))
    return ScoredCustomers(table, rows, np.mean(expected, axis=0), value, shifted)


def _is_own_list(record: Record) -> bool:
    """A list of the test's own customers has held-out scores, which no one model gives, in exact tenths."""
    return bool(np.ptp(np.bincount(record.frame["decile"].drop_nulls(), minlength=11)[1:]) <= 1)


def check_policy(policy: Policy, record: Record, options: FollowUpOptions) -> None:
    """Refuse a model that cannot have made the list, or whose costs have changed since."""
    sent = record.frame.filter(send=1)
    if unknown := [
        name for name in record.frame["offer"].drop_nulls().unique().sort() if name not in policy.offers[policy.rows]
    ]:
        raise InputError(
            f"The list sends {listed(unknown)}, but the model sends only {listed(policy.offers[policy.rows])}. "
            "Use the model that made the list."
        )
    for name, terms in zip(policy.offers, policy.terms, strict=True):
        rows = sent.filter(pl.col("offer") == name)
        if rows.is_empty() or terms.depends_on_purchases or terms.value_column or terms.prices:
            continue
        uplift, profit = rows["uplift"].to_numpy(), rows["expected_profit"].to_numpy()
        ours, cost = terms.expect(uplift, None, 1.0)
        if np.abs(ours - profit).mean() > _ROUNDING * (np.abs(profit).mean() + cost.mean()):
            margin, charge = np.linalg.lstsq(np.column_stack([uplift, -np.ones(len(uplift))]), profit)[0]
            then = f", which look like {margin:.3g} and {charge:.3g}" if np.ptp(uplift) else ""
            raise InputError(
                f"The model has a margin of {terms.margin:g} and a cost of {cost[0]:g} a send, but the list was made "
                f"with others{then}. Use the model and the costs that made the list."
            )
    decile = 10 - np.searchsorted(policy.decile_edges, sent["expected_profit"].to_numpy(), "right")
    # With several offers, a cap may have given someone a cheaper one than that which their decile goes by.
    comparable = (len(policy.offers) == 1 or policy.caps == Caps()) and not (policy.tested_terms and not policy.origin)
    differing = comparable and np.mean(decile != sent["decile"].to_numpy()) > _OTHER_DECILES
    if differing and not options.accept_scores and not _is_own_list(record):
        raise Question(
            "The list's deciles are not this model's, so another model seems to have made it, or this one with other "
            "costs or before it was retrained. The promise would be wrong. Use the model and costs that made the list.",
            option="accept_scores",
            choices={"It is the right model: go on": True},
        )
