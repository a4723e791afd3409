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
_BESIDE = 5  # pixels past the outline, from which come
_COLOURS = 32  # so many colours that stand for what hides the object
_LIKER, _NOISE = 1.5, 8.0  # a pixel is one of those if so many times nearer, and grey levels more
_GAPS = 2  # pixels; so near to hidden ones on both sides, a pixel agrees only by chance


def hidden_in(work: Comparison, foreground: np.ndarray | None, *, framed: bool) -> np.ndarray:
    """True on each pixel of the object that something is seen to cover.

    ``foreground`` is true where the picture is not its backdrop, if that is known. A picture that
    is not ``framed`` shows nothing past the outline, so there any patch may be hidden.
    """
    matte = work.expected[-1]
    possible = np.ones(len(matte), bool) if foreground is None else foreground
    hidden = possible & (matte > 0) & (work.visible < 0.5)
    if framed:
        crossing = _crossing(work)
        hidden = seeds = crossing & _patches(hidden, crossing, _FEWEST)
        if seeds.any():
            beyond = possible & (matte < 0.1) & _grown(seeds, _BESIDE)
            hidden = _patches(
                seeds | (possible & (matte > 0) & _alike(work, seeds | beyond)), seeds, 1
            )
    return ~_grown(~_grown(hidden, _GAPS), _GAPS)


def clear_of(hidden: np.ndarray) -> np.ndarray:
    """1 on the pixels that can be relied on: round a hidden patch lie its shadow and its blur."""
    return 1 - _grown(hidden, 1).astype(np.float32)


def _grown(mask: np.ndarray, pixels: int) -> np.ndarray:
    square = np.ones((2 * pixels + 1,) * 2, np.uint8)
    return cv2.dilate(mask.reshape(FINE, FINE).view(np.uint8), square).ravel().view(bool)


def _crossing(work: Comparison) -> np.ndarray:
    """The pixels just inside the outline that look like what lies beyond it."""
    matte = work.expected[-1]
    cover = cv2.blur(matte.reshape(FINE, FINE), (5, 5), borderType=cv2.BORDER_CONSTANT).ravel()
    beyond, own = (_apart(work.seen, each[:-1]) for each in (work.behind, work.expected))
    return (matte > 0.5) & (cover < _NEAR_OUTLINE) & (beyond < _GOES_ON * own)


def _alike(work: Comparison, samples: np.ndarray) -> np.ndarray:
    """Where the picture is nearer in colour to some samples of it than to the view."""
    colours = work.seen[:, samples][:, :: 1 + np.count_nonzero(samples) // _COLOURS]
    theirs = _apart(work.seen[:, None], colours[:, :, None]).min(axis=0)
    liker = _LIKER * theirs + _NOISE < _apart(work.seen, work.expected[:-1])
    return cv2.blur(liker.reshape(FINE, FINE).astype(np.float32), (3, 3)).ravel() > 0.4


def _apart(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.sqrt(np.mean((first - second) ** 2, axis=0))


def _patches(mask: np.ndarray, seeds: np.ndarray, fewest: int) -> np.ndarray:
    """The connected parts of a mask that hold so many seeds."""
    count, labels = cv2.connectedComponents(mask.reshape(FINE, FINE).view(np.uint8))
    labels = labels.ravel().astype(np.intp)
    return mask & (np.bincount(labels[seeds], minlength=count) >= fewest)[labels]
