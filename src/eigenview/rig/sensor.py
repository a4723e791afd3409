"""What another camera does to a picture of the same scene."""

from dataclasses import dataclass

import numpy as np


def roll_matrix(roll: float, squash: float = 0.0) -> np.ndarray:
    """The 2 x 2 map of ``(x, y)``, with y down, that shortens heights by a share and then turns.

    ``roll`` is in degrees, counter-clockwise as displayed.

    >>> (roll_matrix(90, squash=0.1) @ (0, 10)).round().tolist()
    [9.0, 0.0]
    """
    cos, sin = np.cos(np.radians(roll)), np.sin(np.radians(roll))
    return np.array([[cos, sin], [-sin, cos]]) * (1, 1 - squash)


@dataclass(frozen=True, kw_only=True)
class Sensor:
    """How a camera records light. The defaults change nothing.

    Attributes:
        gains: What red, green and blue are multiplied by.
        slope: The share of light that the right and the bottom edge gain over the middle. The
            opposite edges lose as much.
        gamma: Levels from 0 to 1 are raised to this power, so that more than 1 darkens.
        blur: The standard deviation of a Gaussian blur, in pixels.
        jpeg: The quality at which the picture is compressed, from 1 to 100, or None.
    """

    gains: tuple[float, float, float] = (1.0, 1.0, 1.0)
    slope: tuple[float, float] = (0.0, 0.0)
    gamma: float = 1.0
    blur: float = 0.0
    jpeg: int | None = None

    def record(
        self, picture: np.ndarray, box: tuple[float, float, float, float] | None = None
    ) -> np.ndarray:
        """An RGB picture of bytes, as this sensor would have given it.

        The light slopes across ``box``, ``(x, y, width, height)``, and is even beyond it. By
        default that is the whole picture.
        """
        import cv2

        if self == Sensor():
            return picture
        rows, columns, _ = picture.shape
        left, top, width, height = box or (0, 0, columns, rows)
        across = np.interp(np.arange(columns) + 0.5, (left, left + width), (-1, 1))
        down = np.interp(np.arange(rows) + 0.5, (top, top + height), (-1, 1))
        light = (1 + self.slope[0] * across + self.slope[1] * down[:, None]).astype(np.float32)
        levels = picture * light[:, :, None] * np.array(np.divide(self.gains, 255), np.float32)
        levels = levels.clip(0, 1) ** np.float32(self.gamma)
        if self.blur:
            levels = cv2.GaussianBlur(levels, (0, 0), self.blur)
        recorded = np.rint(255 * levels).astype(np.uint8)
        if self.jpeg is None:
            return recorded
        bgr = cv2.cvtColor(recorded, cv2.COLOR_RGB2BGR)
        _, file = cv2.imencode(".jpg", bgr, (cv2.IMWRITE_JPEG_QUALITY, self.jpeg))
        return np.asarray(cv2.imdecode(file, cv2.IMREAD_COLOR_RGB))
