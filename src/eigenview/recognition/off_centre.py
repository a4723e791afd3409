"""An object to one side of the frame is seen from that side, by an angle that the lens decides.

A calibrated camera corrects the pose for it. With any other, the error bar must take it in.
"""

from collections.abc import Sequence
from math import atan, atan2, degrees, hypot

import numpy as np

from eigenview.core.axes import TURN
from eigenview.learning.appearance import Appearance
from eigenview.recognition.decision import Decision
from eigenview.recognition.pipeline import Refiner

_FOCAL = 0.9  # of the frame's longer side: a lens of 58°, as wide as most phones and webcams
_MOST_LEAN = 1.7  # times the bearing, for a camera that looks down by 60°; any more is its own roll
_LEAN_MARGIN = 1.15  # a fit finds only a part of it; chosen on the scenes of the benchmark "table"
_UNMOVED = 0.5  # degrees; a position is not measured much more finely


def off_centre(appearances: Sequence[Appearance]) -> list[Refiner]:
    """What widens the pose's error bar, if any object was learned at a known place in view."""
    learned = {
        i: _bearing(each.pivot.pixel[0], *each.pivot.frame)
        for i, each in enumerate(appearances)
        if each.pivot and each.pivot.offsets is not None
    }

    def widened(decision: Decision) -> Decision:
        observation, home = decision.observation, learned.get(decision.entry.number)
        if home is None or observation.outline.matte is None:
            return decision
        height, width = observation.shape
        turn = abs(_bearing(decision.position[0], width, height) - home) - _UNMOVED
        if turn <= 0:
            return decision
        # From above, that turn about the vertical is larger, and the rest of it shows as a lean.
        lean = 0.0 if observation.unwarp is None else _lean(observation.unwarp)
        turn, bars = hypot(turn, min(lean, _MOST_LEAN * turn)), decision.uncertainty
        return decision.but(uncertainty=bars | {"pose": min(hypot(bars["pose"], turn), TURN / 2)})

    return [widened] if learned else []


def _bearing(x: float, width: int, height: int) -> float:
    return degrees(atan((x - (width - 1) / 2) / (_FOCAL * max(width, height))))


def _lean(unwarp: np.ndarray) -> float:
    """The most degrees by which a 2 x 2 map turns either axis, with a margin."""
    (a, b), (c, d) = unwarp.tolist()
    return _LEAN_MARGIN * degrees(max(abs(atan2(c, a)), abs(atan2(b, d))))
