"""The inputs of recognition, which need no labels."""

from collections.abc import Iterable
from pathlib import Path

from eigenview.core.errors import SourceError
from eigenview.sources import folder, manifest
from eigenview.sources.views import Reading


def expand(inputs: Iterable[Path]) -> list[Path]:
    """The files that these paths stand for: a folder's pictures, a manifest's, or the file itself."""
    files: list[Path] = []
    for path in inputs:
        if path.is_dir():
            if not (pictures := folder.pictures_in(path)[0]):
                raise SourceError(f"{path} holds no pictures. Give a folder of pictures.")
            files += pictures
        elif path.suffix.lower() == ".csv":
            files += [Path(str(view.image)) for view in manifest.read(path, Reading()).views]
        else:
            files.append(path)
    return files
