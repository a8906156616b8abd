"""`upliftcore assemble`, and the options for exports that `analyze` and `score` share with it."""

from collections.abc import Sequence
from typing import Any

import click

from upliftcore.analysis.settings import take
from upliftcore.cli.options import Decorator, options, reading, said
from upliftcore.data.exports import assembling
from upliftcore.data.exports.assembling import Exports, named_files
from upliftcore.data.exports.choices import ANSWERS, DETAILS, ExportChoices, Recipe
from upliftcore.data.exports.inputs.layout import TITLES
from upliftcore.data.exports.table import Assembled
from upliftcore.errors import InputError
from upliftcore.reading import ReadOptions
from upliftcore.report import files
from upliftcore.report.words import export_sentences
from upliftcore.storage.saved_model import load_model

_ROLES = ("sends", "orders", "customers")
_NO_RECIPE = "The model was not trained on exports. It needs one file, with a row per customer and its features."
_ANSWERS = {
    "ids": "Whether 007 and 7 are the same customer (loose).",
    "duplicates": "What to do with order rows that repeat another.",
    "amount_per": "Whether the amount is each row's, or the whole order's.",
    "resends": "Which of a customer's several sends count.",
}


def _option(name: str, help: str, **more: Any) -> Decorator:
    return click.option("--" + name.replace("_", "-"), help=help, **more)


def _named(*names: str) -> list[Decorator]:
    def help(name: str) -> str:
        kind = "file or sheet that is" if name.endswith("_table") else "column of"
        return f"The {kind} the {TITLES[name]}" + (', or "" for none.' if name in DETAILS else ".")

    return [_option(name, help(name)) for name in names]


def _answered(*names: str) -> list[Decorator]:
    return [_option(name, _ANSWERS[name], type=click.Choice(ANSWERS[name])) for name in names]


order_reading = options(
    _option("exported_on", "The day the orders were exported, if the last was well before it."),
    _option("zone", "The shop's time zone, such as Europe/Berlin."),
    _option("leave_out", "A status that is not a sale, beside the usual ones. Repeatable.", multiple=True),
    *_named("orders_table", "orders_key", "order_date", "amount", *DETAILS),
    *_answered("ids", "duplicates", "amount_per"),
    _option("skip_incomplete", "Leave out orders with no date or no amount.", is_flag=True),
    _option("accept_gaps", "Go on even though few customers match, or the arms match unevenly.", is_flag=True),
)
order_options = options(
    _option("orders", "The orders export."),
    _option("customers", "The customer table, if there is one."),
    *_named("customers_table", "customers_key"),
    order_reading,
)
send_options = options(
    _option("sends", "The send log."),
    _option("days", "The days from each send over which to count spend.  [default: 28]", type=int),
    _option("sent_on", "The day of the send, such as 2026-09-01, where the log has none."),
    *_named("sends_table", "sends_key", "send_date"),
    *_answered("resends"),
)
as_of = _option("as_of", "The day to describe today's customers as of.  [default: the day after the last order]")


def inputs(paths: Sequence[str], given: dict[str, Any]) -> list[str | None]:
    """Every file that the command reads."""
    named = [*paths, *filter(None, map(given.get, _ROLES))]
    if not named:
        raise click.UsageError("Give a file, or the exports.")
    return list(named)


def exports_from(paths: Sequence[str], given: dict[str, Any], *, today: bool, recipe: Recipe | None = None) -> Exports:
    """The files that were given, with or without an option that says which each is."""
    sends, orders, customers = map(given.get, _ROLES)
    return Exports(named_files(paths), sends, orders, customers, today, recipe)


def todays_customers(
    paths: Sequence[str], given: dict[str, Any], recipe: Recipe | None, options: ReadOptions
) -> str | Assembled:
    """A file that has the model's features, or else the table that its recipe builds from the exports."""
    one_file = len(paths) == len(inputs(paths, given)) == 1
    exports = exports_from(paths, given, today=True, recipe=recipe)
    if one_file and (recipe is None or exports.are_built(options)):
        return paths[0]
    if recipe is None:
        raise InputError(_NO_RECIPE)
    table = exports.build(options, take(said(given), ExportChoices))
    click.echo(describe(table), err=True)
    return table


def describe(table: Assembled) -> str:
    """How the table was built, with the options that would change each guess."""
    return "\n".join([*export_sentences.built(table), export_sentences.columns(table)])


@click.command()
@click.argument("paths", metavar="[FILE]...", nargs=-1)
@click.option("--out", required=True, help="The table to write: CSV, or .parquet or .xlsx.")
@send_options
@click.option("--treatment", help="The column that says who got the offer.")
@as_of
@click.option("--model", help="Build today's customers, with the features of this saved model.")
@order_options
@reading
def assemble(paths: tuple[str, ...], out: str, model: str | None, **given: Any) -> None:
    """Build a row per customer from a send log, orders and perhaps a customer table, in files or one workbook."""
    files.check_outputs([*inputs(paths, given), model], [out])
    recipe = load_model(model).scorer.recipe if model else None
    if model and recipe is None:
        raise InputError(_NO_RECIPE)
    table = assembling.assemble(*paths, recipe=recipe, **said(given))
    files.write_table(table.written, out)
    click.echo(f"{describe(table)}\nWrote {out}.")
