"""What names a camera: a number, a device or a stream's URL. It imports no numeric library."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

from eigenview.core.errors import OptionError

_SCHEME = r"(?i:rtsps?|rtmps?|https?):"
_DEVICE = re.compile(r"/dev/(video[0-9]+|v4l/.+)")
# A Path makes one slash of two. A password may hold any character, even "@" or "/".
_LOGIN = re.compile(rf"({_SCHEME}[/\\]+).*@")
_SECRET = re.compile(r"(?i)((?:pass|pw|token|key|secret|auth|sig)\w*=)[^&\s]*")


@dataclass(frozen=True)
class CameraAddress:
    """A camera, and the width and height that it must give. As text, it shows no password."""

    target: int | str = field(repr=False)
    size: tuple[int, int] | None = None

    @property
    def is_stream(self) -> bool:
        """Whether it is reached over the network."""
        return is_url(self.target)

    def __str__(self) -> str:
        target = self.target
        return f"camera:{target}" if isinstance(target, int) else without_passwords(target)


def is_url(text: object) -> bool:
    """Whether this starts as the address of a stream does."""
    return bool(re.match(rf"{_SCHEME}[/\\]", str(text)))


def without_passwords(text: str) -> str:
    """Text in which no URL has a login, nor the value of a field such as ``password=``."""
    if not (url := re.search(rf"{_SCHEME}[/\\]", text)):
        return text
    return text[: url.start()] + _SECRET.sub(r"\1hidden", _LOGIN.sub(r"\1", text[url.start() :]))


def camera_at(source: Any, size: Sequence[int] | None = None) -> CameraAddress | None:
    """The camera that an input names, or None if it names a file."""
    if isinstance(source, int):
        return CameraAddress(source, _size(size))
    text = os.fsdecode(source)
    if is_url(text):
        # FFmpeg knows only lower-case schemes.
        scheme, rest = text.split(":", 1)
        return CameraAddress(f"{scheme.lower()}://{rest.lstrip('/')}", _size(size))
    if (found := re.fullmatch(r"camera(?::([0-9]{1,3}))?", text)) and not os.path.lexists(text):
        return CameraAddress(int(found[1] or 0), _size(size))
    if "\0" not in text and any(map(_DEVICE.fullmatch, (text, os.path.realpath(text)))):
        return CameraAddress(text, _size(size))
    return None


def camera_named(name: Any, size: Sequence[int] | None = None) -> CameraAddress:
    """The camera that an option names. There, digits alone are its number."""
    if isinstance(name, str) and re.fullmatch(r"-?[0-9]{1,4}", name):
        name = int(name)
    if isinstance(name, int | str | os.PathLike) and (camera := camera_at(name, size)):
        return camera
    raise OptionError(
        "A camera is a number such as 0, a device such as /dev/video0, or a URL that starts with "
        "rtsp:// or http://."
    )


def _size(size: Any) -> tuple[int, int] | None:
    if size is None:
        return None
    sides = list(size) if hasattr(size, "__iter__") else []
    if len(sides) != 2 or not all(isinstance(s, Integral) and 0 < int(s) < 1 << 16 for s in sides):
        raise OptionError(f"A camera's size is its width and height in pixels, not {size!r}.")
    return int(sides[0]), int(sides[1])
