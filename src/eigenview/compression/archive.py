"""The archive file, and getting pictures back from it. docs/formats.md describes the format."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from math import inf, log10
from os import PathLike
from pathlib import Path, PurePosixPath, PureWindowsPath

import numpy as np

from eigenview.compression.codec import Code, spectrum_length
from eigenview.core.errors import EigenviewError, ModelFileError, listed
from eigenview.core.options import checked
from eigenview.files import container, images

VERSION = 1
MOST_VALUES = 1_000_000_000  # in the pictures that share a basis


class Archive(Mapping[str, np.ndarray]):
    """An open archive: its pictures by name, each rebuilt as uint8 when it is asked for.

    Attributes:
        size: The file's bytes.
        psnr: Of all the pictures against the originals, in dB; infinite if they are exact.
        dimensions: The most that any of its bases has.
        notes: What `compress` skipped. They are not saved.
    """

    def __init__(self, path: str | PathLike[str], notes: Sequence[str] = ()) -> None:
        self.notes = tuple(notes)
        _, header, self._arrays = container.read(path, "archive", VERSION)
        self._damaged = ModelFileError(
            f"{path} is damaged: its parts do not fit together. Restore it."
        )
        try:
            self._groups = [(tuple(g["shape"]), list(g["names"])) for g in header["groups"]]
            self._places = {
                name: (g, i)
                for g, (_, names) in enumerate(self._groups)
                for i, name in enumerate(names)
            }
            rows = [self._checked(g) for g in range(len(self._groups))]
            self.dimensions, error = max(rows) - 1, float(header["error"])
            self.psnr = 10 * log10(255**2 / error) if error else inf
        except KeyError, TypeError, ValueError, OverflowError:
            raise self._damaged from None
        self.size, self._code = Path(path).stat().st_size, lru_cache(maxsize=2)(self._unpacked)

    def _checked(self, group: int) -> int:
        (shape, names), scales = self._groups[group], self._arrays[f"{group}/scales"]
        if not (
            [type(side) for side in shape] == [int] * 3
            and min(shape) > 0
            and shape[2] <= 4
            and shape[0] * shape[1] <= images.MOST_PIXELS
            and scales.ndim == self._arrays[f"{group}/code"].ndim == 1
            and 0 < len(scales) <= len(names)
            and len(scales) * (spectrum_length(shape) + len(names)) <= 2 * MOST_VALUES
            and np.all(np.abs(scales) < 1e6)
            and all(isinstance(name, str) for name in names)
        ):
            raise ValueError
        return len(scales)

    def _unpacked(self, group: int) -> Code:
        (shape, names), arrays = self._groups[group], self._arrays
        try:
            return Code.unpacked(
                arrays[f"{group}/code"], arrays[f"{group}/scales"], len(names), shape
            )
        except ValueError:
            raise self._damaged from None

    def __getitem__(self, name: str) -> np.ndarray:
        group, i = self._places[name]
        picture = self._code(group).pictures(self._groups[group][0], slice(i, i + 1))[0]
        return picture[:, :, 0] if picture.shape[2] == 1 else picture

    def __contains__(self, name: object) -> bool:
        return name in self._places

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)

    def __repr__(self) -> str:
        return f"Archive({len(self)} pictures, {self.size:,} bytes, {self.psnr:.1f} dB)"


@checked
def decompress(
    path: str | PathLike[str],
    folder: str | PathLike[str] | None = None,
    *,
    names: str | Iterable[str] | None = None,
    overwrite: bool = False,
) -> Archive:
    """Open an archive and, given a ``folder``, write its pictures there under their own names.

    Args:
        path: The archive.
        folder: Nothing is written outside it.
        names: Write only these pictures.
        overwrite: Replace files that are there already. Otherwise nothing is written.
    """
    archive = Archive(path)
    wanted = list(archive if names is None else [names] if isinstance(names, str) else names)
    if missing := [name for name in wanted if name not in archive]:
        raise EigenviewError(f"{path} has no {listed(missing)}. It has {listed(list(archive))}.")
    if folder is None:
        return archive
    targets = {name: Path(folder, name) for name in wanted}
    for name, target in targets.items():
        if not is_safe(name) or not target.resolve().is_relative_to(Path(folder).resolve()):
            raise EigenviewError(
                f"{path} holds {name!r}, which is no picture's name within {folder}."
            )
    if not overwrite and (taken := [each for each in targets.values() if each.exists()]):
        raise EigenviewError(
            f"{listed(taken, 3)} would be replaced. Use a new folder, or --overwrite."
        )
    for name, target in targets.items():
        images.write(target, archive[name])
    return archive


def is_safe(name: str) -> bool:
    """Whether a name is that of a picture, and stays within its folder on any system."""
    return (
        PurePosixPath(name).suffix.lower() in images.SUFFIXES
        and not PureWindowsPath(name).anchor
        and ".." not in PureWindowsPath(name).parts
        and name.replace("\N{NO-BREAK SPACE}", " ").isprintable()
    )
