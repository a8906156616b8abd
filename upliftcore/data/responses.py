"""A file for judging response models: who responded, with no need of a control group."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from upliftcore.arrays import Floats, Ints
from upliftcore.data import guessing
from upliftcore.data.audience import Audience
from upliftcore.data.checks.cells import number_column
from upliftcore.data.checks.checklist import Checklist, ColumnChoices, build_checklist
from upliftcore.data.outcome import number_people, read_outcome
from upliftcore.data.trial import Roles
from upliftcore.errors import InputError
from upliftcore.reading import Table
from upliftcore.reading.series import unnamed


@dataclass(frozen=True, eq=False)
class Responses:
    """The arrays cover the rows of the audience that have an outcome."""

    table: Table = field(repr=False)
    outcome: str
    customer_id: str | None
    rows: Ints = field(repr=False)
    y: Floats = field(repr=False)
    person: Ints | None = field(repr=False)
    checklist: Checklist = field(repr=False)
    audience: Audience
    features: list[str] = field(default_factory=list)
    score_columns: list[str] = field(default_factory=list)
    reverse: tuple[str, ...] = ()
    """The score columns in which lower means likelier."""

    @property
    def likely_scores(self) -> list[str]:
        return [name for name in self.checklist.columns if guessing.is_score(name, unnamed(self.table.frame, name))]

    def using(self, choices: ColumnChoices, reverse: tuple[str, ...] = ()) -> Self:
        """With these features and score columns."""
        likely = [name for name in self.likely_scores if name not in choices.exclude]
        columns = likely if choices.scores is None else list(choices.scores)
        if self.outcome in columns:
            raise InputError(f'"{self.outcome}" is the outcome, so it cannot also be a score.')
        if stray := [name for name in reverse if name not in columns]:
            raise InputError(f'"{stray[0]}" cannot be reversed, since it is not among the scores. Name it as one.')
        for name in columns:
            number_column(self.table, name, self.rows)
        chosen = self.checklist.choose(self.table, replace(choices, scores=tuple(columns)))
        return replace(self, features=chosen, score_columns=columns, reverse=reverse)

    def score(self, table: Table, name: str, rows: Ints) -> Floats:
        """A score column of this file or another, with the likeliest highest."""
        values = number_column(table, name, rows)
        return 0.0 - values if name in self.reverse else values


def guess_response_roles(table: Table, roles: Roles) -> Roles:
    """Fill in the ID and the outcome, as far as they can be guessed."""
    customer_id = roles.customer_id
    if customer_id is None:
        customer_id = guessing.guess_customer_id(table, {roles.outcome})
    outcome = roles.outcome or guessing.guess_outcome(table, {customer_id}, only_yes_no=True)
    return replace(roles, outcome=outcome, customer_id=customer_id)


def build_responses(table: Table, roles: Roles) -> Responses:
    """With no features or scores chosen yet."""
    roles = guess_response_roles(table, roles)
    name, customer_id = roles.outcome, roles.customer_id or None
    if name is None:
        raise InputError("Gains and lift need a yes/no outcome, and no column looks like one. Name it.")
    outcome = read_outcome(table, name, roles.blank_outcome, roles.success)
    if outcome.kind != "yes/no":
        raise InputError(f'Gains and lift need a yes/no outcome, and "{name}" is an amount. Choose another column.')
    rows = np.flatnonzero(~np.isnan(outcome.values) & roles.where.checked_mask(table, [name]))
    person = number_people(table, customer_id)
    y, person = outcome.values[rows], None if person is None else person[rows]
    checklist = build_checklist(table, {name, customer_id}, rows, y, None, person)
    return Responses(table, name, customer_id, rows, y, person, checklist, roles.where)
