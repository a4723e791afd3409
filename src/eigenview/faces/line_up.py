"""Line faces up with a mean face."""

import cv2
import numpy as np

from eigenview.faces.finder import cut_square
from eigenview.imaging.regions import Regions
from eigenview.imaging.registration import align
from eigenview.imaging.registration.pyramid import Layer


def relief(regions: Regions) -> np.ndarray:
    """What faces are lined up by: shading at the scale of eyes and mouth, whatever the light."""
    size, out = regions.patches.shape[-1], []
    for patch in regions.patches:
        logs = np.log(patch[(len(patch) - 1) // 2] + np.float32(8))
        fine, coarse = (cv2.GaussianBlur(logs, (0, 0), size * each) for each in (0.02, 0.06))
        out.append(np.tanh((fine - coarse) / (2 * np.abs(fine - coarse).mean() + 1e-6)))
    return np.array(out, np.float32).reshape(-1, size, size)


def lined_up(regions: Regions, mean_relief: np.ndarray, margin: int) -> Regions:
    """Regions with a margin, each shifted, scaled and tilted to fit the mean face best."""
    full = len(mean_relief)
    inner, middle = (full - 2 * margin) * 0.42, (full - 1) / 2
    steps = np.arange(-middle, middle, 1.5)
    oval = np.hypot(steps / 0.95, steps[:, None] / 1.1) < inner
    pattern = align.Pattern.of(
        Layer(mean_relief[:, :, None], 1.0, -middle, -middle), steps, steps, oval, 1.5
    )
    limits = np.array(
        [(-0.8 * margin, 0.8 * margin)] * 2 + [(-0.35, 0.35), (-0.15, 0.15), (0, 0), (0, 0)]
    )
    patches = regions.patches.copy()
    for patch, shading in zip(patches, relief(regions), strict=True):
        placement = np.zeros(1, align.PLACEMENT)
        for _ in range(2):
            align.align(
                pattern, Layer(shading[:, :, None], 1.0, -middle, -middle), placement, limits, 1e-4
            )
        x, y, angle, scale = placement["freedoms"][0, : align.SHEAR]
        layers = np.ascontiguousarray(patch[:-1].transpose(1, 2, 0))
        patch[:-1] = cut_square(
            layers, complex(middle + x, middle + y), np.exp(scale - 1j * angle), full
        )
    return Regions(patches, regions.geometry)
