"""The judge: from a region's fits, decide what may be said of it. Nothing else sets a status."""

from math import sqrt
from operator import attrgetter
from typing import NamedTuple, get_args

import numpy as np

from eigenview.core.axes import TURN, Axis, difference
from eigenview.imaging.regions import Geometry
from eigenview.recognition.decision import Decision, Rival
from eigenview.recognition.entry import Entry
from eigenview.recognition.match import Status
from eigenview.recognition.observation import Fit, Observation
from eigenview.recognition.reasons import Reason

_WORST_FIRST: tuple[Status, ...] = get_args(Status)
_UNMEASURED = TURN / 2  # the uncertainty of an axis along which the views never differed
_by_distance = attrgetter("distance")
_NO_NAME = ("look_alike", "faint")  # doubts that leave it open what would be defective
_BORDERLINE = 1.2  # of the threshold
_FAINT = 0.93  # of it; the false names of searches in real and pasted clutter had misfits above
_ONE_IN_TEN = 1 / 9  # as odds; a 90% interval must take in a pose that is likelier

# These were chosen on the odd objects of COIL-100, on COIL-20 and on the rendered cars.
_AS_GOOD = 1.4  # a fit within this many times the best distance explains the view about as well
_RIVAL_POWER = 14  # the odds on the nearer of two fits are the ratio of distances to this power
_LEAST_RATIO = 0.5  # of those distances, squared, where the best fit is not the nearest
_MOST_OVERRUN = 1.5  # half-widths that a fit may want to run past the end of an arc
_TIGHTLY_FRAMED = 0.8  # a region that spans this share of what learned views did may touch too,
_CONTACT_GAIN, _CONTACT_MARGIN = 1.5, 0.1  # by so much more than they did,
_FILLS_FRAME = 0.9  # or by any amount, where both span this share of the frame


class StrangerOdds(NamedTuple):
    """The odds on a stranger grow like a power of the normalised distance."""

    power: float
    even_at: float


# Chosen on the odd objects of COIL-100.
RIGID_ODDS = StrangerOdds(power=7, even_at=1.25)


class Judge:
    """Gives each region a status, a confidence and error bars.

    Args:
        entries: The model's appearances.
        learned: The geometry of its views, which shows how tightly they were framed.
        odds: How confidence falls with distance.
    """

    def __init__(self, entries: list[Entry], learned: np.ndarray, odds: StrangerOdds) -> None:
        self._entries, self._odds = entries, odds
        touching = learned[learned["contacts"].any(axis=1)]
        spans = touching["box"][:, 2:] / touching["frame"]
        # The least share of its frame that was spanned by a learned view that touched it.
        self._framing = float(spans.max(axis=1).min(initial=np.inf))

    def decide(self, observation: Observation, tolerance: float) -> Decision:
        """The decision on one region. Beyond ``tolerance``, a normalised distance is unknown."""
        fits, geometry = observation.fits, observation.geometry
        best, normalised = fits[0], observation.normalised_distance
        entry, (power, even_at) = self._entries[best.appearance], self._odds
        name: str | None = entry.object
        confidence = 1 / (1 + (normalised / even_at) ** power)
        uncertainty, doubt = _intervals(entry, best)
        doubt = observation.doubt or doubt

        rivals: list[Rival] = []
        if len(fits) > 1:
            rivals, odds = self._rivals(fits, uncertainty)
            confidence /= 1 + odds
            if any(rival.entry.object != name for rival in rivals):
                name, doubt = None, "look_alike"
            elif rivals:
                doubt = doubt or "pose_unsure"
        if observation.misfit > _FAINT * tolerance:
            doubt = doubt or "faint"
        status, reason = self._status(observation, entry, normalised / tolerance, doubt)
        if normalised > tolerance or not geometry.area:
            name, confidence = None, confidence if geometry.area else 0.0
        if objection := observation.objection:
            name, confidence = None, min(confidence, objection.confidence)
            worse = _WORST_FIRST.index(objection.status) < _WORST_FIRST.index(status)
            if worse or status == "defective":  # only what has a name can be that
                status, reason = objection.status, objection.reason

        position, scale = entry.located(best, observation)
        return Decision(
            status,
            reason,
            name,
            confidence,
            entry,
            entry.parameters(best),
            uncertainty,
            best.distance,
            rivals,
            position,
            scale,
            observation,
        )

    def _status(
        self, observation: Observation, entry: Entry, excess: float, doubt: Reason | None
    ) -> tuple[Status, Reason | None]:
        """The first status that applies, and why. ``excess`` is over the user's threshold."""
        geometry, cause, known = observation.geometry, observation.cause, excess <= 1
        if not geometry.area:
            return "unknown", "empty"
        if cause == "no_backdrop" and not known:
            return "unknown", cause
        if any(geometry.contacts) and self._is_cut(entry, geometry, known=known):
            # The part that is missing explains why an object only resembles a learned one.
            return "cut" if known or cause else "unknown", "cut"
        findings = observation.findings
        if known and findings and findings.anomaly > 1 and doubt not in _NO_NAME:
            return "defective", "defective"
        if known:
            return "ambiguous" if doubt else "ok", doubt
        if excess < _BORDERLINE and cause != "camera_height":
            return "unknown", "borderline"
        return "unknown", cause or "too_far"

    def _is_cut(self, entry: Entry, geometry: Geometry, *, known: bool) -> bool:
        """Whether a region that touches the frame's edge hides what the learned views showed."""
        (_, _, width, height), (across, down) = geometry.box, geometry.frame
        spans = width / across, height / down
        if max(spans) < _TIGHTLY_FRAMED * self._framing:
            # What is missing takes an object far off, so this holds for an unknown one too.
            return True
        # The frame is as tight as learned ones were, where touching was normal.
        for edge, contact in enumerate(geometry.contacts if known else ()):
            learned = entry.contacts[edge]
            more = contact > (learned and _CONTACT_GAIN * learned + _CONTACT_MARGIN)
            if more and min(spans[edge % 2], self._framing) < _FILLS_FRAME:
                return True
        return False

    def _rivals(self, fits: list[Fit], uncertainty: dict[str, float]) -> tuple[list[Rival], float]:
        """The fits about as good as the first, and the odds that another object is right.

        A rival pose that is likelier than one in ten widens ``uncertainty`` to take it in.
        """
        best, own = fits[0], self._entries[fits[0].appearance]
        rivals, odds, local = [], {own.object: 0.0}, uncertainty.copy()
        for fit in sorted(fits[1:], key=_by_distance):
            entry = self._entries[fit.appearance]
            if entry is own and own.repeats(fit, best):
                continue
            variance = best.pose_variance if entry is own else best.name_variance
            ratio = sqrt(max(1 + (fit.distance**2 - best.distance**2) / variance, _LEAST_RATIO))
            odds.setdefault(entry.object, ratio**-_RIVAL_POWER)
            if ratio < _AS_GOOD:
                rivals.append(Rival(entry, entry.parameters(fit), fit.distance))
            if entry is own and ratio**-_RIVAL_POWER > _ONE_IN_TEN:
                for i, axis, _ in own.axes:
                    gap = abs(difference(fit.place[i], best.place[i], axis.period))
                    width = max(uncertainty[axis.name], gap + local[axis.name])
                    uncertainty[axis.name] = _capped(width, axis)
        return rivals, sum(odds.values())


def _intervals(entry: Entry, fit: Fit) -> tuple[dict[str, float], Reason | None]:
    """The half-width on each axis, and why they do not pin the fit down to one answer, if so."""
    uncertainty = dict.fromkeys(entry.fixed, _UNMEASURED) if entry.fixed else {}
    doubt: Reason | None = None
    for i, axis, far in entry.axes:
        if i == entry.turn and not entry.period:  # a round object has no pose to be unsure of
            uncertainty[axis.name] = _UNMEASURED
            continue
        width, overrun = fit.half_widths[i], fit.overrun[i]
        # A fit that wants to run past an open end is not a view of anything learned.
        if overrun > _MOST_OVERRUN * width:
            doubt = "past_arc"
        elif width >= far:
            doubt = doubt or "pose_unsure"
        uncertainty[axis.name] = _capped(width + overrun, axis)
    return uncertainty, doubt


def _capped(width: float, axis: Axis) -> float:
    """An interval need be no wider than half a turn, or than the range of a plain number."""
    widest = axis.period / 2 or axis.high - axis.low
    return width if width < widest else widest
