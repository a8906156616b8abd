"""Did the list earn what it promised?"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from upliftcore.arrays import Bools, Floats
from upliftcore.data.campaign import Campaign
from upliftcore.data.exports.by_day import UpliftByDay, measure_by_day
from upliftcore.data.roles.other_outcomes import stand_in
from upliftcore.data.trial import Roles
from upliftcore.decision.measuring.deciles import verdict
from upliftcore.lists.follow_up import diagnosis
from upliftcore.lists.follow_up.diagnosis import Advice, Cause, Standing
from upliftcore.lists.follow_up.earnings import FEWEST, Gain, Strata
from upliftcore.lists.follow_up.record import Record
from upliftcore.lists.follow_up.results import Outcomes
from upliftcore.lists.follow_up.scored import ScoredCustomers
from upliftcore.lists.follow_up.waves import Wave
from upliftcore.lists.policy import Policy
from upliftcore.metrics.estimate import Estimate
from upliftcore.models.waves.pooling import free_name

_UNKNOWN = Estimate.of(np.nan, np.nan)


@dataclass(frozen=True, eq=False)
class FollowUp:
    """A list's promise beside its results. Totals count only those who were sent the offer."""

    policy: Policy = field(repr=False)
    record: Record = field(repr=False)
    outcomes: Outcomes = field(repr=False)
    customers: ScoredCustomers | None = field(repr=False)

    @property
    def sent(self) -> int:
        return int(self._sent.sum())

    @property
    def control(self) -> int:
        """How many had a chance of the offer, and were not sent it."""
        return len(self._sent) - self.sent

    @cached_property
    def promised(self) -> Estimate:
        """The profit that the list was expected to earn, after the fixed cost."""
        return self._promise(self._sent).plus(-self.policy.economics.fixed_cost)

    @cached_property
    def earned(self) -> Estimate:
        """The profit that it was measured to earn, after the fixed cost and any priced outcomes in the results."""
        return self._profit.total(self._sent).plus(-self.policy.economics.fixed_cost)

    @property
    def gap(self) -> Estimate:
        """Earned less promised."""
        return _UNKNOWN if self.unmeasured else diagnosis.gap(self.earned, self.promised)

    @cached_property
    def side_effects(self) -> dict[str, Estimate]:
        """What the sends added in all to each of the test's other outcomes that the results hold."""
        return {name: Gain(self._strata, y).total(self._sent) for name, y in self._others.items()}

    @property
    def unmeasured(self) -> list[str]:
        """The priced outcomes that the results lack. The promise is net of them, and `earned` is not."""
        return [name for name in self.policy.economics.prices if name not in self._others]

    @cached_property
    def effect(self) -> Estimate:
        """The uplift of the average customer who was sent the offer. Positive is good."""
        return self._per_send(self._quiet)

    @cached_property
    def by_day(self) -> UpliftByDay | None:
        """How their extra spend built up, if the results are orders."""
        daily = self.outcomes.daily
        return None if daily is None else measure_by_day(daily, lambda spend: self._per_send(spend[self._compared]))

    def lead_before(self, days: int) -> Estimate:
        """How much more those sent to spent in these days before the send. It needs results that are orders."""
        daily = self.outcomes.daily
        assert daily is not None
        spent = daily.spend.filter(pl.col("after").is_between(-days, -1))
        return self._per_send(np.bincount(spent["send"], spent["spend"], daily.rows)[self._compared].astype(float))

    @cached_property
    def plain_effect(self) -> Estimate:
        """The difference in means between those sent to and those held back, as a pivot table gives it."""
        chosen = Strata((~self._chosen).astype(np.intp), self._sent, self._strata.known)
        return Gain(chosen, self._y).by_stratum()[0]

    @property
    def verdict(self) -> Standing:
        return "not comparable" if self.unmeasured else diagnosis.standing(self.earned, self.promised)

    @cached_property
    def cost(self) -> float:
        """Of the sends, with the fixed cost. A coupon paid on use is counted from the purchases."""
        return float(self._costs @ self._strata.sizes(self._sent)) + self.policy.economics.fixed_cost

    @cached_property
    def deciles(self) -> pl.DataFrame:
        """Promised and earned in each decile that was sent to, before the fixed cost. Null is "cannot estimate"."""
        return self._table("decile")

    @cached_property
    def offers(self) -> pl.DataFrame:
        """The same for each offer."""
        return self._table("offer")

    @property
    def explored(self) -> int:
        """How many of those not chosen were sent the offer all the same."""
        return int(np.count_nonzero(self._sent & ~self._chosen))

    @cached_property
    def passed_over(self) -> Estimate | None:
        """The profit on a send to the average customer who was not chosen, if some were explored."""
        others = ~self._chosen
        return self._profit.total(others).times(1 / others.sum()) if self.explored else None

    @property
    def shifted(self) -> list[str]:
        """Features that no longer look as they did in the test, if the scored file was given."""
        return self.customers.shifted if self.customers else []

    @cached_property
    def causes(self) -> tuple[Cause, ...]:
        """Why the list fell short, so far as the results show it."""
        if self.verdict != "behind":
            return ()
        strata, each = self._strata, self._profit.by_stratum()
        sizes = strata.sizes(np.ones(len(self._sent), dtype=bool))
        promised = np.array([self._promise(strata.label == i).value for i in range(strata.count)]) / sizes
        others = self.record.frame.filter(self.record.contactable & (self.record.chance == 0))["expected_profit"]
        average = (promised @ sizes + others.sum()) / (sizes.sum() + len(others)) + self._costs @ sizes / sizes.sum()
        measured, se = np.array([(one.value, one.cautious_se) for one in each]).T
        changes = diagnosis.why_short(measured + self._costs, se, promised + self._costs, float(average))
        return ("different customers", *changes) if self.shifted else changes

    @cached_property
    def advice(self) -> Advice:
        """Whether to keep the model, retrain it, or stop sending the offer."""
        pays = self.passed_over is not None and self.passed_over.lower > 0
        if self.earned.upper < 0:  # one of many slices may look good by chance, so it takes three standard errors
            pays |= any(one.value > 3 * one.cautious_se for one in self._profit.by_stratum())
        return diagnosis.advise(self.verdict, self.earned, self.causes, others_pay=pays)

    @cached_property
    def campaign(self) -> Campaign:
        """The send as a test with known chances. It has features if the scored file was given."""
        scorer = self.policy.scorer
        money = scorer.outcome_kind == "money"
        roles = Roles(scorer.treatment, scorer.control, scorer.outcome, None, scorer.lower_is_better, money=money)
        return self.wave("Follow-up").campaign(replace(roles, where=self.policy.audience), list(scorer.encoder.kinds))

    def wave(self, name: str) -> Wave:
        """What is to be kept of this send, for learning from it and for the record over the months."""
        scorer, record = self.policy.scorer, self.record
        known = ~np.isnan(self.outcomes.values[record.contactable])
        columns = {scorer.treatment: record.arms(scorer.control), scorer.outcome: pl.Series(self.outcomes.values)}
        columns |= {name: pl.Series(self.outcomes.others[name]).fill_nan(None) for name in self._others}
        if record.customer_id:
            columns[record.customer_id] = record.ids
        taken = {*columns, *(self.customers.table.frame.columns if self.customers else ())}
        chances = {offer: free_name(f"chance of {offer}", taken) for offer in record.chances()}
        columns |= {chances[offer]: chance for offer, chance in record.chances().items()}
        frame = pl.DataFrame(columns).filter(record.contactable)
        if self.customers:
            table = self.customers.table
            own = (one for one in table.frame if one.name not in columns and one.name not in table.problems)
            frame = frame.hstack(pl.DataFrame(list(own))[self.customers.rows])
        frame = frame.filter(known)
        totals = (self.sent, self.promised, _UNKNOWN if self.unmeasured else self.earned, self.verdict)
        return Wave(name, frame, record.customer_id, chances, *totals, tuple(self._others))

    @cached_property
    def _compared(self) -> Bools:
        """Of the list's rows. The arrays below cover these."""
        return self.record.contactable & (self.record.chance > 0)

    @cached_property
    def _rows(self) -> pl.DataFrame:
        return self.record.frame.filter(self._compared)

    @cached_property
    def _sent(self) -> Bools:
        return self.record.sent[self._compared]

    @cached_property
    def _chosen(self) -> Bools:
        return self.record.chosen[self._compared]

    @cached_property
    def _y(self) -> Floats:
        y = self.outcomes.values[self._compared]
        return 0.0 - y if self.policy.scorer.lower_is_better else y

    @cached_property
    def _strata(self) -> Strata:
        return Strata.of(self._rows, ~np.isnan(self._y))

    @cached_property
    def _others(self) -> dict[str, Floats]:
        """One that is blank for all of a stratum's sent or unsent customers cannot be measured."""
        known, found = self._strata.known, {}
        cell = (2 * self._strata.label + self._sent)[known]
        for name, values in self.outcomes.others.items():
            found[name] = values[self._compared]
            found[name][known] = stand_in(found[name][known], cell, np.ones(len(cell)))
        return {name: y for name, y in found.items() if not np.isnan(y[known]).any()}

    @cached_property
    def _quiet(self) -> Floats:
        """The outcome without the noise that history explains."""
        return self._strata.less(self._y, self._before(self.customers.expected)) if self.customers else self._y

    def _before(self, values: Floats) -> Floats:
        return values[self._compared[self.record.contactable]]

    @cached_property
    def _charges(self) -> Floats:
        """What each send cost, above the margin hidden in spend that is net of the coupon."""
        y, charges = self._y, np.zeros((2, len(self._y)))
        bought = y == 0 if self.policy.scorer.lower_is_better else y > 0
        for name, terms in zip(self.policy.offers, self.policy.terms, strict=True):
            rows = self._sent & (self._rows["offer"] == name).to_numpy()
            charges[0, rows], charges[1, rows] = terms.charged(y[rows], bought[rows])
        return charges

    @cached_property
    def _costs(self) -> Floats:
        """Of a send in each stratum."""
        return self._strata.means(self._charges[0], self._sent & self._strata.known)

    @cached_property
    def _profit(self) -> Gain:
        value = self.customers.value if self.customers else 1.0
        earned = self.policy.economics.margin * self._y * (value if isinstance(value, float) else self._before(value))
        earned -= self._charges[0] - self._charges[1]
        for name, price in self.policy.economics.prices.items():
            earned -= price * self._others.get(name, 0.0)
        if self.customers:
            earned = self._strata.less(earned, self._before(self.customers.expected * value))
        return Gain(self._strata, earned)

    def _per_send(self, y: Floats) -> Estimate:
        return Gain(self._strata, y).total(self._sent).times(1 / self.sent)

    def _promise(self, customers: Bools) -> Estimate:
        return self.policy.promised(self._rows.filter(customers))

    def _table(self, by: str) -> pl.DataFrame:
        rows: list[dict[str, Any]] = []
        for level in self._rows.filter(self._sent)[by].unique().sort():
            inside = (self._rows[by] == level).to_numpy()
            sent, control = inside & self._sent, inside & ~self._sent
            enough = min(sent.sum(), control.sum()) >= FEWEST
            earned = self._profit.total(sent) if enough else _UNKNOWN
            row = {by: level, "sent": int(sent.sum()), "control": int(control.sum())}
            promised = _UNKNOWN if self.unmeasured else self._promise(sent)
            row |= promised.as_columns("promised") | earned.as_columns("earned")
            rows.append(row | {"verdict": verdict(earned)})
        return pl.DataFrame(rows).fill_nan(None)
