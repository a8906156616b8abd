"""A follow-up in words and tables, and its report."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from upliftcore.lists.follow_up.result import FollowUp
from upliftcore.lists.follow_up.waves import Wave
from upliftcore.metrics.estimate import Estimate
from upliftcore.reading.wording import counted, listed, quoted
from upliftcore.report import sheet
from upliftcore.report.outcomes import more
from upliftcore.report.page import render
from upliftcore.report.sheet import Sheet, SheetColumn
from upliftcore.report.units import Unit, Units, finite, outcome_name, percent
from upliftcore.report.words import export_sentences, money_sentences

METHOD = (
    "Earned is the extra profit from those who were sent the offer, after its costs, against customers who had the "
    "same chance of it and got nothing. Ahead and behind mean that the gap is more than the noise in both figures."
)
_CAUSES = {
    "weaker offer": "The offer is weaker than in the test, for the best and the worst customers alike.",
    "faded ranking": "The ranking has faded: the best-ranked customers no longer stand out from the rest as they did.",
}


def units_of(result: FollowUp) -> Units:
    """Those of the model that made the list."""
    scorer, currency = result.policy.scorer, result.policy.economics.currency or "$"
    outcome = outcome_name(scorer.outcome, result.outcomes.event)
    return Units(outcome, scorer.outcome_kind, scorer.lower_is_better, currency)


def headline(result: FollowUp) -> str:
    """Earned against promised, and the verdict."""
    money, promised = units_of(result).money, result.promised
    promise = money.both(promised) if promised.se >= 0 else money.show(promised)
    if not result.earned.known:
        return f"Too few were held back to measure this list against its promise of {promise}: too early to tell."
    if result.unmeasured:
        return (
            f"The list earned {money.both(result.earned)} before the cost of {listed(result.unmeasured)}, which the "
            "results do not show. Its promise was net of that, so the two cannot be compared."
        )
    return f"The list earned {money.both(result.earned)} against a promise of {promise}: {result.verdict}."


def comparison(result: FollowUp) -> str:
    """Who was compared, and what the offer did to their outcome."""
    units = units_of(result)
    explored = f", {result.explored:,} of them to explore," if result.explored else ""
    held = int((result.record.chosen & ~result.record.sent).sum())
    others = (
        f"{held:,} held back and {result.control - held:,} not chosen, who"
        if result.control > held
        else f"{result.control:,} who"
    )
    who = f"{counted(result.sent, 'customer')} were sent the offer{explored} and are compared with {others}"
    return (
        f"{who} had the same chance of it. {units.uplift_title} sent to: {units.uplift.both(result.effect)}. The plain "
        f"difference between the chosen and those held back is {units.uplift.show(result.plain_effect)}."
    )


def spending(result: FollowUp) -> str:
    """The cost, against the budget if there was one."""
    money, budget = units_of(result).money, result.policy.economics.budget
    cost = f"It cost {money.bare(result.cost, 0 if result.cost >= 100 else 2)}"
    if not budget:
        return f"{cost}."
    over = f", which is {money.exact(result.cost - budget)} over" if result.cost > budget + 0.005 else ""
    return f"{cost}, {percent(result.cost / budget)} of the budget of {money.exact(budget)}{over}."


def passed_over(result: FollowUp) -> str | None:
    """Whether those who were not chosen would have paid, if some were explored."""
    if (each := result.passed_over) is None:
        return None
    if not each.known:
        return "Too few were explored to say whether those passed over would have paid."
    said = (
        "would have paid" if each.lower > 0 else "would not have paid" if each.upper < 0 else "may or may not have paid"
    )
    return f"Those passed over {said}: a send to one of them made {units_of(result).money.both(each)}."


def side_effects(result: FollowUp) -> str:
    """What the sends did to each priced outcome, and to any other that clearly moved."""
    units, prices, said = units_of(result), result.policy.economics.prices, []
    for name, total in result.side_effects.items():
        if total.known and (total.clear or name in prices):
            price = (
                f" At {units.money.exact(prices[name])} each, that is counted in what it earned."
                if name in prices
                else ""
            )
            said.append(f"In {quoted(name)} the list brought {more(total, replace(units, kind='count'))}.{price}")
    return " ".join(said)


def details(result: FollowUp) -> list[str]:
    """What follows the headline."""
    return list(filter(None, [comparison(result), spending(result), side_effects(result), passed_over(result)]))


def why(result: FollowUp) -> list[str]:
    """What lies behind a shortfall, or a result that is not clear."""
    if result.verdict == "too early to tell":
        narrower = " Giving the file that was scored would narrow the range." * (result.customers is None)
        return [f"The result fits both the promise and earning nothing.{narrower}"]
    found = [_CAUSES[cause] for cause in result.causes if cause in _CAUSES]
    if result.verdict == "behind" and not found:
        how = "" if result.explored else " Exploring in the next list would show which."
        found = [f"These results cannot tell a weaker offer for everyone from a ranking that has faded.{how}"]
    if "different customers" in result.causes:
        found.insert(0, f"These were different customers from the test's, in {listed(result.shifted)}.")
    elif result.verdict == "behind" and result.customers:
        found.append("The customers look like those in the test.")
    elif result.verdict == "behind":
        found.append("Give the file that was scored to see whether the customers have changed.")
    return found


def advice(result: FollowUp) -> str:
    """Keep, retrain or stop."""
    if result.advice == "stop":
        return "Stop: the list lost money, and no group on it clearly paid. Test a new offer before sending again."
    if result.unmeasured:
        return (
            f"To check the promise, give a second file of the customers with {listed(result.unmeasured)} over the same "
            "days, those held back included. A list of their IDs will do."
        )
    if result.advice == "retrain":
        return "Retrain: add these results to the earlier tests, and make the next list from the new model."
    if result.verdict == "too early to tell":
        return "Keep the model for now, and hold more back from the next list. Adding these results will sharpen it."
    return "Keep the model. Adding these results to the earlier tests will sharpen it."


def notes(result: FollowUp) -> list[str]:
    """What was assumed in reading the results."""
    found = list(result.outcomes.notes)
    if result.outcomes.name.casefold() != result.policy.scorer.outcome.casefold():
        found.append(
            f'"{result.outcomes.name}" is taken to measure what "{result.policy.scorer.outcome}" did in the test.'
        )
    if not result.promised.se >= 0:
        found.append("This model was saved with no range for its promise, so the verdict takes the promise as exact.")
    return found


def breakdowns(result: FollowUp) -> list[Sheet]:
    """Promised against earned by decile and, if there were several, by offer."""
    return [_breakdown(result, by) for by in ("decile", "offer")[: 1 + (result.offers.height > 1)]]


def _breakdown(result: FollowUp, by: str) -> Sheet:
    table, money = result.deciles if by == "decile" else result.offers, units_of(result).money
    columns = [
        sheet.text(by.capitalize(), table[by].cast(pl.String)),
        sheet.count("Sent", table["sent"]),
        sheet.count("Not sent", table["control"], "They had the same chance of the offer, and are the comparison."),
        *_promised_and_earned(table, money)[bool(result.unmeasured) :],
        sheet.text("Verdict", table["verdict"], "Whether these sends made a profit.", tight=True),
    ]
    return Sheet(columns)


def breakdown_note(result: FollowUp) -> str:
    """How the rows add up to the headline."""
    fixed = result.policy.economics.fixed_cost
    before = f", before the fixed cost of {units_of(result).money.exact(fixed)}" if fixed else ""
    thin = " One with too few to compare counts at its neighbours' rate." * result.deciles["earned"].has_nulls()
    gross = f" They are before the cost of {listed(result.unmeasured)}." if result.unmeasured else ""
    return f"The deciles add up to the totals{before}.{gross}{thin}"


def months(waves: Sequence[Wave], money: Unit, recency: Sequence[float] = ()) -> Sheet:
    """The record of every send so far. `recency` ends with these waves' weights."""
    table = months_table(waves)
    columns = [
        sheet.text("List", [wave.name for wave in waves]),
        sheet.count("Sent", pl.Series([wave.sent for wave in waves])),
        *_promised_and_earned(table, money),
        sheet.text("Verdict", [wave.verdict for wave in waves], tight=True),
    ]
    if recency and min(recency) < 1:
        help = "How much one of its customers counts in the model, beside one from the latest send."
        columns.append(sheet.share("Counts for", pl.Series(recency[-len(waves) :]), help))
    return Sheet(columns)


def months_table(waves: Sequence[Wave]) -> pl.DataFrame:
    """Promised and earned, with a row for each wave."""
    rows = [wave.promised.as_columns("promised") | wave.earned.as_columns("earned") for wave in waves]
    return pl.DataFrame(rows).fill_nan(None)


def so_far(waves: Sequence[Wave], money: Unit) -> str:
    """The latest send, or the total of several. One model's promises share its errors, so their sum has no range."""
    known = [wave for wave in waves if wave.earned.known]
    if not known:
        lacking = "too few columns in the results" if waves[-1].verdict == "not comparable" else "too few held back"
        return f"{counted(len(waves), 'list')} so far, with {lacking} to say what was earned."
    errors = (sum(getattr(wave.earned, se) ** 2 for wave in known) ** 0.5 for se in ("se", "cautious_se"))
    earned = Estimate.of(sum(wave.earned.value for wave in known), *errors)
    promised = money.bare(sum(wave.promised.value for wave in known), money.places_for(earned))
    return f"{counted(len(known), 'list')} so far earned {money.both(earned)}, against {promised} promised."


def _promised_and_earned(table: pl.DataFrame, money: Unit) -> list[SheetColumn]:
    scale = table["earned_se"].median() or table["promised"].abs().max()
    return [
        sheet.amount(
            name.capitalize(), table[name], money, scale, interval=(table[f"{name}_lower"], table[f"{name}_upper"])
        )
        for name in ("promised", "earned")
    ]


def as_text(result: FollowUp) -> str:
    """For a terminal."""
    tables, account = [one.plain() for one in breakdowns(result)], "\n".join([*details(result), *notes(result)])
    ending = "\n".join([*why(result), advice(result) + " (--other-results)" * bool(result.unmeasured)])
    return "\n\n".join([headline(result), account, *tables, breakdown_note(result), ending])


def as_dict(result: FollowUp) -> dict[str, Any]:
    """Ready for JSON."""
    estimates = {name: getattr(result, name) for name in ("promised", "earned", "gap", "effect", "passed_over")}
    plain = {
        name: getattr(result, name) for name in ("verdict", "causes", "advice", "sent", "control", "explored", "cost")
    }
    found = {"headline": headline(result), **plain, "budget": result.policy.economics.budget, "notes": notes(result)}
    found |= {name: one and vars(one) for name, one in estimates.items()}
    found |= {
        "unmeasured": result.unmeasured,
        "side_effects": {name: vars(one) for name, one in result.side_effects.items()},
    }
    return dict(finite(found | {"deciles": result.deciles.to_dicts(), "offers": result.offers.to_dicts()}))


def usual_title(result: FollowUp) -> str:
    """For a report that is given none."""
    return f"Follow-up: {result.record.table.name}"


def follow_up_report(result: FollowUp, *, title: str = "", note: str = "") -> str:
    """An HTML file that opens offline, and holds no customer's row. `title` and `note` are plain text."""
    from upliftcore.report.charts import days, follow_up

    money, policy = units_of(result).money, result.policy
    figures = {"deciles": follow_up.by_decile(result, money)}
    if result.by_day:
        figures["days"] = days.by_day(result.by_day, money)
    return render(
        "follow_up.html",
        figures,
        title=title.strip() or usual_title(result),
        note=note,
        headline=headline(result),
        details=details(result),
        why=why(result),
        advice=advice(result),
        notes=notes(result),
        assumptions=money_sentences.assumptions(policy.offers, policy.terms, policy.scorer.outcome_kind),
        by_day=result.by_day and export_sentences.by_day(result.by_day, money),
        sheets=breakdowns(result),
        total=breakdown_note(result),
        method=METHOD,
    )
