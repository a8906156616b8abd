"""How much a column, or a table, looks like each part of the exports, going by its name and its values."""

from collections.abc import Callable, Sequence

import polars as pl

from upliftcore.data import guessing
from upliftcore.data.exports.inputs.sources import Export
from upliftcore.data.exports.orders.lines import MOST_STATUSES, status_meaning
from upliftcore.data.guessing import vocabulary
from upliftcore.data.roles.arms import arm_candidates, guess_treatment
from upliftcore.reading import yes_no
from upliftcore.reading.series import each_column

_ORDER = vocabulary(
    "order orders transaction transactions txn invoice invoiceno receipt purchase purchases basket booking"
)
_NUMBER = vocabulary("id no nr number num ref reference code key uuid name")
_PERSON = vocabulary(
    "customer cust user client member subscriber buyer shopper contact account person recipient loyalty"
)
_SENT = vocabulary("sent send campaign mailed mail mailing emailed drop contacted launch assigned assignment delivered")
_WHEN = vocabulary("date day time timestamp datetime at on dt ts utc local")
_LATER = vocabulary("ship shipped shipping delivery delivered fulfilled cancelled canceled refund refunded updated due")
_NOT_A_SEND = vocabulary(
    "birth dob signup joined registered opened clicked redeemed unsubscribed last first expiry end"
)
_STATUS = vocabulary("status state type kind")
_OF_A_SALE = vocabulary(
    "financial payment fulfillment fulfilment sale sales line item document doc row record current name"
)
_AMOUNTS = (
    vocabulary("total revenue sales net"),
    vocabulary("amount value spend spent paid gross"),
    vocabulary("subtotal price cost"),
)
_NOT_SPEND = vocabulary(
    "tax taxes vat shipping discount discounts refund refunded refunds returns fee fees tip quantity qty items units "
    "weight margin profit balance id points lifetime orders count compare"
)


def mark_columns(export: Export, mark: Callable[[frozenset[str], pl.Series], float | None]) -> dict[str, float]:
    """The marks of the columns that could play a part. `mark` gives None for one that could not."""
    marks = {name: mark(guessing.words(name), column) for name, column in each_column(export.glance.frame)}
    return {name: found for name, found in marks.items() if found is not None}


def key_marks(name: frozenset[str], column: pl.Series) -> float | None:
    """As a customer's ID. Any column but a date could be one."""
    if column.dtype == pl.Date or not column.count():
        return None
    if name & _PERSON and name <= _PERSON | _NUMBER | {"card", "external"}:
        return 1 if "name" in name else 4 if name & _NUMBER else 3
    if name - _PERSON - {"address", "e"} in ({"email"}, {"mail"}):
        return 3
    return 2 if name in ({"id"}, {"phone"}) or name - _NUMBER == {"card"} else 0


def _is_date(name: frozenset[str], column: pl.Series) -> bool:
    """A date may also be written as the number 20260901."""
    return column.dtype == pl.Date or (column.dtype.is_integer() and "date" in name)


def order_date_marks(name: frozenset[str], column: pl.Series) -> float | None:
    """As the day an order was placed, and not shipped or paid."""
    if not _is_date(name, column):
        return None
    if name & (_LATER | _NOT_A_SEND | _PERSON):
        return 0
    return 3 if name & (_ORDER | {"created", "placed", "ordered", "sale"}) else 2 if name <= _WHEN else 1


def send_date_marks(name: frozenset[str], column: pl.Series) -> float | None:
    """As the day of the send. Below 0, it is plainly another date."""
    if not _is_date(name, column) and not (name & {"sent", "send"} and name & {"date", "on", "at"}):
        return None
    if name & _NOT_A_SEND:
        return -1
    return 3 if name & {"sent", "send"} else 2 if name & _SENT else 1 if name <= _WHEN else 0


def amount_marks(name: frozenset[str], column: pl.Series) -> float | None:
    """As what the customer spent."""
    if not column.dtype.is_numeric():
        return None
    if name & (_NOT_SPEND | _PERSON):
        return 0
    marks = max((len(_AMOUNTS) - rank + 1 for rank, hints in enumerate(_AMOUNTS) if name & hints), default=0)
    return marks or int(column.dtype.is_float())


def quantity_marks(name: frozenset[str], column: pl.Series) -> float | None:
    """As a number of items."""
    return 1 if column.dtype.is_numeric() and name & {"quantity", "qty", "units"} else None


def _order_id_marks(name: frozenset[str], column: pl.Series) -> float | None:
    if column.dtype == pl.Date or not column.count():
        return None
    if name & _ORDER and name <= _ORDER | _NUMBER and name != {"orders"}:
        return 4 if name & {"order"} else 3
    # Shopify calls the order's number "Name". It stands on each line of the order, and "Id" only on the first.
    if name == {"name"} and column.dtype == pl.String and column.drop_nulls().head(100).str.contains(r"\d").all():
        return 2
    return 1 if name == {"id"} else None


def _status_marks(name: frozenset[str], column: pl.Series) -> float | None:
    if column.dtype != pl.String or not name & _STATUS or name - _STATUS - _ORDER - _OF_A_SALE:
        return None
    found = column.unique().drop_nulls()
    telling = sum(status_meaning(status) is not None for status in found.head(MOST_STATUSES))
    marks = 3 * telling + ("status" in name) + bool(name & (_ORDER | {"financial"}) and "status" in name)
    return marks if len(found) <= MOST_STATUSES else None


def _cancelled_marks(name: frozenset[str], column: pl.Series) -> float | None:
    named = name & {"cancelled", "canceled", "cancellation", "cancel", "voided"} and not name & {"reason", "by"}
    return 1 if named and (column.dtype == pl.Date or not column.count() or yes_no(column) is not None) else None


def _refund_marks(name: frozenset[str], column: pl.Series) -> float | None:
    named = name & {"refund", "refunded", "refunds", "returned", "returns"} and not name & (_WHEN | _NUMBER)
    readable = column.dtype.is_numeric() or not column.count() or yes_no(column) is not None
    return 1 if named and readable and not name & {"quantity", "qty", "items", "tax", "shipping", "reason"} else None


def _named(*hints: str, labels: bool = False) -> Callable[[frozenset[str], pl.Series], float | None]:
    """Marks for a name that has all the words of a hint. Earlier hints get more."""

    def mark(name: frozenset[str], column: pl.Series) -> float | None:
        if column.dtype == pl.Date or (labels and (column.dtype.is_float() or not 2 <= column.n_unique() <= 1000)):
            return None
        return next((len(hints) - rank for rank, hint in enumerate(hints) if vocabulary(hint) <= name), None)

    return mark


def _currency_marks(name: frozenset[str], column: pl.Series) -> float | None:
    return 1 if name - {"code", "order"} == {"currency"} else None


DETAIL_MARKS = {
    "order_id": _order_id_marks,
    "order_currency": _currency_marks,
    "status": _status_marks,
    "other_status": _status_marks,
    "cancelled": _cancelled_marks,
    "refund": _refund_marks,
    "discount": _named("discount amount", "discount", "discounts", "coupon", "voucher", "promo"),
    "category": _named("category", "department", "product type", "product area", "product group", labels=True),
    "channel": _named("channel", "source", "platform", labels=True),
}


def orders_marks(export: Export) -> float:
    """As the orders: 1 for a date and an amount, and more for repeated customers, numbers and a name."""
    best = [max(mark_columns(export, mark).values(), default=0) for mark in (order_date_marks, amount_marks)]
    if not all(best):
        return 0
    keys = mark_columns(export, key_marks)
    ids = (
        export.glance.frame[max(keys, key=lambda name: keys[name])].alias("").drop_nulls()
        if any(keys.values())
        else None
    )
    repeats = ids is not None and ids.n_unique() < 0.9 * len(ids)
    numbered = max(mark_columns(export, _order_id_marks).values(), default=0) > 1
    return 1 + 2 * repeats + 2 * numbered + bool(guessing.words(export.name) & (_ORDER | {"sales"}))


def sends_marks(export: Export) -> float:
    """As the send log."""
    dated = max(mark_columns(export, send_date_marks).values(), default=0) > 1
    named = bool(guessing.words(export.name) & (_SENT | {"sends", "test", "experiment", "log"}))
    return 2 * bool(arm_candidates(export.glance)) + 2 * dated + named


def is_orders(export: Export) -> bool:
    """Whether a table is plainly orders and nothing more."""
    return orders_marks(export) >= 3 and guess_treatment(export.glance) is None


def hold_a_test(exports: Sequence[Export]) -> bool:
    """Whether one table is plainly orders, and the arms are in another."""
    orders = max(exports, key=orders_marks)
    return is_orders(orders) and any(arm_candidates(one.glance) for one in exports if one is not orders)
