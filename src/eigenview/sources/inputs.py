"""The inputs of recognition, which need no labels."""

import re
from collections.abc import Iterable
from pathlib import Path

from eigenview.core.errors import SourceError
from eigenview.sources import folder, manifest
from eigenview.sources.views import Reading


def expand(inputs: Iterable[Path]) -> list[Path | int]:
    """What each path stands for: a folder's or manifest's pictures, a camera number, or itself."""
    files: list[Path | int] = []
    for path in inputs:
        if path.is_dir():
            if not (pictures := folder.pictures_in(path)[0]):
                raise SourceError(f"{path} holds no pictures. Give a folder of pictures.")
            files += pictures
        elif path.suffix.lower() == ".csv":
            files += [Path(str(view.image)) for view in manifest.read(path, Reading()).views]
        elif (camera := re.fullmatch(r"camera(?::([0-9]{1,3}))?", str(path))) and not path.exists():
            files.append(int(camera[1] or 0))
        else:
            files.append(path)
    return files
