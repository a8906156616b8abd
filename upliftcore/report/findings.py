"""What a report says, whichever form it takes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import polars as pl

from upliftcore.analysis.analysis import Analysis
from upliftcore.data.campaign import Campaign
from upliftcore.data.checks.health import Check, Status, health_checks
from upliftcore.decision.recommendation import Decision
from upliftcore.decision.segment_value import SegmentValue, value_segments
from upliftcore.decision.whatif import coupon_limits, strategies
from upliftcore.evaluation.compare_models import one_offer
from upliftcore.evaluation.comparison import Comparison
from upliftcore.evaluation.offer_effects import offer_effects
from upliftcore.explain.drivers import find_drivers
from upliftcore.explain.segments import Segments, find_segments
from upliftcore.metrics.estimate import Estimate
from upliftcore.reading.wording import counted
from upliftcore.report import outcomes, tables
from upliftcore.report.sheet import Sheet
from upliftcore.report.units import Units
from upliftcore.report.words import money_sentences, sentences
from upliftcore.report.words.design_sentences import no_fair_comparison
from upliftcore.version import __version__

NO_COSTS = "No list is recommended, since that takes your margin and your coupon cost."


@dataclass(frozen=True, eq=False)
class Findings:
    """A decision, or a comparison that has no costs yet, in sentences and tables. They hold no customer's row."""

    subject: Decision | Comparison
    models: Comparison | None = None
    """For the leaderboard, curves and segments, if the decision is among several offers."""
    intended_share: float | None = None
    current_rule: str | None = None
    margin: float | None = None
    """Where that is the only figure given."""
    currency: str | None = None
    title: str = ""
    note: str = ""
    """The analyst's own words. Like the title, they are plain text."""

    @classmethod
    def of(cls, analysis: Analysis) -> Self:
        settings, models = analysis.settings, analysis.comparison()
        subject = models if analysis.missing_costs() else analysis.decision()
        margin = None if settings.costs.value_column else settings.costs.margin
        share, rule = settings.design.intended_share, settings.current_rule
        return cls(subject, models, share, rule, margin, analysis.currency(), settings.title, settings.note)

    @property
    def decision(self) -> Decision | None:
        return self.subject if isinstance(self.subject, Decision) else None

    @property
    def _decided_on(self) -> Comparison:
        return self.subject.comparison if isinstance(self.subject, Decision) else self.subject

    @property
    def among_offers(self) -> bool:
        """Whether the decision is among several."""
        return self.decision is not None and len(self.decision.terms) > 1

    @cached_property
    def comparison(self) -> Comparison:
        """Of one offer."""
        comparison = self.models or self._decided_on
        return comparison if len(comparison.offers) == 1 else one_offer(comparison, self.most_sent)

    @cached_property
    def explained(self) -> Comparison:
        """For saying who responds: of the offer that most customers get."""
        offer = self.most_sent
        return self.comparison if offer == self.campaign.offer else one_offer(self._decided_on, offer)

    @property
    def most_sent(self) -> str:
        """The offer that most customers get, or else the one that is studied."""
        shares = self.decision.shares if self.decision and self.decision.share else {}
        return max(shares, key=shares.__getitem__, default=(self.models or self._decided_on).offers[0])

    @property
    def campaign(self) -> Campaign:
        return self.comparison.campaign

    @property
    def units(self) -> Units:
        return Units.of(self.campaign.trial, self.decision.economics.currency if self.decision else self.currency)

    @property
    def heading(self) -> str:
        """The title that was given, or else the usual one."""
        return self.title.strip() or f"Campaign report: {self._decided_on.campaign.trial.table.name}"

    def _overall(self, comparison: Comparison) -> Estimate:
        """The effect on everyone as the money measures it, so that the report has one figure for it."""
        if self.decision is None or self.among_offers:
            return comparison.effect
        measured = self.decision.valuation.measure(self._decided_on.sample, 1)
        return measured if measured.known else comparison.effect

    def _effect(self, comparison: Comparison) -> str:
        campaign, overall = comparison.campaign, self._overall(comparison)
        offer = sentences.offer_name(campaign.offer, campaign.trial.offers)
        return no_fair_comparison(campaign) or sentences.overall_change(overall, offer, self.units)

    def _verdict(self, comparison: Comparison) -> str:
        return sentences.verdict(comparison, self.units, overall=self._overall(comparison))

    @property
    def overview(self) -> list[str]:
        """What stands between the headline and the plans."""
        said = self.details if self.among_offers else [self._effect(self.comparison), *self.details]
        return [line for line in said if line != self.headline]

    @property
    def who_responds(self) -> list[str]:
        """Whether targeting helps, and on what that depends."""
        explained = self.explained
        which = [f'This is about one offer, "{explained.campaign.offer}".', self._effect(explained)] * self.among_offers
        return [*which, self._verdict(explained), sentences.drivers(self.drivers["feature"].to_list(), explained)]

    @cached_property
    def drivers(self) -> pl.DataFrame:
        return find_drivers(self.explained)

    @property
    def headline(self) -> str:
        if self.decision is None:
            return money_sentences.before_costs(self.comparison, self.units, self.margin)
        return money_sentences.decision(self.decision)

    @cached_property
    def checks(self) -> list[Check]:
        return health_checks(self.campaign, self.intended_share)

    @cached_property
    def offer_effects(self) -> pl.DataFrame:
        """What each offer did to each outcome."""
        return offer_effects(self.campaign)

    @property
    def harms(self) -> list[str]:
        """Those of the list or, where there is none yet, of the offers."""
        if self.decision:
            return outcomes.harms(self.decision)
        return outcomes.offer_harms(self.offer_effects, self.campaign, self.units)

    @property
    def side_effects(self) -> list[str]:
        """What the list does to the other outcomes, and how they were read."""
        said = outcomes.side_effects(self.decision) if self.decision else None
        return [*filter(None, [said]), *outcomes.notes(self.offer_effects, self.campaign)]

    @cached_property
    def _outcome_sheets(self) -> dict[str, Sheet]:
        found = {
            "Side effects": self.decision and outcomes.side_effects_sheet(self.decision),
            "Offers and outcomes": outcomes.offers_sheet(self.offer_effects, self.campaign, self.units),
        }
        return {name: one for name, one in found.items() if one}

    @property
    def warnings(self) -> list[str]:
        doubt = money_sentences.unproven(self.decision) if self.decision else NO_COSTS
        return [
            *self.harms,
            *filter(None, [doubt, money_sentences.other_offers(self.decision) if self.decision else None]),
            *sentences.caveats(self.campaign, self.comparison),
            *self.campaign.notes,
            *self._findings("problem"),
        ]

    def _findings(self, status: Status) -> list[str]:
        return [f"{one.name}: {one.finding} {one.advice}" for one in self.checks if one.status == status]

    @property
    def details(self) -> list[str]:
        """What follows the headline."""
        if (chosen := self.decision) is None:
            return []
        limit = (
            money_sentences.coupon_limit(*coupon_limits(chosen), chosen.economics) if len(chosen.terms) == 1 else None
        )
        plan, spending = money_sentences.simpler_plan(chosen), money_sentences.spending(chosen)
        return list(
            filter(None, [outcomes.net_profit(chosen), money_sentences.model_choice(chosen), plan, spending, limit])
        )

    @property
    def assumptions(self) -> list[str]:
        if (chosen := self.decision) is None:
            return []
        lines = money_sentences.assumptions(chosen.comparison.offers, chosen.terms, self.campaign.trial.kind)
        return [*lines, f"A base of {counted(chosen.base, 'customer')}, reacting as those in the test did"]

    @cached_property
    def segments(self) -> Segments:
        return find_segments(self.explained)

    @cached_property
    def segment_value(self) -> SegmentValue | None:
        return value_segments(self.segments, self.decision) if self.segments.rules else None

    @property
    def deciles(self) -> pl.DataFrame:
        return (self.decision or self.comparison).deciles

    @cached_property
    def sheets(self) -> dict[str, Sheet]:
        plans = strategies(self.decision, self.current_rule) if self.decision else None
        sheets = {} if plans is None else {"Strategies": tables.strategies(plans, self.units)}
        if self.segment_value:
            sheets["Segments"] = tables.segments(self.segment_value, self.units)
        sheets |= self._outcome_sheets
        return sheets | {
            "Checks": tables.health(self.checks),
            "Deciles": tables.deciles(self.deciles, self.units),
            "Leaderboard": self._leaderboard,
        }

    @property
    def _leaderboard(self) -> Sheet:
        return tables.leaderboard(self.comparison, 0.3, self.units)

    @cached_property
    def provenance(self) -> dict[str, str]:
        campaign, trial, comparison = self.campaign, self.campaign.trial, self.comparison
        return {
            "File": trial.table.name,
            "SHA-256": trial.table.digest,
            "Sheet": trial.table.sheet or "none",
            "Treatment": f'"{trial.treatment}": offer "{campaign.offer}", control "{trial.control}"',
            "Outcome": f'"{trial.outcome}" ({trial.kind}{", lower is better" if trial.lower_is_better else ""})',
            "Blank outcomes": f"{trial.filled_outcomes:,} counted as zero, {len(trial.blank_outcomes):,} left out",
            "Customer ID": trial.customer_id or "none",
            "Customers": f"{self._decided_on.campaign.customers:,}",
            "Features": ", ".join(campaign.features) or "none",
            "Adjusted for assignment": "no" if campaign.assignment.randomised else "yes",
            "Models": ", ".join(comparison.models),
            "Model used for the list": self._decided_on.primary,
            "Judged by": "a half-and-half holdout" if comparison.holdout else "cross-fitting in five folds",
            "Noise reduction": "on" if comparison.noise_reduction else "off",
            "Seed": str(comparison.seed),
            "Upliftcore version": __version__,
        }
