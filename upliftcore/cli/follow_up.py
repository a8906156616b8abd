"""`upliftcore follow-up`."""

import json
from typing import Any

import click

from upliftcore.analysis.settings import take
from upliftcore.cli.assemble import as_of, order_reading, todays_customers
from upliftcore.cli.options import cover, reading, said
from upliftcore.data.exports.choices import ExportChoices
from upliftcore.data.exports.table import Assembled
from upliftcore.lists.follow_up import following
from upliftcore.reading import ReadOptions
from upliftcore.report import follow_up as report
from upliftcore.report.files import check_outputs, write_bytes
from upliftcore.storage.saved_model import load_model

_OF_THE_RESULTS = ("sent_on", "days", "exported_on")


@click.command("follow-up")
@click.argument("model")
@click.argument("sent_list", metavar="LIST")
@click.argument("results")
@click.option(
    "--customers",
    "scored",
    multiple=True,
    help="The file that was scored, or each of its exports. It narrows the ranges.",
)
@click.option("--other-results", help="A file of the other outcomes that RESULTS lacks, such as who unsubscribed.")
@click.option("--rows-are", help="The priced outcome that everyone in that file did, if it has no column for it.")
@as_of
@click.option("--report", "page", help="An HTML page to write.")
@cover
@click.option("--json", "as_json", is_flag=True, help="Print the results as JSON.")
@click.option("--outcome", help="The column of the results that says what each customer did.")
@click.option("--customer-id", help='The column of IDs in the results, or "" if they are in the list\'s order.')
@click.option("--missing", type=click.Choice(["zero", "drop"]), help="What it means to have no row in the results.")
@click.option("--blank-outcome", type=click.Choice(["zero", "drop"]), help="What a blank outcome means.")
@click.option("--success", help="The outcome's label to count, if its two labels are not yes and no.")
@click.option("--repeats", type=click.Choice(["add"]), help="Add up rows that share an ID.")
@click.option("--accept-scores", is_flag=True, help="Go on though the model does not give the list's scores.")
@click.option("--accept-day", is_flag=True, help="Go on though there are signs of an earlier day of the send.")
@click.option("--sent-on", help="The day of the send, such as 2026-09-01, if the results are an orders export.")
@click.option(
    "--days", type=int, help="The days from the send over which to count orders.  [default: the model's, or 28]"
)
@order_reading
@reading
def follow_up(
    model: str, sent_list: str, results: str, scored: tuple[str, ...], page: str | None, as_json: bool, **given: Any
) -> None:
    """Measure what a list earned against its promise, from the model, the list's full record and the results."""
    more = given.pop("other_results")
    check_outputs([model, sent_list, results, *scored, *filter(None, [more])], [page])
    title, note = given.pop("title"), given.pop("note")
    choices = {name: value for name, value in said(given).items() if value is not False or name == "day_first"}
    policy, customers = load_model(model), None
    if scored:
        then = {name: value for name, value in choices.items() if name not in _OF_THE_RESULTS}
        customers = todays_customers(scored, then, policy.scorer.recipe, take(dict(then), ReadOptions))
    choices.pop("as_of", None)
    if isinstance(customers, Assembled) and "sent_on" not in choices:  # the options for orders were for these alone
        unused = vars(ExportChoices()).keys() - {"ids", *_OF_THE_RESULTS}
        choices = {name: value for name, value in choices.items() if name not in unused}
    result = following.follow_up(policy, sent_list, results, customers, other_results=more, **choices)
    if page:
        write_bytes(report.follow_up_report(result, title=title, note=note).encode(), page)
    click.echo(json.dumps(report.as_dict(result), indent=2) if as_json else report.as_text(result))
