"""The one image reader. Every picture, from a file or an array, comes through here."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from eigenview.core.errors import ImageError
from eigenview.files.atomic import replacing
from eigenview.files.depth import bits_of, to_bytes

if TYPE_CHECKING:
    import PIL.Image

type Image = str | PathLike[str] | np.ndarray | PIL.Image.Image

_HEIC = {".heic", ".heif", ".hif"}
SUFFIXES = frozenset(
    {".png", ".jpg", ".jpeg", ".jfif", ".tif", ".tiff", ".bmp", ".gif", ".webp", ".avif"}
    | {".pgm", ".ppm", ".pbm", ".pnm", ".jp2", ".tga"}
    | _HEIC
)
MOST_PIXELS = 150_000_000
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "AVIF", "JPEG2000", "TGA")
_LOSSY = ("JPEG", "WEBP", "AVIF")
_BEST = {"quality": 100, "subsampling": "4:4:4", "lossless": True}
_BYTE = np.dtype(np.uint8)
# An alpha channel is a mask if this share of it is clear, and so many pixels are not.
_LEAST_CLEAR, _FEWEST_OPAQUE = 0.02, 16
_EXIF_ORIENTATION = 0x0112
_TIFF_BITS, _TIFF_PHOTOMETRIC, _TIFF_PLANAR = 258, 262, 284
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
        with _reporting(getattr(image, "filename", "") or describe(image)):
            array, bgr = _from_pillow(image), False  # type: ignore[arg-type]
    else:
        try:
            array = np.asarray(image)
        except (TypeError, ValueError, RuntimeError) as error:
            raise ImageError(f"The image is no array of numbers: {error}") from None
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


def read_bytes(
    image: Image, *, bgr: bool = False, bits: int = 0
) -> tuple[np.ndarray, np.ndarray | None]:
    """A picture as contiguous uint8 with 1 or 3 channels, and its alpha if that marks an object.

    ``bits`` is the depth of other pictures by the same camera, if they had more than 8.
    """
    # A camera's frames need no more checks than these, and each check counts at their speed.
    frame: Any = image
    usual = type(frame) is np.ndarray and frame.shape[2:] == (3,) and frame.dtype is _BYTE
    if usual and not bgr and 0 < frame.size <= 3 * MOST_PIXELS:
        return _to_bytes(frame, image), None
    array = read(image, bgr=bgr)
    if array.shape[2] % 2:
        return _to_bytes(array, image, bits), None
    alpha = _to_bytes(array[:, :, -1:], image)
    # Some cameras pad each pixel with a byte of 0, and a screenshot may have clear corners.
    opaque = np.count_nonzero(alpha > 127)
    marks = _FEWEST_OPAQUE <= opaque <= (1 - _LEAST_CLEAR) * alpha.size
    return _to_bytes(array[:, :, :-1], image, bits), alpha if marks else None


def depth(image: Image) -> int:
    """How many bits a picture seems to use, if it may have more than 8; otherwise 0."""
    array = read(image)
    colours = array if array.shape[2] % 2 else array[:, :, :-1]
    return bits_of(colours) if array.dtype.itemsize > 1 else 0


def _to_bytes(array: np.ndarray, image: Image, bits: int = 0) -> np.ndarray:
    if array.dtype == _BYTE:
        # Compiled code is built for one kind of array; a read-only one would build it again.
        return array if array.flags.carray else array.copy()
    low, high = float(array.min()), float(array.max())
    if low < -0.5 * high and low < -0.1 and np.mean(array < low / 2) > 1e-3:
        raise ImageError(f"{describe(image)} has pixels down to {low:g}. Make black 0.")
    return to_bytes(array, bits_of(array, bits))


def _swap_red_and_blue(array: np.ndarray) -> np.ndarray:
    if array.shape[2] < 3:
        return array
    if array.dtype == np.uint8:
        import cv2

        return cv2.cvtColor(
            array, cv2.COLOR_BGR2RGB if array.shape[2] == 3 else cv2.COLOR_BGRA2RGBA
        )
    return array[:, :, [2, 1, 0, 3][: array.shape[2]]]


@contextmanager
def _reporting(name: object) -> Iterator[None]:
    """Turn what Pillow raises for a bad picture into an error that names it."""
    import PIL.Image

    try:
        yield
    except PIL.Image.DecompressionBombError:
        raise ImageError(f"Cannot use {name}: {_TOO_LARGE}. Shrink it.") from None
    except PIL.UnidentifiedImageError:
        raise ImageError(f"{name} is not a picture that can be read. Save it as PNG.") from None
    except (OSError, ValueError, SyntaxError, EOFError, TypeError, RuntimeError) as error:
        if reason := getattr(error, "strerror", None):
            raise ImageError(f"Cannot open {name}: {reason}. Check the path.") from None
        raise ImageError(f"{name} is damaged ({error}). Replace or remove it.") from None
    except AttributeError, AssertionError:  # how Pillow meets a file that was closed unread
        raise ImageError(f"{name} was closed before it was read. Give its path.") from None


def _formats(path: str | PathLike[str]) -> tuple[str, ...]:
    """The formats that a file may have. HEIC is among them only for a file that is named so."""
    if Path(path).suffix.lower() not in _HEIC:
        return _FORMATS
    try:
        import pillow_heif
    except ImportError:
        raise ImageError(
            f"{path} is a HEIC photograph. Run pip install pillow-heif, or export it as JPEG."
        ) from None
    pillow_heif.register_heif_opener()
    return *_FORMATS, "HEIF"


def _decode(path: str | PathLike[str]) -> np.ndarray:
    import PIL.Image

    with _reporting(path), PIL.Image.open(path, formats=_formats(path)) as opened:
        return _from_pillow(opened)


def _deep_colour(image: Any) -> np.ndarray | None:
    """A file's colours, if Pillow would keep only their high byte: little of 12 bits in 16."""
    if image.mode not in ("RGB", "RGBA") or not (getattr(image, "tile", ()) and image.filename):
        return None
    layout = image.tile[0].args
    most = layout[-1] if image.format == "PPM" and isinstance(layout, tuple) else 0
    if ";16" not in str(layout) and most < 256:
        return None
    if image.format == "TIFF" and image.tag_v2.get(_TIFF_PLANAR) == 2:  # OpenCV garbles these
        import tifffile

        return np.moveaxis(tifffile.imread(image.filename, key=image.tell()), 0, 2)
    import cv2

    array = cv2.imdecode(np.fromfile(image.filename, np.uint8), cv2.IMREAD_UNCHANGED)
    if array is None or image.tell():
        return None
    if most:
        array = np.rint(array * (65535 / most)).clip(0, 65535).astype(np.uint16)
    return _swap_red_and_blue(np.atleast_3d(array))


def _from_pillow(image: PIL.Image.Image) -> np.ndarray:
    import PIL.Image

    if image.width * image.height > MOST_PIXELS:
        raise PIL.Image.DecompressionBombError
    deep = _deep_colour(image)
    image.load()
    orientation = image.getexif().get(_EXIF_ORIENTATION, 1)
    if deep is not None:
        array = deep
    elif image.mode in ("I", "F") or image.mode.startswith("I;"):
        array, tags = np.array(image), getattr(image, "tag_v2", {})
        if (
            image.mode != "F" and tags.get(_TIFF_PHOTOMETRIC) == 0
        ):  # 0 is white, which Pillow ignores
            array = (2 ** tags[_TIFF_BITS][0] - 1) - array
    else:
        mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
        mode += "A" * image.has_transparency_data
        array = np.array(image if image.mode == mode else image.convert(mode))
    if orientation in (5, 6, 7, 8):
        array = array.swapaxes(0, 1)
    down, across = orientation in (3, 4, 7, 8), orientation in (2, 3, 6, 7)
    return array[:: -1 if down else 1, :: -1 if across else 1]


def software_of(path: Path) -> str | None:
    """What a picture file says that it was made by. It is an error if it is no picture."""
    import PIL.Image

    with _reporting(path), PIL.Image.open(path, formats=_formats(path)) as opened:
        return opened.info.get("Software")


def write(path: str | PathLike[str], pixels: np.ndarray, *, software: str | None = None) -> None:
    """Save uint8 grey or RGB pixels, in the format that the name's ending gives."""
    import PIL.Image
    from PIL.PngImagePlugin import PngInfo

    formats = _formats(path)
    kind = PIL.Image.registered_extensions().get(Path(path).suffix.lower())
    if kind not in formats:
        raise ImageError(f"Cannot tell what kind of picture {path} should be. End it in .png.")
    flat = pixels[:, :, 0] if pixels.shape[2:] == (1,) else pixels
    options: dict[str, Any] = dict(_BEST) if kind in _LOSSY else {}
    if software and kind == "PNG":
        options["pnginfo"] = PngInfo()
        options["pnginfo"].add_text("Software", software)
    with replacing(path) as temporary:
        PIL.Image.fromarray(flat).save(temporary, kind, **options)
