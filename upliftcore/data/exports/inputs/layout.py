"""Guesses which table is which, and what its columns are. Where two would do as well, it leaves the choice open."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from upliftcore.data import guessing
from upliftcore.data.contact_words import read_heading
from upliftcore.data.exports.choices import NONE, ORDER_COLUMNS, ExportChoices
from upliftcore.data.exports.inputs.marks import (
    DETAIL_MARKS,
    amount_marks,
    is_orders,
    key_marks,
    mark_columns,
    order_date_marks,
    orders_marks,
    quantity_marks,
    send_date_marks,
    sends_marks,
)
from upliftcore.data.exports.inputs.sources import Export
from upliftcore.data.exports.keys import loose
from upliftcore.data.roles.arms import arm_candidates, guess_treatment
from upliftcore.errors import InputError, Question
from upliftcore.reading.ids import id_text

TITLES = {
    "sends_table": "send log",
    "orders_table": "orders",
    "customers_table": "customer table",
    "sends_key": "customer's ID",
    "orders_key": "ID of the customer who ordered",
    "customers_key": "ID in the customer table",
    "treatment": "arm, which says who got the offer",
    "send_date": "date of the send",
    "order_date": "date of the order",
    "amount": "amount that the customer spent",
    "order_id": "order's number",
    "quantity": "quantity, where the amount is a price for one",
    "order_currency": "currency",
    "status": "status, such as cancelled or refunded",
    "other_status": "second status, such as that of the payment",
    "cancelled": "date of cancelling, or a yes or no",
    "refund": "amount refunded, or a yes or no",
    "discount": "discount or coupon code",
    "category": "product's category",
    "channel": "sales channel",
}
ROLE_COLUMNS = {
    "sends_table": ("sends_key", "treatment", "send_date"),
    "orders_table": ORDER_COLUMNS,
    "customers_table": ("customers_key",),
}


@dataclass(frozen=True)
class Layout:
    """The tables, and the choices with every guess filled in."""

    pools: Mapping[str, Sequence[Export]]
    tables: Mapping[str, Export]
    """By the choice that names each, such as "orders_table"."""
    choices: ExportChoices
    doubts: tuple[InputError, ...]
    """What must be settled before the table can be built."""

    @property
    def contact_columns(self) -> list[str]:
        """Those of the orders that say who may be contacted, where no other table does. A list must see them."""
        orders = self.tables["orders_table"]
        others = (name for one in self.tables.values() if one is not orders for name in one.glance.frame.columns)
        if any(heading.sure and not heading.supporting for heading in map(read_heading, others)):
            return []
        return [name for name in orders.glance.frame.columns if read_heading(name).sides]


def guess_layout(pools: Mapping[str, Sequence[Export]], choices: ExportChoices) -> Layout:
    """`pools` has the tables that could be each of the send log, the orders and the customer table."""
    guess = _Guess(choices)
    orders = guess.table("orders_table", pools, orders_marks)
    sends = guess.table("sends_table", pools, sends_marks)
    if orders:
        guess.order_columns(orders)
    if sends:
        arm, rivals = guess_treatment(sends.glance), [one.name for one in arm_candidates(sends.glance)]
        guess.pick("treatment", sends, {name: name == arm for name in rivals + sends.glance.frame.columns})
        dates = {} if choices.sent_on else mark_columns(sends, send_date_marks)
        guess.pick("send_date", sends, dates, needed=bool(dates) and max(dates.values()) >= 0)
    if orders and sends:
        guess.keys(("sends_key", sends), ("orders_key", orders))
    base = ("sends_key", sends) if sends else ("orders_key", orders)
    if base[1]:
        linked = (base[0], base[1])
        customers = guess.table("customers_table", pools, lambda export: guess.coverage(linked, export), needed=False)
        if customers:
            guess.keys(linked, ("customers_key", customers))
        elif not sends:
            guess.pick("orders_key", base[1], mark_columns(base[1], key_marks))
    return Layout(pools, guess.tables, guess.choices, tuple(guess.doubts))


class _Guess:
    def __init__(self, choices: ExportChoices) -> None:
        self.choices = choices
        self.tables: dict[str, Export] = {}
        self.doubts: list[InputError] = []

    def settle(self, option: str, marks: Mapping[str, float], question: str, *, needed: bool = True) -> str | None:
        """Take the candidate with the most marks. A tie, or no marks where one is needed, becomes a question."""
        chosen: Any = getattr(self.choices, option)
        if chosen is None:
            ranked = sorted(marks, key=lambda name: -marks[name])
            best = [name for name in ranked if marks[name] == marks[ranked[0]] > 0]
            if len(best) == 1 or not (needed or best):
                chosen = best[0] if best else NONE
                self.choices = replace(self.choices, **{option: chosen})
            elif ranked:
                answers = {name: name for name in (best or ranked)[:12]} | ({} if needed else {"None of them": NONE})
                self.doubts.append(Question(question, option=option, choices=answers))
            else:
                self.doubts.append(InputError(f"{question} Nothing in it looks like one. Add it, or name it."))
        return chosen or None

    def table(
        self, option: str, pools: Mapping[str, Sequence[Export]], mark: Callable[[Export], float], needed: bool = True
    ) -> Export | None:
        pool = pools.get(option, ())
        given = getattr(self.choices, option)
        if not pool or (given == NONE and option != "orders_table"):
            return None
        named = {getattr(self.choices, other) for other in ROLE_COLUMNS if other != option}
        taken = list(self.tables.values())
        shared = any(pool is other for name, other in pools.items() if name != option)
        free = {one.name: one for one in pool if one not in taken and not (shared and one.name in named)}
        is_settled = len(free) == 1 and (option == "sends_table" or not shared)  # by its keyword, or as the last left
        marks = {name: 1.0 if is_settled else mark(one) for name, one in free.items()}
        if needed and not free:
            self.doubts.append(InputError(f"No table is left to be the {TITLES[option]}. Add that file."))
            return None
        question = f"Which table is the {TITLES[option]}?"
        if not any(marks.values()):
            question = f"Nothing looks like the {TITLES[option]}. Add that file, or say which of these it is."
        name = self.settle(option, marks, question, needed=needed)
        if name in free:
            self.tables[option] = free[name]
        elif name is not None or (given == NONE and needed):
            self.doubts.append(
                Question(f'"{name}" cannot be the {TITLES[option]}. Which is?', option=option, choices=_each(free))
            )
        return self.tables.get(option)

    def pick(self, option: str, export: Export, marks: Mapping[str, float], *, needed: bool = True) -> str | None:
        question = f'Which column of "{export.name}" is the {TITLES[option]}?'
        if needed and getattr(self.choices, option) == NONE and option != "send_date":
            self.choices = replace(self.choices, **dict[str, Any]({option: None}))
        name = self.settle(option, marks, question, needed=needed)
        if name is not None and name not in export.glance.frame:
            choices = _each(export.glance.frame.columns) | ({} if needed else {"None of them": NONE})
            self.doubts.append(Question(f'There is no column "{name}". {question}', option=option, choices=choices))
            return None
        return name

    def order_columns(self, orders: Export) -> None:
        self.pick("order_date", orders, mark_columns(orders, order_date_marks))
        amount = self.pick("amount", orders, mark_columns(orders, amount_marks))
        name = guessing.words(amount or "")
        per_unit = bool(name & {"price", "unitprice"}) and not name & {"total", "extended", "net", "gross"}
        self.pick("quantity", orders, mark_columns(orders, quantity_marks) if per_unit else {}, needed=False)
        for option, mark in DETAIL_MARKS.items():
            taken = {getattr(self.choices, other) for other in ORDER_COLUMNS}
            marks = {name: found for name, found in mark_columns(orders, mark).items() if name not in taken}
            # Of equally good columns for a detail, the first will do.
            best = max(marks, key=lambda name: marks[name], default=None)
            self.pick(option, orders, {best: marks[best]} if best else {}, needed=False)

    def keys(self, one: tuple[str, Export], other: tuple[str, Export]) -> None:
        """The pair of columns that are named like a customer's ID and share their values."""
        pairs = self._pairs(one, other)
        for side, (option, export) in enumerate((one, other)):
            marks = dict.fromkeys(self._candidates(option, export), 0.0)
            for pair, (mark, share) in pairs.items():
                marks[pair[side]] = max(marks[pair[side]], mark and mark + 10 * (share > 0) + 10 * (share > 0.05))
            if not any(option == getattr(doubt, "option", None) for doubt in self.doubts):
                best = max(marks, key=lambda name: marks[name], default=None)
                tied = best is not None and marks[best] > 20  # either of two keys that both match will do
                self.pick(option, export, {best: 1.0} if best and tied else marks)
                pairs = self._pairs(one, other)

    def coverage(self, one: tuple[str, Export], export: Export) -> float:
        """How well a table would serve as the customer table. Near ties are ties, and a file was given for a reason."""
        if is_orders(export):
            return 0
        shares = [share for mark, share in self._pairs(one, ("customers_key", export)).values() if mark]
        return round(max(shares, default=0.0), 1) + 0.01 * (any(shares) or export.options.sheet is None)

    def _candidates(self, option: str, export: Export) -> dict[str, float]:
        marks = mark_columns(export, key_marks)
        if (given := getattr(self.choices, option)) in export.glance.frame.columns:
            return {given: max(marks.get(given, 0), 1)}
        if option == "orders_key":  # among orders, a bare "id" is the order's
            used = {getattr(self.choices, name) for name in ORDER_COLUMNS}
            marks = {name: mark * (guessing.words(name) != {"id"}) for name, mark in marks.items() if name not in used}
        return marks

    def _pairs(self, one: tuple[str, Export], other: tuple[str, Export]) -> dict[tuple[str, str], tuple[float, float]]:
        """For pairs of columns, the marks for their names and the share of the first one's values in the second."""
        left, right = self._candidates(*one), self._candidates(*other)
        pairs = {}
        for a, b in ((a, b) for a in left for b in right):
            same = guessing.words(a) == guessing.words(b) and guessing.identifies(a, one[1].glance.frame[a].alias(""))
            if mark := (left[a] and right[b] and left[a] + right[b]) + same:
                ours, theirs = _values(one[1], a), _values(other[1], b)
                found = int(ours.is_in(theirs.implode()).sum())
                pairs[a, b] = (mark, found / max(len(ours), 1))
        return pairs


def _each(names: Any) -> dict[str, object]:
    return {name: name for name in names}


def _values(export: Export, name: str) -> pl.Series:
    return loose(id_text(export.glance.as_typed(name)).drop_nulls().unique())
