"""Search a picture that has no usable backdrop for the learned objects."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from eigenview.clutter.agreement import Conditions
from eigenview.clutter.fitting import Fitter, standard_for
from eigenview.clutter.thumbnails import MIDDLE
from eigenview.core.errors import OptionError
from eigenview.imaging.registration.pyramid import Pyramid
from eigenview.imaging.scene import Picture
from eigenview.learning.adjustments import Factors
from eigenview.recognition.observation import Observation
from eigenview.recognition.request import Request

# These were chosen on COIL-20 and the odd objects of COIL-100, over photographs.
_WORTH_FINISHING = 1.5  # times the threshold, for an overlay that is fitted at half size
_SAME_PLACE, _TAKEN = 0.2, 0.3  # of the side: between rivals for one object; and between objects


def search(fitter: Fitter, picture: Picture, request: Request) -> Iterator[Observation]:
    """An observation for each place where some view fits within the tolerance, best first."""
    if fitter.bank.thumbnails.coarse[:, -1].min() == 255:
        raise OptionError(
            "A search needs the objects' outlines, and this model was learned from cropped "
            "pictures. Learn it without cropped, or with masks."
        )
    assert request.scales is not None
    pyramid = Pyramid(picture.pixels)
    conditions = Conditions(np.zeros(3), cluttered=True, movable=True, occluded=request.occlusion)
    left = fitter.proposer.for_frame(
        pyramid, picture.pixels.shape, request.scales, halves=request.occlusion
    )
    if len(left):
        fitter.bank.fit(pyramid, left, MIDDLE, conditions, (6, 3, 2, 1.5, 1.2, 1))
    fitting, part, threshold, _ = standard_for(conditions)
    reach = request.tolerance * max(fitter.cell.tuned.get(fitting, Factors()).reach, 1)
    left, taken = left[left[part] < _WORTH_FINISHING * threshold * reach**2], left[:0]
    while len(left):
        near = _overlapping(left, left[left[part].argmin()], _SAME_PLACE)
        finished, left = fitter.finished(pyramid, left[near], conditions)[:1], left[~near]
        (best,) = finished
        if fitter.normalised_distance(best, conditions) > request.tolerance:
            continue
        if not _overlapping(taken, best, _TAKEN).any():
            # The sweep kept one view of each object at each place, so look for rivals again.
            rivals = fitter.proposer.for_square(pyramid, np.append(best["centre"], best["side"]), 0)
            fitter.bank.fit(pyramid, rivals, MIDDLE, conditions, (3, 2, 1.2, 1))
            rivals = np.concatenate([finished, fitter.finished(pyramid, rivals, conditions)])
            yield fitter.observed(pyramid, fitter.distinct(rivals, conditions), conditions, picture)
            taken = np.concatenate([taken, finished])


def _overlapping(overlays: np.ndarray, other: Any, share: float) -> np.ndarray:
    """Which overlays have their centres within a share of the larger side from another's."""
    gaps = np.hypot(*(overlays["centre"] - other["centre"]).T)
    return gaps < share * np.maximum(overlays["side"], other["side"])
