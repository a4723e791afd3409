"""The inputs of recognition, which need no labels."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from eigenview.core.errors import OptionError, SourceError
from eigenview.files.addresses import CameraAddress, camera_at
from eigenview.sources import folder, manifest
from eigenview.sources.views import Reading

Inputs = Sequence[Path | CameraAddress]


def inputs_of(
    words: Iterable[str], camera_size: Sequence[int] | None, note: Callable[[str], None]
) -> Inputs:
    """The cameras and files that were typed. They come as text, since a Path would spoil a URL."""
    inputs: list[Path | CameraAddress] = []
    for word in words:
        camera = camera_at(word, camera_size)
        inputs += [camera] if camera else expand([Path(word)], note)
    if camera_size is not None and all(isinstance(each, Path) for each in inputs):
        raise OptionError("No input is a camera, so leave out the camera's size.")
    return inputs


def expand(inputs: Iterable[Path], note: Callable[[str], None]) -> list[Path]:
    """What each path stands for: a folder's or manifest's pictures, or itself.

    `note` is told of the files in a folder that are skipped.
    """
    files: list[Path] = []
    for path in inputs:
        if path.is_dir():
            pictures, others = folder.pictures_in(path)
            if not pictures:
                raise SourceError(f"{path} holds no pictures. Give a folder of pictures.")
            for text in folder.skipped(path, others):
                note(text)
            files += pictures
        elif path.suffix.lower() == ".csv":
            files += [Path(str(view.image)) for view in manifest.read(path, Reading()).views]
        elif camera := camera_at(path):
            raise SourceError(f"{camera} is a camera, which only recognize reads. Give pictures.")
        else:
            files.append(path)
    return files
