"""The continuous search for the point of a manifold that is nearest to a vector of length 1.

A manifold and its eigenspace are *packed* for compiled code. The coordinates are not centred: the
part of the mean that lies outside the space is one more axis. A point's length is then its
vector's length, and the distance off the space follows by Pythagoras.
"""

from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np

from eigenview.core.axes import MOST_AXES, Axis
from eigenview.core.compiled import compiled, f32, i32, i64, inner, leaf, u64
from eigenview.core.eigenspace import Eigenspace
from eigenview.core.manifold import Manifold, padded
from eigenview.core.spline import Spline, evaluate

# A point of a manifold that is nearest to a vector, at least among the points round it.
NEAREST = np.dtype(
    [
        ("vector", "i8"),  # its row among those that were sought
        ("manifold", "i8"),  # its number among those that were searched
        ("sample", "i8"),  # the one that the search started from
        ("distance", "f8"),  # within the space and off it
        ("noise_variance", "f8"),  # the part of the squared distance that another shot would change
        ("place", "f8", MOST_AXES),
        ("sensitivity", "f8", MOST_AXES),  # how far a unit of distance can move the place
        ("overrun", "f8", MOST_AXES),  # how far past an open end the place would go
    ],
    align=True,
)
# The period is 0 unless the axis is a loop, and "far" is what ``far_along`` gives.
_RANGE = np.dtype([("low", "f8"), ("high", "f8"), ("period", "f8"), ("far", "f8")], align=True)

MOST_PLACES = 4  # reported for one manifold

# These were chosen on the odd objects of COIL-100, on COIL-20 and on the rendered cars.
RIVAL = 1.5  # points further away than this many times the best are of no interest
JITTER = 0.007  # no two shots agree better than this, so smaller distances say nothing
_RESIDUAL_NOISE = 0.05  # the share of a learned view's own squared residual that a shot changes
_FAR_ANGLE = 25.0  # degrees between two poses that count as different answers

# Vectors and basis rows have length 1. As 16-bit integers their products cannot overflow
# 32 bits, and there is half as much to fetch from memory.
_ONE = 32767
NO_SPLINE = Spline(
    np.zeros((MOST_AXES, 2)), np.zeros(MOST_AXES, np.int64), np.zeros((0,) * 4, np.float32)
)


class PackedSpace(NamedTuple):
    """An eigenspace's uncentred coordinates, padded with zeros to a multiple of eight."""

    basis: np.ndarray  # (coordinates, length) int16
    origin: np.ndarray  # (coordinates,) where the mean lies

    @classmethod
    @lru_cache(maxsize=1)  # without object spaces, every fold asks for the universal one
    def of(cls, space: Eigenspace) -> Self:
        """Pack an eigenspace of vectors of length 1."""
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


class PackedManifold(NamedTuple):
    """A manifold, in the coordinates of a packed space."""

    basis: np.ndarray  # of that space
    spline: Spline  # with no control points if the manifold is only its samples
    places: np.ndarray  # (samples, 3)
    samples: np.ndarray  # (samples, coordinates)
    residuals: np.ndarray  # (samples,) the distance of even a learned view, as the basis is cut
    ranges: np.ndarray  # (3,) of each axis
    sampling_radius: float  # how far a point of the manifold may be from the nearest sample
    spherical: bool  # whether the manifold is scaled back to length 1 between views

    @classmethod
    def of(
        cls,
        space: PackedSpace,
        manifold: Manifold,
        places: np.ndarray,
        sampling_radius: float,
        residuals: np.ndarray | None = None,
        *,
        spherical: bool,
    ) -> Self:
        """Pack a manifold, with samples at ``places``."""
        spline = manifold.spline
        samples = space.lift(manifold.points if spline is None else manifold.at(places))
        if spherical:
            samples /= np.maximum(np.linalg.norm(samples, axis=1, keepdims=True), 1e-9)
        return cls(
            space.basis,
            NO_SPLINE if spline is None else spline._replace(control=space.lift(spline.control)),
            padded(places),
            samples,
            np.zeros(len(places)) if residuals is None else np.ascontiguousarray(residuals),
            ranges_of(manifold.axes),
            float(sampling_radius),
            spherical,
        )


def ranges_of(axes: tuple[Axis, ...]) -> np.ndarray:
    """Some axes as records for compiled code, padded to three."""
    ranges = [(a.low, a.high, a.period * a.loop, far_along(a)) for a in axes]
    return np.array(ranges + [(0, 0, 0, np.inf)] * (MOST_AXES - len(axes)), _RANGE)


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
def _linearise(
    packed: PackedManifold, point: np.ndarray, out: np.ndarray, system: np.ndarray
) -> float:
    """From a spline's point and slopes in ``out``, write the normal equations of the next step.

    Returns the squared distance from ``point``.
    """
    size = len(point)
    if packed.spherical:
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
        for b in range(a + 2 if packed.spline.degrees[a] else 0):
            total = f32(0)
            for i in range(size):
                total += out[a + 1, i] * out[b, i]
            system[a, b - 1] = total  # column -1 is the right-hand side
            if b:
                system[b - 1, a] = total
        system[a, a] = system[a, a] * (1 + 1e-6) + 1e-12
    return distance


@leaf
def _solve(system: np.ndarray, held: int, step: np.ndarray, sensitivity: np.ndarray) -> None:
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
            sensitivity[i] = np.sqrt(max(cofactor, 0.0) / determinant)


@leaf
def within(axis: Any, value: float) -> float:
    """A value taken round a loop, or held at the end of any other range."""
    if axis.period:
        value -= axis.period * np.floor((value - axis.low) / axis.period)
    return min(max(value, axis.low), axis.high)


@inner
def _descend(packed: PackedManifold, point: np.ndarray, nearest: Any) -> float:
    """Gauss-Newton from the place of ``nearest``, which it moves. Returns the squared distance."""
    weights, out = np.empty((3, 2, 4)), np.empty((4, len(point)), np.float32)
    system, trial, step = np.empty((3, 4)), np.empty(3), np.zeros(3)
    best, stride = np.inf, 1.0
    for _ in range(20):
        for a in range(MOST_AXES):
            trial[a] = within(packed.ranges[a], nearest.place[a] + stride * step[a])
        evaluate(packed.spline, trial, weights, out)
        distance = _linearise(packed, point, out, system)
        if distance < best:
            best, stride = distance, 1.0
            _solve(system, i64(0), step, nearest.sensitivity)
            held = 0
            for a in range(MOST_AXES):
                axis, nearest.place[a] = packed.ranges[a], trial[a]
                outward = trial[a] == (axis.high if step[a] > 0 else axis.low)
                nearest.overrun[a] = abs(step[a]) if outward and not axis.period else 0
                held |= (nearest.overrun[a] > 0) << a
            if held:
                _solve(system, held, step, nearest.sensitivity)
        else:
            stride /= 2
        gain = 0.0
        for a in range(MOST_AXES):
            gain += 0 if nearest.overrun[a] else stride * step[a] * system[a, 3]
        if stride < 0.1 or (stride == 1 and gain < 1e-4 * best + 1e-10):
            break
    return best


@leaf
def is_near(ranges: np.ndarray, first: np.ndarray, second: np.ndarray) -> bool:
    """Whether two places are the same answer."""
    for a in range(MOST_AXES):
        axis, gap = ranges[a], abs(first[a] - second[a])
        if axis.period:
            gap = min(gap, axis.period - gap)
        if gap >= axis.far:
            return False
    return True


@inner
def locate(packed: PackedManifold, point: np.ndarray, bar: float, found: np.ndarray) -> int:
    """Write the best places for ``point``, far apart from each other, and return how many.

    ``found`` has ``MOST_PLACES`` records; they are not sorted. Places whose squared distance is
    surely above ``bar`` are left out.
    """
    off = f32(1)
    for i in range(len(point)):
        off -= point[i] * point[i]
    distances = np.empty(len(packed.samples), np.float32)
    for i in range(len(distances)):
        distances[i] = squared_distance(packed.samples, i, point)

    count, reach = 0, bar - off + packed.sampling_radius**2
    while count < MOST_PLACES:
        start, lowest = -1, reach
        for i in range(len(distances)):
            if distances[i] < lowest:
                for earlier in range(count):
                    if is_near(packed.ranges, packed.places[i], found[earlier].place):
                        distances[i] = np.inf
                if distances[i] < lowest:
                    start, lowest = i, distances[i]
        if start < 0:
            break
        nearest, inside = found[count], float(lowest)
        distances[start], nearest.sample = np.inf, start
        for a in range(MOST_AXES):
            nearest.place[a] = packed.places[start, a]
            nearest.sensitivity[a] = nearest.overrun[a] = 0
        if len(packed.spline.control):
            inside = _descend(packed, point, nearest)
        for earlier in range(count):
            if is_near(packed.ranges, nearest.place, found[earlier].place):
                # It slid into a valley already found; its far slope still fits this well.
                inside = lowest
                for a in range(MOST_AXES):
                    nearest.place[a] = packed.places[start, a]
        squared, cut = max(inside + off, 1e-8), packed.residuals[start] ** 2
        nearest.distance = np.sqrt(squared)
        nearest.noise_variance = max(squared - cut, 0.0) + _RESIDUAL_NOISE * cut + JITTER**2
        lead = (RIVAL**2 - 1) * nearest.noise_variance
        reach = min(reach, inside + lead + packed.sampling_radius**2)
        count += 1
    return count


@compiled
def nearest_points(packed: PackedManifold, vectors: np.ndarray) -> np.ndarray:
    """The point of one manifold that is nearest to each vector: a ``NEAREST`` record each."""
    best, found = np.empty(len(vectors), NEAREST), np.zeros(MOST_PLACES, NEAREST)
    vector = np.empty(vectors.shape[1], np.int16)
    for n in range(len(vectors)):
        quantise(vectors[n], vector)
        best[n].distance = np.inf
        for i in range(locate(packed, project(packed.basis, vector), np.inf, found)):
            if found[i].distance < best[n].distance:
                best[n] = found[i]
        best[n].vector = n
    return best
