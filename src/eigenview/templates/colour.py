"""A search runs on one channel: the mixture of colours that shows the template best."""

import cv2
import numpy as np

from eigenview.core.eigenspace import Eigenspace
from eigenview.templates.inputs import LUMA, refuse_flat

_SAMPLES = 32  # each way, for what need not be exact


class Palette:
    """The colours of a template."""

    def __init__(self, pixels: np.ndarray, mask: np.ndarray) -> None:
        counted = pixels[mask]
        refuse_flat(counted)
        self._pixels, self._mask, self._mixture = pixels, mask, LUMA
        self.has_colour = bool(np.any(counted[:, 1:] != counted[:, :-1]))
        if self.has_colour:
            sample = counted[:: 1 + len(counted) // _SAMPLES**2].astype(float)
            space = Eigenspace.fit(sample, 1)
            # Grey is what a camera measures best, so it is left only if it hides the template.
            if space.dimensions and np.var(sample @ LUMA) < 0.05 * space.variances[0]:
                self._mixture = space.basis[0]

    def own(self, colour: bool) -> np.ndarray:
        """The template's channel, for a search in a colour image or in a grey one."""
        mixture = np.ones(1) if self._pixels.shape[2] == 1 else self._mixture if colour else LUMA
        values = self._pixels @ mixture
        counted = values[self._mask]
        refuse_flat(counted.round(9) if self.has_colour else counted)
        return (values - counted.mean()) * (50 / counted.std())

    def plane(self, image: np.ndarray) -> np.ndarray:
        """An image's channel: uint8, or float32 on about the same scale."""
        if image.dtype == np.uint8 and self._mixture is LUMA:
            image = np.ascontiguousarray(image)
            return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) if image.shape[2] == 3 else image[..., 0]
        values = image @ self._mixture if image.shape[2] == 3 else image[..., 0].astype(float)
        # Single precision would lose a faint pattern on a large offset.
        sample = values[:: 1 + len(values) // (4 * _SAMPLES)]
        values -= np.median(sample)
        spread = np.quantile(np.abs(sample), 0.75) or np.abs(values).max() or 1
        return np.clip(values * (60 / spread), -1e9, 1e9).astype(np.float32)

    def agreement(self, image: np.ndarray, warp: np.ndarray) -> float:
        """The correlation, over all channels, of the template and where ``warp`` puts it."""
        height, width = self._mask.shape
        warp = warp @ [[1, 0, (1 - width) / 2], [0, 1, (1 - height) / 2], [0, 0, 1]]
        corners = warp @ [[0, width, 0, width], [0, 0, height, height], [1, 1, 1, 1]]
        left, top = np.clip(corners.min(axis=1), 0, np.subtract(image.shape[1::-1], 1)).astype(int)
        right, bottom = np.maximum(corners.max(axis=1), (left, top)).astype(int) + 2
        part = image[top:bottom, left:right]
        warp[:, 2] -= left, top
        seen = cv2.warpAffine(
            (part - part[0, 0].astype(float)).astype(np.float32),
            warp,
            (width, height),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        ours, theirs = (self._coarse(each) for each in (self._pixels, seen))
        return float(ours @ theirs)

    def _coarse(self, pixels: np.ndarray) -> np.ndarray:
        """The counted pixels, pooled against noise, as a centred vector of length 1."""
        weights = self._mask[:, :, None] / self._mask.sum()
        centred = (pixels - np.tensordot(weights[:, :, 0], pixels)) * weights
        size = [
            -(-side // max(2, min(self._mask.shape) // _SAMPLES)) for side in weights.shape[1::-1]
        ]
        vector = cv2.resize(centred, size, interpolation=cv2.INTER_AREA).ravel()
        return vector / (np.linalg.norm(vector) + 1e-300)
