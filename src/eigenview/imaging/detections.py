"""The boxes and masks of a user's own detector, read and checked."""

from collections.abc import Iterable
from os import PathLike
from typing import Any, NamedTuple

import numpy as np

from eigenview.core.errors import OptionError
from eigenview.files import images
from eigenview.files.images import Image
from eigenview.imaging.regions import Box

type Boxes = Iterable[Iterable[float]] | np.ndarray
type Masks = Iterable[Image] | Image

MOST_DETECTIONS = 10_000  # in one picture


class Detection(NamedTuple):
    """Where one object is said to be."""

    box: Box  # it may overhang the picture, or be empty
    mask: np.ndarray | None = None  # uint8 (height, width, 1), of the box alone
    shape: tuple[int, ...] | None = None  # the height and width of the mask as it was given

    def moved(self, dx: int, dy: int) -> Detection:
        """The same detection, in a picture whose origin lies so much further left and up."""
        left, top, width, height = self.box
        return self._replace(box=(left + dx, top + dy, width, height))


def detections_of(boxes: Boxes | None = None, masks: Masks | None = None) -> list[Detection] | None:
    """The detections of one picture, in order, or None if it has neither boxes nor masks."""
    if boxes is not None and masks is not None:
        raise OptionError("Give boxes or masks, not both.")
    if masks is not None and is_one_picture(masks):
        return _of_labels(images.read(masks))  # type: ignore[arg-type]
    given: Any = boxes if masks is None else masks
    if given is None:
        return None
    if not isinstance(given, Iterable):
        raise OptionError(f"boxes and masks are lists, with one for each object; not {given!r}.")
    given = list(given)
    _check_count(len(given))
    return list(map(_of_box if masks is None else _of_mask, given))


def is_one_picture(masks: Any) -> bool:
    """Whether ``masks`` is a single picture, and not a stack or a list of them."""
    flat = getattr(masks, "ndim", None) == 2
    return flat or isinstance(masks, str | PathLike) or hasattr(masks, "getexif")


def _of_box(box: Any) -> Detection:
    """From x, y, width and height, which need not be whole numbers."""
    try:
        x, y, width, height = map(float, box)
    except TypeError, ValueError:
        x = y = width = height = np.nan
    if not (abs(x) < 1e9 and abs(y) < 1e9 and 0 <= width < 1e9 and 0 <= height < 1e9):
        raise OptionError(
            f"boxes is a list with (x, y, width, height) in pixels for each; {box!r} is not that."
        )
    left, top = round(x), round(y)
    return Detection((left, top, round(x + width) - left, round(y + height) - top))


def _of_mask(mask: Any) -> Detection:
    """From a picture that is bright on one object."""
    if getattr(mask, "ndim", None) == 3 and len(mask) == 1:  # as networks give them
        mask = mask[0]
    values = read_mask(mask)
    rows, columns = (np.flatnonzero(values.any(axis=axes)) for axes in ((1, 2), (0, 2)))
    if not len(rows):
        return Detection((0, 0, 0, 0), values[:0, :0].copy(), values.shape[:2])
    window = slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)
    return _in_window(values[window].copy(), window, values.shape)


def read_mask(mask: Image) -> np.ndarray:
    """A mask as one channel whose largest value is 255, whether it came as 0 and 1 or otherwise."""
    pixels, alpha = images.read_bytes(mask)
    values = pixels.max(axis=2, keepdims=True) if alpha is None else alpha
    return (values * np.float32(255.5 / max(int(values.max()), 1))).astype(np.uint8)


def _of_labels(labels: np.ndarray) -> list[Detection]:
    """A detection for each number above 0 that a label picture holds, lowest first."""
    from scipy.ndimage import find_objects

    numbers = np.unique(labels[labels > 0])
    if (labels != labels[:, :, :1]).any() or (numbers.astype(float) % 1).any():
        raise OptionError(
            "A single picture given as masks holds a whole number for each object, and 0 between "
            "them. Give colours as such numbers, and put a soft mask in a list."
        )
    _check_count(len(numbers))
    ranks = np.searchsorted(numbers, labels[:, :, :1], "right")
    return [
        _in_window(np.uint8(255) * (ranks[window] == rank), window, labels.shape)
        for rank, window in enumerate(find_objects(ranks[:, :, 0]), 1)
    ]


def _in_window(mask: np.ndarray, window: tuple[slice, ...], shape: tuple[int, ...]) -> Detection:
    (rows, columns), (height, width, _) = window, mask.shape
    return Detection((int(columns.start), int(rows.start), width, height), mask, shape[:2])


def _check_count(count: int) -> None:
    if count > MOST_DETECTIONS:
        raise OptionError(
            f"A picture has {count:,} boxes or masks; the limit is {MOST_DETECTIONS:,}."
        )
