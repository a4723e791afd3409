"""Where an object stood in its learned frames: where the turntable's axis met the table."""

from typing import NamedTuple, Self

import numpy as np

from eigenview.core.axes import Axis
from eigenview.core.manifold import Manifold
from eigenview.imaging.regions import Regions
from eigenview.learning.record import MARGIN

_FILLS = 0.88  # of its frame, in nearly every view, if each was cropped to the object
_STEADY = 0.03  # of the side; centres that leave a smooth orbit by more were not on one turntable
_NUDGE = 0.1  # along an axis, to find a slope


class Pivot(NamedTuple):
    """Where an appearance stood in its frames.

    Attributes:
        frame: Their width and height.
        pixel: Where the axis met the table; the middle of the views if no axis shows.
        offsets: For each sample, shape ``(samples, 1 + axes, 3)``: the way from the region's centre
            to that pixel, over its side, and that side; then their slopes. None if no axis shows.
    """

    frame: tuple[int, int]
    pixel: tuple[float, float]
    offsets: np.ndarray | None = None

    @classmethod
    def of(
        cls, regions: Regions, axes: tuple[Axis, ...], places: np.ndarray, samples: np.ndarray
    ) -> Self | None:
        """From the stored views, unless they show no one frame. ``axes`` are those that vary."""
        frames, centres, sides = (regions.geometry[name] for name in ("frame", "centre", "side"))
        spans = np.max(regions.geometry["box"][:, 2:] / frames, axis=1)
        if np.ptp(frames, axis=0).any() or np.quantile(spans, 0.25) > _FILLS:
            return None
        framed = cls(tuple(frames[0].tolist()), tuple(centres.mean(axis=0).tolist()))
        names = [axis.name for axis in axes]
        if names[:1] != ["pose"] or not axes[0].loop or "rotation" in names or len(places) < 6:
            return framed
        harmonics = np.arange(min(4, len(np.unique(places[:, 0])) // 4 + 1))
        waves = np.exp(1j * np.radians(places[:, :1]) * harmonics)
        terms = np.hstack([waves.real, waves.imag])
        orbit = np.linalg.lstsq(terms, centres)[0]
        if np.abs(terms @ orbit - centres).mean() > _STEADY * sides.mean():
            return framed
        pixel = float(orbit[0, 0]), _foot(regions)
        values = np.column_stack([(pixel - centres) / sides[:, None], sides])
        curve, steps = Manifold.fit(axes, places, values), np.eye(len(axes)) * _NUDGE
        at = curve.at(samples).astype(float)
        slopes = [(curve.at(samples + step) - at) / _NUDGE for step in steps]
        return cls(framed.frame, pixel, np.stack([at, *slopes], axis=1))


def _foot(regions: Regions) -> float:
    """The row where the axis meets the table.

    Over a turn, the mean reach of the base in any direction is that of a circle round the axis,
    which appears as an ellipse. So that is fitted to the mean reach of the outline, downwards and
    to either side, as far round as the base is what shows. A rounded underside passes for a base.
    """
    regions = regions.take(slice(None, None, 1 + len(regions.patches) // 72)).trimmed(MARGIN)
    mattes, geometry = regions.patches[:, -1] / np.float32(255), regions.geometry
    size, pixel = mattes.shape[1], geometry["side"][:, None] / mattes.shape[1]
    steps, angles = np.arange(size) - (size - 1) / 2, np.radians(np.linspace(-75, 75, 31))
    # The outline's lowest point in each column, to a part of a pixel.
    last = size - 1 - np.argmax(mattes[:, ::-1] > 0.5, axis=1)
    below = np.minimum(last[:, None] + [[0], [1]], size - 1)
    bottoms = steps[last] - 0.5 + np.take_along_axis(mattes, below, 1).sum(axis=1)
    bottoms[mattes.max(axis=1) <= 0.5] = -10 * size
    reaches = np.max(steps[:, None] * np.sin(angles) + bottoms[:, :, None] * np.cos(angles), axis=1)
    reach = np.mean(pixel * reaches + geometry["centre"][:, 1:] * np.cos(angles), axis=0)
    reach = (reach + reach[::-1]) / 2

    for widest in (75, 60, 45):
        used = np.abs(angles) < np.radians(widest + 1)
        sin, cos, fits = np.sin(angles[used]), np.cos(angles[used]), []
        for flatness in np.linspace(0, 1, 51):
            terms = np.column_stack([cos, np.hypot(sin, flatness * cos)])
            row_and_radius = np.linalg.solve(terms.T @ terms, terms.T @ reach[used])
            fits.append((np.std(terms @ row_and_radius - reach[used]), row_and_radius[0]))
        miss, row = min(fits)
        if miss < 0.03 * pixel.mean():
            break
    return float(row)
