"""Recognition of objects that are partly hidden, or that stand in clutter."""

from dataclasses import replace
from math import sqrt
from typing import NamedTuple

import cv2
import numpy as np

from eigenview.core import chart
from eigenview.core.axes import difference
from eigenview.core.errors import OptionError
from eigenview.imaging import regions as column
from eigenview.imaging.agreement import Setting
from eigenview.imaging.finders import Found
from eigenview.imaging.gallery import FINE, MIDDLE
from eigenview.imaging.overlay import (
    CORE,
    FIRMNESS,
    HALF,
    SIDE,
    TEXTURE,
    VIEW,
    VISIBLE,
    WHOLE,
    X,
    Y,
)
from eigenview.imaging.pyramid import Pyramid
from eigenview.imaging.scene import Picture
from eigenview.model.album import Album
from eigenview.model.cache import Cache
from eigenview.model.index import APPEARANCE, REGION
from eigenview.model.judge import Fit, Judge
from eigenview.model.match import Match
from eigenview.model.proposals import Proposer, first_of_each
from eigenview.model.record import Record
from eigenview.model.request import Request, place_of
from eigenview.model.settings import Settings
from eigenview.model.sizes import Sizes

_STRANGENESS = REGION + 1  # one more column of a fit

_REACH = 3  # steps by which whatever hides an object may move its region, or change its size
_RIVALS = 16  # overlays that are fitted at full size, for one object in the picture
_CROPPED_SIDE = 2 * FINE


class _Standard(NamedTuple):
    """What is asked of an overlay. The figures were chosen on COIL-20 and half of COIL-100."""

    part: int  # whose misfit decides "unknown"
    limit: float  # of it, for a view of the usual texture whose own misfit, left out, is 1
    looseness: float  # of the error bar


def _standard(setting: Setting) -> _Standard:
    """The more places are tried, the better chance fits, so the more is asked."""
    if setting.cluttered:
        return _Standard(HALF, 1.2, 11) if setting.occluded else _Standard(WHOLE, 2.0, 5)
    return _Standard(CORE, 0.95 if setting.movable else 1.2, 11)


class _RobustJudge(Judge):
    """An overlay brings its own threshold and its own error bars."""

    def strangeness(self, fit: Fit) -> float:
        return fit[_STRANGENESS]

    def _width(self, fit: Fit, axis: int, spread: float) -> float:
        return fit[chart.LOOSENESS + axis]

    def _chance(self, best: Fit, *, same: bool) -> float:
        return (0.8 if same else 0.2) * best[chart.DISTANCE] ** 2


class Robust:
    """Lays learned views over a picture, and hands the best overlays to the judge."""

    def __init__(self, record: Record, cache: Cache, settings: Settings, framing: float) -> None:
        self._album, self._cropped = Album(record, cache.appearances, settings), settings.cropped
        self._fixed = settings.fixed
        self._proposer = Proposer(self._album)
        self._judge = _RobustJudge(
            cache.appearances,
            cache.calibration,
            replace(record.cell, widths={}),
            framing,
            rerank=True,
        )
        self._sizes = Sizes(cache.appearances, cache.calibration, self._judge)

    def reconsider(self, plain: Match, found: Found, request: Request) -> Match:
        """A better match for a region that was not "ok", if part of the object may be hidden."""
        if plain.status == "ok":
            return plain
        origin = np.array(request.scene.roi[:2] if request.scene.roi else (0, 0))
        box = np.subtract(plain.box, (*origin, 0, 0))
        gaps = np.abs(found.regions.geometry[:, column.LEFT : column.HEIGHT + 1] - box)
        geometry = found.regions.geometry[gaps.sum(axis=1).argmin()]
        pixels, square = found.picture.pixels, geometry[: column.SIDE + 1].copy()
        backdrop = geometry[column.BACKDROP : column.BACKDROP + 3].copy()
        whole = plain.box[2:] == pixels.shape[1::-1] and found.outlines[0][0] is None
        if whole and self._cropped:
            pixels = cv2.resize(pixels, (_CROPPED_SIDE,) * 2, interpolation=cv2.INTER_AREA)
            pixels, middle = np.atleast_3d(pixels), (_CROPPED_SIDE - 1) / 2
            square[:] = middle, middle, _CROPPED_SIDE
        setting = Setting(
            backdrop, cluttered=False, movable=not (whole and self._cropped), occluded=True
        )
        cut_out, corner = _cut_out(pixels, None if whole else plain, origin, backdrop)
        square[:2] -= corner
        rows = self._proposer.for_square(cut_out, square, _REACH * setting.movable)
        rows[:, [X, Y]] += corner
        picture = Pyramid(pixels)
        self._album.fit(picture, rows, MIDDLE, setting, (3, 2.5, 2, 1.5, 1.2, 1))
        rows = self._finished(picture, rows, setting)
        match = self._match(picture, rows, setting, found.picture, request, geometry)
        # With next to nothing hidden, the plain judgement stands: it sees finer differences.
        clear = match.visible > (0.9 if plain.object or plain.status == "ambiguous" else 0.97)
        return plain if clear or (plain.object and not match.object) else match

    def search(self, frame: Picture, request: Request) -> list[Match]:
        """The learned objects in a picture that has no usable backdrop, largest first."""
        if self._album.gallery.coarse[:, -1].min() == 255:
            raise OptionError(
                "A search needs the objects' outlines, and this model was learned from cropped "
                "pictures. Learn it without cropped, or with masks."
            )
        assert request.scales is not None
        picture = Pyramid(frame.pixels)
        setting = Setting(np.zeros(3), cluttered=True, movable=True, occluded=request.occlusion)
        rows = self._proposer.for_frame(
            picture, frame.pixels.shape, request.scales, halves=request.occlusion
        )
        if len(rows):
            self._album.fit(picture, rows, MIDDLE, setting, (6, 3, 2, 1.5, 1.2, 1))
        part, limit, _ = _standard(setting)
        rows = rows[rows[:, part] < 1.5 * limit * request.tolerance**2]
        matches, taken = [], rows[:0]
        while len(rows):
            near = _overlapping(rows, rows[rows[:, part].argmin()], 0.2)
            best, rows = self._finished(picture, rows[near], setting)[0], rows[~near]
            if self._strangeness(best, setting) > request.tolerance:
                continue
            if not _overlapping(taken, best, 0.3).any():
                # The sweep kept one view of each object at each place, so look for rivals again.
                rivals = self._proposer.for_square(picture, best[[X, Y, SIDE]], 0)
                self._album.fit(picture, rivals, MIDDLE, setting, (3, 2, 1.2, 1))
                rivals = np.vstack([best, self._finished(picture, rivals, setting)])
                matches.append(
                    self._match(picture, self._distinct(rivals, setting), setting, frame, request)
                )
                taken = np.vstack([taken, best])
        matches = [match for match in matches if match.status != "unknown"]
        return sorted(matches, key=lambda match: -match.box[2] * match.box[3])

    def _finished(self, picture: Pyramid, rows: np.ndarray, setting: Setting) -> np.ndarray:
        """The best overlays that are different answers, fitted at full size, best first."""
        rows = self._distinct(rows, setting)
        owners = self._album.owners[rows[:, VIEW].astype(int)]
        rows = rows[first_of_each(owners, 4)][:_RIVALS]
        self._album.fit(picture, rows, FINE, setting, (1.5, 1.2, 1, 1))
        return self._distinct(rows, setting)

    def _distinct(self, rows: np.ndarray, setting: Setting) -> np.ndarray:
        rows = rows[np.argsort(_distances(rows, setting), kind="stable")]
        views = rows[:, VIEW].astype(int)
        owners, places = self._album.owners[views], self._album.places[views]
        kept = np.ones(len(rows), bool)
        for i in range(len(rows)):
            if kept[i]:
                same = owners[i + 1 :] == owners[i]
                for k, axis in enumerate(self._album.appearances[owners[i]].manifold.axes):
                    gaps = difference(places[i + 1 :, k], places[i, k], axis.period)
                    same &= np.abs(gaps) < chart.far_along(axis)
                kept[i + 1 :] &= ~same
        return rows[kept]

    def _strangeness(self, row: np.ndarray, setting: Setting) -> float:
        part, limit, _ = _standard(setting)
        own = self._album.expected(int(row[VIEW]))
        return sqrt(row[part] / (limit * own**0.33 * (row[TEXTURE] / 0.3) ** 0.25))

    def _fit(self, row: np.ndarray, setting: Setting) -> Fit:
        """An overlay in the judge's terms."""
        owner, place = self._album.owners[int(row[VIEW])], self._album.place(row)
        appearance, fit = self._album.appearances[owner], np.zeros(_STRANGENESS + 1)
        fit[chart.DISTANCE] = _distances(row, setting)
        fit[APPEARANCE], fit[_STRANGENESS] = owner, self._strangeness(row, setting)
        # In steps between views: a little for mixing them, and more the less they differ.
        width = 0.06 + _standard(setting).looseness * sqrt(row[HALF]) / (row[FIRMNESS] + 1e-3)
        gaps = np.zeros(len(appearance.places))
        for i, axis in enumerate(appearance.manifold.axes):
            within = place[i] if axis.loop else np.clip(place[i], axis.low, axis.high)
            # A mixture reaches only a little way past its last view.
            fit[chart.PLACE + i], fit[chart.OVERRUN + i] = within, 4 * abs(place[i] - within)
            step = self._album.steps[owner, i]
            fit[chart.LOOSENESS + i] = step * width
            gaps += np.abs(difference(appearance.places[:, i], within, axis.period)) / step
        fit[chart.SAMPLE] = gaps.argmin()
        return fit.tolist()

    def _match(
        self,
        picture: Pyramid,
        rows: np.ndarray,
        setting: Setting,
        frame: Picture,
        request: Request,
        region: np.ndarray | None = None,
    ) -> Match:
        """The match of the first overlay, with the others as its rivals."""
        fits, best = [self._fit(row, setting) for row in rows], rows[0]
        work = self._album.fit(picture, rows[:1].copy(), FINE, setting, (1,))
        hidden = work.expected[-1] * (1 - work.visible) * setting.occluded
        planes = np.dstack([each.reshape(FINE, FINE) for each in (work.expected[-1], hidden)])
        matte, left, top, geometry = _placed(planes, best, frame, movable=setting.movable)
        if region is not None:  # an outline that was measured says best what the frame cuts
            edges = slice(column.CONTACT, column.CONTACT + 4)
            geometry[edges] = np.minimum(geometry[edges], region[edges])
        geometry[[column.FRAME_HEIGHT, column.FRAME_WIDTH]], row = frame.shape, geometry.tolist()
        place = place_of(row, (matte, left, top), frame, request)
        match = self._sizes.judged(
            fits,
            geometry.tolist(),
            lambda kept: self._judge.verdict(kept, row, place, request.tolerance),
            lambda _: [],
            fixed=self._fixed,
        )
        match.visible = float(best[VISIBLE]) if setting.occluded else 1.0
        return match


def _distances(rows: np.ndarray, setting: Setting) -> np.ndarray:
    """What overlays are ranked by."""
    return np.sqrt(rows[..., HALF if setting.occluded else WHOLE]) / 4


def _overlapping(rows: np.ndarray, row: np.ndarray, share: float) -> np.ndarray:
    """Which overlays have their centres within a share of the larger side from this one's."""
    gaps = np.hypot(rows[:, X] - row[X], rows[:, Y] - row[Y])
    return gaps < share * np.maximum(rows[:, SIDE], row[SIDE])


def _cut_out(
    pixels: np.ndarray, match: Match | None, origin: np.ndarray, backdrop: np.ndarray
) -> tuple[Pyramid, np.ndarray]:
    """A match's region, premultiplied and with its matte, and where its corner lies."""
    if match is None:
        return Pyramid(np.dstack([pixels, np.full_like(pixels[:, :, 0], 255)])), np.zeros(2)
    _, matte, left, top = match._outline
    assert matte is not None
    (left, top), (height, width, _) = np.subtract((left, top), origin), matte.shape
    behind = backdrop[: pixels.shape[2]].astype(np.float32) * (1 - matte / np.float32(255))
    layers = np.dstack([pixels[top : top + height, left : left + width] - behind, matte])
    room = 2 + max(height, width) // 8
    padded = np.pad(layers.clip(0, 255).astype(np.uint8), [(room, room), (room, room), (0, 0)])
    return Pyramid(padded), np.array([left - room, top - room])


def _placed(
    planes: np.ndarray, row: np.ndarray, frame: Picture, *, movable: bool
) -> tuple[np.ndarray, int, int, np.ndarray]:
    """An overlay's planes at the picture's own size, their left and top, and their geometry."""
    height, width, _ = frame.pixels.shape
    geometry = column.whole(frame.pixels.shape)[0].copy()
    planes = (255 * planes).astype(np.uint8)
    if not movable:
        return cv2.resize(planes, (width, height)), 0, 0, geometry
    centre, step = row[[X, Y]], row[SIDE] / FINE
    ends = np.clip([centre - row[SIDE] / 2, centre + row[SIDE] / 2], 0, (width - 1, height - 1))
    (left, top), (right, bottom) = ends.astype(int).tolist()
    warp = np.column_stack([step * np.eye(2), centre - (left, top) - step * (FINE - 1) / 2])
    matte = cv2.warpAffine(planes, warp, (right - left + 1, bottom - top + 1))
    column.measure(np.ascontiguousarray(matte[:, :, :1]), left, top, True, geometry)
    geometry[[column.X, column.Y, column.SIDE]] = row[[X, Y, SIDE]]
    return matte, left, top, geometry
