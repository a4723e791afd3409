"""Printing. Results go to standard output; progress and messages to standard error."""

import re
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def printable(text: object) -> str:
    """Text with its control characters spelled out, so that a name cannot drive the terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], str(text))


def say(message: object) -> None:
    """Tell the user something that is not a result."""
    print(printable(message), file=sys.stderr)


def complain(error: object) -> None:
    """Report an error, on one line."""
    say(f"error: {error}")


def aligned(cells: Sequence[object], widths: Sequence[int]) -> str:
    """One row of a table."""
    from rich.cells import cell_len

    texts = map(printable, cells)
    return "  ".join(
        text + " " * (width - cell_len(text)) for text, width in zip(texts, widths, strict=False)
    ).rstrip()


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table. It is never cut or wrapped to fit, so that it can be piped and searched."""
    from rich.cells import cell_len

    lines = [header, *rows]
    widths = [max(cell_len(printable(line[i])) for line in lines) for i in range(len(header))]
    for line in (header, ["-" * width for width in widths], *lines[1:]):
        print(aligned(line, widths))


@contextmanager
def progress_bar(wanted: bool = True) -> Iterator[Callable[[str, int, int], None]]:
    """Yield a progress report that draws a bar, if standard error is a terminal."""
    _announce_compiling()
    if not (wanted and sys.stderr.isatty()):
        yield lambda task, done, total: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns()[:2], MofNCompleteColumn())
    with Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        only = bar.add_task("Starting", total=None)
        yield lambda task, done, total: bar.update(
            only, description=task, completed=done, total=total or None
        )


def until_interrupted[Item](items: Iterable[Item]) -> Iterator[Item]:
    """Hold Ctrl-C back until an item is dealt with, to keep output whole. Twice stops at once."""
    pressed = []

    def note(*_: object) -> None:
        pressed.append(signal.signal(signal.SIGINT, usual))

    usual = signal.signal(signal.SIGINT, note)
    try:
        for item in items:
            yield item
            if pressed:
                raise KeyboardInterrupt
    finally:
        signal.signal(signal.SIGINT, usual)


_announced: list[bool] = []


def _announce_compiling() -> None:
    """Explain the wait if Numba has nothing cached."""
    from numba.core import event

    class Listener(event.Listener):
        def on_start(self, _: Any) -> None:
            if not _announced:
                _announced.append(True)
                say("Compiling for this machine. This takes a minute or two, once.")

        def on_end(self, _: Any) -> None:
            pass

    event.register("numba:compile", Listener())
