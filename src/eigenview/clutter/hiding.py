"""Which of the pixels that disagree with an overlay are hidden, and which are merely different.

A look-alike differs inside its outline, or lacks a part. Something that lies in front of an object
is seen to go on past the outline, and is not the backdrop.
"""

import cv2
import numpy as np

from eigenview.clutter.agreement import Comparison
from eigenview.clutter.thumbnails import FINE

# These were chosen on the odd objects of COIL-100 over photographs, and on the real sets.
_NEAR_OUTLINE = 0.85  # of a square of 5 by 5 that the object covers, at most
_GOES_ON = 0.7  # the colour beyond the outline is nearer than the view's by this factor
_FEWEST = 4  # such pixels, for a patch to be hidden
_BESIDE = 5
_COLOURS = 32  # that stand for what hides the object
_LIKER, _NOISE = 1.5, 8.0  # a pixel is one of those if so many times nearer, and grey levels more
_FRINGE = np.ones((3, 3), np.uint8)  # round a hidden patch lie its shadow and its blur


def in_view(work: Comparison, foreground: np.ndarray | None, *, framed: bool) -> np.ndarray:
    """1 on each pixel that nothing is seen to cover, and 0 on the others.

    ``foreground`` is true where the picture is not its backdrop, if that is known. A picture that
    is not ``framed`` shows nothing past the outline, so there any patch may be hidden.
    """
    matte, differing = work.expected[-1], work.visible < 0.5
    possible = np.ones(len(matte), bool) if foreground is None else foreground
    hidden = seeds = samples = possible & (matte > 0) & differing
    if framed:
        seeds = _patches(hidden, crossing := _crossing(work), _FEWEST) & crossing
        beside = cv2.dilate(seeds.reshape(FINE, FINE).view(np.uint8), _FRINGE, iterations=_BESIDE)
        hidden, samples = seeds, seeds | (possible & (matte < 0.1) & (beside.ravel() > 0))
    if hidden.any():
        hidden = _patches(hidden | (possible & (matte > 0) & _alike(work, samples)), seeds, 1)
    square = hidden.reshape(FINE, FINE).view(np.uint8)
    square = cv2.dilate(cv2.morphologyEx(square, cv2.MORPH_CLOSE, _FRINGE, iterations=2), _FRINGE)
    return 1 - square.ravel().astype(np.float32)


def _crossing(work: Comparison) -> np.ndarray:
    """The pixels just inside the outline that look like what lies beyond it."""
    matte = work.expected[-1]
    cover = cv2.blur(matte.reshape(FINE, FINE), (5, 5), borderType=cv2.BORDER_CONSTANT).ravel()
    beyond, own = (_apart(work.seen, each[:-1]) for each in (work.behind, work.expected))
    return (matte > 0.5) & (cover < _NEAR_OUTLINE) & (beyond < _GOES_ON * own)


def _alike(work: Comparison, hidden: np.ndarray) -> np.ndarray:
    """Where the picture is liker to its hidden pixels than to the view, in patches."""
    colours = work.seen[:, hidden][:, :: 1 + np.count_nonzero(hidden) // _COLOURS]
    theirs = _apart(work.seen[:, None], colours[:, :, None]).min(axis=0)
    liker = _LIKER * theirs + _NOISE < _apart(work.seen, work.expected[:-1])
    return cv2.blur(liker.reshape(FINE, FINE).astype(np.float32), (3, 3)).ravel() > 0.4


def _apart(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.sqrt(np.mean((first - second) ** 2, axis=0))


def _patches(mask: np.ndarray, seeds: np.ndarray, fewest: int) -> np.ndarray:
    """The connected parts of a mask that hold so many seeds."""
    count, labels = cv2.connectedComponents(mask.reshape(FINE, FINE).view(np.uint8))
    return mask & (np.bincount(labels.ravel()[seeds], minlength=count) >= fewest)[labels.ravel()]
