"""Fine alignment: move a pattern over a picture until they correlate best.

This is Gauss-Newton in its inverse compositional form (Baker and Matthews, 2004). The slopes
come from the pattern, so they are worked out once and the picture's noise cannot bias them.
"""

from typing import NamedTuple, Self

import numpy as np

from eigenview.core.compiled import compiled, f32, inner, leaf, u64
from eigenview.core.linear import dot, solve
from eigenview.imaging.registration.pyramid import Layer, sample

# The freedoms of a pattern make the vector that is solved for, and these are its axes. A pattern is
# stretched, sheared, scaled, turned and then moved.
X, Y = 0, 1
ANGLE = 2  # radians, counter-clockwise as displayed
SCALE = 3  # its logarithm
SHEAR = 4  # the tangent of the skew
STRETCH = 5  # the logarithm of width over height
FREEDOMS = 6

PLACEMENT = np.dtype(
    [
        ("freedoms", "f8", FREEDOMS),
        ("score", "f8"),  # the normalised cross-correlation
        ("detail", "f8"),  # the same, of the slopes, with faint ones counting nearly as much
    ],
    align=True,
)

_MOST_STEPS = 12


class Pattern(NamedTuple):
    """Samples of a blurred template, ready to be aligned."""

    points: np.ndarray  # (2, n) x and y from the template's centre
    rows: np.ndarray  # (7, channels * n) the values, of length 1, then their six affine slopes
    hessian: np.ndarray  # (6, 6)
    neighbours: np.ndarray  # (2, n) the next point across and down, or the point itself
    cell: float  # between the points
    contrast: float  # the standard deviation of the values as they came
    roughness: float  # its curvature over its slope, from point to point: about 0.8 in a photograph

    @classmethod
    def of(
        cls, layer: Layer, xs: np.ndarray, ys: np.ndarray, kept: np.ndarray, cell: float
    ) -> Self:
        """The ``kept`` nodes of a grid over a layer, whose origin is the template's centre."""
        return cls(*_described(layer, xs, ys, kept, cell))

    def stiffness(self, about: np.ndarray) -> np.ndarray:
        """For each freedom, the correlation that a small error costs, over that error squared.

        Turning and scaling are ``about`` this point of the template.
        """
        slopes = _slopes(np.zeros(FREEDOMS))
        slopes[[0, 3]] -= about[0] * slopes[[1, 4]] + about[1] * slopes[[2, 5]]
        return np.einsum("ij,ik,kj->j", slopes, self.hessian, slopes) / 2


@leaf
def _centre(values: np.ndarray) -> None:
    total = 0.0
    for i in range(len(values)):
        total += values[i]
    mean = f32(total / len(values))
    for i in range(len(values)):
        values[i] -= mean


@compiled
def _described(
    layer: Layer, xs: np.ndarray, ys: np.ndarray, kept: np.ndarray, cell: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, float, float, float]:
    count, channels = 0, layer.pixels.shape[2]
    for flag in kept.ravel():
        count += flag
    points, neighbours = np.empty((2, count), np.float32), np.empty((2, count), np.uint32)
    above, i = np.empty(len(xs), np.uint32), 0
    for y in range(len(ys)):
        for x in range(len(xs)):
            if kept[y, x]:
                points[0, i], points[1, i] = xs[x], ys[y]
                neighbours[0, i] = i + (x + 1 < len(xs) and kept[y, x + 1])
                neighbours[1, i] = i
                if y and kept[y - 1, x]:
                    neighbours[1, above[x]] = i
                above[x] = i
                i += 1

    planes, warp = np.empty((7, channels, count), np.float32), np.zeros((2, 3))
    warp[0, 0] = warp[1, 1] = 1
    sample(layer, warp, points, planes[0])
    reach = max(cell / 2, layer.spacing)
    for axis in range(2):
        slope, by_x, by_y = planes[1 + 3 * axis], planes[2 + 3 * axis], planes[3 + 3 * axis]
        warp[axis, 2] = reach
        sample(layer, warp, points, by_x)
        warp[axis, 2] = -reach
        sample(layer, warp, points, by_y)
        warp[axis, 2] = 0
        for c in range(channels):
            for i in range(count):
                slope[c, i] = (by_x[c, i] - by_y[c, i]) * f32(0.5 / reach)
                by_x[c, i], by_y[c, i] = slope[c, i] * points[0, i], slope[c, i] * points[1, i]

    # What a change of gain or offset could explain is no evidence of a shift.
    rows, hessian = planes.reshape(7, channels * count), np.empty((6, 6))
    _centre(rows[0])
    length = np.sqrt(dot(rows[0], rows[0])) + 1e-12
    for k in range(7):
        _centre(rows[k])
        along = dot(rows[k], rows[0]) if k else f32(0)
        for i in range(rows.shape[1]):
            rows[k, i] = (rows[k, i] - along * rows[0, i]) * f32(1 / length)
        for j in range(1, k + 1):
            hessian[k - 1, j - 1] = hessian[j - 1, k - 1] = dot(rows[k], rows[j])
    contrast, roughness = length / np.sqrt(rows.shape[1]), _roughness(planes[0], neighbours)
    return points, rows, hessian, neighbours, cell, contrast, roughness


@leaf
def _mean_step(values: np.ndarray, nexts: np.ndarray) -> float:
    """The mean change from a point to the next. An even slope is only a change of light."""
    total, count = f32(0), f32(1e-9)
    for i in range(len(values)):
        total, count = total + values[u64(nexts[i])] - values[i], count + f32(nexts[i] != i)
    return total / count


@inner
def _roughness(planes: np.ndarray, neighbours: np.ndarray) -> float:
    curvature, slope = f32(0), f32(1e-20)
    for c in range(len(planes)):
        for axis in range(2):
            values, nexts = planes[c], neighbours[axis]
            even = _mean_step(values, nexts)
            for i in range(len(values)):
                j = nexts[i]
                if j != i and nexts[j] != j:
                    curvature += abs(values[nexts[j]] - 2 * values[j] + values[i])
                    slope += abs(values[j] - values[i] - even)
    return curvature / slope


@compiled
def warp_of(freedoms: np.ndarray) -> np.ndarray:
    """The 2 x 3 matrix that takes a template's points, from its centre, into the picture."""
    cos, sin = np.cos(freedoms[ANGLE]), np.sin(freedoms[ANGLE])
    wide = np.exp(freedoms[SCALE] + freedoms[STRETCH] / 2)
    tall = np.exp(freedoms[SCALE] - freedoms[STRETCH] / 2)
    warp = np.empty((2, 3))
    warp[0, 0], warp[0, 1] = cos * wide, (cos * freedoms[SHEAR] + sin) * tall
    warp[1, 0], warp[1, 1] = -sin * wide, (cos - sin * freedoms[SHEAR]) * tall
    warp[0, 2], warp[1, 2] = freedoms[X], freedoms[Y]
    return warp


def placed(points: np.ndarray, freedoms: np.ndarray) -> np.ndarray:
    """Where some freedoms put points of the template, an (x, y) row each."""
    warp = warp_of(freedoms)
    return points @ warp[:, :2].T + warp[:, 2]


@compiled
def _slopes(freedoms: np.ndarray) -> np.ndarray:
    """How each freedom (a column) changes the six affine terms, in the template's own frame."""
    warp, shear, ratio = warp_of(freedoms), freedoms[SHEAR], np.exp(freedoms[STRETCH])
    area = np.exp(2 * freedoms[SCALE])
    slopes = np.zeros((6, FREEDOMS))
    slopes[0, X], slopes[0, Y] = warp[1, 1] / area, -warp[0, 1] / area
    slopes[3, X], slopes[3, Y] = -warp[1, 0] / area, warp[0, 0] / area
    slopes[1, ANGLE], slopes[2, ANGLE] = shear, (1 + shear * shear) / ratio
    slopes[4, ANGLE], slopes[5, ANGLE] = -ratio, -shear
    slopes[1, SCALE] = slopes[5, SCALE] = 1
    slopes[2, SHEAR] = 1 / ratio
    slopes[1, STRETCH], slopes[5, STRETCH] = 0.5, -0.5
    return slopes


@inner
def _step(pattern: Pattern, pulls: np.ndarray, freedoms: np.ndarray, limits: np.ndarray) -> float:
    """Move the freedoms within their limits. Returns the correlation that this should gain."""
    slopes, system = _slopes(freedoms), np.zeros((FREEDOMS, FREEDOMS + 1))
    for a in range(FREEDOMS):
        for i in range(6):
            if slopes[i, a]:
                system[a, -1] -= slopes[i, a] * pulls[i]
                for j in range(6):
                    for b in range(FREEDOMS):
                        system[a, b] += slopes[i, a] * pattern.hessian[i, j] * slopes[j, b]
    # A little damping keeps a straight edge from sliding along itself, and a disc from spinning.
    shifts = system[X, X] + system[Y, Y]
    for a in range(FREEDOMS):
        size = shifts if a <= Y else shifts * pattern.points.shape[1] * pattern.cell**2 / 12
        system[a, a] += 3e-4 * size + 1e-12
        if freedoms[a] == limits[a, 1 if system[a, -1] > 0 else 0]:
            system[a, a] = 1e30
    pulled, gain = system[:, -1].copy(), 0.0
    solve(system)
    for a in range(FREEDOMS):
        gain += pulled[a] * system[a, -1] / 2
        freedoms[a] = min(max(freedoms[a] + system[a, -1], limits[a, 0]), limits[a, 1])
    return gain


@inner
def _detail(pattern: Pattern, seen: np.ndarray) -> float:
    """How well the slopes agree. ``seen`` is scaled as the pattern's own values are."""
    own = pattern.rows[0].reshape(seen.shape)
    sums = np.zeros((3, seen.shape[1]), np.float32)
    typical = f32(1e-20)
    for c in range(len(seen)):
        for axis in range(2):
            nexts = pattern.neighbours[axis]
            our_step, their_step = _mean_step(own[c], nexts), _mean_step(seen[c], nexts)
            for i in range(seen.shape[1]):
                j, counts = u64(nexts[i]), f32(nexts[i] != i)
                ours = own[c, j] - own[c, i] - our_step * counts
                theirs = seen[c, j] - seen[c, i] - their_step * counts
                sums[0, i] += ours * theirs
                sums[1, i] += ours * ours
                sums[2, i] += theirs * theirs
    for i in range(seen.shape[1]):
        typical += np.sqrt(sums[1, i])
    faint = f32(typical / seen.shape[1]) ** 2  # slopes below the typical one count for less
    both = ours = theirs = f32(0)
    for i in range(seen.shape[1]):
        weight = f32(1) / (sums[1, i] + sums[2, i] + faint + f32(1e-30))
        both += weight * sums[0, i]
        ours, theirs = ours + weight * sums[1, i], theirs + weight * sums[2, i]
    return both / np.sqrt(ours * theirs + 1e-20)


@compiled
def align(
    pattern: Pattern, layer: Layer, placements: np.ndarray, limits: np.ndarray, settled: float
) -> None:
    """Improve some ``PLACEMENT`` records in place, and write their scores and details.

    ``limits`` has the lowest and highest value of each freedom. The search ends when a step
    would close less than the share ``settled`` of what the score lacks of 1.
    """
    seen = np.empty((layer.pixels.shape[2], pattern.points.shape[1]), np.float32)
    flat, pulls, trial = seen.reshape(-1), np.empty(6), np.empty(FREEDOMS)
    for n in range(len(placements)):
        placement, best = placements[n], -np.inf
        for a in range(FREEDOMS):
            trial[a] = placement.freedoms[a]
        for _ in range(_MOST_STEPS):
            sample(layer, warp_of(trial), pattern.points, seen)
            _centre(flat)
            gain = f32(1 / np.sqrt(dot(flat, flat) + 1e-6 * len(flat)))
            for i in range(len(flat)):
                flat[i] *= gain
            score = dot(flat, pattern.rows[0])
            if score < best - 0.02 * (1 - best):
                break
            best = placement.score = score
            for a in range(FREEDOMS):
                placement.freedoms[a] = trial[a]
            for k in range(6):
                pulls[k] = dot(flat, pattern.rows[k + 1])
            if _step(pattern, pulls, trial, limits) < settled * (1.0001 - score):
                for a in range(FREEDOMS):
                    placement.freedoms[a] = trial[a]
                break
        placement.detail = _detail(pattern, seen)
