"""Cut the object out of each learning view, or out of each frame of a film."""

from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from eigenview.core.errors import EigenviewError, ImageError
from eigenview.core.threads import Progress, batches, in_order, silent
from eigenview.files.video import Film, Frame
from eigenview.imaging.detections import detections_of, read_mask
from eigenview.imaging.regions import Regions
from eigenview.imaging.scene import Picture, Scene
from eigenview.imaging.segmentation.finders import Finder
from eigenview.imaging.segmentation.platter import Platter, find_platter, off_platter
from eigenview.learning.filming import Shot, shots_of, turn_of
from eigenview.learning.settings import Settings
from eigenview.sources.views import View

_PLATTER_SAMPLES = 5
_MOST_NAMED = 100
HOPELESS = (
    "Try a backdrop of another colour, --background with a picture of the empty scene, or "
    "--cropped if the pictures are already cut out."
)


class Cut(NamedTuple):
    """A view, and its largest region; none if nothing stood out."""

    view: View
    regions: Regions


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

    def stills(self, views: list[View]) -> list[Cut]:
        """Cut pictures. Every unreadable one is named, in one error."""
        groups = defaultdict(list)
        for view in views:
            groups[view.key, view.turn].append(view)

        def platter_of(group: list[View]) -> Platter | None:
            return self._platter(map(self._picture, group[:: 1 + len(group) // _PLATTER_SAMPLES]))

        found = in_order(platter_of, groups.values())
        platters = {
            key: self._noted(group[0].object, each)
            for (key, group), each in zip(groups.items(), found, strict=True)
        }
        work = partial(Cutter(self._scene, self._finder, self._settings)._cut_all, platters)
        cuts: list[Cut | str] = []
        for batch in in_order(work, batches(views), self._executor):
            for each in batch:
                view = views[len(cuts)]
                cuts.append(
                    each if isinstance(each, str) else Cut(view, self._shelved(each, len(views)))
                )
            self._progress("Reading views", len(cuts), len(views))
        if faults := [each for each in cuts if isinstance(each, str)]:
            count = f"{len(faults)} of {len(views)} pictures cannot be used. " * (len(faults) > 1)
            rest = f" And {len(faults) - _MOST_NAMED} more." * (len(faults) > _MOST_NAMED)
            raise ImageError(count + " ".join(faults[:_MOST_NAMED]) + rest)
        return [each for each in cuts if isinstance(each, Cut)]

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
        self, platters: dict[Any, Platter | None], views: list[View]
    ) -> list[Regions | str]:
        """The region of each view, or what is wrong with it."""
        results: list[Regions | str] = []
        for view in views:
            try:
                results.append(self._cut(self._picture(view), platters[view.key, view.turn]))
            except EigenviewError as error:
                results.append(view.blamed(error))
        return results

    def film(self, view: View, span: float | None) -> list[Cut]:
        """Cut the frames of one turn of a film, each labelled with its pose."""
        film = Film(str(view.image))
        scene = self._scene._replace(bgr=False)
        opening = islice(film, 0, 10 * _PLATTER_SAMPLES, 10)
        pictures = (self._prepared(scene.picture(each.pixels)) for each in opening)
        platter = self._noted(view.object, self._platter(pictures))

        def pixels(frame: Frame) -> np.ndarray:
            return self._prepared(scene.picture(frame.pixels)).pixels

        def cut(frame: Frame) -> Shot:
            picture = self._prepared(scene.picture(frame.pixels))
            return Shot.of(frame, picture.pixels, self._cut(picture, platter))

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
            )
            for i, angle in zip(turn.frames.tolist(), turn.angles.tolist(), strict=True)
        ]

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

    def _cut(self, picture: Picture, platter: Platter | None) -> Regions:
        found = self._finder(picture)
        if platter is not None:
            found = off_platter(found, self._finder, platter) or found
        # A detection gives its one region even where there is no object.
        return found.regions.take(slice(1 if found.regions.geometry["area"].any() else 0))

    def _platter(self, samples: Iterable[Picture]) -> Platter | None:
        """The platter that most of a few views of one object stand on."""
        if self._settings.cropped or not self._settings.platter:
            return None
        platters: list[Platter | None] = []
        with suppress(EigenviewError):  # a bad picture is named later, with all the others
            for picture in samples:
                masked = picture.detection and picture.detection.mask is not None
                whole = picture.but(detection=None)
                platters.append(None if masked else find_platter(self._finder(whole)))
                if len(platters) == 3 and not any(platters):
                    break
        found = [each for each in platters if each is not None]
        return found[len(found) // 2] if 2 * len(found) > len(platters) else None

    def _noted(self, name: str, platter: Platter | None) -> Platter | None:
        note = "the disc under it is a platter, and was left out; if it is not, use --no-platter"
        if platter is not None and note not in self.assumed[name]:
            self.assumed[name].append(note)
        return platter
