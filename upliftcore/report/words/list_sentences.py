"""What the pages and the terminal say about a list."""

import math

from upliftcore.lists.building import ListSummary
from upliftcore.lists.contact.columns import ContactColumn
from upliftcore.lists.options import ListOptions
from upliftcore.lists.promise.totals import Promise
from upliftcore.lists.status import EXCLUSIONS
from upliftcore.metrics.estimate import Estimate
from upliftcore.reading.wording import counted, joined, listed, quoted
from upliftcore.report.units import Unit, money, percent

_SIDES = {"consent": "consent", "do_not_contact": "do not contact"}


def _amount(estimate: Estimate, unit: Unit) -> str:
    return unit.show(estimate) if math.isnan(estimate.se) else unit.both(estimate)


def headline(made: ListSummary, verb: str = "Send to") -> str:
    """Whom to send to, and the profit to expect from them."""
    held, promise = made.counts["held back"], made.promise
    rows = sum(made.counts.values())
    sentence = f"{verb} {made.sends:,} of {'these ' * (rows > 1)}{counted(rows, 'customer')}"
    sentence += f", and hold back {held:,} more to measure the result." if held else "."
    if promise is None or not made.sends:
        return sentence
    unit, profit = money(promise.currency), promise.profit
    if profit.value >= 0:
        return f"{sentence} Expect a profit of {_amount(profit, unit)}."
    if made.counts["explore"] and profit.value + promise.explore_cost.value >= 0:
        why = "That is the price of exploring"
    elif profit.upper > 0:
        return f"{sentence} It is too close to call, at a profit of {_amount(profit, unit)}."
    else:
        why = "The model expects these sends to pay, but on the test's own results, less any fixed cost, they do not"
    return f"{sentence} Expect a loss: the profit is {_amount(profit, unit)}. {why}."


def measuring(made: ListSummary) -> list[str]:
    """Whether the holdback can check the promise, and what it and exploring cost."""
    promise = made.promise
    if promise is None or not made.sends:
        return []
    unit, notes = money(promise.currency), [_holdback(made, promise)] if made.counts["send"] else []
    if made.options.explore:
        cost, less = promise.explore_cost, made.explore < made.options.explore
        price = f"cost {_amount(cost, unit)}" if cost.value >= 0 else f"make {_amount(cost.times(-1), unit)}"
        notes.append(
            f"Exploring sends to {made.counts['explore']:,} of those not chosen ({percent(made.explore)}"
            f"{', as the cap leaves room for no more' * less}), and is expected to {price}."
        )
    if math.isnan(promise.profit.se):
        notes.append("This model was saved without the test's results, so the profit has no range. Save it again.")
    return notes


def _holdback(made: ListSummary, promise: Promise) -> str:
    unit, cost = money(promise.currency), promise.holdback_cost
    needed = promise.holdout_needed and max(
        math.ceil(100 * promise.holdout_needed), int(100 * made.options.holdout) + 1
    )
    advice = f" That would take {needed}%." if needed else " The list is too small for any holdback to do so."
    if not made.counts["held back"]:
        return "Nobody is held back, so there will be no way to check what this list earned." + advice * bool(needed)
    price = f"Holding back {'gives up' if cost.value >= 0 else 'saves'} about {unit.exact(_rough(abs(cost.value)))}"
    if math.isnan(promise.precision):
        return f"{price}."
    enough = "enough to tell it from nothing." if promise.checkable else f"too loose to tell it from nothing.{advice}"
    return f"{price}, and will measure the profit to within about {unit.exact(_rough(promise.precision))}: {enough}"


def _rough(amount: float) -> float:
    return float(f"{amount:.2g}")


def excluded(made: ListSummary) -> str | None:
    """The count of each kind of exclusion."""
    return ", ".join(f"{made.counts[one]:,} {one}" for one in reversed(EXCLUSIONS) if made.counts[one]) or None


def _columns(columns: list[ContactColumn]) -> str:
    return joined([f"{quoted(one.name)} ({_SIDES[one.side]}, {counted(one.forbids, 'row')})" for one in columns])


def checked(made: ListSummary) -> list[str]:
    """What left people off."""
    found = made.exclusions
    used = [one for one in found.contact_columns if one.used]
    others = [one.name for one in found.contact_columns if one.other_channel and not one.used]
    shared = f"Also left off: {counted(found.same_address, 'row')} with the same e-mail address as one of those."
    return [
        *([f"Left off by {_columns(used)}."] if used else []),
        *([f"It is to be sent by {made.options.send_by}, so {listed(others)} did not count."] if others else []),
        *(
            f"Suppression file {quoted(one.name)}: {one.matched:,} of {one.entries:,} found here, and left off."
            for one in found.suppressed
        ),
        *([shared] if found.same_address else []),
        *([f"The audience is those where {found.audience}."] if found.audience else []),
    ]


def answers(options: ListOptions) -> list[str]:
    """The analyst's answers that no control shows."""
    allowed, ignored = options.contact.allow_values, options.contact.ignore_contact
    return [
        *([f"Not to be applied: {listed(list(ignored))}."] if ignored else []),
        *([f"Channel: {options.send_by}."] if options.send_by else []),
        *([f"Unfamiliar values that allow contact: {listed(list(allowed)) or 'none'}."] if allowed is not None else []),
        *(
            f"{quoted(new)} in {quoted(name)} is {quoted(old) if old else 'blank'}."
            for name, new, old in options.respell
        ),
    ]


def contact_warnings(made: ListSummary) -> list[str]:
    """Whatever might let someone who said no onto the list. These belong beside the download."""
    found, notes = made.exclusions, []
    if not found.contact_columns:
        rest = "beyond the suppression file" if found.suppressed else "for that"
        notes.append(
            f"No opt-out or consent column was found, so nobody was left off {rest}. Make sure that everyone on this "
            "list may be contacted."
        )
    if unused := [one for one in found.contact_columns if one.forbids and not (one.used or one.other_channel)]:
        notes.append(f"Not applied, though it would rule people out: {_columns(unused)}.")
    for file in found.suppressed:
        if file.example:
            notes.append(
                f"{quoted(file.name)} writes some IDs differently, as {quoted(file.example[0])} for "
                f"{quoted(file.example[1])}. To be safe, {counted(file.respelled, 'such row')} left off too."
            )
    notes += [
        f"The audience rules out {quoted(value)} in {quoted(column)}, but nobody here has it. Has its spelling changed?"
        for column, value in found.absent
    ]
    return notes


def model_warnings(made: ListSummary) -> list[str]:
    """Whatever makes the scores less to be trusted."""
    names, notes = made.shifted, []
    if names:
        notes.append(
            f"{listed(names)} {'look' if len(names) > 1 else 'looks'} very different from the data that the model "
            "learnt from. Check for a change of units or spelling, such as dollars turned into cents, before using "
            "this list."
        )
    if count := made.counts["no comparison"]:
        notes.append(
            f'Left off as "no comparison": {counted(count, "customer")} of a kind that the test had in one arm only. '
            "It says nothing of whether the offer pays for them."
        )
    if made.new_labels:
        places = joined([f"{counted(rows, 'row')} of {quoted(name)}" for name, rows in made.new_labels.items()])
        notes.append(f"Labels that the model never saw count as blank: {places}.")
    return notes
