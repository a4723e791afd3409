"""The printed calibration board, and the camera that a picture of it shows."""

from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from eigenview.core.camera import TableCamera
from eigenview.core.errors import ImageError, SourceError

SQUARES = (9, 6)
_LONG_LENS = 50  # frames; stands in for a focal length that a view from straight above hides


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


def camera_from(
    pixels: np.ndarray, places: np.ndarray, frame: tuple[int, int], distance: float | None
) -> TableCamera:
    """The camera that sees table ``places`` at ``pixels``. ``distance`` is its own, from them."""
    spreads = [np.linalg.svd(each - each.mean(axis=0))[1] for each in (pixels, places)]
    if len(pixels) < 4 or any(each[1] <= 0.01 * each[0] for each in spreads):
        raise SourceError("Give at least four points, spread over the table and not in one line.")
    middle = places.mean(axis=0)
    points = np.column_stack([places - middle, np.zeros(len(places))]).astype(np.float32)

    def solved(focal: float, flags: int) -> tuple[float, TableCamera]:
        matrix = np.array(
            [[focal, 0, (frame[0] - 1) / 2], [0, focal, (frame[1] - 1) / 2], [0, 0, 1]]
        )
        flags |= (
            cv2.CALIB_USE_INTRINSIC_GUESS
            | cv2.CALIB_FIX_PRINCIPAL_POINT
            | cv2.CALIB_FIX_ASPECT_RATIO
        )
        flags |= cv2.CALIB_ZERO_TANGENT_DIST | cv2.CALIB_FIX_K2 | cv2.CALIB_FIX_K3
        flags |= cv2.CALIB_FIX_K1 * (len(points) < 12)
        try:
            miss, matrix, bends, (turn,), (shift,) = cv2.calibrateCamera(
                [points], [pixels.astype(np.float32)], frame, matrix, np.zeros(5), flags=flags
            )
        except cv2.error:
            raise SourceError(
                "No camera sees those points so. Check that each pair belongs together."
            ) from None
        rotation = cv2.Rodrigues(turn)[0]
        origin = shift.ravel() - rotation[:, :2] @ middle
        numbers = float(matrix[0, 0]), float(bends.flat[0])
        return miss, TableCamera(
            frame, *numbers, tuple(rotation.ravel().tolist()), tuple(origin.tolist())
        )

    if distance:
        miss, camera = solved(distance * spreads[0][0] / spreads[1][0], cv2.CALIB_FIX_FOCAL_LENGTH)
    else:
        miss, camera = min((solved(k * max(frame), 0) for k in (0.7, 2)), key=lambda each: each[0])
        far_miss, far = solved(_LONG_LENS * max(frame), cv2.CALIB_FIX_FOCAL_LENGTH)
        if far_miss < 1.3 * miss + 0.05:
            miss, camera = far_miss, far
    if not miss < 0.005 * max(frame):
        raise SourceError(
            f"The points miss the best camera by {miss:.1f} pixels. Check that each pair belongs "
            "together, and that all lie on the flat table."
        )
    error = np.linalg.norm(camera.on_table(pixels) - places, axis=1).mean()
    return replace(camera, error=float(error))
