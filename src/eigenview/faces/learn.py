"""Learn people from pictures."""

from typing import Any

from eigenview.core.threads import Progress, silent
from eigenview.model.model import Model, learned
from eigenview.model.settings import Settings, preset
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


def learn(
    source: Source, *, method: str | None = None, progress: Progress = silent, **options: Any
) -> Model:
    """Learn people. A photograph with no face, or with several, is named and skipped.

    Args:
        source: A folder with a folder for each person, a manifest, or a list of those. Or, with
            ``objects`` for their names, pictures.
        method: "default", which holds under a change of light, or Turk and Pentland's "paper".
        progress: As for ``eigenview.learn``.
        **options: As for ``eigenview.learn``. ``cropped=True`` says that each picture is one face,
            already cut out and lined up.
    """
    return learned(source, preset(PRESETS, method), progress, **options)
