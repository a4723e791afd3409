"""The log odds that an overlay lies on its object, and not on something else."""

from typing import NamedTuple

import numpy as np

from eigenview.clutter.agreement import Comparison, Conditions
from eigenview.clutter.evidence import Evidence
from eigenview.clutter.overlay import SKEWS
from eigenview.clutter.thumbnails import FINE

_AMPLE_SIDE = 64  # pixels; a smaller picture is smooth, and so agrees with anything more easily
# Log odds for each variance of a skew, or a squashed box would pass for one at another pose. This
# is half of what the prior says, which was enough on the webcam's room.
_SKEWED = -0.25


class Weights(NamedTuple):
    """Of a logistic regression on the fields of an overlay."""

    bias: float
    match: float
    evidence: Evidence
    gain: float
    tint: float
    smallness: float


# Fitted on the odd objects of COIL-100 over photographs and on every second frame of the real and
# rendered sets: on the objects, against all else that a search tried in them and in other sets'
# frames. The biases let one false name through in about fifty frames.
_WHOLE = Weights(-33.0, 12.1, Evidence(9.9, 22.6, -2.2, 10.9, -9.4, 0.0), -3.7, -8.2, -12.0)
_PARTLY_HIDDEN = Weights(-22.6, 16.0, Evidence(35.5, 4.6, -0.3, 1.6, -4.6, -0.4), 0, -8.9, -20.9)
# Fitted on COIL-20 and the odd objects of COIL-100 under squares of photographs: against the other
# half of the objects as strangers; and, for the ranking, against rivals for the same picture.
_CROPPED = Weights(-26.3, 7.8, Evidence(33.1, 0, -2.0, 0, 0, 7.6), 0, 0, 0)
_CROPPED_RANKING = Weights(0, 0, Evidence(12, 16, -2.8, 0, 0, 25), -4, 0, 0)
# Chosen on the same: log odds for each unit by which the share in view falls short of a half.
_UNSEEN, _ENOUGH_SEEN = -10.0, 0.5
_STANDS_OUT = 18  # grey levels from the corners' colour


def log_odds(overlays: np.ndarray, conditions: Conditions) -> np.ndarray:
    """Of each overlay. They are 0 at the threshold."""
    if not conditions.framed:
        return _weighed(overlays, _CROPPED)
    return _weighed(overlays, _PARTLY_HIDDEN if conditions.occluded else _WHOLE)


def for_unseen(work: Comparison, hidden: np.ndarray) -> float:
    """The log odds to add for a cropped view, whose backdrop agrees with that of any object."""
    colours = work.expected[:-1]
    backdrop = np.median(colours[:, [0, FINE - 1, -FINE, -1]], axis=1, keepdims=True)
    own = np.abs(colours - backdrop).max(axis=0) > _STANDS_OUT
    seen = 1 - int(np.sum(own & hidden)) / max(int(own.sum()), 1)
    return _UNSEEN * max(_ENOUGH_SEEN - seen, 0)


def scores(overlays: np.ndarray, conditions: Conditions) -> np.ndarray:
    """What overlays are ranked by. In a cropped picture, each must explain the same pixels."""
    if conditions.framed:
        return log_odds(overlays, conditions)
    return _weighed(overlays, _CROPPED_RANKING)


def _weighed(overlays: np.ndarray, weights: Weights) -> np.ndarray:
    return (
        weights.bias
        + weights.match * overlays["match"]
        + overlays["evidence"] @ weights.evidence
        + weights.gain * np.abs(np.log(overlays["gain"]))
        + weights.tint * np.linalg.norm(overlays["tint"], axis=1)
        + weights.smallness * np.log(np.maximum(_AMPLE_SIDE / overlays["side"], 1))
        + _SKEWED * np.sum((overlays["skew"] / SKEWS) ** 2, axis=1)
    )
