"""The presets for faces, and ``learn``."""

from typing import Unpack

from eigenview.core.errors import OptionError
from eigenview.core.options import checked
from eigenview.core.threads import Progress, silent
from eigenview.faces.domain import Faces
from eigenview.learning.settings import Settings, preset
from eigenview.model.building import LearnOptions, learned
from eigenview.model.model import Model
from eigenview.sources.gather import Source

# Turk and Pentland, "Eigenfaces for recognition", 1991.
_PAPER = Settings(
    method="paper",
    faces=True,
    platter=False,
    screen=False,
    size=64,
    colour=False,
    name_features="pixels",
    pose_features="pixels",
    dimensions=40,
    object_dimensions=0,
    interpolate=False,
    spherical=False,
    candidates=3,
)
PRESETS = {
    "default": _PAPER.but(method="default", features="faces", dimensions=80, whiten=True),
    "paper": _PAPER,
}


@checked
def learn(
    source: Source,
    *,
    method: str | None = None,
    backbone: None = None,
    progress: Progress = silent,
    **options: Unpack[LearnOptions],
) -> Model:
    """Learn people. A photograph with no face, or with several, is named and skipped.

    Args:
        source: A folder with a folder for each person, a manifest, or a list of those. Or, with
            ``objects`` for their names, pictures.
        method: "default", which holds under a change of light, or Turk and Pentland's "paper".
        backbone: Faces take none.
        progress: As for ``eigenview.learn``.
        **options: As for ``eigenview.learn``. ``cropped=True`` says that each picture is one face,
            already cut out and lined up.
    """
    if backbone is not None:
        raise OptionError("A backbone is for rigid objects, and not for faces. Leave it out.")
    settings = preset(PRESETS, method)
    if not isinstance(options.get("features"), str | None):  # whitening suits the built-in ones
        settings = settings.but(whiten=False)
    return learned(Faces, settings, source, progress, options)
