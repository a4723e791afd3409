"""Every file that reading some paths would touch, so that no output replaces one."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from os import PathLike
from pathlib import Path

from eigenview.core.errors import SourceError
from eigenview.files.video import is_film
from eigenview.sources import folder, manifest
from eigenview.sources.views import Reading


def files_used(*given: object) -> Iterator[Path]:
    """Each path, with the pictures of a folder and those of a manifest. Lists are looked into."""
    for each in given:
        if isinstance(each, list | tuple):
            yield from files_used(*each)
        elif isinstance(each, str | PathLike):
            yield (path := Path(each))
            yield from _within(path)


def _within(path: Path) -> Iterable[Path]:
    if path.is_dir():
        pictures, others = folder.pictures_in(path)
        return [*pictures, *filter(is_film, others)]
    if path.suffix.lower() in (".csv", ".tsv", ".txt"):
        with suppress(SourceError):  # it is no manifest, or reading it will say what is wrong
            views = manifest.read(path, Reading()).views
            return [
                each for view in views for each in (view.image, view.mask) if isinstance(each, Path)
            ]
    return []
