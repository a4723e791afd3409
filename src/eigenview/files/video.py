"""Frames from a film or a camera, and films that a browser can play."""

import os
import threading
import warnings
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple

import numpy as np

from eigenview.core.errors import DeviceError, EigenviewError, ImageError
from eigenview.files.atomic import replacing

SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".mts", ".3gp", ".wmv"}
)
_PATIENCE = 10  # seconds that a camera may stay silent


class Frame(NamedTuple):
    """One RGB picture of a film or a camera, with its number from 0 and its time in seconds."""

    pixels: np.ndarray
    number: int
    time: float


def is_film(path: object) -> bool:
    """Whether this is a path with the ending of a film."""
    return isinstance(path, str | os.PathLike) and Path(path).suffix.lower() in SUFFIXES


@contextmanager
def _opencv() -> Iterator[Any]:
    """OpenCV, kept from printing: the errors raised here say what went wrong."""
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    import cv2

    level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    try:
        yield cv2
    finally:
        cv2.utils.logging.setLogLevel(level)


class Film:
    """A film's frames, upright, read as they are needed.

    Attributes:
        rate: Its stated frames a second.
        length: Its stated number of frames.
        shortfall: Once it has been read through: a note, if it ended before that.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self.shortfall: str | None = None
        with self._opened() as (cv2, capture):
            self.rate = float(capture.get(cv2.CAP_PROP_FPS))
            self.length = max(int(capture.get(cv2.CAP_PROP_FRAME_COUNT)), 0)
        if not 0 < self.rate < 1e4:
            self.rate = 30.0

    @contextmanager
    def _opened(self) -> Iterator[tuple[Any, Any]]:
        if not self.path.is_file():
            raise ImageError(f"Cannot open {self.path}: there is no such file. Check the path.")
        with _opencv() as cv2:
            capture = cv2.VideoCapture(str(self.path.resolve()), cv2.CAP_FFMPEG)
        try:
            if not capture.isOpened():
                raise self._unreadable()
            capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
            yield cv2, capture
        finally:
            capture.release()

    def _unreadable(self) -> ImageError:
        return ImageError(
            f"{self.path} is not a film that can be read, or its end is missing. Copy it "
            "again, or export it as MP4 (H.264 or HEVC)."
        )

    def __iter__(self) -> Iterator[Frame]:
        count, time = 0, -1 / self.rate
        with self._opened() as (cv2, capture):
            while (pixels := capture.read()[1]) is not None:
                stamp = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
                time = stamp if stamp > time else time + 1 / self.rate
                yield Frame(cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB), count, time)
                count += 1
        if not count:
            raise self._unreadable()
        if count < self.length - 2 and time < (self.length - 3) / self.rate:
            self.shortfall = (
                f"{self.path.name} ends after {count} of its stated {self.length} frames, so it "
                "was trimmed or cut short; it is used as far as it goes"
            )


class LiveCamera:
    """A camera that OpenCV can open. Only its newest frame is kept, so a reader never lags."""

    def __init__(self, number: int = 0) -> None:
        with _opencv() as cv2:
            self._capture = cv2.VideoCapture(number)
        self._name = f"Camera {number}"
        if not self._capture.isOpened():
            raise DeviceError(
                f"{self._name} cannot be opened. Check that it is plugged in, allowed for this "
                "program and not in use, or try another number."
            )
        self._newest: Frame | None = None
        self._running = True
        self._changed = threading.Condition()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self) -> None:
        number, start = 0, monotonic()
        while self._running:
            pixels = self._capture.read()[1]
            with self._changed:
                if pixels is None:
                    self._running = False
                else:
                    self._newest = Frame(pixels, number, monotonic() - start)
                self._changed.notify_all()
            number += 1
        self._capture.release()

    def _after(self, number: int) -> Frame:
        import cv2

        def fresh() -> Frame | None:
            return self._newest if self._newest and self._newest.number > number else None

        with self._changed:
            self._changed.wait_for(lambda: fresh() or not self._running, _PATIENCE)
            frame = fresh()
        if frame is None:
            raise DeviceError(f"{self._name} has stopped sending pictures. Check its cable.")
        return frame._replace(pixels=cv2.cvtColor(frame.pixels, cv2.COLOR_BGR2RGB))

    def shoot(self) -> np.ndarray:
        """An RGB picture whose exposure began after this call."""
        return self._after(self._newest.number + 1 if self._newest else 1).pixels

    def __iter__(self) -> Generator[Frame, None, None]:
        number = -1
        try:
            while True:
                frame = self._after(number)
                number = frame.number
                yield frame
        finally:
            self.close()

    def close(self) -> None:
        """Let go of the camera."""
        self._running = False
        self._reader.join(2)


def pictures_of(source: str | os.PathLike[str] | int) -> Iterator[np.ndarray]:
    """The RGB pictures of a camera or a film, with a warning if a film ends early."""
    frames = LiveCamera(source) if isinstance(source, int) else Film(source)
    yield from (frame.pixels for frame in frames)
    if isinstance(frames, Film) and frames.shortfall:
        warnings.warn(frames.shortfall, stacklevel=2)


@contextmanager
def _without_stderr() -> Iterator[None]:
    """OpenCV's C code complains of the codec's tag, which WebM does not use, and then works."""
    kept = os.dup(2)
    with Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)


@contextmanager
def writing(path: Path, rate: float) -> Iterator[Callable[[np.ndarray], None]]:
    """Yield a function that adds an RGB frame to a WebM film. Stopping early leaves a valid one."""
    if path.suffix.lower() != ".webm":
        raise EigenviewError(
            f"Films are written as WebM, which browsers play: name it {path.stem}.webm."
        )
    writers: list[Any] = []

    sizes: list[tuple[int, int]] = []

    def write(pixels: np.ndarray) -> None:
        with _opencv() as cv2:
            if not writers:
                height, width, _ = pixels.shape
                sizes.append((width + width % 2, height + height % 2))  # OpenCV crops odd ones
                codec = cv2.VideoWriter.fourcc(*"VP80")
                with _without_stderr():
                    writers.append(
                        cv2.VideoWriter(str(temporary), cv2.CAP_FFMPEG, codec, rate, sizes[0])
                    )
            if not writers[0].isOpened():
                raise EigenviewError(
                    f"Cannot write {path}: this OpenCV has no VP8. Draw into a folder."
                )
            writers[0].write(cv2.cvtColor(cv2.resize(pixels, sizes[0]), cv2.COLOR_RGB2BGR))

    stop: BaseException | None = None
    with replacing(path) as temporary:
        try:
            yield write
        except (KeyboardInterrupt, BrokenPipeError, DeviceError, ImageError) as error:
            if not writers:
                raise
            stop = error  # keep the frames so far
        finally:
            for writer in writers:
                writer.release()
    if stop is not None:
        raise stop
