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


def in_view(work: Comparison, foreground: np.ndarray | None) -> np.ndarray:
    """``work.visible``, but 1 on each patch that nothing is seen to cover.

    ``foreground`` is true where the picture is not its backdrop, if that is known.
    """
    matte, seen = work.expected[-1], work.seen
    covered = (work.visible < 1) & (matte > 0)
    if foreground is not None:
        covered &= foreground
    cover = cv2.blur(matte.reshape(FINE, FINE), (5, 5), borderType=cv2.BORDER_CONSTANT).ravel()
    beyond, own = (np.linalg.norm(seen - each[:-1], axis=0) for each in (work.behind, work.expected))
    crossing = (matte > 0.5) & (cover < _NEAR_OUTLINE) & (beyond < _GOES_ON * own)
    count, patches = cv2.connectedComponents(covered.reshape(FINE, FINE).view(np.uint8))
    crossings = np.bincount(patches.ravel()[crossing & (work.visible < 0.5)], minlength=count)
    return np.where(covered & (crossings >= _FEWEST)[patches.ravel()], work.visible, np.float32(1))
