"""Every value that decides how a model learns and recognises."""

from dataclasses import dataclass, fields, replace
from math import isfinite
from numbers import Integral, Real
from typing import Any, Self

from eigenview.core.errors import OptionError
from eigenview.imaging.features import FEATURES
from eigenview.imaging.finders import Finder, OnBackdrop, WholeImage
from eigenview.model.record import MARGIN

_WHOLE_NUMBERS = {
    "size": (8, 512),
    "dimensions": (1, 2000),
    "object_dimensions": (0, 2000),
    "candidates": (1, 100),
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The values of a method. A preset is one set of them.

    Attributes:
        method: The preset that these values started from.
        faces: The objects are people: find their faces, and give them no axes.
        whiten: Compare faces after whitening by how each person's own pictures vary.
        cropped: The pictures are already cut out, so there is no segmentation.
        threshold: The difference from the backdrop, in grey levels of 255, at which an object
            begins. None follows each object's own contrast.
        soft: Let the outline fade in with contrast, and not switch on at the threshold.
        platter: Leave out a turntable's platter, if one is in view.
        screen: Leave out spoiled learning views: blurred, covered, of another object or misplaced.
        crop: ``"moments"`` centres and scales by the outline's centroid and radius of gyration;
            ``"box"`` makes its longer side fill the square.
        size: The side of that square, in pixels.
        colour: Use colour. None means: if the learned pictures have any.
        name_features: What the universal eigenspace is made of: "gradients", "pixels" or "faces".
        pose_features: The same, for the object eigenspaces.
        dimensions: Of the universal eigenspace, at most.
        object_dimensions: Of each object eigenspace, at most. With 0 there are none, and the
            pose is found in the universal eigenspace.
        interpolate: Join the views by splines. Otherwise the nearest learned view is the answer.
        spherical: Scale the splines back to length 1 between the views.
        candidates: How many of the nearest objects are checked in their own eigenspaces.
        rerank: Let that check decide the name. Otherwise the universal eigenspace does.
        rotations: Also learn every view at any rotation in the image plane.
        fixed: The camera and its distance never change, so a wrong size is never "ok".
        tolerance: Multiplies the calibrated threshold for "unknown". Lower gives fewer false
            names and more misses; higher, the reverse.
    """

    method: str = "default"
    faces: bool = False
    whiten: bool = False
    cropped: bool = False
    threshold: float | None = None
    soft: bool = True
    platter: bool = True
    screen: bool = True
    crop: str = "moments"
    size: int = 48
    colour: bool | None = None
    name_features: str = "gradients"
    pose_features: str = "gradients"
    dimensions: int = 31
    object_dimensions: int = 127
    interpolate: bool = True
    spherical: bool = True
    candidates: int = 6
    rerank: bool = True
    rotations: bool = False
    fixed: bool = False
    tolerance: float = 1.0

    def __post_init__(self) -> None:
        for name, (low, high) in _WHOLE_NUMBERS.items():
            value = getattr(self, name)
            if not (isinstance(value, Integral) and low <= int(value) <= high):
                raise OptionError(
                    f"{name} must be a whole number from {low} to {high}, not {value!r}."
                )
            object.__setattr__(self, name, int(value))  # JSON cannot hold NumPy's numbers
        for name in (
            "faces",
            "whiten",
            "cropped",
            "soft",
            "platter",
            "screen",
            "colour",
            "interpolate",
            "spherical",
            "rerank",
            "rotations",
            "fixed",
        ):
            value = getattr(self, name)
            if value not in (True, False) and (name, value) != ("colour", None):
                raise OptionError(f"{name} must be True or False, not {value!r}.")
            object.__setattr__(self, name, value if value is None else bool(value))
        object.__setattr__(self, "tolerance", positive("tolerance", self.tolerance))
        if self.threshold is not None:
            object.__setattr__(self, "threshold", positive("threshold", self.threshold))
        for features in (self.name_features, self.pose_features):
            if features not in list(FEATURES):
                raise OptionError(f"Unknown features {features!r}: use {' or '.join(FEATURES)}.")
        if self.crop not in ("moments", "box"):
            raise OptionError(f"Unknown crop {self.crop!r}: use moments or box.")
        if self.rotations and self.crop == "box" and not self.cropped:
            raise OptionError("A box changes as a part turns: with rotations, set crop to moments.")
        if self.whiten and not (self.faces and self.name_features == "faces"):
            raise OptionError("Whitening is for the features of faces: set whiten=False.")
        if self.faces and (self.object_dimensions or self.rotations):
            raise OptionError("A model of faces has no object eigenspaces and no rotations.")
        if not self.object_dimensions and self.name_features != self.pose_features:
            raise OptionError("Without object eigenspaces, both stages need the same features.")

    def but(self, **changes: Any) -> Self:
        """These settings with some changed. ``features`` sets both stages; None changes nothing."""
        changes = {name: value for name, value in changes.items() if value is not None}
        if not changes:
            return self
        if (features := changes.pop("features", None)) is not None:
            changes = {"name_features": features, "pose_features": features} | changes
        known = [field.name for field in fields(self)]
        for name in changes:
            if name not in known:
                raise OptionError(f"Unknown setting {name!r}: use features, {', '.join(known)}.")
        return replace(self, **changes)

    def finder(self, margin: int = 0) -> Finder:
        """The finder that these settings name."""
        if self.cropped:
            return WholeImage(self.size, margin)
        if self.faces:
            from eigenview.imaging.face_finder import Faces

            return Faces(self.size, MARGIN)  # a face is lined up within its margin
        return OnBackdrop(
            self.size, margin, self.crop == "moments", self.soft, self.threshold or 0.0
        )


def preset(presets: dict[str, Settings], method: str | None) -> Settings:
    """The preset of this name, or the default one."""
    if (method or "default") not in list(presets):
        raise OptionError(f"Unknown method {method!r}: use {', '.join(presets)}.")
    return presets[method or "default"]


def positive(name: str, value: Any) -> float:
    """``value`` as a float, if it is a number above 0."""
    if not (isinstance(value, Real) and isfinite(value) and float(value) > 0):
        raise OptionError(f"{name} must be a number above 0, not {value!r}.")
    return float(value)
