"""The domain of rigid objects: how their model reads, learns, answers and is saved."""

from collections.abc import Mapping
from functools import partial

from eigenview.cell.parts import in_cell
from eigenview.cell.sizes import twins_of
from eigenview.clutter.parts import Clutter
from eigenview.core.errors import OptionError
from eigenview.faces.features import faces
from eigenview.imaging.features.builtin import BUILT_IN, Describe
from eigenview.imaging.regions import Regions
from eigenview.imaging.segmentation.finders import Finder, OnBackdrop, WholeImage
from eigenview.inspection.inspector import Inspector
from eigenview.learning.advice import Advice
from eigenview.learning.cache import Cache, Job
from eigenview.learning.cutting import Cut, Cutter
from eigenview.learning.extractor import Extractor
from eigenview.learning.intake import Listing, without_blanks
from eigenview.learning.record import MARGIN, Record
from eigenview.model import cache_file
from eigenview.model.cache_file import Stored
from eigenview.model.domain import Domain
from eigenview.recognition.aligning import SecondShoot
from eigenview.recognition.arcs import arc_checks
from eigenview.recognition.entry import entries_of
from eigenview.recognition.judge import RIGID_ODDS, Judge
from eigenview.recognition.label_doubts import label_doubts
from eigenview.recognition.matching import Matcher, calibrated
from eigenview.recognition.observation import Description
from eigenview.recognition.off_centre import off_centre
from eigenview.recognition.pipeline import Pipeline
from eigenview.recognition.reading import Reader
from eigenview.recognition.second_look import SecondLook, without_backdrop


class RigidObjects(Domain[Cache]):
    """Things that look the same whenever they are seen from the same side, in the same light."""

    offers = frozenset({"search", "occlusion", "inspect", "calibrate"})

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.settings.whiten:
            raise OptionError("Whitening is for models of faces: set whiten=False.")

    def pipeline(self, record: Record, cache: Cache, slack: float = 0.0) -> Pipeline:
        settings, geometry = self.settings, record.regions.geometry
        entries, clutter = entries_of(cache.appearances), Clutter(record, cache, settings, slack)
        calibrate, aligners = calibrated(cache, record.cell), []
        second_look = SecondLook(geometry["backdrop"], platter=settings.platter)
        if settings.aligns:
            aligners.append(SecondShoot(cache, record.cell, calibrate, flat=settings.rotations))
        refiners = label_doubts(record)
        if settings.align and not record.cell.camera:
            refiners += off_centre(cache.appearances)
        plain = Pipeline(
            find=Reader(record, {False: self._on_backdrop(0), True: WholeImage(settings.size)}),
            describe=partial(_described, self.extractor),
            match=Matcher(cache.index, calibrate, rerank=settings.rerank),
            aligners=aligners,
            checks=arc_checks(cache) if settings.align else [],
            judge=Judge(entries, geometry, RIGID_ODDS),
            retries=[second_look, clutter.apart, clutter.retry, without_backdrop],
            search=clutter.search,
            inspect=Inspector(record, cache, settings),
            refiners=refiners,
        )
        return in_cell(plain, record, cache, entries, settings)

    def built_in_features(self) -> Mapping[str, Describe]:
        return BUILT_IN | {"faces": faces}

    def learning_finder(self) -> Finder:
        return self._on_backdrop(MARGIN)

    def _on_backdrop(self, margin: int) -> Finder:
        settings = self.settings
        by_moments = settings.crop == "moments"
        return OnBackdrop(
            settings.size, margin, by_moments, settings.soft, settings.threshold or 0.0
        )

    def usable(self, cuts: list[Cut], listing: Listing, cutter: Cutter) -> list[Cut]:
        return without_blanks(cuts, cutter.assumed)

    def build(self, record: Record, job: Job) -> Cache:
        return Cache.build(self._with_symmetries(record), self.settings, self.extractor, job)

    def updated(self, cache: Cache, record: Record, changed: Mapping[str, int], job: Job) -> Cache:
        record = self._with_symmetries(record)
        return cache.updated(record, changed, self.settings, self.extractor, job)

    def _with_symmetries(self, record: Record) -> Record:
        if not (self.settings.fixed and (self.settings.rotations or "rotation" in record.periods)):
            return record
        from eigenview.inspection.symmetries import with_symmetries  # it loads OpenCV

        return with_symmetries(record, self.settings)

    def advice(self, record: Record, cache: Cache) -> Advice:
        return Advice.of(record, cache, twins_of(cache))

    def stored(self, cache: Cache) -> Stored:
        return cache_file.store(cache)

    def restored(self, stored: Stored, record: Record, lengths: tuple[int, int]) -> Cache:
        return cache_file.restore(stored, record, self.settings, lengths)


def _described(extractor: Extractor, regions: Regions) -> Description:
    return Description(*extractor.vectors(regions))
