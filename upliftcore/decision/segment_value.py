"""What simple segments earn at the current costs, beside the model's own list."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from upliftcore.arrays import Bools, Floats, Ints
from upliftcore.decision.allocation import best_offers, order_sends
from upliftcore.decision.measuring.deciles import verdict
from upliftcore.decision.recommendation import Decision
from upliftcore.evaluation.comparison import Comparison
from upliftcore.explain.drivers import uplift_by_group
from upliftcore.explain.segments import Segments, finding_half
from upliftcore.metrics.estimate import Estimate
from upliftcore.metrics.sums import Sample, Sums


@dataclass(frozen=True)
class SegmentValue:
    """The segments' sizes and uplift and, once there are costs, what to send to each."""

    table: pl.DataFrame
    """A row per segment. Its size is of the whole file; the rest is measured on the half that did not find it."""
    offers: tuple[str, ...]
    """All those in the file."""
    offer: str
    """The one whose uplift is in the table, whichever a segment is sent."""
    sends: dict[str, dict[str, float]] | None = None
    """By segment, the share of it that gets each offer, within the caps. Offers that it does not get are left out."""
    kept: Estimate | None = None
    """The rules' profit as a share of the model's, before the fixed cost. None unless the model's is clear."""


def value_segments(segments: Segments, decision: Decision | None) -> SegmentValue:
    """What to send to each segment is settled on the half that found them. With no decision, there is no money."""
    rows, sizes = segments.measured_on, segments.sizes
    table = uplift_by_group(segments.comparison, segments.member[rows], segments.names, rows).with_columns(
        letter=pl.Series(segments.letters), size=sizes, share=sizes / sizes.sum()
    )
    campaign = segments.comparison.campaign
    if decision is None:
        return SegmentValue(table, campaign.trial.offers, campaign.offer)

    comparison, ledger, strategy, count = decision.comparison, decision.ledger, decision.strategy, len(sizes)
    member, found = segments.assign(comparison.frame), _used_to_find(segments, comparison)
    finding, measuring = np.flatnonzero(found), np.flatnonzero(~found)
    offers = range(1, len(comparison.offers) + 1)[strategy.rows]
    expected, measured = (
        [_per_send(ledger.profit.take(half), member[half], count, offer) for offer in offers]
        for half in (finding, measuring)
    )
    profit = np.nan_to_num([[one.value for one in row] for row in expected])
    cost = np.array([_means(row, member, count) for row in ledger.held_out[1][strategy.rows]])

    # The rules know no more of a customer than their segment, so a cap falls by lot within one.
    place = member[measuring]
    wanted = (profit.max(axis=0) > 0)[place] & (decision.share > 0)
    order = order_sends(profit[:, place], cost[:, place], wanted, strategy.caps.times(len(place)), comparison.seed)
    sent = (order.offer + np.int8(offers.start - 1)) * order.chosen
    shares = {comparison.offers[offer - 1]: _means(sent == offer, place, count) for offer in offers}
    sends = {
        letter: {name: float(share[i]) for name, share in shares.items() if share[i]}
        for i, letter in enumerate(segments.letters)
    }

    given = np.array(list(shares.values()))
    shown = np.where(given.any(axis=0), given.argmax(axis=0), best_offers(profit) - 1)
    per_send = [measured[offer][i] for i, offer in enumerate(shown)]
    table = table.with_columns(
        profit_per_send=pl.Series([one.value for one in per_send]).fill_nan(None),
        verdict=pl.Series([verdict(one) for one in per_send]),
    )
    kept = _kept(ledger.profit.take(measuring), sent, strategy.held_out.sent[measuring])
    return SegmentValue(table, campaign.trial.offers, campaign.offer, sends, kept if decision.share else None)


def _used_to_find(segments: Segments, comparison: Comparison) -> Bools:
    """The half that found the segments, and half of the customers of any other offers."""
    if comparison is segments.comparison:
        return np.bincount(segments.found_on, minlength=len(segments.member)) > 0
    own, rows = (one.campaign.rows[one.judged] for one in (segments.comparison, comparison))
    return np.where(np.isin(rows, own), np.isin(rows, own[segments.found_on]), finding_half(comparison))


def _per_send(profit: Sample, member: Ints, count: int, offer: int) -> list[Estimate]:
    sums = Sums(profit, member, count).giving(np.full(count, offer))
    return sums.estimates(sums.difference(np.eye(count)))


def _means(values: Floats | Bools, member: Ints, count: int) -> Floats:
    return np.asarray(np.bincount(member, values, count) / np.bincount(member, minlength=count).clip(1))


def _kept(profit: Sample, by_rules: Ints, by_model: Ints) -> Estimate | None:
    """The ratio of two lists' profits, with its error by the delta method."""
    arms = profit.arms
    sums = Sums(profit, by_rules.astype(np.int16) * arms + by_model, arms * arms)
    rules, model = (sums.giving(offer).uplift((offer > 0)[None] * 1.0) for offer in divmod(np.arange(arms**2), arms))
    part, whole = sums.estimate(rules), sums.estimate(model)
    if not whole.lower > 0 or not part.known:
        return None
    ratio = part.value / whole.value
    return Estimate.of(ratio, sums.estimate(rules - model.times(np.array([ratio]))).se / whole.value)
