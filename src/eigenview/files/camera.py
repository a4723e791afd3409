"""Frames from a live camera: one on this machine, or a stream."""

import atexit
import os
import string
import threading
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path
from time import monotonic, sleep
from typing import Any
from urllib.parse import quote

import numpy as np

from eigenview.core.errors import DeviceError
from eigenview.core.options import checked
from eigenview.files.addresses import CameraAddress, camera_named
from eigenview.files.video import Frame, opencv_name, pixel_stretch, quiet_opencv, stretched

_PATIENCE = 10.0  # seconds that a camera may stay silent
_LONGEST_GAP = 3.0  # seconds of failed reads, after which it is taken to be gone
_LONGEST_WARM_UP = 3.0  # seconds
_STEADY_FRAMES, _STEADY = 20, 0.02  # exposure has settled once so many are this equally bright
_BACKLOG = 1.0  # seconds to read off the frames that piled up while a stream was probed


class LiveCamera:
    """A camera that OpenCV can open. Only its newest frame is kept, so a reader never lags.

    It is ready once its exposure has settled.

    Args:
        camera: Its number, a device such as ``/dev/video0``, or the URL of a stream.
        size: The width and height to ask for. Any other is an error.
    """

    @checked
    def __init__(
        self,
        camera: int | str | os.PathLike[str] | CameraAddress = 0,
        *,
        size: Sequence[int] | None = None,
    ) -> None:
        self._address = camera if isinstance(camera, CameraAddress) else camera_named(camera, size)
        self._name = f"Camera {str(self._address).removeprefix('camera:')}"
        self._newest: Frame | None = None
        self._running, self._opened = True, False
        self._fault: str | None = None
        self._stretch = 1.0, 1.0
        self._changed = threading.Condition()
        # Any call into a driver may hang, so all of them are made where they can be given up on.
        self._reader = threading.Thread(target=self._read, daemon=True)
        atexit.register(self.close)  # a thread that is inside OpenCV at exit aborts the process
        self._reader.start()
        try:
            self._after(-1, 2 * _PATIENCE + _LONGEST_WARM_UP)
        except BaseException:
            self.close()
            raise

    def shoot(self) -> np.ndarray:
        """An RGB picture whose exposure began after this call, less the delay of a stream."""
        assert self._newest is not None
        return self._after(self._newest.number + 1, _PATIENCE).pixels

    def __iter__(self) -> Generator[Frame]:
        number = -1
        try:
            while True:
                frame = self._after(number, _PATIENCE)
                number = frame.number
                yield frame
        finally:
            self.close()

    def close(self) -> None:
        """Let go of the camera."""
        self._running = False
        self._reader.join(2)
        atexit.unregister(self.close)

    def _after(self, number: int, patience: float) -> Frame:
        import cv2

        def fresh() -> Frame | None:
            return self._newest if self._newest and self._newest.number > number else None

        with self._changed:
            self._changed.wait_for(lambda: fresh() or not self._running, patience)
            frame = fresh()
        if frame is None:
            raise DeviceError(f"{self._name} {self._fault or self._silence()}")
        pixels = stretched(cv2.cvtColor(frame.pixels, cv2.COLOR_BGR2RGB), self._stretch)
        return frame._replace(pixels=pixels)

    def _silence(self) -> str:
        if self._opened:
            return "has stopped sending pictures. Check its cable or its network."
        if self._address.is_stream:
            return "cannot be opened. Check its address and login, and that it is switched on."
        return (
            "cannot be opened. Check that it is plugged in, allowed for this program and not in "
            "use, or try another number."
        )

    def _read(self) -> None:
        import cv2

        capture = None
        try:
            capture = self._open()
            self._opened = capture.isOpened()
            if self._opened:
                start = monotonic()
                for number, pixels in enumerate(self._warm(self._pictures(capture))):
                    with self._changed:
                        self._newest = Frame(pixels, number, monotonic() - start)
                        self._changed.notify_all()
        except cv2.error:
            pass  # its text may hold the password; the reader is told that nothing comes
        finally:
            with self._changed:
                self._running = False
                self._changed.notify_all()
            if capture is not None:
                capture.release()

    def _open(self) -> Any:
        target, size = self._address.target, self._address.size
        with quiet_opencv() as cv2:
            if self._address.is_stream:
                # OpenCV takes only UTF-8.
                url = quote(str(target), string.printable, errors="surrogateescape")
                wait = int(1000 * _PATIENCE)
                limits = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, wait]
                limits += [cv2.CAP_PROP_READ_TIMEOUT_MSEC, wait]
                capture = cv2.VideoCapture(url, cv2.CAP_FFMPEG, limits)
                self._stretch = pixel_stretch(capture)
                return capture
            if isinstance(target, int):
                capture = cv2.VideoCapture(target)
            else:
                with opencv_name(Path(target)) as name:
                    capture = cv2.VideoCapture(name, cv2.CAP_V4L2)
            if size:
                capture.set(cv2.CAP_PROP_FRAME_WIDTH, size[0])
                capture.set(cv2.CAP_PROP_FRAME_HEIGHT, size[1])
            return capture

    def _pictures(self, capture: Any) -> Iterator[np.ndarray]:
        """Every picture that comes, through short gaps, for as long as it has the right size."""
        last, size = monotonic(), self._address.size
        while self._running:
            if (pixels := capture.read()[1]) is None:
                if monotonic() - last > _LONGEST_GAP:
                    return
                sleep(0.01)
            elif size and (given := pixels.shape[1::-1]) != size:
                self._fault = (
                    "gives {} x {} pixels, not {} x {}. ".format(*given, *size)
                    + "Ask for a size that it offers, or set the size in the camera itself."
                )
                return
            else:
                last = monotonic()
                yield pixels

    def _warm(self, pictures: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
        """The pictures from when the automatic exposure has settled."""
        levels: deque[float] = deque(maxlen=_STEADY_FRAMES)
        start, least = None, _BACKLOG * self._address.is_stream
        for pixels in pictures:
            start = start or monotonic()
            sample = pixels[::8, ::8]
            levels.append(float(np.median(sample)))  # an object that moves hardly changes it
            if sample.max() - sample.min() < 8:  # many cameras start with blank frames
                levels.clear()
            steady = len(levels) == _STEADY_FRAMES and np.ptp(levels) <= 1 + _STEADY * levels[-1]
            if monotonic() - start >= (least if steady else _LONGEST_WARM_UP):
                yield pixels
                break
        yield from pictures
