"""Recognition in a robot cell: where size counts, a zero is set, or the camera is calibrated."""

from cmath import rect
from math import hypot, radians

import numpy as np

from eigenview.core.chart import DISTANCE
from eigenview.core.errors import ImageError
from eigenview.files.images import Image
from eigenview.files.images import describe as named
from eigenview.imaging.finders import Found
from eigenview.imaging.regions import Regions, joined
from eigenview.model.appearance import describe
from eigenview.model.cache import Cache
from eigenview.model.index import APPEARANCE
from eigenview.model.judge import Fit
from eigenview.model.match import Match
from eigenview.model.recogniser import Recogniser
from eigenview.model.record import Record
from eigenview.model.request import Request, place_of
from eigenview.model.settings import Settings
from eigenview.model.sizes import Sizes
from eigenview.model.table import Table, warped

# What a warp cannot undo, for each degree between the lines of sight: in distance, and in size.
_PER_DEGREE, _SLACK = 0.016, 0.003


class CellRecogniser(Recogniser):
    """The working parts of a model that has twins, a fixed camera or a zero."""

    def __init__(self, record: Record, cache: Cache, settings: Settings) -> None:
        super().__init__(record, cache, settings)
        camera = record.cell.camera
        self._sizes = Sizes(cache.appearances, cache.calibration, self._judge)
        self._table = Table(camera, record, cache.appearances) if camera else None
        self._zeros = {zero[:2]: zero for zero in record.cell.zeros}
        self._numbers = {(a.object, a.stance): i for i, a in enumerate(cache.appearances)}

    def find(self, image: Image, request: Request) -> Found:
        """The regions of one picture, which must be by the calibrated camera."""
        found = super().find(image, request)
        if self._table and found.picture.shape[::-1] != self._table.camera.frame:
            (height, width), (across, down) = found.picture.shape, self._table.camera.frame
            raise ImageError(
                f"{named(image)} is {width} x {height}, but the camera was calibrated at "
                f"{across} x {down}. Calibrate it again."
            )
        return found

    def identify(self, pictures: list[Found], request: Request) -> list[list[Match]]:
        """The matches in each picture, in the cell's own terms."""
        answers = super().identify(pictures, request)
        for matches in answers:
            for match in matches:
                self._restate(match)
        return answers

    def _match(
        self, found: Found, which: int, fits: list[Fit], geometry: list[float], request: Request
    ) -> Match:
        place = place_of(geometry, found.outlines[which], found.picture, request)
        if self._table is None or found.outlines[which][0] is None:
            return self._sized(found.regions.take([which]), fits, place, request)
        first = self._judge.verdict(fits, geometry, place, request.tolerance)
        warps = self._table.warps(int(self._judge.best(fits)[APPEARANCE]), first.position)
        size, by_moments = self._settings.size, self._settings.crop == "moments"
        tries = [warped(found, which, warp, size, by_moments=by_moments) for warp in warps]
        all_fits = self._fit(joined([regions for regions, _ in tries]))
        best = int(np.argmin([self._strangeness(each) for each in all_fits]))
        (regions, back), (box, _, outline) = tries[best], place
        place = box, tuple(regions.geometry[0, :2].tolist()), outline
        # Seen from another height, it cannot fit as well; but it must fit better than strangers do.
        fit = self._judge.best(all_fits[best])
        limit = fit[DISTANCE] / self._judge.strangeness(fit)
        swing = self._table.swing(int(fit[APPEARANCE]), first.position)
        widened = min(hypot(limit, _PER_DEGREE * swing), self._cache.calibration.ceiling)
        match = self._sized(
            regions, all_fits[best], place, request, max(widened / limit, 1), _SLACK * swing
        )
        x, y = (back @ (*match.position, 1) + (request.scene.roi or (0, 0))[:2]).tolist()
        match.position = x, y
        return match

    def _sized(
        self,
        region: Regions,
        fits: list[Fit],
        place: tuple,
        request: Request,
        leniency: float = 1.0,
        slack: float = 0.0,
    ) -> Match:
        geometry = region.geometry[0].tolist()
        return self._sizes.judged(
            fits,
            geometry,
            lambda kept: self._judge.verdict(kept, geometry, place, request.tolerance, leniency),
            lambda i: [self._index.fit(i, describe(region, self._settings)[1])],
            fixed=self._settings.fixed,
            slack=slack,
        )

    def _restate(self, match: Match) -> None:
        """Give a match's position and angles as the user asked for them."""
        zero = self._zeros.get((match.nearest, match.stance or ""))
        if zero and zero.axis in match.parameters:
            turned = (match.parameters[zero.axis] - zero.learned) * (zero.axis == "rotation")
            shift = complex(*zero.shift) * rect(match.scale, -radians(turned))
            match.position = match.position[0] + shift.real, match.position[1] + shift.imag
        place = self._table.camera.on_table(match.position) if self._table else None
        match.place = None if place is None else (float(place[0]), float(place[1]))
        own = match.nearest, match.parameters
        for name, parameters in (own, *(each[:2] for each in match.alternatives)):
            stance = match.stance if name == match.nearest else None
            if (number := self._numbers.get((name, stance))) is not None:
                self._restate_angles(number, parameters, place)

    def _restate_angles(
        self, number: int, values: dict[str, float], place: np.ndarray | None
    ) -> None:
        appearance = self._cache.appearances[number]
        zero = self._zeros.get((appearance.object, appearance.stance or ""))
        for axis in appearance.manifold.axes:
            if axis.name not in values:
                continue
            if self._table and place is not None and axis.name == "pose":
                values["pose"] = axis.report(values["pose"] + self._table.turn(number, place))
            if zero and zero.axis == axis.name:
                here, there = axis.unwrap(np.array([values[axis.name], zero.learned])).tolist()
                value = zero.stated + zero.direction * (here - there)
                values[axis.name] = axis.report(value) if axis.loop else value
