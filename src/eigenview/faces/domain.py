"""The domain of faces: how a model of people reads, learns, answers and is saved."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated

import msgspec
import numpy as np

from eigenview.core.errors import ImageError, OptionError, SourceError, listed
from eigenview.faces.features import EDGES, faces
from eigenview.faces.finder import FaceFinder
from eigenview.faces.pipeline import face_pipeline
from eigenview.faces.space import FaceSpace
from eigenview.faces.whitening import Whitening
from eigenview.files.video import is_film
from eigenview.imaging.features.builtin import BUILT_IN, Describe
from eigenview.imaging.segmentation.finders import Finder
from eigenview.learning.advice import Advice, by_note
from eigenview.learning.cache import Job
from eigenview.learning.cutting import Cut, Cutter
from eigenview.learning.index import Index
from eigenview.learning.intake import Listing, SourceOptions
from eigenview.learning.record import MARGIN, Record
from eigenview.model.cache_file import Number, Stored, require, restore_spaces, store_spaces
from eigenview.model.domain import Domain
from eigenview.recognition.pipeline import Pipeline
from eigenview.sources.gather import Source


class _Header(msgspec.Struct):
    threshold: Annotated[float, msgspec.Meta(gt=1e-3, lt=1e10)]
    bar: Number


class Faces(Domain[FaceSpace]):
    """People, each known by a few pictures of their face."""

    def __post_init__(self) -> None:
        super().__post_init__()
        settings = self.settings
        if not settings.faces or settings.object_dimensions or settings.rotations:
            raise OptionError(
                "A model of faces has faces=True, no object eigenspaces and no rotations."
            )
        if settings.whiten and settings.name_features != "faces":
            raise OptionError("Whitening is for the features of faces: set whiten=False.")

    def built_in_features(self) -> Mapping[str, Describe]:
        return BUILT_IN | {"faces": faces}

    def listing(self, source: Source, known: Record | None, options: SourceOptions) -> Listing:
        listing = super().listing(source, known, {**options, "numbers": "none", "span": None})
        if films := [view.where for view in listing.views if is_film(view.image)]:
            raise SourceError(f"{listed(films)}: faces are learned from pictures, not from films.")
        return listing._replace(
            views=[replace(v, parameters={}, frame=None) for v in listing.views]
        )

    def learning_finder(self) -> Finder:
        return FaceFinder(self.settings.size, MARGIN, alone=True)

    def usable(self, cuts: list[Cut], listing: Listing, cutter: Cutter) -> list[Cut]:
        kept = [cut for cut in cuts if len(cut.regions.patches)]
        skipped = listed([cut.view.where for cut in cuts if not len(cut.regions.patches)], 100)
        if not kept:
            raise ImageError(
                f"There is not just one face in {skipped}. If they are cut out, use --cropped."
            )
        if skipped:
            listing.notes.append(f"Skipped, for showing no face or several: {skipped}.")
        if lost := {cut.view.object for cut in cuts} - {cut.view.object for cut in kept}:
            listing.notes.append(f"That leaves no picture of {listed(sorted(lost), 100)}.")
        return kept

    def build(self, record: Record, job: Job) -> FaceSpace:
        return FaceSpace.learn(record, self.settings, self.extractor.for_name)

    def pipeline(self, record: Record, cache: FaceSpace) -> Pipeline:
        return face_pipeline(record, cache, self.settings, self.extractor.for_name)

    def advice(self, record: Record, cache: FaceSpace) -> Advice:
        people = dict.fromkeys(each.object for each in cache.appearances)
        notes = ((name, record.assumed.get(name, [])) for name in people)
        return Advice(errors={name: {} for name in people}, assumed=by_note(notes))

    def stored(self, cache: FaceSpace) -> Stored:
        stored = store_spaces(cache.universal, cache.appearances)
        stored.header["faces"] = msgspec.to_builtins(_Header(float(cache.threshold), cache.bar))
        stored.put("cache/faces", cache, ("direction", "relief"))
        stored.put("cache/faces", cache.whitening, Whitening._fields)
        return stored

    def restored(self, stored: Stored, record: Record, lengths: tuple[int, int]) -> FaceSpace:
        def array(name: str, *shape: int | None) -> np.ndarray:
            return stored.array(f"cache/faces/{name}", np.float32, *shape)

        settings, length = self.settings, lengths[0]
        header, full = msgspec.convert(stored.header["faces"], _Header), settings.size + 2 * MARGIN
        whitening = Whitening(array("mean", length), array("matrix", None, length))
        direction = array("direction", EDGES * (settings.name_features == "faces"))
        whitened = len(whitening.matrix) or length
        universal, people = restore_spaces(stored, record, settings, (whitened, whitened))
        require(not any(each.axes for each in people) and (len(direction) or whitened == length))
        return FaceSpace(
            universal,
            people,
            Index(universal, people, settings),
            header.threshold,
            whitening,
            direction,
            header.bar,
            array("relief", full, full),
        )
