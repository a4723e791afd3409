"""Ask and answer: one request a line on standard input, and one line of JSON for each."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from eigenview.cli.remedies import Remedies
from eigenview.cli.results import Result, print_json
from eigenview.cli.terminal import say
from eigenview.core.errors import EigenviewError, ImageError, OptionError
from eigenview.evaluation.sensitivity import sensitivity
from eigenview.files.addresses import CameraAddress, without_passwords
from eigenview.files.camera import LiveCamera
from eigenview.model.model import Model

_LONGEST = 1 << 16  # bytes of a request


def serve(model: Model, options: dict[str, Any], camera: CameraAddress) -> None:
    """Answer until the input ends. A bad request gets an error, and the next is read."""
    with suppress(ImageError):  # compile and load now, and not while a robot waits
        model.recognize(
            np.pad(np.full((24, 24, 3), 200, np.uint8), [(20,), (20,), (0,)]), **options
        )
    if model.request(options).inspect:  # type: ignore[arg-type]
        sensitivity(model)  # it inspects each object, which builds its variation model
    say('Ready. Give the path of a picture, or "shoot", on each line.')
    with ExitStack() as stack:
        lens, remedies = None, Remedies(model)
        for request in requests(sys.stdin.buffer):
            try:
                if request.lower() == "shoot":
                    lens = lens or stack.enter_context(closing(LiveCamera(camera)))
                    try:
                        image = lens.shoot()
                    except EigenviewError:
                        stack.close()  # it may be plugged in again before the next
                        lens = None
                        raise
                else:
                    image = _checked(request)
                matches = model.recognize(image, **options)
                print_json(Result(request, None, matches))
                remedies.note(matches)
            except EigenviewError as error:
                print_json(Result(without_passwords(request)[:1000], None, [], str(error)))


def requests(stream: BinaryIO) -> Iterator[str]:
    """Each line, without its ending, a byte-order mark, or the quotes that "copy as path" adds."""
    while line := stream.readline(_LONGEST):
        rest = line
        while len(rest) == _LONGEST and not rest.endswith(b"\n"):
            rest = stream.readline(_LONGEST)
        text = os.fsdecode(line).lstrip("\ufeff").strip()
        yield text[1:-1] if len(text) > 1 and text[0] == text[-1] == '"' else text


def _checked(request: str) -> Any:
    with suppress(OSError):
        if Path(request).is_file():  # a pipe or a device could keep it waiting for ever
            return request
    shown = without_passwords(request)[:1000]
    raise OptionError(f'There is no file {shown!r}. Give the path of a picture, or "shoot".')
