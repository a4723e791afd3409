"""Read labelled views and cut their objects out, to make a record."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypedDict

import numpy as np

from eigenview.core.axes import ANGLES, TURN
from eigenview.core.errors import EigenviewError, ImageError, OptionError, listed
from eigenview.core.threads import Progress, batches, in_order, silent
from eigenview.files.images import Image
from eigenview.imaging.features import gradients
from eigenview.imaging.regions import Regions, joined
from eigenview.imaging.scene import Box, Scene, read_mask
from eigenview.model.record import MARGIN, Label, Record
from eigenview.model.settings import Settings
from eigenview.sources import turns
from eigenview.sources.gather import Axes, Source, gather, reading_of
from eigenview.sources.views import Reading, View, Views

_MOST_EMPTY = 0.25  # share of an object's views; beyond it the backdrop is at fault


class SourceOptions(TypedDict, total=False):
    """How to read a source and its pictures. See ``eigenview.learn``."""

    objects: str | Sequence[Any] | None
    parameters: Mapping[str, Any] | None
    stances: str | Sequence[Any] | None
    repeated: str | None
    pattern: str | None
    numbers: str | None
    span: float | None
    axes: "Axes | None"
    background: "Image | None"
    mask: "Image | None"
    roi: Box | None
    bgr: bool


def open_source(
    source: Source, periods: dict[str, float], **options: Any
) -> tuple[Views, Reading, Scene]:
    """A source's labelled views, none read yet. ``periods`` holds the axes that are known already."""
    for name in options.keys() - SourceOptions.__annotations__.keys():
        raise OptionError(
            f"Unknown option {name!r}: use {', '.join(SourceOptions.__annotations__)}."
        )
    reading = reading_of(
        *(options.pop(name, None) for name in ("pattern", "numbers", "span", "axes"))
    )
    reading = replace(reading, periods=reading.periods | periods)
    scene = Scene.of(**{name: options.pop(name) for name in Scene._fields if name in options})
    return gather(source, reading, **options), reading, scene


def read_source(
    source: Source,
    settings: Settings,
    progress: Progress,
    periods: dict[str, float],
    **options: Any,
) -> tuple[Record, list[str]]:
    """The record of a source, and notes on what was skipped."""
    found, reading, scene = open_source(source, periods, **options)
    return take_in(found.views, reading, scene, settings, progress), found.notes


def take_in(
    views: list[View], reading: Reading, scene: Scene, settings: Settings, progress: Progress
) -> Record:
    """The record of these views. The largest object in each picture is the one it shows."""
    cuts = _cut_all(views, scene, settings, progress)
    assumed: dict[str, list[str]] = defaultdict(list)
    totals, empty = Counter(view.object for view in views), defaultdict(list)
    for view, cut in zip(views, cuts, strict=True):
        if not len(cut.patches):
            empty[view.object].append(view)
    for name, lost in empty.items():
        if len(lost) > _MOST_EMPTY * totals[name]:
            raise ImageError(
                f"Nothing stands out from the backdrop in {listed([view.where for view in lost], 3)}. "
                "Try a backdrop of another colour, --background with a picture of the empty "
                "scene, or --cropped if the pictures are already cut out."
            )
        assumed[name].append(f"left out {listed([view.name for view in lost])}: no object in it")

    views = [view for view, cut in zip(views, cuts, strict=True) if len(cut.patches)]
    regions = _in_one_palette([cut for cut in cuts if len(cut.patches)], settings.colour)
    del cuts
    views = _with_angles(views, regions, reading, assumed)
    labels = [Label(view.object, view.stance, view.name, view.parameters) for view in views]
    axes = {name for view in views for name in view.parameters}
    periods = {name: reading.periods.get(name, TURN * (name in ANGLES)) for name in axes}
    wanted = [i for i, view in enumerate(views) if view.frame is None]
    return Record(regions, labels, periods, assumed).take(wanted).in_order()


def with_true_angles(
    views: list[View], reading: Reading, scene: Scene, settings: Settings
) -> list[View]:
    """The views, with frame numbers turned into poses as they would be for learning."""
    framed = [view for view in views if view.frame is not None]
    cuts = _cut_all(framed, scene, settings, silent)
    seen = [i for i, cut in enumerate(cuts) if len(cut.patches)]
    if not seen:
        return views
    regions = _in_one_palette([cuts[i] for i in seen], settings.colour)
    posed = _with_angles([framed[i] for i in seen], regions, reading, defaultdict(list))
    replacements = {framed[i]: view for i, view in zip(seen, posed, strict=True)}
    return [replacements.get(view, view) for view in views]


def _cut_all(
    views: list[View], scene: Scene, settings: Settings, progress: Progress
) -> list[Regions]:
    """Each view's largest region, or none. Every unreadable picture is named in one error."""
    finder = settings.finder(MARGIN)

    def cut(view: View) -> Regions | str:
        try:
            own = scene if view.mask is None else scene._replace(mask=read_mask(view.mask))
            picture = own.picture(view.image)
        except EigenviewError as error:
            return view.blamed(error)
        if settings.colour is False:
            picture = picture.with_channels(1)
        return finder(picture).regions.take(slice(0, 1))

    cuts: list[Regions | str] = []
    for batch in in_order(lambda batch: [cut(view) for view in batch], batches(views)):
        cuts += batch
        progress("Reading views", len(cuts), len(views))
    if faults := [fault for fault in cuts if isinstance(fault, str)]:
        count = (
            f"{len(faults)} of {len(views)} pictures cannot be used. " if len(faults) > 1 else ""
        )
        rest = f" And {len(faults) - 100} more." if len(faults) > 100 else ""
        raise ImageError(count + " ".join(faults[:100]) + rest)
    return [regions for regions in cuts if isinstance(regions, Regions)]


def _in_one_palette(cuts: list[Regions], colour: bool | None) -> Regions:
    if colour is None:
        colour = any(cut.has_colour() for cut in cuts)
    wanted = [0, 0, 0, -1] if colour else [0, -1]
    return joined(
        [
            cut
            if cut.patches.shape[1] == len(wanted)
            else Regions(cut.patches[:, wanted], cut.geometry)
            for cut in cuts
        ]
    )


def _with_angles(
    views: list[View], regions: Regions, reading: Reading, assumed: dict[str, list[str]]
) -> list[View]:
    """The views with frame numbers turned into poses. Surplus frames keep their number."""
    sequences = defaultdict(list)
    for i, view in enumerate(views):
        if view.frame is not None:
            sequences[view.object, view.stance, view.turn, *view.parameters.items()].append(
                (view.frame, i)
            )
    views = list(views)
    for members in sequences.values():
        frames, which = zip(*sorted(members), strict=True)
        name = views[which[0]].object
        angles, note = turns.angles_of(
            name,
            np.array(frames),
            gradients(regions.take(list(which)).trimmed(MARGIN)),
            span=reading.span,
            trusted=reading.numbers == "frames",
        )
        if note not in assumed[name]:
            assumed[name].append(note)
        for i, angle in zip(which, angles.tolist(), strict=True):
            if not np.isnan(angle):
                views[i] = replace(
                    views[i], frame=None, parameters={"pose": angle} | views[i].parameters
                )
    return views
