"""From a file to a Campaign that is safe to measure."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Literal

from upliftcore.data.balance import CoinFlipQuestion
from upliftcore.data.campaign import Campaign, build_campaign
from upliftcore.data.outcome import BlankOutcome
from upliftcore.data.reading import ReadOptions, Source, read_table
from upliftcore.data.trial import Roles, build_trial
from upliftcore.errors import InputError
from upliftcore.models.fitting import encode_campaign
from upliftcore.models.propensity import fit_propensity


def load_campaign(
    source: Source,
    *,
    treatment: str | None = None,
    control: object = None,
    outcome: str | None = None,
    offer: object = None,
    features: Iterable[str] | None = None,
    exclude: Iterable[str] = (),
    customer_id: str | None = None,
    adjust: bool = False,
    lower_is_better: bool | None = None,
    scores: Iterable[str] = (),
    blank_outcome: BlankOutcome | None = None,
    success: str | None = None,
    money: bool | None = None,
    sheet: str | None = None,
    day_first: bool | None = None,
    decimal: Literal[".", ","] | None = None,
) -> Campaign:
    """Read a test from a path, bytes or a polars frame. Roles left out are guessed. See docs/python.md."""
    table = read_table(source, ReadOptions(sheet=sheet, day_first=day_first, decimal=decimal))
    roles = Roles(treatment, control, outcome, customer_id, lower_is_better, blank_outcome, success, money)
    return settle_assignment(build_campaign(build_trial(table, roles), offer, features, exclude, scores), adjust)


def settle_assignment(campaign: Campaign, adjust: bool) -> Campaign:
    """Pass a coin flip, adjust when told to, and otherwise ask."""
    if not adjust:
        if campaign.balance.differing:
            raise CoinFlipQuestion(campaign.balance.differing)
        return campaign
    if not campaign.features:
        raise InputError("Adjusting needs the columns that decided who got the offer, and no feature is ticked.")
    return replace(campaign, propensity=fit_propensity(encode_campaign(campaign, seed=0)[1]))
