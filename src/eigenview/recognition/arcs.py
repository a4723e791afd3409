"""An object that was learned over part of a turn may look much the same from the other side."""

from eigenview.core.axes import TURN
from eigenview.core.packed import far_along
from eigenview.learning.cache import Cache
from eigenview.learning.symmetry import turning
from eigenview.recognition.observation import Observation
from eigenview.recognition.pipeline import Check, Pipeline

# From behind, no view of a quarter of COIL-100 came nearer than this once it was aligned.
_CLOSE_ALIGNED = 0.085


def arc_checks(cache: Cache) -> list[Check]:
    """What asks a closer fit of such objects before their pose is trusted, if there are any."""
    limits: dict[int, list[float]] = {}
    for i, each in enumerate(cache.appearances):
        if (turn := turning(each.manifold.axes)) is not None:
            axis = each.manifold.axes[turn]
            if TURN - (axis.high - axis.low) > 2 * far_along(axis):
                limits[i] = cache.calibration.expectations[i].close.tolist()

    def check(pipeline: Pipeline, observation: Observation) -> Observation:
        fit = observation.fits[0]
        if fit.appearance not in limits:
            return observation
        if observation.description:
            close = fit.distance <= limits[fit.appearance][fit.sample] * observation.leniency
        else:  # a warp takes up much of what lies past the end, so any overrun counts
            close = fit.distance <= _CLOSE_ALIGNED and not any(fit.overrun)
        return observation if close else observation.but(doubt="past_arc")

    return [check] if limits else []
