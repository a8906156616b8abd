"""Starting values and ranges for the coupon and margin sliders, from the scale of a campaign."""

import math
from dataclasses import dataclass

import numpy as np

from upliftcore.data.campaign import Campaign
from upliftcore.decision.economics import Economics


@dataclass(frozen=True)
class Span:
    """A slider from zero."""

    top: float
    step: float

    def grid(self, count: int) -> list[float]:
        return [round(self.top * (i + 1) / count, 12) for i in range(count)]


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


def starting_economics(campaign: Campaign) -> Economics:
    """A guess, for the analyst to replace: a usual margin, and a coupon that about breaks even on everyone."""
    margin = 0.3 if campaign.trial.kind == "money" else 10.0
    return Economics(margin, float(f"{margin * _uplift_scale(campaign):.1g}"))


def margin_span(campaign: Campaign, economics: Economics) -> Span:
    return Span(1.0, 0.01) if margin_is_share(campaign, economics.value_column) else _span(max(100, economics.margin))


def cost_span(campaign: Campaign, economics: Economics) -> Span:
    """Reaches well past the coupon at which sending to everyone breaks even."""
    if economics.coupon == "percent":
        return Span(0.95, 0.005)
    value = 1.0 if economics.value_column is None else float(np.abs(campaign.values(economics.value_column)).mean())
    reach = 3 * max(economics.margin, 0.01) * max(value, 1e-9) * _uplift_scale(campaign)
    if economics.coupon == "per_use":
        reach /= max(campaign.treated_buy_rate * economics.redemption_rate, 1e-3)
    return _span(max(reach, economics.coupon_cost))
