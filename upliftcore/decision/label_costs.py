"""What an offer costs, going by its label."""

from dataclasses import replace

from upliftcore.data.campaign import Campaign
from upliftcore.data.trial import Trial
from upliftcore.decision.economics import Coupon, Economics


def label_cost(trial: Trial, offer: str, paid: Coupon | None = None) -> tuple[Coupon, float] | None:
    """How the coupon is paid and what it costs, if the label settles that. `paid` is what the analyst says.

    A coupon is taken to be paid when it is used. A number with no unit counts only once it is known how it is paid.
    """
    amount = trial.amounts.get(offer)
    if amount is None or (amount.unit is None and paid is None):
        return None
    if amount.unit == "%" or (amount.unit is None and paid == "percent"):
        share = amount.value / 100 if amount.unit is None and amount.value >= 1 else amount.value
        is_spend = trial.kind == "money" and not trial.lower_is_better
        return ("percent", share) if is_spend and share < 1 and paid in (None, "percent") else None
    if paid == "percent" or amount.unit not in (None, trial.currency()):
        return None
    shows_use = trial.kind == "yes/no" or not trial.lower_is_better
    return paid or ("per_use" if shows_use else "per_send"), amount.value


def label_costs(campaign: Campaign, economics: Economics) -> dict[str, Economics]:
    """`economics` with each offer's own coupon, for the offers whose label states one, such as "10% off"."""
    read = {offer: label_cost(campaign.trial, offer) for offer in campaign.trial.offers}
    return {offer: replace(economics, coupon=one[0], coupon_cost=one[1]) for offer, one in read.items() if one}
