"""A template at every resolution of its search, from the coarse *probe* to its own pixels."""

from itertools import product
from math import ceil, sqrt
from typing import NamedTuple

import cv2
import numpy as np

from eigenview.imaging.registration.align import (
    ANGLE,
    FREEDOMS,
    SCALE,
    SHEAR,
    STRETCH,
    Pattern,
    warp_of,
)
from eigenview.imaging.registration.pyramid import Layer, Pyramid
from eigenview.imaging.registration.sweep import Bank
from eigenview.templates.ranges import stops

BLUR = 0.75  # of each stage, in its own cells

_PROBE_CELLS = 200  # to the whole template, of which about half are clear of its edge
_COVER = 0.995  # nearer its edge than this, the surroundings would glare into a faint template
_CLEAR = 0.28  # of the template must be that far from its edge
_PROBE_REACH = 18  # cells; of a longer template, the probe is one part
_LOSS = 0.05  # of correlation, half way between two steps of the sweep
_FAINTEST = 0.025  # of the template's contrast; less than this in a probe would drown in noise
_FINER = 3.0  # from one stage to the next, at most
_MOST_POINTS = 250_000


class Stages(NamedTuple):
    """What a search needs of a template.

    Attributes:
        patterns: Coarse to fine. The first is the probe.
        bank: The probe at each angle and skew, in sectors of the turn.
        entries: The freedoms of the template that each entry shows, from the bank's corner.
        scale_step: Between the logarithms of the scales to sweep.
    """

    patterns: list[Pattern]
    bank: Bank
    entries: np.ndarray
    scale_step: float


class _Soft:
    """A masked template at any blur. What lies outside the mask does not leak in."""

    def __init__(self, values: np.ndarray, mask: np.ndarray) -> None:
        self.shape, self.area = mask.shape, int(mask.sum())
        self.contrast = float(values[mask].std())
        self._pad = 4 + min(mask.shape) // 4
        padding = [(self._pad, self._pad)] * 2
        self._values, self._mask = (
            Pyramid(np.pad(each.astype(np.float32), padding)) for each in (values * mask, mask)
        )

    def layers(self, cell: float) -> tuple[Layer, Layer]:
        """The values, and how much of each one's blur lies within the mask."""
        values, cover = (each.blurred(BLUR * cell) for each in (self._values, self._mask))
        top, left = (-self._pad - (side - 1) / 2 for side in self.shape)
        cover = cover._replace(left=left, top=top)
        return cover._replace(pixels=values.pixels / (cover.pixels + np.float32(1e-6))), cover

    def grid(self, cell: float) -> tuple[np.ndarray, np.ndarray]:
        """Values of x and of y, ``cell`` apart, that span the template."""
        ys, xs = (np.arange(count := ceil(side / cell)) - (count - 1) / 2 for side in self.shape)
        return xs * cell, ys * cell


class _Stage(NamedTuple):
    values: Layer
    cover: Layer
    least_cover: float
    centre: np.ndarray
    pattern: Pattern


def _points(xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
    points = np.empty((2, len(ys), len(xs)), np.float32)
    points[0], points[1] = xs, ys[:, None]
    return points.reshape(2, -1)


def _stage(
    soft: _Soft, cell: float, cover: float, reach: float, centre: np.ndarray | None = None
) -> _Stage:
    """The template in cells of this size, where ``cover`` is met, within ``reach`` of a centre."""
    values, covers = soft.layers(cell)
    xs, ys = soft.grid(cell)
    points = _points(xs, ys)
    covered = covers.sampled(np.eye(2, 3), points).reshape(len(ys), len(xs))
    # A thin template has little that is clear of its edge.
    if np.count_nonzero(covered >= cover) * cell**2 < _CLEAR * soft.area:
        cover = float(
            np.sort(covered, None)[-min(ceil(_CLEAR * soft.area / cell**2), covered.size)]
        )
    kept = covered >= cover
    if centre is None:
        inside = points[:, kept.ravel()]
        centre = (inside.min(axis=1) + inside.max(axis=1)) / 2
        if np.hypot(*(inside - centre[:, None])).max() > reach:
            sampled = values.sampled(np.eye(2, 3), points).reshape(kept.shape)
            centre = points[:, _liveliest(sampled, kept, reach / cell)]
    if np.isfinite(reach):
        kept &= np.hypot(xs - centre[0], ys[:, None] - centre[1]) <= reach
    return _Stage(values, covers, cover, centre, Pattern.of(values, xs, ys, kept, cell))


def _liveliest(values: np.ndarray, kept: np.ndarray, reach: float) -> int:
    """The point round which the template changes most in its least changing direction."""
    dx, dy = (cv2.Sobel(values, -1, *order) * kept for order in ((1, 0), (0, 1)))
    window = (2 * int(0.7 * reach) + 1,) * 2
    xx, xy, yy = (
        cv2.boxFilter(each, -1, window, borderType=cv2.BORDER_CONSTANT)
        for each in (dx * dx, dx * dy, dy * dy)
    )
    return int(np.argmax(np.where(kept, xx + yy - 0.9 * np.hypot(xx - yy, 2 * xy), -1)))


def _probe(soft: _Soft) -> _Stage:
    """The coarsest stage that still shows the template."""
    cell = max(1.0, sqrt(soft.area / _PROBE_CELLS))
    while True:
        stage = _stage(soft, cell, _COVER, _PROBE_REACH * cell)
        shows = stage.pattern.contrast > _FAINTEST * soft.contrast and stage.least_cover == _COVER
        if shows or cell == 1:
            return stage
        cell = max(1.0, cell / 1.2)


def prepare(values: np.ndarray, mask: np.ndarray, limits: np.ndarray) -> Stages:
    """The stages of a template of one channel, for a search within ``limits``."""
    soft = _Soft(values, mask)
    probe = _probe(soft)
    cell, finest = probe.pattern.cell, max(1.0, sqrt(soft.area / _MOST_POINTS))
    patterns, reach = [probe.pattern], _PROBE_REACH * cell
    # A probe that is only a part grows to the whole before it is refined.
    while reach < np.hypot(*np.abs(probe.centre) + np.divide(mask.shape[::-1], 2)):
        reach *= _FINER
        patterns.append(_stage(soft, cell, probe.least_cover, reach, probe.centre).pattern)
    steps = max(len(patterns) == 1, ceil(np.log(cell / finest) / np.log(_FINER)))
    for finer in np.geomspace(cell, finest, steps + 1)[1:].tolist():
        patterns.append(_stage(soft, finer, _COVER, np.inf, probe.centre).pattern)
    return Stages(patterns, *_bank(probe, limits))


def _bank(probe: _Stage, limits: np.ndarray) -> tuple[Bank, np.ndarray, float]:
    cell, own = probe.pattern.cell, probe.pattern.points - probe.centre[:, None]
    radius = float(np.hypot(*own).max()) + cell / 2
    step = 2 * sqrt(_LOSS / (probe.pattern.stiffness(probe.centre)[[ANGLE, SCALE]].max() + 1e-9))
    step = float(np.clip(step, 0.9 * cell / radius, 1.7 * cell / radius))
    angles = stops(limits[ANGLE], step)
    shapes = list(
        product(
            *(stops(each, max(1.5 * step, np.ptp(each) / 5)) for each in limits[[SHEAR, STRETCH]])
        )
    )
    entries = np.zeros((len(angles) * len(shapes), FREEDOMS))
    entries[:, [ANGLE, SHEAR, STRETCH]] = [(a, *shape) for a in angles for shape in shapes]

    half = ceil(radius / cell * (1 + np.abs(shapes).sum(axis=1).max() / 2))
    offsets = np.arange(-half, half + 1) * cell
    turns = np.array([warp_of(each)[:, :2] for each in entries])
    points = np.moveaxis(np.linalg.inv(turns) @ _points(offsets, offsets), 1, 0).reshape(2, -1)
    shift = np.column_stack([np.eye(2), probe.centre])
    points = points.astype(np.float32)
    masks = (probe.cover.sampled(shift, points)[0] >= probe.least_cover) & (
        np.hypot(*points) <= radius
    )
    shape = (len(entries), len(offsets), len(offsets))
    values = probe.values.sampled(shift, points).reshape(shape)[:, None]
    entries[:, :2] = half * cell - turns @ probe.centre

    # Each sector keeps its own peaks: blurred, many templates look alike from both ends.
    sectors = max(1, round(np.ptp(angles) / (np.pi / 3)))
    groups = np.linspace(0, len(angles), sectors + 1).astype(int) * len(shapes)
    return Bank.of(values, masks.reshape(shape), groups), entries, step
