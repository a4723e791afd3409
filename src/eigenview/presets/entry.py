"""The two ways to a model: learn it, or open its file."""

from collections.abc import Iterable
from os import PathLike
from typing import TYPE_CHECKING, Any, Unpack

from eigenview.core.options import checked
from eigenview.core.threads import Progress, silent
from eigenview.imaging.features.plug_in import Features
from eigenview.learning.settings import Settings, preset
from eigenview.model.building import LearnOptions, learned, loaded
from eigenview.model.domain import Domain
from eigenview.model.model import Model
from eigenview.presets.objects import RigidObjects
from eigenview.sources.gather import Source

if TYPE_CHECKING:
    from eigenview.backbones.network import Backbone

# An alias is evaluated lazily, so signatures can be read without importing the backbones.
type BackboneSource = str | PathLike[str] | Backbone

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
    align=False,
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


@checked
def learn(
    source: Source,
    *,
    method: str | None = None,
    backbone: BackboneSource | None = None,
    progress: Progress = silent,
    **options: Unpack[LearnOptions],
) -> Model:
    """Learn objects from labelled pictures.

    Args:
        source: A manifest, a folder or a film, or a list of those. Or, with ``objects``, pictures:
            arrays or paths.
        method: The preset: "default", "paper" or "nearest".
        backbone: A pretrained vision transformer to name and check with: its name on Hugging Face,
            such as "facebook/dinov2-small", a folder, or a ``Backbone``. It needs the extra "deep".
        progress: Called with a task's name, the steps done and the steps in all.
        **options: Any field of ``Settings``, to override the preset, and the options below.

    Keyword Args:
        features: Of both stages: "gradients", "pixels", or your own ``Features``.
        objects: The name of what the pictures show, or a name for each.
        parameters: For each axis, a value for each picture: ``{"pose": degrees}``.
        stances: Which way the object lies, or one for each picture.
        boxes: For each picture, ``(x, y, width, height)`` of its object, from your own detector.
        masks: Instead, a mask for each picture.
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

    def domain_of(settings: Settings, own_features: tuple[Features, ...]) -> Domain[Any]:
        return _equipped(_domain_of(settings, own_features), backbone)

    return learned(domain_of, settings, source, progress, options)


@checked
def load(
    path: str | PathLike[str],
    *,
    features: Features | Iterable[Features] | None = None,
    backbone: BackboneSource | None = None,
    progress: Progress = silent,
) -> Model:
    """Open a model file. One from an older release may take as long to open as it took to learn.

    Args:
        path: The file.
        features: Your own features, if it was learned with any. It holds only their name and
            version.
        backbone: Where its backbone is now, if not where the file says. A model that was learned
            without one is given this one.
        progress: As for ``learn``.

    Raises:
        ModelFileError: The file cannot be used, or needs other features or another backbone.
    """
    return loaded(_domain_of, path, features, progress, lambda domain: _equipped(domain, backbone))


def _equipped(domain: Domain[Any], backbone: BackboneSource | None) -> Domain[Any]:
    if backbone is None and domain.settings.backbone is None:
        return domain
    from eigenview.presets.with_backbone import WithBackbone  # it loads OpenCV

    return WithBackbone.of(domain, backbone)


def _domain_of(settings: Settings, own_features: tuple[Features, ...]) -> Domain[Any]:
    if settings.faces:
        from eigenview.faces.domain import Faces  # it loads OpenCV, which other models can spare

        return Faces(settings, own_features)
    return RigidObjects(settings, own_features)
