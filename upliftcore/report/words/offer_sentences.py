"""What was read from the offers' labels, in plain words."""

from upliftcore.analysis.analysis import Analysis
from upliftcore.reading.wording import quoted
from upliftcore.report.units import money


def label_costs(analysis: Analysis) -> dict[str, str]:
    """For each offer that has been given no cost, what its label says. Nothing, if no label says anything."""
    trial, read, unit = analysis.trial(), analysis.label_costs(), money(analysis.currency())
    source = "its customers' average" if trial.band_means else "its label"
    lines = {}
    for offer in (one for one in analysis.offers() if trial.amounts and analysis.offer_costs(one).coupon_cost is None):
        if offer not in read:
            lines[offer] = f"{quoted(offer)} needs its cost from you: {_why_not(analysis, offer)}."
            continue
        paid, cost = read[offer]
        when = "on every send" if paid == "per_send" else "when used"
        what = f"{100 * cost:.4g}% of spend" if paid == "percent" else f"{unit.exact(cost)} {when}"
        terms = analysis.starting_economics(offer)
        what += f" for a buyer who spends {unit.exact(terms.minimum_spend)} or more" * terms.has_minimum
        unapplied = trial.amounts[offer].conditional and not terms.has_minimum and paid != "per_send"
        limit = " Its condition is not applied, so lower the share of buyers who use it." * unapplied
        lines[offer] = f"{quoted(offer)} costs {what}, going by {source}.{limit}"
    return lines


def _why_not(analysis: Analysis, offer: str) -> str:
    trial = analysis.trial()
    if (amount := trial.amounts.get(offer)) is None:
        return "its label states no amount"
    if amount.unit is None:
        return f"{amount.value:g} could be a percentage or an amount, so say how the coupon is paid"
    if amount.unit not in ("%", trial.currency()):
        return f"it is in {amount.unit}, and the file is in {trial.currency()}"
    if amount.unit == "%" and (trial.kind != "money" or trial.lower_is_better):
        return f"it is {100 * amount.value:.4g}% of spend, and {quoted(trial.outcome)} is not spend"
    return "its label does not fit how the coupon is paid"
