"""The ``eigenview`` command: its subcommands and its exit status."""

import atexit
import gc
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from typing import Any, TextIO

from cyclopts import App, CycloptsError, Parameter

from eigenview import __version__
from eigenview.cli import (
    capturing,
    cell,
    compressing,
    demo,
    faces,
    learning,
    matching,
    recognising,
    reports,
)
from eigenview.cli.terminal import complain
from eigenview.core.errors import EigenviewError, OptionError
from eigenview.files.addresses import without_passwords

app = App(
    name="eigenview",
    help="Learn objects from turntable pictures, then name one and give its pose.",
    version=__version__,
    help_format="plaintext",  # Markdown would take a fifth longer to show
    default_parameter=Parameter(negative=(), show_default=False),
    result_action="return_value",
)
_faces = App(name="faces", help="Learn and recognise people, and see their eigenfaces.")
for each in (faces.learn, recognising.recognize, recognising.evaluate, faces.export):
    _faces.command(each)
for order, command in enumerate(
    (
        demo.demo,
        learning.learn,
        recognising.recognize,
        recognising.evaluate,
        reports.report,
        learning.info,
        learning.add,
        learning.remove,
        capturing.capture,
        cell.zero,
        cell.symmetry,
        cell.calibrate,
        cell.tune,
        matching.match,
        _faces,
        compressing.compress,
        compressing.decompress,
        reports.experiment,
    )
):
    app.command(command)  # type: ignore[call-overload]
    app[getattr(command, "__name__", "faces")].sort_key = order


class _OutputError(Exception):
    """Standard output failed. As an OSError, it would be blamed on a file that is being written."""


class _Output:
    """Standard output, whose failures can be told from those of other files."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        return self._guarded(self._stream.write, text)

    def flush(self) -> None:
        self._guarded(self._stream.flush)

    def _guarded(self, call: Callable[..., Any], *arguments: str) -> Any:
        try:
            return call(*arguments)
        except BrokenPipeError:
            raise
        except OSError as error:
            raise _OutputError(error.strerror or error) from None


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. The result is 0 if it is done, 1 for bad input and 2 for bad usage."""
    if sys.stdout is None:
        complain("Standard output is closed. Send it to a file, or to /dev/null.")
        return 1
    for stream in (sys.stdout, sys.stderr):  # a name may not fit the terminal's encoding
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    status = 0
    try:
        with redirect_stdout(_Output(sys.stdout)):
            status = _status_of(arguments)
            sys.stdout.flush()
        return status
    except BrokenPipeError:  # whoever read the results has had enough
        pass
    except _OutputError as error:
        complain(f"Cannot write to standard output: {error}. Send it somewhere else.")
        status = 1
    # Python flushes once more as it exits.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return status


def _status_of(arguments: Sequence[str] | None) -> int:
    try:
        return app(arguments, exit_on_error=False, print_error=False) or 0
    except CycloptsError as error:
        complain(f"{without_passwords(' '.join(str(error).split()))} See --help.")
        return 2
    except EigenviewError as error:
        complain(without_passwords(str(error)))
        return 2 if isinstance(error, OptionError) else 1
    except KeyboardInterrupt:
        return 130
    except SystemError as error:  # Numba wraps a Ctrl-C that lands in its own code
        cause: BaseException = error
        while cause.__cause__:
            cause = cause.__cause__
        if isinstance(cause, KeyboardInterrupt):
            return 130
        raise


def run() -> int:
    """The program's entry. Start-up makes many objects and no garbage, so little is collected."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    return main()
