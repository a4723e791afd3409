"""Cut the object out of each learning view, or out of each frame of a film."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice, tee
from typing import Any, NamedTuple

import numpy as np

from eigenview.core.errors import EigenviewError, ImageError, OptionError, SurroundingsError
from eigenview.core.threads import Progress, batches, in_order, silent
from eigenview.files.video import Film, Frame
from eigenview.imaging.crops import GENEROUS, USUAL, Crop, crop_of
from eigenview.imaging.detections import detections_of, read_mask
from eigenview.imaging.regions import Regions
from eigenview.imaging.rooms.finder import NOTHING, cut_out, marked
from eigenview.imaging.rooms.room import Room
from eigenview.imaging.scene import Picture, Scene
from eigenview.imaging.segmentation.finders import Finder
from eigenview.imaging.segmentation.platter import Platter, find_platter, off_platter, usual_platter
from eigenview.learning import surroundings
from eigenview.learning.filming import Shot, shots_of, turn_of
from eigenview.learning.settings import Settings
from eigenview.learning.surroundings import Backdrop, Sample
from eigenview.sources.views import View

_PLATTER_SAMPLES = 5
_MOST_NAMED = 100
_PLATTER_NOTE = "the disc under it is a platter, and was left out; if it is not, use --no-platter"
HOPELESS = (
    "Try a backdrop of another colour, --background with a picture of the empty scene, or "
    "--cropped if the pictures are already cut out."
)


class Cut(NamedTuple):
    """A view, and its largest region; none if nothing stood out."""

    view: View
    regions: Regions
    crop: Crop | None = None
    room: Room | None = None


class Setup(NamedTuple):
    """What surrounds the object in some views: a room, or a plain backdrop and maybe a platter."""

    room: Room | None = None
    platter: Platter | None = None


def keeps_extras(settings: Settings) -> bool:
    """Whether a model keeps crops and rooms. The published methods and faces use neither."""
    return settings.method == "default" and not settings.faces


def require_extras(settings: Settings, refusal: str) -> None:
    """Refuse a use of crops if a model keeps none. ``refusal`` goes on from "no crops that"."""
    if not keeps_extras(settings):
        kind = "Faces keep" if settings.faces else f"The method {settings.method!r} keeps"
        raise OptionError(f"{kind} no crops that {refusal}")


class Cutter:
    """Cuts views with a margin, for the record.

    Attributes:
        assumed: For each object, what was assumed on the way.
        shelf: The array whose first rows hold the regions of ``stills``, as far as they are alike.
    """

    def __init__(
        self,
        scene: Scene,
        finder: Finder,
        settings: Settings,
        progress: Progress = silent,
        executor: Executor | None = None,
    ) -> None:
        self._executor, self._filled = executor, 0
        self.shelf: np.ndarray | None = None
        self._scene, self._settings, self._progress = scene, settings, progress
        self._finder = finder
        self.assumed: dict[str, list[str]] = defaultdict(list)
        extras = keeps_extras(settings)
        budget = GENEROUS if settings.rotations or settings.fixed else USUAL
        self._budget = budget if extras else None
        self._surveys = extras and not settings.cropped and settings.threshold is None

    def stills(self, views: list[View]) -> list[Cut]:
        """Cut pictures. Every unreadable one is named, in one error."""
        groups = defaultdict(list)
        for view in views:
            groups[view.key, view.turn].append(view)

        setups: dict[Any, Setup] = {}
        found = in_order(self._setups, groups.values())
        for group, own in zip(groups.values(), found, strict=True):
            setups |= {key: self._noted(group[0].object, each) for key, each in own.items()}
        work = partial(Cutter(self._scene, self._finder, self._settings)._cut_all, setups)
        cuts: list[Cut | str] = []
        for batch in in_order(work, batches(views), self._executor):
            for each in batch:
                view = views[len(cuts)]
                if isinstance(each, str):
                    cuts.append(each)
                else:
                    region = self._shelved(each[0], len(views))
                    cuts.append(Cut(view, region, each[1], _setup(setups, view).room))
            self._progress("Reading views", len(cuts), len(views))
        if faults := [each for each in cuts if isinstance(each, str)]:
            count = f"{len(faults)} of {len(views)} pictures cannot be used. " * (len(faults) > 1)
            rest = f" And {len(faults) - _MOST_NAMED} more." * (len(faults) > _MOST_NAMED)
            raise ImageError(count + " ".join(faults[:_MOST_NAMED]) + rest)
        return [each for each in cuts if isinstance(each, Cut)]

    def _setups(self, views: list[View]) -> dict[Any, Setup]:
        """The setups of one source's views of a stance, by the keys that ``_setup`` looks up."""
        few, key = views[:: 1 + len(views) // _PLATTER_SAMPLES], (views[0].key, views[0].turn)
        try:
            backdrop, samples = self._backdrop(map(self._picture, few))
            if backdrop != "plain" and (rooms := self._rooms(views, backdrop)):
                return rooms
        except SurroundingsError:
            raise
        except EigenviewError:  # a bad picture is named later, with all the others
            return {key: Setup()}
        return {key: Setup(platter=self._platter(samples))}

    def _backdrop(self, pictures: Iterable[Picture]) -> tuple[Backdrop, Iterable[Sample]]:
        """What is behind an object in a few pictures; and those again, as far as they were read."""
        samples, again = tee(Sample(each, self._finder) for each in pictures)
        return surroundings.backdrop_of(samples) if self._surveys else "plain", again

    def _rooms(self, views: list[View], backdrop: Backdrop) -> dict[Any, Setup]:
        """A room for each light or height of some views, or none at all."""
        name = views[0].where if len(views) == 1 else f"the pictures of {views[0].object!r}"
        rooms: dict[Any, Setup] = {}
        for own in surroundings.setups(views):
            room = self._room(map(self._picture, surroundings.spread(own)), name, backdrop)
            if room is None:
                return {}
            rooms |= dict.fromkeys(map(surroundings.setup_of, own), Setup(room))
        return rooms

    def _room(self, pictures: Iterable[Picture], name: str, backdrop: Backdrop) -> Room | None:
        platter = self._settings.platter
        return surroundings.room_in(pictures, name, backdrop, self._finder, platter=platter)

    def _shelved(self, region: Regions, most: int) -> Regions:
        """The region, moved to the next row of one array: fresh memory costs more than cutting."""
        shelf = self.shelf
        if shelf is None:
            shelf = self.shelf = np.empty((most, *region.patches.shape[1:]), np.uint8)
        if region.patches.shape != (1, *shelf.shape[1:]):
            return region
        shelf[self._filled] = region.patches[0]
        self._filled += 1
        return region.but(patches=shelf[self._filled - 1 : self._filled])

    def _cut_all(
        self, setups: dict[Any, Setup], views: list[View]
    ) -> list[tuple[Regions, Crop | None] | str]:
        """The region and the crop of each view, or what is wrong with it."""
        results: list[tuple[Regions, Crop | None] | str] = []
        for view in views:
            try:
                results.append(self._cut(self._picture(view), _setup(setups, view)))
            except EigenviewError as error:
                results.append(view.blamed(error))
        return results

    def film(self, view: View, span: float | None) -> list[Cut]:
        """Cut the frames of one turn of a film, each labelled with its pose."""
        film = Film(str(view.image))
        scene = self._scene._replace(bgr=False)

        def read(frame: Frame) -> Picture:
            return self._prepared(scene.picture(frame.pixels))

        def pixels(frame: Frame) -> np.ndarray:
            return read(frame).pixels

        setup = self._noted(view.object, self._film_setup(film, read, view.where))

        def cut(frame: Frame) -> Shot:
            picture = read(frame)
            return Shot.of(frame, picture.pixels, *self._cut(picture, setup))

        seen = shots_of(film, cut, partial(self._progress, f"Reading {view.name}"))
        if not seen:
            raise ImageError(f"Nothing stands out from the backdrop in {view.where}. {HOPELESS}")
        try:
            turn = turn_of(view.where, film, seen, pixels, span)
        except EigenviewError as error:
            raise type(error)(
                f"{error} Note: {film.shortfall}." if film.shortfall else str(error)
            ) from None
        self.assumed[view.object] += [turn.note, film.shortfall] if film.shortfall else [turn.note]
        return [
            Cut(
                replace(
                    view,
                    name=f"{view.name} #{seen[i].number}",
                    parameters={"pose": angle} | view.parameters,
                    doubt=turn.doubt,
                ),
                seen[i].regions,
                seen[i].crop,
                setup.room,
            )
            for i, angle in zip(turn.frames.tolist(), turn.angles.tolist(), strict=True)
        ]

    def _film_setup(self, film: Film, read: Callable[[Frame], Picture], name: str) -> Setup:
        backdrop, samples = self._backdrop(map(read, islice(film, 0, 10 * _PLATTER_SAMPLES, 10)))
        if backdrop != "plain" and (room := self._room(map(read, film), name, backdrop)):
            return Setup(room)
        return Setup(platter=self._platter(samples))

    def _picture(self, view: View) -> Picture:
        scene = (
            self._scene if view.mask is None else self._scene._replace(mask=read_mask(view.mask))
        )
        picture = self._prepared(scene.picture(view.image))
        for detection in (view.marks and detections_of(**view.marks)) or ():
            picture = picture.showing(detection, view.where)
        if view.landmarks:
            corner = np.tile(picture.origin, 3)
            picture = picture.but(landmarks=tuple(view.landmarks - corner))
        return picture

    def _prepared(self, picture: Picture) -> Picture:
        return picture.with_channels(1) if self._settings.colour is False else picture

    def _cut(self, picture: Picture, setup: Setup) -> tuple[Regions, Crop | None]:
        if setup.room is not None and surroundings.is_bare(picture):
            mark = marked(setup.room, picture, trusted=True) or NOTHING
            found = cut_out(self._finder, picture, mark)
        else:
            found = self._finder(picture)
        if setup.platter is not None:
            found = off_platter(found, self._finder, setup.platter) or found
        # A detection gives its one region even where there is no object.
        regions = found.regions.take(slice(1 if found.regions.geometry["area"].any() else 0))
        if self._budget is None or not len(regions.patches):
            return regions, None
        box = regions.geometry["box"][0].tolist()
        return regions, crop_of(picture, found.outlines[0], box, self._budget)

    def _platter(self, samples: Iterable[Sample]) -> Platter | None:
        """The platter that most of a few views of one object stand on."""
        if self._settings.cropped or not self._settings.platter:
            return None
        platters: list[Platter | None] = []
        with suppress(EigenviewError):  # a bad picture is named later, with all the others
            for sample in samples:
                detection = sample.picture.detection
                masked = detection and detection.mask is not None
                platters.append(None if masked else find_platter(sample.found))
                if len(platters) == 3 and not any(platters):
                    break
        return usual_platter(platters)

    def _noted(self, name: str, setup: Setup) -> Setup:
        for part, note in zip(setup, (surroundings.NOTE, _PLATTER_NOTE), strict=True):
            if part is not None and note not in self.assumed[name]:
                self.assumed[name].append(note)
        return setup


def _setup(setups: dict[Any, Setup], view: View) -> Setup:
    """A backdrop and a platter hold for all of a source's views of a stance; a room may not."""
    return setups.get((view.key, view.turn)) or setups[surroundings.setup_of(view)]
