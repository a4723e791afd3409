"""The one rule for outputs: none replaces an input, another output, or a file of another kind."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Literal

import numpy as np

from eigenview.core.errors import EigenviewError, ImageError, ModelFileError
from eigenview.files import container, images

Kind = Literal["model", "archive", "picture", "drawing", "film", "page"]

_WEBM = b"\x1a\x45\xdf\xa3"
_SIGNATURE = "eigenview"  # in a drawing's PNG text, which tells it from a photograph


class Outputs:
    """The outputs of one command. Claim each before the work that fills it.

    Args:
        inputs: The files that the command reads. They are listed only if an output exists already.
    """

    def __init__(self, inputs: Iterable[Path | None] = ()) -> None:
        self._inputs, self._claimed = inputs, set[object]()

    def claim(self, path: str | PathLike[str], kind: Kind) -> None:
        """Refuse, unless writing this kind of file there loses nothing.

        A "picture" is one whose name the user gave. A "drawing" has a name that was made up for it,
        and so replaces only an earlier drawing.
        """
        path, error = Path(path), ModelFileError if kind in ("model", "archive") else EigenviewError
        if (identity := _identity(path)) in self._claimed:
            raise error(f"{path} is named for two outputs. Give each its own place.")
        self._claimed.add(identity)
        with suppress(OSError):  # if it cannot be read, writing will say what is wrong
            if not (path.is_file() and path.stat().st_size):
                return
            if identity in self._read:
                raise error(f"{path} is an input, and would be replaced. Choose another name.")
            if not _is(path, kind):
                raise error(f"{path} exists and is no {kind}. Choose another name, or delete it.")

    @cached_property
    def _read(self) -> set[object]:
        return {_identity(each) for each in self._inputs if each is not None}


def write_drawing(path: Path, pixels: np.ndarray) -> None:
    """Save a picture that the product drew, so that a later drawing may replace it."""
    images.write(path, pixels, software=_SIGNATURE)


@contextmanager
def locked(path: Path, waiting: Callable[[], None]) -> Iterator[None]:
    """Keep other commands from changing a file. ``waiting`` is called if one is doing so now."""
    from filelock import FileLock, Timeout

    target = path.resolve()
    lock = FileLock(target.with_name(f".{target.name}.lock"))
    try:
        try:
            lock.acquire(timeout=0)
        except Timeout:
            waiting()
            lock.acquire()
    except OSError as error:
        raise EigenviewError(
            f"Cannot write {path}: {error.strerror}. Choose another place."
        ) from None
    try:
        yield
    finally:
        lock.release()


def _identity(path: Path) -> object:
    """What all names of one file share: through links, and where case does not count."""
    try:
        status = path.stat()
    except OSError:
        return path.resolve()
    return status.st_dev, status.st_ino


def _is(path: Path, kind: Kind) -> bool:
    if kind in ("picture", "drawing"):
        with suppress(ImageError):
            return images.software_of(path) == _SIGNATURE or kind == "picture"
        return False
    with path.open("rb") as file:
        start = file.read(256)
    if kind == "film":
        return start.startswith(_WEBM)
    if kind == "page":
        return (
            start.lstrip(b"\xef\xbb\xbf \t\r\n").lower().startswith((b"<!doctype html", b"<html"))
        )
    # A damaged file with our ending may be replaced; a sound one of the other kind may not.
    found = container.kind_of(start)
    return found == kind if found else path.suffix == ".eigenview"
