"""Send lists, from a file of today's customers or from a test's own."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from upliftcore.arrays import Bools, Floats, Ints
from upliftcore.data.campaign import Campaign
from upliftcore.data.checks.cells import number_column
from upliftcore.decision.recommendation import Decision
from upliftcore.errors import InputError
from upliftcore.lists.building import ListBuilder, SendList
from upliftcore.lists.categories import NewLabels, Respellings, new_labels, respelled, settle_labels
from upliftcore.lists.contact.screening import Screen
from upliftcore.lists.options import ListOptions
from upliftcore.lists.picking import ScoredBatch
from upliftcore.lists.policy import Forecast, Policy
from upliftcore.lists.promise.calibration import calibrate
from upliftcore.lists.promise.totals import PromiseTally
from upliftcore.models.crossfit import midranks
from upliftcore.models.features.drift import count_features, shifted_features
from upliftcore.models.features.encoding import require_columns
from upliftcore.reading import ReadOptions, Source, Table


@dataclass(frozen=True)
class Predicted:
    """A file of customers with the model's predictions, which stay the same whatever the margin and the costs."""

    table: Table
    forecast: Forecast
    counts: list[Ints]
    new_labels: NewLabels
    inside: int
    """The rows that are in the audience and not `uncompared`, which `counts` and `new_labels` cover."""
    uncompared: Bools


def predict_list(policy: Policy, table: Table, respell: Respellings = ()) -> Predicted:
    """The slow part of a list. The table must have been read with `policy.kinds`."""
    require_columns(table, policy.kinds)
    encoder = policy.scorer.encoder
    known = respelled(table, encoder, respell)
    x = encoder.encode_table(known)
    uncompared = policy.scorer.uncompared.mask(known)
    inside = policy.audience.mask(table) & ~uncompared  # the model saw nobody else, so the others would all look new
    counts, labels = count_features(policy.scorer.profiles, x[inside]), new_labels(known, encoder, x, inside)
    return Predicted(table, policy.forecast(x), counts, labels, int(np.count_nonzero(inside)), uncompared)


class Scoring:
    """Today's customers on their way to a list, whole or in batches. `first` settles the ID column."""

    def __init__(self, policy: Policy, options: ListOptions, first: Table) -> None:
        self._policy, self._options = policy, options.with_id(first, policy.scorer.customer_id, policy.kinds)
        self._screen = Screen(self._options, policy.audience, (policy.scorer.treatment, policy.scorer.outcome))
        self._counts: list[Ints] = [np.zeros(len(one.counts), dtype=np.int64) for one in policy.scorer.profiles]
        self._labels, self._rows = NewLabels(), 0

    def add(self, predicted: Predicted) -> ScoredBatch:
        """Score the next rows."""
        policy, table, name = self._policy, predicted.table, self._policy.economics.value_column
        self._counts = [total + more for total, more in zip(self._counts, predicted.counts, strict=True)]
        self._labels.update(predicted.new_labels)
        self._rows += predicted.inside
        value = 1.0 if name is None else number_column(table, name, np.arange(table.frame.height))
        profit, cost = policy.expect(predicted.forecast, value)
        best, uplift = profit.max(axis=0), predicted.forecast.uplift[policy.rows]
        decile = policy.deciles(predicted.forecast, value, best).astype(np.int8) * ~predicted.uncompared
        return ScoredBatch(
            self._screen.add(table, predicted.uncompared), best >= policy.cut_off, decile, uplift, profit, cost
        )

    def drift(self) -> tuple[list[str], dict[str, int]]:
        """The features that have shifted, and the rows with new labels."""
        scorer = self._policy.scorer
        labels = settle_labels(self._labels, scorer.encoder.features, self._options.respell, self._rows)
        return shifted_features(scorer.profiles, self._counts), labels

    def builder(self, batches: Callable[[], Iterable[ScoredBatch]]) -> ListBuilder:
        """`batches` gives back all that `add` returned."""
        policy, options = self._policy, self._options
        tally = PromiseTally(policy.calibration, policy.economics, options.holdout)
        return ListBuilder(batches, self._screen.settle(), policy.offers[policy.rows], policy.caps, options, tally)


def list_from_predictions(policy: Policy, predicted: Predicted, options: ListOptions) -> SendList:
    """The quick part of a list."""
    scoring = Scoring(policy, options, predicted.table)
    batch, drift = scoring.add(predicted), scoring.drift()
    return scoring.builder(lambda: [batch]).whole(*drift)


def send_list(
    policy: Policy, customers: Source, options: ListOptions | None = None, reading: ReadOptions | None = None
) -> SendList:
    """Score today's customers. A budget or head count applies to this list as it stands."""
    table, options = policy.scorer.read(customers, reading, policy.kinds), options or ListOptions()
    return list_from_predictions(policy, predict_list(policy, table, options.respell), options)


def own_list(decision: Decision, options: ListOptions | None = None) -> SendList:
    """The test's own customers, with their held-out scores."""
    campaign, strategy = decision.comparison.campaign, decision.strategy
    trial, rows, order = campaign.trial, strategy.rows, strategy.order
    if trial.waves:
        raise InputError(
            "A pooled campaign holds customers as they were in earlier months, without their latest opt-outs. "
            "Make the list from today's customers."
        )
    options = (options or ListOptions()).with_id(trial.table, trial.customer_id, trial.table.frame.columns)
    screen = Screen(options, trial.audience, (trial.treatment, trial.outcome))
    uncompared = _never_compared(campaign)
    ids, listed = screen.add(trial.table, uncompared), campaign.rows
    if uncompared.any():
        listed = np.union1d(listed, np.flatnonzero(uncompared))
    uplift, profit, cost = (
        one[rows].astype(float) for one in (decision.comparison.predictions.uplift, *decision.ledger.expected)
    )
    wanted, decile = strategy.wanted & bool(decision.share), deciles_of(order.rank_key)
    figures = (_spread(one, ~uncompared[listed]) for one in (wanted, decile, uplift, profit, cost))
    batch = ScoredBatch(ids.alias("").gather(listed).alias(ids.name), *figures)
    calibration = calibrate(strategy, *decision.ledger.expected, refitted=False, hindsight=decision.hindsight_per_send)
    tally = PromiseTally(calibration, decision.economics, options.holdout)
    # These customers get their part of the caps on a larger base, and never more than the caps themselves.
    caps = strategy.caps.times(min(campaign.people, decision.base))
    screened = screen.settle().take(listed)
    return ListBuilder(lambda: [batch], screened, campaign.offers[rows], caps, options, tally).whole()


def _never_compared(campaign: Campaign) -> Bools:
    """The rows of the file that were set aside, unless the same customer was compared in another send."""
    trial = campaign.trial
    uncompared = np.zeros(trial.table.frame.height, dtype=bool)
    for group in campaign.set_aside:
        uncompared[trial.rows[group.rows]] = True
    if campaign.set_aside and trial.person is not None:
        uncompared[trial.rows[np.isin(trial.person, trial.person[campaign.assignment.covered])]] = False
    return uncompared


def _spread(values: NDArray[Any], among: Bools) -> NDArray[Any]:
    """The customers' values in their places among more customers, who get zero."""
    if among.all():
        return values
    spread = np.zeros((*values.shape[:-1], len(among)), dtype=values.dtype)
    spread[..., among] = values
    return spread


def deciles_of(rank_key: Floats) -> Ints:
    """1 for the highest tenth."""
    return (10 - (10 * midranks(rank_key)).astype(np.int8)).astype(np.int8)
