"""What to do about matches that are not "ok", on standard error."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

from eigenview.cli.terminal import say, table

if TYPE_CHECKING:
    from eigenview import Evaluation, Match, Model
    from eigenview.recognition.reasons import Reason


class Remedies:
    """Says each reason's remedy once, however long the run.

    With ``held``, they wait for ``flush``.
    """

    def __init__(self, model: Model, *, held: bool = False) -> None:
        self._model, self._held = model, held
        self._met: list[Reason] = []
        self._said = 0

    def note(self, matches: Iterable[Match]) -> None:
        """Take in the matches of one picture."""
        for match in matches:
            if match.reason and match.reason not in self._met:
                self._met.append(match.reason)
        if not self._held:
            self.flush()

    def flush(self) -> None:
        """Say those that are not yet said."""
        for reason in self._met[self._said :]:
            _say_remedy(self._model, reason)
        self._said = len(self._met)


def print_reasons(scores: Evaluation) -> None:
    """Why views of learned objects were not "ok", as a table."""
    if scores.reasons:
        print()
        table(('not "ok", because', "views"), scores.reasons.items())


def say_commonest(model: Model, scores: Evaluation) -> None:
    """The remedy that would help the most views of learned objects."""
    if scores.reasons:
        sys.stdout.flush()  # so that it comes last where both streams go to one file
        _say_remedy(model, next(iter(scores.reasons)))


def _say_remedy(model: Model, reason: Reason) -> None:
    from eigenview.recognition.reasons import remedy

    say(f"{reason}: {remedy(reason, model.settings)}")
