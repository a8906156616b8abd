"""Numbers in the analyst's own units, with no more digits than they deserve."""

import math
from dataclasses import dataclass
from typing import Any, Self

from upliftcore.data.outcome import OutcomeKind
from upliftcore.data.trial import Trial
from upliftcore.metrics.estimate import Estimate

UNKNOWN = "cannot estimate"


def decimals(scale: float | None, figures: int = 2) -> int:
    """The decimal place of that many significant figures of `scale`. Negative is tens, hundreds and so on."""
    if not scale or not math.isfinite(scale):
        return 0
    return min(8, figures - 1 - math.floor(math.log10(abs(scale))))


def number(value: float, places: int = 0, prefix: str = "") -> str:
    """With separators and a real minus sign. Negative `places` round to tens, hundreds and so on."""
    if not math.isfinite(value):
        return UNKNOWN if math.isnan(value) else "out of reach"
    rounded = round(value, places)
    return f"{'−' if rounded < 0 else ''}{prefix}{abs(rounded):,.{max(places, 0)}f}"


def percent(share: float, places: int | None = None) -> str:
    """Whole percents, unless that would turn a few into none or nearly all into all."""
    if places is None:
        nearest = min(abs(share), abs(1 - share))
        places = decimals(100 * nearest, 1) if 1e-9 < nearest < 0.01 else 0
    return number(100 * share, places) + "%" if math.isfinite(share) else UNKNOWN


def percent_range(estimate: Estimate) -> str:
    """A share's 95% range."""
    places = max(0, decimals(100 * estimate.se, 1))
    return f"{percent(estimate.lower, places)} to {percent(estimate.upper, places)}"


def percent_estimate(estimate: Estimate) -> str:
    """A share, to the first digit of its error."""
    return percent(estimate.value, max(0, decimals(100 * estimate.se, 1)))


@dataclass(frozen=True)
class Unit:
    """How one kind of figure is written."""

    prefix: str = ""
    suffix: str = ""
    factor: float = 1.0
    cents: bool = False
    most_places: int = 8

    def places(self, scale: float | None) -> int:
        """For values whose error is about `scale`."""
        places = min(self.most_places, decimals(scale and scale * self.factor))
        whole_cents = places == 1 or (places == 3 and scale is not None and scale >= 0.03)
        return 2 if self.cents and whole_cents else places

    def bare(self, value: float, places: int) -> str:
        return number(value * self.factor, places, self.prefix)

    def show(self, estimate: Estimate) -> str:
        return self.bare(estimate.value, self.places_for(estimate)) + (self.suffix if estimate.known else "")

    def range(self, estimate: Estimate) -> str:
        if math.isnan(estimate.se):
            return UNKNOWN
        places = self.places_for(estimate)
        return f"{self.bare(estimate.lower, places)} to {self.bare(estimate.upper, places)}"

    def both(self, estimate: Estimate) -> str:
        return f"{self.show(estimate)} (95% range {self.range(estimate)})" if estimate.known else UNKNOWN

    def exact(self, value: float) -> str:
        """For a figure that was given or worked out, not measured."""
        scaled = value * self.factor
        places = max(decimals(scaled, 3), 2) if abs(scaled) < 1000 else 0
        while math.isfinite(scaled) and places > 0 and math.isclose(round(scaled, places - 1), round(scaled, places)):
            places -= 1
        shown = self.bare(value, 2 if self.cents and places == 1 else places)
        return shown + (self.suffix if math.isfinite(value) else "")

    def excel(self, places: int) -> str:
        """An Excel number format that shows a figure as `bare` does, once it is multiplied by `factor`."""
        shape = "".join(f"\\{letter}" for letter in self.prefix) + "#,##0" + ("." + "0" * places) * (places > 0)
        return f"{shape};-{shape}"

    def places_for(self, estimate: Estimate) -> int:
        measured = estimate.se > 1e-9 * abs(estimate.value)
        return self.places(estimate.se if measured else estimate.value / 10)


RATIO = Unit(most_places=2)
PERCENT = Unit(suffix="%", factor=100)


def money(currency: str | None) -> Unit:
    """Dollars, unless a sign or a code is given."""
    currency = "$" if currency is None else currency
    return Unit(f"{currency} " if currency[-1:].isalpha() else currency, cents=True)


def outcome_name(column: str, event: str | None) -> str:
    """With the label that is counted, where the column has two."""
    return column if event is None else f"{column}: {event}"


@dataclass(frozen=True)
class Units:
    """Those of one outcome."""

    outcome: str
    kind: OutcomeKind
    lower_is_better: bool
    currency: str | None = None

    @classmethod
    def of(cls, trial: Trial, currency: str | None = None) -> Self:
        outcome = outcome_name(trial.outcome, trial.event)
        return cls(outcome, trial.kind, trial.lower_is_better, trial.currency() if currency is None else currency)

    @property
    def money(self) -> Unit:
        return money(self.currency)

    @property
    def total(self) -> Unit:
        """Of the outcome over many customers."""
        return self.money if self.kind == "money" else Unit()

    @property
    def uplift(self) -> Unit:
        """Of the outcome for one customer."""
        return Unit(suffix=" per 100", factor=100) if self.kind == "yes/no" else self.total

    @property
    def per(self) -> str:
        return "per 100 customers" if self.kind == "yes/no" else "per customer"

    @property
    def extra(self) -> str:
        return f'"{self.outcome}" avoided' if self.lower_is_better else f'Extra "{self.outcome}"'

    @property
    def each(self) -> str:
        """What follows an uplift in a sentence."""
        return " customers" if self.kind == "yes/no" else " a customer"

    def heading(self, kind: str = "") -> str:
        """For an uplift of this kind, such as "plain". Where lower is better, it is the amount avoided."""
        if self.lower_is_better:
            return f"Avoided ({kind})" if kind else "Avoided"
        return f"{kind} uplift".strip().capitalize()

    @property
    def uplift_title(self) -> str:
        return f"{self.extra} {self.per}"


def finite(value: Any) -> Any:
    """JSON has no NaN or infinity."""
    if isinstance(value, dict):
        return {key: finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return [finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
