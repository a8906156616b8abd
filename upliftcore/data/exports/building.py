"""Builds the table: of a test, or of today's customers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from upliftcore.data.exports.choices import LASTING, NONE, ORDER_COLUMNS, ExportChoices, Recipe
from upliftcore.data.exports.clocks import spoken, to_date
from upliftcore.data.exports.inputs.layout import ROLE_COLUMNS, Layout, guess_layout
from upliftcore.data.exports.inputs.sources import Export
from upliftcore.data.exports.joining import Joined
from upliftcore.data.exports.keys import Match, Roster, uneven
from upliftcore.data.exports.orders.adding_up import OrderTotals
from upliftcore.data.exports.orders.features import OUTCOMES, feature_names
from upliftcore.data.exports.sends import comparable_dates, find_customers, read_sends
from upliftcore.data.exports.table import Assembled
from upliftcore.errors import InputError, Question
from upliftcore.reading import Table, read_table
from upliftcore.reading.ids import id_text
from upliftcore.reading.wording import counted, listed

Pools = Mapping[str, Sequence[Export]]
_FEW_BUYERS = 0.25
_FEW_CUSTOMERS = 0.5
_FEW_BLANKS = 0.01


def lay_out(pools: Pools, choices: ExportChoices, recipe: Recipe | None = None) -> Layout:
    """Guess what has not been said. Orders are read as the recipe read them, so far as they have the same columns."""
    layout = guess_layout(pools, choices)
    if recipe is None or "orders_table" not in layout.tables:
        return layout
    has = {NONE, *layout.tables["orders_table"].glance.frame.columns}
    earlier = {name: getattr(recipe.choices, name) for name in LASTING}
    kept = {name: value for name, value in earlier.items() if name not in ORDER_COLUMNS or value in has}
    if kept.get("amount") is None:  # whether to multiply by a quantity, and to add up lines, goes with the amount
        kept |= {"quantity": None, "amount_per": None}
    unsaid = {name: value for name, value in kept.items() if getattr(choices, name) is None}
    return guess_layout(pools, replace(choices, **unsaid))


def build(pools: Pools, choices: ExportChoices, recipe: Recipe | None = None) -> Assembled:
    """The table, or the first thing that has to be settled before it can be built."""
    layout = lay_out(pools, choices, recipe)
    if layout.doubts:
        raise layout.doubts[0]
    joined, totals, found = (_of_a_test if "sends_table" in layout.tables else _of_today)(layout, recipe)
    if unused := [one.name for one in pools["orders_table"] if one not in layout.tables.values()]:
        found["steps"] += (f"Did not use {listed(unused)}.",)
    said = [joined.add(name, cells, "orders") for name, cells in totals.scan.latest(totals.sends["who"]).items()]
    how = {name: getattr(layout.choices, name) for name in (*LASTING, "days")}
    exports = [layout.tables[role] for role in ROLE_COLUMNS if role in layout.tables]
    return Assembled(
        name=" + ".join(export.name for export in exports),
        notes=tuple(note for export in exports for piece in export.pieces for note in piece.notes),
        choices=layout.choices,
        recipe=Recipe(ExportChoices(**how), totals.history),
        history=tuple(feature_names(totals.history)),
        said=tuple(said),
        statuses=tuple(sorted(totals.scan.statuses)),
        daily=totals.daily,
        rebuilt=None if totals.is_test else lambda other: build(pools, choices, other),
        **joined.fields(totals.daily.spend.estimated_size() if totals.daily else 0),
        **found,
    )


def _of_a_test(layout: Layout, recipe: Recipe | None) -> tuple[Joined, OrderTotals, dict[str, Any]]:
    choices, customers = layout.choices, layout.tables.get("customers_table")
    key = str(choices.sends_key)
    log, roster, sends, notes = read_sends(layout.tables["sends_table"], choices)
    own = {key, choices.treatment, choices.send_date}
    profiles = find_customers(customers, str(choices.customers_key), roster) if customers else None
    if sends["send_day"].has_nulls():
        known = [column.alias("").gather(sends["position"]).alias(column.name) for column in log.frame]
        known = [column for column in known if column.name not in own]
        if customers and profiles:
            rows = profiles.position.gather(sends["who"])
            others = [column for column in customers.table.frame if column.name not in log.frame]
            known += [column.alias("").gather(rows).alias(column.name) for column in others]
        sends, note = comparable_dates(sends, roster.ids, pl.DataFrame(known))
        notes.append(note)
    totals = OrderTotals(layout, roster, sends, recipe)

    joined = Joined(totals.frame, log.row_numbers.gather(sends["position"]))
    names = joined.take(log, sends["position"], "send log")
    joined.put(names[key], log.as_typed(key).gather(sends["position"]))
    if choices.send_date:
        joined.put(names[choices.send_date], sends["send_day"].cast(pl.Date))
    joined.put_built(totals.scan.currency)
    matches = [totals.scan.match]
    gaps = _gaps_in_orders(totals, sends, matches[0])
    if blank := log.frame.height - int((roster.rows >= 0).sum()):
        notes.append(f'Left out {counted(blank, "row")} of the send log with no "{key}".')
        gaps += [f'{counted(blank, "row")} of the send log have no "{key}".'] * (blank > _FEW_BLANKS * log.frame.height)
    if customers and profiles:
        rows = profiles.position.gather(sends["who"])
        blanked = {name: rows.set(sends["who"].is_in(who.implode()), None) for name, who in profiles.disputed.items()}
        joined.take(customers.table, rows, "customer table", {str(choices.customers_key)}, blanked)
        if blanked:
            notes.append(f"Left {listed(list(blanked))} blank for customers whose several rows disagree on it.")
        matches.append(profiles.match)
        gaps += [str(profiles.match)] * (profiles.match.both < _FEW_CUSTOMERS * len(roster))
        gaps.append(uneven(rows.is_not_null().to_numpy(), sends["arm"], f'are in "{customers.name}"'))
    _ask_about(gaps, choices)
    return (
        joined,
        totals,
        {
            "key": names[key],
            "treatment": names[str(choices.treatment)],
            "outcomes": OUTCOMES,
            "logged": tuple(new for old, new in names.items() if old not in (key, choices.treatment)),
            "matches": tuple(matches),
            "as_of": None,
            "steps": (*notes, *totals.notes),
        },
    )


def _of_today(layout: Layout, recipe: Recipe | None) -> tuple[Joined, OrderTotals, dict[str, Any]]:
    """Every row of the customer table stays, so that a list can see each of a customer's opt-outs."""
    choices, orders, customers = layout.choices, layout.tables["orders_table"], layout.tables.get("customers_table")
    key = str(choices.customers_key if customers else choices.orders_key)
    table = customers.table if customers else _buyers(orders, key)
    ids = table.as_typed(key)
    roster = Roster(ids, choices.ids if customers else "exact")
    if not len(roster):
        raise InputError(f'"{key}" is blank in every row. Choose the column that holds the customer\'s ID.')
    totals = OrderTotals(layout, roster, pl.DataFrame({"who": roster.rows}), recipe)
    every = pl.int_range(len(ids), dtype=pl.UInt32, eager=True)
    joined = Joined(totals.frame, table.row_numbers)
    key = joined.take(table, every, "customer table")[key]
    joined.put(key, ids)
    joined.put_built(totals.scan.currency)
    match = totals.scan.match
    _ask_about([str(match) if _few(match) else None], choices)
    return (
        joined,
        totals,
        {
            "key": key,
            "treatment": None,
            "outcomes": (),
            "logged": (),
            "matches": (match,) if customers else (),
            "as_of": to_date(totals.as_of),
            "steps": (f"History is as of {spoken(totals.as_of)}.", *totals.notes),
        },
    )


def _buyers(orders: Export, key: str) -> Table:
    """Everyone with an order, by the first spelling of their ID in alphabetical order."""
    ids = pl.Series(dtype=pl.String)
    for table in (table for piece in orders.pieces for table in piece.batches({})):
        ids = pl.concat([ids, table.as_typed(key)]).unique()
    ids = ids.sort()
    return read_table(
        pl.DataFrame({key: ids.filter(id_text(ids).is_first_distinct())}).drop_nulls(), kinds={key: "text"}
    )


def _few(match: Match) -> bool:
    """A test on a small sample, or on people who seldom buy, is low on one side only."""
    return match.both < _FEW_BUYERS * min(match.ours, match.theirs)


def _gaps_in_orders(totals: OrderTotals, sends: pl.DataFrame, match: Match) -> list[str | None]:
    """The offer changes who buys afterwards, so the arms are compared on orders before the send."""
    gaps = [str(match) if _few(match) else None]
    if totals.start > totals.first:
        gaps.append(f"The orders start on {spoken(totals.start)}, after the first send on {spoken(totals.first)}.")
    found = totals.scan.found[sends["who"].to_numpy()]
    if sends.filter(found)["arm"].n_unique() < sends["arm"].n_unique():
        gaps.append(uneven(found, sends["arm"], "have orders"))
    elif "past_orders" in totals.frame:
        gaps.append(uneven(totals.frame["past_orders"].to_numpy() > 0, sends["arm"], "have orders before the send"))
    return gaps


def _ask_about(gaps: Sequence[str | None], choices: ExportChoices) -> None:
    if any(gaps) and not choices.accept_gaps:
        raise Question(
            f"{' '.join(filter(None, gaps))} If the wrong ID was chosen, or an export leaves customers or days out, "
            "the results will be wrong. Are the exports complete?",
            option="accept_gaps",
            choices={"They are complete: go on": True},
        )
