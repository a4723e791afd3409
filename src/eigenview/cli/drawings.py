"""Where ``--draw`` puts its pictures: one picture, a folder of them, or a film."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from eigenview.cli.results import Result
from eigenview.core.errors import EigenviewError
from eigenview.files import images, video
from eigenview.files.outputs import Outputs, write_drawing
from eigenview.sources.inputs import Inputs


@contextmanager
def drawing_to(
    out: Path,
    inputs: Inputs,
    draw: Callable[[Result, np.ndarray], np.ndarray],
    outputs: Outputs,
) -> Iterator[Callable[[Result, np.ndarray], None]]:
    """Yield a function that draws a result on its picture and saves it."""
    files = [each for each in inputs if isinstance(each, Path)]
    single = out.suffix.lower() in images.SUFFIXES
    if out.resolve() in {each.resolve().parent for each in files}:
        raise EigenviewError(f"Drawing to {out} would mix with the input. Choose another place.")
    if single and (len(inputs) > 1 or not files or video.is_film(files[0])):
        raise EigenviewError(
            f"{out} can hold one picture. Name a folder, or a film that ends in .webm."
        )

    outputs.claim(out, "film" if video.is_film(out) else "picture" if single else "drawing")
    if video.is_film(out):
        films = list(filter(video.is_film, files))
        rate = video.Film(films[0]).rate if films else 10.0
        with video.writing(out, rate) as add_frame:
            yield lambda result, pixels: add_frame(draw(result, pixels))
        return
    taken: set[str] = set()

    def save(result: Result, pixels: np.ndarray) -> None:
        stem = Path(result.source).stem.replace(":", "") + (
            "" if result.frame is None else f"-{result.frame:06}"
        )
        name, copy = stem, 1
        while name.lower() in taken:  # pictures from several folders may share a name
            copy += 1
            name = f"{stem} ({copy})"
        taken.add(name.lower())
        if not single:
            outputs.claim(out / f"{name}.png", "drawing")
        write_drawing(out if single else out / f"{name}.png", draw(result, pixels))

    yield save
