"""Each column's role in an analysis, with the reason, and the settings that would give it another."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from enum import Enum

from upliftcore.analysis.settings import Settings
from upliftcore.data.campaign import Answer
from upliftcore.data.checks.checklist import Checklist, ColumnChoices
from upliftcore.data.exports.table import Assembled
from upliftcore.data.trial import Trial


class Role(Enum):
    """What a column is taken for. The values are shown to the analyst."""

    FEATURE = "Feature: known before"
    UNUSED = "Not used"
    AFTER = "Came after the send"
    OTHER_OUTCOME = "Another outcome"
    STRATUM = "Set the odds"
    STRATUM_AND_FEATURE = "Set the odds, and a feature"
    UNIT = "Randomised as whole groups"
    CHANCE = "Chance of the offer"
    SCORE = "Score to compare"
    TREATMENT = "Treatment"
    OUTCOME = "Outcome"
    CUSTOMER_ID = "Customer ID"


_ANSWERED = {"after": Role.AFTER, "strata": Role.STRATUM, "unit": Role.UNIT, "propensity": Role.CHANCE}
_TARGETED = (Role.FEATURE, Role.STRATUM_AND_FEATURE)
_OF_NUMBERS = (Role.CHANCE, Role.SCORE)
_BUILT = "Built from the orders before the send."
_CHOSEN = "Your choice."


@dataclass(frozen=True)
class ColumnRole:
    """One row of the table of columns."""

    name: str
    role: Role
    why: str
    """Empty for an ordinary feature."""
    choices: tuple[Role, ...]
    """Those that it could be given, its own among them."""
    usual: bool = False
    """Whether nothing was found to set it apart, whatever the analyst has said since."""
    risky: bool = False
    """Whether it is a feature against signs that it came after the send."""
    predates: bool = False
    """Whether it was built from dated rows before the send, so that nobody need vouch for it."""

    @property
    def is_feature(self) -> bool:
        """Whether the models may target on it."""
        return self.role in _TARGETED


def checklist_roles(checklist: Checklist, choices: ColumnChoices) -> list[ColumnRole]:
    """The columns that are neither arm, outcome nor ID, with no regard to how a test was run."""
    ticked, either = set(checklist.ticked(choices)), (Role.FEATURE, Role.UNUSED, Role.AFTER)

    def judge(name: str) -> ColumnRole:
        doubt, late = checklist.suspects.get(name), name in checklist.after_send
        column = ColumnRole(name, Role.UNUSED, _CHOSEN, either, usual=doubt is None)
        if name in (choices.scores or ()):
            return replace(column, role=Role.SCORE, why="It is judged beside the models.", choices=(Role.SCORE,))
        if name in choices.exclude or name in choices.unused:
            return replace(column, role=Role.AFTER if name in choices.exclude else Role.UNUSED, why=doubt or _CHOSEN)
        if name not in ticked:
            why = doubt or (_CHOSEN if choices.vouched is None else "It is not among the saved settings' features.")
            return replace(column, role=Role.AFTER if late else Role.UNUSED, why=why)
        why = "" if doubt is None else doubt if late else _CHOSEN
        return replace(column, role=Role.FEATURE, why=why, risky=late)

    unusable = [ColumnRole(name, Role.UNUSED, why, (Role.UNUSED,)) for name, why in checklist.unusable.items()]
    return [*map(judge, checklist.columns), *unusable]


def trial_roles(
    trial: Trial, settings: Settings, found: Mapping[str, Answer], other_outcomes: Collection[str] = ()
) -> list[ColumnRole]:
    """Every column of a test. `found` is what is known of those that are tied to the arm."""
    types, insisted = trial.table.frame.schema, {*settings.columns.include, *(settings.columns.features or ())}

    def in_the_test(column: ColumnRole) -> ColumnRole:
        name, usable = column.name, column.name not in trial.checklist.unusable
        if name in (*other_outcomes, *(settings.columns.other_outcomes or ())):
            why = found[name].why if name in found else column.why
            column = replace(column, role=Role.OTHER_OUTCOME, why=why, usual=False, risky=False)
        elif (answer := found.get(name)) and name not in settings.columns.exclude:
            role = _ANSWERED.get(answer.role, Role.UNUSED)
            if name in insisted and usable and role in (Role.STRATUM, Role.AFTER, Role.UNUSED):
                role = Role.STRATUM_AND_FEATURE if role is Role.STRATUM else Role.FEATURE
            usual = column.usual and answer.said
            risky = role in _TARGETED and (column.risky or answer.role == "after")
            why = column.why if column.risky and risky else answer.why
            column = replace(column, role=role, why=why, usual=usual, risky=risky)
        elif name in settings.columns.exclude:
            column = replace(column, role=Role.AFTER, why=_CHOSEN)
        barred = (() if usable else (*_TARGETED, Role.SCORE)) + (() if types[name].is_numeric() else _OF_NUMBERS)
        return replace(column, choices=tuple(role for role in Role if role not in barred or role is column.role))

    direction = "Lower is better." if trial.lower_is_better else "Higher is better."
    main = [
        ColumnRole(trial.treatment, Role.TREATMENT, f'"{trial.control}" is the control group.', (Role.TREATMENT,)),
        ColumnRole(trial.outcome, Role.OUTCOME, f"What the offer was meant to change. {direction}", (Role.OUTCOME,)),
    ]
    if trial.customer_id:
        main.append(ColumnRole(trial.customer_id, Role.CUSTOMER_ID, "Carried into the lists.", (Role.CUSTOMER_ID,)))
    history = trial.table.history if isinstance(trial.table, Assembled) else ()
    others = list(map(in_the_test, checklist_roles(trial.checklist, settings.columns)))
    built = [replace(one, why=one.why or _BUILT, predates=True) for one in others if one.name in history]
    return [*main, *(one for one in others if one.name not in history), *built]


def with_choice(choices: ColumnChoices, names: Iterable[str], role: Role | None) -> ColumnChoices:
    """With these columns in this role, and in no other."""
    moved = dict.fromkeys(names)

    def members(now: tuple[str, ...], *roles: Role) -> tuple[str, ...]:
        return (*(name for name in now if name not in moved), *(moved if role in roles else ()))

    scores = members(choices.scores or (), Role.SCORE)
    return replace(
        choices,
        features=None if choices.features is None else members(choices.features, *_TARGETED),
        include=members(choices.include, *_TARGETED),
        exclude=members(choices.exclude, Role.AFTER),
        scores=scores if scores or choices.scores is not None else None,
        unused=members(choices.unused, Role.UNUSED),
    )


def with_role(settings: Settings, name: str, role: Role | None, other_outcomes: Collection[str] = ()) -> Settings:
    """With a column in this role, and in no other. Making it the arm, the outcome or the ID only frees it.

    `other_outcomes` are today's, which may have been found and not named.
    """
    settings, wanted = settings.reopened(name), role is Role.OTHER_OUTCOME
    if wanted or (name in other_outcomes and role is not Role.OUTCOME):
        named = (*(one for one in other_outcomes if one != name), *[name] * wanted)
        settings = replace(settings, columns=replace(settings.columns, other_outcomes=named))
    if role in (Role.STRATUM, Role.STRATUM_AND_FEATURE):
        settings = settings.answered({"strata": (name,)})
    elif role is Role.UNIT:
        settings = settings.answered({"unit": name})
    elif role is Role.CHANCE:
        settings = settings.answered({"adjust": False, "propensity": name})
    return replace(settings, columns=with_choice(settings.columns, [name], role))
