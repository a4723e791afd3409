"""What recognition returns."""

from dataclasses import dataclass, field, fields
from typing import Any, Literal, NamedTuple

import numpy as np

Status = Literal["not_a_face", "unknown", "cut", "ambiguous", "ok"]


class Alternative(NamedTuple):
    """Another answer that fits about as well."""

    object: str
    parameters: dict[str, float]
    distance: float


@dataclass(slots=True)
class Match:
    """One region of a picture, and what it was taken for.

    Attributes:
        status: The first that applies of "not_a_face", "unknown", "cut", "ambiguous" and "ok"
            (safe to act on).
        object: The name whenever it is sure, even if the pose is not; otherwise None.
        nearest: The closest learned name, even for a stranger. The fields below describe it.
        parameters: The value on each axis, such as ``{"pose": 123.4, "light": -15.2}``.
        uncertainty: For each axis, the half-width of a 90% interval.
        confidence: The probability that ``nearest`` is right.
        distance: From the manifold of ``nearest``: 0 for a learned view, and at most 2.
        alternatives: Other objects or far-off poses that fit about as well, best first.
        box: ``(x, y, width, height)`` in the picture.
        position: ``(x, y)`` where the turntable's axis meets the table, carried with the object.
            If the learned views show no axis, the region's centre.
        scale: The region's size over the learned one at that pose.
        stance: Which way the object lies, if stances were learned.
        visible: The share of the object that is in view. Only ``occlusion=True`` measures it.
        period: After how many degrees it looks the same: 360, less if it is symmetric, 0 if it is
            round, and None if it was not learned turning.
        place: The position in millimetres on the table, if the camera is calibrated.
    """

    status: Status
    object: str | None
    nearest: str
    parameters: dict[str, float]
    uncertainty: dict[str, float]
    confidence: float
    distance: float
    alternatives: list[Alternative]
    box: tuple[int, int, int, int]
    position: tuple[float, float]
    scale: float
    stance: str | None
    visible: float
    period: float | None
    place: tuple[float, float] | None
    _strangeness: float = field(repr=False, compare=False)  # the distance over its threshold
    # The frame's (height, width), and a matte with its left and top; no matte means all of the box.
    # A second plane of the matte marks what is hidden.
    _outline: tuple[tuple[int, int], np.ndarray | None, int, int] = field(repr=False, compare=False)

    @property
    def pose(self) -> float | None:
        """The turntable angle in degrees, or None if the object has no such axis."""
        return self.parameters.get("pose")

    @property
    def mask(self) -> np.ndarray:
        """The object's pixels, hidden ones too: booleans of the picture's height and width."""
        return self._plane(0)

    @property
    def hidden(self) -> np.ndarray:
        """Those of them that were judged hidden."""
        return self._plane(1)

    def _plane(self, which: int) -> np.ndarray:
        shape, matte, left, top = self._outline
        mask = np.zeros(shape, bool)
        if matte is None:
            x, y, width, height = self.box
            mask[y : y + height, x : x + width] = which == 0
        elif which < matte.shape[2]:
            height, width, _ = matte.shape
            mask[top : top + height, left : left + width] = matte[:, :, which] > 127
        return mask

    def _repr_html_(self) -> str:
        from eigenview.reporting.notebook import of_match

        return of_match(self)

    def to_dict(self) -> dict[str, Any]:
        """Every field but the mask, as values that JSON can hold."""
        values = {each.name: getattr(self, each.name) for each in fields(self) if each.repr}
        alternatives = [each._asdict() for each in self.alternatives]
        return values | {"pose": self.pose, "alternatives": alternatives}
