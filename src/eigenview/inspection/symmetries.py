"""The symmetry of flat parts: a turn after which inspection finds no defect.

The views' vectors take the grain of a surface, or a shadow, for a mark. Every washer has another.
"""

from collections.abc import Iterator, Sequence
from math import gcd

import numpy as np

from eigenview.core.axes import TURN
from eigenview.imaging.variants import rotated
from eigenview.imaging.warps import turn
from eigenview.inspection.good_views import GoodViews
from eigenview.inspection.template import Play
from eigenview.inspection.variation import VariationModel
from eigenview.learning.adjustments import ROUND
from eigenview.learning.record import Record
from eigenview.learning.settings import Settings
from eigenview.learning.training import StanceViews

_HIGHEST_ORDER = 60
_ANY_ANGLES = (37.3, 101.7, 222.5)  # no order repeats at all of these
_MOST_MOVED = 0.25  # of a matte; a turn that moves more of it needs no closer look
_NO_MARK = 0.8  # an anomaly; the rendered nuts and washers stay under it


def with_symmetries(record: Record, settings: Settings) -> Record:
    """A record that declares the symmetries of its flat parts, where the user has not."""
    orders: dict[str, int] = {}
    for key, views in record.stances().items():
        if key.object not in record.cell.symmetries:
            order = _order(record.take(range(views.start, views.stop)), settings)
            orders[key.object] = gcd(order, orders.get(key.object, ROUND))
    return record.with_symmetries({name: n for name, n in orders.items() if n != 1})


def _order(stance: Record, settings: Settings) -> int:
    axes = StanceViews.of(stance, slice(None), rotations=False).varying
    turns = settings.rotations or any(axis.loop for axis in axes)
    if not turns or {axis.name for axis in axes} - {"rotation"} or stance.without_crops():
        return 1
    model = None
    for order, angles in _likely(stance):
        model = model or VariationModel(GoodViews(stance, axes, fixed=True), memory=0)
        if all(_anomaly(model, angle) < _NO_MARK for angle in angles):
            return order
    return 1


def _likely(stance: Record) -> Iterator[tuple[int, Sequence[float]]]:
    """The orders that the outline allows, highest first, and the angles that test each."""
    first = stance.regions.take(slice(1))
    matte = first.patches[0, -1].astype(float)
    for order in (ROUND, *range(_HIGHEST_ORDER, 1, -1)):
        angles = (TURN / order, TURN * (order // 2) / order) if order else _ANY_ANGLES
        moved = np.abs(rotated(first, np.array([angles])).patches[:, -1] - matte).sum(axis=(1, 2))
        if moved.max() < 2 * _MOST_MOVED * matte.sum():
            # One step of a high order is too small to show, so all of them are tried.
            yield order, [TURN * k / order for k in range(order // 2, 0, -1)] or _ANY_ANGLES


def _anomaly(model: VariationModel, angle: float) -> float:
    shot = model.views.shot(0, model.views.places[0][0])
    to_pixels = np.column_stack([shot.to_pixels[:, :2] @ turn(angle), shot.to_pixels[:, 2]])
    return model.compare(0, shot._replace(to_pixels=to_pixels), Play(angle=0)).anomaly
