"""Settling each customer's chance of each arm, and estimating it for tests that were not randomised."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from upliftcore.arrays import Bools, Floats, Ints
from upliftcore.data.assignment import Assignment
from upliftcore.data.campaign import Campaign
from upliftcore.data.checks.balance import ALPHA, check_balance
from upliftcore.data.checks.ties import Draws, tie_by_group
from upliftcore.data.design.chances import assign, require_comparison
from upliftcore.data.design.noticing import notice
from upliftcore.data.guessing import sample_rows
from upliftcore.data.roles.other_outcomes import stand_in
from upliftcore.errors import InputError
from upliftcore.models.crossfit import FOLDS, in_batches, training_rows
from upliftcore.models.features.one_hot import Filled
from upliftcore.models.fitting import encode_campaign
from upliftcore.models.outcome.boosting import REPEATABLE, lightgbm
from upliftcore.models.outcome.model import fit_outcome
from upliftcore.models.training import Training
from upliftcore.models.workers import single_threaded_blas, thread_pool

_MOST_ODDS = 50  # times or over the overall odds: no one customer may stand in for more than that many
_LEAST_CHANCE = 0.1  # of an arm's overall share; 5% in an even split (after Crump, Hotz, Imbens and Mitnik, 2009)
_SHORT_SCALE, _MOST_CODES = 12, 300
_STRENGTHS = (0.01, 0.3)  # of a logistic fit against its penalty
_TREES = {"objective": "binary", "learning_rate": 0.05, "num_leaves": 6, "min_data_in_leaf": 40}
_MOST_ROWS = 100_000
_NEARLY_ALL = 0.95


def settle_assignment(campaign: Campaign) -> Campaign:
    """Check every column against the arm, ask about one that matters, and adjust when told to."""
    campaign = notice(campaign)
    return _adjust(campaign) if campaign.design.adjust else campaign


def with_offers(campaign: Campaign, offers: tuple[str, ...]) -> Campaign:
    """The same test and choices, covering these offers."""
    return settle_assignment(
        replace(campaign, offers=offers, assignment=assign(campaign.trial, offers, campaign.design))
    )


def with_outcome(campaign: Campaign, name: str) -> Campaign:
    """The same test and choices, measuring one of its other outcomes as it stands in the file."""
    other, assignment = campaign.other(name), campaign.assignment
    y = np.nan_to_num(other.values)
    if np.isnan(own := other.values[assignment.covered]).any():
        weight = np.ones(len(own)) if assignment.weight is None else assignment.weight
        y[assignment.covered] = stand_in(own, assignment.arm, weight, _chance_known(campaign, ~np.isnan(own)))
        if np.isnan(y).any():
            raise InputError(f'"{name}" is blank for everyone in one arm. Fill it in, or leave it out of the outcomes.')
    trial = replace(campaign.trial, outcome=name, y=y, kind=other.kind, lower_is_better=False, event=None)
    measured = replace(campaign, trial=trial, named_outcomes=())
    if assignment.baseline is None:
        return measured
    training = encode_campaign(replace(measured, features=campaign.features + campaign.assignment_covariates), 0)[1][0]
    return replace(measured, assignment=_doubly_robust(assignment, _outcome_by_arm(training, assignment.arm)))


def _chance_known(campaign: Campaign, known: Bools) -> Floats | float:
    """Given the features. A pooled wave that lacks a column holds mostly those whom a list chose."""
    if not campaign.features or known.mean() > _NEARLY_ALL:
        return 1.0
    emphasis, rows = campaign.assignment.emphasis, np.arange(len(known))
    training = replace(encode_campaign(campaign, 0)[1][0], y=known * (1.0 if emphasis is None else emphasis))
    with single_threaded_blas():
        model = fit_outcome(training.take(sample_rows(len(rows), _MOST_ROWS))).model
        return np.asarray(in_batches(model.predict, training.x, rows).clip(_LEAST_CHANCE * training.y.mean()))


def _adjust(campaign: Campaign) -> Campaign:
    columns, given = campaign.features + campaign.assignment_covariates, campaign.assignment
    if not columns:
        raise InputError("Adjusting needs the columns that decided who got the offer, and no column is a feature.")
    _, trainings = encode_campaign(replace(campaign, features=columns), seed=0)
    if given.stratum is not None:  # each stratum's odds and level of outcome are columns too
        more = np.vstack([np.log(given.chance[1:] / given.chance[0]), campaign.y - given.centred(campaign.y)]).T
        x = np.hstack([trainings[0].x, more.round(4)], dtype=np.float32)
        trainings = [replace(one, x=x, levels=one.levels + (0,) * more.shape[1]) for one in trainings]
    odds = np.array([np.ones(campaign.customers), *map(_odds_against_control, trainings)])
    chance, adjusted_for = odds / odds.sum(axis=0), tuple(dict.fromkeys([*given.columns, *columns]))
    lonely = (chance < _LEAST_CHANCE * np.bincount(given.arm)[:, None] / campaign.customers).any(axis=0)
    assignment = replace(given, basis="estimated", chance=chance, columns=adjusted_for)
    assignment = assignment.without(lonely, "who have almost no look-alikes in another arm")
    require_comparison(campaign.trial, campaign.offers, assignment, campaign.design.unit)
    assignment = _doubly_robust(assignment, _outcome_by_arm(trainings[0], given.arm)[:, ~lonely])
    return replace(campaign, assignment=assignment, balance=check_balance(campaign.trial, assignment, adjusted_for))


def _doubly_robust(assignment: Assignment, expected: Floats) -> Assignment:
    """With the baseline that makes a comparison right if either the chances or the outcomes `expected` by arm are.

    One offer's predicted uplift is spread over both arms, so that it is averaged over all customers with no need of
    weights. Several offers share their control group, which therefore cannot carry it.
    """
    arm, (control, *offers) = assignment.arm, expected
    baseline = control.copy()
    if len(offers) == 1 and assignment.weight is not None:
        share = np.where(arm, arm.mean(), arm.mean() - 1) / assignment.weight
        baseline += (arm - share) * (offers[0] - control)
    return replace(assignment, baseline=baseline)


def _outcome_by_arm(training: Training, arm: Ints) -> Floats:
    """Each customer's held-out expected outcome in every arm."""
    fold, expected = training.folds(FOLDS), np.empty((int(arm.max()) + 1, len(arm)))

    def fit_arm(k: int, one: int) -> None:
        rows, held_out = np.flatnonzero((fold != k) & (arm == one)), np.flatnonzero(fold == k)
        part = replace(training.take(rows[sample_rows(len(rows), _MOST_ROWS)]), workers=1)
        expected[one, held_out] = in_batches(fit_outcome(part).model.predict, training.x, held_out)

    with thread_pool() as pool:
        list(pool.map(fit_arm, *zip(*product(range(FOLDS), range(len(expected))), strict=True)))
    return expected


def _odds_against_control(training: Training) -> Floats:
    """Cross-fitted and clipped, from whichever candidate predicts held-out arms best."""
    library = lightgbm()
    from sklearn.linear_model import LogisticRegression

    design, fold, allowed = _Design(training), training.folds(FOLDS), training.allowed
    log_odds = np.empty((len(_STRENGTHS) + 1, len(training.t)))

    def fit_without(k: int) -> None:
        rows, held_out = training_rows([training], fold != k), np.flatnonzero(fold == k)
        rows = rows[sample_rows(len(rows), _MOST_ROWS)]
        x, t = design(training.x[rows]), training.t[rows]
        lines = [LogisticRegression(C=strength, max_iter=500).fit(x, t).decision_function for strength in _STRENGTHS]
        trees = library.train(_TREES | REPEATABLE, library.Dataset(x, t), 150)
        for i, predict in enumerate([*lines, partial(trees.predict, raw_score=True, num_threads=1)]):
            log_odds[i, held_out] = in_batches(partial(design.apply, predict), training.x, held_out)

    with thread_pool() as pool:
        list(pool.map(fit_without, range(FOLDS)))
    loss = np.logaddexp(0, np.where(training.t, -log_odds, log_odds))[:, allowed].sum(axis=1)
    share = training.t[allowed].mean()
    centre, limit = np.log(share / (1 - share)), np.log(_MOST_ODDS)
    return np.asarray(np.exp(log_odds[loss.argmin()].clip(centre - limit, centre + limit)))


def _own_values(column: Floats, t: Bools) -> Floats:
    """A column's values, if they are few, or have odds that their neighbours do not share."""
    values, code = np.unique(column, return_inverse=True)
    if _SHORT_SCALE < len(values) <= _MOST_CODES:
        neighbours = code * _SHORT_SCALE // len(values)
        return values if tie_by_group(code, Draws.within(t, neighbours)).p < ALPHA else values[:0]
    return values if 2 < len(values) <= _SHORT_SCALE else values[:0]


class _Design:
    """Standardised columns with their far tails trimmed.

    A short scale, such as a wave, gets a flag per value. So does a code, such as a store number, whose values have
    odds of their own.
    """

    def __init__(self, training: Training) -> None:
        self._filled = Filled(training)
        rows = sample_rows(len(training.x), 20_000)
        x, t = self._filled(training.x[rows]), training.t[rows]
        flagged = [(j, value) for j, column in enumerate(x.T) for value in _own_values(column, t)]
        self._columns, self._values = [j for j, _ in flagged], np.array([value for _, value in flagged])
        wide = self._widen(x).astype(np.float64)
        self._mean, self._scale = wide.mean(axis=0), np.where(wide.std(axis=0) > 0, wide.std(axis=0), 1)

    def __call__(self, x: Floats) -> Floats:
        return np.asarray(((self._widen(self._filled(x)) - self._mean) / self._scale).clip(-5, 5))

    def apply(self, predict: Callable[[Floats], Floats], x: Floats) -> Floats:
        return predict(self(x))

    def _widen(self, x: Floats) -> Floats:
        return np.hstack([x, x[:, self._columns] == self._values])
