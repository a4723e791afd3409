"""The log odds that an overlay lies on its object, and not on something else."""

from typing import NamedTuple

import numpy as np

from eigenview.clutter.agreement import Conditions
from eigenview.clutter.evidence import Evidence

_AMPLE_SIDE = 64  # pixels; a smaller picture is smooth, and so agrees with anything more easily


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
_WHOLE = Weights(-30.9, 14.8, Evidence(17.5, 18.8, -1.2, 6.0, -7.2, 0.0), -4.1, -3.9, -10.4)
_PARTLY_HIDDEN = Weights(-27.5, 16.8, Evidence(29.6, 11.0, -0.8, 1.8, -4.0, -1.5), 0, -7.0, -15.0)
# Fitted on COIL-20 and the odd objects of COIL-100 under squares of photographs: against the other
# half of the objects as strangers; and, for the ranking, against rivals for the same picture.
_CROPPED = Weights(-26.3, 7.8, Evidence(33.1, 0, -2.0, 0, 0, 7.6), 0, 0, 0)
_CROPPED_RANKING = Weights(0, 0, Evidence(12, 16, -2.8, 0, 0, 25), -4, 0, 0)


def log_odds(overlays: np.ndarray, conditions: Conditions) -> np.ndarray:
    """Of each overlay. They are 0 at the threshold."""
    if not conditions.framed:
        return _weighed(overlays, _CROPPED)
    return _weighed(overlays, _PARTLY_HIDDEN if conditions.occluded else _WHOLE)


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
    )
