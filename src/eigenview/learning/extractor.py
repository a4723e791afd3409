"""The features of a model's two stages: for the name, and for the pose."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple, Self

import numpy as np

from eigenview.imaging.features.builtin import Describe
from eigenview.imaging.features.plug_in import Features, PlugIn, label_of
from eigenview.imaging.regions import Regions
from eigenview.learning.settings import Settings


class Extractor(NamedTuple):
    """Turns regions into vectors of length 1."""

    for_name: Describe
    for_pose: Describe

    @classmethod
    def of(
        cls, settings: Settings, built_in: Mapping[str, Describe], own: Iterable[Features]
    ) -> Self:
        """The features that some settings name, among the built-in ones and the user's own."""
        channels = 3 if settings.colour else 1
        known = dict(built_in)
        known.update({label_of(each): PlugIn(each, channels) for each in own})
        return cls(known[settings.name_features], known[settings.pose_features])

    def vectors(self, regions: Regions) -> tuple[np.ndarray, np.ndarray]:
        """The vectors of each stage, a row for each region."""
        vectors = self.for_name(regions)
        return vectors, vectors if self.for_pose is self.for_name else self.for_pose(regions)
