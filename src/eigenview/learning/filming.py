"""Gather from a film's pixels what tells its turn: how each frame looks, and what moves."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Self

import numpy as np

from eigenview.core.threads import in_order
from eigenview.files.video import Film, Frame
from eigenview.imaging import tracks
from eigenview.imaging.crops import Crop
from eigenview.imaging.features.builtin import gradients
from eigenview.imaging.hulls import hulls
from eigenview.imaging.quality import sharpness
from eigenview.imaging.regions import Regions, joined
from eigenview.learning.record import MARGIN
from eigenview.sources.film import Turn, find_turn
from eigenview.sources.motion.measure import Motion

_MOST_FRAMES = 2000  # kept of a film; a longer one is thinned as it is read
_MOST_THUMBNAILS = 200
_MOST_TRACKED = 400  # frames; the work of measuring grows as their cube


class Shot(NamedTuple):
    """What is kept of a frame."""

    number: int
    time: float
    regions: Regions
    crop: Crop | None
    thumbnail: np.ndarray | None  # of a few, spread over the film

    @classmethod
    def of(cls, frame: Frame, pixels: np.ndarray, regions: Regions, crop: Crop | None) -> Self:
        """From a frame, the pixels that were searched, and the region found there."""
        return cls(frame.number, frame.time, regions, crop, tracks.thumbnail(pixels))


def shots_of(
    film: Film, cut: Callable[[Frame], Shot], progress: Callable[[int, int], None]
) -> list[Shot]:
    """The frames that have an object in them."""
    shots: list[Shot] = []
    stride = sparse = 1
    for shot in in_order(cut, (each for each in film if each.number % stride == 0)):
        progress(shot.number + 1, film.length)
        if len(shot.regions.patches):
            shots.append(shot._replace(thumbnail=None) if shot.number % sparse else shot)
        if sum(each.thumbnail is not None for each in shots) > _MOST_THUMBNAILS:
            sparse *= 2
            shots = [s._replace(thumbnail=None) if s.number % sparse else s for s in shots]
        if len(shots) > _MOST_FRAMES:
            stride *= 2
            shots = [each for each in shots if each.number % stride == 0]
    return shots


def _planes(picture: np.ndarray, like: Regions) -> np.ndarray:
    import cv2

    square = cv2.resize(picture, like.patches.shape[2:], interpolation=cv2.INTER_AREA)
    return np.atleast_3d(square).transpose(2, 0, 1)


def turn_of(
    name: str,
    film: Film,
    shots: list[Shot],
    pixels: Callable[[Frame], np.ndarray],
    span: float | None,
) -> Turn:
    """The turn among the shots. The film is read again, for a close look at what moves in it."""
    thumbnails = [each.thumbnail for each in shots if each.thumbnail is not None]
    window, heart = tracks.moving_window(thumbnails)
    regions = joined([each.regions for each in shots])
    crops = regions.trimmed(MARGIN)
    # The same window of every frame holds still where the segmenter's outline does not.
    windows = Regions(np.empty_like(crops.patches), regions.geometry.copy())
    windows.patches[:, -1:] = _planes(tracks.close_up(heart, window), crops)
    tracked = np.unique(np.linspace(0, len(shots) - 1, _MOST_TRACKED).round().astype(int))

    def close_ups() -> Iterator[np.ndarray]:
        places = {each.number: i for i, each in enumerate(shots)}
        for frame in film:
            if (i := places.get(frame.number)) is not None:
                close_up = tracks.close_up(pixels(frame), window)
                windows.patches[i, :-1] = planes = _planes(close_up, crops)
                matte = windows.patches[i, -1].ravel() + 1e-6
                means = np.average(planes.reshape(len(planes), -1), axis=1, weights=matte)
                windows.geometry["backdrop"][i] = means
                if i in tracked:
                    yield close_up

    keys, starts, paths = tracks.track(close_ups())
    outlined = regions.take(tracked[keys])
    outlines = None
    if outlined.geometry["contacts"].any(axis=1).mean() < 0.5:  # else it is the frame's outline
        frame = regions.geometry["frame"][0]
        outlines = tracks.in_close_up(hulls(outlined, MARGIN), window, frame)
    return find_turn(
        name,
        np.array([each.time for each in shots]),
        [gradients(crops), gradients(windows)],
        sharpness(crops),
        Motion(tracked[keys], starts, paths, outlines),
        span,
    )
