"""Draw matches on their picture: outline, name and an angle dial."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from eigenview.core.errors import ImageError, OptionError
from eigenview.core.options import checked
from eigenview.files.images import Image, describe, read_bytes
from eigenview.recognition.match import Match, status_with_reason
from eigenview.templates.hit import Hit

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = {
    "ok": (86, 180, 233),
    "ambiguous": (240, 228, 66),
    "defective": (255, 70, 160),
    "cut": (230, 159, 0),
    "unknown": (213, 94, 0),
    "not_a_face": (170, 170, 170),
}
_HIDDEN = (204, 121, 167)
_DEFECT, _DARK = (255, 235, 0), (20, 20, 20)
_SMALLEST = 320  # smaller pictures are enlarged, to make room for the text


def write_text(
    canvas: np.ndarray, text: str, at: tuple[int, int], size: float, colour: Sequence[int]
) -> None:
    """Write on a dark strip whose lower left corner is ``at``, moved inside if need be."""
    # OpenCV crashes on the stand-ins for bytes of a file name that are not UTF-8.
    text, weight = text.encode(errors="replace").decode(), max(1, round(1.5 * size))
    (width, height), below = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, size, weight)
    x = max(min(at[0], canvas.shape[1] - width - 4), 0)
    y = min(max(at[1] - below, height + 2), canvas.shape[0] - below)
    cv2.rectangle(canvas, (x, y - height - 2), (x + width + 4, y + below), _DARK, cv2.FILLED)
    cv2.putText(
        canvas, text, (x + 2, y), cv2.FONT_HERSHEY_SIMPLEX, size, colour, weight, cv2.LINE_AA
    )


def _canvas(pixels: np.ndarray) -> tuple[np.ndarray, int, float]:
    """An RGB copy to draw on, how many times it is enlarged, and the size for text."""
    zoom = -(-_SMALLEST // max(pixels.shape[:2]))
    canvas = np.atleast_3d(
        cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    )
    return np.repeat(canvas, 3 // canvas.shape[2], axis=2), zoom, max(0.5, max(canvas.shape) / 1400)


@checked
def draw(
    image: Image, matches: Iterable[Match | Hit] | Match | Hit, *, bgr: bool = False
) -> np.ndarray:
    """Draw what was found on the picture that it was found in.

    Args:
        image: Anything that ``recognize`` takes.
        matches: From ``recognize``, or hits from ``templates.find``. Hidden parts are hatched,
            defects are boxed, and a dot marks the top left corner of a hit.
        bgr: The array is in OpenCV's order, and so is the result.

    Returns:
        A uint8 colour copy. A picture under 320 pixels across is enlarged, to make room for text.
    """
    found = list(matches) if isinstance(matches, Iterable) else [matches]
    if others := [each for each in found if not isinstance(each, Match | Hit)]:
        raise OptionError(
            f"draw takes the matches or hits of one picture, not {type(others[0]).__name__}."
        )
    pixels = read_bytes(image, bgr=bgr)[0]
    objects = [each for each in found if isinstance(each, Match)]
    if any(each.mask.shape != pixels.shape[:2] for each in objects):
        raise ImageError(f"{describe(image)} is not of the size that the matches were found in.")
    canvas, zoom, size = _canvas(pixels)
    _draw_matches(canvas, objects, zoom, size)
    _draw_hits(canvas, [each for each in found if isinstance(each, Hit)], zoom, size)
    return cv2.cvtColor(canvas, cv2.COLOR_RGB2BGR) if bgr else canvas


def _draw_hits(canvas: np.ndarray, hits: list[Hit], zoom: int, size: float) -> None:
    for hit in hits:
        corners = np.rint((np.array(hit.corners) + 0.5) * zoom - 0.5).astype(np.int32)
        cv2.polylines(canvas, [corners], True, COLOURS["ok"], round(2 * size), cv2.LINE_AA)
        cv2.circle(canvas, corners[0].tolist(), round(7 * size), COLOURS["ok"], -1, cv2.LINE_AA)
        left, top = corners.min(axis=0).tolist()
        text = f"{hit.angle:.1f} x{hit.scale:.2f} ({hit.score:.2f})"
        write_text(canvas, text, (left, top - 4), size, COLOURS["ok"])


def _draw_matches(canvas: np.ndarray, matches: list[Match], zoom: int, size: float) -> None:
    for match in matches:
        mask, hidden = (
            cv2.resize(each.view(np.uint8), canvas.shape[1::-1], interpolation=cv2.INTER_NEAREST)
            for each in (match.mask, match.hidden)
        )
        rows, columns = np.nonzero(hidden)
        hatched = (rows + columns) % round(14 * size) < 4 * size
        canvas[rows[hatched], columns[hatched]] = _HIDDEN
        outlines, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        cv2.drawContours(canvas, outlines, -1, COLOURS[match.status], round(2 * size), cv2.LINE_AA)
        for defect in match.defects if match.status == "defective" else ():
            (x, y, across, down), room = (zoom * each for each in defect.box), round(6 * size)
            corners = (x - room, y - room), (x + across + room, y + down + room)
            for colour, weight in ((_DARK, 8 * size), (_DEFECT, 4 * size)):
                cv2.rectangle(canvas, *corners, colour, round(weight / 2))
    for match in matches:
        x, y, width, height = (zoom * value for value in match.box)
        words = [match.object, None if match.status == "ok" else status_with_reason(match)]
        angles = [axis for axis in ("pose", "rotation", "pan") if axis in match.parameters]
        if match.object is not None and angles:
            angle = match.parameters[angles[0]]
            words.insert(1, f"{angle:.1f}")
            _dial(
                canvas,
                (x + width, y + height),
                round(32 * size),
                angle,
                match.uncertainty[angles[0]],
                COLOURS[match.status],
            )
        write_text(canvas, " ".join(filter(None, words)), (x, y - 4), size, COLOURS[match.status])


def _dial(
    canvas: np.ndarray,
    near: tuple[int, int],
    radius: int,
    angle: float,
    width: float,
    colour: Sequence[int],
) -> None:
    """0 points right and angles grow counter-clockwise; the grey wedge is the 90% interval."""
    x, y = (
        min(value + radius // 2, end - radius - 2)
        for value, end in zip(near, canvas.shape[1::-1], strict=True)
    )
    weight = max(1, radius // 12)
    cv2.circle(canvas, (x, y), radius, _DARK, cv2.FILLED, cv2.LINE_AA)
    cv2.ellipse(
        canvas, (x, y), (radius, radius), -angle, -width, width, (110, 110, 110), cv2.FILLED
    )
    cv2.circle(canvas, (x, y), radius, colour, weight, cv2.LINE_AA)
    cv2.line(canvas, (x + 2 * radius // 3, y), (x + radius, y), (255, 255, 255), weight)
    tip = (
        x + round(radius * np.cos(np.radians(angle))),
        y - round(radius * np.sin(np.radians(angle))),
    )
    cv2.line(canvas, (x, y), tip, colour, 2 * weight, cv2.LINE_AA)
