"""What inspection is asked for, and what it finds."""

import re
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from eigenview.core.errors import OptionError, listed
from eigenview.core.records import Value
from eigenview.imaging.regions import Box
from eigenview.learning.cutting import require_extras
from eigenview.learning.record import Record
from eigenview.learning.settings import Settings

_LENGTH = re.compile(r"(\d+[.,]?\d*|[.,]\d+)\s*(mm|px|)")


class Length(NamedTuple):
    """A length in a picture: in pixels, or else in millimetres."""

    value: float
    in_mm: bool

    @classmethod
    def of(cls, name: str, given: object) -> Self:
        """From the value of an option: a number, or text such as "3px" or "0,5 mm"."""
        if not (parts := _LENGTH.fullmatch(str(given).strip().lower())):
            raise OptionError(f"{name} is a length such as 4 (pixels) or 0.5mm, not {given!r}.")
        return cls(float(parts[1].replace(",", ".")), parts[2] == "mm")


class Defect(NamedTuple):
    """One place where a part differs from the good ones.

    Attributes:
        box: ``(x, y, width, height)`` in the picture.
        area: In pixels,
        area_mm2: and in square millimetres on the table, if the camera is calibrated.
        score: Its anomaly, which is over 1.
    """

    box: Box
    area: float
    area_mm2: float | None
    score: float


class Findings(Value, frozen=True):
    """What inspection found in one region.

    Attributes:
        anomaly: The highest of the scores.
        defects: Worst first.
        scores: A small float32 picture of the anomalies,
        to_frame: and the affine map, 2 x 3, from its pixels to the frame's.
    """

    anomaly: float
    defects: Sequence[Defect]
    scores: np.ndarray
    to_frame: np.ndarray

    def in_frame(self, shape: tuple[int, int]) -> np.ndarray:
        """The scores, laid over a frame of this height and width."""
        import cv2

        return cv2.warpAffine(self.scores, self.to_frame, shape[::-1], flags=cv2.INTER_NEAREST)


def check_inspection(record: Record, settings: Settings, min_defect: Length | None) -> None:
    """Refuse an inspection that was asked for, if the model cannot do it."""
    require_extras(settings, "inspection could compare with.")
    if lacking := record.without_crops():
        raise OptionError(
            f"Inspection needs larger crops than the model kept of {listed(lacking)}. "
            "Learn that again."
        )
    if min_defect and min_defect.in_mm and not record.cell.camera:
        raise OptionError(
            "min_defect is in millimetres, but the camera is not calibrated. Give it in pixels, "
            "or use `eigenview calibrate`."
        )
