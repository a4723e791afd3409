"""Size twins: objects that differ only in how large they appeared in the same frame."""

from collections.abc import Callable, Sequence
from math import log

from eigenview.core.chart import DISTANCE
from eigenview.imaging.regions import FRAME_HEIGHT, FRAME_WIDTH
from eigenview.model.appearance import Appearance
from eigenview.model.calibration import Calibration
from eigenview.model.index import APPEARANCE
from eigenview.model.judge import Fit, Judge
from eigenview.model.match import Match

_APART = 0.04  # in the logarithm of the size; closer ones cannot be told by it
_TOLERANCE = 0.05


def twins_of(appearances: Sequence[Appearance], calibration: Calibration) -> dict[int, set[int]]:
    """For each appearance that has twins, all of them and itself."""
    groups: dict[int, set[int]] = {}
    for first, second, _, ratio in calibration.alike:
        frames = [appearances[i].footing.frame.tolist() for i in (first, second)]
        if abs(ratio) > _APART and frames[0] == frames[1] and all(frames[0]):
            group = groups.get(first, {first}) | groups.get(second, {second})
            groups |= dict.fromkeys(group, group)
    return groups


class Sizes:
    """Uses the apparent size, where it must count."""

    def __init__(
        self, appearances: Sequence[Appearance], calibration: Calibration, judge: Judge
    ) -> None:
        self.twins, self._judge = twins_of(appearances, calibration), judge
        self._frames = [each.footing.frame.tolist() for each in appearances]

    def judged(
        self,
        fits: list[Fit],
        geometry: list[float],
        verdict: Callable[[list[Fit]], Match],
        fit_of: Callable[[int], list[Fit]],
        *,
        fixed: bool,
        slack: float = 0.0,
    ) -> Match:
        """The match of a region, once its size has had its say.

        ``fit_of`` fits the region to one appearance. ``slack`` widens the tolerance.
        """
        best = int(self._judge.best(fits)[APPEARANCE])
        if best not in self.twins and not (fixed and all(self._frames[best])):
            return verdict(fits)
        group = self.twins.get(best, {best})
        fits = fits + [
            f for i in group - {int(each[APPEARANCE]) for each in fits} for f in fit_of(i)
        ]
        # Each twin is measured at its own best pose.
        misses = {}
        for fit in sorted(fits, key=lambda fit: -fit[DISTANCE]):
            if int(fit[APPEARANCE]) in group:
                misses[int(fit[APPEARANCE])] = abs(log(self._judge.scale(fit, geometry)))
        same_frame = self._frames[best] == [geometry[FRAME_WIDTH], geometry[FRAME_HEIGHT]]
        allowed = min(_TOLERANCE + slack, min(misses.values()) + _APART / 2)
        wrong = {i for i, miss in misses.items() if miss > allowed}
        if same_frame and len(wrong) < len(misses):
            return verdict([fit for fit in fits if fit[APPEARANCE] not in wrong])
        match = verdict(fits)
        if match.status in ("ok", "ambiguous"):
            match.status = "ambiguous" if len(group) > 1 or not same_frame else "unknown"
        match.object, match.confidence = None, min(match.confidence, 1 / (len(group) + 1))
        return match
