"""The robust fit: lay a learned view over a picture, and find which of its pixels are hidden.

The picture is explained as a mixture of a view and its neighbours, at some place, size and
brightness. Least squares is reweighted until pixels that disagree, in patches, count for nothing.
"""

import numpy as np

from eigenview.core.compiled import compiled, f32, inner, leaf
from eigenview.core.linear import solve
from eigenview.imaging.agreement import Comparison, Setting, compare, misfits
from eigenview.imaging.pyramid import Layer, sample

MIXED = 5  # a view, and up to four neighbours

# The columns of an overlay.
VIEW, X, Y, SIDE, GAIN = range(5)
WEIGHTS = 5  # the share of each mixed view
FIRMNESS = WEIGHTS + MIXED  # how far the likest neighbour is from the view, against the noise
VISIBLE = FIRMNESS + 1  # the share of the object that agrees with the picture
TEXTURE = FIRMNESS + 2  # the share of the square that is edges
CORE, HALF, WHOLE = range(TEXTURE + 1, TEXTURE + 4)  # the misfit of the part that fits best
COLUMNS = WHOLE + 1

_SHARES = np.array([0.15, 0.45, 0.9])  # of the object's edges, in each of those parts
_GAINS = (0.35, 2.2)


@leaf
def _mix(views: np.ndarray, mixed: np.ndarray, overlay: np.ndarray, out: np.ndarray) -> None:
    planes, count = out.shape
    for c in range(planes):
        for i in range(count):
            out[c, i] = 0
        for j in range(MIXED):
            share = f32(overlay[WEIGHTS + j] * (overlay[GAIN] if c < planes - 1 else 1 / 255))
            for i in range(count if share else 0):
                out[c, i] += share * views[mixed[j], c, i]


@inner
def _step(
    views: np.ndarray,
    mixed: np.ndarray,
    points: np.ndarray,
    setting: Setting,
    size: int,
    work: Comparison,
    overlay: np.ndarray,
) -> None:
    """One step of weighted least squares: gain, shift, size, and the share of each neighbour."""
    channels, count = work.seen.shape
    used = 1
    while used < MIXED and mixed[used] != mixed[0]:
        used += 1
    terms, gain = used + 3, f32(overlay[GAIN])
    rows, system = np.empty((terms + 1, count), np.float32), np.zeros((terms, terms + 1))
    own, matte = views[mixed[0]], work.expected[channels]
    for c in range(channels):
        behind, across, down = f32(setting.backdrop[c]), work.slopes[0, c], work.slopes[1, c]
        for i in range(count):
            rows[0, i] = work.expected[c, i] - behind * (f32(1) - matte[i])
            rows[1, i], rows[2, i] = -across[i], -down[i]
            rows[3, i] = -(across[i] * points[0, i] + down[i] * points[1, i])
            rows[terms, i] = work.seen[c, i] - work.expected[c, i]
        for j in range(1, used):
            other = views[mixed[j]]
            for i in range(count):
                cover = f32(other[channels, i]) - f32(own[channels, i])
                step = gain * (f32(other[c, i]) - f32(own[c, i]))
                rows[3 + j, i] = step - behind * cover * f32(1 / 255)
        for a in range(terms):
            for b in range(a, terms + 1):
                total = f32(0)
                for i in range(count):
                    total += work.weights[i] * rows[a, i] * rows[b, i]
                system[a, b] += total
    for a in range(terms):
        system[a, a] = 1.02 * system[a, a] + 1e-3 if setting.movable or not 0 < a < 4 else 1e30
        for b in range(a):
            system[a, b] = system[b, a]
    overlay[FIRMNESS] = 1e6
    for a in range(4, terms):
        overlay[FIRMNESS] = min(overlay[FIRMNESS], np.sqrt(system[a, a]))
    solve(system)
    change, pixel = system[:, terms], overlay[SIDE] / size
    overlay[GAIN] = min(max(gain * (1 + change[0]), _GAINS[0]), _GAINS[1])
    overlay[X] += pixel * min(max(change[1], -1.5), 1.5)
    overlay[Y] += pixel * min(max(change[2], -1.5), 1.5)
    overlay[SIDE] += pixel * min(max(change[3], -2.0), 2.0)
    overlay[WEIGHTS] = 1
    for j in range(1, used):
        overlay[WEIGHTS + j] = min(max(overlay[WEIGHTS + j] + change[3 + j], -0.15), 1.0)
        overlay[WEIGHTS] -= overlay[WEIGHTS + j]


@compiled
def fit(
    views: np.ndarray,
    neighbours: np.ndarray,
    points: np.ndarray,
    layer: Layer,
    setting: Setting,
    leniencies: np.ndarray,
    overlays: np.ndarray,
) -> Comparison:
    """Improve each row of ``overlays`` in place, by a step for each leniency but the last.

    Returns the working pictures of the last row. ``neighbours`` has ``MIXED`` columns: each view,
    its neighbours, and then the view again.
    """
    channels, count = views.shape[1] - 1, views.shape[2]
    size, warp = round(np.sqrt(count)), np.zeros((2, 3))
    planes = np.zeros((2 * channels + 5, count), np.float32)
    work = Comparison(
        planes[:channels],
        planes[channels:-4],
        np.zeros((2, channels, count), np.float32),
        planes[-4],
        planes[-3],
        planes[-2],
        planes[-1],
    )
    for n in range(len(overlays)):
        overlay = overlays[n]
        for step in range(len(leniencies)):
            for j in range(1, MIXED):
                if overlay[WEIGHTS + j] > max(0.6, overlay[WEIGHTS]):  # that view is nearer
                    overlay[VIEW] = neighbours[int(overlay[VIEW]), j]
                    overlay[WEIGHTS:FIRMNESS] = 0
                    overlay[WEIGHTS] = 1
            mixed = neighbours[int(overlay[VIEW])]
            warp[0, 0] = warp[1, 1] = overlay[SIDE]
            warp[0, 2], warp[1, 2] = overlay[X], overlay[Y]
            sample(layer, warp, points, work.seen)
            _mix(views, mixed, overlay, work.expected)
            compare(work, setting, size, leniencies[step])
            if step + 1 < len(leniencies):
                _step(views, mixed, points, setting, size, work, overlay)
        shares = misfits(work, setting, size, overlay[GAIN], _SHARES, overlay[CORE:])
        overlay[VISIBLE], overlay[TEXTURE] = shares
    return work
