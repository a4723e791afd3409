"""Read labelled views and cut their objects out, to make a record."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any, TypedDict

import numpy as np

from eigenview.core.axes import ANGLES, TURN
from eigenview.core.errors import ImageError, OptionError, SourceError, listed
from eigenview.core.threads import Progress, silent
from eigenview.files.images import Image
from eigenview.files.video import is_film
from eigenview.imaging.features import gradients
from eigenview.imaging.regions import Regions
from eigenview.imaging.scene import Box, Scene
from eigenview.model.cutting import HOPELESS, Cut, Cutter
from eigenview.model.outliers import without_outliers
from eigenview.model.record import MARGIN, Label, Record, axis_order
from eigenview.model.settings import Settings
from eigenview.sources import turns
from eigenview.sources.gather import Axes, Source, gather, reading_of
from eigenview.sources.views import Reading, View, Views, natural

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
    source: Source, settings: Settings, periods: dict[str, float], **options: Any
) -> tuple[Views, Reading, Scene]:
    """A source's labelled views, none read yet. ``periods`` holds the axes known already."""
    for name in options.keys() - SourceOptions.__annotations__.keys():
        raise OptionError(
            f"Unknown option {name!r}: use {', '.join(SourceOptions.__annotations__)}."
        )
    reading = reading_of(
        *(options.pop(name, None) for name in ("pattern", "numbers", "span", "axes"))
    )
    reading = replace(reading, periods=reading.periods | periods)
    scene = Scene.of(**{name: options.pop(name) for name in Scene._fields if name in options})
    if not settings.faces:
        return gather(source, reading, **options), reading, scene
    found = gather(source, replace(reading, numbers="none"), **options)
    if films := [view.where for view in found.views if is_film(view.image)]:
        raise SourceError(f"{listed(films)}: faces are learned from pictures, not from films.")
    found.views = [replace(view, parameters={}, frame=None) for view in found.views]
    return found, reading, scene


def read_source(
    source: Source,
    settings: Settings,
    progress: Progress,
    periods: dict[str, float],
    executor: Executor | None,
    **options: Any,
) -> tuple[Record, list[str]]:
    """The record of a source, and notes on what was skipped."""
    found, reading, scene = open_source(source, settings, periods, **options)
    record = take_in(found, reading, scene, settings, progress, executor)
    return without_outliers(record, settings) if settings.screen else record, found.notes


def take_in(
    found: Views,
    reading: Reading,
    scene: Scene,
    settings: Settings,
    progress: Progress,
    executor: Executor | None,
) -> Record:
    """The record of these views. The largest object in each picture is the one it shows."""
    cutter, views, notes = Cutter(scene, settings, progress, executor), found.views, found.notes
    # In the record's own order, their pictures need not be moved again.
    names = {name: natural(name) for name in {view.object for view in views}}
    stills = sorted(
        (view for view in views if not is_film(view.image)),
        key=lambda v: (
            names[v.object],
            v.stance,
            v.frame or 0,
            [v.parameters[a] for a in sorted(v.parameters, key=axis_order)],
        ),
    )
    cuts = cutter.stills(stills)
    for view in views:
        if is_film(view.image):
            cuts += cutter.film(view, reading.span)
    blank = [cut.view for cut in cuts if not len(cut.regions.patches)]
    cuts = _with_one_face(cuts, notes) if settings.faces else _without_blanks(cuts, cutter.assumed)
    views, regions = [cut.view for cut in cuts], _in_one_palette(cuts, cutter, settings.colour)
    views = _with_angles(views, regions, reading, cutter.assumed)
    labels, left_out = (
        [Label(view.object, view.stance, view.name, view.parameters) for view in each]
        for each in (views, blank)
    )
    axes = {name for view in views for name in view.parameters}
    periods = {name: reading.periods.get(name, TURN * (name in ANGLES)) for name in axes}
    wanted = [i for i, view in enumerate(views) if view.frame is None]
    return Record(regions, labels, periods, cutter.assumed, left_out).take(wanted).in_order()


def with_true_angles(
    views: list[View], reading: Reading, scene: Scene, settings: Settings
) -> list[View]:
    """The views, with frame numbers turned into poses as they would be for learning."""
    cutter = Cutter(scene, settings, silent)
    cuts = cutter.stills([view for view in views if view.frame is not None])
    if not (cuts := [cut for cut in cuts if len(cut.regions.patches)]):
        return views
    framed = [cut.view for cut in cuts]
    posed = _with_angles(
        framed, _in_one_palette(cuts, cutter, settings.colour), reading, cutter.assumed
    )
    replacements = dict(zip(framed, posed, strict=True))
    return [replacements.get(view, view) for view in views]


def _with_one_face(cuts: list[Cut], notes: list[str]) -> list[Cut]:
    kept = [cut for cut in cuts if len(cut.regions.patches)]
    skipped = listed([cut.view.where for cut in cuts if not len(cut.regions.patches)], 100)
    if not kept:
        raise ImageError(
            f"There is not just one face in {skipped}. If they are cut out, use --cropped."
        )
    if skipped:
        notes.append(f"Skipped, for showing no face or several: {skipped}.")
    if lost := {cut.view.object for cut in cuts} - {cut.view.object for cut in kept}:
        notes.append(f"That leaves no picture of {listed(sorted(lost), 100)}.")
    return kept


def _without_blanks(cuts: list[Cut], assumed: dict[str, list[str]]) -> list[Cut]:
    totals, blanks = Counter(cut.view.object for cut in cuts), defaultdict(list)
    for view, regions in cuts:
        if not len(regions.patches):
            blanks[view.object].append(view)
    for name, lost in blanks.items():
        if len(lost) > _MOST_EMPTY * totals[name]:
            places = listed([view.where for view in lost], 3)
            raise ImageError(f"Nothing stands out from the backdrop in {places}. {HOPELESS}")
        assumed[name].append(f"left out {listed([view.name for view in lost])}: no object in it")
    return [cut for cut in cuts if len(cut.regions.patches)]


def _in_one_palette(cuts: list[Cut], cutter: Cutter, colour: bool | None) -> Regions:
    """All the regions in one array, in colour or in grey."""
    if colour is None:
        colour = any(cut.regions.has_colour() for cut in cuts)
    planes, shelf = [0, 0, 0, -1] if colour else [1, -1], cutter.shelf
    geometry, own = (
        np.vstack([cut.regions.geometry for cut in cuts]),
        [cut.regions.patches for cut in cuts],
    )
    if (
        shelf is not None
        and shelf.shape[1] == len(planes)
        and all(each.base is shelf for each in own)
    ):
        return Regions(shelf[: len(own)], geometry)
    patches = [each if each.shape[1] == len(planes) else each[:, planes] for each in own]
    return Regions(np.ascontiguousarray(np.concatenate(patches)), geometry)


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
