"""Whether a list kept its promise, why not, and what to do."""

import math
from typing import Literal

import numpy as np

from upliftcore.arrays import Floats
from upliftcore.metrics.estimate import Estimate

Standing = Literal["ahead", "in line", "behind", "too early to tell", "not comparable"]
Cause = Literal["different customers", "weaker offer", "faded ranking"]
Advice = Literal["keep", "retrain", "stop"]
_CLEARLY = 4.0
"""The lead in chi-squared by which one explanation beats another: about two standard errors."""


def gap(earned: Estimate, promised: Estimate) -> Estimate:
    """Earned less promised. They were measured on different sends, so their errors are independent."""
    se, cautious = np.nan_to_num([promised.se, promised.cautious_se])
    return Estimate.of(
        earned.value - promised.value, math.hypot(earned.se, se), math.hypot(earned.cautious_se, cautious)
    )


def standing(earned: Estimate, promised: Estimate) -> Standing:
    """It is too early while the result fits both the promise and earning nothing."""
    lead = gap(earned, promised)
    if lead.upper < 0 or earned.upper < 0 < promised.value:
        return "behind"
    if lead.lower > 0:
        return "ahead"
    return "in line" if earned.clear else "too early to tell"


def why_short(measured: Floats, se: Floats, promised: Floats, average: float) -> tuple[Cause, ...]:
    """Which change in the offer's effect fits the strata: none if the results cannot tell them apart.

    The figures are per send and before its cost, and `average` is what was expected of all the list's customers. A
    weaker offer takes an amount, or a share, from everyone. A faded ranking draws everyone towards that average.
    """
    usable = np.isfinite(se) & (se > 0)
    short, se, promised = (measured - promised)[usable], se[usable], promised[usable]

    def misfit(*shapes: Floats) -> float:
        from scipy.optimize import nnls

        return float(nnls(-np.column_stack(shapes) / se[:, None], short / se)[1] ** 2)

    if len(short) < 2:
        return ()
    amount, spread = np.ones(len(short)), promised - average
    weaker, faded = min(misfit(amount), misfit(promised)), misfit(spread)
    if misfit(amount, spread) + _CLEARLY < min(weaker, faded):
        return "weaker offer", "faded ranking"
    return ("weaker offer",) if weaker + _CLEARLY < faded else ("faded ranking",) if faded + _CLEARLY < weaker else ()


def advise(verdict: Standing, earned: Estimate, causes: tuple[Cause, ...], *, others_pay: bool) -> Advice:
    """`others_pay` is whether some customers clearly pay whom a new model could find."""
    if earned.upper < 0 and "faded ranking" not in causes and not others_pay:
        return "stop"
    return "retrain" if verdict == "behind" or earned.upper < 0 or others_pay else "keep"
