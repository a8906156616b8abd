"""A whole analysis, as data, as text for a terminal, as an HTML report and as a workbook."""

from collections.abc import Iterable
from dataclasses import asdict
from datetime import date
from typing import Any

from upliftcore.reading.wording import dated
from upliftcore.report import sheet, tables
from upliftcore.report.findings import Findings
from upliftcore.report.page import render
from upliftcore.report.sheet import Sheet
from upliftcore.report.spreadsheet import excel_bytes
from upliftcore.report.units import finite
from upliftcore.report.words import glossary, money_sentences, sentences


class Report(Findings):
    """A decision, or a comparison that has no costs yet, written up. It holds no customer's row."""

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
