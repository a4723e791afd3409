"""Where an outline was measured and nothing is hidden, the plain decision stands.

It sees finer differences than an overlay, which supplies the outline that it expects.
"""

import numpy as np

from eigenview.imaging.regions import overlap
from eigenview.imaging.scene import Picture
from eigenview.imaging.segmentation.detected import pasted, union
from eigenview.recognition.decision import Decision

# These were chosen on COIL-20 and the odd objects of COIL-100.
_IN_VIEW_IF_KNOWN, _IN_VIEW_IF_UNKNOWN = 0.9, 0.97
_SAME_OUTLINE = 0.7  # intersection over union
# These were chosen on the virtual look-alike cars, and on the odd objects under a finger.
_SAMPLES = 400  # pixels
_SAME_COLOUR, _SHADE = 8.0, 1.3  # grey levels apart, after a gain of up to so many times
_COMMON = 0.02  # of what is in view has a colour, for it to be the object's
_FOREIGN = 0.3  # of what hides the object has other colours


def better_of(plain: Decision, overlaid: Decision, picture: Picture) -> Decision:
    """Which to report: the decision on a region as it is, or that on an overlay."""
    if plain.object and not overlaid.object:
        return plain
    known = plain.object or plain.status == "ambiguous"
    in_view = overlaid.observation.visible > (_IN_VIEW_IF_KNOWN if known else _IN_VIEW_IF_UNKNOWN)
    stands = is_same_outline(plain, overlaid) and (
        in_view or not _shows_something_else(plain, overlaid, picture)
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


def _shows_something_else(plain: Decision, overlaid: Decision, picture: Picture) -> bool:
    """Whether the rest of a region has other colours than the part that an overlay explains.

    If it has not, it may be a look-alike's own: an estate car is a saloon with more cabin.
    """
    own, other = plain.observation.outline, overlaid.observation.outline
    if own.matte is None or other.hidden is None:
        return True
    hidden = other.but(matte=other.hidden)
    whole = union([own, hidden])  # a user's mask may leave out what hides the object
    assert whole.matte is not None
    box = whole.left, whole.top, whole.matte.shape[1], whole.matte.shape[0]
    x, y = whole.left - picture.origin[0], whole.top - picture.origin[1]
    pixels, inside = picture.within((x, y, *box[2:])).pixels, whole.matte[..., 0] > 127
    shown = (pasted(other, box) - pasted(hidden, box))[..., 0] > 127
    rest, explained = (
        colours[:: 1 + len(colours) // _SAMPLES] + np.float32(1)
        for colours in (pixels[inside & ~shown], pixels[inside & shown])
    )
    gains = np.clip(rest.sum(axis=1)[:, None] / explained.sum(axis=1), 1 / _SHADE, _SHADE)
    gaps = np.abs(rest[:, None] - gains[:, :, None] * explained).max(axis=2)
    foreign = np.count_nonzero(gaps < _SAME_COLOUR, axis=1) < _COMMON * len(explained)
    return bool(foreign.sum() > _FOREIGN * len(rest))
