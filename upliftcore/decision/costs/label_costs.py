"""What an offer costs, going by its label."""

from dataclasses import replace

from upliftcore.data.campaign import Campaign
from upliftcore.data.trial import Trial
from upliftcore.decision.costs.economics import Coupon, Economics


def label_cost(trial: Trial, offer: str, paid: Coupon | None = None) -> tuple[Coupon, float] | None:
    """How the coupon is paid and what it costs, if the label settles that. `paid` is what the analyst says.

    A coupon is taken to be paid when it is used. A number with no unit counts only once it is known how it is paid.
    """
    amount = trial.amounts.get(offer)
    if amount is None or (amount.unit is None and paid is None):
        return None
    if amount.unit == "%" or (amount.unit is None and paid == "percent"):
        share = amount.value / 100 if amount.unit is None and amount.value >= 1 else amount.value
        return ("percent", share) if _is_spend(trial) and share < 1 and paid in (None, "percent") else None
    if paid == "percent" or amount.unit not in (None, trial.currency()):
        return None
    shows_use = trial.kind == "yes/no" or not trial.lower_is_better
    return paid or ("per_use" if shows_use else "per_send"), amount.value


def label_minimum(trial: Trial, offer: str) -> float:
    """The minimum spend in a label such as "£10 off £50", if the outcome shows who reached it. Otherwise 0."""
    stated = trial.amounts[offer].minimum if offer in trial.amounts else None
    return stated[0] if stated and stated[1] == trial.currency() and _is_spend(trial) else 0.0


def _is_spend(trial: Trial) -> bool:
    return trial.kind == "money" and not trial.lower_is_better


def label_costs(campaign: Campaign, economics: Economics) -> dict[str, Economics]:
    """`economics` with each offer's own coupon, for the offers whose label states one, such as "10% off"."""
    trial = campaign.trial
    return {
        offer: replace(economics, coupon=read[0], coupon_cost=read[1], minimum_spend=label_minimum(trial, offer))
        for offer in trial.offers
        if (read := label_cost(trial, offer))
    }
