"""The peer for a second shoot: SIFT and RANSAC against the learned views (Lowe, 2004)."""

from typing import NamedTuple

import cv2
import numpy as np

# The least contrast of a keypoint. OpenCV's is faster, but misses much in the dark sets.
CONTRAST, OPENCV_CONTRAST = 0.02, 0.04
RATIO = 0.8
NEIGHBOURS = 8
CANDIDATES = 5  # the views with the most votes are verified
LEAST_INLIERS = 6
TOLERANCE = 3.0  # pixels of the learned view
MOST_STRETCH = 2.0  # an affine map that stretches one way by more has collapsed the points


class Keypoints(NamedTuple):
    places: np.ndarray
    descriptors: np.ndarray

    @classmethod
    def of(cls, image, contrast):
        grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) if image.shape[2] == 3 else image
        points, descriptors = cv2.SIFT_create(contrastThreshold=contrast).detectAndCompute(
            grey, None
        )
        if not points:
            return cls(np.empty((0, 2), np.float32), np.empty((0, 128), np.float32))
        return cls(cv2.KeyPoint_convert(points), descriptors)


class View(NamedTuple):
    """A learned view. One without a pose is of a flat part, or of an object with no axis."""

    keypoints: Keypoints
    object: str
    pose: float | None


class Sift:
    """One FLANN index of every view's descriptors. They vote for views, and RANSAC checks those."""

    def __init__(self, views, contrast):
        self.views, self.contrast = views, contrast
        counts = [len(view.keypoints.places) for view in views]
        self.view_of = np.repeat(np.arange(len(views)), counts)
        self.object_of = np.unique([v.object for v in views], return_inverse=True)[1][self.view_of]
        self.descriptors = np.concatenate([view.keypoints.descriptors for view in views])
        cv2.setRNGSeed(0)
        self.index = cv2.flann_Index(self.descriptors, {"algorithm": 1, "trees": 4})

    @classmethod
    def learn(cls, split, contrast=CONTRAST):
        poses = split.parameters.get("pose", [None] * len(split.images))
        keypoints = [Keypoints.of(image, contrast) for image in split.images]
        return cls(list(map(View, keypoints, split.objects, poses, strict=True)), contrast)

    def without(self, name):
        return Sift([view for view in self.views if view.object != name], self.contrast)

    def recognize(self, image):
        """A name and an angle, or None twice.

        The angle is the best view's pose; if it has none, the turn from it in the picture's plane.
        """
        query = Keypoints.of(image, self.contrast)
        if len(query.places) < LEAST_INLIERS:
            return None, None
        checked = [(*_verified(query, view.keypoints), view) for view in self._candidates(query)]
        inliers, turn, view = max(checked, key=lambda each: each[0], default=(0, None, None))
        if inliers < LEAST_INLIERS:
            return None, None
        return view.object, turn if view.pose is None else view.pose

    def _candidates(self, query):
        count = min(NEIGHBOURS, len(self.descriptors))
        found, squares = self.index.knnSearch(query.descriptors, count, params={"checks": 32})
        # Neighbouring views repeat a feature, so the ratio is to the nearest one of another object,
        # or else to the last neighbour.
        other = self.object_of[found] != self.object_of[found[:, :1]]
        other[:, -1] = True
        rival = np.take_along_axis(squares, other.argmax(axis=1)[:, None], axis=1)
        votes = np.bincount(self.view_of[found[squares < RATIO**2 * rival]])
        return [self.views[i] for i in np.argsort(-votes, kind="stable")[:CANDIDATES] if votes[i]]


def _verified(query, view):
    """How many matches agree on one affine map, and by how much that turns the view."""
    if len(view.places) < LEAST_INLIERS:
        return 0, None
    nearest = cv2.BFMatcher().knnMatch(view.descriptors, query.descriptors, 2)
    # SIFT may describe a place twice, and many places may choose one. Each counts once.
    pairs = {
        tuple(query.places[best.trainIdx]): view.places[best.queryIdx]
        for best, second in nearest
        if best.distance < RATIO * second.distance
    }
    if len(pairs) < LEAST_INLIERS:
        return 0, None
    warp, inliers = cv2.estimateAffine2D(
        np.array(list(pairs)), np.array(list(pairs.values())), ransacReprojThreshold=TOLERANCE
    )
    if warp is None or not np.isfinite(warp).all():
        return 0, None
    (a, b), (c, d) = linear = warp[:, :2]
    most, least = np.linalg.svd(linear, compute_uv=False)
    if a * d <= b * c or most > MOST_STRETCH * least:
        return 0, None
    return int(inliers.sum()), np.degrees(np.arctan2(c - b, a + d)) % 360
