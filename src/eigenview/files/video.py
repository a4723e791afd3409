"""Frames from a film, and films that a browser can play."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from eigenview.core.errors import DeviceError, EigenviewError, ImageError
from eigenview.files.atomic import replacing

SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".mts", ".3gp", ".wmv"}
)
_MOST_STRETCH = 8  # no camera has pixels further from square
_SEGMENT = b"\x18\x53\x80\x67"  # the element of a WebM file that holds all the rest


class Frame(NamedTuple):
    """One RGB picture of a film or a camera, with its number from 0 and its time in seconds."""

    pixels: np.ndarray
    number: int
    time: float


def is_film(path: object) -> bool:
    """Whether this is a path with the ending of a film."""
    return isinstance(path, str | os.PathLike) and Path(path).suffix.lower() in SUFFIXES


@contextmanager
def quiet_opencv() -> Iterator[Any]:
    """OpenCV, kept from printing: the errors raised here say what went wrong."""
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    import cv2

    level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    try:
        yield cv2
    finally:
        cv2.utils.logging.setLogLevel(level)


@contextmanager
def opencv_name(path: Path) -> Iterator[str]:
    """A name by which OpenCV can open a file. One that is not UTF-8 crashes it, so gets a link."""
    if _is_utf8(str(path)):
        yield str(path)
        return
    place = None if _is_utf8(tempfile.gettempdir()) else "/tmp"
    with tempfile.TemporaryDirectory(dir=place) as folder:
        link = Path(folder, "film" + path.suffix * path.suffix.isascii())
        link.symlink_to(path.absolute())
        yield str(link)


def _is_utf8(name: str) -> bool:
    return name.encode(errors="replace") == os.fsencode(name)


def pixel_stretch(capture: Any) -> tuple[float, float]:
    """What the width and the height of an open film's frames need, for its pixels to be square."""
    import cv2

    wide, high = capture.get(cv2.CAP_PROP_SAR_NUM), capture.get(cv2.CAP_PROP_SAR_DEN)
    if not (wide > 0 and high > 0 and 1 / _MOST_STRETCH <= wide / high <= _MOST_STRETCH):
        return 1, 1
    # The ratio is that of the stored frame, before it is turned upright.
    turned = capture.get(cv2.CAP_PROP_ORIENTATION_AUTO) and (
        capture.get(cv2.CAP_PROP_ORIENTATION_META) % 180 == 90
    )
    return (1, wide / high) if turned else (wide / high, 1)


def stretched(pixels: np.ndarray, stretch: tuple[float, float]) -> np.ndarray:
    """A frame at the size at which a player shows it."""
    import cv2

    height, width = pixels.shape[:2]
    size = max(round(width * stretch[0]), 1), max(round(height * stretch[1]), 1)
    if size == (width, height):
        return pixels
    how = cv2.INTER_AREA if min(stretch) < 1 else cv2.INTER_CUBIC
    return cv2.resize(pixels, size, interpolation=how)


class Film:
    """A film's frames, upright and with square pixels, read as they are needed.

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
        with quiet_opencv() as cv2, opencv_name(self.path.resolve()) as name:
            capture = cv2.VideoCapture(name, cv2.CAP_FFMPEG)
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
            stretch = pixel_stretch(capture)
            while (pixels := capture.read()[1]) is not None:
                stamp = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
                time = stamp if stamp > time else time + 1 / self.rate
                yield Frame(
                    stretched(cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB), stretch), count, time
                )
                count += 1
        if not count:
            raise self._unreadable()
        if count < self.length - 2 and time < (self.length - 3) / self.rate:
            self.shortfall = (
                f"{self.path.name} ends after {count} of its stated {self.length} frames, so it "
                "was trimmed or cut short; it is used as far as it goes"
            )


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


def _is_whole(webm: Path) -> bool:
    """OpenCV hides failed writes. But FFmpeg states the film's size last, so that must be true."""
    with webm.open("rb") as file:
        before, found, rest = file.read(128).partition(_SEGMENT)
    stated = len(before + found) + 8 + int.from_bytes(rest[1:8])  # a marker byte, then the size
    return stated == webm.stat().st_size


@contextmanager
def writing(path: Path, rate: float) -> Iterator[Callable[[np.ndarray], None]]:
    """Yield a function that adds an RGB frame to a WebM film. Stopping early leaves a valid one."""
    if path.suffix.lower() != ".webm":
        raise EigenviewError(
            f"Films are written as WebM, which browsers play: name it {path.stem}.webm."
        )
    writers: list[Any] = []
    sizes: list[tuple[int, int]] = []

    cut_short = EigenviewError(
        f"Cannot write all of {path}: the disk may be full. Make room, or choose another place."
    )

    def write(pixels: np.ndarray) -> None:
        with quiet_opencv() as cv2:
            if not writers:
                height, width, _ = pixels.shape
                sizes.append((width + width % 2, height + height % 2))  # OpenCV crops odd ones
                codec = cv2.VideoWriter.fourcc(*"VP80")
                with _without_stderr(), opencv_name(temporary) as name:
                    writers.append(cv2.VideoWriter(name, cv2.CAP_FFMPEG, codec, rate, sizes[0]))
            if not writers[0].isOpened():
                raise EigenviewError(
                    f"Cannot write {path}: the disk is full, or this OpenCV has no VP8. Make room, "
                    "or draw into a folder."
                )
            frame = cv2.cvtColor(cv2.resize(pixels, sizes[0]), cv2.COLOR_RGB2BGR)
            if writers[0].write(frame) is False:  # before OpenCV 5 it is None, come what may
                raise cut_short

    stop: BaseException | None = None
    with replacing(path) as temporary:
        try:
            yield write
        except (KeyboardInterrupt, BrokenPipeError, DeviceError, ImageError) as error:
            if not writers:
                raise
            stop = error  # keep the frames so far
        finally:
            with quiet_opencv():
                for writer in writers:
                    writer.release()
        if not writers:
            raise EigenviewError(f"There is no picture to draw, so {path} is not written.")
        if not _is_whole(temporary):
            raise cut_short
    if stop is not None:
        raise stop
