"""Tracking: recognition of consecutive frames, each helped by the last.

Every frame is still recognised and judged in full, so continuity never makes an answer "ok".
"""

from collections import Counter
from math import dist
from typing import NamedTuple

import numpy as np

from eigenview.core.axes import TURN, difference
from eigenview.files import images
from eigenview.imaging.regions import Box, area
from eigenview.learning.symmetry import TURNING
from eigenview.recognition.decision import Decision, Rival
from eigenview.recognition.pipeline import Pipeline
from eigenview.recognition.request import Query, Request

_ROOM = 0.3  # round the objects' boxes, against their size, for them to move into
_WATCHED = 80  # samples each way that are watched for a newcomer
_NEWCOMER = 24  # grey levels; a fainter one is found at the next look at the whole frame,
_LOOK_EVERY = 10  # which comes after at most so many frames
_SMALL_WINDOW = 0.25  # of the frame; a larger one would spare little
_SEARCH_EVERY, _SEARCH_IF_STIRRED = 60, 8  # frames, for newcomers where objects need a search
_GAIN, _SPEED_GAIN = 0.3, 0.06  # of an alpha-beta filter
_MOST_MOVED = 1.0  # degrees, by that filter, however wide the error bar
_CONTINUOUS = 20.0  # degrees a frame


class _Track(NamedTuple):
    """An object in the last frame, and how fast each of its parameters is changing."""

    decision: Decision
    speeds: dict[str, float]


class Tracker:
    """Follows the objects of one sequence."""

    def __init__(self, pipeline: Pipeline, request: Request, periods: dict[str, float]) -> None:
        self._pipeline, self._request = pipeline, request
        self._periods = {"rotation": TURN} | periods
        self._tracks: list[_Track] = []
        self._window: Box | None = None
        self._watched: np.ndarray | None = None
        self._shape: tuple[int, ...] = ()
        self._glances = 0

    def follow(self, query: Query) -> list[Decision]:
        """The decisions on the next frame."""
        tracks = [
            self._continued(each) if each.object else _Track(each, {})
            for each in self._recognise(query)
        ]
        self._tracks = [track for track in tracks if track.decision.object]
        return [track.decision for track in tracks]

    def _recognise(self, query: Query) -> list[Decision]:
        """Look only round the last places, while that finds the same and nothing else stirs."""
        image, request = query.image, self._request
        if query.detections is not None:
            return self._pipeline.recognise(query, request)
        self._glances += 1
        searched = bool(self._tracks) and all(_is_searched(t.decision) for t in self._tracks)
        watched = _watched(image) if not request.scene.roi else None
        if glance := self._following(watched) if searched else self._window_on(image, watched):
            decisions = self._pipeline.recognise(query, glance)
            names = Counter(each.object for each in decisions if searched or each.status == "ok")
            before = Counter(track.decision.object for track in self._tracks)
            if names == before and len(decisions) == len(self._tracks):
                return decisions
        decisions = self._pipeline.recognise(query, request)
        self._watched, self._shape, self._glances = watched, getattr(image, "shape", ()), 0
        self._window = None if watched is None else _window_round(decisions, *self._shape[:2])
        return decisions

    def _window_on(self, image: images.Image, watched: np.ndarray | None) -> Request | None:
        """The request to look at a small part of a frame, if that will do."""
        window, request = self._window, self._request
        fresh = self._glances < _LOOK_EVERY and getattr(image, "shape", ()) == self._shape
        if window is None or watched is None or not fresh or self._stirs(watched, window):
            return None
        small = area(window) < _SMALL_WINDOW * self._shape[0] * self._shape[1]
        if not small or any(track.decision.status != "ok" for track in self._tracks):
            return None
        return request._replace(scene=request.scene._replace(roi=window))

    def _following(self, watched: np.ndarray | None) -> Request | None:
        """The request to follow what a search found, unless it is time to search again."""
        quiet = watched is not None and self._window and not self._stirs(watched, self._window)
        if self._glances >= (_SEARCH_EVERY if quiet else _SEARCH_IF_STIRRED):
            return None
        places = [track.decision.observation.geometry for track in self._tracks]
        return self._request._replace(search=True, followed=places)

    def _stirs(self, watched: np.ndarray, window: Box) -> bool:
        """Whether anything outside a window has changed since the whole frame was looked at."""
        import cv2

        if self._watched is None or self._watched.shape != watched.shape:
            return True
        change, (height, width) = cv2.absdiff(watched, self._watched), self._shape[:2]
        left, right = (_WATCHED * x // width for x in (window[0], window[0] + window[2]))
        top, bottom = (_WATCHED * y // height for y in (window[1], window[1] + window[3]))
        change[top + 1 : bottom, left + 1 : right] = 0
        return bool(np.count_nonzero(change > _NEWCOMER) > 2)

    def _continued(self, decision: Decision) -> _Track:
        """A decision, steadied by its track in the last frame if it has one."""

        def gap(track: _Track) -> float:
            return dist(track.decision.position, decision.position)

        same = (track for track in self._tracks if track.decision.entry is decision.entry)
        last, speeds = min(same, key=gap, default=None), dict.fromkeys(decision.parameters, 0.0)
        if last is None or gap(last) > max(decision.observation.geometry.box[2:]):
            return _Track(decision, speeds)
        before = last.decision.parameters
        predicted = {axis: value + last.speeds[axis] for axis, value in before.items()}
        decision = self._continuous(decision, predicted)
        parameters = dict(decision.parameters)
        for axis, seen in decision.parameters.items():
            period = self._periods[axis]
            surprise = difference(seen, predicted[axis], period)
            # The filter may move an answer by only a third of its error bar, so it cannot lag.
            if abs(surprise) * (1 - _GAIN) > min(decision.uncertainty[axis] / 3, _MOST_MOVED):
                step = difference(seen, before[axis], period)
                speeds[axis] = step if abs(step) < _CONTINUOUS else 0.0
            else:
                steadied = seen - (1 - _GAIN) * surprise
                parameters[axis] = steadied if steadied // TURN == seen // TURN else seen
                speeds[axis] = last.speeds[axis] + _SPEED_GAIN * surprise
        return _Track(decision.but(parameters=parameters), speeds)

    def _continuous(self, decision: Decision, predicted: dict[str, float]) -> Decision:
        """Of poses that fit about equally well, report the one that carries on from the last."""

        def jump(parameters: dict[str, float]) -> float:
            if parameters.keys() != predicted.keys():
                return np.inf
            gaps = (difference(parameters[a], predicted[a], self._periods[a]) for a in predicted)
            return max(map(abs, gaps), default=0.0)

        values, period = decision.parameters, decision.entry.period
        axis = next((name for name in TURNING if name in predicted), None)
        if axis and period and period < TURN:
            step = difference(values[axis], predicted[axis], period)
            values = values | {axis: (predicted[axis] + step) % TURN % TURN}
        for rival in decision.rivals:
            if jump(rival.parameters) < _CONTINUOUS < jump(values):
                others = [each for each in decision.rivals if each is not rival]
                others.append(Rival(decision.entry, values, decision.distance))
                others.sort(key=lambda each: each.distance)
                return decision.but(
                    parameters=rival.parameters, distance=rival.distance, rivals=others
                )
        return decision.but(parameters=values)


def _is_searched(decision: Decision) -> bool:
    return decision.observation.fitting in ("search", "search with occlusion")


def _watched(image: images.Image) -> np.ndarray | None:
    """A few samples of a frame, if it is an array that is quick to sample."""
    if not (isinstance(image, np.ndarray) and image.dtype == np.uint8):
        return None
    import cv2

    return cv2.resize(images.read(image), (_WATCHED, _WATCHED), interpolation=cv2.INTER_NEAREST)


def _window_round(decisions: list[Decision], height: int, width: int) -> Box | None:
    """A box with room round the objects, if all have names."""
    if not decisions or not all(each.object for each in decisions):
        return None
    boxes = np.array([each.observation.geometry.box for each in decisions])
    room = _ROOM * boxes[:, 2:].max()
    left, top = np.maximum(boxes[:, :2].min(axis=0) - room, 0).astype(int).tolist()
    ends = (boxes[:, :2] + boxes[:, 2:]).max(axis=0) + room
    right, bottom = np.minimum(ends, (width, height)).astype(int).tolist()
    return left, top, right - left, bottom - top
