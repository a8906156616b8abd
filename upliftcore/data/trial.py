"""A file with its roles settled: who was in which arm, and what they did."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any, cast

import numpy as np
import polars as pl

from upliftcore.arrays import Bools, Floats, Ints
from upliftcore.data import guessing
from upliftcore.data.audience import Audience, follows_arm
from upliftcore.data.checks.binning import as_numbers, gap_z, rows_to_check
from upliftcore.data.checks.checklist import Checklist, build_checklist
from upliftcore.data.exports.table import Assembled
from upliftcore.data.outcome import BlankOutcome, OutcomeKind, number_people, read_outcome
from upliftcore.data.roles.amounts import OfferAmount, column_unit, in_natural_order, names_a_discount, stated_amounts
from upliftcore.data.roles.arms import MAX_ARMS, arm_candidates, guess_control, guess_treatment, typing_errors
from upliftcore.data.roles.bands import NumericOffer, checked_edges
from upliftcore.data.waves import Waves
from upliftcore.errors import InputError, Question
from upliftcore.reading import Table, label_key, label_value, read_table, yes_no
from upliftcore.reading.series import unnamed
from upliftcore.reading.wording import listed, quoted

BLANK = "(blank)"
NO_ID = NO_TREATMENT = ""
_FEW_SIZES = 3


@dataclass(frozen=True)
class Roles:
    """What the columns mean. None is "not said", and is guessed."""

    treatment: str | None = None
    """`NO_TREATMENT` says that the file has no control group."""
    control: object = None
    outcome: str | None = None
    customer_id: str | None = None
    """`NO_ID` says that the file has none."""
    lower_is_better: bool | None = None
    blank_outcome: BlankOutcome | None = None
    success: str | None = None
    """The label to count, when the outcome has two that are not yes and no."""
    money: bool | None = None
    """Whether an amount is money, or a count of something."""
    offer: object = None
    """The arm to study, if there are several."""
    all_customers: bool | None = None
    """Whether those who bought nothing are in the file, where nobody is at zero."""
    where: Audience = field(default_factory=Audience)
    """The rows that count."""
    bands: tuple[float, ...] | None = None
    """For a numeric offer, where each band after the first starts, as the file writes it: 10 for 10%."""

    def __post_init__(self) -> None:
        if self.bands is not None:
            object.__setattr__(self, "bands", checked_edges(self.bands, MAX_ARMS - 1))


@dataclass(frozen=True)
class Mistyped:
    """A rare label in the treatment column, which is read as a slip for a common one."""

    typed: str
    meant: str
    count: int
    first_row: int


@dataclass(frozen=True, eq=False)
class Trial:
    """Every arm of a test. The arrays cover the rows that have both an arm and an outcome."""

    table: Table
    treatment: str
    outcome: str
    customer_id: str | None
    lower_is_better: bool
    kind: OutcomeKind
    arms: tuple[str, ...]
    """The control label, then the offers in their natural order, or else largest first."""
    rows: Ints
    arm: Ints
    y: Floats
    """The outcome, negated if lower is better."""
    person: Ints | None
    """Numbers the customers from 0, where some have several rows."""
    blank_arms: int
    blank_outcomes: Ints
    """The arm of each row that was dropped for having no outcome."""
    filled_outcomes: int
    mistyped: tuple[Mistyped, ...]
    all_customers: bool | None
    in_two_arms: int = 0
    """Customers who were set aside for being in more than one arm."""
    order_columns: tuple[str, ...] | None = None
    """Where each customer's rows were added up, the columns that differed among them."""
    added: tuple[Ints, Ints] | None = None
    """Those rows' positions in the table, and each one's customer's position in the arrays."""
    audience: Audience = field(default_factory=Audience)
    outside: int = 0
    """Rows left out for being outside the audience."""
    audience_follows_arm: bool = False
    waves: Waves | None = None
    """Only for tests that have been pooled."""
    event: str | None = None
    """The outcome's label that is counted, where the analyst chose one of two."""
    band_means: Mapping[str, OfferAmount] | None = None
    """Where a numeric offer was put in bands, what each band's customers were offered on average."""

    @property
    def control(self) -> str:
        return self.arms[0]

    @property
    def offers(self) -> tuple[str, ...]:
        return self.arms[1:]

    @cached_property
    def amounts(self) -> dict[str, OfferAmount]:
        """What each offer takes off the price, for those whose label says."""
        return stated_amounts(self.offers, self.treatment) if self.band_means is None else dict(self.band_means)

    def depths(self, offers: Sequence[str]) -> list[float] | None:
        """These offers' amounts, if all are stated and in one unit, so that they are depths of one discount."""
        stated = [self.amounts[offer] for offer in offers if offer in self.amounts]
        alike = len(stated) == len(offers) and len({one.unit for one in stated}) == 1
        return [one.value for one in stated] if alike else None

    @cached_property
    def largest_offer(self) -> str:
        """The one that is studied unless another is chosen."""
        return self.offers[int(np.bincount(self.arm, minlength=len(self.arms))[1:].argmax())]

    def currency(self, value_column: str | None = None) -> str:
        """That of the outcome, or of each customer's value; or else the offers', another column's, or dollars."""
        table, own = self.table, value_column or self.outcome
        found = chain(
            (table.currency(own), column_unit(own)),
            (one.unit for one in self.amounts.values()),
            map(table.currency, table.units),
        )
        return next((unit for unit in found if unit not in (None, "%")), None) or "$"

    def bought(self, y: Floats) -> Bools:
        """Who could have used a coupon: those who bought or, where the outcome is churn, those who stayed."""
        return np.asarray(y == 0 if self.lower_is_better else y > 0)

    @cached_property
    def yes_no_columns(self) -> list[str]:
        frame = self.table.frame
        known = [name for name in self.checklist.columns if name not in self.checklist.leaks]
        return [name for name in known if yes_no(unnamed(frame, name).head(10_000)) is not None]

    @cached_property
    def checklist(self) -> Checklist:
        taken = {self.treatment, self.outcome, self.customer_id}
        return build_checklist(self.table, taken, self.rows, self.y, self.arm, self.person)


def guess_roles(table: Table, roles: Roles) -> Roles:
    """Fill in the columns that can be guessed. The control label waits until the arms have been read."""
    if isinstance(table, Assembled) and table.outcomes:
        known: dict[str, Any] = {"treatment": table.treatment, "outcome": table.outcomes[0], "customer_id": table.key}
        roles = replace(roles, **{name: value for name, value in known.items() if getattr(roles, name) is None})
    treatment = roles.treatment
    if treatment is None:
        treatment = guess_treatment(table, {roles.outcome, roles.customer_id})
    customer_id = roles.customer_id
    if customer_id is None:
        customer_id = guessing.guess_customer_id(table, {treatment, roles.outcome})
    outcome = roles.outcome or guessing.guess_outcome(table, {treatment, customer_id})
    lower = roles.lower_is_better
    if lower is None and outcome is not None:
        lower = guessing.guess_lower_is_better(outcome, roles.success)
    return replace(roles, treatment=treatment, outcome=outcome, customer_id=customer_id, lower_is_better=lower)


def read_arms(
    table: Table, treatment: str, bands: tuple[float, ...] | None = None
) -> tuple[Ints, list[str], tuple[Mistyped, ...]]:
    """Each row's arm, the arms from the largest, and slips in typing them. Blank is an arm: it can mean "no offer"."""
    if bands:
        numeric = NumericOffer.read(table, treatment)
        code, names = numeric.arms(bands), numeric.labels(bands)
    else:
        code, names = _labelled(table, treatment)
    sizes = np.bincount(code, minlength=len(names))
    slips = []
    for typed, meant in typing_errors(dict(zip(names[:-1], sizes.tolist(), strict=False))).items():
        if len(rows := np.flatnonzero(code == names.index(typed))):
            slips.append(Mistyped(typed, meant, len(rows), table.row_number(rows[0])))
            code = np.where(code == names.index(typed), names.index(meant), code)
            sizes = np.bincount(code, minlength=len(names))
    order = np.argsort(-sizes, kind="stable")
    found = [names[i] for i in order if sizes[i]]
    if len(found) == 1:
        raise InputError(
            f'Every row of "{treatment}" is "{found[0]}", so there is only one arm. '
            "Uplift needs both customers who got the offer and a control group who did not."
        )
    return np.argsort(order).astype(np.int8).take(code), found, tuple(slips)


def _labelled(table: Table, treatment: str) -> tuple[Ints, list[str]]:
    if treatment in table.units and type(table.problems.get(treatment)) is InputError:  # such as "10%" beside "$5"
        table = read_table(pl.DataFrame({treatment: table.as_typed(treatment)}), kinds={treatment: "text"})
    if (count := table.column(treatment).head(5000).n_unique()) <= 10 * MAX_ARMS:
        column = table.labels(treatment)
        names = [*cast(pl.Enum, column.dtype).categories, BLANK]
        if (count := len(names) - 1) <= MAX_ARMS:
            return column.to_physical().fill_null(count).to_numpy(), names
    if numeric := numeric_offer(table, treatment):
        raise numeric.question()
    raise InputError(
        f'"{treatment}" has at least {count:,} different values, and a test can have at most {MAX_ARMS} arms. Choose '
        "the column that says who got the offer. Sizes of offer can be put in bands, if the control group's is zero."
    )


def numeric_offer(table: Table, treatment: str) -> NumericOffer | None:
    """The treatment as sizes of offer, if it can be put in bands and has enough sizes to be worth it."""
    with suppress(InputError):
        numeric = NumericOffer.read(table, treatment)
        return numeric if len(numeric.sizes) > _FEW_SIZES else None
    return None


def match_arm(wanted: object, arms: list[str] | tuple[str, ...], treatment: str) -> str:
    """The arm that is meant, under any spelling."""
    for key in (lambda label: str(label).strip().casefold(), label_key, label_value):  # closest first: "F" is not "N"
        if found := [arm for arm in arms if key(arm) == key(wanted)]:
            return found[0]
    choices = ", ".join(f'"{arm}"' for arm in arms)
    raise InputError(f'"{wanted}" is not among the choices in "{treatment}". Choose one of: {choices}.')


def build_trial(table: Table, roles: Roles) -> Trial:
    """Guesses the roles that were not given, and asks where it cannot."""
    given, roles = roles, guess_roles(table, roles)
    treatment, outcome_name, customer_id = roles.treatment, roles.outcome, roles.customer_id or None
    if not treatment:
        raise _no_treatment(table, given)
    code, found, mistyped = read_arms(table, treatment, roles.bands)
    if outcome_name is None:
        raise _no_outcome(table, {treatment, customer_id}, code)
    if treatment == outcome_name or customer_id in (treatment, outcome_name):
        raise InputError("The treatment, the outcome and the customer ID must be three different columns.")
    numeric = NumericOffer.read(table, treatment) if roles.bands else None
    control = numeric.labels(roles.bands)[0] if numeric and roles.bands else _control(treatment, found, roles.control)
    offers = [arm for arm in found if arm not in (control, BLANK)]
    arms = (control, *in_natural_order(offers, stated_amounts(offers, treatment)))
    if len(arms) == 1:
        raise InputError(f'"{treatment}" holds only the control group, "{control}". Uplift needs an offer arm too.')
    arm = np.array([arms.index(name) if name in arms else -1 for name in found], dtype=np.int8).take(code)
    outcome = read_outcome(table, outcome_name, roles.blank_outcome, roles.success, roles.money)
    if roles.lower_is_better is None:
        raise Question(
            f'Is more of "{outcome_name}" good or bad for you?',
            option="lower_is_better",
            choices={"Good: the offer should raise it": False, "Bad: the offer should lower it": True},
        )
    inside = roles.where.checked_mask(table, (treatment, outcome_name))
    no_outcome = np.isnan(outcome.values) & inside
    usable = (arm >= 0) & ~no_outcome & inside
    rows: Ints = np.arange(len(arm), dtype=np.int32) if usable.all() else np.flatnonzero(usable)
    kept = slice(None) if len(rows) == len(arm) else rows
    person = number_people(table, customer_id)
    return Trial(
        table=table,
        treatment=treatment,
        outcome=outcome_name,
        customer_id=customer_id,
        lower_is_better=bool(roles.lower_is_better),
        kind=outcome.kind,
        event=outcome.event,
        arms=arms,
        rows=rows,
        arm=arm[kept],
        y=0.0 - outcome.values[kept] if roles.lower_is_better else outcome.values[kept],
        person=None if person is None else person[kept],
        blank_arms=int(np.count_nonzero((arm < 0) & inside)),
        blank_outcomes=arm[no_outcome & (arm >= 0)],
        filled_outcomes=outcome.blanks if roles.blank_outcome == "zero" else 0,
        audience=roles.where,
        outside=int(np.count_nonzero(~inside)),
        audience_follows_arm=follows_arm(inside, code),
        mistyped=mistyped,
        all_customers=roles.all_customers,
        band_means=numeric.means(roles.bands, rows) if numeric and roles.bands else None,
    )


class NoTreatment(InputError):
    """The file shows no control group."""


def _no_treatment(table: Table, roles: Roles) -> InputError:
    found = arm_candidates(table, {roles.outcome, roles.customer_id})[:6] if roles.treatment is None else []
    choices = {f"{quoted(one.name)}, which holds {listed(one.arms)}": one.name for one in found}
    if not found and roles.treatment is None:
        named = (name for name in table.frame.columns if names_a_discount(name) and name != roles.outcome)
        choices = {
            f"{quoted(name)}, where zero or blank is no offer": name for name in named if numeric_offer(table, name)
        }
    if not choices:
        return NoTreatment(
            "No column looks like the treatment, which says who got the offer and who was in the control group. "
            "Name it. A file with no control group can still be judged by gains and lift."
        )
    question = "Which column says who got the offer, and who was held back?"
    return Question(question, option="treatment", choices=choices | {"None of these": NO_TREATMENT})


def _no_outcome(table: Table, taken: set[str | None], arm: Ints) -> InputError:
    """The columns on offer are those that differ most between the arms, as an outcome is likely to."""
    rows = guessing.sample_rows(len(arm), rows_to_check(table.frame.width))

    def gap(name: str) -> float:
        values = np.nan_to_num(as_numbers(unnamed(table.frame, name).gather(rows)))
        return max(abs(gap_z(values, arm[rows] == one)) for one in range(min(int(arm.max()), 4)))

    text = [(name, column) for name, column in guessing.glance(table, taken) if column.dtype == pl.String]
    two_labels = [name for name, column in text if column.drop_nulls().n_unique() == 2]
    found = dict.fromkeys([*guessing.outcome_candidates(table, taken), *two_labels])
    candidates = sorted(found, key=gap, reverse=True)[:8]
    if not candidates:
        return InputError("No column looks like an outcome, which is yes/no or an amount. Add one.")
    return Question(
        "Which column is the outcome, that the offer was meant to change? If none is, add it to the file.",
        option="outcome",
        choices={name: name for name in candidates},
    )


def _control(treatment: str, arms: list[str], wanted: object) -> str:
    if wanted is not None:
        return match_arm(wanted, arms, treatment)
    named = [arm for arm in arms if arm != BLANK]
    guess = guess_control(treatment, named) if len(named) > 1 else None
    if guess is None:
        raise Question(
            f'Which value of "{treatment}" marks the control group, who got no offer?',
            option="control",
            choices={arm: arm for arm in arms},
        )
    return guess
