"""Learn objects from pictures."""

from typing import Any

from eigenview.core.threads import Progress, silent
from eigenview.model.model import Model, learned
from eigenview.model.settings import Settings, preset
from eigenview.sources.gather import Source

# Murase and Nayar, "Learning object models from appearance", 1993.
_PAPER = Settings(
    method="paper",
    soft=False,
    platter=False,
    screen=False,
    crop="box",
    size=128,
    name_features="pixels",
    pose_features="pixels",
    dimensions=10,
    object_dimensions=8,
    spherical=False,
    candidates=3,
    rerank=False,
)
PRESETS = {
    "default": Settings(),
    "paper": _PAPER,
    # Trucco and Verri's textbook form: no splines and no object spaces.
    "nearest": _PAPER.but(method="nearest", dimensions=30, object_dimensions=0, interpolate=False),
}
# Pixels are chosen for speed, and their later eigenvectors are mostly fine detail that cannot be
# interpolated.
_FOR_PIXELS = {"dimensions": 23, "object_dimensions": 15, "candidates": 3}


def learn(
    source: Source, *, method: str | None = None, progress: Progress = silent, **options: Any
) -> Model:
    """Learn objects from labelled pictures.

    Args:
        source: A manifest, a folder or a film, or a list of those. Or, with ``objects``, pictures:
            arrays or paths.
        method: The preset: "default", "paper" or "nearest".
        progress: Called with a task's name, the steps done and the steps in all.
        **options: Any field of ``Settings``, to override the preset; ``features``, to set both
            stages; and the options below.

    Keyword Args:
        objects: The name of what the pictures show, or a name for each.
        parameters: For each axis, a value for each picture: ``{"pose": degrees}``.
        stances: Which way the object lies, or one for each picture.
        pattern: What the file names in a folder mean: ``"{object}_r{pose}_l{light}.png"``.
        numbers: What the number in a file name is: "degrees", "frames" of one turn, or "none".
        span: The degrees from the first frame to the last, if they are not one turn.
        axes: Columns or fields that are axes too: ``["zoom"]``, or ``["phase=360"]`` for one
            that repeats.
        repeated: What a name from two sources means: "replace", "extend" or "stance".
        executor: A ``concurrent.futures`` executor to do the work on, such as a Dask cluster's.
        symmetry: Orders to declare, as for ``Model.symmetric``.
        background, mask, roi, bgr: As for ``Model.recognize``.

    Raises:
        EigenviewError: The source cannot be read or understood. The message says what to do.
    """
    settings = preset(PRESETS, method)
    if settings.method == "default" and options.get("features") == "pixels":
        settings = settings.but(**_FOR_PIXELS)
    return learned(source, settings, progress, **options)
