"""What a search returns."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

import cv2
import numpy as np


@dataclass(frozen=True, slots=True)
class Hit:
    """One instance of a template. It was stretched, skewed, scaled, turned and then moved.

    Attributes:
        x, y: Where the template's centre lands. Pixel centres are at whole numbers.
        angle: Degrees, counter-clockwise as displayed.
        scale: Its size in the image over its own.
        score: The normalised cross-correlation of the two, lightly blurred against noise.
        skew: Degrees by which its vertical lines lean: positive moves its lower edge right.
        stretch: Its width over its height, against the template's. 1 unless skews were searched.
        corners: Where its top left, top right, bottom right and bottom left corners land.
    """

    x: float
    y: float
    angle: float
    scale: float
    score: float
    skew: float
    stretch: float
    corners: tuple[tuple[float, float], ...]

    def to_dict(self) -> dict[str, Any]:
        """Every field, as values that JSON can hold."""
        return asdict(self)


def apart(outlines: Iterable[np.ndarray], overlap: float) -> list[int]:
    """Which convex outlines to keep: those that no earlier kept one covers by more than a share."""
    kept: dict[int, np.ndarray] = {}
    boxes = np.empty((0, 2, 2))
    for i, points in enumerate(outlines):
        outline, box = points.astype(np.float32), np.array([points.min(0), points.max(0)])
        near = np.all((boxes[:, 0] < box[1]) & (boxes[:, 1] > box[0]), axis=1)
        others = [other for other, close in zip(kept.values(), near, strict=True) if close]
        if all(_shared(outline, other) <= overlap for other in others):
            kept[i], boxes = outline, np.concatenate([boxes, box[None]])
    return list(kept)


def _shared(first: np.ndarray, second: np.ndarray) -> float:
    # OpenCV's intersection is unreliable where edges nearly coincide, as those of twin hits do.
    centre = first.mean(axis=0)
    first, second = (first - centre) * np.float32(0.99), second - centre
    common = cv2.intersectConvexConvex(first, second)[0]
    return common / max(min(cv2.contourArea(first), cv2.contourArea(second)), 1e-9)
