"""The transformations that a search covers."""

from collections.abc import Sequence
from math import ceil, isfinite, log, pi, radians, tan

import numpy as np

from eigenview.core.errors import OptionError
from eigenview.imaging.registration.align import ANGLE, FREEDOMS, SCALE, SHEAR, STRETCH

type Range = float | Sequence[float]

_ALLOWED = {"angles": (-720, 720), "scales": (0.02, 50), "skews": (-45, 45)}


def limits_of(angles: Range, scales: Range, skews: Range) -> np.ndarray:
    """The lowest and highest value of each freedom. A full turn has no ends."""
    limits = np.tile([-np.inf, np.inf], (FREEDOMS, 1))
    low, high = _checked("angles", angles)
    if high - low < 360:
        limits[ANGLE] = radians(low), radians(high)
    limits[SCALE] = [log(each) for each in _checked("scales", scales)]
    limits[SHEAR] = [tan(radians(each)) for each in _checked("skews", skews)]
    # A skew along a diagonal of the template is a stretch of it.
    most = np.abs(limits[SHEAR]).max() if np.ptp(limits[SHEAR]) else 0.0
    limits[STRETCH] = -most, most
    return limits


def stops(limits: np.ndarray, step: float) -> np.ndarray:
    """The middles of equal parts of a range, each at most ``step`` wide."""
    low, high = limits if isfinite(limits[0]) else (0, 2 * pi)
    count = max(1, ceil((high - low) / step))
    return low + (np.arange(count) + 0.5 * isfinite(limits[0])) * (high - low) / count


def _checked(name: str, value: Range) -> tuple[float, float]:
    try:
        low, high = np.broadcast_to(np.asarray(value, float), 2).tolist()
    except TypeError, ValueError:
        raise OptionError(f"{name} must be one number or (low, high), not {value!r}.") from None
    least, most = _ALLOWED[name]
    if not (least <= low <= most and least <= high <= most):
        raise OptionError(f"{name} must lie between {least} and {most}, not {value!r}.")
    if low > high:
        across = f", or ({low - 360:g}, {high:g}) to pass through 0" * (name == "angles")
        raise OptionError(f"The range of {name} is reversed. Write ({high:g}, {low:g}){across}.")
    return low, high
