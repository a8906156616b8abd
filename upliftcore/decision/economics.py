"""What a send earns and what it costs."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import Literal

import numpy as np

from upliftcore.arrays import Bools, Floats
from upliftcore.data.trial import Trial
from upliftcore.errors import InputError

Coupon = Literal["per_send", "per_use", "percent"]
Amounts = Floats | float


@dataclass(frozen=True)
class Economics:
    margin: float
    """The share of spend that is profit, before the coupon; or the profit on one conversion or other unit."""
    coupon_cost: float = 0.0
    """An amount, or with `coupon="percent"` a share of spend."""
    contact_cost: float = 0.0
    fixed_cost: float = 0.0
    coupon: Coupon = "per_send"
    redemption_rate: float = 1.0
    """The share of buyers who use the coupon, when it is paid only on use."""
    spend_is_net: bool = False
    """Whether the file's spend already has the coupon taken off."""
    tested_coupon: float | None = None
    """The coupon that was taken off, if not `coupon_cost`."""
    value_column: str | None = None
    """For a yes/no outcome, what each customer's conversion is worth. `margin` is then a share of that."""
    budget: float | None = None
    """Covers the fixed cost too."""
    max_sends: int | None = None
    base_size: int | None = None
    """How many customers the next campaign can reach, if not as many as were in the test."""
    currency: str = "$"

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if field.name in ("coupon", "value_column", "currency") or value is None:
                continue
            if not isinstance(value, int | float | np.number) or not 0 <= value < 1e15:
                raise InputError(f"`{field.name}` must be a number, 0 or more, but is {value!r}.")
        if self.coupon not in ("per_send", "per_use", "percent"):
            raise InputError(f'`coupon` must be "per_send", "per_use" or "percent", not "{self.coupon}".')
        if self.redemption_rate > 1 or (self.coupon == "percent" and max(self.coupon_cost, self.coupon_in_test) >= 1):
            raise InputError("A redemption rate or a percentage coupon is a share below 1. Write 10% as 0.1.")
        if self.base_size == 0:
            raise InputError("`base_size` must be at least 1 customer.")

    def check(self, trial: Trial) -> None:
        """Refuse terms that make no sense for this outcome."""
        name, spend = trial.outcome, trial.kind == "money" and not trial.lower_is_better
        if self.value_column is not None and trial.kind != "yes/no":
            raise InputError(f'A value per customer is for yes/no outcomes, and "{name}" is an amount.')
        if self.margin > 1 and (trial.kind == "money" or self.value_column is not None):
            raise InputError(
                f'The margin on "{self.value_column or name}" is a share, but is {self.margin:g}. Write 30% as 0.3. '
                "If the outcome counts things and is not money, say so with `money=False`."
            )
        if (self.coupon == "percent" or self.spend_is_net) and not spend:
            raise InputError(
                f'A percentage coupon, or spend net of a coupon, needs spend as the outcome, not "{name}".'
            )
        if self.coupon == "per_use" and trial.lower_is_better and trial.kind != "yes/no":
            raise InputError(f'"{name}" does not show who bought, so the coupon must be counted on every send.')

    @property
    def same_for_all(self) -> bool:
        """Whether profit depends on uplift alone, so that ranking by uplift is ranking by profit."""
        return self.coupon == "per_send" and self.value_column is None and not self.spend_is_net

    @property
    def caps(self) -> tuple[float, float]:
        """The most sends, and the most to spend on them once the fixed cost is paid."""
        sends = math.inf if self.max_sends is None else self.max_sends
        if self.budget is None:
            return sends, math.inf
        return (sends, self.budget - self.fixed_cost) if self.budget >= self.fixed_cost else (0, 0.0)

    def sending(self, y: Floats, bought: Floats | Bools) -> tuple[Amounts, Amounts]:
        """What a send costs, and the margin hidden in spend that is net of the coupon.

        `y` and `bought` are with the offer. Both results are linear in them, so they may be measured or expected.
        """
        used = 1.0 if self.coupon == "per_send" else self.redemption_rate
        if self.coupon == "percent":
            gross = y / (1 - used * self.coupon_in_test) if self.spend_is_net else y
            hidden = self.margin * (gross - y) if self.spend_is_net else 0.0
            return self.contact_cost + used * self.coupon_cost * gross, hidden
        paid = self.coupon_cost if self.coupon == "per_send" else used * self.coupon_cost * bought
        return self.contact_cost + paid, self.margin * used * self.coupon_in_test * bought if self.spend_is_net else 0.0

    def expect(self, uplift: Floats, if_treated: Floats, chance: Floats, value: Amounts) -> tuple[Floats, Floats]:
        """Each customer's expected profit and cost from a send."""
        cost, hidden = self.sending(if_treated, chance)
        profit = self.margin * value * uplift
        profit -= cost - hidden
        return profit, np.broadcast_to(np.maximum(cost, 0), profit.shape)

    def priority(self, profit: Floats, cost: Floats) -> Floats:
        """The order to send in. Under a budget, what counts is the profit on each unit of it."""
        if self.budget is None:
            return profit
        return np.asarray(np.maximum(profit, 0) / np.maximum(cost, 1e-9) + np.minimum(profit, 0))

    def break_even(self, cost: float, value: float = 1.0) -> float:
        """The uplift at which a send with this cost pays for itself."""
        worth = self.margin * value
        return 0.0 if cost == 0 else cost / worth if worth > 0 else math.inf

    @property
    def coupon_in_test(self) -> float:
        return self.coupon_cost if self.tested_coupon is None else self.tested_coupon


def expect_each(
    terms: Sequence[Economics], uplift: Floats, if_treated: Floats, chance: Iterable[Floats], value: Amounts
) -> tuple[Floats, Floats]:
    """`Economics.expect` for several offers, with a row for each."""
    profit, cost = zip(*map(partial(Economics.expect, value=value), terms, uplift, if_treated, chance), strict=True)
    return np.array(profit), np.array(cost)
