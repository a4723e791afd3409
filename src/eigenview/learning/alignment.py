"""Fit a region to a manifold together with what changed since learning, by Gauss-Newton.

The tangents of the region rank every sample of the manifold at once. From the best of them, the
region is warped and described again until the change and the place settle.
"""

from typing import Any, NamedTuple

import numpy as np

from eigenview.core.axes import MOST_AXES
from eigenview.core.compiled import compiled, f32, inner, leaf
from eigenview.core.linear import dot, solve
from eigenview.core.packed import is_near, within
from eigenview.core.spline import Spline, evaluate
from eigenview.imaging.features.structure import (
    EDGES,
    LENGTH,
    Pools,
    describe,
    logarithm,
    warped,
)
from eigenview.learning.changes import (
    CHANGES,
    HEIGHT,
    WARPS,
    affine_of,
    parallax,
    spread,
    tangents_of,
)
from eigenview.learning.misfit import Misfit, misfit

# A place on a manifold, and the change that takes a region there.
ALIGNED = np.dtype(
    [
        ("manifold", "i8"),
        ("sample", "i8"),  # the one that the fit started from
        ("distance", "f8"),  # with the cost of the change
        ("place", "f8", MOST_AXES),
        ("sensitivity", "f8", MOST_AXES),  # how far a unit of distance can move the place
        ("overrun", "f8", MOST_AXES),  # how far past an open end the place would go
        ("undecided", "f8", MOST_AXES),  # how far the place is off, if a change passed for it
        ("change", "f8", CHANGES),
        ("affine", "f8", 6),  # the 2 x 3 map from the learned view's square to the region's
        ("misfit", "f8", len(Misfit._fields)),
    ],
    align=True,
)

# Chosen on the odd objects of COIL-100 and on the second shoots.
_WORTH_FITTING = 1.2  # starts are fitted up to this many times the best's distance,
_SLACK = 0.02  # and this much more
_STARTS = 2  # on one manifold
_ROUNDS, _SETTLED = 8, 0.015  # it stops when a step would gain under this share of the cost
_UNSEEN = 0.5  # standard deviations of a change that may be there although none is measured
_LONGEST_STEP = 0.4  # along an axis, against how far apart two answers are


class Target(NamedTuple):
    """One appearance's manifold in its eigenspace of structure, packed for compiled code."""

    mean: np.ndarray
    basis: np.ndarray
    spline: Spline  # with no control points if the manifold is only its samples
    places: np.ndarray  # (samples, 3)
    samples: np.ndarray  # (dimensions, samples)
    ranges: np.ndarray  # (3,) of each axis
    prior: float  # the distance that a change of one standard deviation costs
    pose: int  # the axis whose slope shows the depth, or -1
    rolls: bool  # false if a rotation in the picture is one of its axes


@leaf
def _overlap(rows: np.ndarray, k: int, other: np.ndarray) -> float:
    """The dot product with a tangent. Those of the tones are zero at the edges."""
    start = EDGES if WARPS <= k < CHANGES else 0
    return dot(rows[k, start:], other[start:])


@inner
def _normal_matrix(rows: np.ndarray, prior: float, extra: int) -> np.ndarray:
    """The rows' products, with the priors of the changes, and ``extra`` columns of zeros."""
    system = np.zeros((len(rows), len(rows) + extra))
    for a in range(len(rows)):
        for b in range(a + 1):
            first, second = (b, a) if a >= CHANGES else (a, b)
            system[a, b] = system[b, a] = _overlap(rows, first, rows[second])
        system[a, a] += prior**2 if a < CHANGES else 1e-12 + 1e-6 * system[a, a]
    return system


@inner
def _costs(target: Target, described: np.ndarray) -> np.ndarray:
    """The squared tangent distance from each sample."""
    rows = np.empty((CHANGES + 1, LENGTH), np.float32)
    tangents_of(described, np.zeros(LENGTH, np.float32), target.rolls, rows)
    offset = rows[CHANGES]
    for i in range(LENGTH):
        offset[i] = described[0, i] - target.mean[i]
    # Each tangent, and the region, in the space: with the region's own product as a last term.
    dimensions = len(target.basis)
    system = _normal_matrix(rows[:CHANGES], target.prior, dimensions + 1)
    inside = np.empty((CHANGES + 1, dimensions + 1), np.float32)
    for d in range(dimensions + 1):
        for k in range(CHANGES + 1):
            inside[k, d] = _overlap(rows, k, target.basis[d] if d < dimensions else offset)
        for k in range(CHANGES):
            system[k, CHANGES + d] = inside[k, d]
    solve(system)

    count = len(target.places)
    sums = np.empty((3, count), np.float32)
    costs, along, amounts = sums[0], sums[1], sums[2]
    for s in range(count):
        costs[s] = inside[CHANGES, -1]
    for d in range(dimensions):
        for s in range(count):
            costs[s] += target.samples[d, s] * (target.samples[d, s] - f32(2) * inside[CHANGES, d])
    for k in range(CHANGES):  # each change takes its share
        for s in range(count):
            along[s], amounts[s] = -inside[k, -1], -system[k, -1]
        for d in range(dimensions):
            first, second = inside[k, d], f32(system[k, CHANGES + d])
            for s in range(count):
                along[s] += first * target.samples[d, s]
                amounts[s] += second * target.samples[d, s]
        for s in range(count):
            costs[s] = max(costs[s] - along[s] * amounts[s], f32(0))
    return costs


@leaf
def _take_best(target: Target, costs: np.ndarray, fit: Any) -> None:
    """Put a fit at the cheapest sample, and strike out all that are the same answer."""
    best = 0
    for s in range(len(costs)):
        best = s if costs[s] < costs[best] else best
    fit.sample, fit.distance = best, np.sqrt(costs[best])
    for a in range(MOST_AXES):
        fit.place[a] = target.places[best, a]
    _strike_out(target, costs, fit)


@leaf
def _strike_out(target: Target, costs: np.ndarray, fit: Any) -> None:
    for s in range(len(costs)):
        if is_near(target.ranges, target.places[s], fit.place):
            costs[s] = np.inf


@inner
def _view(target: Target, fit: Any, view: np.ndarray, slopes: np.ndarray) -> None:
    """Write the vector at a fit's place, and its slope along each axis that ``slopes`` has."""
    points = np.zeros((1 + MOST_AXES, len(target.basis)), np.float32)
    if len(target.spline.control):
        evaluate(target.spline, fit.place, np.empty((3, 2, 4)), points)
    for k in range(1 + len(slopes)):
        out = slopes[k - 1] if k else view
        for i in range(LENGTH):
            out[i] = f32(0) if k else target.mean[i]
        for d in range(len(target.basis)):
            weight = points[k, d] if len(target.spline.control) else target.samples[d, fit.sample]
            for i in range(LENGTH):
                out[i] += weight * target.basis[d, i]


@inner
def _equations(
    rows: np.ndarray, prior: float, residual: np.ndarray, change: np.ndarray
) -> tuple[np.ndarray, float]:
    """Solve for the next step, and for each axis's variance; also return what the step gains."""
    count = len(rows)
    system, pulls = _normal_matrix(rows, prior, 1 + count - CHANGES), np.empty(count)
    for k in range(count):
        pulls[k] = _overlap(rows, k, residual)
        if k < CHANGES:
            pulls[k] -= prior**2 * change[k]
        else:
            system[k, count + 1 + k - CHANGES] = 1
        system[k, count] = pulls[k]
    solve(system)
    gain = 0.0
    for k in range(count):
        gain += pulls[k] * system[k, count]
    return system, gain


@leaf
def _step(target: Target, system: np.ndarray, fit: Any) -> None:
    """Move a fit by the solution of its equations."""
    count = len(system)
    for k in range(CHANGES):
        fit.change[k] += system[k, count]
    for a in range(count - CHANGES):
        axis, row = target.ranges[a], system[CHANGES + a]
        longest = _LONGEST_STEP * min(axis.far, axis.high - axis.low)
        moved = within(axis, fit.place[a] - min(max(row[count], -longest), longest))
        at_end = not axis.period and (moved == axis.low or moved == axis.high)
        fit.overrun[a] = abs(fit.place[a] - row[count] - moved) if at_end else 0
        fit.place[a], fit.sensitivity[a] = moved, np.sqrt(max(row[count + 1 + a], 0.0))
        # Where the picture cannot tell a change from this axis, the prior has decided.
        variance = 0.0
        for k in range(CHANGES):
            variance += system[k, count + 1 + a] ** 2 * (_UNSEEN**2 + fit.change[k] ** 2)
        fit.undecided[a] = target.prior**2 * np.sqrt(variance)


@inner
def _refine(
    target: Target, planes: np.ndarray, pools: Pools, described: np.ndarray, fits: Any
) -> None:
    """Move ``fits[0]`` from its sample to its best. The region's description moves with it."""
    count, full = CHANGES, planes.shape[1]
    for a in range(MOST_AXES):
        count += target.spline.degrees[a] > 0
    rows = np.empty((count, LENGTH), np.float32)
    vectors, depths = np.zeros((5, LENGTH), np.float32), np.zeros((full, full), np.float32)
    view, residual, lift = vectors[0], vectors[1], vectors[2]
    # A record does not keep its array alive, so the trial lives in the caller's.
    fits[1] = fits[0]
    trial, lowest = fits[1], np.inf
    for turn in range(_ROUNDS):
        change = trial.change
        if turn:
            # The slopes soon change little, and take as long to find as the vector.
            moved = warped(planes, affine_of(change), depths, change[HEIGHT])
            describe(moved, pools, described[: 3 if turn < 3 or turn % 2 == 0 else 1])
        _view(target, trial, view, rows[CHANGES:])
        if turn == 1 and target.pose >= 0:  # only now do the region's edges lie on the view's
            spread(parallax(described, rows[CHANGES + target.pose]), lift, depths)
        tangents_of(described, lift, target.rolls, rows)
        for i in range(LENGTH):
            residual[i] = view[i] - described[0, i]
        cost = 0.0
        for k in range(CHANGES):
            cost += (target.prior * change[k]) ** 2
            for i in range(EDGES, LENGTH if k >= WARPS else 0):
                residual[i] -= f32(change[k]) * rows[k, i]
        cost += dot(residual, residual)
        if cost >= lowest and turn > 1:
            break
        system, gain = _equations(rows, target.prior, residual, change)
        _step(target, system, trial)
        if cost < lowest:  # the step that follows the best round is small, and is taken on trust
            lowest, trial.distance = cost, np.sqrt(cost)
            for i in range(LENGTH):
                vectors[3, i], vectors[4, i] = view[i], residual[i]
            fits[0] = trial
        if turn and gain < _SETTLED * cost:
            break
    for i, each in enumerate(misfit(vectors[3], vectors[4], described)):
        fits[0].misfit[i] = each
    for i, each in enumerate(affine_of(fits[0].change).flat):
        fits[0].affine[i] = each


@inner
def _far_slope(target: Target, aligned: np.ndarray, fits: np.ndarray, winner: int) -> bool:
    """Write the winner's best rival that is no valley of its own to the last fit, if there is one.

    An object with little to show its pose has no second valley, but one that is very wide.
    """
    costs, fits[-1] = _costs(target, aligned), fits[winner]
    far, lowest = fits[-1], costs.min()
    for n in range(len(fits) - 1):
        if fits[n].manifold == far.manifold:
            _strike_out(target, costs, fits[n])
    _take_best(target, costs, far)
    far.distance = np.sqrt(fits[winner].distance ** 2 + far.distance**2 - lowest)
    return bool(far.distance < np.inf)


@compiled
def align(
    targets: Any, candidates: np.ndarray, patch: np.ndarray, pools: Pools, most: int
) -> np.ndarray:
    """``ALIGNED`` records of a patch's best few places on the candidates among some targets."""
    planes, first = logarithm(patch), np.empty((3, LENGTH), np.float32)
    describe(planes, pools, first)
    starts = np.zeros(len(candidates) * _STARTS, ALIGNED)
    for n, number in enumerate(candidates):
        costs = _costs(targets[number], first)
        for start in starts[n * _STARTS : (n + 1) * _STARTS]:
            start.manifold = number
            _take_best(targets[number], costs, start)

    fits, count, reach = np.zeros(most + 1, ALIGNED), 0, np.inf
    winner, aligned = 0, first
    for _ in range(most):
        best = 0
        for n in range(len(starts)):
            best = n if starts[n].distance < starts[best].distance else best
        if not starts[best].distance < reach:
            break
        reach = min(reach, _WORTH_FITTING * starts[best].distance + _SLACK)
        fits[count], starts[best].distance, described = starts[best], np.inf, first.copy()
        target, same = targets[fits[count].manifold], count
        _refine(target, planes, pools, described, fits[count:])
        for n in range(count):  # two starts may slide into one valley
            if fits[n].manifold == fits[count].manifold:
                same = n if is_near(target.ranges, fits[n].place, fits[count].place) else same
        if fits[count].distance <= fits[winner].distance:
            winner, aligned = same, described
        if fits[count].distance < fits[same].distance:
            fits[same] = fits[count]
        count += same == count

    if most > 1 and len(targets[fits[winner].manifold].places) > 1:
        count += _far_slope(targets[fits[winner].manifold], aligned, fits[: count + 1], winner)
    return fits[:count]
