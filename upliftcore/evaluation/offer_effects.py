"""What each offer did to each outcome."""

import math
from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from upliftcore.data.campaign import Campaign, usable_offers
from upliftcore.data.outcome import OutcomeKind
from upliftcore.errors import InputError
from upliftcore.metrics.estimate import Estimate
from upliftcore.models.propensity import with_offers, with_outcome
from upliftcore.reading.wording import listed

UNKNOWN = Estimate.of(math.nan, math.nan)


def offer_effects(campaign: Campaign) -> pl.DataFrame:
    """A row for each offer and outcome: its `change` per customer as it stands in the file, with a 95% range.

    Each offer is set against the control group as it would be if it were the one studied. Where that needs an answer
    from the analyst, its figures are null and `problem` says why.
    """
    rows = [{"offer": offer} | row for offer in usable_offers(campaign.trial) for row in _of_offer(campaign, offer)]
    return pl.DataFrame(rows, schema_overrides={"problem": pl.String}).fill_nan(None)


def _of_offer(campaign: Campaign, offer: str) -> Iterator[dict[str, object]]:
    trial, pair = campaign.trial, None
    outcomes = [(trial.outcome, trial.kind, trial.lower_is_better)]
    for name, kind, lower in [*outcomes, *((it.name, it.kind, it.lower_is_better) for it in campaign.others.values())]:
        without, change, problem = math.nan, UNKNOWN, None
        try:
            pair = pair or _pair(campaign, offer)
            measured = pair if name == trial.outcome else with_outcome(pair, name)
            without, change = float(measured.means[0]), measured.effect.times(measured.sign)
        except InputError as error:
            problem = str(error)
        yield effect_row(name, kind, lower, without, change) | {"problem": problem}


def _pair(campaign: Campaign, offer: str) -> Campaign:
    if campaign.offers != (offer,):
        campaign = with_offers(replace(campaign, named_outcomes=tuple(campaign.others)), (offer,))
    if campaign.unbalanced:
        raise InputError(f"Even after weighting, the arms differ in {listed(campaign.unbalanced)}.")
    return campaign


def effect_row(
    outcome: str, kind: OutcomeKind, lower_is_better: bool | None, without: float, change: Estimate
) -> dict[str, object]:
    """The columns that every table of effects has. An outcome that never varied has no range to give."""
    change = change if change.upper > change.lower else UNKNOWN
    verdict = "too close to call" if change.known else "cannot estimate"
    if change.clear and lower_is_better is None:
        verdict = "higher" if change.value > 0 else "lower"
    elif change.clear:
        verdict = "harm" if (change.value > 0) == lower_is_better else "better"
    levels = {"without": without, "with_offer": without + change.value}
    return {"outcome": outcome, "kind": kind} | levels | change.as_columns("change") | {"verdict": verdict}
