"""Objects that are partly hidden, or that stand on photographs."""

import cv2
import numpy as np

from benchmarks import scenes
from benchmarks.common import around
from benchmarks.photographs import CHECKED_ON, noisy, patch_of, photograph

SPOILS = ("a hand", "blurred", "blank", "another object", "a wrong angle")


def covered(image, share, random, photographs=CHECKED_ON):
    """A square of a photograph over a share of a picture, at an exposure of 0.7 to 1."""
    side = round(len(image) * share**0.5)
    whole = photograph(random.choice(photographs), colour=image.shape[2] == 3)
    top, left = random.integers(len(image) - side + 1, size=2)
    result = image.copy()
    result[top : top + side, left : left + side] = np.atleast_3d(
        patch_of(whole, (side, side), random)
    )
    return np.rint(result * random.uniform(0.7, 1)).astype(np.uint8)


def fingered(image, random):
    """A frame of an object, with a finger over it from some side to near its middle."""
    frame, ((x, y, width, height),) = scenes.frame_and_boxes(
        [image + np.zeros(3, np.uint8)], random
    )
    side, way = max(width, height), np.exp(2j * np.pi * random.random())
    ends = complex(x + width / 2, y + height / 2) + side * way * np.array([0.1, 1.2])
    tip, knuckle = ((round(end.real), round(end.imag)) for end in ends)
    return cv2.line(frame, tip, knuckle, (215, 160, 130), round(0.3 * side), cv2.LINE_AA)


def outline_of(image):
    """A COIL object's mask, by a threshold, with its holes closed."""
    gaps = np.abs(image - scenes.backdrop_of(image)).max(axis=2)
    mask = cv2.morphologyEx((gaps > 18).view(np.uint8), cv2.MORPH_CLOSE, np.ones((5, 5)))
    return cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((3, 3)))


def cut_away(image, share, random):
    """A picture whose object has lost a share of its area, beyond a straight line."""
    rows, columns = np.indices(image.shape[:2])
    angle = random.uniform(0, 2 * np.pi)
    along = rows * np.sin(angle) + columns * np.cos(angle)
    gone = along > np.quantile(along[outline_of(image) > 0], 1 - share)
    return np.where(gone[:, :, None], scenes.backdrop_of(image), image).astype(np.uint8)


def pasted(images, random, photographs=CHECKED_ON, hidden=0.0):
    """Objects side by side on part of a photograph, 640 x 480, and the centre of each."""
    whole = photograph(random.choice(photographs), (800, 600), colour=True)
    canvas = patch_of(whole, (480, 640), random)[:, :: random.choice([-1, 1])].astype(np.float32)
    centres = []
    for lane, image in enumerate(images):
        scale = random.uniform(0.7, 1.4)
        x, y = random.uniform((213 * lane, 0), np.subtract((213 * lane + 213, 480), 128 * scale))
        place = np.array([[scale, 0, x], [0, scale, y]])
        mask = outline_of(cut_away(image, hidden, random) if hidden else image)
        layer, alpha = (
            cv2.warpAffine(a.astype(np.float32), place, (640, 480)) for a in (image, mask)
        )
        canvas += alpha[:, :, None] * (layer - canvas)
        centres.append(place @ (63.5, 63.5, 1))
    return noisy(canvas * random.uniform(0.8, 1), random, 2), centres


def spoiled(views, kind, random):
    """The pictures of a split, one in twenty of them spoiled; and which those are."""
    images, poses = list(views.images), views.parameters["pose"]
    chosen = random.choice(len(images), len(images) // 20, replace=False)
    for i in chosen:
        image, own, side = images[i].copy(), views.objects == views.objects[i], len(images[i])
        how = random.choice(SPOILS) if kind == "mixed" else kind
        if how == "a hand":
            way = np.exp(2j * np.pi * random.random())
            ends = side * (0.5 + 0.5j + way * np.array([random.uniform(0.05, 0.25), 1]))
            tip, wrist = ((round(end.real), round(end.imag)) for end in ends)
            cv2.line(image, tip, wrist, (215, 160, 130), side // 5)
        elif how == "blurred":
            image = np.atleast_3d(cv2.GaussianBlur(image, (0, 0), random.uniform(2, 4)))
        elif how == "blank":
            image[:] = scenes.backdrop_of(image)
        else:
            others = own & (around(poses, poses[i]) >= 40) if how == "a wrong angle" else ~own
            image = noisy(views.images[random.choice(np.flatnonzero(others))], random, 1)
        images[i] = image
    return views._replace(images=images), chosen
