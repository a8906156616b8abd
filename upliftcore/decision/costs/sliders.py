"""Starting values and ranges for the coupon and margin sliders, from the scale of a campaign."""

import math
from dataclasses import dataclass

import numpy as np

from upliftcore.data.campaign import Campaign
from upliftcore.decision.costs.economics import Coupon, Economics

_COST_STEPS = (0.2, 0.6, 1, 1.4, 2, 3)
_MARGIN_STEPS = (0.5, 0.8, 1, 1.2, 1.5)


@dataclass(frozen=True)
class Span:
    """A slider from zero."""

    top: float
    step: float
    most: float = 1e14
    """That can be typed."""


def round_up(value: float) -> float:
    """The next of 1, 2, 5, 10, 20 and so on."""
    power = 10.0 ** math.floor(math.log10(value))
    return float(f"{next(k for k in (1, 2, 5, 10) if k * power >= value * (1 - 1e-9)) * power:.1g}")


def _span(reach: float) -> Span:
    top = round_up(reach)
    return Span(top, float(f"{top / (200 if f'{top:e}'[0] == '2' else 100):.1g}"))


def _uplift_scale(campaign: Campaign) -> float:
    return max(abs(campaign.effect.value) + campaign.effect.se, 1e-9)


def margin_is_share(campaign: Campaign, value_column: str | None) -> bool:
    return campaign.trial.kind == "money" or value_column is not None


def usual_margin(campaign: Campaign, value_column: str | None) -> float:
    """Where the margin's slider starts."""
    return 1.0 if value_column else 0.3 if campaign.trial.kind == "money" else 10.0


def usual_coupon(campaign: Campaign, offer: str, coupon: Coupon | None) -> float:
    """Where the coupon's slider starts: about where sending to everyone breaks even at the usual margin.

    Depths of one discount start in proportion, so that the deepest does not win by default.
    """
    usual = 0.1 if coupon == "percent" else float(f"{usual_margin(campaign, None) * _uplift_scale(campaign):.1g}")
    depths = campaign.trial.depths([offer, *campaign.trial.offers])
    return usual if depths is None else float(f"{usual * depths[0] / max(depths):.2g}")


def margin_span(campaign: Campaign, economics: Economics) -> Span:
    if economics.value_column:  # a customer may be worth several times a monthly price
        return Span(round_up(max(economics.margin, 1)), 0.01, 1e4)
    return Span(1.0, 0.01, 1.0) if campaign.trial.kind == "money" else _span(max(100, economics.margin))


def cost_span(campaign: Campaign, economics: Economics) -> Span:
    """Reaches well past the coupon at which sending to everyone breaks even."""
    if economics.coupon == "percent":
        return Span(0.95, 0.005, 0.95)
    value = 1.0 if economics.value_column is None else float(np.abs(campaign.values(economics.value_column)).mean())
    reach = 3 * max(economics.margin, 0.01) * max(value, 1e-9) * _uplift_scale(campaign)
    if economics.coupon == "per_use":
        reach /= max(campaign.treated_buy_rate * economics.redemption_rate, 1e-3)
    return _span(max(reach, economics.coupon_cost))


def map_grid(campaign: Campaign, economics: Economics) -> tuple[list[float], list[float]]:
    """Round coupon costs and margins, from well below the current ones to well above."""
    cost = economics.coupon_cost or cost_span(campaign, economics).top / 3
    margin = economics.margin or margin_span(campaign, economics).top / 3
    costs, margins = (
        [float(f"{now * k:.3g}") for k in steps] for now, steps in ((cost, _COST_STEPS), (margin, _MARGIN_STEPS))
    )
    most_margin = margin_span(campaign, economics).most
    return [one for one in costs if economics.coupon != "percent" or one < 1], [
        one for one in margins if one <= most_margin
    ]
