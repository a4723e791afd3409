"""The one image reader. Every picture, from a file or an array, comes through here."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from eigenview.core.errors import ImageError
from eigenview.files.atomic import replacing

if TYPE_CHECKING:
    import PIL.Image

Image: TypeAlias = "str | PathLike[str] | np.ndarray | PIL.Image.Image"

SUFFIXES = frozenset(
    {".png", ".jpg", ".jpeg", ".jfif", ".tif", ".tiff", ".bmp", ".gif", ".webp", ".avif"}
    | {".pgm", ".ppm", ".pbm", ".pnm", ".jp2", ".tga"}
)
MOST_PIXELS = 150_000_000
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "AVIF", "JPEG2000", "TGA")
_LOSSY = ("JPEG", "WEBP", "AVIF")
_BYTE = np.dtype(np.uint8)
_DEPTHS = (8, 10, 12, 14, 16, 24, 32, 64)
_EXIF_ORIENTATION = 0x0112
_TOO_LARGE = f"it has more than {MOST_PIXELS // 10**6} megapixels"


def describe(image: object) -> str:
    """How a message names a picture."""
    return str(image) if isinstance(image, str | PathLike) else "The image"


def read(image: Image, *, bgr: bool = False) -> np.ndarray:
    """A picture at its own depth, upright, shape ``(height, width, channels)``.

    The channels are grey, grey and alpha, RGB or RGBA. ``bgr`` says that an *array* is in
    OpenCV's order.
    """
    if isinstance(image, str | PathLike):
        array, bgr = _decode(image), False
    elif hasattr(image, "getexif"):
        array, bgr = _from_pillow(image), False  # type: ignore[arg-type]
    else:
        array = np.asarray(image)
    if array.ndim == 2:
        array = array[:, :, None]
    if array.ndim != 3 or array.shape[2] > 4 or not array.size or array.dtype.kind not in "buif":
        raise ImageError(
            f"{describe(image)} is {array.dtype} of shape {array.shape}. Give a path, or numbers "
            "of shape (height, width) or (height, width, 3)."
        )
    if array.shape[0] * array.shape[1] > MOST_PIXELS:
        raise ImageError(f"Cannot use {describe(image)}: {_TOO_LARGE}. Shrink it.")
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise ImageError(f"{describe(image)} has NaN or infinite pixels. Replace them.")
    return _swap_red_and_blue(array) if bgr else array


def read_bytes(image: Image, *, bgr: bool = False) -> tuple[np.ndarray, np.ndarray | None]:
    """A picture as contiguous uint8 with 1 or 3 channels, and its alpha if any of it is clear."""
    # A camera's frames need no more checks than these, and each check counts at their speed.
    frame: Any = image
    usual = type(frame) is np.ndarray and frame.shape[2:] == (3,) and frame.dtype is _BYTE
    if usual and not bgr and 0 < frame.size <= 3 * MOST_PIXELS:
        return _to_bytes(frame, image), None
    array = read(image, bgr=bgr)
    if array.shape[2] % 2:
        return _to_bytes(array, image), None
    alpha = _to_bytes(array[:, :, -1:], image)
    # Some cameras pad each pixel with a fourth byte that is always 0.
    return _to_bytes(array[:, :, :-1], image), None if alpha.min() == alpha.max() else alpha


def _to_bytes(array: np.ndarray, image: Image) -> np.ndarray:
    if array.dtype == _BYTE:
        # Compiled code is built for one kind of array; a read-only one would build it again.
        return array if array.flags.carray else array.copy()
    low, high = float(array.min()), float(array.max())
    if low < -0.5 * high and low < -0.1:
        raise ImageError(f"{describe(image)} has pixels down to {low:g}. Make black 0.")
    if array.dtype.kind in "bf" and high <= 2:
        white = 1.0
    else:  # sensors store 10, 12 or 14 bits in 16 without saying so
        slack = 1.25 if array.dtype.kind == "f" else 1  # added noise may overshoot white
        white = next((2.0**bits - 1 for bits in _DEPTHS if high < slack * 2**bits), high)
    scaled = array.astype(np.float32, order="C")
    scaled *= 255 / white
    return np.rint(scaled.clip(0, 255, out=scaled), out=scaled).astype(np.uint8)


def _swap_red_and_blue(array: np.ndarray) -> np.ndarray:
    if array.shape[2] < 3:
        return array
    if array.dtype == np.uint8:
        import cv2

        return cv2.cvtColor(
            array, cv2.COLOR_BGR2RGB if array.shape[2] == 3 else cv2.COLOR_BGRA2RGBA
        )
    return array[:, :, [2, 1, 0, 3][: array.shape[2]]]


def _decode(path: str | PathLike[str]) -> np.ndarray:
    import PIL.Image

    try:
        with PIL.Image.open(path, formats=_FORMATS) as opened:
            if opened.width * opened.height > MOST_PIXELS:
                raise PIL.Image.DecompressionBombError
            # Pillow keeps only the high byte of deep colour, which is little of 12 bits in 16.
            deep = opened.mode in ("RGB", "RGBA") and ";16" in str(opened.tile[:1])
            array = _from_pillow(opened, _decode_deep(path) if deep else None)
    except PIL.Image.DecompressionBombError:
        raise ImageError(f"Cannot use {path}: {_TOO_LARGE}. Shrink it.") from None
    except PIL.UnidentifiedImageError:
        raise ImageError(f"{path} is not a picture that can be read. Save it as PNG.") from None
    except (OSError, ValueError, SyntaxError, EOFError, TypeError) as error:
        if reason := getattr(error, "strerror", None):
            raise ImageError(f"Cannot open {path}: {reason}. Check the path.") from None
        raise ImageError(f"{path} is damaged ({error}). Replace or remove it.") from None
    return array


def _decode_deep(path: str | PathLike[str]) -> np.ndarray | None:
    import cv2

    array = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    return None if array is None else _swap_red_and_blue(np.atleast_3d(array))


def _from_pillow(image: "PIL.Image.Image", deep: np.ndarray | None = None) -> np.ndarray:
    image.load()
    orientation = image.getexif().get(_EXIF_ORIENTATION, 1)
    if deep is not None:
        array = deep
    elif image.mode in ("I", "F") or image.mode.startswith("I;"):
        array = np.array(image)
    else:
        mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
        mode += "A" * image.has_transparency_data
        array = np.array(image if image.mode == mode else image.convert(mode))
    if orientation in (5, 6, 7, 8):
        array = array.swapaxes(0, 1)
    down, across = orientation in (3, 4, 7, 8), orientation in (2, 3, 6, 7)
    return array[:: -1 if down else 1, :: -1 if across else 1]


def write(path: str | PathLike[str], pixels: np.ndarray) -> None:
    """Save uint8 grey or RGB pixels, in the format that the name's ending gives."""
    import PIL.Image

    kind = PIL.Image.registered_extensions().get(Path(path).suffix.lower())
    if kind not in _FORMATS:
        raise ImageError(f"Cannot tell what kind of picture {path} should be. End it in .png.")
    flat = pixels[:, :, 0] if pixels.shape[2:] == (1,) else pixels
    best: dict[str, Any] = {"quality": 100, "subsampling": "4:4:4", "lossless": True}
    with replacing(path) as temporary:
        PIL.Image.fromarray(flat).save(temporary, kind, **best if kind in _LOSSY else {})
