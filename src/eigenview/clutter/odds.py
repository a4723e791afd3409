"""The log odds that an overlay lies on its object, and not on something else."""

from typing import NamedTuple

import numpy as np

from eigenview.clutter.agreement import Conditions
from eigenview.clutter.evidence import Evidence

_AMPLE_SIDE = 64  # pixels; a smaller picture is smooth, and so agrees with anything more easily


class Weights(NamedTuple):
    """Of a logistic regression: for the fields of an overlay, and for its distance once judged."""

    bias: float
    match: float
    evidence: Evidence
    tint: float
    smallness: float
    distance: float = 0.0


_WEIGHTS = {
    Conditions(framed=True, occluded=False): Weights(-21, 15, Evidence(4, 10, 2, -2, 0), -7, -10),
    Conditions(framed=True, occluded=True): Weights(-29, 15, Evidence(4, 10, 2, -2, 8), -7, -10),
    Conditions(framed=False, occluded=True): Weights(-29, 15, Evidence(4, 10, 0, -2, 8), 0, 0),
}


def log_odds(overlays: np.ndarray, conditions: Conditions) -> np.ndarray:
    """Of each overlay. They are 0 at the threshold."""
    weights = _WEIGHTS[conditions]
    smallness = np.log(np.maximum(_AMPLE_SIDE / overlays["side"], 1))
    return (
        weights.bias
        + weights.match * overlays["match"]
        + overlays["evidence"] @ weights.evidence
        + weights.tint * np.linalg.norm(overlays["tint"], axis=1)
        + weights.smallness * smallness
    )
