"""`upliftcore analyze`."""

import json
from dataclasses import replace
from typing import Any

import click

from upliftcore.analysis.analysis import Analysis
from upliftcore.analysis.settings import Costs, Fitting, OfferCosts, Settings, take
from upliftcore.cli.assemble import describe, exports_from, inputs, order_options, send_options
from upliftcore.cli.options import (
    audience,
    columns,
    costs,
    costs_in_test,
    cover,
    progress_bar,
    reading,
    said,
    take_audience,
)
from upliftcore.cli.settings_file import apply_settings
from upliftcore.data.assignment import Design
from upliftcore.data.campaign import usable_offers
from upliftcore.data.checks.checklist import ColumnChoices
from upliftcore.data.exports.choices import ExportChoices
from upliftcore.data.exports.table import Assembled
from upliftcore.data.trial import Roles
from upliftcore.models.learners import DEFAULT_MODELS, USABLE_MODELS
from upliftcore.reading import ReadOptions
from upliftcore.report import files
from upliftcore.report.report import Report
from upliftcore.report.words import offer_sentences


def settings_from(given: dict[str, Any]) -> Settings:
    """The command's options, which are taken out of `given`."""
    given["models"] = tuple(key.strip() for key in given["models"].split(","))
    if "other_outcomes" in given:
        given["other_outcomes"] = tuple(filter(None, given["other_outcomes"]))
    if "bands" in given:
        given["bands"] = tuple(",".join(given["bands"]).split(","))
    given["where"] = take_audience(given)
    any_offer = take(given, OfferCosts)
    offers = {offer: replace(any_offer, coupon_cost=cost) for offer, cost in given.get("offer_cost", ())}
    return Settings(
        reading=take(given, ReadOptions),
        roles=take(given, Roles),
        columns=take(given, ColumnChoices),
        design=take(given, Design),
        fitting=take(given, Fitting),
        noise_reduction=not given["plain"],
        all_offers=bool(offers),
        use_model=given.get("use_model"),
        costs=replace(take(given, Costs), offers=offers, any_offer=any_offer),
        current_rule=given.get("current_rule"),
        exports=take(given, ExportChoices),
        title=given["title"],
        note=given["note"],
    )


def _echo_label_costs(analysis: Analysis) -> None:
    lines = list(offer_sentences.label_costs(analysis).values())
    if analysis.label_costs() and not analysis.settings.costs.label_costs:
        lines.append("That is not applied unless you add --label-costs.")
    for line in lines:
        click.echo(line, err=True)


@click.command()
@click.argument("paths", metavar="FILE...", nargs=-1)
@click.option("--treatment", help="The column that says who got the offer.")
@click.option("--control", help="Its value for those who got none.")
@click.option("--offer", help="The arm to study, if there are several.")
@click.option("--bands", multiple=True, metavar="10,20", help="For a numeric offer, where each later band starts.")
@columns
@click.option(
    "--other-outcomes", multiple=True, help='What else customers did after the send, or "" for none. Repeatable.'
)
@audience
@click.option("--lower-is-better/--higher-is-better", default=None)
@click.option("--money/--count", default=None, help="What kind of amount the outcome is.")
@click.option("--all-customers/--buyers-only", default=None, help="Whether those who bought nothing are in the file.")
@click.option("--unit", help="The column of what was randomised, such as stores, if not customers.")
@click.option("--strata", multiple=True, help="A column that set the odds, such as a wave. Repeatable.")
@click.option("--propensity", help="The column of each row's known chance of the offer.")
@click.option("--repeats", type=click.Choice(["add", "apart"]), help="Rows that share an ID: orders, or sends.")
@click.option("--adjust", is_flag=True, help="The offer was not given at random.")
@click.option("--intended-share", type=float, help="The share meant to get the offer, for the health checks.")
@click.option(
    "--models", default=",".join(DEFAULT_MODELS), show_default=True, help="The first one drives the decision."
)
@click.option("--use-model", type=click.Choice(USABLE_MODELS), help="Decide, and save, with this one of the models.")
@click.option("--half-holdout", is_flag=True, help="Train on one half and judge on the other.")
@click.option("--plain", is_flag=True, help="Use plain differences, with no noise reduction.")
@costs
@costs_in_test
@click.option(
    "--offer-cost",
    type=(str, float),
    multiple=True,
    help="An offer and its coupon cost. Give all, to choose among them.",
)
@click.option(
    "--label-costs", is_flag=True, help='Take costs from labels such as "10% off". Without --offer, choose among them.'
)
@click.option("--current-rule", help="A yes/no column of whom you would send to today, for the report.")
@click.option("--report", help="Write the report: HTML, or Excel if the name ends in .xlsx.")
@cover
@click.option("--save", help="Save the model with its economics and cut-off.")
@click.option("--settings", help="Apply a settings file. Options given beside it win.")
@click.option("--save-settings", help="Write the roles, answers and costs, for the next export.")
@send_options
@order_options
@reading
def analyze(paths: tuple[str, ...], as_json: bool, report: str | None, save: str | None, **given: Any) -> None:
    """Compare uplift models on a campaign, and say whom to send to. FILE is its table, or its exports."""
    read = inputs(paths, given)
    settings, save_settings = given.pop("settings"), given.pop("save_settings")
    files.check_outputs([*read, None if settings == save_settings else settings], [report, save, save_settings])
    choose_among_labels = given["label_costs"] and given["offer"] is None
    source = paths[0] if len(paths) == len(read) == 1 else exports_from(paths, given, today=False)
    with progress_bar("Analysing") as progress:
        analysis = Analysis(source, settings_from(said(given)), progress=progress)
        if settings:
            apply_settings(analysis, settings)
        if isinstance(table := analysis.table(), Assembled):
            click.echo(describe(table), err=True)
        # Costs that are wrong, or missing though a model is to be saved, are refused before the fit.
        trial = analysis.trial()
        if choose_among_labels and len(usable_offers(trial)) > 1:
            analysis.settings = replace(analysis.settings, all_offers=True)
        how, chosen = analysis.settings.fitting, analysis.settings.use_model
        if chosen and chosen not in how.models:
            analysis.settings = replace(analysis.settings, fitting=replace(how, models=(*how.models, chosen)))
        _echo_label_costs(analysis)
        for offer in analysis.terms() if save else analysis.offers():
            analysis.starting_economics(offer).check(trial.outcome, trial.kind, trial.lower_is_better)
        for name in analysis.settings.costs.outcome_costs:
            analysis.campaign().other(name)
        result = Report.of(analysis)
    if save:
        files.save_model(analysis.policy(), save)
    if save_settings:
        files.save_settings(analysis, save_settings)
    if report:
        files.write_bytes(result.workbook() if report.lower().endswith(".xlsx") else result.html().encode(), report)
    summary = result.as_dict() | {"settings": analysis.settings.as_dict()} if as_json else None
    click.echo(json.dumps(summary, indent=2) if summary else result.text())
