"""Tracking: recognition of consecutive frames, each helped by the last.

Every frame is still recognised and judged in full, so continuity never makes an answer "ok".
"""

from collections import Counter
from math import dist
from typing import NamedTuple

import numpy as np

from eigenview.core.axes import TURN, difference
from eigenview.files import images
from eigenview.imaging.regions import Box
from eigenview.learning.symmetry import TURNING
from eigenview.recognition.decision import Decision, Rival
from eigenview.recognition.pipeline import Pipeline
from eigenview.recognition.request import Query, Request

_ROOM = 0.3  # round the objects' boxes, against their size, for them to move into
_WATCHED = 80  # samples each way that are watched for a newcomer
_NEWCOMER = 24  # grey levels; a fainter one is found at the next look at the whole frame,
_LOOK_EVERY = 10  # which comes after at most so many frames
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
        self._watched: np.ndarray = np.empty(0, np.uint8)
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
        placed = request.scene.roi or query.detections is not None
        if placed or not (isinstance(image, np.ndarray) and image.dtype == np.uint8):
            return self._pipeline.recognise(query, request)
        import cv2

        watched = cv2.resize(
            images.read(image), (_WATCHED, _WATCHED), interpolation=cv2.INTER_NEAREST
        )
        self._glances += 1
        fresh = self._glances < _LOOK_EVERY and image.shape == self._shape
        if (
            self._window
            and fresh
            and not self._stirs(cv2.absdiff(watched, self._watched), self._window)
        ):
            glance = request._replace(scene=request.scene._replace(roi=self._window))
            decisions = self._pipeline.recognise(query, glance)
            names = Counter(each.object if each.status == "ok" else None for each in decisions)
            if names == Counter(track.decision.object for track in self._tracks):
                return decisions
        decisions = self._pipeline.recognise(query, request)
        self._window, self._watched = _window_round(decisions, *image.shape[:2]), watched
        self._shape, self._glances = image.shape, 0
        return decisions

    def _stirs(self, change: np.ndarray, window: Box) -> bool:
        height, width = self._shape[:2]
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


def _window_round(decisions: list[Decision], height: int, width: int) -> Box | None:
    """A box with room round the objects, if all are "ok" and it would spare most of the frame."""
    if not decisions or any(each.status != "ok" for each in decisions):
        return None
    boxes = np.array([each.observation.geometry.box for each in decisions])
    room = _ROOM * boxes[:, 2:].max()
    left, top = np.maximum(boxes[:, :2].min(axis=0) - room, 0).astype(int).tolist()
    ends = (boxes[:, :2] + boxes[:, 2:]).max(axis=0) + room
    right, bottom = np.minimum(ends, (width, height)).astype(int).tolist()
    small = (right - left) * (bottom - top) < 0.25 * width * height
    return (left, top, right - left, bottom - top) if small else None
