"""The continuous search for the point of a manifold that is nearest to a vector of length 1.

A *chart* is a manifold and its eigenspace, packed for compiled code. Its coordinates are not
centred: the part of the mean that lies outside the space is one more axis. A point's length is
then its vector's length, and the distance off the space follows by Pythagoras.
"""

from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from eigenview.core.axes import MOST_AXES, Axis
from eigenview.core.compiled import compiled, f32, i32, i64, inner, leaf, u64
from eigenview.core.eigenspace import Eigenspace
from eigenview.core.manifold import Manifold, padded
from eigenview.core.spline import Spline, evaluate

# The columns of a fit.
DISTANCE = 0  # to the manifold, within the space and off it
SAMPLE = 1  # the sample that the search started from
PLACE = 2  # three: where along each axis
LOOSENESS = 5  # three: how far along each axis a unit of distance can move the fit
OVERRUN = 8  # three: how far past an open end the fit would go
CHANCE = 11  # the part of the squared distance that another shot would change
FIT_COLUMNS = 12

MOST_FITS = 4  # places reported for one manifold
RIVAL = 1.5  # fits further away than this many times the best are of no interest
JITTER = 0.006  # no two shots agree better than this, so smaller distances say nothing

# Vectors and basis rows have length 1. As 16-bit integers their products cannot overflow
# 32 bits, and there is half as much to fetch from memory.
_ONE = 32767
_LOW, _HIGH, _PERIOD, _FAR = range(4)
_FAR_ANGLE = 25.0  # degrees between two poses that count as different answers
_NO_SPLINE = Spline(
    np.zeros((MOST_AXES, 2)), np.zeros(MOST_AXES, np.int64), np.zeros((0,) * 4, np.float32)
)


class Frame(NamedTuple):
    """An eigenspace's uncentred coordinates, padded with zeros to a multiple of eight."""

    basis: np.ndarray  # (coordinates, length) int16
    origin: np.ndarray  # (coordinates,) where the mean lies

    @classmethod
    @lru_cache(maxsize=1)  # without object spaces, every trial asks for the universal one
    def of(cls, space: Eigenspace) -> Self:
        """The frame of an eigenspace of vectors of length 1."""
        inside = space.basis @ space.mean
        rest = space.mean - inside @ space.basis
        height = np.linalg.norm(rest)
        basis = np.zeros((space.dimensions // 8 * 8 + 8, len(space.mean)), np.int16)
        basis[: space.dimensions] = np.rint(space.basis * _ONE)
        if height > 1e-4:
            basis[space.dimensions] = np.rint(rest * (_ONE / height))
        origin = np.zeros(len(basis), np.float32)
        origin[: space.dimensions + 1] = *inside, height
        return cls(basis, origin)

    def lift(self, points: np.ndarray) -> np.ndarray:
        """Points of the eigenspace in these coordinates."""
        lifted = np.empty((*points.shape[:-1], len(self.origin)), np.float32)
        lifted[...] = self.origin
        lifted[..., : points.shape[-1]] += points
        return lifted


class Chart(NamedTuple):
    """A manifold, packed."""

    basis: np.ndarray  # of its Frame
    spline: Spline  # with no control points if the manifold is only its samples
    places: np.ndarray  # (samples, 3)
    samples: np.ndarray  # (samples, coordinates)
    residuals: np.ndarray  # (samples,) the distance of even a learned view, as the basis is cut
    limits: np.ndarray  # (3, 4): for each axis low, high, period if a loop, and what is far
    slack: float  # how far a point of the manifold may be from the nearest sample
    spherical: bool  # whether the manifold is scaled back to length 1 between views

    @classmethod
    def of(
        cls,
        frame: Frame,
        manifold: Manifold,
        places: np.ndarray,
        slack: float,
        residuals: np.ndarray | None = None,
        *,
        spherical: bool,
    ) -> Self:
        """Pack a manifold, with samples at ``places``."""
        spline = manifold.spline
        samples = frame.lift(manifold.points if spline is None else manifold.at(places))
        if spherical:
            samples /= np.maximum(np.linalg.norm(samples, axis=1, keepdims=True), 1e-9)
        limits = np.tile([0, 0, 0, np.inf], (MOST_AXES, 1))
        for i, axis in enumerate(manifold.axes):
            limits[i] = axis.low, axis.high, axis.period * axis.loop, far_along(axis)
        spline = (
            _NO_SPLINE if spline is None else spline._replace(control=frame.lift(spline.control))
        )
        residuals = np.zeros(len(places)) if residuals is None else np.ascontiguousarray(residuals)
        return cls(
            frame.basis, spline, padded(places), samples, residuals, limits, float(slack), spherical
        )


def far_along(axis: Axis) -> float:
    """How far apart two values must be to be different answers. Light never makes them so."""
    if axis.name == "light":
        return np.inf
    return _FAR_ANGLE * axis.period / 360 or (axis.high - axis.low) / 3


@leaf
def quantise(vector: np.ndarray, out: np.ndarray) -> None:
    """Write a vector of length 1 as 16-bit integers."""
    for i in range(len(vector)):
        out[i] = i32(np.rint(vector[i] * f32(_ONE)))


@inner
def project(basis: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """The coordinates of a quantised vector. Four rows at once share each fetch of it."""
    point = np.empty(len(basis), np.float32)
    for row in range(len(basis) // 4):
        a = b = c = d = i32(0)
        for i in range(len(vector)):
            value = i32(vector[i])
            a = i32(a + value * basis[4 * row, i])
            b = i32(b + value * basis[4 * row + 1, i])
            c = i32(c + value * basis[4 * row + 2, i])
            d = i32(d + value * basis[4 * row + 3, i])
        for i, total in enumerate((a, b, c, d)):
            point[4 * row + i] = total / _ONE**2
    return point


@leaf
def squared_distance(points: np.ndarray, row: int, point: np.ndarray) -> float:
    """From one row of ``points`` to ``point``."""
    total = f32(0)
    for i in range(len(point)):
        total += (points[u64(row), i] - point[i]) ** 2
    return total


@leaf
def _linearise(chart: Chart, point: np.ndarray, out: np.ndarray, system: np.ndarray) -> float:
    """From a spline's point and slopes in ``out``, write the normal equations of the next step.

    Returns the squared distance from ``point``.
    """
    size = len(point)
    if chart.spherical:
        squares = along0 = along1 = along2 = f32(1e-20)
        for i in range(size):
            squares += out[0, i] * out[0, i]
            along0 += out[0, i] * out[1, i]
            along1 += out[0, i] * out[2, i]
            along2 += out[0, i] * out[3, i]
        gain = f32(1) / np.sqrt(squares)
        for i in range(size):
            out[1, i] = gain * (out[1, i] - out[0, i] * along0 / squares)
            out[2, i] = gain * (out[2, i] - out[0, i] * along1 / squares)
            out[3, i] = gain * (out[3, i] - out[0, i] * along2 / squares)
            out[0, i] *= gain
    distance = f32(0)
    for i in range(size):
        out[0, i] = point[i] - out[0, i]
        distance += out[0, i] * out[0, i]
    for a in range(MOST_AXES):
        system[a, 0] = system[a, 1] = system[a, 2] = system[a, 3] = 0
    for a in range(MOST_AXES):
        for b in range(a + 2 if chart.spline.degrees[a] else 0):
            total = f32(0)
            for i in range(size):
                total += out[a + 1, i] * out[b, i]
            system[a, b - 1] = total  # column -1 is the right-hand side
            if b:
                system[b - 1, a] = total
        system[a, a] = system[a, a] * (1 + 1e-6) + 1e-12
    return distance


@leaf
def _solve(system: np.ndarray, held: int, step: np.ndarray, looseness: np.ndarray) -> None:
    """Solve the 3 x 3 normal equations by cofactors. Bits of ``held`` free axes from the others."""
    a, b, c = system[0, 0], system[1, 1], system[2, 2]
    ab = 0.0 if held & 3 else system[0, 1]
    ac = 0.0 if held & 5 else system[0, 2]
    bc = 0.0 if held & 6 else system[1, 2]
    aa_, bb_, cc_ = b * c - bc * bc, a * c - ac * ac, a * b - ab * ab
    ab_, ac_, bc_ = ac * bc - ab * c, ab * bc - ac * b, ab * ac - a * bc
    determinant = max(a * aa_ + ab * ab_ + ac * ac_, 1e-60)
    u, v, w = system[0, 3] / determinant, system[1, 3] / determinant, system[2, 3] / determinant
    step[0], step[1] = aa_ * u + ab_ * v + ac_ * w, ab_ * u + bb_ * v + bc_ * w
    step[2] = ac_ * u + bc_ * v + cc_ * w
    if not held:
        for i, cofactor in enumerate((aa_, bb_, cc_)):
            looseness[i] = np.sqrt(max(cofactor, 0.0) / determinant)


@inner
def _descend(chart: Chart, point: np.ndarray, fit: np.ndarray) -> float:
    """Gauss-Newton from the place in ``fit``, which it updates. Returns the squared distance."""
    weights, out = np.empty((3, 2, 4)), np.empty((4, len(point)), np.float32)
    system, trial, step = np.empty((3, 4)), np.empty(3), np.zeros(3)
    looseness, limits = fit[LOOSENESS:], chart.limits
    best, stride = np.inf, 1.0
    for _ in range(20):
        for a in range(MOST_AXES):
            moved, low = fit[PLACE + a] + stride * step[a], limits[a, _LOW]
            if limits[a, _PERIOD]:
                moved -= limits[a, _PERIOD] * np.floor((moved - low) / limits[a, _PERIOD])
            trial[a] = min(max(moved, low), limits[a, _HIGH])
        evaluate(chart.spline, trial, weights, out)
        distance = _linearise(chart, point, out, system)
        if distance < best:
            best, stride = distance, 1.0
            _solve(system, i64(0), step, looseness)
            held = 0
            for a in range(MOST_AXES):
                fit[PLACE + a] = trial[a]
                outward = trial[a] == limits[a, _HIGH if step[a] > 0 else _LOW]
                fit[OVERRUN + a] = abs(step[a]) if outward and not limits[a, _PERIOD] else 0
                held |= (fit[OVERRUN + a] > 0) << a
            if held:
                _solve(system, held, step, looseness)
        else:
            stride /= 2
        gain = 0.0
        for a in range(MOST_AXES):
            gain += 0 if fit[OVERRUN + a] else stride * step[a] * system[a, 3]
        if stride < 0.1 or (stride == 1 and gain < 1e-4 * best + 1e-10):
            break
    return best


@leaf
def _is_near(chart: Chart, place: np.ndarray, fit: np.ndarray) -> bool:
    for a in range(MOST_AXES):
        gap = abs(place[a] - fit[PLACE + a])
        if chart.limits[a, _PERIOD]:
            gap = min(gap, chart.limits[a, _PERIOD] - gap)
        if gap >= chart.limits[a, _FAR]:
            return False
    return True


@inner
def locate(chart: Chart, point: np.ndarray, bar: float, fits: np.ndarray) -> int:
    """Write the best places for ``point``, far apart from each other, and return how many.

    ``fits`` has ``MOST_FITS`` rows; they are not sorted. Places whose squared distance is surely
    above ``bar`` are left out.
    """
    off = f32(1)
    for i in range(len(point)):
        off -= point[i] * point[i]
    distances = np.empty(len(chart.samples), np.float32)
    for i in range(len(distances)):
        distances[i] = squared_distance(chart.samples, i, point)

    count, reach = 0, bar - off + chart.slack**2
    while count < MOST_FITS:
        start, lowest = -1, reach
        for i in range(len(distances)):
            if distances[i] < lowest:
                for earlier in range(count):
                    if _is_near(chart, chart.places[i], fits[earlier]):
                        distances[i] = np.inf
                if distances[i] < lowest:
                    start, lowest = i, distances[i]
        if start < 0:
            break
        fit, within = fits[count], float(lowest)
        distances[start] = np.inf
        fit[:FIT_COLUMNS] = 0
        fit[SAMPLE] = start
        for a in range(MOST_AXES):
            fit[PLACE + a] = chart.places[start, a]
        if len(chart.spline.control):
            within = _descend(chart, point, fit)
        for earlier in range(count):
            if _is_near(chart, fit[PLACE:], fits[earlier]):
                # It slid into a valley already found; its far slope still fits this well.
                within = lowest
                for a in range(MOST_AXES):
                    fit[PLACE + a] = chart.places[start, a]
        squared = max(within + off, 1e-8)
        fit[DISTANCE] = np.sqrt(squared)
        cut = chart.residuals[start] ** 2
        fit[CHANCE] = max(squared - cut, 0.0) + 0.05 * cut + JITTER**2
        reach = min(reach, within + (RIVAL**2 - 1) * fit[CHANCE] + chart.slack**2)
        count += 1
    return count


@compiled
def best_fits(chart: Chart, vectors: np.ndarray) -> np.ndarray:
    """The best fit of each vector, a row each."""
    best, fits = np.empty((len(vectors), FIT_COLUMNS)), np.empty((MOST_FITS, FIT_COLUMNS))
    vector = np.empty(vectors.shape[1], np.int16)
    for n in range(len(vectors)):
        quantise(vectors[n], vector)
        best[n, DISTANCE] = np.inf
        for i in range(locate(chart, project(chart.basis, vector), np.inf, fits)):
            if fits[i, DISTANCE] < best[n, DISTANCE]:
                for j in range(FIT_COLUMNS):
                    best[n, j] = fits[i, j]
    return best
