"""Set a model's zero and its camera. Each function returns a new model."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from eigenview.core.errors import EigenviewError, ImageError, OptionError, SourceError
from eigenview.core.options import checked, positive
from eigenview.files import images, table
from eigenview.files.images import Image
from eigenview.imaging.scene import Scene
from eigenview.learning.adjustments import Zero
from eigenview.learning.symmetry import TURNING
from eigenview.model.model import Model
from eigenview.recognition.request import RecognizeOptions
from eigenview.sources.views import StanceKey

_COLUMNS = ("pixel_x", "pixel_y", "x", "y")


@checked
def zero(
    model: Model,
    image: Image,
    pose: float | None = None,
    *,
    reverse: bool | None = None,
    position: tuple[float, float] | None = None,
    **options: Unpack[RecognizeOptions],
) -> Model:
    """Report an object's angle from where a picture shows it.

    What an earlier zero of the object set stays, unless it is given again.

    Args:
        model: It must know the largest object in the picture for sure.
        image: The picture.
        pose: What to report for it. For a part with no turntable angle, this is its rotation.
            By default 0, unless an earlier zero is only being given a position.
        reverse: Angles are to grow the other way than they were learned.
        position: The pixel to report for it: where its axis meets the table.
        **options: As for ``Model.recognize``.
    """
    if not (_are_numbers([pose or 0], 1) and (position is None or _are_numbers(position, 2))):
        raise OptionError("The pose is a number, and the position is two.")
    cell = model.record.cell
    matches = model.with_cell(replace(cell, zeros=())).recognize(image, **options)
    if not matches or matches[0].status != "ok":
        seen = f"is {matches[0].status}" if matches else "shows nothing"
        raise ImageError(f'{images.describe(image)} {seen}. A zero needs a picture that is "ok".')
    match = matches[0]
    axis = next((name for name in TURNING if name in match.parameters), None)
    if axis is None:
        raise EigenviewError(f"{match.nearest!r} has neither a pose nor a rotation to set.")
    key = StanceKey(match.nearest, match.stance or "")
    old = next((each for each in cell.zeros if each.key == key), None)
    so_far = model.recognize(image, **options)[0] if old else match
    if pose is None:
        pose = so_far.parameters[axis] if old and position is not None else 0.0
    if reverse is None:
        reverse = old is not None and old.direction < 0
    point = so_far.position if position is None else position
    x, y = (np.subtract(point, match.position) / match.scale).tolist()
    new = Zero(*key, axis, match.parameters[axis], float(pose), -1.0 if reverse else 1.0, (x, y))
    others = (each for each in cell.zeros if each is not old)
    return model.with_cell(replace(cell, zeros=(*others, new)))


def _are_numbers(values: Any, count: int) -> bool:
    try:
        return np.shape(values) == (count,) and bool(np.all(np.abs(values) < 1e8))
    except TypeError, ValueError:
        return False


@checked
def calibrate(
    model: Model,
    image: Image | None = None,
    *,
    square: float | None = None,
    points: ArrayLike | str | PathLike[str] | None = None,
    distance: float | None = None,
    bgr: bool = False,
) -> Model:
    """Map the picture to the table, and declare the camera fixed. Matches then have a ``place``.

    Args:
        model: The model.
        image: A picture by the cell's camera. It shows the printed board, unless there are
            ``points``; then it only gives the frame's size, which by default is the learned one.
        square: The side of the board's squares as printed, in millimetres.
        points: Instead of the board, four or more rows of pixel_x, pixel_y, x and y (in
            millimetres on the table), or a CSV file with those columns.
        distance: From the lens to the middle of the board or points, in millimetres. Only a camera
            that looks straight down needs it, for tall objects.
        bgr: The array is in OpenCV's order.
    """
    from eigenview.cell.board import corners_of
    from eigenview.cell.lens import FEWEST_FOR_A_LENS, camera_from

    if (points is None) == (square is None) or (points is None and image is None):
        raise OptionError(
            "Give a picture of the board and the side of its squares, or else points."
        )
    if "calibrate" not in model.domain.offers or model.settings.cropped:
        raise OptionError("Only a model of objects in whole frames can place them on a table.")
    frames = {each.frame for each in model.appearances}
    if image is not None:
        grey = Scene(bgr=bgr).picture(image).with_channels(1).pixels[:, :, 0]
        frames = {(grey.shape[1], grey.shape[0])}
    if len(frames) > 1 or (frame := frames.pop()) is None:
        raise OptionError("Give a picture by the camera too, for the size of its frame.")
    if points is None:
        pixels, places = corners_of(grey, positive("square", square), images.describe(image))
    else:
        pixels, places = np.hsplit(_read_points(points), 2)
    distance = None if distance is None else positive("distance", distance)
    camera = camera_from(pixels, places, frame, distance)
    unmeasured = (
        "So few points cannot show the lens's distortion, which adds to the error between them."
    )
    notes = [unmeasured] if len(pixels) < FEWEST_FOR_A_LENS else []
    return model.with_cell(replace(model.record.cell, camera=camera), notes)


def _read_points(points: Any) -> np.ndarray:
    if isinstance(points, str | PathLike):
        rows = table.read(Path(points), _COLUMNS)[1]
        for row in rows:
            if not all(row.cells[name] for name in _COLUMNS):
                raise SourceError(f"{row.where}: a cell is empty. Fill it in, or delete the row.")
        points = [[row.number(name) for name in _COLUMNS] for row in rows]
    try:
        values = np.asarray(points, float).reshape(len(points), 4)
    except TypeError, ValueError:
        values = np.empty((0, 4))
    if len(values) < 4 or not np.all(np.abs(values) < 1e7):
        raise SourceError(f"Give at least four points, each with {', '.join(_COLUMNS)}.")
    return values
