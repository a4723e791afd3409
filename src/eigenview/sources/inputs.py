"""The inputs of recognition, which need no labels."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from eigenview.core.errors import OptionError, SourceError
from eigenview.files.addresses import CameraAddress, camera_at
from eigenview.sources import folder, manifest
from eigenview.sources.views import Reading


def inputs_of(
    words: Iterable[str], camera_size: Sequence[int] | None = None
) -> list[Path | CameraAddress]:
    """The cameras and files that were typed. They come as text, since a Path would spoil a URL."""
    inputs: list[Path | CameraAddress] = []
    for word in words:
        inputs += [camera] if (camera := camera_at(word, camera_size)) else expand([Path(word)])
    if camera_size is not None and all(isinstance(each, Path) for each in inputs):
        raise OptionError("No input is a camera, so leave out the camera's size.")
    return inputs


def expand(inputs: Iterable[Path]) -> list[Path]:
    """What each path stands for: a folder's or manifest's pictures, or itself."""
    files: list[Path] = []
    for path in inputs:
        if path.is_dir():
            if not (pictures := folder.pictures_in(path)[0]):
                raise SourceError(f"{path} holds no pictures. Give a folder of pictures.")
            files += pictures
        elif path.suffix.lower() == ".csv":
            files += [Path(str(view.image)) for view in manifest.read(path, Reading()).views]
        elif camera := camera_at(path):
            raise SourceError(f"{camera} is a camera, which only recognize reads. Give pictures.")
        else:
            files.append(path)
    return files
