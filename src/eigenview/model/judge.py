"""The judge: from a region's fits, decide what may be said of it."""

from collections.abc import Sequence
from math import hypot, inf, sqrt
from operator import itemgetter
from typing import Any

from eigenview.core.axes import TURN, Axis, difference
from eigenview.core.chart import (
    CHANCE,
    DISTANCE,
    JITTER,
    LOOSENESS,
    OVERRUN,
    PLACE,
    SAMPLE,
    far_along,
)
from eigenview.imaging.regions import CONTACT, FRAME_HEIGHT, FRAME_WIDTH, HEIGHT, SIDE, WIDTH
from eigenview.model.appearance import Appearance
from eigenview.model.calibration import Calibration
from eigenview.model.cell import Cell
from eigenview.model.index import APPEARANCE
from eigenview.model.match import Alternative, Match, Status
from eigenview.model.symmetry import turning

Fit = list[float]

_AS_GOOD = 1.4  # a fit within this many times the best distance explains the view about as well
_RIVAL_POWER = 14  # the odds on the nearer of two fits are the ratio of distances to this power
_UNMEASURED = TURN / 2  # the uncertainty of an axis along which the views never differed


class _Known:
    """What the judge needs of an appearance, as plain Python values: they are quicker to read."""

    def __init__(self, appearance: Appearance, calibration: Calibration, cell: Cell) -> None:
        expected = appearance.expected
        self.object, self.stance = appearance.object, appearance.stance
        self.limits = (cell.reach * calibration.limits(appearance)).tolist()
        self.sides = appearance.sides.tolist()
        self.contacts = [1.5 * each + 0.1 if each else 0 for each in appearance.contacts.tolist()]
        self.fixed = {axis.name: axis.low for axis in appearance.axes if not axis.varies}
        varying = [axis for axis in appearance.axes if axis.varies]
        self.axes: list[tuple[int, Axis, float, float, float]] = []
        for i, axis in enumerate(varying):
            width = cell.widths.get(axis.name, 1.0)
            spread, floor = width * float(expected.spreads[i]), width * float(expected.floors[i])
            self.axes.append((i, axis, spread, floor, far_along(axis)))
        self.turn = turning(tuple(varying))
        self.period = None if self.turn is None else appearance.symmetry.period
        self.places, self.placing = appearance.places.tolist(), appearance.footing.placing.tolist()

    def placed(self, fit: Fit) -> list[float]:
        """The way from a region's centre to its position, over its side; and the learned side."""
        sample = int(fit[SAMPLE])
        (x, y, side), *slopes = self.placing[sample]
        for (i, axis, *_), (dx, dy, growth), start in zip(
            self.axes, slopes, self.places[sample], strict=True
        ):
            step = difference(fit[PLACE + i], start, axis.period)
            x, y, side = x + dx * step, y + dy * step, side + growth * step
        return [x, y, max(side, 1.0)]

    def repeats(self, fit: Fit, other: Fit) -> bool:
        """Whether two fits differ only by the object's symmetry."""
        if self.period in (None, TURN):
            return False
        for i, axis, _, _, far in self.axes:
            period = (self.period or 0.0) if i == self.turn else axis.period
            near = min(far, period / 4) if period else inf if i == self.turn else far
            if abs(difference(fit[PLACE + i], other[PLACE + i], period)) > near:
                return False
        return True

    def parameters(self, fit: Fit) -> dict[str, float]:
        values = {}
        for i, axis, _, _, _ in self.axes:
            values[axis.name] = axis.report(fit[PLACE + i])
        return values | self.fixed if self.fixed else values


class Judge:
    """Gives each region a status, a confidence and error bars."""

    # The odds on a stranger grow like a power of the distance, and are even near the threshold.
    stranger_power, even_odds = 7, 1.25

    def __init__(
        self,
        appearances: Sequence[Appearance],
        calibration: Calibration,
        cell: Cell,
        framing: float,
        *,
        rerank: bool,
    ) -> None:
        """``framing`` is the least share of its frame spanned by a learned view that touched it."""
        self._known = [_Known(each, calibration, cell) for each in appearances]
        self._framing = framing
        self._rerank = rerank

    def strangeness(self, fit: Fit) -> float:
        """A fit's distance over the threshold for "unknown" at that place."""
        return fit[DISTANCE] / self._known[int(fit[APPEARANCE])].limits[int(fit[SAMPLE])]

    def _width(self, fit: Fit, axis: int, spread: float) -> float:
        """The half-width of a fit's 90% interval."""
        return spread * hypot(fit[DISTANCE], JITTER) * fit[LOOSENESS + axis]

    def _chance(self, best: Fit, *, same: bool) -> float:
        """The part of the squared distance that could go to a rival pose, or another object."""
        return best[CHANCE]

    def scale(self, fit: Fit, geometry: list[float]) -> float:
        """A region's size over the learned one at a fit's place."""
        known = self._known[int(fit[APPEARANCE])]
        return geometry[SIDE] / (
            known.placed(fit)[2] if known.placing else known.sides[int(fit[SAMPLE])]
        )

    def best(self, fits: list[Fit]) -> Fit:
        """The fit that answers for a region."""
        if len(fits) == 1:
            return fits[0]
        eligible = (
            fits if self._rerank else [f for f in fits if f[APPEARANCE] == fits[0][APPEARANCE]]
        )
        return min(eligible, key=itemgetter(DISTANCE))

    def verdict(
        self,
        fits: list[Fit],
        geometry: list[float],
        place: tuple[Any, ...],
        tolerance: float,
        leniency: float = 1.0,
    ) -> Match:
        """The match of one region. ``place`` is its box, position and outline in the picture.

        ``leniency`` multiplies the distance to expect.
        """
        best = self.best(fits)
        known = self._known[int(best[APPEARANCE])]
        distance, sample = best[DISTANCE], int(best[SAMPLE])
        strangeness = self.strangeness(best) / leniency
        confidence = 1 / (1 + (strangeness / self.even_odds) ** self.stranger_power)

        uncertainty = dict.fromkeys(known.fixed, _UNMEASURED) if known.fixed else {}
        steady = True
        for i, axis, spread, floor, far in known.axes:
            width, overrun = self._width(best, i, spread) + floor, best[OVERRUN + i]
            if i == known.turn and not known.period:  # a round object has no pose to be unsure of
                uncertainty[axis.name] = _UNMEASURED
                continue
            # A fit that wants to run past an open end is not a view of anything learned.
            steady = steady and width < far and overrun <= 1.5 * width
            uncertainty[axis.name] = _capped(width + overrun, axis)

        name: str | None = known.object
        alternatives: list[Alternative] = []
        if len(fits) > 1:
            alternatives, odds = self._rivals(best, fits, uncertainty)
            confidence /= 1 + odds
            if any(each.object != name for each in alternatives):
                name = None

        status: Status = "ok" if steady and not alternatives else "ambiguous"
        contacts = geometry[CONTACT : CONTACT + 4]
        if strangeness > tolerance:
            name, status = None, "unknown"
        if any(contacts) and self._is_cut(known, contacts, geometry, status):
            status = "cut"
        box, position, outline = place
        side = known.sides[sample]
        if known.placing:
            x, y, side = known.placed(best)
            position = position[0] + x * geometry[SIDE], position[1] + y * geometry[SIDE]
        return Match(
            status,
            name,
            known.object,
            known.parameters(best),
            uncertainty,
            confidence,
            distance,
            alternatives,
            box,
            position,
            geometry[SIDE] / side,
            known.stance,
            1.0,
            known.period,
            None,
            strangeness,
            outline,
        )

    def _is_cut(
        self, known: _Known, contacts: list[float], geometry: list[float], status: Status
    ) -> bool:
        """Whether a region that touches the frame's edge hides what the learned views showed."""
        spans = geometry[WIDTH] / geometry[FRAME_WIDTH], geometry[HEIGHT] / geometry[FRAME_HEIGHT]
        if max(spans) < 0.8 * self._framing:
            # What is missing makes an object strange, so this holds for an unknown one too.
            return True
        # The frame is as tight as learned ones were, where touching was normal.
        return status != "unknown" and any(
            contact > known.contacts[edge] and min(spans[edge % 2], self._framing) < 0.9
            for edge, contact in enumerate(contacts)
        )

    def _rivals(
        self, best: Fit, fits: list[Fit], uncertainty: dict[str, float]
    ) -> tuple[list[Alternative], float]:
        """The fits about as good as the best, and the odds that another object is right.

        A rival pose that is likelier than one in ten widens ``uncertainty`` to take it in.
        """
        own = self._known[int(best[APPEARANCE])]
        alternatives, odds, local = [], {own.object: 0.0}, uncertainty.copy()
        for fit in sorted(fits, key=itemgetter(DISTANCE)):
            known = self._known[int(fit[APPEARANCE])]
            if fit is best or (known is own and own.repeats(fit, best)):
                continue
            lead = fit[DISTANCE] ** 2 - best[DISTANCE] ** 2
            ratio = sqrt(max(1 + lead / self._chance(best, same=known is own), 0.5))
            odds.setdefault(known.object, ratio**-_RIVAL_POWER)
            if ratio < _AS_GOOD:
                alternatives.append(Alternative(known.object, known.parameters(fit), fit[DISTANCE]))
            if known is own and ratio**-_RIVAL_POWER > 1 / 9:
                for i, axis, *_ in own.axes:
                    width = (
                        abs(difference(fit[PLACE + i], best[PLACE + i], axis.period))
                        + local[axis.name]
                    )
                    uncertainty[axis.name] = _capped(max(uncertainty[axis.name], width), axis)
        return alternatives, sum(odds.values())


def _capped(width: float, axis: Axis) -> float:
    """An interval need be no wider than half a turn, or than the range of a plain number."""
    widest = axis.period / 2 or axis.high - axis.low
    return width if width < widest else widest
