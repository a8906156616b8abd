"""What a list does to the test's other outcomes."""

import math

import numpy as np
import polars as pl

from upliftcore.decision.measuring.valuation import Valuation
from upliftcore.evaluation.offer_effects import UNKNOWN, effect_row
from upliftcore.metrics.sums import CONTROL


def measure_side_effects(valuation: Valuation) -> pl.DataFrame:
    """On the same held-out customers and deciles as the profit, so that a priced one is exactly what it was charged."""
    ledger, share, rows = valuation.ledger, valuation.share, []
    comparison, listed = ledger.comparison, valuation.bins.top(np.array([share]))
    for name, other in comparison.campaign.others.items():
        sample, plain = ledger.other(name), comparison.plain.sample_of(name, modelled=False)
        sums, price = valuation.by_decile(sample), ledger.economics.prices.get(name)
        total, everyone = (valuation.added(sums, one).times(ledger.base) for one in (share, 1))
        if everyone.lower == everyone.upper:  # it never varied
            total = everyone = UNKNOWN
        without = float(valuation.by_decile(plain).means(listed)[0, CONTROL])
        change = total.times(1 / (share * ledger.base)) if share else UNKNOWN
        lower = True if price and other.lower_is_better is None else other.lower_is_better
        row = effect_row(name, other.kind, lower, without, change)
        cost = {"price": float(price or math.nan), "cost": total.value * (price or math.nan)}
        rows.append(row | total.as_columns("total") | everyone.as_columns("everyone") | cost)
    return pl.DataFrame(rows).fill_nan(None)
