"""`upliftcore score`."""

from typing import Any

import click

from upliftcore.analysis.settings import take
from upliftcore.cli.assemble import as_of, inputs, order_options, todays_customers
from upliftcore.cli.options import contact, costs, echo_checks, progress_bar, reading, said
from upliftcore.decision.costs.economics import CHANGEABLE
from upliftcore.lists.options import ListOptions
from upliftcore.lists.policy import Policy
from upliftcore.reading import ReadOptions
from upliftcore.report.files import check_outputs, score_file
from upliftcore.report.words import list_sentences, saved_sentences
from upliftcore.storage.saved_model import load_model


def _at_given_costs(policy: Policy, given: dict[str, Any]) -> Policy:
    changes = dict.fromkeys(["budget", "max_sends"] if given["no_caps"] else [])
    changes |= {name: value for name, value in given.items() if name in CHANGEABLE}
    return policy.at(**changes, offers={offer: {"coupon_cost": cost} for offer, cost in given.get("offer_cost", ())})


@click.command()
@click.argument("model")
@click.argument("paths", metavar="FILE...", nargs=-1)
@click.option("--out", required=True, help="The list to write: CSV, or .parquet or .xlsx.")
@click.option("--customer-id", help='The ID column, or "" for none.')
@contact
@click.option(
    "--respell",
    type=(str, str, str),
    multiple=True,
    metavar="COLUMN NEW OLD",
    help='Read a new label as one from the test, or as "" for blank. NEW may be "*". Repeatable.',
)
@click.option(
    "--holdout",
    type=float,
    is_flag=False,
    flag_value=0.1,
    help="Hold back this share of those chosen (0.1 if no share is given).",
)
@click.option("--explore", type=float, help="Also send to this share of those not chosen, at random.")
@click.option("--seed", type=click.IntRange(0), default=0, help="Use a new one for each campaign.")
@costs
@click.option("--offer-cost", type=(str, float), multiple=True, help="An offer and its coupon cost. Repeatable.")
@click.option("--no-caps", is_flag=True, help="Drop the model's own budget and head count.")
@as_of
@order_options
@reading
def score(model: str, paths: tuple[str, ...], out: str, **given: Any) -> None:
    """Make a send list from a saved model and a file of customers, or fresh exports if it was trained on exports."""
    check_outputs([model, *inputs(paths, given)], [out])
    policy, how = _at_given_costs(load_model(model), said(given)), take(said(given), ListOptions)
    click.echo("\n".join([*saved_sentences.model(policy), saved_sentences.costs(policy)]))
    options = take(given, ReadOptions)
    file = todays_customers(paths, given, policy.scorer.recipe, options)
    with progress_bar("Scoring", always=True) as progress:
        made = score_file(policy, file, out, how, options, progress)
    click.echo("\n".join([list_sentences.headline(made), *list_sentences.measuring(made)]))
    if made.counts["held back"]:
        click.echo(
            f"The seed was {how.seed}. Give the next campaign another (--seed), or the same people are held back."
        )
    echo_checks(made)
    counts = ", ".join(f"{count:,} {status}" for status, count in made.counts.items() if count)
    click.echo(f"ID column: {made.options.customer_id or 'none'}. Wrote {out}: {counts}.")
