"""The pipeline of faces: the same search and judge, behind a line-up and a whitening."""

from eigenview.faces.finder import FaceFinder
from eigenview.faces.line_up import lined_up
from eigenview.faces.space import FaceSpace
from eigenview.imaging.features.builtin import Describe
from eigenview.imaging.regions import Regions
from eigenview.imaging.scene import Picture
from eigenview.imaging.segmentation.finders import Found, WholeImage
from eigenview.learning.record import MARGIN, Record
from eigenview.learning.settings import Settings
from eigenview.recognition.entry import entries_of
from eigenview.recognition.judge import Judge, StrangerOdds
from eigenview.recognition.matching import Matcher
from eigenview.recognition.observation import Description, Fit, Objection
from eigenview.recognition.pipeline import Pipeline
from eigenview.recognition.reading import Reader

# Two pictures of one face are nearly as far apart as two faces, so small leads count. These were
# chosen with all of ORL in view.
_ODDS = StrangerOdds(power=30, even_at=1.05)
_NOISE_SHARE, _LEAST_NOISE = 0.06, 1e-4  # of a squared distance, what could go to another person
_NOT_A_FACE = Objection("not_a_face", confidence=0.0, reason="not_a_face")


def face_pipeline(
    record: Record, space: FaceSpace, settings: Settings, features: Describe
) -> Pipeline:
    """Compose the parts that name faces."""
    finder = FaceFinder(settings.size, MARGIN)
    reaches = [record.cell.factors("plain", each.object).reach for each in space.appearances]

    def find(picture: Picture) -> Found:
        found = finder(picture)
        return found.but(regions=lined_up(found.regions, space.relief, MARGIN).trimmed(MARGIN))

    def describe(regions: Regions) -> Description:
        vectors = space.whitening(plain := features(regions))
        objections = [None if is_face else _NOT_A_FACE for is_face in space.are_faces(plain)]
        return Description(vectors, vectors, objections)

    def calibrate(row: int, person: int, picture: int, distance: float, *_: object) -> Fit:
        variance = _NOISE_SHARE * distance**2 + _LEAST_NOISE
        normalised = distance / (reaches[person] * space.threshold)
        return Fit(person, picture, distance, normalised, variance, variance, (), (), ())

    return Pipeline(
        find=Reader(record, {False: find, True: WholeImage(settings.size)}),
        describe=describe,
        match=Matcher(space.index, calibrate, rerank=settings.rerank),
        judge=Judge(entries_of(space.appearances), record.regions.geometry, _ODDS),
    )
