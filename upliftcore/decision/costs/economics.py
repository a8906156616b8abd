"""What a send earns and what it costs."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, Self

import numpy as np

from upliftcore.arrays import Bools, Floats
from upliftcore.data.outcome import OutcomeKind
from upliftcore.data.trial import Trial
from upliftcore.decision.caps import Caps
from upliftcore.errors import InputError
from upliftcore.parallel import in_chunks

Coupon = Literal["per_send", "per_use", "percent"]
Amounts = Floats | float
PER_OFFER = ("coupon_cost", "contact_cost", "coupon", "redemption_rate")
CHANGEABLE = ("margin", *PER_OFFER, "fixed_cost", "budget", "max_sends", "outcome_costs")
"""The terms that can be changed in a trained model."""
_NOT_NUMBERS = ("coupon", "value_column", "currency", "outcome_costs")
_BASKET_SPREAD = 0.7  # of the logarithm of what like customers spend when they buy


@dataclass(frozen=True)
class Economics:
    """One offer's margin and costs, with the caps on the campaign."""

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
    """For a yes/no outcome, what each customer's conversion is worth. `margin` is then a share or a multiple of it."""
    budget: float | None = None
    """Covers the fixed cost too."""
    max_sends: int | None = None
    base_size: int | None = None
    """How many customers the next campaign can reach, if not as many as were in the test."""
    currency: str | None = None
    """If left out, the one that the file's amounts were typed in, or else dollars."""
    outcome_costs: Mapping[str, float] = field(default_factory=dict, hash=False)
    """What one more of another outcome, such as an unsubscribe, costs. It comes off the profit, and not the budget."""
    minimum_spend: float = 0.0
    """What a buyer must spend to use a coupon that is paid on use."""

    def __post_init__(self) -> None:
        if not isinstance(self.outcome_costs, Mapping):
            raise InputError(f'`outcome_costs` must be like {{"unsubscribed": 20}}, but is {self.outcome_costs!r}.')
        object.__setattr__(self, "outcome_costs", dict(self.outcome_costs))
        given = {one.name: getattr(self, one.name) for one in fields(self) if one.name not in _NOT_NUMBERS}
        given = {name: value for name, value in given.items() if value is not None}
        for name, value in (
            given | {f'outcome_costs["{key}"]': one for key, one in self.outcome_costs.items()}
        ).items():
            if not isinstance(value, int | float | np.number) or not 0 <= value < 1e15:
                raise InputError(f"`{name}` must be a number, 0 or more, but is {value!r}.")
        if self.coupon not in ("per_send", "per_use", "percent"):
            raise InputError(f'`coupon` must be "per_send", "per_use" or "percent", not "{self.coupon}".')
        if self.redemption_rate > 1 or (self.coupon == "percent" and max(self.coupon_cost, self.coupon_in_test) >= 1):
            raise InputError("A redemption rate or a percentage coupon is a share below 1. Write 10% as 0.1.")
        if self.base_size == 0:
            raise InputError("`base_size` must be at least 1 customer.")

    def with_currency(self, trial: Trial) -> Self:
        """With the file's currency, if none was given."""
        return replace(self, currency=trial.currency(self.value_column)) if self.currency is None else self

    def check(self, name: str, kind: OutcomeKind, lower_is_better: bool) -> None:
        """Refuse terms that make no sense for this outcome."""
        spend = kind == "money" and not lower_is_better
        if self.value_column is not None and kind != "yes/no":
            raise InputError(f'A value per customer is for yes/no outcomes, and "{name}" is an amount.')
        if self.margin > 1 and kind == "money":
            raise InputError(
                f'The margin on "{name}" is a share, but is {self.margin:g}. Write 30% as 0.3. '
                "If the outcome counts things and is not money, say so with `money=False`."
            )
        if (self.coupon == "percent" or self.spend_is_net) and not spend:
            raise InputError(
                f'A percentage coupon, or spend net of a coupon, needs spend as the outcome, not "{name}".'
            )
        if self.has_minimum and not spend:
            raise InputError(f'A minimum spend needs spend as the outcome, not "{name}".')
        if self.coupon == "per_use" and lower_is_better and kind != "yes/no":
            raise InputError(f'"{name}" does not show who bought, so the coupon must be counted on every send.')

    def changed(self, **changes: Any) -> Self:
        """Other terms for the next campaign. What was taken off the test's spend stays as it was."""
        if unknown := sorted(set(changes) - set(CHANGEABLE)):
            raise InputError(f"`{unknown[0]}` cannot be changed without the test. These can: {', '.join(CHANGEABLE)}.")
        changes = {name: new for name, new in changes.items() if new is not None or name in ("budget", "max_sends")}
        changes["outcome_costs"] = {**self.outcome_costs, **changes.get("outcome_costs", {})}
        way = changes.get("coupon", self.coupon)
        for name in ("coupon", "redemption_rate") if self.spend_is_net else ():
            if changes.get(name, getattr(self, name)) != getattr(self, name):
                raise InputError(f"The test's spend is net of its coupon, so `{name}` cannot be changed without it.")
        if (way == "percent") != (self.coupon == "percent") and "coupon_cost" not in changes:
            raise InputError("A percentage coupon is a share, and any other an amount. Give `coupon_cost` too.")
        rewrites_test = self.spend_is_net and changes.get("coupon_cost", self.coupon_cost) != self.coupon_cost
        return replace(self, tested_coupon=self.coupon_in_test if rewrites_test else self.tested_coupon, **changes)

    @property
    def prices(self) -> dict[str, float]:
        """The `outcome_costs` that are above zero."""
        return {name: cost for name, cost in self.outcome_costs.items() if cost}

    @property
    def depends_on_purchases(self) -> bool:
        return self.coupon != "per_send" or self.spend_is_net

    @property
    def has_minimum(self) -> bool:
        return self.minimum_spend > 0 and self.coupon != "per_send"

    def caps(self, overrun: float = 1.0) -> Caps:
        """What is left for sends once the fixed cost is paid, if they will cost `overrun` times what is expected."""
        budget = math.inf if self.budget is None else self.budget - self.fixed_cost
        sends = math.inf if self.max_sends is None else self.max_sends
        return Caps(sends, budget / overrun) if budget >= 0 else Caps(0, 0)

    def charged(self, y: Floats, bought: Bools) -> tuple[Amounts, Amounts]:
        """What each send cost, and the margin hidden in spend that is net of the coupon, from what the customer did."""
        if not self.has_minimum:
            return self._paid(y, bought)
        reached = bought & (y >= self._least_in_file)
        return self._paid(y * reached, reached)

    def sending(self, y: Amounts, bought: Amounts) -> tuple[Amounts, Amounts]:
        """What `charged` is expected to be, given the mean spend and the chance of buying with the offer.

        To say who reaches a minimum, a buyer's spend is taken to be log-normal. No measured profit rests on that.
        """
        if not self.has_minimum or self._least_in_file <= 0:
            return self._paid(y, bought)
        from scipy.special import ndtr

        above = np.log(np.maximum(y, 1e-9) / np.maximum(bought, 1e-9) / self._least_in_file) / _BASKET_SPREAD
        return self._paid(y * ndtr(above + _BASKET_SPREAD / 2), bought * ndtr(above - _BASKET_SPREAD / 2))

    @property
    def _least_in_file(self) -> float:
        off = self.coupon_in_test * (self.minimum_spend if self.coupon == "percent" else 1)
        return round(self.minimum_spend - off * self.spend_is_net, 9)

    def _paid(self, y: Amounts, bought: Amounts | Bools) -> tuple[Amounts, Amounts]:
        """`y` and `bought` count only the purchases on which the coupon can be used."""
        used = 1.0 if self.coupon == "per_send" else self.redemption_rate
        if self.coupon == "percent":
            gross = y / (1 - used * self.coupon_in_test) if self.spend_is_net else y
            hidden = self.margin * (gross - y) if self.spend_is_net else 0.0
            return self.contact_cost + used * self.coupon_cost * gross, hidden
        paid = self.coupon_cost if self.coupon == "per_send" else used * self.coupon_cost * bought
        return self.contact_cost + paid, self.margin * used * self.coupon_in_test * bought if self.spend_is_net else 0.0

    def expect(self, uplift: Floats, purchases: Floats | None, value: Amounts) -> tuple[Floats, Floats]:
        """Each customer's expected profit and cost from a send. `purchases` are as `sending` takes them."""
        cost, hidden = self.sending(*((0.0, 0.0) if purchases is None else purchases))
        profit = self.margin * value * uplift
        profit -= cost - hidden
        return profit, np.broadcast_to(np.maximum(cost, 0), profit.shape)

    def break_even(self, cost: float, value: float = 1.0) -> float:
        """The uplift at which a send with this cost pays for itself."""
        worth = self.margin * value
        return 0.0 if cost == 0 else cost / worth if worth > 0 else math.inf

    @property
    def coupon_in_test(self) -> float:
        return self.coupon_cost if self.tested_coupon is None else self.tested_coupon


def expect_each(
    terms: Sequence[Economics], uplift: Floats, purchases: Floats | None, value: Amounts, others: Mapping[str, Floats]
) -> tuple[Floats, Floats]:
    """`Economics.expect` with a row for each offer, less the price of what it adds to the `others`.

    `purchases` are needed only if some terms depend on them. Without, each offer's cost is one number, broadcast.
    """
    profit, cost = np.empty_like(uplift), np.empty((len(terms), 1 if purchases is None else uplift.shape[1]))

    def fill(rows: slice) -> None:
        for i, one in enumerate(terms):
            worth = value if isinstance(value, float) else value[rows]
            bought = None if purchases is None else purchases[i, :, rows]
            profit[i, rows], spent = one.expect(uplift[i, rows], bought, worth)
            cost[i, rows if bought is not None else slice(1)] = spent[: cost.shape[1]]
            for name, price in one.prices.items():
                profit[i, rows] -= price * others[name][i, rows]

    in_chunks(fill, uplift.shape[1])
    return profit, np.broadcast_to(cost, profit.shape)
