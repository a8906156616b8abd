"""`upliftcore gains`."""

import json
from dataclasses import asdict
from typing import Any

import click

from upliftcore.analysis.analysis import Analysis
from upliftcore.analysis.settings import Fitting, ResponseSettings, Settings, take
from upliftcore.cli.options import audience, columns, contact, echo_checks, progress_bar, reading, said, take_audience
from upliftcore.data.checks.checklist import ColumnChoices
from upliftcore.data.trial import Roles
from upliftcore.lists.call_list import Capacity, call_list
from upliftcore.lists.options import ListOptions
from upliftcore.reading import ReadOptions
from upliftcore.reading.wording import listed
from upliftcore.report import files, tables
from upliftcore.report.units import finite
from upliftcore.report.words import glossary, sentences


@click.command()
@click.argument("file")
@columns
@audience
@click.option("--fit", is_flag=True, help="Fit a response model even though the file has scores.")
@click.option("--reverse", multiple=True, help="A score in which lower means likelier. Repeatable.")
@click.option("--bins", type=int, default=10, show_default=True)
@click.option(
    "--capacity", type=float, default=0.2, show_default=True, help="People to call: a count, or a share below 1."
)
@click.option("--out", help="Write the call list here.")
@click.option("--customers", help="Make the call list from this file, not from FILE.")
@contact
@reading
def gains(
    file: str,
    as_json: bool,
    fit: bool,
    reverse: tuple[str, ...],
    bins: int,
    capacity: float,
    out: str | None,
    customers: str | None,
    **given: Any,
) -> None:
    """Judge response models by gains, lift and KS. The first score is the one listed; the rest are its baselines."""
    files.check_outputs([file, customers, *given["suppress"]], [out])
    calls = Capacity(count=int(capacity)) if 1 <= capacity < 1e15 else Capacity(share=capacity)
    given = said(given)
    roles = Roles(where=take_audience(given))
    asked = ResponseSettings(take(given, Roles), take(given, ColumnChoices), fit, calls, reverse)
    settings = Settings(
        take(given, ReadOptions), roles, fitting=take(given, Fitting), lists=take(given, ListOptions), responses=asked
    )
    with progress_bar("Judging") as progress:
        analysis = Analysis(file, settings, progress=progress)
        responses, judged = analysis.responses(), analysis.result(analysis.responses_task())
    (name, best), *others = judged.gains.items()
    share, table = calls.share_of(best.customers), best.table(bins)
    gaps = {other: best.gain_over(baseline, share) for other, baseline in others}
    if out:
        made = call_list(judged, calls, customers, settings.lists, settings.reading)
        files.write_table(made.frame, out)
        echo_checks(made, err=as_json)
    if as_json:
        summary = {
            "customers": best.customers,
            "outcome": responses.outcome,
            "features": responses.features,
            "score": name,
            "runs_backwards": judged.runs_backwards(name),
        }
        results = {"table": table.to_dicts(), "ks": asdict(best.ks()), "gain": asdict(best.gain_at(share))}
        click.echo(
            json.dumps(
                finite(summary | results | {"gain_over": {key: asdict(gap) for key, gap in gaps.items()}}), indent=2
            )
        )
        return
    used = f"Features, taken as known in time: {listed(responses.features, most=30)}." if judged.model else ""
    lines = [sentences.capacity(best, share, responses.outcome), sentences.ks_peak(best), glossary.REACH_ONLY]
    if judged.runs_backwards(name):
        lines.insert(2, f'To turn it round, {"drop" if name in reverse else "add"} --reverse "{name}".')
    lines += [sentences.against_baseline(gap, other) for other, gap in gaps.items()]
    click.echo("\n".join([f"Score: {name}. {used}", "", tables.gains(table).plain(), "", *lines]))
