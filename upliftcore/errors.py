"""Errors that a user can act on."""

from collections.abc import Mapping


class InputError(ValueError):
    """Bad input. The message names the column or row, what was found, and the fix."""


class Question(InputError):
    """The input is ambiguous, and only the analyst can settle it.

    `option` is the keyword that takes the answer, and `choices` maps the wording of each answer to its value. The
    dashboard shows `question` with a control; Python and the terminal also get the keyword to pass.
    """

    def __init__(self, question: str, *, option: str, choices: Mapping[str, object]) -> None:
        answers = "; ".join(f"{wording}: {option}={value!r}" for wording, value in choices.items())
        super().__init__(f"{question} ({answers})")
        self.question = question
        self.option = option
        self.choices = dict(choices)
