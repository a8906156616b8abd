"""Checks on whether a test can be trusted, each with what to do about it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from upliftcore.data.campaign import Campaign
from upliftcore.data.checks.balance import ALPHA
from upliftcore.data.checks.ties import two_sided_p
from upliftcore.data.design.repeats import FEW
from upliftcore.errors import InputError
from upliftcore.metrics.estimate import DETECTABLE
from upliftcore.reading.wording import counted, listed

Status = Literal["healthy", "problem", "too little data"]
_FEWEST_BUYERS = 30
_FEWEST_UNITS = 10


@dataclass(frozen=True)
class Check:
    """One finding about a test."""

    name: str
    status: Status
    finding: str
    advice: str = ""


def health_checks(campaign: Campaign, intended_share: float | None = None) -> list[Check]:
    """Whether a test can be trusted. `intended_share` of its customers were meant to get the offer."""
    checks = [
        _arm_sizes(campaign, campaign.design.intended_share if intended_share is None else intended_share),
        _balance(campaign),
        _overlap(campaign),
        _units(campaign),
        *_repeats(campaign),
        _missing(campaign),
        _buyers(campaign),
        _outliers(campaign),
        _sensitivity(campaign),
    ]
    return [check for check in checks if check is not None]


def _arm_sizes(campaign: Campaign, intended: float | None) -> Check:
    name, share = "Arm sizes", campaign.treated / campaign.customers
    found = f"{campaign.treated:,} got the offer ({share:.1%}) and {campaign.customers - campaign.treated:,} did not."
    if intended is None:
        return Check(name, "healthy", found, "Give the intended split to check that nobody went missing.")
    if not 0 < intended < 1:
        raise InputError(f"The intended share must lie between 0 and 1, not {intended}. Write 50% as 0.5.")
    if min(intended, 1 - intended) * campaign.customers < 10:
        return Check(name, "too little data", found, "The test is too small to check against the intended split.")
    z = abs(campaign.t.sum() - intended * campaign.customers) / campaign.sample.spread(campaign.t - intended)
    if two_sided_p(z) < ALPHA:
        advice = "Find out who went missing from one arm (bounces, opt-outs, a bad join) and put them back."
        return Check(name, "problem", f"{found} That is too far from the intended {intended:.1%} for chance.", advice)
    return Check(name, "healthy", f"{found} That fits the intended {intended:.1%}.")


def _balance(campaign: Campaign) -> Check:
    name, checked = "Balance between arms", set(campaign.balance.ties) - set(campaign.balance.differing)
    if campaign.unbalanced:
        found = f"Even after weighting, the arms differ in {listed(campaign.unbalanced)}."
        return Check(name, "problem", found, "No figure can be trusted. Run a randomised test.")
    if not checked or min(campaign.treated, campaign.customers - campaign.treated) < 30:
        return Check(name, "too little data", "This needs other columns, and 30 customers in each arm.", _CONFIRM)
    found = f"look alike in {counted(len(checked), 'column')}"
    if not campaign.assignment.randomised:
        advice = "Results hold only if those columns cover all that decided who got the offer."
        return Check(name, "problem", f"The split was not random. After weighting, the arms {found}.", advice)
    return Check(name, "healthy", f"The arms {found}.")


_CONFIRM = "Confirm with whoever ran the test that the split was random."


def _overlap(campaign: Campaign) -> Check | None:
    if campaign.assignment.basis == "constant":
        return None
    aside = sum(len(one.rows) for one in campaign.set_aside)
    if not aside:
        return Check("Overlap", "healthy", "Every customer has look-alikes in the other arm.")
    share = aside / (aside + campaign.customers)
    found = f"There is no comparison for {counted(aside, 'customer')} ({share:.1%}), so no figure covers them."
    if share > 0.05:
        return Check("Overlap", "problem", found, "To learn about them, hold some back at random next time.")
    return Check("Overlap", "healthy", found)


def _units(campaign: Campaign) -> Check | None:
    unit = campaign.assignment.unit
    if unit is None or not campaign.units:
        return None
    treated, control = (len(np.unique(unit[arm])) for arm in (campaign.t, ~campaign.t))
    found = f'Ranges rest on {treated:,} groups of "{campaign.design.unit}" with the offer and {control:,} without.'
    if min(treated, control) < _FEWEST_UNITS:
        return Check("Enough units", "too little data", found, "More groups would help more than larger ones.")
    return Check("Enough units", "healthy", found)


def _repeats(campaign: Campaign) -> list[Check]:
    repeated, mixed = "Repeated customers", "Customers in two arms"
    trial = campaign.trial
    if trial.customer_id is None:
        why = ("There is no customer ID, so each row counts as one customer.", "Choose an ID column if there is one.")
        return [Check(repeated, "too little data", *why)]
    checks = [Check(repeated, "healthy", "Every ID appears once."), Check(mixed, "healthy", "Nobody is in two arms.")]
    if trial.order_columns is not None:
        checks[0] = Check(repeated, "healthy", "Each customer's rows were added up, as you said.")
    elif trial.person is not None and (several := int(np.count_nonzero(np.bincount(trial.person) > 1))):
        found = f"{counted(several, 'customer')} had several rows. They count once in every range."
        checks[0] = Check(repeated, "healthy", found)
    if campaign.design.repeats == "apart":
        checks[1] = Check(mixed, "healthy", "Each row is a separate send, as you said, so a customer may be in both.")
    if trial.in_two_arms:
        found = f"Set aside for being in more than one arm: {counted(trial.in_two_arms, 'customer')}."
        advice = "If they differ from the rest, the effect is off. Keep each in the arm first drawn, and upload again."
        many = trial.in_two_arms > FEW * campaign.people
        checks[1] = Check(mixed, "problem", found, advice) if many else Check(mixed, "healthy", found)
    return checks


def _missing(campaign: Campaign) -> Check:
    name, trial = "Missing outcomes", campaign.trial
    control, treated = (int(np.sum(trial.blank_outcomes == arm)) for arm in (0, trial.arms.index(campaign.offer)))
    if trial.filled_outcomes:
        return Check(name, "healthy", f"{trial.filled_outcomes:,} blank outcomes count as zero, as you said.")
    if control + treated == 0:
        return Check(name, "healthy", "Every customer has an outcome.")
    found = f"Left out for having no outcome: {treated:,} with the offer and {control:,} without."
    if control + treated > max(3, 0.005 * campaign.customers):
        return Check(name, "problem", found, "If the offer changed who went missing, the effect is off. Fill them in.")
    return Check(name, "healthy", found)


def _buyers(campaign: Campaign) -> Check:
    happened = campaign.y != 0
    treated, control = int(np.sum(happened & campaign.t)), int(np.sum(happened & ~campaign.t))
    what = "is yes" if campaign.trial.kind == "yes/no" else "is not zero"
    found = f'"{campaign.outcome}" {what} for {counted(treated, "customer")} with the offer and {control:,} without.'
    if min(treated, control) < _FEWEST_BUYERS:
        advice = f"Under {_FEWEST_BUYERS} in an arm, intervals are rough. Test more people, or use a commoner outcome."
        return Check("Enough buyers", "too little data", found, advice)
    return Check("Enough buyers", "healthy", found)


def _outliers(campaign: Campaign) -> Check | None:
    if campaign.trial.kind == "yes/no":
        return None
    if campaign.customers < 200:
        return Check("Outliers", "too little data", "This needs 200 customers.", "Look over the largest amounts.")
    squares = (campaign.y - campaign.y.mean()) ** 2
    few = max(3, campaign.customers // 10_000)
    share = float(np.partition(squares, -few)[-few:].sum() / squares.sum())
    found = f'The {few:,} most extreme values of "{campaign.outcome}" make up {share:.0%} of its variation.'
    if share > 0.4:
        return Check("Outliers", "problem", found, "Check them for errors or trade buyers. Cap them and upload again.")
    return Check("Outliers", "healthy", found)


def _sensitivity(campaign: Campaign) -> Check:
    name, smallest = "Smallest detectable effect", DETECTABLE * campaign.effect.cautious_se
    size = (
        f"{100 * smallest:,.2g} in 100"
        if campaign.trial.kind == "yes/no"
        else f"{float(f'{smallest:.2g}'):,g} a customer"
    )
    found = f'Four times in five, this test would detect a change in "{campaign.outcome}" of {size}.'
    if not campaign.effect.clear and not smallest < 0.1 * abs(campaign.means[0]):
        return Check(name, "too little data", found, "A smaller effect could be there unseen. Plan a larger test.")
    return Check(name, "healthy", found)
