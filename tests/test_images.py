import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

from eigenview import ImageError
from eigenview.files import images
from tests.toys import assert_is, shoot

ARRAYS = {
    "uint16": lambda a: a.astype(np.uint16) * 257,
    "12 bits in 16": lambda a: a.astype(np.uint16) * 16,
    "big-endian": lambda a: (a.astype(np.uint16) * 257).astype(">u2"),
    "float 0..1": lambda a: a / 255,
    "float 0..255": lambda a: a.astype(np.float32),
    "int64": lambda a: a.astype(int),
    "RGBA": lambda a: np.dstack([a, np.full(a.shape[:2], 255, np.uint8)]),
    "Fortran order": np.asfortranarray,
    "Pillow": Image.fromarray,
    "CMYK": lambda a: Image.fromarray(a).convert("CMYK"),
    "palette": lambda a: Image.fromarray(a).quantize(256, dither=Image.Dither.NONE),
}


@pytest.mark.parametrize("kind", ARRAYS)
def test_the_same_picture_in_any_form(model, kind):
    picture = shoot("duck", 52)
    assert_is(model.recognize(ARRAYS[kind](picture)), "duck", model.recognize(picture)[0].pose, 0.1)


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_turns(tmp_path, orientation, suffix):
    exif = Image.Exif()
    exif[0x0112] = orientation
    path = tmp_path / f"turned{suffix}"
    Image.fromarray(shoot("mug", 0)).save(path, exif=exif)
    with Image.open(path) as opened:
        assert np.array_equal(images.read(path), np.array(ImageOps.exif_transpose(opened)))


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("channels", [1, 3])
def test_deep_files_keep_their_bits(tmp_path, suffix, channels):
    deep = shoot("duck", 0)[:, :, :channels].astype(np.uint16) * 16
    cv2.imwrite(str(tmp_path / f"deep{suffix}"), deep[:, :, ::-1])
    assert np.array_equal(images.read(tmp_path / f"deep{suffix}"), deep)


def test_broken_files_are_named(tmp_path, refused):
    for suffix in (".png", ".jpg"):
        path = tmp_path / f"half{suffix}"
        images.write(path, shoot("duck", 0))
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
        with refused(f"half{suffix} is damaged"):
            images.read(path)
    (tmp_path / "text.png").write_text("hello")
    with refused("text.png is not a picture"):
        images.read(tmp_path / "text.png")
    with refused("Cannot open .*absent.png"):
        images.read(tmp_path / "absent.png")


def test_an_absurd_size_is_refused_unread(tmp_path, refused):
    path = tmp_path / "huge.png"
    images.write(path, np.zeros((8, 8), np.uint8))
    data = bytearray(path.read_bytes())
    data[16:24] = struct.pack(">II", 90_000, 90_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    path.write_bytes(data)
    with refused("150 megapixels"):
        images.read(path)


@pytest.mark.parametrize(
    ("array", "words"),
    [
        (np.zeros((3, 40, 40)), "shape"),
        (np.zeros((0, 4, 3), np.uint8), "shape"),
        (None, "Give a path"),
        (np.full((9, 9), np.nan), "NaN"),
        (np.linspace(-1, 1, 81).reshape(9, 9), "black 0"),
    ],
)
def test_bad_arrays(model, refused, array, words):
    with refused(words):
        model.recognize(array)


def test_public_formats_read_as_opencv_reads_them(data):
    compared = 0
    for path in sorted((data / "formats").rglob("*.*")):
        try:
            ours = images.read(path)
        except ImageError:
            assert path.suffix not in images.SUFFIXES or cv2.imread(str(path)) is None
            continue
        theirs = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB) if ours.dtype == np.uint8 else None
        if theirs is not None and ours.shape[2] % 2:
            assert np.abs(ours.astype(int) - theirs).mean() < 3, path
            compared += 1
    assert compared > 100
