"""The `upliftcore` command: the dashboard, or the same analysis from a terminal."""

import io
import re
import sys

import click

from upliftcore.cli import analyze, assemble, follow_up, gains, score
from upliftcore.errors import InputError, Question
from upliftcore.version import __version__


@click.group(commands=[assemble.assemble, analyze.analyze, score.score, follow_up.follow_up, gains.gains])
@click.version_option(__version__)
def commands() -> None:
    """With no command, start the dashboard. It takes Streamlit's own options, such as --server.port 8600."""


def _flag(keyword: str, value: object) -> str:
    """The option that gives this answer. A yes or no is one of a pair, such as --day-first and --month-first."""
    options = {option.name: option for command in commands.commands.values() for option in command.params}
    if isinstance(value, bool) and keyword in options:
        return (options[keyword].opts if value else options[keyword].secondary_opts)[0]
    if isinstance(value, tuple):  # a repeatable option, which may take several words
        each = ('" "'.join(one) if isinstance(one, tuple) else one for one in value)
        return " ".join(_flag(keyword, one) for one in each)
    return f'--{keyword.replace("_", "-")} "{value}"'


def _in_flags(error: InputError) -> str:
    """The message, with Python's keywords turned into this command's options."""
    if isinstance(error, Question):
        ways = (
            f"  {wording}: {' '.join(_flag(*change) for change in changes.items())}"
            for wording, changes in error.answers.items()
        )
        message = "\n".join([error.question, *ways])
    else:
        message = str(error).replace("`money=False`", "--count")
    return re.sub(r"`([a-z_]+)(=True)?`", lambda found: "--" + found[1].replace("_", "-"), message)


def main() -> None:
    """Run a command, or else the dashboard. Bad input exits with 2."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a Windows code page lacks the minus sign, and most names
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    arguments = sys.argv[1:]
    if not arguments or (arguments[0].startswith("--") and arguments[0] not in ("--help", "--version")):
        from upliftcore.ui.session.server import launch

        return launch(arguments)
    try:
        commands(arguments, prog_name="upliftcore")
    except InputError as error:
        click.echo(_in_flags(error), err=True)
        sys.exit(2)
