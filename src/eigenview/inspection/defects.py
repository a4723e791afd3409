"""From the scores of tiles to a map of anomalies, and the defects in it."""

from operator import attrgetter
from typing import Any

import cv2
import numpy as np

from eigenview.core.camera import TableCamera
from eigenview.core.compiled import compiled, f32, leaf
from eigenview.imaging.regions import clipped
from eigenview.imaging.scene import Picture
from eigenview.imaging.warps import composed, enlargement, from_corner
from eigenview.inspection.comparison import Comparison
from eigenview.inspection.tiles import STRIDE, TILE
from eigenview.recognition.findings import Defect, Findings, Length

_JOINED = 0.5  # pixels with this score belong to a defect that they touch,
_EDGE = 0.4  # and its edge lies where their difference falls to this share of its greatest
_GAP = np.ones((3, 3), np.uint8)  # pieces this near to each other are one defect


def findings_of(
    comparison: Comparison, picture: Picture, camera: TableCamera | None, least: Length | None
) -> Findings:
    """What a comparison shows, in the frame of its picture. Defects under ``least`` are erased."""
    (grids, window, counted, views, to_pixels, _), anomaly = comparison, comparison.anomaly
    to_frame, shape = from_corner(to_pixels, -picture.origin[0], -picture.origin[1]), picture.shape
    if anomaly <= 1:  # a good part is spared the work on every pixel
        cells = np.zeros(np.floor_divide(counted.shape, STRIDE), np.float32)
        for grid in grids:
            _spread_over(cells, grid.scores, grid.factor)
        return Findings(anomaly, (), cells, composed(to_frame, enlargement(STRIDE)))

    scores, differences = np.zeros((2, *counted.shape), np.float32)
    for grid in sorted(grids, key=attrgetter("factor")):
        _paint(scores, differences, window.pixels, counted, views, *grid)
    joined = cv2.dilate((scores > _JOINED).view(np.uint8), _GAP)
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(joined)
    defects = []
    for label in np.unique(labels[scores > 1]).tolist():
        left, top, width, height, _ = boxes[label].tolist()
        near = np.s_[top : top + height, left : left + width]
        own = labels[near] == label
        shown = differences[near] * (own & (scores[near] > _JOINED))
        points = np.argwhere(shown >= _EDGE * shown.max())[:, ::-1] + (left, top)
        defect, length = _measured(points, to_frame, shape, camera, scores[near][own].max())
        if least and length[least.in_mm] < least.value:
            scores[near][own] = 0
        else:
            defects.append(defect)
    defects.sort(key=lambda each: -each.score)
    return Findings(float(scores.max()), defects, scores, to_frame)


def _measured(
    points: np.ndarray,
    to_frame: np.ndarray,
    shape: tuple[int, int],
    camera: TableCamera | None,
    score: float,
) -> tuple[Defect, tuple[float, float]]:
    """The defect of some pixels of a window, and its length in pixels and in millimetres."""
    placed = (points @ to_frame[:, :2].T + to_frame[:, 2]).astype(np.float32)
    step = float(abs(np.linalg.det(to_frame[:, :2])) ** 0.5)
    low, high = np.floor(placed.min(axis=0) - step / 2), np.ceil(placed.max(axis=0) + step / 2)
    left, top, width, height = map(int, (*low, *(high - low + 1)))
    area, length = len(points) * step**2, 2 * cv2.minEnclosingCircle(placed)[1] + step
    size = camera.pixel_size(placed.mean(axis=0)) if camera else 0.0
    box = clipped((left, top, width, height), shape[::-1])
    return Defect(box, area, area * size**2 or None, float(score)), (length, length * size)


@compiled
def _spread_over(cells: np.ndarray, scores: np.ndarray, factor: int) -> None:
    """Raise each cell to the score of the tile whose middle it is nearest to."""
    rows, columns = scores.shape
    for y in range(cells.shape[0]):
        row = scores[min(max(2 * y + 1 - factor, 0) // (2 * factor), rows - 1)]
        for x in range(cells.shape[1]):
            score = row[min(max(2 * x + 1 - factor, 0) // (2 * factor), columns - 1)]
            cells[y, x] = max(cells[y, x], score)


@leaf
def _difference(pixel: np.ndarray, view: np.ndarray, x: int, y: int) -> float:
    """Between a pixel and that at ``x``, ``y`` of a view, which is kept as strips."""
    row, squares = min(y // STRIDE, len(view) - 1), f32(0)
    for c in range(len(pixel)):
        miss = f32(pixel[c]) - f32(view[row, (x * len(pixel) + c) * TILE + y - row * STRIDE])
        squares += miss * miss
    return np.sqrt(squares)


@leaf
def _smooth(plane: np.ndarray, reach: int, spare: np.ndarray) -> None:
    """Replace each value of a square by the mean of those within a reach, edges repeated."""
    side = len(plane)
    for source, target in ((plane, spare), (spare, plane)):
        for j in range(side):
            for i in range(side):
                total = f32(0)
                for k in range(i - reach, i + reach + 1):
                    total += source[j, min(max(k, 0), side - 1)]
                target[i, j] = total / f32(2 * reach + 1)


@compiled
def _paint(
    scores: np.ndarray,
    differences: np.ndarray,
    pixels: np.ndarray,
    counted: np.ndarray,
    views: np.ndarray,
    nearest: Any,
    tile_scores: np.ndarray,
    factor: int,
) -> None:
    """Give each tile's score to its pixel that differs most, and a share of it to the others."""
    (height, width), side = counted.shape, TILE * factor
    misses, spare = np.empty((side, side), np.float32), np.empty((side, side), np.float32)
    for row, column in np.ndindex(nearest.shape):
        best, score = nearest[row, column], tile_scores[row, column]
        top, left = row * STRIDE * factor, column * STRIDE * factor
        own = scores[top : top + side, left : left + side]
        # A large tile would only smear what smaller ones have found.
        if best.number < 0 or (factor > 1 and (score <= 1 or score <= own.max())):
            continue
        for j, i in np.ndindex(side, side):
            x = min(max(left + i + best.dx * factor, 0), width - 1)
            y = min(max(top + j + best.dy * factor, 0), height - 1)
            miss = _difference(pixels[top + j, left + i], views[best.number], x, y)
            misses[j, i] = (miss + f32(1e-3)) * (counted[top + j, left + i] >> 7)
        if factor > 1:  # it saw no thin line, such as an edge that is a little off
            _smooth(misses, factor, spare)
        worst = f32(misses.max()) + f32(1e-9)
        for j, i in np.ndindex(side, side):
            share = (misses[j, i] / worst) ** 2
            if score * share > own[j, i]:
                own[j, i], differences[top + j, left + i] = score * share, misses[j, i]
