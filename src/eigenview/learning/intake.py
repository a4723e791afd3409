"""Read labelled views and cut their objects out, to make a record."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple, Self, Unpack

import numpy as np

from eigenview.core.axes import ANGLES, TURN
from eigenview.core.errors import ImageError, SourceError, listed
from eigenview.core.options import only
from eigenview.core.records import concatenated
from eigenview.core.threads import in_order
from eigenview.files.images import Image, depth
from eigenview.files.video import is_film
from eigenview.imaging.features.builtin import gradients
from eigenview.imaging.hulls import hulls
from eigenview.imaging.regions import Regions
from eigenview.imaging.scene import Scene, SceneOptions
from eigenview.learning.cutting import HOPELESS, Cut, Cutter
from eigenview.learning.line_up import Offset, offset_between
from eigenview.learning.record import MARGIN, Label, Record, sort_keys
from eigenview.sources import turns
from eigenview.sources.gather import Axes, Source, gather, reading_of
from eigenview.sources.views import Reading, StanceKey, View

_MOST_EMPTY = 0.25  # share of an object's views; beyond it the backdrop is at fault


class SourceOptions(SceneOptions, total=False):
    """How to read a source and its pictures. ``eigenview.learn`` explains each."""

    objects: str | Sequence[Any] | None
    parameters: Mapping[str, Any] | None
    stances: str | Sequence[Any] | None
    repeated: str | None
    boxes: Iterable[Iterable[float]] | None
    masks: Iterable[Image] | None
    pattern: str | None
    numbers: str | None
    span: float | None
    axes: Axes | None


class Listing(NamedTuple):
    """The labelled views of a source, none of which has been read yet."""

    views: list[View]
    notes: list[str]  # on what was skipped
    reading: Reading
    scene: Scene

    @classmethod
    def of(cls, source: Source, known: Record | None, **options: Unpack[SourceOptions]) -> Self:
        """List a source. ``known`` is the record that it is to join, or to be tested on."""
        given: dict[str, Any] = dict(options)
        reading = reading_of(*map(given.get, ("pattern", "numbers", "span", "axes")))
        reading = replace(reading, periods=reading.periods | (known.periods if known else {}))
        scene = Scene.of(**only(SceneOptions, given), bits=known.bits if known else 0)
        labels = ("objects", "parameters", "stances", "repeated", "boxes", "masks")
        found = gather(source, reading, **{name: given.get(name) for name in labels})
        return cls(found.views, found.notes, reading, scene)

    def without_faulty(self) -> Self:
        """The listing of what may be learned: a faulty part would come to count as good."""
        good = [view for view in self.views if not view.faulty]
        if not good:
            raise SourceError("Every picture is labelled faulty. Learn from good parts.")
        if count := len(self.views) - len(good):
            self.notes.append(f"Left out {count} picture(s) labelled faulty.")
        return self._replace(views=good)

    def of_one_depth(self) -> Self:
        """The listing, with deep pictures all read at the depth of the brightest of them."""
        stills = [view for view in self.views if not is_film(view.image)]
        if not any(map(_depth, {view.turn: view for view in stills}.values())):
            return self
        bits = max(self.scene.bits, *in_order(_depth, stills))
        return self._replace(scene=self.scene._replace(bits=bits))


def _depth(view: View) -> int:
    with suppress(ImageError):  # a bad picture is named later, with all the others
        return depth(view.image)
    return 0


def take_in(
    listing: Listing,
    cutter: Cutter,
    colour: bool | None,
    usable: Callable[[list[Cut]], list[Cut]],
    earlier: Mapping[StanceKey, Record],
) -> Record:
    """The record of some views.

    ``usable`` keeps those with a region, and accounts for the rest. ``earlier`` has the views that
    set the angles of some stances; for any other, its first source does.
    """
    reading, stills = listing.reading, [view for view in listing.views if not is_film(view.image)]
    # In the record's own order, their pictures need not be moved again.
    keys = sort_keys(list(map(_label, stills)))
    order = sorted(range(len(stills)), key=lambda i: (keys[i], stills[i].frame or 0))
    cuts = cutter.stills([stills[i] for i in order])
    for view in listing.views:
        if is_film(view.image):
            cuts += cutter.film(view, reading.span)
    blank = [cut.view for cut in cuts if not len(cut.regions.patches)]
    cuts = usable(cuts)
    regions = _in_one_palette(cuts, cutter, colour)
    views = _with_angles([cut.view for cut in cuts], regions, reading, cutter.assumed)
    axes = {name for view in views for name in view.parameters}
    periods = {name: reading.periods.get(name, TURN * (name in ANGLES)) for name in axes}
    crops, rooms = [cut.crop for cut in cuts], [cut.room for cut in cuts]

    def record_of(which: list[int]) -> Record:
        labels, left_out = (list(map(_label, each)) for each in (views, blank))
        record = Record(regions, labels, periods, cutter.assumed, left_out, bits=listing.scene.bits)
        return replace(record, crops=crops, rooms=rooms).take(which)

    for (turn, key), offset in _offsets(listing, views, record_of, earlier).items():
        cutter.assumed[key.object].append(str(offset))
        views, blank = (
            [
                replace(v, parameters=offset.applied(v.parameters))
                if (v.turn, v.key) == (turn, key)
                else v
                for v in each
            ]
            for each in (views, blank)
        )
    return record_of([i for i, view in enumerate(views) if view.frame is None]).in_order()


def _offsets(
    listing: Listing,
    views: list[View],
    record_of: Callable[[list[int]], Record],
    earlier: Mapping[StanceKey, Record],
) -> dict[tuple[int, StanceKey], Offset]:
    """The offset of each turn that does not start where its stance's first one does."""
    turns: dict[StanceKey, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for i, view in enumerate(views):
        if view.frame is None:
            turns[view.key][view.turn].append(i)
    offsets = {}
    for key, own in turns.items():
        if key in earlier or len(own) > 1:
            known = earlier.get(key) or record_of(own.pop(min(own)))
            for turn, which in own.items():
                given = (v for v in listing.views if (v.turn, v.key) == (turn, key))
                inferred = any(v.frame is not None or is_film(v.image) for v in given)
                if offset := offset_between(known, record_of(which), inferred=inferred):
                    offsets[turn, key] = offset
    return offsets


def _label(view: View) -> Label:
    return Label(view.object, view.stance, view.name, view.parameters, view.doubt)


def with_true_angles(listing: Listing, cutter: Cutter, colour: bool | None) -> list[View]:
    """The views, with frame numbers turned into poses as they would be for learning."""
    cuts = cutter.stills([view for view in listing.views if view.frame is not None])
    if not (cuts := [cut for cut in cuts if len(cut.regions.patches)]):
        return listing.views
    framed, regions = [cut.view for cut in cuts], _in_one_palette(cuts, cutter, colour)
    posed = _with_angles(framed, regions, listing.reading, cutter.assumed)
    replacements = dict(zip(framed, posed, strict=True))
    return [replacements.get(view, view) for view in listing.views]


def without_blanks(cuts: list[Cut], assumed: dict[str, list[str]]) -> list[Cut]:
    """The views in which an object stands out. A few others are noted, and many are an error."""
    totals, blanks = Counter(cut.view.object for cut in cuts), defaultdict(list)
    for view, regions, *_ in cuts:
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
    geometry = concatenated([cut.regions.geometry for cut in cuts])
    own = [cut.regions.patches for cut in cuts]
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
            sequences[view.key, view.turn, *view.parameters.items()].append((view.frame, i))
    views = list(views)
    for members in sequences.values():
        frames, which = zip(*sorted(members), strict=True)
        name = views[which[0]].object
        own = regions.take(list(which))
        angles, note = turns.angles_of(
            name,
            np.array(frames),
            gradients(own.trimmed(MARGIN)),
            None if own.geometry["contacts"].any() else hulls(own, MARGIN),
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
