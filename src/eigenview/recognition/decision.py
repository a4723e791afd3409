"""What is decided of a region. Refiners and tracking may restate it; then it becomes a Match."""

from collections.abc import Callable

from eigenview.core.records import Value
from eigenview.recognition.entry import Entry
from eigenview.recognition.match import Alternative, Match, Status
from eigenview.recognition.observation import Observation
from eigenview.recognition.reasons import Reason


class Rival(Value, frozen=True):
    """Another answer that fits about as well."""

    entry: Entry
    parameters: dict[str, float]
    distance: float


class Decision(Value, frozen=True):
    """The fields mean what those of a ``Match`` do. ``entry`` is the nearest appearance."""

    status: Status
    reason: Reason | None
    object: str | None
    confidence: float
    entry: Entry
    parameters: dict[str, float]
    uncertainty: dict[str, float]
    distance: float
    rivals: list[Rival]
    position: tuple[float, float]
    scale: float
    observation: Observation
    place: tuple[float, float] | None = None

    def restated(self, change: Callable[[Entry, dict[str, float]], dict[str, float]]) -> Decision:
        """The same decision, with one change made to its parameters and to each rival's."""
        rivals = [each.but(parameters=change(each.entry, each.parameters)) for each in self.rivals]
        return self.but(parameters=change(self.entry, self.parameters), rivals=rivals)

    def match(self) -> Match:
        """The answer, as the user gets it. This is the one place where a Match is made."""
        entry, observation = self.entry, self.observation
        findings = observation.findings
        fields = {
            "status": self.status,
            "reason": self.reason,
            "object": self.object,
            "nearest": entry.object,
            "parameters": self.parameters,
            "uncertainty": self.uncertainty,
            "confidence": self.confidence,
            "distance": self.distance,
            "alternatives": list(map(_alternative, self.rivals)) if self.rivals else [],
            "box": observation.geometry.box,
            "position": self.position,
            "scale": self.scale,
            "stance": entry.stance,
            "visible": observation.visible,
            "period": entry.period,
            "place": self.place,
            "anomaly": findings and findings.anomaly,
            "defects": list(findings.defects) if findings else [],
            "normalised_distance": observation.normalised_distance,
            "_outline": observation.outline,
            "_shape": observation.shape,
            "_findings": findings,
        }
        # A frozen dataclass sets its fields one by one, which takes a twentieth of a quick answer.
        match = Match.__new__(Match)
        object.__setattr__(match, "__dict__", fields)
        return match


def _alternative(rival: Rival) -> Alternative:
    return Alternative(rival.entry.object, rival.parameters, rival.distance)
