"""Whether the arms look alike, as they do when the test was run as the analyst says."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from upliftcore.arrays import Floats, Ints
from upliftcore.data.assignment import Assignment
from upliftcore.data.checks.binning import as_bins, rows_to_check
from upliftcore.data.checks.checklist import one_row_each
from upliftcore.data.checks.ties import Draws, Tie, tie_by_group, tie_by_mean, tie_by_unit
from upliftcore.data.design.scale import Scale, scale_of
from upliftcore.data.trial import Trial
from upliftcore.parallel import in_parallel
from upliftcore.reading.series import unnamed

ALPHA = 0.001
_TENTHS = np.arange(1, 10) / 10
_TESTS_A_COLUMN = 3
_WARIER = 10  # where one column is known to have set the odds, it is much likelier that another did too
_LARGE_UNIT = 5
_TOLERATED = 0.1  # standardised difference after weighting, the usual bound (Austin, 2009)
_TOLERATED_IN_CHANCES = 0.25  # the direction in which the arms differ most has a looser one (Stuart, 2010)


@dataclass(frozen=True)
class Balance:
    """Each column's closest tie to the arm. A p-value is multiplied by the number of tests, and may be above 1."""

    ties: dict[str, Tie] = field(default_factory=dict)
    """Closest first."""
    prediction_p: float = 1.0
    """For a prediction of the outcome from the other columns, which adds up small differences that lean one way."""

    @property
    def differing(self) -> list[str]:
        """The columns that are tied to the arm."""
        return [name for name, tie in self.ties.items() if tie.p < ALPHA]

    @property
    def leaning(self) -> list[str]:
        """Of the rest, those that lean one way, or else the one that comes nearest."""
        rest = [name for name, tie in self.ties.items() if tie.p >= ALPHA]
        return [name for name in rest if self.ties[name].p < 0.02 * len(rest)] or rest[:1]


def check_balance(trial: Trial, assignment: Assignment, columns: Sequence[str], later: Collection[str] = ()) -> Balance:
    """Each offer against the control group. Estimated chances are judged by the balance that their weights give.

    Columns in `later` probably came after the send, so they are tested but take no part in the prediction.
    """
    offers = range(1, len(assignment.chance))
    tests: float = (_TESTS_A_COLUMN * len(columns) + 1) * len(offers)
    if assignment.basis == "strata" and not trial.waves:
        tests /= _WARIER
    pairs = [_check_pair(trial, assignment.of_pair(offer), columns, later, tests) for offer in offers]
    ties = {name: min((pair.ties.get(name, Tie(tests)) for pair in pairs), key=_closest_first) for name in columns}
    order = sorted(ties, key=lambda name: (*_closest_first(ties[name]), trial.table.frame[name].dtype.is_float()))
    return Balance({name: ties[name] for name in order}, min(pair.prediction_p for pair in pairs))


def _closest_first(tie: Tie) -> tuple[float, float]:
    return max(tie.p, 1e-30), -round(tie.strength, 6)


def draws_of(pair: Assignment, rows: Ints | slice) -> Draws:
    """Of some customers of one offer and the control group. Shares that were counted are counted among these."""
    t = pair.arm[rows] > 0
    if pair.basis == "constant":
        return Draws.of(t, float(t.mean()))
    if pair.basis == "strata" and pair.stratum is not None:
        return Draws.within(t, pair.stratum[rows])
    return Draws.of(t, pair.propensity(1)[rows], weighted=not pair.randomised)


def closest_tie(scale: Scale, draws: Draws) -> tuple[Tie, Ints]:
    """By tenths of the column, and by each of its values, as for store numbers. Also gives each row's tenth."""
    bins, some = as_bins(scale.values, _TENTHS, ordered=scale.kind != "labels"), scale.values[:5000]
    ties, values = [tie_by_group(bins, draws)], len(np.unique(some))
    continuous = values > len(some) / 2 and (np.nan_to_num(some) % 1).any()
    if scale.kind != "labels" and values > 2 * len(_TENTHS) and not continuous:
        ties.append(tie_by_group(scale.distinct(), draws))
    return min(ties, key=_closest_first), bins


def _check_pair(
    trial: Trial, pair: Assignment, columns: Sequence[str], later: Collection[str], tests: float
) -> Balance:
    table, rows, most = trial.table, trial.rows[pair.covered], rows_to_check(len(columns))
    picked = one_row_each(len(rows), pair.unit, most)
    if np.ptp(pair.arm[picked]) == 0:
        return Balance()
    draws, surplus = draws_of(pair, picked), pair.surplus(trial.y[pair.covered])[picked]
    half = np.random.default_rng(0).integers(0, 2, len(picked))
    # Every row takes part where it can: a large test is misled by gaps too small to show in a sample.
    everyone = draws_of(pair, slice(None)) if pair.unit is None and len(picked) < len(rows) else None
    by_unit = _UnitMeans.of(pair, most)

    def test(name: str) -> tuple[Tie, Floats | None]:
        scale, column = scale_of(table, name, rows[picked]), unnamed(table.frame, name)
        tie, bins = closest_tie(scale, draws)
        ties = [_beyond_tolerance(tie, draws, pair)]
        if by_unit:
            ties.append(by_unit.tie(scale_of(table, name, rows[by_unit.rows])))
        elif everyone and column.dtype.is_numeric():
            whole = column if len(rows) == len(column) else column.gather(rows)
            ties.append(_beyond_tolerance(tie_by_mean(whole, everyone), everyone, pair))
        elif scale.kind != "labels":
            ties.append(_beyond_tolerance(tie_by_mean(scale.values, draws), draws, pair))
        tie = min(ties, key=_closest_first)
        predicts = tie.p * tests >= ALPHA and name not in later
        return replace(tie, p=tie.p * tests), _from_other_half(bins, surplus, half) if predicts else None

    found = in_parallel(test, columns, len(picked))
    prediction = sum((part for _, part in found if part is not None), np.zeros(len(picked)))
    overall = _beyond_tolerance(tie_by_mean(prediction, draws), draws, pair).p
    if not pair.randomised:  # where a rule gave the offer, the arms differ in their chances, if in no one column
        chances = tie_by_mean(pair.propensity(1)[picked], draws)
        overall = min(overall, _beyond_tolerance(chances, draws, pair, _TOLERATED_IN_CHANCES).p)
    return Balance({name: tie for name, (tie, _) in zip(columns, found, strict=True)}, overall * tests)


def _beyond_tolerance(tie: Tie, draws: Draws, pair: Assignment, tolerated: float = _TOLERATED) -> Tie:
    """Estimated weights never balance exactly, so what they leave counts only if it is large enough to matter."""
    if pair.randomised:
        return tie
    difference = math.sqrt(max(tie.excess, 0) * draws.variance.mean() / len(draws.variance))
    return tie if difference > tolerated else Tie()


@dataclass(frozen=True)
class _UnitMeans:
    """With few large units, one row of each would show nothing, not even a column that only one arm has."""

    rows: Ints
    unit: Ints
    surprise: Floats

    @classmethod
    def of(cls, pair: Assignment, most: int) -> "_UnitMeans | None":
        if pair.unit is None or len(pair.unit) < _LARGE_UNIT * np.count_nonzero(np.bincount(pair.unit)):
            return None
        rows = one_row_each(len(pair.unit), None, most)
        unit = np.unique(pair.unit[rows], return_inverse=True)[1]
        return cls(rows, unit, np.bincount(unit, draws_of(pair, rows).surprise) / np.bincount(unit))

    def tie(self, scale: Scale) -> Tie:
        bins = as_bins(scale.values, _TENTHS, ordered=scale.kind != "labels")
        return tie_by_unit(np.bincount(self.unit, bins) / np.bincount(self.unit), self.surprise)


def _from_other_half(bins: Ints, surplus: Floats, half: Ints) -> Floats:
    """Each row's bin mean of the outcome, taken from the other half of the rows and pulled towards zero."""
    size = 2 * (int(bins.max()) + 1)
    mean = np.bincount(2 * bins + half, surplus, size) / (np.bincount(2 * bins + half, minlength=size) + 50)
    return np.asarray(mean[2 * bins + 1 - half], dtype=np.float32)
