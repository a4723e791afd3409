"""How to look at some pictures."""

from typing import Any, NamedTuple, Self

import numpy as np

from eigenview.core.errors import OptionError
from eigenview.files.images import Image
from eigenview.imaging.finders import Finder, WholeImage
from eigenview.imaging.regions import HEIGHT, LEFT, TOP, WIDTH, X, Y
from eigenview.imaging.scene import Box, Picture, Scene
from eigenview.model.settings import Settings, positive

_USUAL_SCALES = (0.6, 1.7)


class Request(NamedTuple):
    """The options of ``Model.recognize``, read and checked once for any number of pictures."""

    finder: Finder
    scene: Scene
    tolerance: float
    occlusion: bool
    scales: tuple[float, float] | None  # of a search, if there is to be one

    @classmethod
    def of(
        cls,
        settings: Settings,
        *,
        cropped: bool | None = None,
        background: "Image | None" = None,
        mask: "Image | None" = None,
        roi: Box | None = None,
        bgr: bool = False,
        tolerance: float | None = None,
        occlusion: bool = False,
        search: bool = False,
        scales: tuple[float, float] | None = None,
    ) -> Self:
        """The request to a model with these settings."""
        if settings.faces and (search or occlusion):
            raise OptionError("search and occlusion are for objects. Faces are found without them.")
        if search and (cropped or background is not None or mask is not None):
            raise OptionError("A search uses no outline: leave out cropped, background and mask.")
        if scales is not None and not (
            search and np.shape(scales) == (2,) and 0.05 <= scales[0] <= scales[1] <= 20
        ):
            raise OptionError(f"scales is (low, high) of a search, from 0.05 to 20, not {scales}.")
        return cls(
            WholeImage(settings.size) if search else settings.but(cropped=cropped).finder(),
            Scene.of(background, mask, roi, bgr),
            settings.tolerance if tolerance is None else positive("tolerance", tolerance),
            bool(occlusion),
            (_USUAL_SCALES if scales is None else scales) if search else None,
        )


def cutting_options(options: dict[str, Any]) -> dict[str, Any]:
    """Those of some options that decide how regions are cut out."""
    return {key: value for key, value in options.items() if key in ("cropped", *Scene._fields)}


def place_of(
    row: list[float], outline: tuple[Any, ...], picture: Picture, request: Request
) -> tuple[Any, ...]:
    """The box, position and outline of a region, in the whole frame and not only in the roi."""
    dx, dy = request.scene.roi[:2] if request.scene.roi else (0, 0)
    box = int(row[LEFT]) + dx, int(row[TOP]) + dy, int(row[WIDTH]), int(row[HEIGHT])
    return (
        box,
        (row[X] + dx, row[Y] + dy),
        (picture.shape, outline[0], outline[1] + dx, outline[2] + dy),
    )
