"""Camera frames and films made from the public data sets."""

from functools import cache

import cv2
import numpy as np


def backdrop_of(image):
    """A cropped picture's own backdrop colour: the median of its border's darker half."""
    border = np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])
    levels = border.sum(axis=1)
    return np.median(border[levels <= np.median(levels)], axis=0)


@cache
def _noise():
    return np.random.default_rng(0).normal(128, 2, (1000, 640, 3)).round().astype(np.uint8)


def frame(images, random, most=2.5):
    """Pictures side by side in 640 x 480, each enlarged; with another exposure, and noise."""
    return frame_and_boxes(images, random, most)[0]


def frame_and_boxes(images, random, most=2.5, linear=((1, 0), (0, 1))):
    """The same with each picture under a 2 x 2 map, and the box that each then takes up."""
    canvas, boxes = np.empty((480, 640, 3), np.uint8), []
    canvas[:] = backdrop = backdrop_of(images[0])
    lane = 640 / len(images)
    width, height = 128 * np.abs(linear).sum(axis=1)
    corner = 128 * np.minimum(linear, 0).sum(axis=1)
    for i, image in enumerate(images):
        # The other pictures are shifted to the first one's backdrop, so that no square shows.
        image = np.clip(image + np.rint(backdrop - backdrop_of(image)), 0, 255).astype(np.uint8)
        scale = random.uniform(1, min(most, (lane - 8) / width))
        x, y = (
            i * lane + random.uniform(3, lane - width * scale - 3),
            random.uniform(3, 477 - height * scale),
        )
        place = np.column_stack([np.multiply(linear, scale), (x, y) - corner * scale])
        cv2.warpAffine(image, place, (640, 480), canvas, borderMode=cv2.BORDER_TRANSPARENT)
        boxes.append((x, y, width * scale, height * scale))
    start = random.integers(520)
    noise = _noise()[start : start + 480]
    return cv2.addWeighted(canvas, random.uniform(0.6, 1), noise, 1, -128), boxes


def film_angles(turns=1.4, step=2.0):
    """The angle at each frame: still, then gathering speed, then steady."""
    speeds = np.r_[np.zeros(20), np.linspace(0, step, 40), np.full(int(turns * 360 / step), step)]
    angles = np.cumsum(speeds)
    return angles[angles <= turns * 360]


def by_hand(angles, swing=0.6, waves=2.3):
    """Steady angles made uneven: the speed swings by a share, so many times a turn."""
    return angles + np.degrees(swing / waves * np.sin(np.radians(waves * angles)))


def between(views, angle, *, fade):
    """The picture at an angle, from evenly spaced views: the last one passed, or a cross-fade."""
    place = angle * len(views) / 360 + 1e-9
    first, second = views[int(place) % len(views)], views[(int(place) + 1) % len(views)]
    return cv2.addWeighted(first, 1 - place % 1, second, place % 1, 0) if fade else first


def write_film(path, pictures, rate=30):
    writer = None
    for picture in pictures:
        picture = np.atleast_3d(picture)
        writer = writer or cv2.VideoWriter(
            str(path), cv2.VideoWriter.fourcc(*"mp4v"), rate, picture.shape[1::-1]
        )
        writer.write(
            cv2.cvtColor(
                picture, cv2.COLOR_GRAY2BGR if picture.shape[2] == 1 else cv2.COLOR_RGB2BGR
            )
        )
    writer.release()
    return path
