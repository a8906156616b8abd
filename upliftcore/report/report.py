"""A whole analysis, as data, as text for a terminal, as an HTML report and as a workbook."""

import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from datetime import date
from functools import cached_property
from typing import Any, Self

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
from upliftcore.reading.wording import counted, dated
from upliftcore.report import outcomes, sheet, tables
from upliftcore.report.page import render
from upliftcore.report.sheet import Sheet
from upliftcore.report.spreadsheet import excel_bytes
from upliftcore.report.units import Units
from upliftcore.report.words import glossary, money_sentences, sentences
from upliftcore.report.words.design_sentences import no_fair_comparison
from upliftcore.version import __version__

NO_COSTS = "No list is recommended, since that takes your margin and your coupon cost."


@dataclass(frozen=True, eq=False)
class Report:
    """A decision, or a comparison that has no costs yet, written up. It holds no customer's row."""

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
    def explained(self) -> Comparison:
        """For saying who responds: of the offer that most customers get."""
        shares = self.decision.shares if self.decision and self.decision.share else {}
        offer = max(shares, key=shares.__getitem__, default=self.campaign.offer)
        return self.comparison if offer == self.campaign.offer else one_offer(self._decided_on, offer)

    @cached_property
    def comparison(self) -> Comparison:
        """Of one offer."""
        comparison = self.models or self._decided_on.named or self._decided_on
        return comparison if len(comparison.offers) == 1 else one_offer(comparison, comparison.offers[0])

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
            *filter(None, [doubt]),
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

    def as_dict(self) -> dict[str, Any]:
        """Ready for JSON: anything that cannot be estimated is None."""
        campaign, chosen = self.campaign, self.decision
        summary = {
            "customers": campaign.customers,
            "treatment": campaign.treatment,
            "control": campaign.control,
            "offer": campaign.offer,
            "outcome": campaign.outcome,
            "lower_is_better": campaign.trial.lower_is_better,
            "features": campaign.features,
            "left_out": campaign.left_out,
            "notes": campaign.notes,
            "adjusted": not campaign.assignment.randomised,
            "units": campaign.units,
            "set_aside": sum(len(one.rows) for one in campaign.set_aside) + campaign.trial.in_two_arms,
            "unbalanced": campaign.unbalanced,
            "effect": asdict(campaign.effect),
            "other_outcomes": list(campaign.others),
            "offer_effects": self.offer_effects.to_dicts(),
            "checks": [asdict(check) for check in self.checks],
            "leaderboard": self.comparison.leaderboard.to_dicts(),
            "targeting_helps": self.comparison.targeting_helps,
            "verdict": self.comparison.verdict,
            "deciles": self.deciles.to_dicts(),
            "sentence": self.headline,
            "recommendation": chosen
            and {
                "model": chosen.comparison.primary,
                "hindsight": chosen.hindsight,
                "share": chosen.share,
                "sends": chosen.sends,
                "profit": asdict(chosen.profit),
                "gain": asdict(chosen.gain),
                "cost": asdict(chosen.cost),
                "break_even_uplift": chosen.break_even_uplift,
                "side_effects": chosen.side_effects.to_dicts(),
                "economics": asdict(chosen.economics),
                "sentence": self.headline,
            },
        }
        if chosen and self.among_offers:
            summary["allocation"] = {
                "shares": chosen.shares,
                "profit": asdict(chosen.profit),
                "sentence": self.headline,
            }
        return {key: finite(value) for key, value in summary.items()}

    def text(self) -> str:
        campaign, units = self.campaign, self.units

        def outcome_table(name: str) -> str | None:
            if (found := self._outcome_sheets.get(name)) is None:
                return None
            return f"{name}. {glossary.OUTCOME_TABLES[name]}\n{found.with_ranges().plain()}"

        paragraphs = [
            "\n".join([*sentences.reading(campaign.trial), *sentences.roles(campaign)]),
            self._effect(self.comparison),
            outcome_table("Offers and outcomes"),
            self._verdict(self.comparison),
            self._leaderboard.plain(),
            tables.deciles(self.deciles, units)
            .only("Decile", "Customers", self.units.heading(), "SE", "Profit", "Verdict", "Send")
            .plain(),
            outcome_table("Side effects"),
            " ".join(self.side_effects),
            "".join(f"{line}. " for line in self.assumptions).strip(),
            *self._findings("too little data"),
            *self.warnings,
            " ".join([self.headline, *self.details]),
        ]
        return "\n\n".join(filter(None, paragraphs))

    def html(self) -> str:
        """One file that opens offline."""
        from upliftcore.report.charts import models, money, segments

        units, chosen, drivers = self.units, self.decision, self.drivers
        figures = {
            "qini": models.curves(self.comparison, "qini", units),
            "uplift": models.curves(self.comparison, "uplift", units),
        }
        if chosen:
            profit = money.profit_curve(chosen, units).update_layout(height=290)
            figures |= {"profit": profit, "deciles": money.decile_bars(chosen, units)}
        if drivers.height:
            figures["drivers"] = segments.drivers(drivers, units)
        return render(
            "report.html",
            figures,
            title=self.heading,
            note=self.note,
            headline=self.headline,
            report=self,
            glossary=glossary,
            total=chosen and money_sentences.list_in_table(chosen),
            kept=self.segment_value and sentences.rules_kept(self.segment_value),
        )

    def workbook(self) -> bytes:
        """The same words and tables as an Excel file."""
        summary = {
            "Date": [dated(date.today())],
            "Answer": [self.headline, *self.overview],
            "Analyst's note": [line for line in self.note.splitlines() if line.strip()],
            "Take care": self.warnings,
            "Who responds": self.who_responds,
            "Side effects": self.side_effects,
            "Assumptions": self.assumptions,
        }
        rows = [(name * (not i), line) for name, lines in summary.items() for i, line in enumerate(lines)]
        terms = [
            (name, one.title, one.help) for name, table in self.sheets.items() for one in table.columns if one.help
        ]
        return excel_bytes(
            {"Summary": _words(("Title", self.heading), rows)}
            | self.sheets
            | {"Terms": _words(("Sheet", "Column", "Meaning"), terms)}
            | {"To reproduce": _words(("Item", "Value"), self.provenance.items())}
        )


def _words(titles: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> Sheet:
    return Sheet([sheet.text(title, cells) for title, *cells in zip(titles, *rows, strict=True)])


def finite(value: Any) -> Any:
    """JSON has no NaN or infinity."""
    if isinstance(value, dict):
        return {key: finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return [finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
