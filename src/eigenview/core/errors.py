"""Errors that the user can mend. Each message names the cause and what to do."""

from collections.abc import Sequence
from typing import Any


class EigenviewError(Exception):
    """Bad input."""


class ImageError(EigenviewError):
    """A picture or film cannot be read or used."""


class SurroundingsError(ImageError):
    """An object cannot be told from its surroundings.

    Attributes:
        pixels: One of its pictures: uint8, shape ``(height, width, channels)``.
        matte: What would have been learned of that: 255 there, shape ``(height, width, 1)``.
    """

    def __init__(self, message: str, pixels: Any = None, matte: Any = None) -> None:
        super().__init__(message)
        self.pixels, self.matte = pixels, matte


class SourceError(EigenviewError):
    """A folder, manifest or list of views cannot be understood."""


class ModelFileError(EigenviewError):
    """A model file cannot be read or written."""


class DeviceError(EigenviewError):
    """A camera, turntable or lamp does not do as it is asked."""


class OptionError(EigenviewError, ValueError):
    """An argument has a value that makes no sense."""


def listed(items: Sequence[object], most: int = 5) -> str:
    """Join items for a message: ``a, b, c and 4 more``."""
    rest = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(map(str, items[:most])) + rest
