"""What recognition returns."""

from dataclasses import dataclass, field, fields
from typing import Any, Literal, NamedTuple

import numpy as np

from eigenview.files.html import card
from eigenview.imaging.regions import Outline
from eigenview.recognition.findings import Defect, Findings
from eigenview.recognition.reasons import Reason

Status = Literal["not_a_face", "unknown", "cut", "defective", "ambiguous", "ok"]


class Alternative(NamedTuple):
    """Another answer that fits about as well."""

    object: str
    parameters: dict[str, float]
    distance: float


@dataclass(frozen=True)
class Match:
    """One region of a picture, and what it was taken for. It cannot be changed.

    Attributes:
        status: The first that applies of "not_a_face", "unknown", "cut", "defective",
            "ambiguous" and "ok" (safe to act on).
        reason: Why it is not "ok", as a short code such as "no_backdrop"; otherwise None.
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
        visible: The share of the object that is in view. It is measured with ``occlusion=True``,
            and where parts overlap.
        period: After how many degrees it looks the same: 360, less if it is symmetric, 0 if it is
            round, and None if it was not learned turning.
        place: The position in millimetres on the table, if the camera is calibrated there.
        anomaly: With inspection, the worst local difference; 1 is the threshold. Otherwise None.
        defects: The places where inspection found a difference over that, worst first.
        normalised_distance: The distance over its threshold. Above the tolerance, it is "unknown".
    """

    status: Status
    reason: Reason | None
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
    anomaly: float | None
    defects: list[Defect]
    normalised_distance: float = field(repr=False, compare=False)
    _outline: Outline = field(repr=False, compare=False)
    _shape: tuple[int, int] = field(repr=False, compare=False)  # the picture's height and width
    _findings: Findings | None = field(repr=False, compare=False)

    @property
    def pose(self) -> float | None:
        """The turntable angle in degrees, or None if the object has no such axis."""
        return self.parameters.get("pose")

    @property
    def mask(self) -> np.ndarray:
        """The object's pixels, hidden ones too: booleans of the picture's height and width."""
        if self._outline.matte is not None:
            return self._in_picture(self._outline.matte)
        (x, y, width, height), mask = self.box, np.zeros(self._shape, bool)
        mask[y : y + height, x : x + width] = True
        return mask

    @property
    def hidden(self) -> np.ndarray:
        """Those of them that were judged hidden."""
        return self._in_picture(self._outline.hidden)

    @property
    def anomaly_map(self) -> np.ndarray | None:
        """With inspection, each pixel's anomaly: float32, of the picture's height and width."""
        return None if self._findings is None else self._findings.in_frame(self._shape)

    def _in_picture(self, matte: np.ndarray | None) -> np.ndarray:
        mask, left, top = np.zeros(self._shape, bool), self._outline.left, self._outline.top
        if matte is not None:
            height, width, _ = matte.shape
            mask[top : top + height, left : left + width] = matte[:, :, 0] > 127
        return mask

    def _repr_html_(self) -> str:
        rows = [(a, f"{v:.2f} ± {self.uncertainty[a]:.2f}") for a, v in self.parameters.items()]
        rows += [("nearest", self.nearest), ("confidence", f"{self.confidence:.1%}")]
        if self.anomaly is not None:
            rows.append(("anomaly", f"{self.anomaly:.2f}"))
        if self.reason:
            rows.insert(0, ("reason", self.reason))
        title = f"{self.status}: {self.object}" if self.object else self.status
        return card(title, [*rows, ("box", str(self.box))])

    def to_dict(self) -> dict[str, Any]:
        """The fields that its ``repr`` shows, and the pose, as values that JSON can hold."""
        values = {each.name: getattr(self, each.name) for each in fields(self) if each.repr}
        for name in ("alternatives", "defects"):
            values[name] = [each._asdict() for each in values[name]]
        return values | {"pose": self.pose}


def status_with_reason(match: Match) -> str:
    """For a label: the status, and the reason too where that says more."""
    plain = match.reason in (None, match.status)
    return match.status if plain else f"{match.status} ({match.reason})"
