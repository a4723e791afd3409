"""Report positions and angles from where the user set each stance's zero."""

from cmath import rect
from collections.abc import Iterable
from math import radians

import numpy as np

from eigenview.learning.adjustments import Zero
from eigenview.recognition.decision import Decision
from eigenview.recognition.entry import Entry


class Zeros:
    """Two refiners, because a calibrated camera's correction comes between them."""

    def __init__(self, zeros: Iterable[Zero]) -> None:
        self._zeros = {zero.key: zero for zero in zeros}

    def position(self, decision: Decision) -> Decision:
        """Move the position to the point that was set, which turns with a flat part."""
        zero = self._zeros.get(decision.entry.key)
        if zero is None or zero.axis not in decision.parameters:
            return decision
        turned = (decision.parameters[zero.axis] - zero.learned) * (zero.axis == "rotation")
        shift = complex(*zero.shift) * rect(decision.scale, -radians(turned))
        x, y = decision.position
        return decision.but(position=(x + shift.real, y + shift.imag))

    def angles(self, decision: Decision) -> Decision:
        """Count the angle, and those of its rivals, from the zero."""
        return decision.restated(self._from_zero)

    def _from_zero(self, entry: Entry, values: dict[str, float]) -> dict[str, float]:
        zero = self._zeros.get(entry.key)
        for _, axis, _ in entry.axes:
            if zero and zero.axis == axis.name:
                here, there = axis.unwrap(np.array([values[axis.name], zero.learned])).tolist()
                value = zero.stated + zero.direction * (here - there)
                return values | {axis.name: axis.report(value) if axis.loop else value}
        return values
