"""Whether a placement shows the template, or only something like it.

A correlation of 0.95 means little: an edge or a smooth slope reaches it in any photograph. What
chance does not give is agreement in detail at every stage. The constants were fitted on patches of
photographs and on drawn shapes, with a false hit counted as four misses.
"""

from collections.abc import Sequence
from math import atanh
from statistics import fmean

from eigenview.imaging.registration.align import Pattern

_BAR = 1.25  # on the mean of the details, after Fisher's transformation
_BY_CHANCE = 15  # raises it for a template of few points
_ONLY_NOISE = 0.4  # lowers it where all that is left over is noise, which hides fine detail
_WHITE = 1.9  # noise leaves as much over at each stage; structure leaves more at the coarse ones
_POINTS_TO_TELL = 5000  # the two apart
_FALL = 0.8  # of the detail from one stage to the next, at best


class Evidence:
    """The test for one template. ``patterns`` are its stages after the probe."""

    def __init__(self, patterns: Sequence[Pattern]) -> None:
        self._patterns, count = patterns, patterns[-1].points.shape[1]
        # A smooth template has few independent parts, however many points it has.
        roughness = fmean(each.roughness for each in patterns)
        self._bar = min(_BAR + _BY_CHANCE / count**0.5 - roughness, 1.7)
        self._tells_noise = count > _POINTS_TO_TELL

    def holds(self, scores: list[float], details: list[float]) -> bool:
        """Whether the stages so far show a hit or, if there are more to come, still may."""
        values = [atanh(min(max(each, 0), 0.99)) for each in details]
        while len(values) < len(self._patterns):
            values.append(_FALL * values[-1])
        left_over = [
            (1 - score**2) * (pattern.contrast * pattern.cell) ** 2
            for score, pattern in zip(scores, self._patterns, strict=False)
        ]
        noise = self._tells_noise and scores[0] > 0.95 and max(left_over) < _WHITE * left_over[-1]
        return fmean(values) > self._bar - _ONLY_NOISE * noise
