"""`upliftcore follow-up`."""

import json
from typing import Any

import click

from upliftcore.cli.assemble import order_reading
from upliftcore.cli.options import cover, reading, said
from upliftcore.lists.follow_up import following
from upliftcore.report import follow_up as report
from upliftcore.report.files import check_outputs, write_bytes
from upliftcore.storage.saved_model import load_model


@click.command("follow-up")
@click.argument("model")
@click.argument("sent_list", metavar="LIST")
@click.argument("results")
@click.option("--customers", help="The file that was scored. It narrows the ranges.")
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
@click.option("--sent-on", help="The day of the send, such as 2026-09-01, if the results are an orders export.")
@click.option(
    "--days", type=int, help="The days from the send over which to count orders.  [default: the model's, or 28]"
)
@order_reading
@reading
def follow_up(
    model: str, sent_list: str, results: str, customers: str | None, page: str | None, as_json: bool, **given: Any
) -> None:
    """Measure what a list earned against its promise, from the model, the list's full record and the results."""
    check_outputs([model, sent_list, results, customers], [page])
    title, note = given.pop("title"), given.pop("note")
    choices = {name: value for name, value in said(given).items() if value is not False or name == "day_first"}
    result = following.follow_up(load_model(model), sent_list, results, customers, **choices)
    if page:
        write_bytes(report.follow_up_report(result, title=title, note=note).encode(), page)
    click.echo(json.dumps(report.as_dict(result), indent=2) if as_json else report.as_text(result))
