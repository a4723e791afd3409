"""Where in the pictures of a still camera something keeps changing."""

from itertools import pairwise

import numpy as np

from eigenview.imaging.rooms.pixels import BLACK, exposed, grown

_NEAR = 3  # pixels; changes this close together are of one thing
_AT_AN_EDGE = 0.4  # a thing counts this much less for each edge of the frame that it touches
_FELLOW = 0.15  # a thing that changes this share as much as the main one may be of the same object
_DENSE = 23  # with fewer steps in a turn, a label or a handle may pass a place in one
_WIDEST_BODY = 3.0  # between two such things, in the main one's length


def levelled(stack: np.ndarray, where: np.ndarray) -> np.ndarray:
    """Pictures brought to one exposure and colour balance, as some still pixels show those."""
    samples = stack[:, where][:, ::5] + BLACK
    gains = np.median(samples / np.median(samples, axis=0), axis=1)
    return np.array(list(map(exposed, stack, gains, strict=True)))


def noise_of(stack: np.ndarray) -> float:
    """How much a still pixel changes between pictures, in grey levels: a little over its noise."""
    steps = np.abs(np.diff(stack[:, ::3, ::3].astype(np.int16), axis=0))
    return 1 + float(np.median(steps.mean(axis=(0, 3))))


def differs(first: np.ndarray, second: np.ndarray, noise: float) -> np.ndarray:
    """Where either picture has a colour that the other lacks within a pixel."""
    import cv2

    square, gaps = np.ones((3, 3), np.uint8), np.zeros_like(first)
    for one, other in ((first, second), (second, first)):
        above = cv2.subtract(one, cv2.dilate(other, square))
        below = cv2.subtract(cv2.erode(other, square), one)
        gaps = np.maximum(gaps, np.atleast_3d(cv2.max(above, below)))
    return gaps.max(axis=2) > 2 * noise + 3 + 0.06 * np.maximum(first, second).max(axis=2)


def changes_of(stack: np.ndarray) -> np.ndarray:
    """Where each picture differs from the next."""
    noise = noise_of(stack)
    return np.array([differs(*pair, noise) for pair in pairwise(stack)])


def turning(changes: np.ndarray) -> np.ndarray:
    """The pixels of the one thing that changes in most pictures. There may be none.

    A hand that passes changes a place only twice, and a bystander reaches in from the edge.
    """
    import cv2

    counts = changes.sum(axis=0)
    busy = counts >= min(len(changes) // 4 + 1, 3)
    count, things, boxes, _ = cv2.connectedComponentsWithStats(grown(busy, _NEAR).astype(np.uint8))
    areas = np.array([np.bincount(things[each].astype(int), minlength=count) for each in changes])
    usual = np.mean(areas**0.25, axis=0) ** 4  # changing often counts for more than changing much
    edges = np.zeros(count)
    for edge in (things[0], things[-1], things[:, 0], things[:, -1]):
        edges[np.unique(edge)] += 1
    scores = usual * _AT_AN_EDGE**edges * (np.arange(count) > 0)
    main = scores.argmax()
    # A handle shows to the left and to the right of a plain body, and between them nothing changes.
    starts, ends = boxes[:, :2], boxes[:, :2] + boxes[:, 2:4]
    gaps = np.maximum(starts, starts[main]) - np.minimum(ends, ends[main])
    in_line = (gaps < -0.5 * boxes[main, 2:4]).any(axis=1)
    near = gaps.max(axis=1) < _WIDEST_BODY * boxes[main, 2:4].max()
    fellows = in_line & near & (usual > _FELLOW * usual[main]) & (edges <= edges[main])
    often = busy & fellows[things]
    return _with_the_rest(often, counts > 0) if len(changes) < _DENSE else often


def _with_the_rest(often: np.ndarray, ever: np.ndarray) -> np.ndarray:
    """What changes often, and what adjoins it but changes seldom, as a label does in few views.

    What is joined to the frame's edge may be a hand, and is not added.
    """
    import cv2

    ever = often | grown(grown(ever, -1), 1)
    count, things = cv2.connectedComponents(grown(ever, _NEAR).astype(np.uint8))
    adjoins = np.bincount(things[often], minlength=count) > 0
    adjoins[np.r_[things[0], things[-1], things[:, 0], things[:, -1]]] = False
    return often | (ever & adjoins[things.astype(np.intp)])


def hull_of(mask: np.ndarray) -> np.ndarray:
    """The convex hull of a mask that is not empty."""
    import cv2

    corners = cv2.convexHull(cv2.findNonZero(mask.astype(np.uint8)))
    return cv2.fillConvexPoly(np.zeros(mask.shape, np.uint8), corners, (1,)) > 0
