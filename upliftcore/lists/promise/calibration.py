"""How the profit that a model expects compared with what the test's held-out customers really earned."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from upliftcore.arrays import Floats, Ints
from upliftcore.decision.allocation import order_sends, pick
from upliftcore.decision.caps import lottery, top
from upliftcore.decision.ledger import Ledger
from upliftcore.decision.strategy import Strategy
from upliftcore.metrics.estimate import Estimate
from upliftcore.metrics.sums import Sums

_MOST_BANDS = 20
_FEWEST_IN_AN_ARM, _FEWEST_EVENTS = 50, 10  # in a band


@dataclass(frozen=True)
class Calibration:
    """A correction to expected profit, for each offer and each band of it.

    A list's total is then a difference estimator (Särndal, Swensson and Wretman, 1992): the model's word for how
    customers differ within a band, and the test's measurement for the band as a whole.
    """

    edges: tuple[tuple[float, ...], ...]
    """For each offer that is sent, the expected profits that part its bands, lowest first."""
    correction: Floats
    """Measured less expected profit on a send, for each band of each offer in turn."""
    covariance: Floats
    """Of the corrections."""
    spread: float
    """The standard deviation of the money made from one chosen customer."""

    def tally(self, offer: Ints, profit: Floats) -> Floats:
        """How many of these sends are in each band. Offers count from 1."""
        return np.bincount(_bands(self.edges, offer, profit), minlength=len(self.correction)).astype(float)

    def corrected(self, expected: float, tally: Floats) -> Estimate:
        """The total profit of sends with this expected total and this tally."""
        variance = float(tally @ self.covariance @ tally)
        return Estimate.of(expected + float(tally @ self.correction), math.sqrt(max(variance, 0)))

    def repriced(self, before: Sequence[Floats], after: Sequence[Floats], ratios: Sequence[float]) -> "Calibration":
        """At other costs, given each offer's expected profits for a sample. Each edge keeps its rank.

        `ratios` are the new margin over the old, then the same for each priced outcome. Errors grow with the largest.
        It is exact for a coupon paid on every send and no such price, where all of a correction is margin on uplift.
        """
        edges = tuple(
            tuple(np.interp(cuts, np.sort(old), np.sort(new)).tolist())
            for cuts, old, new in zip(self.edges, before, after, strict=True)
        )
        scaled = self.correction * ratios[0], self.covariance * max(ratios) ** 2, self.spread * max(ratios)
        return Calibration(edges, *scaled)


def _bands(edges: Sequence[Sequence[float]], offer: Ints, profit: Floats) -> Ints:
    band, first = np.zeros(len(offer), dtype=np.intp), 0
    for i, cuts in enumerate(edges, start=1):
        given = offer == i
        band[given] = first + np.searchsorted(cuts, profit[given], "right")
        first += len(cuts) + 1
    return band


def calibrate(
    strategy: Strategy, profits: Floats, costs: Floats, *, refitted: bool, hindsight: float = 0.0
) -> Calibration:
    """Given what the list's own model expects of the test's customers, or of a sample, with a row per offer.

    Each band is measured on those at the same ranks by held-out predictions. `refitted` says that the list's model is
    not the folds' own, but was trained again on everyone. `hindsight` is taken off every send.
    """
    ledger, order, rows, seed = strategy.ledger, strategy.held_out, strategy.rows, strategy.ledger.comparison.seed
    best = profits[rows].max(axis=0)
    paying = top(best, round(strategy.paying_share * len(best)), seed)
    listed = order_sends(profits[rows], costs[rows], paying, strategy.caps.times(len(best)), seed)
    offer, chosen, profit = listed.offer, listed.chosen, pick(profits[rows], listed.offer)
    sample, mixed = ledger.profit, lottery(seed, 3).permutation(len(order.offer))  # ties are parted by lot
    label, edges, arms = np.zeros(len(mixed), dtype=np.intp), [], list[int]()
    sizes, variance = np.bincount(sample.arm, minlength=sample.arms), float(sample.y.var())
    events = min(1.0, variance / sample.event_size) if sample.event_size else 1.0
    fewest = max(_FEWEST_IN_AN_ARM, _FEWEST_EVENTS / events)
    for own, arm in enumerate(range(rows.start + 1, rows.stop + 1), start=1):
        judged, expected = mixed[order.offer[mixed] == arm], np.sort(profit[offer == own])
        room = min(_MOST_BANDS, min(sizes[0], sizes[arm]) / fewest) * len(judged) / len(mixed)
        share = np.count_nonzero(chosen & (offer == own)) / max(len(expected), 1)
        edges.append(_edges(expected, float(share), room))
        ends = np.searchsorted(expected, edges[-1]) / max(len(expected), 1) * len(judged)
        ranked = _ranked(ledger, arm, judged, None if refitted else float(share))
        label[ranked] = len(arms) + np.searchsorted(ends, np.arange(len(judged)) + 0.5)
        arms += [arm] * (len(ends) + 1)
    band = _bands(edges, offer, profit)
    count = np.bincount(band, minlength=len(arms))
    lists = np.array([count, np.bincount(band, chosen, len(arms))], dtype=float)
    measured, covariance = _measure(Sums(sample, label, len(arms)).giving(np.array(arms)), lists)
    correction = measured - np.bincount(band, profit, len(arms)) / count.clip(1)
    # A band that the test cannot measure keeps the model's word, with the error of one customer against another.
    unknown = np.isnan(covariance.diagonal()) | (count == 0)
    covariance = np.where(unknown | unknown[:, None], np.diag(2 * variance * unknown), covariance)
    # Fitting noise counts once since the folds share their data, and once more for a model that is none of theirs.
    instability = (ledger.comparison.predictions.instability or 0) * (2 if refitted else 1)
    covariance = covariance + instability * _ranking_part(covariance, count, len(edges))
    return Calibration(tuple(edges), np.where(unknown, 0, correction) - hindsight, covariance, _spread(strategy))


def _ranking_part(covariance: Floats, count: Ints, offers: int) -> Floats:
    """Of each band's lead over the average, as in `heights`. With several offers it is half, as in `Ledger.compare`."""
    if offers > 1:
        return covariance / 2
    lead = np.eye(len(count)) - count / count.sum()
    return np.asarray(lead @ covariance @ lead.T)


def _ranked(ledger: Ledger, arm: int, judged: Ints, share: float | None) -> Ints:
    """Lowest first, with the folds on one scale.

    A fold's offset runs against its outcomes. Where the model is weak, raw scores would fill the top bands with the
    unluckiest folds, and a model trained on everyone has no such offsets.

    Given a `share`, they are first parted at the end of the list as in the test's own figure, so that the two agree.
    """
    sides = [judged]
    if share is not None:
        ordered = judged[np.argsort(ledger.held_out[0][arm - 1, judged], kind="stable")]
        sides = np.split(ordered, [round((1 - share) * len(ordered))])
    aligned = ledger.expected[0][arm - 1, ledger.comparison.judged]
    return np.concatenate([side[np.argsort(aligned[side], kind="stable")] for side in sides])


def _edges(ordered: Floats, share: float, room: float) -> tuple[float, ...]:
    """About `room` bands of like size, with an edge at the end of the list if there is room on both sides of it."""
    above, below = round(room * share), round(room * (1 - share))
    if above and below:
        cuts = np.append(np.linspace(0, 1 - share, below + 1)[1:], np.linspace(1 - share, 1, above + 1)[1:-1])
    else:
        cuts = np.linspace(0, 1, max(above, below) + 1)[1:-1]
    if not len(ordered):
        return ()
    edges = np.unique(ordered[(cuts * len(ordered)).round().astype(int).clip(0, len(ordered) - 1)])
    return tuple(edges[edges > ordered[0]].tolist())


def _measure(sums: Sums, lists: Floats) -> tuple[Floats, Floats]:
    """Each band's profit on a send, and their covariance, which is not zero where a unit spans several bands.

    It is widened for few units as a whole, by the most that any of these tallies needs. Widening each entry by its own
    factor would not leave a covariance matrix, and a total could get a negative variance.
    """
    profits = sums.difference(np.eye(len(sums.n)))
    variance, cautious = sums.variances(profits)
    if sums.sample.unit is None:
        return profits.value, np.diag(cautious)
    raw, lists = sums.unit_covariance(profits), lists * profits.measurable
    widening = sums.variance(profits.mix(lists)) / np.einsum("la,ab,lb->l", lists, raw, lists).clip(1e-300)
    return profits.value, raw * widening.max(initial=1) + np.diag(cautious - variance)


def _spread(strategy: Strategy) -> float:
    ledger, plain = strategy.ledger, strategy.ledger.comparison.plain_sample
    value = ledger.value if isinstance(ledger.value, float) else ledger.value[ledger.comparison.judged]
    money, chosen = ledger.economics.margin * value * plain.y, strategy.held_out.chosen
    for name, price in ledger.economics.prices.items():
        money -= price * ledger.comparison.plain.sample_of(name, modelled=False).y
    return float(np.std(money[chosen] if np.count_nonzero(chosen) >= 2 * _FEWEST_IN_AN_ARM else money))
