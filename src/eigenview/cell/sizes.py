"""Size twins: objects that differ only in how large they appeared in the same frame."""

from math import log

from eigenview.learning.cache import Cache
from eigenview.recognition.entry import Entry
from eigenview.recognition.match import Status
from eigenview.recognition.observation import Objection, Observation
from eigenview.recognition.pipeline import Pipeline

# In the logarithm of the size. Neither was fitted; the benchmark "twins" checks them.
_APART = 0.04  # closer sizes cannot be told apart
_TOLERANCE = 0.05  # a size that is further from the learned one is wrong


def twins_of(cache: Cache) -> dict[int, set[int]]:
    """For each appearance that has twins, all of them and itself."""
    groups: dict[int, set[int]] = {}
    for first, second, _, size_ratio in cache.calibration.alike:
        frame = cache.appearances[first].frame
        if abs(size_ratio) > _APART and frame and frame == cache.appearances[second].frame:
            group = groups.get(first, {first}) | groups.get(second, {second})
            groups |= dict.fromkeys(group, group)
    return groups


class SizeCheck:
    """Lets the apparent size count: between twins, and for every object of a ``fixed`` camera."""

    def __init__(self, entries: list[Entry], twins: dict[int, set[int]], *, fixed: bool) -> None:
        self._entries = entries
        self._groups = {
            each.number: {each.number} for each in entries if fixed and each.frame
        } | twins

    def __call__(self, pipeline: Pipeline, observation: Observation) -> Observation:
        """The observation without its fits of a wrong size, or with an objection if all are."""
        fits, description = observation.fits, observation.description
        best = self._entries[fits[0].appearance]
        if (group := self._groups.get(best.number)) is None:
            return observation
        if description and (untried := group - {fit.appearance for fit in fits}):
            others = [pipeline.match.to(i, description, observation.row) for i in sorted(untried)]
            fits = pipeline.match.ranked(fits + others)
        misses: dict[int, float] = {}
        for fit in fits:  # each twin is measured at its own best pose, which comes first
            if fit.appearance in group and fit.appearance not in misses:
                _, scale = self._entries[fit.appearance].located(fit, observation)
                misses[fit.appearance] = abs(log(scale))
        # A file of format 1 holds the size of a region of interest as that of the frame.
        same_frame = best.frame in (observation.geometry.frame, observation.shape[::-1])
        allowed = min(_TOLERANCE + observation.scale_doubt, min(misses.values()) + _APART / 2)
        wrong = {i for i, miss in misses.items() if miss > allowed}
        if same_frame and len(wrong) < len(misses):
            return observation.but(fits=[fit for fit in fits if fit.appearance not in wrong])
        surely_wrong = same_frame and len(group) == 1
        status: Status = "unknown" if surely_wrong else "ambiguous"
        objection = Objection(status, 1 / (len(group) + 1), "wrong_size")
        return observation.but(fits=fits, objection=objection)
