"""What is said of a table that was built from the exports."""

from upliftcore.data.exports.by_day import UpliftByDay
from upliftcore.data.exports.table import Assembled
from upliftcore.reading.wording import counted
from upliftcore.report.units import Unit

_BEYOND_CHANCE = 3.29  # standard errors, which one fair test in a thousand exceeds


def built(table: Assembled) -> list[str]:
    """What the table holds, how many customers matched, and what was done to the rows."""
    rows, history = counted(table.frame.height, "row"), counted(len(table.history), "column")
    what = f"{history} of history"
    if table.outcomes:
        what = f"spend and orders in the {counted(table.choices.days, 'day')} from each send, and {what} from before it"
    return [f"Built {rows}, with {what}.", *map(str, table.matches), *table.steps]


def columns(table: Assembled) -> str:
    """The guesses, for where they cannot be seen as controls."""
    chosen = {name: value for name, value in vars(table.choices).items() if isinstance(value, str) and value}
    return "Read with " + " ".join(f'--{name.replace("_", "-")} "{value}"' for name, value in chosen.items())


def by_day(uplift: UpliftByDay, money: Unit) -> list[str]:
    """Whether the arms were alike before the send, and whether the effect lasted beyond the window."""
    said = []
    if uplift.days_before:
        before = f"In the {counted(uplift.days_before, 'day')} before the send"
        gap = f"the arms already differed by {money.both(uplift.before)} a customer"
        if not uplift.before.clear:
            said.append(f"{before} the arms spent alike, as they should in a fair test.")
        elif abs(uplift.before.value) < _BEYOND_CHANCE * uplift.before.cautious_se:
            said.append(f"{before} {gap}, which chance can do to a fair test.")
        else:
            said.append(f"{before} {gap}, too much for chance. Check the send dates, and how the arms were drawn.")
    if not uplift.days_later:
        return [*said, "The orders end with the window, so they cannot show whether sales were only brought forward."]
    later = f"In the {counted(uplift.days_later, 'day')} after the window the difference"
    if not uplift.later.clear:
        meaning = "shows no clear change"
        advice = ""
    elif uplift.later.value * uplift.within.value < 0:
        meaning = "shrinks again"
        moved = "brought forward" if uplift.within.value > 0 else "put off"
        advice = f" Some sales were only {moved}, so a longer window gives a truer figure."
    else:
        meaning, advice = "keeps growing", " A longer window would count more of the effect."
    return [*said, f"{later} {meaning}: {money.both(uplift.later)} a customer.{advice}"]
