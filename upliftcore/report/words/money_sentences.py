"""The decision in plain words. The figures in a sentence are rounded alike, and add up as shown."""

from collections.abc import Sequence

import polars as pl

from upliftcore.data.campaign import usable_offers
from upliftcore.decision.costs.economics import Economics
from upliftcore.decision.costs.sliders import usual_margin
from upliftcore.decision.recommendation import Decision
from upliftcore.evaluation.comparison import Comparison
from upliftcore.metrics.estimate import Z95, Estimate
from upliftcore.reading.wording import counted, joined, listed
from upliftcore.report.units import PERCENT, Unit, Units, money, percent
from upliftcore.report.words.design_sentences import no_fair_comparison
from upliftcore.report.words.sentences import capital, model_name, offer_name


def _earning(profit: Estimate, unit: Unit) -> str:
    if not profit.known:
        return "its profit cannot be estimated"
    if not profit.clear:
        return f"it is too close to call, at a profit of {unit.both(profit)}"
    return f"it makes {unit.both(profit)}" if profit.value > 0 else f"it loses {unit.both(profit.times(-1))}"


def decision(chosen: Decision) -> str:
    """The headline: whom to send to, the profit, and how a simpler plan compares."""
    if unfair := no_fair_comparison(chosen.comparison.campaign):
        return unfair
    unit, base = money(chosen.economics.currency), chosen.base
    if chosen.why_nobody:
        reason = {
            "no send pays": "at these costs, next to no sends are expected to pay",
            "caps": f"the {'cap' if chosen.economics.budget is None else 'budget'} allows too few sends to measure",
            "fixed cost": "the best list is not expected to cover the fixed cost",
            "measured loss": "the model's list clearly lost money in the test",
        }[chosen.why_nobody]
        everyone = _earning(chosen.everyone.times(base), unit)
        return f"Send {_only(chosen)}to nobody: {reason}. As for sending to everyone, {everyone}."
    profit = chosen.profit.times(base)
    why = " The model expects it to pay, and a loss of that size could be chance." * (profit.value < 0)
    return f"Send {_whom(chosen)}: {_earning(profit, unit)}.{why}{_against(chosen, unit)}"


def _only(chosen: Decision) -> str:
    """The offer's name, if it is decided on alone though the test had others."""
    campaign = chosen.comparison.campaign
    return f'"{campaign.offer}" ' * (len(chosen.terms) == 1 < len(campaign.trial.offers))


def other_offers(chosen: Decision) -> str | None:
    """That the decision has not looked at the test's other offers."""
    campaign = chosen.comparison.campaign
    if not _only(chosen) or not (others := [one for one in usable_offers(campaign.trial) if one != campaign.offer]):
        return None
    return (
        f'This weighs only "{campaign.offer}", on a base of {counted(chosen.base, "customer")}. '
        f"The test also had {listed(others)}, which may pay better."
    )


def _whom(chosen: Decision) -> str:
    count, used = f"({counted(chosen.sends, 'customer')})", []
    if len(chosen.terms) > 1:
        used = [(offer, share) for offer, share in chosen.shares.items() if share > 0]
    if len(used) > 1:
        return joined([f'"{offer}" to {percent(share)}' for offer, share in used]) + f" {count}"
    what = f'"{used[0][0]}" ' if used else _only(chosen)
    if chosen.share == 1:
        return f"{what}to everyone {count}"
    if not chosen.comparison.campaign.features and chosen.one_break_even:
        return f"{what}to as many as the cap allows, drawn at random {count}"
    return f"{what}to the top {percent(chosen.share)} {count}"


def _against(chosen: Decision, unit: Unit) -> str:
    rival, profit = chosen.rival, chosen.profit.times(chosen.base)
    if rival.offer is None and abs(rival.share - chosen.share) < 1e-3 and not (chosen.evidence and chosen.share < 1):
        return ""
    everyone, places = chosen.everyone.times(chosen.base), unit.places_for(profit)
    if rival.share == 0 and rival.offer is None:  # the gain is the profit itself
        if everyone.upper < 0:
            return f" Sending to everyone loses money: {unit.bare(-everyone.value, places)}."
        return f" Sending to everyone makes {unit.bare(everyone.value, places)}."
    at_random = "everyone" if rival.share == 1 else "as many as the cap allows at random"
    name = f'"{rival.offer}" alone' if rival.offer else f"sending to {at_random}"
    ours, theirs = (round(one, places) for one in (profit.value, rival.profit.value * chosen.base))
    if chosen.gain.lower > 0:
        return f" That is {unit.bare(ours - theirs, places)} more than {name} ({unit.bare(theirs, places)})."
    if chosen.gain.upper < 0:
        return f" {capital(name)} did better in the test ({unit.bare(theirs, places)})."
    return f" Whether that beats {name} ({unit.bare(theirs, places)}) is too close to call."


def unproven(chosen: Decision) -> str | None:
    """A warning, for a list whose order is not shown to beat random."""
    if chosen.evidence or not 0 < chosen.share < 1 or not chosen.comparison.campaign.features:
        return None
    return (
        "The ranking is unproven: this test cannot show that it beats picking at random. The list follows the model's "
        "best estimate, which costs little if customers do not differ. Hold some back, to find out."
    )


def simpler_plan(chosen: Decision) -> str | None:
    """Why one offer is sent, where a mix could have been."""
    if chosen.strategy.only is None or not chosen.share:
        return None
    return f'Mixing the offers did not clearly beat "{chosen.strategy.only}" alone, so the simpler plan is recommended.'


def model_choice(chosen: Decision) -> str | None:
    """Which model made the list, if it was chosen from the leaderboard, and what that does to the profit shown."""
    if (named := chosen.as_named) is chosen:
        return None
    unit, first = money(chosen.economics.currency), model_name(named.comparison.primary)
    theirs = (
        f"{first}'s list makes {unit.show(named.profit.times(named.base))}"
        if named.share
        else f"{first} sends to nobody"
    )
    sentence = f"This uses the model that you chose, {model_name(chosen.comparison.primary)}; {theirs}."
    if _hindsight(chosen):
        sentence += (
            f" The winner of a contest looks better than it is, so {_hindsight(chosen)} is taken off its profit."
        )
    return sentence


def _hindsight(chosen: Decision) -> str | None:
    """None if it rounds to nothing."""
    unit, total = money(chosen.economics.currency), chosen.hindsight * chosen.base
    places = unit.places_for(chosen.profit.times(chosen.base))
    return unit.bare(total, places) if round(total, places) else None


def spending(chosen: Decision) -> str | None:
    """The cost against the budget, where there is one."""
    budget, unit = chosen.economics.budget, money(chosen.economics.currency)
    if budget is None or not chosen.share:
        return None
    cost = chosen.cost.times(chosen.base)
    used = unit.both(cost) if cost.se else unit.exact(cost.value)
    return f"Of the budget of {unit.exact(budget)}, it should use {used}."


def list_in_table(chosen: Decision) -> str | None:
    """How the headline follows from the decile table."""
    if not chosen.share:
        return None
    unit, (whole, part) = money(chosen.economics.currency), divmod(round(10 * chosen.share, 6), 1)
    rows = [f"deciles 1 to {whole:.0f}" if whole > 1 else "decile 1"] * (whole > 0)
    if part > 0:
        own, places = chosen.deciles["list_profit"][int(whole)], unit.places_for(chosen.profit.times(chosen.base))
        made = f", which makes {unit.bare(own, places)}" if whole and own is not None else ""
        rows.append(f"the best {percent(part)} of decile {whole + 1:.0f}{made}")
    less = ["the fixed cost"] * (chosen.economics.fixed_cost > 0)
    less += [f"{_hindsight(chosen)} for choosing the model in hindsight"] if _hindsight(chosen) else []
    fixed = f" after {joined(less)}" if less else ""
    return (
        f"The list is {joined(rows)}. The whole list's profit{fixed} is {unit.show(chosen.profit.times(chosen.base))}."
    )


def before_costs(comparison: Comparison, units: Units, margin: float | None) -> str:
    """What can be said with no cost given: how much a send may cost."""
    if unfair := no_fair_comparison(comparison.campaign):
        return unfair
    offer, effect = offer_name(comparison.campaign.offer), comparison.effect
    unit, suppose, of = units.money, "", ""
    if margin is None and units.kind == "money":
        margin, of = 0.1, " for each 10% of margin"
    elif margin is None:
        margin = usual_margin(comparison.campaign, None)
        suppose = (
            f'Suppose that each "{units.outcome}"{" avoided" * units.lower_is_better} is worth {unit.exact(margin)}. '
        )
    limit, top = effect.times(margin), comparison.rankings[comparison.primary].uplift_at_k(0.3).times(margin)
    top_pays = comparison.targeting_helps and top.lower > 0
    if not effect.lower > 0:
        for_top = f" {suppose}For the top 30%, it pays if it costs less than {unit.show(top)} a send{of}." * top_pays
        return f"Sent to everyone, {offer} is not shown to pay at any cost.{for_top}"
    return (
        f"{suppose}Sent to everyone, {offer} pays if it costs less than {unit.show(limit)} a send{of} "
        f"(95% range {unit.range(limit)})." + f" For the top 30%, the limit is {unit.show(top)}." * top_pays
    )


def break_even(chosen: Decision, units: Units) -> str:
    """The uplift at which a send pays for itself."""
    average = "" if chosen.one_break_even else " on average"
    amount = units.uplift.exact(chosen.break_even_uplift)
    return (
        f"Break-even: {amount} avoided{average}" if units.lower_is_better else f"Break-even uplift: {amount}{average}"
    )


def buyers_against_persuadables(strategies: pl.DataFrame, units: Units) -> str:
    """The list's profit beside a response model's."""
    rows = {row["strategy"]: row for row in strategies.iter_rows(named=True)}
    if "response model" not in rows:
        return (
            "At the current costs the recommendation is everyone or nobody, so there is no list to set against "
            "likely buyers."
        )
    by_uplift, by_response = (
        units.money.show(
            Estimate.of(
                rows[name]["profit"] or 0, ((rows[name]["profit_upper"] or 0) - (rows[name]["profit"] or 0)) / Z95
            )
        )
        for name in ("recommended", "response model")
    )
    return (
        f"With the same number of sends, the uplift list makes {by_uplift} and a response model's list makes "
        f"{by_response}. "
        "A response model picks those likeliest to respond, some of whom would have done so with no offer."
    )


def coupon_limit(for_list: Estimate, for_everyone: Estimate, economics: Economics) -> str:
    """The dearest coupon that would still pay."""
    unit = PERCENT if economics.coupon == "percent" else money(economics.currency)
    parts = [
        f"{who} pays up to a coupon of {unit.both(limit)}."
        if limit.value > 0
        else f"{who} {'does' if limit.clear else 'may'} not pay even with a free coupon."
        for who, limit in (("This list", for_list), ("Sending to everyone", for_everyone))
        if limit.known
    ]
    return " ".join(parts)


def assumptions(offers: Sequence[str], terms: Sequence[Economics], kind: str) -> list[str]:
    """The margin, costs and caps, a line each."""
    economics = terms[0]
    unit = money(economics.currency)
    basis = f'"{economics.value_column}"' if economics.value_column else "spend" if kind == "money" else None
    margin = f"{PERCENT.exact(economics.margin)} of {basis}" if basis else f"{unit.exact(economics.margin)} each"
    lines = [f"Margin: {margin}"]
    for offer, one in zip(offers, terms, strict=True):
        lines += _offer_terms(one, f' for "{offer}"' * (len(offers) > 1))
    extras = (("Fixed cost", economics.fixed_cost or None), ("Budget", economics.budget))
    lines += [f"{name}: {unit.exact(amount)}" for name, amount in extras if amount is not None]
    lines += prices(economics)
    return lines + ([f"At most {counted(economics.max_sends, 'send')}"] if economics.max_sends is not None else [])


def prices(economics: Economics) -> list[str]:
    """A line for each priced outcome."""
    return [f'Each "{name}" costs {money(economics.currency).exact(one)}' for name, one in economics.prices.items()]


def _offer_terms(economics: Economics, whose: str) -> list[str]:
    unit = money(economics.currency)
    able = (
        f"those who spend {unit.exact(economics.minimum_spend)} or more" if economics.has_minimum else "those who can"
    )
    used = f"used by {percent(economics.redemption_rate)} of {able}"
    coupon = {
        "per_send": f"{unit.exact(economics.coupon_cost)} on every send",
        "per_use": f"{unit.exact(economics.coupon_cost)} when used, and {used}",
        "percent": f"{100 * economics.coupon_cost:g}% of spend, {used}",
    }[economics.coupon]
    net, contact = ", already taken off the file's spend" * economics.spend_is_net, economics.contact_cost
    return [f"Coupon{whose}: {coupon}{net}", *[f"Contact cost{whose}: {unit.exact(contact)} a send"] * bool(contact)]
