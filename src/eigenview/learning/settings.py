"""Every value that decides how a model learns and recognises."""

from dataclasses import dataclass, fields, replace
from numbers import Integral
from typing import Any, Self, TypedDict

from eigenview.core.errors import OptionError
from eigenview.core.options import checked, positive, unknown_option
from eigenview.imaging.features.plug_in import Features

_WHOLE_NUMBERS = {
    "size": (8, 512),
    "dimensions": (1, 2000),
    "object_dimensions": (0, 2000),
    "candidates": (1, 100),
}


class SettingOptions(TypedDict, total=False):
    """What may override a preset: the fields of ``Settings``. None leaves a value as it is."""

    features: str | Features | None
    name_features: str | Features | None
    pose_features: str | Features | None
    faces: bool | None
    whiten: bool | None
    cropped: bool | None
    threshold: float | None
    soft: bool | None
    platter: bool | None
    screen: bool | None
    crop: str | None
    size: int | None
    colour: bool | None
    dimensions: int | None
    object_dimensions: int | None
    interpolate: bool | None
    spherical: bool | None
    candidates: int | None
    rerank: bool | None
    align: bool | None
    rotations: bool | None
    fixed: bool | None
    tolerance: float | None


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
        name_features: What the universal eigenspace is made of: "gradients", "pixels", "faces",
            or ``name@version`` of your own features.
        pose_features: The same, for the object eigenspaces.
        dimensions: Of the universal eigenspace, at most.
        object_dimensions: Of each object eigenspace, at most. With 0 there are none, and the
            pose is found in the universal eigenspace.
        interpolate: Join the views by splines. Otherwise the nearest learned view is the answer.
        spherical: Scale the splines back to length 1 between the views.
        candidates: How many of the nearest objects are checked in their own eigenspaces.
        rerank: Let that check decide the name. Otherwise the universal eigenspace does.
        align: Allow for another camera, lamp or height, where a picture does not fit as it is.
            This needs the default features and a camera that is not ``fixed``.
        rotations: Also learn every view at any rotation in the image plane.
        fixed: The camera and its distance never change, so a wrong size is never "ok", and parts
            are inspected for defects.
        tolerance: Multiplies the calibrated threshold for "unknown". Lower gives fewer false
            names and more misses; higher, the reverse.
        backbone: The name or the folder of the network that names and checks, if there is one,
        backbone_digest: and the SHA-256 of its weights.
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
    align: bool = True
    rotations: bool = False
    fixed: bool = False
    tolerance: float = 1.0
    backbone: str | None = None
    backbone_digest: str | None = None

    def __post_init__(self) -> None:
        for name, (low, high) in _WHOLE_NUMBERS.items():
            value = getattr(self, name)
            if not (isinstance(value, Integral) and low <= int(value) <= high):
                raise OptionError(
                    f"{name} must be a whole number from {low} to {high}, not {value!r}."
                )
            object.__setattr__(self, name, int(value))  # JSON cannot hold NumPy's numbers
        for name in (each.name for each in fields(self) if each.type in (bool, bool | None)):
            value = getattr(self, name)
            if value not in (True, False) and (name, value) != ("colour", None):
                raise OptionError(f"{name} must be True or False, not {value!r}.")
            object.__setattr__(self, name, value if value is None else bool(value))
        object.__setattr__(self, "tolerance", positive("tolerance", self.tolerance))
        if self.threshold is not None:
            object.__setattr__(self, "threshold", positive("threshold", self.threshold))
        if self.crop not in ("moments", "box"):
            raise OptionError(f"Unknown crop {self.crop!r}: use moments or box.")
        if self.rotations and self.crop == "box" and not self.cropped:
            raise OptionError("A box changes as a part turns: with rotations, set crop to moments.")
        if not self.object_dimensions and self.name_features != self.pose_features:
            raise OptionError("Without object eigenspaces, both stages need the same features.")

    @property
    def aligns(self) -> bool:
        """Whether pictures are aligned. Other features may see what alignment would overlook."""
        usual = self.name_features == self.pose_features == "gradients" and self.object_dimensions
        return bool(self.align and usual and not self.fixed)

    def but(self, **changes: Any) -> Self:
        """These settings with some changed. ``features`` sets both stages; None changes nothing."""
        changes = {name: value for name, value in changes.items() if value is not None}
        if not changes:
            return self
        if (features := changes.pop("features", None)) is not None:
            changes = {"name_features": features, "pose_features": features} | changes
        known = [field.name for field in fields(self)]
        for name in changes.keys() - known:
            raise unknown_option(name, ["features", *known])
        return replace(self, **changes)


Settings.__init__ = checked(Settings.__init__)  # type: ignore[method-assign]


def preset(presets: dict[str, Settings], method: str | None) -> Settings:
    """The preset of this name, or the default one."""
    if (method or "default") not in list(presets):
        raise OptionError(f"Unknown method {method!r}: use {', '.join(presets)}.")
    return presets[method or "default"]
