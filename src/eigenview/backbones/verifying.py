"""The stage in which the network names and checks. The pose stays the manifolds'."""

from collections.abc import Sequence

from eigenview.backbones.bank import TokenBank
from eigenview.backbones.network import Backbone
from eigenview.backbones.tokens import Comparison, described
from eigenview.backbones.vouching import Voucher
from eigenview.backbones.windows import Framing
from eigenview.imaging.segmentation.finders import Found
from eigenview.imaging.segmentation.plain import has_plain_backdrop
from eigenview.learning.adjustments import Cell
from eigenview.learning.cache import Cache
from eigenview.learning.settings import Settings
from eigenview.recognition.entry import entries_of
from eigenview.recognition.observation import Fit, Objection, Observation
from eigenview.recognition.pipeline import Aligner, Pipeline

_PROPOSED = 4  # appearances that the network adds to the candidates
_MOST_TURNED = 3  # candidates of a model with rotations, each of which needs its own window
_LOOK_ALIKE = Objection("ambiguous", 0.5, "look_alike")

# These were fitted on the odd objects of COIL-100, the cars and the second shoots.
_CLOSE, _RIVAL = 0.8, 1.5  # a fit is left alone within this share of its threshold, if no other
# object comes within so many times its distance
_GRADIENT_POWER = 0.3  # the name goes by the network's distance times the gradients' to this power
_RULED_OUT = 1.5  # times the best distance; the network rules out an object that is further
_REFUSED = 0.9  # of the made strangers' distance; beyond this, no fit is good enough
_MOST_WIDENING = 2.0  # of the error bars of a fit that only the network vouches for


class Verifier:
    """An aligner that runs a model's other ``aligners``, and then asks the network."""

    def __init__(
        self,
        aligners: Sequence[Aligner],
        backbone: Backbone,
        cache: Cache,
        bank: TokenBank,
        cell: Cell,
        settings: Settings,
    ) -> None:
        self._aligners, self._backbone, self._bank = aligners, backbone, bank
        self._framing, self._rotations = Framing(settings, backbone.size), settings.rotations
        self._voucher = Voucher(cache, flat=settings.rotations)
        self._entries, self._cell = entries_of(cache.appearances), cell
        self._dense = [each.is_dense for each in cache.structures]

    def __call__(
        self, pipeline: Pipeline, found: Found, which: int, plain: Observation
    ) -> Observation:
        """The aligned observation, with the name and the distance that both stages support."""
        aligned = self._aligned(pipeline, found, which, plain)
        if plain.description is None or self._is_settled(aligned) or not _is_outlined(found, plain):
            return aligned
        seen, former = self._compared(found, plain, aligned), aligned.fits[0].appearance
        fits = {i: pipeline.match.to(i, plain.description, plain.row) for i in seen}
        best = min(seen, key=lambda i: seen[i].distance * fits[i].distance ** _GRADIENT_POWER)
        ruled_out = {i for i in seen if seen[i].distance > _RULED_OUT * seen[best].distance}
        if best != former and (former in ruled_out or aligned.normalised_distance > 1):
            other = self._aligned(pipeline, found, which, plain.but(fits=[fits[best]]))
            if other.fits[0].appearance == best:
                disputed = former not in ruled_out and not self._same_object(former, best)
                aligned = other.but(objection=_LOOK_ALIKE) if disputed else other
        first, *rivals = aligned.fits
        kept = [fit for fit in rivals if fit.appearance not in ruled_out - {first.appearance}]
        return self._checked(found, which, aligned.but(fits=[first, *kept]), seen[first.appearance])

    def _aligned(
        self, pipeline: Pipeline, found: Found, which: int, observation: Observation
    ) -> Observation:
        for align in self._aligners:
            observation = align(pipeline, found, which, observation)
        return observation

    def _same_object(self, first: int, second: int) -> bool:
        return self._bank.objects[first] == self._bank.objects[second]

    def _is_settled(self, observation: Observation) -> bool:
        best, *others = observation.fits
        return observation.normalised_distance <= _CLOSE and all(
            self._same_object(fit.appearance, best.appearance)
            for fit in others
            if fit.distance < _RIVAL * best.distance
        )

    def _compared(
        self, found: Found, plain: Observation, aligned: Observation
    ) -> dict[int, Comparison]:
        """The region against each candidate: those that were fitted, and the network's own."""
        fits: dict[int, Fit] = {}
        for fit in (*aligned.fits, *plain.fits):
            fits.setdefault(fit.appearance, fit)
        turns = [0.0]
        if self._rotations:
            turns = [self._entries[i].parameters(fit)["rotation"] for i, fit in fits.items()]
        windows = [
            self._framing.of_region(found.picture, aligned, turn) for turn in turns[:_MOST_TURNED]
        ]
        tokens = described(self._backbone, windows)
        if self._rotations:
            queries = dict(zip(fits, tokens, strict=False))
        else:
            queries = dict.fromkeys([*fits, *self._bank.proposed(tokens[0], _PROPOSED)], tokens[0])
        return {i: self._bank.stances[i].views.compare(query) for i, query in queries.items()}

    def _checked(
        self, found: Found, which: int, observation: Observation, seen: Comparison
    ) -> Observation:
        """An observation that is refused, vouched for, or left as it is."""
        first, *rivals = observation.fits
        number, before = first.appearance, observation.normalised_distance
        made = self._bank.stances[number].made
        reach = self._cell.factors("plain", self._bank.objects[number]).reach
        after, doubt = max(before, seen.distance / (_REFUSED * made * reach)), observation.doubt
        if before > 1:
            vouched = self._voucher(number, found.regions.patches[which], seen, made)
            excess = max(vouched.excess, seen.distance / self._bank.ceiling(number)) / reach
            if excess < before:
                after, widening = excess, min(before, _MOST_WIDENING)
                first = first.but(half_widths=[widening * each for each in first.half_widths])
                unaligned = observation.description is not None and self._dense[number]
                if self._entries[number].axes and (unaligned or not vouched.measured):
                    doubt = doubt or "pose_unsure"
        first = first.but(normalised_distance=after * observation.leniency)
        return observation.but(fits=[first, *rivals], doubt=doubt)


def _is_outlined(found: Found, plain: Observation) -> bool:
    """Whether a region is an object as the picture shows it, and no overlay or piece of a room."""
    if plain.fitting != "plain" or not plain.geometry.area:
        return False
    return plain.outline.matte is None or has_plain_backdrop(found.picture)
