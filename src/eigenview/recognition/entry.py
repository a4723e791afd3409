"""What a fit means in the user's terms: a name, values on the axes, a position and a scale."""

from math import inf

from eigenview.core.axes import TURN, difference
from eigenview.core.packed import far_along
from eigenview.learning.appearance import Appearance
from eigenview.learning.symmetry import turning
from eigenview.recognition.observation import Fit, Observation


class Entry:
    """One appearance as plain Python values, which are quicker to read than arrays.

    Attributes:
        number: Its place among the model's appearances.
        axes: For each axis that varies: its number, itself, and how far along it is another answer.
        fixed: The value on each axis that does not vary.
        turn: The number of the axis that it turns about, if there is one.
        period: After how many degrees of that it looks the same.
    """

    def __init__(self, number: int, appearance: Appearance) -> None:
        self.number, self.key, self.frame = number, appearance.key, appearance.frame
        self.object, self.stance = appearance.object, appearance.stance
        self.contacts: list[float] = appearance.contacts.tolist()
        self.fixed = {axis.name: axis.low for axis in appearance.axes if not axis.varies}
        varying = tuple(axis for axis in appearance.axes if axis.varies)
        self.axes = [(i, axis, far_along(axis)) for i, axis in enumerate(varying)]
        self.turn = turning(varying)
        self.period = None if self.turn is None else appearance.symmetry.period
        self._samples, self._sides = appearance.samples.tolist(), appearance.sides.tolist()
        offsets = appearance.pivot and appearance.pivot.offsets
        self._offsets = None if offsets is None else offsets.tolist()

    def parameters(self, fit: Fit) -> dict[str, float]:
        """The value on each axis."""
        values = {}
        for i, axis, _ in self.axes:
            values[axis.name] = axis.report(fit.place[i])
        return values | self.fixed if self.fixed else values

    def located(self, fit: Fit, observation: Observation) -> tuple[tuple[float, float], float]:
        """The pixel of the object's pivot, or else of its centre; and its size over the learned."""
        centre, side = observation.geometry.centre, observation.geometry.side
        if self._offsets is None:
            return centre, side / self._sides[fit.sample]
        offsets, start = self._offsets[fit.sample], self._samples[fit.sample]
        x, y, learned = offsets[0]
        for i, axis, _ in self.axes:
            step, (dx, dy, growth) = difference(fit.place[i], start[i], axis.period), offsets[1 + i]
            x, y, learned = x + dx * step, y + dy * step, learned + growth * step
        if observation.unwarp is not None:
            x, y = (observation.unwarp @ (x, y)).tolist()
        return (centre[0] + x * side, centre[1] + y * side), side / max(learned, 1.0)

    def repeats(self, fit: Fit, other: Fit) -> bool:
        """Whether two fits differ only by the object's symmetry."""
        if self.period in (None, TURN):
            return False
        for i, axis, far in self.axes:
            period = (self.period or 0.0) if i == self.turn else axis.period
            near = min(far, period / 4) if period else inf if i == self.turn else far
            if abs(difference(fit.place[i], other.place[i], period)) > near:
                return False
        return True


def entries_of(appearances: list[Appearance]) -> list[Entry]:
    """An entry for each appearance, in order."""
    return [Entry(*each) for each in enumerate(appearances)]
