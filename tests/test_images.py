import io
import struct
import sys
import zlib

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

import eigenview
from eigenview import ImageError
from eigenview.files import images
from tests.toys import assert_is, shoot, views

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


def with_pixel(picture, value, size=1):
    picture[:size, :size] = value
    return picture


def with_alpha(picture, alpha, odd):
    return with_pixel(
        np.dstack([picture, np.full_like(picture[..., 0], alpha)]), (*picture[0, 0], odd)
    )


@pytest.mark.parametrize(
    "spoil",
    [
        lambda a: with_pixel(a / 255, 3),
        lambda a: with_pixel(a / 255, 1e6),
        lambda a: with_pixel(a / 255, 9, size=2),
        lambda a: with_pixel(a / 255, -1),
        lambda a: with_pixel(a.astype(np.float32), 5000),
        lambda a: with_pixel(a.astype(np.uint16) * 16, 65535),
        lambda a: with_alpha(a, 255, 254),
        lambda a: with_alpha(a, 255, 0),
        lambda a: with_alpha(a, 0, 255),
    ],
)
def test_an_odd_pixel_does_not_change_how_the_rest_is_read(spoil):
    pixels, alpha = images.read_bytes(spoil(shoot("duck", 52)))
    assert alpha is None
    assert np.abs(pixels - shoot("duck", 52).astype(int))[2:].max() <= 1


def test_a_small_bright_object_on_black_is_no_odd_pixel():
    picture = np.zeros((480, 640, 1), np.uint8)
    picture[9:14, 9:14] = 200
    noisy = picture + np.random.default_rng(0).uniform(0, 0.4, picture.shape)
    for deep in (picture.astype(float), noisy, picture.astype(np.uint16) * 257):
        assert np.array_equal(images.read_bytes(deep)[0], picture)


def test_a_cameras_dark_pictures_keep_its_depth(tmp_path):
    """Each alone would be taken for 10 bits, and brightened fourfold."""
    pictures, labels = views(["duck", "mug"])
    pictures = [each // 4 if i % 3 == 0 else each for i, each in enumerate(pictures)]
    eigenview.learn([each.astype(np.uint16) * 16 for each in pictures], **labels).save(
        tmp_path / "m"
    )
    deep, plain, dark = (
        eigenview.load(tmp_path / "m"),
        eigenview.learn(pictures, **labels),
        shoot("duck", 52) // 4,
    )
    backdrops = [each.record.regions.geometry["backdrop"] for each in (deep, plain)]
    np.testing.assert_allclose(*backdrops, atol=1)
    for given in (dark.astype(np.uint16) * 16, dark):
        np.testing.assert_allclose(deep.regions(given).patches, plain.regions(dark).patches, atol=1)
    assert_is(deep.recognize(shoot("duck", 52).astype(np.uint16) * 257), "duck", 52)


@pytest.mark.parametrize("options", [{}, {"compression": "zlib", "byteorder": ">"}])
def test_deep_tiffs_in_planes_or_with_white_at_zero(tmp_path, options):
    deep, path = shoot("duck", 0).astype(np.uint16) * 16, tmp_path / "a.tif"
    tifffile.imwrite(
        path, np.moveaxis(deep, 2, 0), photometric="rgb", planarconfig="separate", **options
    )
    with Image.open(path) as opened:
        assert np.array_equal(images.read(path), deep) and np.array_equal(images.read(opened), deep)
    tifffile.imwrite(path, 65535 - deep[..., 1], photometric="miniswhite", **options)
    assert np.array_equal(images.read(path)[..., 0], deep[..., 1])


@pytest.mark.parametrize(("most", "gain"), [(1023, 4), (4095, 16), (65535, 16), (65535, 257)])
def test_deep_ppm(tmp_path, most, gain):
    picture = shoot("duck", 0, size=(40, 30))
    (tmp_path / "a.ppm").write_bytes(
        b"P6 40 30 %d\n" % most + (picture * np.uint16(gain)).astype(">u2").tobytes()
    )
    np.testing.assert_allclose(images.read_bytes(tmp_path / "a.ppm")[0], picture, atol=1)


def test_heic(model, tmp_path, monkeypatch, refused):
    pillow_heif = pytest.importorskip("pillow_heif")
    exif = Image.Exif()
    exif[0x0112] = 6  # as a phone that was held upright leaves it
    pillow_heif.register_heif_opener()
    Image.fromarray(np.rot90(shoot("duck", 52))).save(
        path := tmp_path / "duck.HEIC", exif=exif.tobytes(), quality=90
    )
    assert_is(model.recognize(path), "duck", 52)
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with refused("duck.HEIC is a HEIC photograph.*pillow-heif"):
        eigenview.learn(tmp_path)


def test_a_pillow_image_that_cannot_be_loaded(tmp_path, refused):
    images.write(path := tmp_path / "a.png", shoot("duck", 0))
    with refused("is damaged"):
        images.read(Image.open(io.BytesIO(path.read_bytes()[:2000])))
    with Image.open(path) as closed:
        pass
    with refused("a.png"):
        images.read(closed)


@pytest.mark.parametrize("kind", ARRAYS)
def test_whatever_is_recognised_can_be_drawn(model, kind):
    picture = shoot("duck", 52)
    matches = model.recognize(given := ARRAYS[kind](picture))
    assert (
        np.abs(eigenview.draw(given, matches) - eigenview.draw(picture, matches).astype(int)).mean()
        < 1
    )


def test_drawing_hits_paths_and_opencvs_order(model, tmp_path, refused):
    images.write(path := tmp_path / "a.png", picture := shoot("house", 30))
    (match,), hits = model.recognize(path), eigenview.templates.find(picture[40:140, 70:170], path)
    drawn = eigenview.draw(path, match)
    assert np.array_equal(eigenview.draw(picture[..., ::-1], [match], bgr=True)[..., ::-1], drawn)
    assert np.any(eigenview.draw(path, hits) != eigenview.draw(path, []))
    with refused("not of the size"):
        eigenview.draw(picture[:100], [match])
    with refused("matches or hits"):
        eigenview.draw(picture, [[match]])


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
        ([[1, 2], [3]], "no array of numbers"),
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
