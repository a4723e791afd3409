"""How to look at some pictures: the options, and what they come to once they are checked."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from eigenview.core.errors import OptionError
from eigenview.core.options import positive
from eigenview.core.records import Value
from eigenview.files.images import Image
from eigenview.imaging.detections import Boxes, Detection, Masks, detections_of, is_one_picture
from eigenview.imaging.regions import Geometry
from eigenview.imaging.scene import Scene, SceneOptions
from eigenview.learning.adjustments import Fitting
from eigenview.learning.settings import Settings
from eigenview.recognition.findings import Length


class RegionOptions(SceneOptions, total=False):
    """What decides how regions are cut out of any picture. ``Model.recognize`` explains each."""

    cropped: bool | None


class LookOptions(RegionOptions, total=False):
    """Those, and what decides how they are recognised."""

    tolerance: float | None
    occlusion: bool
    search: bool | None
    scales: tuple[float, float] | None
    inspect: bool | None
    min_defect: float | str | None


class RecognizeOptions(LookOptions, total=False):
    """Those, and where the objects of one picture are."""

    boxes: Boxes | None
    masks: Masks | None


class BatchOptions(LookOptions, total=False):
    """The same for many pictures. ``Model.recognize_many`` explains how boxes and masks differ."""

    boxes: Iterable[Boxes] | Boxes | None
    masks: Iterable[Masks] | Image | None


class Request(NamedTuple):
    """The ``LookOptions``, read and checked once for any number of pictures."""

    scene: Scene
    cropped: bool
    tolerance: float
    occlusion: bool
    search: bool | None  # None: only where there is no usable backdrop
    scales: tuple[float, float] | None  # of a search; None leaves them to it
    inspect: bool = False
    min_defect: Length | None = None
    followed: Sequence[Geometry] = ()  # where a search is to look, instead of everywhere

    @classmethod
    def of(cls, settings: Settings, options: LookOptions, bits: int) -> Self:
        """The request to a model with these settings, whose pictures had so many bits."""
        get: Callable[..., Any] = options.get
        cropped, tolerance, search, scales = (
            get("cropped"),
            get("tolerance"),
            get("search"),
            get("scales"),
        )
        scene = Scene.of(get("background"), get("mask"), get("roi"), get("bgr", False), bits)
        if search and (cropped or scene.background is not None or scene.mask is not None):
            raise OptionError("A search uses no outline: leave out cropped, background and mask.")
        if scales is not None and (search is False or cropped or not _are_scales(scales)):
            raise OptionError(f"scales is (low, high) of a search, from 0.05 to 20, not {scales}.")
        for name in ("cropped", "search", "inspect"):
            if (value := get(name)) not in (None, True, False):
                raise OptionError(f"{name} must be True or False, not {value!r}.")
        inspect, least = get("inspect"), get("min_defect")
        if least is not None and inspect is not None and not inspect:
            raise OptionError("min_defect is for inspection, which is turned off. Leave one out.")
        return cls(
            scene,
            settings.cropped if cropped is None else bool(cropped),
            settings.tolerance if tolerance is None else positive("tolerance", tolerance),
            bool(get("occlusion")),
            None if search is None else bool(search),
            None if scales is None else (float(scales[0]), float(scales[1])),
            (settings.fixed or least is not None) if inspect is None else bool(inspect),
            None if least is None else Length.of("min_defect", least),
        )

    @property
    def search_fitting(self) -> Fitting:
        """The way of fitting that a search would be, under this request."""
        return "search with occlusion" if self.occlusion else "search"


def _are_scales(scales: Any) -> bool:
    try:
        low, high = scales
        return bool(0.05 <= low <= high <= 20)
    except TypeError, ValueError:
        return False


class Query(Value, frozen=True):
    """One picture, with what is known of it alone."""

    image: Image
    detections: list[Detection] | None = None
    mask: Image | None = None  # in place of the scene's

    @property
    def nbytes(self) -> int:
        """How much work it is, for batches: an array's size, or a guess for a file."""
        return getattr(self.image, "nbytes", 3 << 18)


def queries_of(images: Iterable[Image], options: BatchOptions) -> Iterator[Query]:
    """Each picture with its own boxes or masks, or with those that all pictures share."""
    boxes: Any = options.get("boxes")
    masks: Any = options.get("masks")
    name, given = ("boxes", boxes) if masks is None else ("masks", masks)
    if not isinstance(given, Iterable) or is_one_picture(masks) or _is_one_list(boxes, masks):
        shared = detections_of(boxes, masks)
        return (Query(image, shared) for image in images)
    return _each_its_own(images, name, given)


def _is_one_list(boxes: Any, masks: Any) -> bool:
    """Whether boxes are one picture's. Given with masks they are, so that both are refused."""
    if boxes is None or masks is not None:
        return boxes is not None
    first = None if isinstance(boxes, Iterator) else next(iter(boxes), None)
    return first is not None and (np.isscalar(first) or np.isscalar(next(iter(first), None)))


def _each_its_own(images: Iterable[Image], name: str, given: Iterable[Any]) -> Iterator[Query]:
    own, ended = iter(given), object()
    for count, image in enumerate(images):
        if (marks := next(own, ended)) is ended:
            raise OptionError(f"There are {name} for only {count} picture(s). Give them for each.")
        yield Query(image, detections_of(**{name: marks}))  # type: ignore[arg-type]
    if next(own, ended) is not ended:
        raise OptionError(f"There are {name} for more pictures than were given.")
