"""Options that several commands share. Each field is the Python option of the same name."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter, validators

Switch = Annotated[bool | None, Parameter(negative_bool="no-", negative=None)]
Format = Annotated[
    bool, Parameter(group=Group("Output", sort_key=0, validator=validators.MutuallyExclusive()))
]
Output = Parameter(name=["--output", "-o"])
Network = Annotated[
    str | None,
    Parameter(help="Where the model's backbone is now. A model without one is given this one."),
]
Faulty = Annotated[
    list[Path] | None,
    Parameter(help="A folder or manifest of more pictures, which all show faulty parts."),
]
Features = Literal["gradients", "pixels"]


def given(*groups: object) -> dict[str, Any]:
    """The options that the user set."""
    return {
        name: value
        for group in groups
        if group
        for name, value in vars(group).items()
        if value is not None
    }


@Parameter(name="*", group=Group("Reading the source", sort_key=1))
@dataclass(kw_only=True)
class Reading:
    """How to understand a source.

    Attributes:
        pattern: What the file names mean, such as {object}_r{pose}_l{light}.png.
        numbers: What the number in a file name is: degrees, frames of one turn, or no pose.
        span: The degrees from the first frame to the last, if they are not one turn.
        axes: Another column or field that is an axis: NAME, or NAME=PERIOD if it repeats.
        objects: The name of the one object that the source shows.
        stances: Which way that object lies.
        repeated: What a name that comes twice means.
    """

    pattern: str | None = None
    numbers: Literal["degrees", "frames", "none"] | None = None
    span: float | None = None
    axes: Annotated[list[str] | None, Parameter(name="--axis")] = None
    objects: Annotated[str | None, Parameter(name="--object")] = None
    stances: Annotated[str | None, Parameter(name="--stance")] = None
    repeated: Literal["replace", "extend", "stance"] | None = None


@Parameter(name="*", group=Group("The scene", sort_key=2))
@dataclass(kw_only=True)
class Scene:
    """What is known of the pictures.

    Attributes:
        background: A picture of the empty scene.
        mask: A picture that is bright where the objects are.
        roi: Look only here: X Y WIDTH HEIGHT.
    """

    background: Path | None = None
    mask: Path | None = None
    roi: tuple[int, int, int, int] | None = None


@Parameter(name="*", group=Group("Recognition", sort_key=3))
@dataclass(kw_only=True)
class Looking:
    """What may differ from the model's own settings.

    Attributes:
        cropped: The pictures are already cut out. By default, as the learned ones were.
        tolerance: Multiplies the threshold for "unknown": lower gives fewer false names.
        occlusion: Objects may be partly hidden.
        search: Look for the objects all over the picture. By default, only if it has no usable
            backdrop.
        scales: Their sizes in a search, against the learned ones. By default, at least 0.6 1.7.
        inspect: Look for defects. By default, only under a fixed camera.
        min_defect: The length of the smallest defect that matters: in pixels, or such as 0.5mm.
    """

    cropped: Switch = None
    tolerance: float | None = None
    occlusion: bool | None = None
    search: Switch = None
    scales: tuple[float, float] | None = None
    inspect: Switch = None
    min_defect: str | None = None


@Parameter(name="*", group=Group("The method", sort_key=3))
@dataclass(kw_only=True)
class Method:
    """A preset, and values that override it.

    Attributes:
        method: The preset: the most accurate, the published method, or the nearest learned view.
        backbone: A vision transformer to name and check with: a name on Hugging Face, such as
            facebook/dinov2-small, or a folder. It needs the extra "deep".
        cropped: The pictures are already cut out: do not segment them.
        rotations: Also learn each view at any rotation in the image plane.
        tolerance: Multiplies the threshold for "unknown": lower gives fewer false names.
        fixed: The camera and its distance never change, so a wrong size is never "ok", and parts
            are inspected for defects.
        colour: Use colour. By default, if the pictures have any.
        features: The features of both stages.
        name_features: The features of the universal eigenspace.
        pose_features: The features of the object eigenspaces.
        size: The side of the normalised picture, in pixels.
        dimensions: Of the universal eigenspace.
        object_dimensions: Of each object's eigenspace; 0 for none.
        threshold: The difference from the backdrop at which an object begins, of 255.
        soft: Let outlines fade in with contrast.
        platter: Leave out a turntable's platter, if one is in view.
        screen: Leave out spoiled views: blurred, covered, of another object or misplaced.
        crop: Centre and scale by the outline's moments, or by its box.
        interpolate: Join the views by splines.
        spherical: Scale the splines back to length 1.
        candidates: How many objects are checked in their own eigenspaces.
        rerank: Let that check decide the name.
        align: Allow for another camera, lamp or height.
    """

    method: Literal["default", "paper", "nearest"] | None = None
    backbone: str | None = None
    cropped: Switch = None
    rotations: bool | None = None
    tolerance: float | None = None
    fixed: bool | None = None
    colour: Switch = None
    features: Features | None = None
    name_features: Features | None = None
    pose_features: Features | None = None
    size: int | None = None
    dimensions: int | None = None
    object_dimensions: int | None = None
    threshold: float | None = None
    soft: Switch = None
    platter: Switch = None
    screen: Switch = None
    crop: Literal["moments", "box"] | None = None
    interpolate: Switch = None
    spherical: Switch = None
    candidates: int | None = None
    rerank: Switch = None
    align: Switch = None
