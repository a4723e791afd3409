"""Compress a set of like pictures."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from math import prod
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from eigenview.compression.archive import MOST_VALUES, VERSION, Archive, is_safe
from eigenview.compression.codec import Code
from eigenview.compression.pages import refuse_further_pages
from eigenview.core.errors import ImageError, OptionError, SourceError, listed
from eigenview.core.options import checked
from eigenview.core.threads import Progress, in_order, silent
from eigenview.files import container, images
from eigenview.files.images import Image
from eigenview.files.outputs import Outputs
from eigenview.sources.inputs import expand
from eigenview.sources.used import files_used

_USUAL_QUALITY = 40.0
_TOGETHER = 450  # pictures that share a basis, where the quality is given; more take too long


@checked
def compress(
    source: str | PathLike[str] | Iterable[Image] | Mapping[str, Image],
    path: str | PathLike[str],
    *,
    dimensions: int | None = None,
    quality: float | None = None,
    bgr: bool = False,
    progress: Progress = silent,
) -> Archive:
    """Write 8-bit pictures to one archive, and return it. Those of each size get their own basis.

    Args:
        source: A folder or a manifest; or pictures, in a list or by name.
        path: The archive to write.
        dimensions: How many basis pictures to keep.
        quality: Instead, the PSNR to reach, in dB. By default, 40.
        bgr: Arrays are in OpenCV's order.
        progress: As for ``learn``.
    """
    if dimensions is not None and quality is not None:
        raise OptionError("Give dimensions or quality, not both.")
    if quality is not None and not 10 <= quality <= 60:
        raise OptionError(f"quality is a PSNR from 10 to 60 dB, such as 35; not {quality!r}.")
    Outputs(files_used(source)).claim(path, "archive")
    error = None if dimensions is not None else 255**2 / 10 ** ((quality or _USUAL_QUALITY) / 10)
    notes: list[str] = []
    pictures, by_shape = _read(_named(source, notes.append), bgr), defaultdict(list)
    for name, picture in pictures.items():
        by_shape[picture.shape].append(name)

    groups: list[dict[str, Any]] = []
    arrays: dict[str, np.ndarray] = {}
    squares = 0.0
    for shape, names in by_shape.items():
        most = len(names) if error is None else min(_TOGETHER, 1 + 10**8 // prod(shape))
        if most * prod(shape) > MOST_VALUES:
            raise SourceError(
                f"One basis can serve {MOST_VALUES:,} values. Give a quality instead."
            )
        for part in np.array_split(np.array(names, object), -(-len(names) // most)):
            stack = np.array([pictures[name] for name in part])
            code = Code.of(stack, dimensions, error)
            squares += sum(
                np.square(a - b.astype(float)).sum()
                for a, b in zip(code.pictures(shape), stack, strict=True)
            )
            arrays |= {
                f"{len(groups)}/code": code.packed(shape),
                f"{len(groups)}/scales": code.scales,
            }
            groups.append({"shape": shape, "names": part.tolist()})
            progress("Compressing", sum(len(each["names"]) for each in groups), len(pictures))
    header = {"groups": groups, "error": squares / sum(each.size for each in pictures.values())}
    container.write(path, "archive", VERSION, header, arrays)
    return Archive(path, notes)


def _named(source: Any, note: Callable[[str], None]) -> dict[str, Image]:
    """Files are named from the folder that holds them all, and arrays by their number."""
    if not isinstance(source, Mapping):
        items = [source] if isinstance(source, str | PathLike) else list(source)
        if items and all(isinstance(each, str | PathLike) for each in items):
            files = [_absolute(each) for each in expand(map(Path, items), note)]
            whole = len(items) == 1 and Path(items[0]).is_dir()
            root = _absolute(items[0]) if whole else os.path.commonpath([f.parent for f in files])
            source = {file.relative_to(root).as_posix(): file for file in files}
        else:
            source = {f"{i:0{len(str(len(items)))}}.png": each for i, each in enumerate(items)}
    if not source:
        raise SourceError("The source is empty. Give a folder, a manifest or some pictures.")
    if bad := [name for name in source if not (isinstance(name, str) and is_safe(name))]:
        raise SourceError(f"{listed(bad)}: a name must be a relative path that ends like .png.")
    return dict(source)


def _absolute(path: object) -> Path:
    return Path(os.path.abspath(str(path)))  # noqa: PTH100 - a link keeps its own name


def _read(named: dict[str, Image], bgr: bool) -> dict[str, np.ndarray]:
    def read(name: str) -> np.ndarray | str:
        try:
            pixels = images.read(named[name], bgr=bgr)
        except ImageError as error:
            return str(error)
        if pixels.dtype != np.uint16 and np.array_equal(pixels, np.rint(pixels.clip(0, 255))):
            return pixels.astype(np.uint8, copy=False)
        return f"{name} is not of whole numbers from 0 to 255. Convert it to 8 bits."

    results = dict(zip(named, in_order(read, named), strict=True))
    if faults := [each for each in results.values() if isinstance(each, str)]:
        raise ImageError(" ".join(faults[:100]))
    refuse_further_pages(named)
    return {name: each for name, each in results.items() if not isinstance(each, str)}
