"""From what the analyst says of a test to each customer's unit and chances."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from upliftcore.arrays import Floats, Ints
from upliftcore.data.assignment import Assignment, Design, coin_flip
from upliftcore.data.checks.checklist import one_row_each
from upliftcore.data.checks.ties import Draws, tie_by_group
from upliftcore.data.design.strata import combined, levels_of
from upliftcore.data.outcome import number_values
from upliftcore.data.trial import Trial, match_arm
from upliftcore.errors import InputError
from upliftcore.reading.wording import counted, listed, quoted

FEWEST_CUSTOMERS = 20
FEWEST_IN_AN_ARM = 5
_FEWEST_UNITS = 2  # in each arm
_ROUNDING = 1e-9


def assign(trial: Trial, offers: tuple[str, ...], design: Design) -> Assignment:
    """The control group and these offers. Chances that must be estimated are left for `models.propensity`."""
    for name in {design.unit, *design.strata, *design.chance_columns} & {trial.treatment, trial.outcome}:
        raise InputError(f'"{name}" is the treatment or the outcome, so it cannot say how the test was run.')
    assignment = coin_flip(trial, offers)
    require_comparison(trial, offers, assignment)
    if design.unit:
        assignment = replace(assignment, unit=_units(trial, design.unit, assignment))
    if design.propensity:
        assignment = _known(trial, offers, design.propensity, assignment)
        require_comparison(trial, offers, assignment)
    if design.strata:
        assignment = _stratified(trial, design.strata, assignment)
    require_comparison(trial, offers, assignment, design.unit)
    return assignment


def require_comparison(trial: Trial, offers: tuple[str, ...], assignment: Assignment, unit: str | None = None) -> None:
    """Refuse a test that has too few customers, or too few units, left in an arm."""
    arms = (trial.control, *offers)
    sizes = np.bincount(assignment.arm, minlength=len(arms))
    if sizes.sum() < FEWEST_CUSTOMERS or sizes.min() < FEWEST_IN_AN_ARM:
        found = " and ".join(f'{size:,} in "{arm}"' for size, arm in zip(sizes[::-1], arms[::-1], strict=True))
        aside = "".join(f" Set aside: {len(one.rows):,} {one.who}." for one in assignment.set_aside)
        if aside and not sizes.sum():
            raise InputError(f"There is nobody to compare.{aside} Next time, hold some customers back at random.")
        raise InputError(
            f"Too few customers to measure anything: {found}.{aside} "
            f"A test needs at least {FEWEST_CUSTOMERS} rows with {FEWEST_IN_AN_ARM} in each arm, and usually thousands."
        )
    if unit and assignment.unit is not None:
        for i, arm in enumerate(arms):
            if np.count_nonzero(np.bincount(assignment.unit[assignment.arm == i])) < _FEWEST_UNITS:
                raise InputError(
                    f'Everyone in "{arm}" has the same {quoted(unit)}, so the offer cannot be told apart from whatever '
                    f"else is different there. A test needs at least {_FEWEST_UNITS} in each arm, and usually dozens."
                )


def _units(trial: Trial, name: str, assignment: Assignment) -> Ints:
    """A blank is a unit of its own. Units that share a customer are one."""
    from scipy.sparse import coo_array, csgraph

    column = trial.table.column(name).gather(trial.rows[assignment.covered])
    unit = number_values(column.str.strip_chars() if column.dtype == pl.String else column)
    if assignment.unit is None:
        return unit
    person = unit.max() + 1 + assignment.unit
    links = coo_array((np.ones(len(unit)), (unit, person)), shape=(person.max() + 1,) * 2)
    return np.asarray(csgraph.connected_components(links, directed=False)[1][unit])


def _stratified(trial: Trial, names: tuple[str, ...], assignment: Assignment) -> Assignment:
    """Each stratum's own shares are its chances, unless those are known."""
    rows, arms = trial.rows[assignment.covered], len(assignment.chance)
    levels = [levels_of(trial.table, name, rows, assignment.arm) for name in names]
    stratum = combined([one.code for one in levels])
    assignment = replace(assignment, stratum=stratum, columns=(*assignment.columns, *names))
    if assignment.basis == "known":
        return assignment
    counts = np.bincount(stratum * arms + assignment.arm, minlength=(stratum.max() + 1) * arms).reshape(-1, arms).T
    aside = (counts == 0).any(axis=0)[stratum]
    assignment = replace(assignment, basis="strata", chance=(counts / counts.sum(axis=0))[:, stratum])
    who = f"in combinations of {listed(names)}"
    for one in levels:
        codes = np.unique(one.code[aside])
        if aside.any() and not np.isin(one.code[~aside], codes).any():
            who = f"with {one.describe(trial.table, rows, codes)}"
    return assignment.without(aside, f"{who}, where {'all were in one arm' if arms == 2 else 'an arm is missing'}")


def _known(trial: Trial, offers: tuple[str, ...], given: str | Mapping[str, str], flip: Assignment) -> Assignment:
    """One column is the chance of any offer, which the offers share as they do in the whole file."""
    rows = trial.rows[flip.covered]
    if isinstance(given, str):
        sizes = np.bincount(trial.arm, minlength=len(trial.arms))[1:]
        names, each = [given], np.outer(sizes / sizes.sum(), _chances(trial, given, rows))
    else:
        by_offer = {match_arm(offer, trial.offers, trial.treatment): name for offer, name in given.items()}
        if missing := [offer for offer in trial.offers if offer not in by_offer]:
            raise InputError(f"`propensity` needs a column for every offer, and has none for {listed(missing)}.")
        names = [by_offer[offer] for offer in trial.offers]
        each = np.array([_chances(trial, name, rows) for name in names])
    chance = np.vstack([1 - each.sum(axis=0), each[[trial.offers.index(offer) for offer in offers]]])
    if (impossible := (chance[flip.arm, np.arange(len(rows))] < _ROUNDING) | (chance[0] < -0.01)).mean() > 0.01:
        row = trial.table.row_number(int(rows[impossible.argmax()]))
        raise InputError(
            f"By {listed(names)}, {counted(impossible.sum(), 'customer')} had no chance of the arm that they are in, "
            f"the first in row {row}. It must be the chance of getting the offer, for the control group too."
        )
    known = replace(flip, basis="known", chance=chance, columns=tuple(names))
    who = f"who had no chance of the offer, or no chance of going without, by {listed(names)}"
    known = known.without(chance.min(axis=0) < _ROUNDING, who)
    known = replace(known, chance=known.chance / known.chance.sum(axis=0))
    for offer in range(1, len(offers) + 1):
        _require_fit(known.of_pair(offer), names, offers[offer - 1])
    return known


def _chances(trial: Trial, name: str, rows: Ints) -> Floats:
    column = trial.table.column(name).gather(rows)
    chance = column.cast(pl.Float64).to_numpy() if column.dtype.is_numeric() else np.full(len(rows), np.nan)
    if (wrong := ~((chance >= 0) & (chance <= 1))).any():
        first = int(wrong.argmax())
        found = "is blank" if column[first] is None else f"holds {quoted(column[first])}"
        raise InputError(
            f"Column {quoted(name)} must hold each customer's chance of the offer, from 0 to 1, but row "
            f"{trial.table.row_number(int(rows[first]))} {found}. Write 30% as 0.3."
        )
    return chance


def _require_fit(pair: Assignment, names: list[str], offer: str) -> None:
    """Refuse chances that the arms belie, such as a model's score or the chance of being held out."""
    rows = one_row_each(len(pair.arm), pair.unit, 100_000)
    t, chance = pair.arm[rows] > 0, pair.propensity(1)[rows]
    tenth = (10 * chance).astype(np.intp)
    if len(rows) and tie_by_group(tenth, draws := Draws.of(t, chance)).p < 1e-5:
        worst = tenth == np.abs(np.bincount(tenth, draws.surprise)).argmax()
        raise InputError(
            f'{listed(names)} does not fit who got "{offer}": where it implies {chance[worst].mean():.0%}, '
            f"{t[worst].mean():.0%} did. Check that it is the chance of the offer, or give it as `strata` instead."
        )
