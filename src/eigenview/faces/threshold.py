"""Where strangers begin: the distance within which a face is given a name."""

import numpy as np

from eigenview.faces.whitening import Whitening, are_few, compared
from eigenview.learning.settings import Settings

_FOLDS = 5
_MOST_TRIED = 600

# These were chosen with all of ORL in view.
_STRANGERS_LET_IN = 0.03  # of those who were left out
_USUAL_THRESHOLD = 0.25  # strangers seldom come nearer, with features that are not listed below
_USUAL_THRESHOLDS = {"faces": 0.68, "pixels": 0.15}  # unwhitened; the first is from Yale B
_REACH = 1.4  # times the distance of a person's own pictures, when they are left out

# These were fitted so that under 4% of strangers pass, for 1 to 11 people of 1, 3 and 5 pictures:
# every second person of ORL, Yale and Yale B, the three of Pointing'04, and drawn faces. The
# cap and its room were then lowered by 0.01, for a margin on all of Yale B's frontal lights.
_FEW_TRIALS = 0.3  # over the root of their number: how much nearer an untried stranger may come
_USUAL_WHITENED = 0.96  # even strangers who share a studio with those learned seldom come nearer
_FEW_VIEWS_ROOM = 0.12  # over the number of views: the share by which few of them widen that
_MIRROR_GAIN, _MIRROR_POWER = 1.3, 1.4
# The same for a face space, over the root of the number of people. Fitted on draws from
# all of ORL and Yale B, for half of either has too few people.
_FEW_PEOPLE, _FEW_PEOPLE_UNWHITENED = 0.21, 0.55
# Not fitted: a little under what whitening usually makes of a face's distance from its mirror.
_WHITENED = 1.25


def usual_threshold(settings: Settings) -> float:
    """The distance that strangers seldom come within, for these features."""
    if settings.whiten:
        return _USUAL_WHITENED
    return _USUAL_THRESHOLDS.get(settings.name_features, _USUAL_THRESHOLD)


def stranger_threshold(samples: np.ndarray, people: np.ndarray, settings: Settings) -> float:
    """Leave people out, learn without them, and see how near they come.

    ``samples`` has shape (copies, views, length), and ``people`` a number for each view.
    """
    threshold = np.inf
    if strangers := _left_out(samples, people, settings, people % _FOLDS):
        trust = 1 - _FEW_TRIALS / len(strangers) ** 0.5
        threshold = trust * float(np.quantile(strangers, _STRANGERS_LET_IN))
    if not are_few(people, settings):
        # A person's pictures come near together or not at all, so it is people that count.
        doubt = _FEW_PEOPLE if settings.whiten else _FEW_PEOPLE_UNWHITENED
        return threshold * (1 - doubt / (int(people.max()) + 1) ** 0.5)
    # So few people say little of strangers, but their own pictures show how far a face moves.
    thirds = np.where(np.bincount(people)[people] > 3, np.arange(len(people)) % 3, -1)
    own = _left_out(samples, people, settings, thirds)
    cap = usual_threshold(settings) * (1 + _FEW_VIEWS_ROOM / len(people))
    return min(threshold, cap, _REACH * float(np.quantile(own, 0.9)) if own else np.inf)


def mirror_threshold(
    features: np.ndarray, mirrored: np.ndarray, whitening: Whitening, vectors: np.ndarray
) -> float:
    """The same from the learned faces' mirror images, which even one picture has.

    A mirror image is a made stranger. It shares the camera, the framing and all that faces have
    in common, while the marks that tell people apart lie on its other side.
    """
    some = slice(None, None, 1 + len(features) // _MOST_TRIED)
    nearest = np.median(_nearest(whitening(mirrored[some]), vectors))
    # If mirror images were learned too, only the plain features still tell them apart.
    plain = np.median(np.linalg.norm(features - mirrored, axis=1))
    return float(_MIRROR_GAIN * max(nearest, _WHITENED * plain) ** _MIRROR_POWER)


def _left_out(
    samples: np.ndarray, people: np.ndarray, settings: Settings, folds: np.ndarray
) -> list[float]:
    """The distances of each fold's views from a model of the other views."""
    distances, few = [], are_few(people, settings)
    for out in (folds == fold for fold in range(folds.max() + 1)):
        if out.any() and not out.all():
            whitening, vectors = compared(samples[:, ~out], people[~out], settings, few=few)
            tried = whitening(samples[0, out][:: 1 + out.sum() // _MOST_TRIED])
            distances += _nearest(tried, vectors).tolist()
    return distances


def _nearest(tried: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.maximum(2 - 2 * (tried @ vectors.T).max(axis=1), 0))
