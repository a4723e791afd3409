"""The printed calibration board, and its corners in a picture."""

from typing import Any

import cv2
import numpy as np

from eigenview.core.errors import ImageError

SQUARES = (9, 6)


def _board(square: float) -> Any:
    markers = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)
    return cv2.aruco.CharucoBoard(SQUARES, square, 0.72 * square, markers)


def draw_board(square: int = 240) -> np.ndarray:
    """A ChArUco board whose squares have so many pixels, with a white margin of half a square."""
    size = [square * (count + 1) for count in SQUARES]
    return _board(1).generateImage(size, marginSize=square // 2)


def corners_of(grey: np.ndarray, square: float, name: str) -> tuple[np.ndarray, np.ndarray]:
    """The board's corners that are in view: their pixels, and their places on the table.

    The origin is the lower left corner of the pattern as it is printed; x runs right and y up.
    """
    board = _board(square)
    corners, numbers = cv2.aruco.CharucoDetector(board).detectBoard(grey)[:2]
    if numbers is None or len(numbers) < 8:
        raise ImageError(
            f"{name} shows too little of the board. Lay it flat on the table, in focus, over "
            "much of the picture."
        )
    places = board.getChessboardCorners()[numbers.ravel(), :2].astype(float)
    # OpenCV's versions differ by half a pixel in where they put these; its refinement does not.
    corners = corners.reshape(-1, 1, 2)
    apart = np.linalg.norm(corners - corners.swapaxes(0, 1), axis=2) + 1e9 * np.eye(len(corners))
    reach = int(np.clip(apart.min() / 7, 2, 12))
    until = (cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_COUNT, 40, 1e-3)
    corners = cv2.cornerSubPix(grey, corners, (reach, reach), (-1, -1), until)
    return corners.reshape(-1, 2), places * (1, -1) + (0, SQUARES[1] * square)
