"""Tracking: recognition of consecutive frames, each helped by the last.

Every frame is still recognised and judged in full, so continuity never makes an answer "ok".
"""

from dataclasses import dataclass
from math import dist

import numpy as np

from eigenview.core.axes import TURN, difference
from eigenview.files import images
from eigenview.files.images import Image
from eigenview.imaging.scene import Box
from eigenview.model.match import Alternative, Match
from eigenview.model.recogniser import Recogniser
from eigenview.model.request import Request
from eigenview.model.symmetry import TURNING

_ROOM = 0.3  # round the objects' boxes, against their size, for them to move into
_WATCHED = 80  # samples each way that are watched for a newcomer
_NEWCOMER = 24  # grey levels; a fainter one is found at the next look at the whole frame,
_LOOK_EVERY = 10  # which comes after at most so many frames
_GAIN, _SPEED_GAIN = 0.3, 0.06  # of an alpha-beta filter
_MOST_MOVED = 1.0  # degrees, by that filter, however wide the error bar
_CONTINUOUS = 20.0  # degrees a frame


@dataclass
class _Track:
    """An object in the last frame, and how fast each of its parameters is changing."""

    match: Match
    speeds: dict[str, float]


class Tracker:
    """Follows the objects of one sequence."""

    def __init__(self, recogniser: Recogniser, request: Request, periods: dict[str, float]) -> None:
        self._recogniser, self._request = recogniser, request
        self._periods = {"rotation": TURN} | periods
        self._tracks: list[_Track] = []
        self._window: Box | None = None
        self._watched: np.ndarray = np.empty(0, np.uint8)
        self._shape: tuple[int, ...] = ()
        self._glances = 0

    def follow(self, image: Image) -> list[Match]:
        """The matches of the next frame."""
        matches = self._recognise(image)
        self._tracks = [self._continued(match) for match in matches if match.object is not None]
        return matches

    def _recognise(self, image: Image) -> list[Match]:
        """Look only round the last places, while that finds the same and nothing else stirs."""
        request = self._request
        if not (isinstance(image, np.ndarray) and image.dtype == np.uint8) or request.scene.roi:
            return self._look(image, request)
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
            matches = self._look(
                image, request._replace(scene=request.scene._replace(roi=self._window))
            )
            names = sorted(track.match.nearest for track in self._tracks)
            if sorted(each.nearest for each in matches if each.status == "ok") == names and len(
                matches
            ) == len(names):
                return matches
        matches = self._look(image, request)
        self._window, self._watched = _window_round(matches, *image.shape[:2]), watched
        self._shape, self._glances = image.shape, 0
        return matches

    def _look(self, image: Image, request: Request) -> list[Match]:
        return self._recogniser.identify([self._recogniser.find(image, request)], request)[0]

    def _stirs(self, change: np.ndarray, window: Box) -> bool:
        height, width = self._shape[:2]
        left, right = (_WATCHED * x // width for x in (window[0], window[0] + window[2]))
        top, bottom = (_WATCHED * y // height for y in (window[1], window[1] + window[3]))
        change[top + 1 : bottom, left + 1 : right] = 0
        return bool(np.count_nonzero(change > _NEWCOMER) > 2)

    def _continued(self, match: Match) -> _Track:
        """Steady a match's parameters, in place, by its track in the last frame if it has one."""
        same = [
            t
            for t in self._tracks
            if (t.match.object, t.match.stance) == (match.object, match.stance)
        ]
        last = min(same, key=lambda track: dist(track.match.position, match.position), default=None)
        speeds = dict.fromkeys(match.parameters, 0.0)
        if last is None or dist(last.match.position, match.position) > max(match.box[2:]):
            return _Track(match, speeds)
        predicted = {
            axis: value + last.speeds[axis] for axis, value in last.match.parameters.items()
        }
        self._prefer_continuous(match, predicted)
        for axis, seen in match.parameters.items():
            period = self._periods[axis]
            surprise = difference(seen, predicted[axis], period)
            # The filter may move an answer by only a third of its error bar, so it cannot lag.
            if abs(surprise) * (1 - _GAIN) > min(match.uncertainty[axis] / 3, _MOST_MOVED):
                step = difference(seen, last.match.parameters[axis], period)
                speeds[axis] = step if abs(step) < _CONTINUOUS else 0.0
            else:
                steadied = seen - (1 - _GAIN) * surprise
                match.parameters[axis] = steadied if steadied // TURN == seen // TURN else seen
                speeds[axis] = last.speeds[axis] + _SPEED_GAIN * surprise
        return _Track(match, speeds)

    def _prefer_continuous(self, match: Match, predicted: dict[str, float]) -> None:
        """Of poses that fit about equally well, report the one that carries on from the last."""

        def jump(parameters: dict[str, float]) -> float:
            if parameters.keys() != predicted.keys():
                return np.inf
            gaps = (difference(parameters[a], predicted[a], self._periods[a]) for a in predicted)
            return max(map(abs, gaps), default=0.0)

        axis = next((name for name in TURNING if name in predicted), None)
        if axis and match.period and match.period < TURN:
            step = difference(match.parameters[axis], predicted[axis], match.period)
            match.parameters[axis] = (predicted[axis] + step) % TURN % TURN
        for i, other in enumerate(match.alternatives):
            if jump(other.parameters) < _CONTINUOUS < jump(match.parameters):
                match.alternatives[i] = Alternative(match.nearest, match.parameters, match.distance)
                match.alternatives.sort(key=lambda each: each.distance)
                match.parameters, match.distance = dict(other.parameters), other.distance
                return


def _window_round(matches: list[Match], height: int, width: int) -> Box | None:
    """A box with room round the matches, if all are "ok" and it would spare most of the frame."""
    if not matches or any(each.status != "ok" for each in matches):
        return None
    boxes = np.array([each.box for each in matches])
    room = _ROOM * boxes[:, 2:].max()
    left, top = np.maximum(boxes[:, :2].min(axis=0) - room, 0).astype(int).tolist()
    ends = (boxes[:, :2] + boxes[:, 2:]).max(axis=0) + room
    right, bottom = np.minimum(ends, (width, height)).astype(int).tolist()
    small = (right - left) * (bottom - top) < 0.25 * width * height
    return (left, top, right - left, bottom - top) if small else None
