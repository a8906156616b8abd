"""What the commands share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click
from tqdm import tqdm

from upliftcore.data.audience import Audience, Condition
from upliftcore.data.contact_words import CHANNELS
from upliftcore.errors import InputError
from upliftcore.lists.building import ListSummary
from upliftcore.lists.contact.columns import EVERY_CHANNEL
from upliftcore.models.workers import Progress
from upliftcore.report.words import list_sentences

Decorator = Callable[[Callable[..., None]], Callable[..., None]]


def options(*each: Decorator) -> Decorator:
    """Several of click's options as one decorator."""

    def add_all(command: Callable[..., None]) -> Callable[..., None]:
        for add in reversed(each):
            command = add(command)
        return command

    return add_all


reading = options(
    click.option("--sheet", help="The Excel sheet to read."),
    click.option("--separator", help="The character between columns, where it is ambiguous."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, where it is ambiguous."),
    click.option("--day-first/--month-first", default=None, help="The order in dates, where it is ambiguous."),
    click.option("--encoding", help="The text encoding, such as cp1250, if letters come out wrong."),
    click.option("--as-blank", multiple=True, help="A column whose stray values count as blank. Repeatable."),
)
columns = options(
    click.option("--outcome", help="The column that says what each customer did."),
    click.option("--customer-id", help='The ID column, or "" for none.'),
    click.option("--feature", "features", multiple=True, help="Use only these columns, even suspects. Repeatable."),
    click.option("--exclude", multiple=True, help="A column that was not known in time. Repeatable."),
    click.option("--score", "scores", multiple=True, help="A column of scores to judge too. Repeatable."),
    click.option("--blank-outcome", type=click.Choice(["zero", "drop"]), help="What a blank outcome means."),
    click.option("--success", help="The outcome's label to count, if its two labels are not yes and no."),
    click.option("--seed", type=int, default=0),
    click.option("--json", "as_json", is_flag=True, help="Print the results as JSON."),
)
audience = options(
    click.option("--where", multiple=True, metavar="COLUMN=VALUE", help="Only these customers. Repeatable."),
    click.option("--never", multiple=True, metavar="COLUMN=VALUE", help="Never these customers. Repeatable."),
)
contact = options(
    click.option("--do-not-contact", multiple=True, help="A column of opt-outs, beside any found. Repeatable."),
    click.option("--consent", multiple=True, help="A column in which a yes is needed. Repeatable."),
    click.option("--ignore-contact", multiple=True, help="A contact column that is not to be applied. Repeatable."),
    click.option("--send-by", type=click.Choice([*CHANNELS, EVERY_CHANNEL]), help="How the offer will be sent."),
    click.option("--allow-values", multiple=True, help='An unfamiliar value that allows contact, or "" for none.'),
    click.option("--suppress", multiple=True, help="A file of IDs or e-mail addresses to leave off. Repeatable."),
)
costs = options(
    click.option("--margin", type=float, help="A share of spend, or the profit on one conversion."),
    click.option("--coupon-cost", type=float, help="An amount, or a share of spend with --coupon percent."),
    click.option("--coupon", type=click.Choice(["per_send", "per_use", "percent"]), help="When the coupon is paid."),
    click.option("--redemption-rate", type=float, help="The share of buyers who use the coupon."),
    click.option("--contact-cost", type=float, help="Paid on every send."),
    click.option("--fixed-cost", type=float, help="Paid once."),
    click.option(
        "--outcome-costs",
        "--outcome-cost",
        "outcome_costs",
        type=(str, float),
        multiple=True,
        metavar="COLUMN COST",
        callback=lambda _, __, pairs: dict(pairs) or None,
        help="What one more of another outcome costs, such as an unsubscribe. Repeatable.",
    ),
    click.option("--budget", type=float),
    click.option("--max-sends", type=int),
)
costs_in_test = options(
    click.option("--spend-is-net", is_flag=True, help="The file's spend already has the coupon taken off."),
    click.option("--minimum-spend", type=float, help="What a buyer must spend to use the coupon."),
    click.option("--tested-coupon", type=float, help="The coupon that was taken off, if not --coupon-cost."),
    click.option("--value-column", help="What each customer's conversion is worth."),
    click.option("--base-size", type=int, help="The number of customers to scale totals to."),
    click.option("--currency", help="By default the one that the file's amounts were typed in, or else $."),
)
cover = options(
    click.option("--title", default="", help="The report's title."),
    click.option("--note", default="", help="Your own words, for the report's first page."),
)


def said(given: dict[str, Any]) -> dict[str, Any]:
    """The options that were set: click gives an empty tuple for a repeatable one that was not."""
    return {name: value for name, value in given.items() if value is not None and value != ()}


@contextmanager
def progress_bar(title: str, *, always: bool = False) -> Iterator[Progress]:
    """Only on a terminal, unless `always`."""
    shape = "{desc} {percentage:3.0f}% {bar} {elapsed}"
    with tqdm(desc=title, total=100, bar_format=shape, leave=False, disable=False if always else None) as bar:
        yield lambda done, _: bar.update(round(100 * done) - bar.n)


def echo_checks(made: ListSummary, *, err: bool = False) -> None:
    """What a list was checked against, and its warnings."""
    for note in list_sentences.checked(made):
        click.echo(note, err=err)
    for note in list_sentences.contact_warnings(made):
        click.echo(note, err=err)
    for note in list_sentences.model_warnings(made):
        click.echo(note, err=True)


def take_audience(given: dict[str, Any]) -> Audience:
    """From the options in `audience`, which are removed from `given`."""
    values: dict[tuple[str, bool], tuple[str, ...]] = {}
    for keyword, never in (("where", False), ("never", True)):
        for rule in given.pop(keyword, ()):
            column, equals, value = rule.partition("=")
            if not equals:
                raise InputError(f'`{keyword}` takes COLUMN=VALUE, as in tier=Gold, but was given "{rule}".')
            values[column, never] = (*values.get((column, never), ()), value.strip())
    return Audience(tuple(Condition(column, named, never) for (column, never), named in values.items()))
