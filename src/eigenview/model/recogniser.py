"""Recognition: picture, regions, vectors, fits, matches."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from eigenview.core.errors import ImageError
from eigenview.files.images import Image
from eigenview.files.images import describe as named
from eigenview.imaging.finders import Found
from eigenview.imaging.platter import find_platter, without_platter
from eigenview.imaging.regions import (
    BACKDROP,
    CONTACT,
    FRAME_HEIGHT,
    FRAME_WIDTH,
    HEIGHT,
    WIDTH,
    Regions,
    joined,
)
from eigenview.imaging.variants import on_backdrop
from eigenview.model.appearance import describe
from eigenview.model.cache import Cache
from eigenview.model.index import REGION, Index
from eigenview.model.judge import Fit, Judge
from eigenview.model.match import Match
from eigenview.model.record import Record
from eigenview.model.request import Request, place_of
from eigenview.model.settings import Settings

if TYPE_CHECKING:
    from eigenview.model.robust import Robust

_SAME_BACKDROP = 20  # grey levels
_MOST_BACKDROPS = 3


class Recogniser:
    """The working parts of a model. It keeps no state between calls, so threads may share it."""

    judge_type = Judge

    def __init__(self, record: Record, cache: Cache, settings: Settings) -> None:
        geometry = record.regions.geometry
        spans = geometry[:, [WIDTH, HEIGHT]] / geometry[:, [FRAME_WIDTH, FRAME_HEIGHT]]
        touching = geometry[:, CONTACT : CONTACT + 4].any(axis=1)
        framing = float(spans[touching].max(axis=1).min(initial=np.inf))
        self._record, self._cache, self._settings, self._framing = record, cache, settings, framing
        self._backdrops = _commonest_colours(geometry[:, BACKDROP : BACKDROP + 3])
        self._channels = record.regions.patches.shape[1] - 1
        self._takes_grey = any(
            not record.regions.take(views).take(slice(1)).has_colour() for views in record.stances()
        )
        self._index = Index(cache.universal, cache.appearances, settings)
        self._judge = self.judge_type(
            cache.appearances, cache.calibration, record.cell, framing, rerank=settings.rerank
        )

    @cached_property
    def _robust(self) -> "Robust":
        from eigenview.model.robust import Robust

        return Robust(self._record, self._cache, self._settings, self._framing)

    def find(self, image: Image, request: Request) -> Found:
        """The regions of one picture."""
        picture = request.scene.picture(image)
        if picture.pixels.shape[2] == self._channels:
            return request.finder(picture)
        found = request.finder(picture.with_channels(self._channels))
        if found.outlines and not self._takes_grey and picture.pixels.shape[2] == 1:
            raise ImageError(
                f"{named(image)} is grey, but the model was learned in colour. Give it colour "
                "pictures, or learn with colour=False (--no-colour)."
            )
        return found

    def normalised(self, regions: Regions) -> Regions:
        """A finder's regions as their features are taken."""
        return regions

    def identify(self, pictures: list[Found], request: Request) -> list[list[Match]]:
        """The matches in each picture. One picture is a batch of one."""
        if request.scales:
            return [self._robust.search(found.picture, request) for found in pictures]
        regions = (
            pictures[0].regions if len(pictures) == 1 else joined([p.regions for p in pictures])
        )
        fits, geometry = self._fit(regions), regions.geometry.tolist()
        answers, start = [], 0
        for found in pictures:
            stop = start + len(found.outlines)
            matches = self._matches(found, fits[start:stop], geometry[start:stop], request)
            for match in matches:
                if match.object is None and match.status != "ambiguous":
                    matches = self._second_look(found, fits[start:stop], request)
                    break
            if request.occlusion:
                matches = [self._robust.reconsider(each, found, request) for each in matches]
            answers.append(matches)
            start = stop
        return answers

    def _second_look(self, found: Found, fits: list[list[Fit]], request: Request) -> list[Match]:
        """Something is unknown: it may stand on a platter, or on another backdrop than it did."""
        fits = self._on_learned_backdrops(found, fits)
        if self._settings.platter and (platter := find_platter(found)):
            bare = request.finder(without_platter(found, platter))
            others = self._on_learned_backdrops(bare, self._fit(bare.regions))
            if others and min(map(self._strangeness, others)) < self._strangeness(fits[0]):
                found, fits = bare, others
        return self._matches(found, fits, found.regions.geometry.tolist(), request)

    def _on_learned_backdrops(self, found: Found, fits: list[list[Fit]]) -> list[list[Fit]]:
        """For each region, the best of its fits as it is and as if on each learned backdrop."""
        if fits and found.outlines[0][0] is not None:
            seen = found.regions.geometry[0, BACKDROP : BACKDROP + 3]
            for colour in self._backdrops:
                if np.abs(colour - seen).max() > _SAME_BACKDROP:
                    others = self._fit(on_backdrop(found.regions, colour))
                    fits = [
                        min(pair, key=self._strangeness) for pair in zip(fits, others, strict=True)
                    ]
        return fits

    def _strangeness(self, fits: list[Fit]) -> float:
        return self._judge.strangeness(self._judge.best(fits))

    def _fit(self, regions: Regions) -> list[list[Fit]]:
        return self._fits(*describe(regions, self._settings))

    def _fits(self, name_vectors: np.ndarray, pose_vectors: np.ndarray) -> list[list[Fit]]:
        rows = self._index.search(name_vectors, pose_vectors).tolist()
        if len(name_vectors) == 1:
            return [rows]
        fits: list[list[Fit]] = [[] for _ in name_vectors]
        for row in rows:
            fits[int(row[REGION])].append(row)
        return fits

    def _matches(
        self, found: Found, fits: list[list[Fit]], geometry: list[list[float]], request: Request
    ) -> list[Match]:
        if len(fits) == 1:
            return [self._match(found, 0, fits[0], geometry[0], request)]
        chosen = self._wholes_or_pieces(found, fits, request)
        return [self._match(found, i, fits[i], geometry[i], request) for i in chosen]

    def _match(
        self, found: Found, which: int, fits: list[Fit], geometry: list[float], request: Request
    ) -> Match:
        place = place_of(geometry, found.outlines[which], found.picture, request)
        return self._judge.verdict(fits, geometry, place, request.tolerance)

    def _wholes_or_pieces(self, found: Found, fits: list[list[Fit]], request: Request) -> list[int]:
        """Which regions to report: a cluster as one object, unless a piece alone fits better."""
        strangeness = list(map(self._strangeness, fits))
        owners = [outline[3] for outline in found.outlines]
        split = {
            owner
            for i, owner in enumerate(owners)
            if owner >= 0 and strangeness[i] < min(request.tolerance, 0.7 * strangeness[owner])
        }
        return [
            i for i, owner in enumerate(owners) if (i not in split if owner < 0 else owner in split)
        ]


def _commonest_colours(colours: np.ndarray) -> list[np.ndarray]:
    """A few colours that between them stand for most of these."""
    common: list[np.ndarray] = []
    while len(colours) and len(common) < _MOST_BACKDROPS:
        common.append(colours[np.argsort(colours.sum(axis=1))[len(colours) // 2]])
        colours = colours[np.abs(colours - common[-1]).max(axis=1) > 2 * _SAME_BACKDROP]
    return common
