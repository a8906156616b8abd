"""Offers against the control group, with the columns that may be used to target them."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl

from upliftcore.arrays import Bools, Floats, Ints
from upliftcore.data.assignment import Assignment, Design, SetAside
from upliftcore.data.checks.balance import ALPHA, Balance
from upliftcore.data.checks.cells import flag_column, number_column, take_rows
from upliftcore.data.checks.checklist import ColumnChoices
from upliftcore.data.design.chances import FEWEST_IN_AN_ARM, assign
from upliftcore.data.exports.table import Assembled
from upliftcore.data.roles.notes import file_notes
from upliftcore.data.roles.other_outcomes import OtherOutcome, compares_arms, looks_like_an_outcome, read_other_outcome
from upliftcore.data.simulation import TRUTH
from upliftcore.data.trial import Trial, match_arm
from upliftcore.errors import InputError
from upliftcore.metrics.estimate import Estimate
from upliftcore.metrics.sums import CONTROL, TREATED, Sample
from upliftcore.reading import Table
from upliftcore.reading.wording import listed, quoted


@dataclass(frozen=True)
class Answer:
    """What a column has to do with who got the offer."""

    role: Literal["after", "strata", "unit", "propensity", "either"]
    """"either" is tied to the arm, and gives the same result whether it came before the send or after."""
    why: str
    said: bool = True
    """Whether the analyst said so."""


@dataclass(frozen=True, eq=False)
class Campaign:
    """A test, ready to measure. The arrays cover the customers of its offers and the control group, in file order."""

    trial: Trial = field(repr=False)
    offers: tuple[str, ...]
    """With several, `effect` and the like are the first one's."""
    features: list[str]
    score_columns: list[str]
    assignment_covariates: list[str]
    """Scores and unused columns. They are not features, but may have decided who got the offer."""
    design: Design
    assignment: Assignment
    answers: dict[str, Answer] = field(default_factory=dict, repr=False)
    insisted: frozenset[str] = field(default=frozenset(), repr=False)
    """The features that the analyst chose by name."""
    balance: Balance = field(default_factory=Balance, repr=False)
    """Of the columns that had no answer or, with `adjust`, of those adjusted for, after weighting."""
    first_test: "Campaign | None" = field(default=None, repr=False)
    """Of several that were pooled. Later waves compare nobody whom it could not, since lists leave them off."""
    named_outcomes: tuple[str, ...] | None = None
    """The other outcomes, if the analyst chose them."""

    @property
    def offer(self) -> str:
        return self.offers[0]

    @property
    def treatment(self) -> str:
        return self.trial.treatment

    @property
    def control(self) -> str:
        return self.trial.control

    @property
    def outcome(self) -> str:
        return self.trial.outcome

    @property
    def propensity(self) -> Floats:
        """Each customer's chance of the offer."""
        return self.assignment.propensity(1)

    @property
    def set_aside(self) -> tuple[SetAside, ...]:
        """Those for whom there was no comparison. No figure covers them."""
        return self.assignment.set_aside

    @property
    def unbalanced(self) -> list[str]:
        """The columns in which the arms still differ after adjusting. If there are any, no figure can be trusted."""
        if self.assignment.randomised:
            return []
        return self.balance.differing or list(self.assignment.columns if self.balance.prediction_p < ALPHA else ())

    @cached_property
    def units(self) -> int | None:
        """How many stores, households or the like were randomised, if customers were not."""
        unit = self.assignment.unit
        return None if unit is None or not self.design.unit else int(np.count_nonzero(np.bincount(unit)))

    @property
    def customers(self) -> int:
        return len(self.rows)

    @cached_property
    def people(self) -> int:
        """Customers, counting those with several rows once."""
        person = self.trial.person
        return self.customers if person is None else int(np.count_nonzero(np.bincount(person[self.assignment.covered])))

    @cached_property
    def base(self) -> int:
        """How many customers a total is for, unless told otherwise.

        Pooled waves are many sends. Their base is the latest one, less the share of rows that were set aside.
        """
        waves = self.trial.waves
        if waves is None or not waves.number[self.assignment.covered].any():
            return self.people
        return max(1, round(np.mean(waves.number == waves.number.max()) * self.customers))

    @property
    def left_out(self) -> dict[str, str]:
        """Why each column that the analyst did not exclude is not a feature."""
        reasons = self.trial.checklist.suspects | self.trial.checklist.unusable
        reasons |= {name: one.why for name, one in self.answers.items() if not (one.said and one.role == "after")}
        return {
            name: why for name, why in reasons.items() if name not in (*self.features, *(self.named_outcomes or ()))
        }

    @cached_property
    def notes(self) -> list[str]:
        """What is doubtful in the file, to be read beside the result."""
        return file_notes(self.trial, self.features)

    @cached_property
    def rows(self) -> Ints:
        """Positions in the file's table."""
        return self.trial.rows[self.assignment.covered]

    @cached_property
    def y(self) -> Floats:
        """The outcome, negated if lower is better."""
        return self.trial.y[self.assignment.covered]

    @cached_property
    def others(self) -> dict[str, OtherOutcome]:
        """The other outcomes, named or found. Their values cover the trial's rows."""
        trial, chosen = self.trial, self.named_outcomes
        if chosen is None:
            chosen = tuple(name for name, sure in self.later.items() if looks_like_an_outcome(trial, name, sure=sure))
        return {name: read_other_outcome(trial, name) for name in chosen}

    @cached_property
    def other_outcomes(self) -> dict[str, Floats]:
        """What else each customer did, as it stands in the file. A yes is 1, and a blank is 0."""
        return {name: np.nan_to_num(one.values[self.assignment.covered]) for name, one in self.others.items()}

    def other(self, name: str) -> OtherOutcome:
        """One of the other outcomes, or an error that says which there are."""
        if name == self.outcome:
            raise InputError(f"{quoted(name)} is the outcome itself, which the margin prices. Price only the others.")
        if name not in self.others:
            self.trial.table.column(name)  # raises, with the nearest names
            known = f"are {listed(list(self.others))}" if self.others else "include no column"
            raise InputError(f"The other outcomes {known}. To price {quoted(name)}, add it to `other_outcomes`.")
        return self.others[name]

    @cached_property
    def unreported(self) -> list[str]:
        """The columns from after the send that could be other outcomes, and are not."""
        return [name for name in self.later if name not in self.others and compares_arms(self.trial, name)]

    @property
    def later(self) -> dict[str, bool]:
        """The columns that came after the send, or may have, and whether the data alone show that they did."""
        shown = dict.fromkeys(self.trial.checklist.after_send - self.answers.keys(), True)
        shown |= {
            name: one.role == "after" and not one.said
            for name, one in self.answers.items()
            if one.role in ("after", "either")
        }
        taken = {self.outcome, *self.features, *self.assignment_covariates}
        return {name: shown[name] for name in self.trial.table.frame.columns if name in shown and name not in taken}

    @cached_property
    def t(self) -> Bools:
        return self.assignment.arm > 0

    @cached_property
    def sample(self) -> Sample:
        assignment = self.assignment
        return Sample(self.y, assignment.arm, assignment.weight, assignment.unit, len(assignment.chance))

    @cached_property
    def effect(self) -> Estimate:
        """The offer's average effect per customer. Positive is good."""
        return self.effect_of(1)

    def effect_of(self, offer: int) -> Estimate:
        """Offers are counted from 1."""
        baseline = self.assignment.baseline
        return self.sample.of(self.assignment.centred(self.y) if baseline is None else self.y - baseline).effect(offer)

    @cached_property
    def means(self) -> Floats:
        """The mean outcome of control and treated, as it stands in the file."""
        control = self.sample.whole().means(np.ones((1, 1)))[0, CONTROL]
        return np.array([self.sign * mean + 0.0 for mean in (control, control + self.effect.value)])

    @property
    def sign(self) -> int:
        return -1 if self.trial.lower_is_better else 1

    @cached_property
    def relative_lift(self) -> Estimate:
        """The effect as a share of the control group's mean, with the delta method's error."""
        control, treated = self.means[CONTROL], self.means[TREATED]
        if control <= 0:
            return Estimate.of(np.nan, np.nan)
        if not self.assignment.randomised:
            return self.effect.times(1 / control)
        sums = self.sample.of(self.assignment.centred(self.y)).whole()
        error = sums.estimate(sums.contrast(np.ones((1, 1)), np.array([-treated / control, 1.0])))
        return Estimate.of(self.effect.value, error.se, error.cautious_se).times(1 / control)

    @cached_property
    def treated(self) -> int:
        return int(np.count_nonzero(self.t))

    @property
    def total_effect(self) -> Estimate:
        """The effect on all who got the offer. Where chances differed it is everyone's average, totalled over all."""
        return self.effect.times(self.treated if self.assignment.weight is None else self.customers)

    @property
    def true_uplift(self) -> Floats | None:
        """Known only for simulated data."""
        return None if self.true_uplifts is None else np.asarray(self.true_uplifts[0])

    @cached_property
    def true_uplifts(self) -> Floats | None:
        """A row per offer."""
        table = self.trial.table
        names = [name if (name := f"{TRUTH}_{offer}") in table.frame else TRUTH for offer in self.offers]
        with suppress(InputError):
            return np.array([self.numbers(name) * self.sign for name in names])
        return None

    @property
    def ids(self) -> pl.Series | None:
        """Exactly as typed."""
        name = self.trial.customer_id
        return None if name is None else take_rows(self.trial.table.as_typed(name), self.rows)

    def frame(self) -> pl.DataFrame:
        return feature_frame(self.trial.table, self.features, self.rows)

    def numbers(self, name: str) -> Floats:
        return number_column(self.trial.table, name, self.rows)

    def values(self, name: str) -> Floats:
        """What each customer is worth."""
        return self.numbers(self._known_before(name))

    @cached_property
    def treated_buy_rate(self) -> float:
        return float(self.trial.bought(self.y[self.t]).mean())

    def flags(self, name: str) -> Bools:
        return flag_column(self.trial.table, self._known_before(name))[self.rows]

    def _known_before(self, name: str) -> str:
        """Refuse a column that would let the results choose the list."""
        why = "It is an outcome." if name in self.others else self.trial.checklist.leaks.get(name)
        if why := "It is part of the test." if name in (self.treatment, self.outcome) else why:
            raise InputError(f'"{name}" cannot be used here, since it must be known before sending. {why}')
        return name


def feature_frame(table: Table, features: Iterable[str], rows: Ints) -> pl.DataFrame:
    """These columns at these rows."""
    return pl.DataFrame({name: take_rows(table.column(name), rows) for name in features})


def usable_offers(trial: Trial) -> tuple[str, ...]:
    """Those with enough customers to measure."""
    sizes = np.bincount(trial.arm, minlength=len(trial.arms))[1:]
    return tuple(offer for offer, size in zip(trial.offers, sizes, strict=True) if size >= FEWEST_IN_AN_ARM)


def build_campaign(trial: Trial, offer: object, columns: ColumnChoices, design: Design) -> Campaign:
    """One offer's campaign, as the analyst describes it. Its columns have yet to be checked against the arm."""
    chosen = trial.largest_offer if offer is None else match_arm(offer, trial.offers, trial.treatment)
    assignment, answers = assign(trial, (chosen,), design), said_of_columns(trial, columns, design)
    checklist, scores = trial.checklist, list(columns.scores or ())
    insisted = frozenset({*(columns.features or ()), *columns.include})
    used = [name for name in checklist.choose(trial.table, columns) if name not in answers or name in insisted]
    unruled = {*checklist.scores, *scores, *columns.unused} - {*answers, *used, *trial.table.problems}
    covariates = [name for name in checklist.columns if name in unruled]
    campaign = Campaign(trial, (chosen,), used, scores, covariates, design, assignment, answers, insisted)
    if columns.other_outcomes is not None:
        named = tuple(name for name in dict.fromkeys(columns.other_outcomes) if name != trial.outcome)
        before = {*insisted, *scores, design.unit, *design.strata, *design.chance_columns, *trial.audience.columns}
        if both := next((name for name in named if name in before), None):
            raise InputError(f"{quoted(both)} is given as an outcome, and as known before the send. Choose one.")
        campaign = replace(campaign, named_outcomes=named)
        _ = campaign.others  # a column that cannot be read is refused now
    if campaign.y.min() == campaign.y.max():
        raise InputError(f'The outcome "{trial.outcome}" is the same for everyone in these two arms. Choose another.')
    for name in scores:
        campaign.numbers(name)
    return campaign


def said_of_columns(trial: Trial, columns: ColumnChoices, design: Design) -> dict[str, Answer]:
    """The answers that the settings already hold."""
    of_an_order = Answer("after", "It differs between one customer's rows, so it describes an order.", said=False)
    built = trial.table.later if isinstance(trial.table, Assembled) else ()
    outcomes = [name for name in built if name != trial.outcome]
    return (
        dict.fromkeys(trial.order_columns or (), of_an_order)
        | {name: Answer("after", trial.checklist.unusable[name], said=False) for name in outcomes}
        | dict.fromkeys(columns.exclude, Answer("after", "It was not known before the send."))
        | dict.fromkeys(
            columns.other_outcomes or (), Answer("after", "It is reported beside the outcome, and is never a feature.")
        )
        | dict.fromkeys(design.strata, Answer("strata", "It set the odds, so customers are compared within it."))
        | dict.fromkeys(design.chance_columns, Answer("propensity", "It is each customer's chance of the offer."))
        | dict.fromkeys(filter(None, [design.unit]), Answer("unit", "Its groups were randomised whole."))
    )
