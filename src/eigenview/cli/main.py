"""The ``eigenview`` command: its subcommands and its exit status."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence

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


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. The result is 0 if it is done, 1 for bad input and 2 for bad usage."""
    for stream in (sys.stdout, sys.stderr):  # a name may not fit the terminal's encoding
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        status = app(arguments, exit_on_error=False, print_error=False) or 0
        sys.stdout.flush()
    except CycloptsError as error:
        complain(f"{' '.join(str(error).split())} See --help.")
        return 2
    except EigenviewError as error:
        complain(error)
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
    except BrokenPipeError:  # whoever read the results has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    return status


def run() -> int:
    """The program's entry. Start-up makes many objects and no garbage, so little is collected."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    return main()
