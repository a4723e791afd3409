"""Make sure that the rig stands where its controller believes, so that every label is true."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import numpy as np

from eigenview.core.errors import DeviceError
from eigenview.files import images
from eigenview.rig.devices import Camera, Parking
from eigenview.rig.shots import Shot, shots_under

# What the camera saw at 0. It exists only while the rig is away, so a kill leaves it behind.
AT_ZERO = ".rig-at-zero.png"
_SMALL_STEP = 0.003  # the share of a picture that one step changes, if none was measured
_NOISE = 2e-4


@contextmanager
def from_zero(root: Path, camera: Camera, movers: Sequence[object]) -> Iterator[None]:
    """Start with the rig at 0, or refuse before it moves; and take it back there afterwards."""
    parking = [each for each in movers if isinstance(each, Parking)]
    forgetful = not all(getattr(each, "homes", False) for each in parking)
    mark = root / AT_ZERO

    def park() -> None:
        with ExitStack() as stack:  # one controller's fault must not strand the other
            for each in parking:
                stack.callback(each.park)
        if forgetful:
            mark.unlink(missing_ok=True)

    if forgetful:
        for each in parking:
            each.park()
        if mark.exists():
            _check_at_zero(camera.shoot(), mark)
        else:
            images.write(mark, camera.shoot())
    try:
        yield
    except BaseException:
        with suppress(DeviceError):  # the first fault is the one to report, and the mark stays
            park()
        raise
    park()


def check_unmoved(now: np.ndarray, taken: Sequence[Shot]) -> None:
    """Stop unless the rig still shows the last picture that was taken of its object."""
    path, pose, light = taken[-1]
    last = _read(path)
    before = [each.path for each in taken if each.pose != pose and each.light == light]
    if not _same(last, now, _changed(last, _read(before[-1])) if before else _SMALL_STEP):
        raise DeviceError(
            f"At {pose:g} degrees the camera no longer sees what {path} shows. Put the object, the "
            "table and the lamp back as they were at 0 degrees, and run this again; or delete "
            f"{path.parent} to start the object afresh."
        )


def _check_at_zero(now: np.ndarray, mark: Path) -> None:
    # The picture proves nothing if the object looks the same with the lamp elsewhere.
    elsewhere = (each.path for each in shots_under(mark.parent) if each.light)
    if not _same(_read(mark), now) or any(_same(_read(path), now) for path in elsewhere):
        raise DeviceError(
            f"The last capture into {mark.parent} was cut off before the rig returned to 0, and "
            "the controller cannot tell where it is. Put the table and the lamp back at 0 degrees "
            f"by hand, delete {mark}, and run this again."
        )


def _read(path: Path) -> np.ndarray:
    return images.read_bytes(path)[0]


def _same(then: np.ndarray, now: np.ndarray, step: float = _SMALL_STEP) -> bool:
    return _changed(then, np.atleast_3d(now)) <= max(0.3 * step, _NOISE)


def _changed(first: np.ndarray, second: np.ndarray) -> float:
    """The share of two pictures that differs, apart from their exposure."""
    import cv2

    if first.shape != second.shape:
        return 1.0
    pair = [cv2.blur(each.astype(np.float32), (5, 5)) for each in (first, second)]
    gain = np.median((pair[0] + 4) / (pair[1] + 4))
    return float(np.mean(np.abs(pair[0] - gain * pair[1]) > 12))
