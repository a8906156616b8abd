"""The decision beside other ways to choose, and under other costs."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from upliftcore.arrays import Ints
from upliftcore.decision.caps import top
from upliftcore.decision.ledger import Ledger
from upliftcore.decision.recommendation import Decision
from upliftcore.metrics.estimate import Estimate
from upliftcore.metrics.sums import Sample

MIX = "best offer for each"


def strategies(decision: Decision, current_rule: str | None = None) -> pl.DataFrame:
    """Profit, cost and returns for the whole base. `current_rule` names a yes/no column of whom you would send to."""
    comparison, ledger, valuation, base = decision.comparison, decision.ledger, decision.valuation, decision.base
    campaign, offer = comparison.campaign, valuation.order.offer

    def row(
        name: str, share: float, profit: Estimate, cost: float, adds: Callable[[Sample], Estimate]
    ) -> dict[str, object]:
        profit, cost, extra = profit.times(base), cost * base, adds(comparison.sample).times(base)
        priced = [price * adds(ledger.other(name)).value * base for name, price in ledger.economics.prices.items()]
        return {
            "strategy": name,
            "sends": round(share * base),
            **{f"profit{end}": one for end, one in _ends(profit)},
            "cost": cost,
            **({"outcome_costs": sum(priced)} if priced else {}),
            **{f"extra_outcome{end}": one for end, one in _ends(extra)},
            "return_on_spend": profit.value / cost if cost > 0 else np.nan,
            "cost_per_extra": cost / extra.value if extra.value > 0 else np.nan,
        }

    def listed(name: str, sent: Ints, profit: Estimate | None = None) -> dict[str, object]:
        fixed = ledger.fixed_cost * bool(sent.any())
        adds = partial(ledger.measure, offer=sent)
        profit = profit or adds(ledger.profit).plus(-fixed)
        return row(name, float(np.mean(sent > 0)), profit, adds(ledger.cost).value + fixed, adds)

    on_the_list, on_all = (partial(valuation.measure, share=share) for share in (decision.share, 1))
    rows = [row("recommended", decision.share, decision.profit, decision.cost.value, on_the_list)]
    plans = {one: own for one, (_, own, _) in decision.singles.items()}
    if decision.singles:
        plans[decision.mix] = next(iter(decision.singles.values()))[0]
    for one, profit in plans.items():
        if one is not decision.strategy or not decision.share:
            rows.append(listed(f'"{one.only}" alone' if one.only else MIX, one.held_out.sent, profit))
    cost_of_all = valuation.measure(ledger.cost, 1).value + ledger.fixed_cost
    everyone = decision.profit if decision.share == 1 else decision.everyone
    rows += [row("everyone", 1, everyone, cost_of_all, on_all), listed("nobody", 0 * offer)]
    if campaign.features and 0 < decision.share < 1:
        likely = (comparison.predictions.expected * campaign.sign)[comparison.judged]
        rows.append(listed("response model", offer * top(likely, round(decision.share * len(offer)), comparison.seed)))
        rows[-1]["sends"] = decision.sends
    if current_rule is not None:
        rows.append(listed("current rule", offer * campaign.flags(current_rule)[comparison.judged]))
    return pl.DataFrame(rows).fill_nan(None)


def _ends(estimate: Estimate) -> list[tuple[str, float]]:
    return [("", estimate.value), ("_se", estimate.se), ("_lower", estimate.lower), ("_upper", estimate.upper)]


def coupon_limits(decision: Decision) -> tuple[Estimate, Estimate]:
    """The highest coupon that pays for the recommended list, and for everyone."""
    economics, step = decision.economics, 0.5
    probe = replace(economics, coupon_cost=step, contact_cost=0, tested_coupon=economics.coupon_in_test)
    cost = Ledger(decision.comparison, (probe,)).cost

    def limit(profit: Estimate, share: float) -> Estimate:
        paid_on = decision.valuation.measure(cost, share).value / step
        return profit.times(1 / paid_on if paid_on > 0 else np.nan).plus(economics.coupon_cost)

    return limit(decision.profit, decision.share), limit(decision.everyone, 1)


def profit_map(decision: Decision, costs: Sequence[float], margins: Sequence[float]) -> pl.DataFrame:
    """The decision, made afresh, at each coupon cost and margin."""
    tested, rows = decision.economics.coupon_in_test, []
    for margin in margins:
        for cost in costs:
            one = decision.at(coupon_cost=cost, margin=margin, tested_coupon=tested)
            rows.append((cost, margin, one.share, one.profit.value * one.base, one.profit.clear or not one.share))
    return pl.DataFrame(rows, ["coupon_cost", "margin", "share", "profit", "clear"], orient="row")
