"""The stage that compares each part with the good ones at full resolution.

The rest of this package loads OpenCV and decodes the views' crops, so both wait until needed.
"""

from collections.abc import Sequence
from math import hypot
from threading import Lock
from typing import TYPE_CHECKING

from eigenview.imaging.scene import Picture
from eigenview.learning.cache import Cache
from eigenview.learning.record import Record
from eigenview.learning.settings import Settings
from eigenview.recognition.decision import Decision
from eigenview.recognition.observation import Observation
from eigenview.recognition.pipeline import Pipeline
from eigenview.recognition.request import Request

if TYPE_CHECKING:
    from eigenview.inspection.comparison import Comparison
    from eigenview.inspection.novelty import Describe
    from eigenview.inspection.variation import VariationModel

_MEMORY = 500_000_000  # bytes, for the decoded views of all stances
# Off the line of sight, a calibrated camera doubts a size. With this much doubt, parallax adds as
# much again to a residual; it was chosen on the benchmark "table".
_OFF_AXIS = 0.009
_SAME_SIZE, _SIZES_TRIED = 0.02, 0.15  # as logarithms
# These were chosen on the rendered cell, the real fasteners and COIL-100.
_FLAT_AND_GOOD, _FLAT_AND_FAULTY = 0.25, 0.3  # distances that shadows give, and a missing hole
_MOST_LENIENCY = 3.5  # times the threshold for "unknown"
_CLEARLY = 2.0  # an anomaly that look-alikes on a turntable do not reach within the ceiling


class Inspector:
    """Inspects the parts of one model. ``describe`` gives its backbone's tokens, if any."""

    def __init__(
        self, record: Record, cache: Cache, settings: Settings, describe: Describe | None = None
    ) -> None:
        self._describe = describe
        self._record, self._appearances, self._fixed = record, cache.appearances, settings.fixed
        self._ceiling, self._lacking = cache.calibration.ceiling, set(record.without_crops())
        self._models: dict[int, VariationModel] = {}
        self._building = Lock()

    def __call__(
        self, pipeline: Pipeline, picture: Picture, decisions: list[Decision], request: Request
    ) -> list[Decision]:
        """The decisions on a picture, each made again with what inspection finds."""
        inspected = []
        for decision in decisions:
            observation = decision.observation
            wanted = observation.geometry.area and observation.findings is None
            if wanted and decision.entry.object not in self._lacking:
                others = [each.observation for each in decisions if each is not decision]
                observation = self._inspected(picture, decision, others, request)
                decision = pipeline.judge.decide(observation, request.tolerance)
            inspected.append(decision)
        return inspected

    def model(self, number: int) -> VariationModel:
        """That of one appearance."""
        with self._building:
            if number not in self._models:
                from eigenview.inspection.good_views import GoodViews
                from eigenview.inspection.variation import VariationModel

                appearance = self._appearances[number]
                own = self._record.stances()[appearance.key]
                record = self._record.take(range(own.start, own.stop))
                views = GoodViews(record, appearance.axes, fixed=self._fixed)
                memory = _MEMORY // len(self._appearances)
                self._models[number] = VariationModel(views, memory, self._describe)
            return self._models[number]

    def _inspected(
        self, picture: Picture, decision: Decision, others: Sequence[Observation], request: Request
    ) -> Observation:
        from eigenview.inspection.defects import findings_of

        observation, number = decision.observation, decision.entry.number
        comparison = self._compared(picture, decision, others)
        flat = self._fixed and self.model(number).views.is_flat
        if flat and decision.reason == "look_alike":
            observation = self._without_look_alikes(picture, decision, others, comparison)
        elif flat and _doubts_size(decision) and comparison.anomaly <= 1:
            # A shadow in its outline may be all that made it look larger.
            free = decision.but(observation=observation.but(scale_doubt=_SIZES_TRIED))
            if abs(self._compared(picture, free, others).rescaled) < _SAME_SIZE:
                observation = observation.but(objection=None)

        fit, cell = observation.fits[0], self._record.cell
        tuned = min(cell.factors("plain", decision.entry.object).reach, 1)
        room = tuned * self._room(comparison, flat=flat) / max(fit.distance, 1e-9)
        leniency = max(min(room * fit.normalised_distance, _MOST_LENIENCY), observation.leniency)
        findings = findings_of(comparison, picture, cell.camera, request.min_defect)
        return observation.but(findings=findings, leniency=leniency)

    def _compared(
        self, picture: Picture, decision: Decision, others: Sequence[Observation]
    ) -> Comparison:
        from eigenview.inspection.shots import shot_of

        observation, values = decision.observation, decision.parameters
        model = self.model(decision.entry.number)
        place, play = model.views.nearest(values), model.views.play
        # A calibrated camera's warp is known. Any other was fitted, too coarsely for this.
        unwarp = observation.unwarp if self._record.cell.camera else None
        to_frame = model.views.to_frame(observation.geometry, values, place, unwarp)
        # Away from where it was learned, a calibrated camera sees a part from another side.
        play = play._replace(scale=play.scale + observation.scale_doubt)
        reach = self._record.cell.anomaly_reach(decision.entry.object)
        if not model.views.is_flat:
            reach *= hypot(1, observation.scale_doubt / _OFF_AXIS)
        return model.compare(place, shot_of(picture, observation, to_frame, others), play, reach)

    def _without_look_alikes(
        self, picture: Picture, decision: Decision, others: Sequence[Observation], own: Comparison
    ) -> Observation:
        """An observation without the rivals that fit clearly worse at full resolution."""
        ruled_out = set()
        for entry, parameters in ((each.entry, each.parameters) for each in decision.rivals):
            if entry.object not in (decision.entry.object, *self._lacking):
                rival = decision.but(entry=entry, parameters=parameters)
                theirs = self._compared(picture, rival, others)
                if own.anomaly <= 1 < theirs.anomaly or own.is_alike > theirs.is_alike:
                    ruled_out.add(entry.number)
        fits = [fit for fit in decision.observation.fits if fit.appearance not in ruled_out]
        return decision.observation.but(fits=fits)

    def _room(self, comparison: Comparison, *, flat: bool) -> float:
        """The distance up to which a comparison vouches for a name."""
        if not comparison.is_alike:
            return 0.0
        if flat:
            return _FLAT_AND_FAULTY if comparison.anomaly > 1 else _FLAT_AND_GOOD
        # Between a turntable's views, too little is seen to call a stranger good.
        return self._ceiling if comparison.anomaly > _CLEARLY else 0.0


def _doubts_size(decision: Decision) -> bool:
    objection = decision.observation.objection
    return bool(objection and objection.reason == "wrong_size" and objection.status == "unknown")
