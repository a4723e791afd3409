"""Where an outline was measured and nothing is hidden, the plain decision stands.

It sees finer differences than an overlay, which supplies the outline that it expects.
"""

import numpy as np

from eigenview.imaging.regions import overlap
from eigenview.imaging.segmentation.detected import pasted
from eigenview.recognition.decision import Decision

# These were chosen on COIL-20 and the odd objects of COIL-100.
_IN_VIEW_IF_KNOWN, _IN_VIEW_IF_UNKNOWN = 0.9, 0.97
_SAME_OUTLINE = 0.7  # intersection over union


def better_of(plain: Decision, overlaid: Decision) -> Decision:
    """Which to report: the decision on a region as it is, or that on an overlay."""
    known = plain.object or plain.status == "ambiguous"
    in_view = overlaid.observation.visible > (_IN_VIEW_IF_KNOWN if known else _IN_VIEW_IF_UNKNOWN)
    stands = (in_view and is_same_outline(plain, overlaid)) or (
        plain.object and not overlaid.object
    )
    return plain if stands else overlaid


def is_same_outline(plain: Decision, overlaid: Decision) -> bool:
    """Whether an overlay covers much the same pixels as a region."""
    own, other = plain.observation.outline, overlaid.observation.outline
    if own.matte is None or other.matte is None:  # the region is all of its box
        return (
            overlap(plain.observation.geometry.box, overlaid.observation.geometry.box)
            > _SAME_OUTLINE
        )
    box = other.left, other.top, other.matte.shape[1], other.matte.shape[0]
    shared = int(np.minimum(pasted(own, box), other.matte).sum())
    return shared > _SAME_OUTLINE * (int(own.matte.sum()) + int(other.matte.sum()) - shared)
