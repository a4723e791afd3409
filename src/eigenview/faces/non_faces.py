"""Pictures that are somewhat like faces and are not, to learn the difference from."""

from functools import cache

import cv2
import numpy as np

_SHAPES = 120


def non_faces(faces: np.ndarray) -> np.ndarray:
    """From patches of faces: the same turned and torn, and patterned things on a dark ground."""
    random, size = np.random.default_rng(0), faces.shape[-1]
    torn = [
        np.roll(face, random.integers(size // 5, size - size // 5, 2), (1, 2)) for face in faces
    ]
    shapes = np.repeat(_shapes(size)[:, None], faces.shape[1], axis=1)
    return np.concatenate([np.rot90(faces, 1, (2, 3)), faces[:, :, ::-1], torn, shapes])


@cache
def _shapes(size: int) -> np.ndarray:
    random, steps = np.random.default_rng(0), np.abs(np.linspace(-1, 1, size, dtype=np.float32))
    shapes = random.random((_SHAPES, size, size), np.float32) * 4
    for shape in shapes:
        width, height, power = *random.uniform((0.38, 0.56), (1.03, 1.06)), random.choice([2, 2, 6])
        inside = (steps / width) ** power + (steps[:, None] / height) ** power < 1
        spots = random.uniform(60, 220, random.integers(2, 14, 2))
        blocky = random.choice([cv2.INTER_NEAREST, cv2.INTER_CUBIC])
        pattern = cv2.resize(spots, (size, size), interpolation=int(blocky))
        shape += cv2.GaussianBlur(np.where(inside, pattern, random.uniform(10, 60)), (3, 3), 0.6)
    return shapes.clip(0, 255).astype(np.uint8)
