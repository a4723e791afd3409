"""Recognition of faces: the same search and judge, behind a line-up and a whitening."""

from eigenview.core.chart import DISTANCE
from eigenview.imaging.features import FEATURES
from eigenview.imaging.finders import Found
from eigenview.imaging.regions import Regions, joined
from eigenview.model.judge import Fit, Judge
from eigenview.model.match import Match
from eigenview.model.recogniser import Recogniser
from eigenview.model.record import MARGIN
from eigenview.model.request import Request


class _FaceJudge(Judge):
    """Two pictures of one face are nearly as far apart as two faces, so small leads count."""

    stranger_power, even_odds = 30, 1.05

    def _chance(self, best: Fit, *, same: bool) -> float:
        return 0.06 * best[DISTANCE] ** 2 + 1e-4


class FaceRecogniser(Recogniser):
    """The working parts of a model of faces."""

    judge_type = _FaceJudge

    def normalised(self, regions: Regions) -> Regions:
        """Faces that were found with a margin, lined up within it."""
        if regions.patches.shape[-1] == self._settings.size:
            return regions
        from eigenview.imaging.face_finder import lined_up

        assert self._cache.face_space is not None
        return lined_up(regions, self._cache.face_space.relief, MARGIN).trimmed(MARGIN)

    def identify(self, pictures: list[Found], request: Request) -> list[list[Match]]:
        """The matches in each picture."""
        space = self._cache.face_space
        assert space is not None
        regions = self.normalised(joined([each.regions for each in pictures]))
        features = FEATURES[self._settings.name_features](regions)
        vectors = space.whitening(features)
        fits, geometry = self._fits(vectors, vectors), regions.geometry.tolist()
        faces, answers, start = iter(space.are_faces(features, self._cache.universal)), [], 0
        for found in pictures:
            stop = start + len(found.outlines)
            answers.append(self._matches(found, fits[start:stop], geometry[start:stop], request))
            for match in answers[-1]:
                if not next(faces):
                    match.status, match.object, match.confidence = "not_a_face", None, 0.0
            start = stop
        return answers
