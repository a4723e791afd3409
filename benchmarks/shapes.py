"""Rendered parts for a robot cell, and the camera over them."""

import cv2
import numpy as np

from eigenview.cell.board import SQUARES, draw_board
from eigenview.rig.solids import ball, box, lathe, prism, union
from eigenview.rig.studio import Studio

STEEL, BRASS = (170, 175, 185), (200, 160, 70)
SYMMETRIC = {
    2: union(box((1.4, 0.5, 0.7), STEEL), prism(0.2, 0.9, BRASS)),
    4: union(box((1.0, 0.5, 1.0), STEEL), prism(0.2, 0.9, BRASS)),
    6: union(prism(0.7, 0.45, STEEL, 6), prism(0.3, 1.0, BRASS)),
    0: lathe([(0, 0), (0.7, 0), (0.7, 0.2), (0.3, 0.4), (0.3, 1), (0, 1)], BRASS, 144),
}
FLAT = union(
    box((1.3, 0.06, 0.6), STEEL),
    box((0.4, 0.07, 0.7), BRASS, (0.45, 0, 0.4)),
    box((0.3, 0.08, 0.2), (200, 60, 50), (-0.4, 0, 0)),
)
# One unit of the solids is 50 mm. The table is 300 by 200 mm, and the camera 400 mm from it.
MM, TABLE = 50, np.array([300, 200])
CELL = Studio(size=(800, 600), zoom=0.14, elevation=50, noise=2)


def marked(solid):
    """With a dark dot on its post, a twentieth of its width."""
    radius = np.hypot(*solid.triangles[solid.triangles[:, :, 1] > 0.85][:, ::2].T).max()
    return union(solid, ball((0.035,) * 3, (90, 60, 40), (0, 0.75, radius)))


def off_centre(solid, studio, poses):
    """A turn, with the solid 2% of its width from the axis."""
    return [studio.shoot(solid.moved((0.028, 0, 0)), pose, seed=round(pose)) for pose in poses]


def board_picture(studio=CELL, square=30.0):
    """The board in the middle of the table; and where its origin lies, in millimetres."""
    board, half = draw_board(120), np.multiply(SQUARES, square) / 2
    ends = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    printed = 59.5 + ends * np.multiply(SQUARES, 120)
    seen = 3 * studio.pixels((2 * ends - 1) * half * (1, -1) / MM) + 1
    warp = cv2.getPerspectiveTransform(printed.astype(np.float32), seen.astype(np.float32))
    fine = cv2.warpPerspective(board, warp, np.multiply(studio.size, 3).tolist(), borderValue=120)
    return cv2.resize(fine, studio.size, interpolation=cv2.INTER_AREA), -half
