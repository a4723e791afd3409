"""The answers for a list of inputs, in order: pictures in batches, and films frame by frame."""

from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Executor
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from eigenview.cli.results import Result
from eigenview.cli.terminal import say
from eigenview.core.errors import ImageError
from eigenview.core.threads import Progress
from eigenview.files.addresses import CameraAddress
from eigenview.files.camera import LiveCamera
from eigenview.files.images import read_bytes
from eigenview.files.video import Film, Frame, is_film
from eigenview.model.model import Model
from eigenview.sources.inputs import Inputs

# A result, and a way to get its picture if that is to be drawn on.
Answer = tuple[Result, Callable[[], np.ndarray]]


def answers(
    model: Model,
    inputs: Inputs,
    options: dict[str, Any],
    progress: Progress,
    executor: Executor | None,
    *,
    track: bool,
) -> Generator[Answer]:
    """An answer for each picture and frame. A bad picture or film gives one with an error."""
    for moving, group in groupby(inputs, lambda each: not isinstance(each, Path) or is_film(each)):
        if moving:
            for source in group:
                yield from _frames(model, source, options, progress)
        else:
            many = partial(model.recognize_many, executor=executor, **options)
            recognise = partial(model.track, **options) if track else many
            yield from _pictures(recognise, list(map(str, group)), progress, far=bool(executor))


def _pixels(path: str) -> np.ndarray:
    return read_bytes(path)[0]


def _pictures(
    recognise: Any, paths: list[str], progress: Progress, *, far: bool
) -> Iterator[Answer]:
    """Workers that are ``far`` away have another working folder."""
    errors: list[str] = []
    given = [Path(each).absolute() for each in paths] if far else paths
    found = recognise(given, on_error=lambda _, error: errors.append(str(error)))
    for done, (path, matches) in enumerate(zip(paths, found, strict=True), 1):
        yield Result(path, None, matches, errors.pop() if errors else None), partial(_pixels, path)
        progress("Recognising", done, len(paths))


def _frames(
    model: Model, source: Path | CameraAddress, options: dict[str, Any], progress: Progress
) -> Iterator[Answer]:
    name = str(source)
    current: list[Frame] = []

    def noted(frame: Frame) -> np.ndarray:
        current[:] = [frame]
        return frame.pixels

    try:
        film = Film(source) if isinstance(source, Path) else LiveCamera(source)
        for matches in model.track(map(noted, film), **options):
            (frame,) = current
            yield Result(name, frame.number, matches), frame.pixels.view
            progress(f"Recognising {name}", frame.number + 1, getattr(film, "length", 0))
        if isinstance(film, Film) and film.shortfall:
            say(f"{film.shortfall}.")
    except ImageError as error:
        yield Result(name, None, [], str(error)), partial(np.empty, 0)
