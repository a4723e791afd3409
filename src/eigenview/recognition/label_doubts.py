"""An answer is no surer than the labels that it was learned from."""

from math import hypot

from eigenview.core.axes import TURN
from eigenview.learning.record import Record
from eigenview.recognition.decision import Decision
from eigenview.recognition.pipeline import Refiner
from eigenview.sources.views import StanceKey


def label_doubts(record: Record) -> list[Refiner]:
    """What widens the pose's error bar for stances whose angles are in doubt, if there are any."""
    doubts: dict[StanceKey, float] = {}
    for label in record.labels:
        if label.doubt:
            doubts[label.key] = max(label.doubt, doubts.get(label.key, 0))

    def widened(decision: Decision) -> Decision:
        entry, bars = decision.entry, decision.uncertainty
        if entry.key not in doubts or "pose" not in bars:
            return decision
        tuned = record.cell.factors(decision.observation.fitting, entry.object).widths
        width = hypot(bars["pose"], tuned.get("pose", 1) * doubts[entry.key])
        return decision.but(uncertainty=bars | {"pose": min(width, TURN / 2)})

    return [widened] if doubts else []
