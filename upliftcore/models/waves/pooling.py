"""Several randomised waves as one campaign."""

from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np
import polars as pl

from upliftcore.arrays import Floats, Ints
from upliftcore.data.assignment import Design
from upliftcore.data.audience import Audience
from upliftcore.data.campaign import Campaign, build_campaign, usable_offers
from upliftcore.data.checks.balance import check_balance
from upliftcore.data.checks.checklist import ColumnChoices
from upliftcore.data.design.chances import assign
from upliftcore.data.guessing import sample_rows
from upliftcore.data.trial import Roles, build_trial, match_arm
from upliftcore.data.waves import Waves
from upliftcore.errors import InputError
from upliftcore.models.crossfit import in_batches
from upliftcore.models.fitting import encode_campaign
from upliftcore.models.outcome.model import fit_outcome
from upliftcore.models.training import Training
from upliftcore.models.waves.recency import wave_weights
from upliftcore.models.workers import single_threaded_blas
from upliftcore.reading import Kind, Table, label_key, read_table
from upliftcore.reading.wording import counted, listed, quoted

_MOST_ROWS = 30_000


def pool(campaigns: Iterable[Campaign]) -> Campaign:
    """Randomised tests of the same offer and outcome, oldest first, as one campaign with known chances.

    Customers are compared within their wave, and one who is in several waves is one unit. If the uplift has drifted,
    the older waves count for less. It has the features that all the tests share, and every test's other outcomes.
    """
    tests = list(campaigns)
    _require_alike(tests)
    first, features = tests[0], _shared_features(tests)
    if len(tests) == 1:
        return first
    offers = list({label_key(offer): offer for test in tests[::-1] for offer in test.trial.offers}.values())
    others = [name for name in dict.fromkeys(name for test in tests for name in test.others) if name not in features]
    shared = [name for name in _shared_columns(tests, features) if name not in others]
    taken = {first.treatment, first.outcome, *shared, *others}
    usual_id = next((test.trial.customer_id for test in tests if test.trial.customer_id), "")
    key, wave, unit = (free_name(name, taken) for name in (usual_id, "wave", "group"))
    chances = {offer: free_name("chance" if len(offers) == 1 else f"chance of {offer}", taken) for offer in offers}
    grouped, parts, waves = any(test.design.unit for test in tests), [], 0
    for test in tests:
        trial, (covered, chance) = test.trial, _chances(test)
        table, rows = trial.table, trial.rows[covered]
        own = [match_arm(offer, offers, test.treatment) for offer in trial.offers]
        number = waves + 1 + (np.zeros(len(rows), dtype=int) if trial.waves is None else trial.waves.number[covered])
        columns = {
            first.treatment: pl.Series([first.control, *own]).gather(trial.arm[covered]),
            first.outcome: pl.Series(test.sign * trial.y[covered] + 0.0),
            wave: pl.Series(number),
        }
        columns |= {
            name: pl.Series(chance[own.index(one)] if one in own else 0.0 * rows) for one, name in chances.items()
        }
        columns |= {
            name: pl.Series(one.values[covered]).fill_nan(None)
            for name, one in test.others.items()
            if name in others and name != first.outcome
        }
        if trial.customer_id:
            columns[key] = table.as_typed(trial.customer_id).gather(rows)
        if test.design.unit:
            columns[unit] = table.as_typed(test.design.unit).gather(rows)
        parts.append(pl.DataFrame(columns | {name: table.column(name).gather(rows) for name in shared}))
        waves = int(number.max())
    frame = pl.concat(parts, how="diagonal_relaxed")
    design = Design(unit=unit if grouped else None, strata=(wave,), propensity=chances, repeats="apart")
    roles = replace(roles_of(first), customer_id=key if usual_id else "")
    origin = first.trial.waves.first if first.trial.waves else first.trial.table
    name = f"{origin.name} and {counted(waves - 1, 'later wave')}"
    campaign = known_campaign(frame, name, roles, features, design, others)
    campaign = replace(campaign, first_test=first.first_test or first)
    means = {offer: mean for test in tests[::-1] for offer, mean in (test.trial.band_means or {}).items()}
    campaign = replace(campaign, trial=replace(campaign.trial, band_means=means or None))
    return _weigh(campaign, origin, frame[wave].to_numpy()[campaign.trial.rows] - 1)


def known_campaign(
    frame: pl.DataFrame,
    name: str,
    roles: Roles,
    features: list[str],
    design: Design,
    other_outcomes: Iterable[str] = (),
) -> Campaign:
    """A test whose roles and chances are on record, so that there is nothing to ask."""
    kinds: dict[str, Kind] = {column.name: "text" for column in frame if column.dtype == pl.String}
    # Rows without the audience's columns come from a list that was already limited to it.
    where = roles.where if all(column in frame for column in roles.where.columns) else Audience()
    trial = build_trial(read_table(frame, name=name, kinds=kinds), replace(roles, where=where))
    trial = replace(trial, audience=roles.where)
    usable = tuple(name for name in features if name in trial.checklist.columns)
    given = {*usable, *design.strata, *design.chance_columns, design.unit}
    others = tuple(name for name in trial.checklist.columns if name not in given)
    columns = ColumnChoices(usable, exclude=others, other_outcomes=tuple(other_outcomes))
    campaign = build_campaign(trial, roles.offer, columns, design)
    return replace(campaign, balance=check_balance(trial, campaign.assignment, usable))


def roles_of(campaign: Campaign) -> Roles:
    """For a frame that has this campaign's arm, and its outcome as a number."""
    trial = campaign.trial
    named = Roles(trial.treatment, trial.control, trial.outcome, trial.customer_id or "", trial.lower_is_better)
    return replace(named, money=trial.kind == "money", offer=campaign.offer, all_customers=True, where=trial.audience)


def free_name(name: str, taken: Collection[str]) -> str:
    """A column name that is not in use."""
    while name in taken:
        name += "_"
    return name


def _require_alike(tests: list[Campaign]) -> None:
    if not tests or not all(isinstance(test, Campaign) for test in tests):
        raise InputError("Pooling takes a list of campaigns, oldest first, such as [campaign, result.campaign].")
    first = tests[0].trial
    for number, test in enumerate(tests, start=1):
        trial = test.trial
        if not test.assignment.randomised:
            raise InputError(f"Test {number} was not randomised, so its chances are not known. Pool only the others.")
        if (trial.kind == "yes/no", trial.lower_is_better) != (first.kind == "yes/no", first.lower_is_better):
            raise InputError(
                f"Test {number} measures {quoted(trial.outcome)}, which is another kind of outcome than the first "
                f"test's {quoted(first.outcome)}. Pool only tests of the same outcome."
            )
        if not {*map(label_key, trial.offers)} & {*map(label_key, first.offers)}:
            raise InputError(
                f"Test {number} is of {listed(trial.offers)}, and the first of {listed(first.offers)}. "
                "Give an offer the same label in both."
            )
        if any(trial is earlier.trial for earlier in tests[: number - 1]):
            raise InputError(f"Test {number} is given twice, which would count its customers twice. Give it once.")


def _shared_features(tests: list[Campaign]) -> list[str]:
    features = [name for name in tests[0].features if all(name in test.trial.table.frame for test in tests)]
    features = [
        name for name in features if not any(name in test.answers and name not in test.features for test in tests)
    ]
    if tests[0].features and not features:
        raise InputError(
            "The tests share no feature, so nothing could be learnt of whom to target. "
            "A follow-up has features only if it is given the file that was scored, as `customers`."
        )
    return features


def _shared_columns(tests: list[Campaign], features: list[str]) -> list[str]:
    """The features, and whatever else every test has in the same form, such as what a customer is worth."""
    roles = {name for test in tests for name in (test.treatment, test.outcome, test.trial.customer_id)}
    roles |= {name for test in tests for name, answer in test.answers.items() if answer.role != "after"}
    shared = []
    for name in tests[0].trial.table.frame.columns:
        tables = [test.trial.table for test in tests]
        if (name in roles and name not in features) or any(
            name not in one.frame or name in one.problems for one in tables
        ):
            continue
        filled = [one.frame[name] for one in tables if one.frame[name].count()]
        if len({(column.dtype.is_numeric(), column.dtype.is_temporal()) for column in filled}) <= 1:
            shared.append(name)
        elif name in features:
            raise InputError(f"{quoted(name)} holds numbers, dates or text in one test and not in another. Correct it.")
    return shared


def _chances(test: Campaign) -> tuple[Ints | slice, Floats]:
    """Positions in the trial's arrays, and those customers' chances of each of its offers."""
    trial, given = test.trial, test.design.propensity
    if given and not isinstance(given, str):
        names = {match_arm(offer, trial.offers, trial.treatment): name for offer, name in given.items()}
        return slice(None), np.array([trial.table.column(names[one]).gather(trial.rows) for one in trial.offers], float)
    offers = usable_offers(trial)
    assignment = test.assignment if offers == test.offers else assign(trial, offers, test.design)
    chance = np.zeros((len(trial.offers), len(assignment.arm)))
    chance[[trial.offers.index(offer) for offer in offers]] = assignment.chance[1:]
    return assignment.covered, chance


def _weigh(campaign: Campaign, first: Table, number: Ints) -> Campaign:
    """Drift is judged on the offer that is studied."""
    covered, (training,) = campaign.assignment.covered, encode_campaign(campaign, seed=0)[1]
    with single_threaded_blas():
        recency = np.ones(number.max() + 1)
        found = wave_weights(training, number[covered])
        recency[: len(found)] = found
        emphasis = recency[number]
        emphasis[covered] = _emphasis(training, emphasis[covered])
    table = replace(campaign.trial.table, units=first.units)
    trial = replace(campaign.trial, table=table, waves=Waves(first, number, tuple(recency.tolist()), emphasis))
    return replace(campaign, trial=trial, assignment=assign(trial, campaign.offers, campaign.design))


def _emphasis(training: Training, recency: Floats) -> Floats:
    """Each row's precision, over that of the customers who look like it.

    Inverse-propensity weights alone would let a wave with a thin holdback add more noise than it takes away. Weighting
    by precision mends that, and dividing by its mean given the features keeps the mix of customers as it is.
    """
    precision = recency * training.propensity * (1 - training.propensity)
    if not training.x.shape[1]:
        return recency
    rows = np.arange(len(precision))
    model = fit_outcome(replace(training, y=precision).take(sample_rows(len(rows), _MOST_ROWS))).model
    return np.asarray(precision / in_batches(model.predict, training.x, rows).clip(0.25 * precision.mean()))
