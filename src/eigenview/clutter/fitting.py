"""From first guesses to a decision: fit overlays, and hand the best to the pipeline as regions."""

from functools import cached_property, partial
from math import exp, sqrt
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from eigenview.clutter.agreement import Comparison, Conditions
from eigenview.clutter.hiding import clear_of, hidden_in
from eigenview.clutter.odds import for_unseen, log_odds, scores
from eigenview.clutter.overlay import warp_of
from eigenview.clutter.proposals import Proposer, best_first
from eigenview.clutter.restoring import placed, restored
from eigenview.clutter.thumbnails import FINE, MIDDLE, grid
from eigenview.clutter.view_bank import ViewBank
from eigenview.core.axes import difference
from eigenview.imaging.registration.pyramid import Layer, Pyramid
from eigenview.imaging.scene import Picture
from eigenview.learning.adjustments import Fitting
from eigenview.learning.cache import Cache
from eigenview.learning.record import Record
from eigenview.learning.settings import Settings
from eigenview.recognition.judge import RIGID_ODDS
from eigenview.recognition.observation import Fit, Observation
from eigenview.recognition.pipeline import Pipeline

# These were chosen on the odd objects of COIL-100 over photographs, and on the real sets.
# Each step allows so many times the noise. A cropped picture has the learned light.
_LENIENCIES = {
    (MIDDLE, True): (4, 3, 2, 2, 2),
    (FINE, True): (2, 2, 2, 2, 2),
    (MIDDLE, False): (1.5, 1, 0.8, 0.8),
    (FINE, False): (0.8, 0.8, 0.8),
}
_SETTLING = (2, 2, 2)  # the same, to settle what is hidden
_FINALISTS, _JUDGED = 5, 3  # overlays at one place: fitted at full size, and made into regions
_CONTENDS = 2.0  # log odds behind the best, up to which an overlay is made into a region
_RIVAL_ODDS = 0.7  # log odds behind the best that count as one variance of noise
# What is filled in agrees with the overlay by construction, so error bars are divided by the share
# in view. Where the outline is filled in too, they are so many times wider again.
_WIDENING = 2.4


class Scene(NamedTuple):
    """A picture that views are laid over, and how."""

    picture: Picture
    pyramid: Pyramid  # of the picture or, if that is not framed, of it made square
    conditions: Conditions
    fitting: Fitting
    foreground: Layer | None = None  # 1 where the picture is not its backdrop, if that is known


class _Judged(NamedTuple):
    observation: Observation
    score: float


class Fitter:
    """Lays a model's views over pictures.

    ``slack`` is the log odds that an overlay may lack, where an aligner can make up for them.
    """

    def __init__(self, record: Record, cache: Cache, settings: Settings, slack: float) -> None:
        self.bank = ViewBank(record, cache.appearances, settings)
        self._cell, self._size, self.slack = record.cell, settings.size, slack

    @cached_property
    def proposer(self) -> Proposer:
        """What finds first guesses in a frame."""
        return Proposer(self.bank)

    def fitted(self, scene: Scene, overlays: np.ndarray, size: int = MIDDLE) -> np.ndarray:
        """Some overlays, fitted at one size, best first. In a frame, their scores are log odds."""
        if len(overlays):
            leniencies = _LENIENCIES[size, scene.conditions.framed]
            self.bank.fit(scene.pyramid, overlays, size, scene.conditions, leniencies)
            overlays["score"] = scores(overlays, scene.conditions)
        return best_first(overlays)

    def finished(self, scene: Scene, overlays: np.ndarray) -> np.ndarray:
        """The best of one place's fitted overlays that are different answers, at full size."""
        finalists = self.bank.distinct(best_first(overlays), _FINALISTS)
        return self.bank.distinct(self.fitted(scene, finalists, FINE), _FINALISTS)

    def least_score(self, scene: Scene, tolerance: float) -> float:
        """Below this, no overlay can be known."""
        reach = max(
            self._cell.factors(scene.fitting, a.object).reach for a in self.bank.appearances
        )
        return -RIGID_ODDS.power * float(np.log(tolerance * reach)) - self.slack

    def observed(self, pipeline: Pipeline, scene: Scene, overlays: np.ndarray) -> Observation:
        """The observation of one place, from its finished overlays."""
        close = overlays["score"] > overlays["score"][0] - _CONTENDS
        judged = [
            self._judged(pipeline, scene, overlays[i : i + 1].copy())
            for i in np.flatnonzero(close)[:_JUDGED]
        ]
        (winner, score), *others = sorted(judged, key=attrgetter("score"), reverse=True)
        best, rivals = winner.fits[0], list(winner.fits[1:])
        for other, theirs in others:
            if not self._same(rival := other.fits[0], best):
                lag = best.pose_variance * (score - theirs) / _RIVAL_ODDS
                rivals.append(rival.but(distance=sqrt(best.distance**2 + lag)))
        return winner.but(fits=[best, *rivals])

    def _judged(self, pipeline: Pipeline, scene: Scene, one: np.ndarray) -> _Judged:
        """One overlay as a region: described, matched and aligned like any other."""
        conditions, overlay = scene.conditions, one[0]
        work, hidden = self._settled(scene, one)
        matte = work.expected[-1]
        backdrop = self.bank.geometry["backdrop"][overlay["anchor"]]
        patches = restored(work, backdrop, self._size)
        layers = np.column_stack([matte, matte * hidden])
        found = placed(patches, layers, overlay, scene.picture, framed=conditions.framed)
        found.regions.geometry["backdrop"] = backdrop
        odds = float(log_odds(one, conditions)[0])
        if not conditions.framed:
            odds += for_unseen(work, hidden)
        observation = pipeline.observe([found])[0][0].but(
            visible=1 - float(matte @ hidden / max(matte.sum(), 1)),
            misfit=exp(-odds / RIGID_ODDS.power),
            fitting=scene.fitting,
        )
        observation = pipeline.align(found, 0, observation)
        unwarp = warp_of(overlay)[:, :2] / overlay["side"]
        if observation.unwarp is not None:
            unwarp = unwarp @ observation.unwarp
        widening = (_WIDENING if conditions.framed else 1) / max(observation.visible, 0.1)
        score = odds if conditions.framed else overlay["score"]
        return _Judged(self._tuned(observation.but(unwarp=unwarp), widening), score)

    def _settled(self, scene: Scene, one: np.ndarray) -> tuple[Comparison, np.ndarray]:
        """Find what is hidden of one overlay, and fit it again to the rest."""
        fit, (framed, occluded) = partial(self.bank.fit, scene.pyramid, one, FINE), scene.conditions
        if not occluded:
            return fit(scene.conditions, _SETTLING[:1]), np.zeros(FINE * FINE, bool)
        work = fit(scene.conditions, _SETTLING)
        foreground = (
            scene.foreground and scene.foreground.sampled(warp_of(one[0]), grid(FINE))[0] > 0.5
        )
        hidden = hidden_in(work, foreground, framed=framed)
        return fit(Conditions(framed, occluded=False), _SETTLING, clear_of(hidden)), hidden

    def _tuned(self, observation: Observation, widening: float) -> Observation:
        """With wider error bars, and the tuning of its own way of fitting for the plain one."""
        fits, reaches = [], []
        for fit in observation.fits:
            appearance = self.bank.appearances[fit.appearance]
            own, plain = (
                self._cell.factors(each, appearance.object)
                for each in (observation.fitting, "plain")
            )
            factors = [
                own.widths.get(axis.name, 1) / plain.widths.get(axis.name, 1)
                for axis in appearance.manifold.axes
            ]
            widths = [widening * a * b for a, b in zip(factors, fit.half_widths, strict=False)]
            distance = fit.normalised_distance * plain.reach / own.reach
            fits.append(fit.but(normalised_distance=distance, half_widths=widths))
            reaches.append(own.reach)
        return observation.but(fits=fits, misfit=observation.misfit / reaches[0])

    def _same(self, fit: Fit, other: Fit) -> bool:
        """Whether one fit lies within another's error bars."""
        axes = self.bank.appearances[other.appearance].manifold.axes
        return fit.appearance == other.appearance and all(
            abs(difference(fit.place[i], other.place[i], axis.period)) < other.half_widths[i]
            for i, axis in enumerate(axes)
        )
