"""The network's check of what a search or an occlusion fit has found.

An overlay supplies the outline that it expects, so the gradients see little wrong with a patch of
clutter. The network sees the picture's own pixels, and tells the two well apart.
"""

from math import exp

from eigenview.backbones.bank import TokenBank
from eigenview.backbones.network import Backbone
from eigenview.backbones.tokens import described
from eigenview.backbones.windows import Framing
from eigenview.imaging.segmentation.finders import Found
from eigenview.learning.cache import Cache
from eigenview.learning.settings import Settings
from eigenview.recognition.entry import entries_of
from eigenview.recognition.judge import RIGID_ODDS
from eigenview.recognition.observation import Observation
from eigenview.recognition.pipeline import Pipeline

# These were fitted on real clutter, on the webcam's desk, room and hand, on the home rig's other
# shoot, and on strangers from COIL-100 over photographs. All of each set was in view.
SLACK = 4.0  # log odds that an overlay may lack, for the network to make up
# The network adds so many log odds for each unit by which its distance, over that of the made
# strangers, falls short of the second figure.
_LOG_ODDS, _EVEN_AT = 20.0, 1.02
# An overlay with these log odds shows that nothing changed, so what the gradients refuse stays so.
_FLAWLESS = 6.0
# Otherwise their threshold is multiplied: a little; more if something hides a part; and most where
# the region lies nearer than any stranger does.
_WHOLE, _PARTLY_HIDDEN, _VOUCHED = 1.1, 1.4, 3.0
_IN_VIEW = 0.9  # the least share of an object that counts as all of it


class OverlayCheck:
    """An aligner that joins the network's evidence to an overlay's. It leaves other regions be."""

    def __init__(
        self, backbone: Backbone, cache: Cache, bank: TokenBank, settings: Settings
    ) -> None:
        self._backbone, self._bank, self._settings = backbone, bank, settings
        self._framing = Framing(settings, backbone.size)
        self._entries = entries_of(cache.appearances)

    def __call__(
        self, pipeline: Pipeline, found: Found, which: int, observation: Observation
    ) -> Observation:
        """The observation, with its misfit and its best fit's normalised distance restated."""
        flawless = observation.misfit < exp(-_FLAWLESS / RIGID_ODDS.power)
        if observation.fitting == "plain" or self._settings.cropped or flawless:
            return observation
        best, *rivals = observation.fits
        entry, number = self._entries[best.appearance], best.appearance
        turn = entry.parameters(best)["rotation"] if self._settings.rotations else 0.0
        window = self._framing.of_region(found.picture, observation, turn)
        stance, (query,) = self._bank.stances[number], described(self._backbone, [window])
        distance = stance.views.compare(query).distance
        log_odds = _LOG_ODDS * (_EVEN_AT - distance / stance.made)

        gain = _WHOLE if observation.visible > _IN_VIEW else _PARTLY_HIDDEN
        if self._settings.fixed or log_odds < 0:
            gain = 1.0
        elif best.normalised_distance > gain and distance < self._bank.ceiling(number):
            gain = _VOUCHED
        # The network vouches for a name, but the pose still comes from a fit that was refused.
        doubt = observation.doubt
        if observation.normalised_distance > 1 and entry.axes:
            doubt = doubt or "pose_unsure"
        return observation.but(
            fits=[best.but(normalised_distance=best.normalised_distance / gain), *rivals],
            misfit=observation.misfit * exp(-log_odds / RIGID_ODDS.power),
            doubt=doubt,
        )
