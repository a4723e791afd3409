"""Find the camera that sees some places of the table at some pixels, and how far it can be trusted.

One view of a plane says little of a lens, so the lens gets only as many terms as points that are
left out show it to need.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

import cv2
import numpy as np
from scipy.optimize import least_squares

from eigenview.core.camera import TableCamera
from eigenview.core.errors import SourceError

# The unknowns, as OpenCV's Jacobian has them: rotation, translation, fx, fy, cx, cy, distortion.
_POSE, _FX, _FY, _CX, _CY = list(range(6)), 6, 7, 8, 9
_K1, _K2, _P1, _P2, _K3, _K4 = range(10, 16)
_RADIAL = (_K1, _K2, _K3, _K4)
_LENSES = [(), _RADIAL[:1], _RADIAL[:2], _RADIAL[:3], (*_RADIAL[:3], _CX, _CY)]
_LENSES.append((*_LENSES[-1], _P1, _P2))
FEWEST_FOR_A_LENS = 12  # points for its first term; each further one takes 4 more
_FOLDS = 5
_LONG_LENS = 50  # frames; stands in for a focal length that a view from straight above hides
# These are margins of safety, and were not fitted.
_WORTH_IT, _ROUNDING = 0.8, 0.01  # a richer camera must leave this share of the miss, less pixels
_MOST_MISS = 0.005  # of the frame's longer side
_MOST_DOUBT = 1.5  # pixels by which cameras that fit alike may differ, beyond what they do within
_ORDINARY_K1 = -0.25  # of a lens whose focal length is the frame's longer side
_GROWTHS = np.arange(1.15, 4, 0.05)  # of the points' hull; the first is always allowed


class _Fitted(NamedTuple):
    values: np.ndarray
    free: list[int]
    folds: list[np.ndarray]  # the values without each part of the points
    miss: float  # in pixels, of the points that were left out


def camera_from(
    pixels: np.ndarray, places: np.ndarray, frame: tuple[int, int], distance: float | None
) -> TableCamera:
    """The camera that sees table ``places`` at ``pixels``. ``distance`` is its own, from them."""
    pixels, middle = pixels.astype(float), places.mean(axis=0)
    spreads = [np.linalg.svd(each - each.mean(axis=0))[1] for each in (pixels, places)]
    if len(pixels) < 4 or any(each[1] <= 0.01 * each[0] for each in spreads):
        raise SourceError("Give at least four points, spread over the table and not in one line.")
    if not np.all((pixels >= -1) & (pixels <= frame)):
        raise SourceError(
            f"Some pixels lie outside the frame of {frame[0]} x {frame[1]}. Check the columns."
        )
    points = np.column_stack([places - middle, np.zeros(len(places))])
    _check_order(pixels, points)

    def fitted(focal: float, *, known: bool) -> _Fitted:
        return _best_lens(_pinhole(points, pixels, frame, focal), points, pixels, focal_known=known)

    if distance:
        best = fitted(distance * spreads[0][0] / spreads[1][0], known=True)
    else:
        best = min((fitted(k * max(frame), known=False) for k in (0.7, 2)), key=lambda f: f.miss)
        far = fitted(_LONG_LENS * max(frame), known=True)
        best = far if far.miss < 1.3 * best.miss + 0.05 else best
    camera, miss = _camera(best.values, frame), _rms(_misses(best.values, points, pixels))
    if not (miss < _MOST_MISS * max(frame) and camera.is_sound()):
        raise SourceError(
            f"The points miss the best camera by {miss:.1f} pixels. Check that each pair "
            "belongs together, and that all lie on the flat table."
        )
    errors = [
        _camera(values, frame).on_table(pixels[out]) - points[out, :2]
        for values, out in zip(best.folds, _parts(len(points)), strict=True)
    ]
    return replace(
        camera,
        translation=tuple(camera.seen(np.append(-middle, 0)).tolist()),
        error=float(np.linalg.norm(np.vstack(errors), axis=1).mean()),
        area=_trusted_area(best, frame, points, pixels),
    )


def _check_order(pixels: np.ndarray, points: np.ndarray) -> None:
    """Any four pairs fit some plane, but crossed ones put the horizon between them."""
    plane = cv2.findHomography(points[:, :2], pixels)[0]
    depths = np.zeros(1) if plane is None else points[:, :2] @ plane[2, :2] + plane[2, 2]
    if not (np.all(depths > 0) or np.all(depths < 0)):
        raise SourceError(
            "No camera sees those points so: some pairs are crossed. Check that each pixel is in "
            "the same row as its own place."
        )


def _pinhole(
    points: np.ndarray, pixels: np.ndarray, frame: tuple[int, int], focal: float
) -> np.ndarray:
    """The values of a camera of this focal length, with a perfect lens, that roughly fits."""
    values = np.zeros(_K4 + 3)
    values[_FX : _CY + 1] = focal, focal, (frame[0] - 1) / 2, (frame[1] - 1) / 2
    try:
        _, turn, shift = cv2.solvePnP(points, pixels, _matrix(values), values[_K1:])
    except cv2.error:
        raise SourceError(
            "No camera sees those points so. Check that each pair belongs together."
        ) from None
    values[_POSE] = np.append(turn, shift)
    return values


def _best_lens(
    start: np.ndarray, points: np.ndarray, pixels: np.ndarray, *, focal_known: bool
) -> _Fitted:
    best = None
    for terms in _LENSES:
        if terms and len(points) < FEWEST_FOR_A_LENS + 4 * (len(terms) - 1):
            break
        free = [*_POSE, *([] if focal_known else [_FX]), *terms]
        start = _refined(start, free, points, pixels)
        # Three points are no more than a pose can fit, so with four the focal length is held.
        in_folds = free if len(points) > 4 else _POSE
        parts = _parts(len(points))
        folds = [_refined(start, in_folds, points[~out], pixels[~out]) for out in parts]
        misses = [
            _misses(each, points[out], pixels[out]) for each, out in zip(folds, parts, strict=True)
        ]
        fitted = _Fitted(start, free, folds, _rms(np.concatenate(misses)))
        if best is None or fitted.miss < _WORTH_IT * best.miss - _ROUNDING:
            best = fitted
    assert best is not None
    return best


def _parts(count: int) -> list[np.ndarray]:
    """Masks of the points to leave out together. Few are left out one by one."""
    folds = count if count < FEWEST_FOR_A_LENS else _FOLDS
    ranks = np.random.default_rng(0).permutation(count) % folds
    return [ranks == fold for fold in range(folds)]


def _refined(
    start: np.ndarray, free: Sequence[int], points: np.ndarray, pixels: np.ndarray
) -> np.ndarray:
    def filled(unknowns: np.ndarray) -> np.ndarray:
        values = start.copy()
        values[free] = unknowns
        values[_FX] = values[_FY] = abs(values[_FX])
        return values

    def slopes(unknowns: np.ndarray) -> np.ndarray:
        jacobian = _projected(filled(unknowns), points)[1]
        jacobian[:, _FX] += jacobian[:, _FY]
        return jacobian[:, free]

    solved = least_squares(
        lambda unknowns: _misses(filled(unknowns), points, pixels),
        start[free],
        slopes,
        method="lm",
        x_scale="jac",
        max_nfev=200,
    )
    return filled(solved.x)


def _trusted_area(
    best: _Fitted, frame: tuple[int, int], points: np.ndarray, pixels: np.ndarray
) -> tuple[tuple[float, float], ...]:
    """The points' hull, grown for as long as other cameras that fit them agree with this one."""
    hull = cv2.convexHull(pixels.astype(np.float32))[:, 0].astype(float)
    middle, camera = hull.mean(axis=0), _camera(best.values, frame)
    rim, start, free = (
        np.vstack([hull, (hull + np.roll(hull, 1, axis=0)) / 2]),
        best.values.copy(),
        best.free,
    )
    if len(points) >= FEWEST_FOR_A_LENS:
        free = [*free, next(term for term in _RADIAL if term not in free)]
    else:  # so few say nothing of the lens, which may well be an ordinary one
        start[_K1] = _ORDINARY_K1 * (start[_FX] / max(frame)) ** 2
    rivals = [best.values, _refined(start, free, points, pixels), *best.folds]

    def doubt(growth: float) -> float:
        tried = np.clip(middle + growth * (rim - middle), 0, np.subtract(frame, 1))
        places = np.column_stack([camera.on_table(tried), np.zeros(len(tried))])
        misses = max(np.abs(_misses(each, places, tried)).max() for each in rivals)
        return misses if camera.seen(places)[:, 2].min() > 0 else np.inf

    allowed = _MOST_DOUBT + max(doubt(0.5), doubt(1))
    growth = max(takewhile(lambda each: doubt(each) < allowed, _GROWTHS), default=_GROWTHS[0])
    return tuple(map(tuple, (middle + growth * (hull - middle)).tolist()))


def _matrix(values: np.ndarray) -> np.ndarray:
    return np.array([[values[_FX], 0, values[_CX]], [0, values[_FY], values[_CY]], [0, 0, 1]])


def _projected(values: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return cv2.projectPoints(points, values[:3], values[3:6], _matrix(values), values[_K1:])


def _misses(values: np.ndarray, points: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    return _projected(values, points)[0].ravel() - pixels.ravel()


def _rms(misses: np.ndarray) -> float:
    """Of the distances that some misses in x and y make."""
    return float(np.sqrt(2 * np.mean(misses**2)))


def _camera(values: np.ndarray, frame: tuple[int, int]) -> TableCamera:
    rotation, numbers = cv2.Rodrigues(values[:3])[0].ravel().tolist(), values.tolist()
    centre, distortion = (numbers[_CX], numbers[_CY]), tuple(numbers[_K1:])
    return TableCamera(
        frame, numbers[_FX], centre, distortion, tuple(rotation), tuple(numbers[3:6])
    )
