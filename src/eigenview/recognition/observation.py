"""What the stages of the pipeline hand on, up to the decision."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eigenview.core.records import Value
from eigenview.imaging.regions import Geometry, Outline
from eigenview.learning.adjustments import Fitting
from eigenview.recognition.findings import Findings
from eigenview.recognition.match import Status
from eigenview.recognition.reasons import Reason


class Objection(NamedTuple):
    """A reason not to name a region, however well it fits."""

    status: Status  # the best that it may then have
    confidence: float  # the same
    reason: Reason


class Description(Value, frozen=True):
    """Some regions as vectors of length 1, a row each."""

    for_name: np.ndarray
    for_pose: np.ndarray
    objections: Sequence[Objection | None] | None = None  # that the features alone raise


class Fit(Value, frozen=True):
    """One way to explain a region: as one appearance, at one place of its manifold.

    Every way of fitting gives these with the same meaning. Each sequence has a value for each axis
    that varies, and may go on with zeros.
    """

    appearance: int
    sample: int  # the manifold's sample by that place
    distance: float
    normalised_distance: float  # over the threshold for "unknown"
    name_variance: float  # how much of the squared distance noise could give to another object,
    pose_variance: float  # and to another pose of this one
    place: Sequence[float]
    overrun: Sequence[float]  # how far past an open end the place would go
    half_widths: Sequence[float]  # of 90% intervals


class Observation(Value, frozen=True):
    """One region, with all that the decision on it rests on.

    Attributes:
        geometry: Where it is, in the whole frame and not only in a region of interest.
        outline: The same.
        shape: The height and width of that frame.
        fits: The best first, and then its rivals.
        description: What the fits were found from, if they came from vectors,
        row: and the region's row in that.
        objection: Why it must not be named.
        cause: Why it is unknown, should it be, if more is known than that it is too far.
        doubt: Why its pose must not be acted on, however well it fits.
        visible: The share of the object that is in view.
        misfit: If a view was laid over the picture, how far off that is, over its own threshold.
        leniency: Multiplies the distance to expect, where aligning could not undo all of a change.
        scale_doubt: Adds to the error to expect in the logarithm of its size, likewise.
        unwarp: If aligning warped it, the 2 x 2 map from its square's axes back to the frame's.
        fitting: How the fits were found, which says whose tuning they have.
        findings: What inspection found, once it has looked.
    """

    geometry: Geometry
    outline: Outline
    shape: tuple[int, int]
    fits: list[Fit]
    description: Description | None = None
    row: int = 0
    objection: Objection | None = None
    cause: Reason | None = None
    doubt: Reason | None = None
    visible: float = 1.0
    misfit: float = 0.0
    leniency: float = 1.0
    scale_doubt: float = 0.0
    unwarp: np.ndarray | None = None
    fitting: Fitting = "plain"
    findings: Findings | None = None

    @property
    def normalised_distance(self) -> float:
        """Of its best fit, or its misfit if that is worse."""
        distance = self.fits[0].normalised_distance / self.leniency
        return distance if distance > self.misfit else self.misfit

    def moved(self, dx: int, dy: int) -> Observation:
        """The same, in a picture whose origin lies so much further left and up."""
        return self.but(geometry=self.geometry.moved(dx, dy), outline=self.outline.moved(dx, dy))
