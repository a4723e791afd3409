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


_WEIGHTS = {
    Conditions(framed=True, occluded=False): Weights(
        -30.9, 13.5, Evidence(17.7, 19.6, -1.3, 6.3, -7.2, 0), -4.6, -4.8, -9.3
    ),
    Conditions(framed=True, occluded=True): Weights(
        -26.5, 12.8, Evidence(29.8, 9.9, -1.4, 2.4, -1.8, 0), 0, -7.4, -12.3
    ),
    Conditions(framed=False, occluded=True): Weights(
        -29, 15, Evidence(10, 10, -2, 0, 0, 8), 0, 0, 0
    ),
}


def log_odds(overlays: np.ndarray, conditions: Conditions) -> np.ndarray:
    """Of each overlay. They are 0 at the threshold."""
    weights = _WEIGHTS[conditions]
    return (
        weights.bias
        + weights.match * overlays["match"]
        + overlays["evidence"] @ weights.evidence
        + weights.gain * np.abs(np.log(overlays["gain"]))
        + weights.tint * np.linalg.norm(overlays["tint"], axis=1)
        + weights.smallness * np.log(np.maximum(_AMPLE_SIDE / overlays["side"], 1))
    )
