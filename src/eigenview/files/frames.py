"""The pictures of whatever moves: a film or a camera."""

import os
import warnings
from collections.abc import Iterator, Sequence

import numpy as np

from eigenview.core.errors import OptionError
from eigenview.files.addresses import camera_at
from eigenview.files.camera import LiveCamera
from eigenview.files.video import Film


def pictures_of(
    source: str | os.PathLike[str] | int, size: Sequence[int] | None = None
) -> Iterator[np.ndarray]:
    """The RGB pictures of a camera or a film, with a warning if a film ends early."""
    if camera := camera_at(source, size):
        yield from (frame.pixels for frame in LiveCamera(camera))
        return
    if size is not None:
        raise OptionError(f"{source} is no camera, so leave out the camera's size.")
    film = Film(str(source))
    yield from (frame.pixels for frame in film)
    if film.shortfall:
        warnings.warn(film.shortfall, stacklevel=2)
