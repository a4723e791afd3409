import struct
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

import eigenview
from eigenview.files import container, images
from tests.toys import shoot

TURN = [shoot("duck", pose, size=(101, 67)) for pose in range(0, 360, 15)]


def psnr(first, second):
    return 10 * np.log10(255**2 / np.mean((np.array(first, float) - second) ** 2))


@pytest.mark.parametrize("options", [{}, {"dimensions": 1}, {"dimensions": 3}])
def test_the_textbook_example(tmp_path, options):
    pictures = np.outer([1, 2, 4, 3, 5, 6], [1, 2, 3])[:, None]
    archive = eigenview.compress(pictures, tmp_path / "a", **options)
    assert (archive.dimensions, archive.psnr) == (1, np.inf)
    np.testing.assert_array_equal(list(archive.values()), pictures)


@pytest.mark.parametrize("quality", [28, 38, 55])
def test_the_quality_is_reached_and_told_truly(tmp_path, quality):
    archive = eigenview.compress(TURN, tmp_path / "a", quality=quality)
    assert archive.psnr == pytest.approx(psnr(TURN, list(archive.values())), abs=1e-3)
    assert quality <= archive.psnr < quality + 1
    assert archive.size == (tmp_path / "a").stat().st_size < np.array(TURN).nbytes


def test_dimensions_lose_what_an_svd_loses(tmp_path):
    rows = np.reshape(TURN, (len(TURN), -1)).astype(float)
    singular = np.linalg.svd(rows - rows.mean(axis=0), compute_uv=False)
    best = 10 * np.log10(255**2 * rows.size / np.sum(singular[5:] ** 2))
    archive = eigenview.compress(TURN, tmp_path / "a", dimensions=5)
    assert (archive.dimensions, archive.psnr) == (5, pytest.approx(best, abs=0.3))


def test_names_and_sizes_come_back_and_nothing_is_overwritten(run, tmp_path):
    pictures = {
        "a/é 猫.png": TURN[0],
        "a/b.PNG": TURN[1],
        "grey.pgm": TURN[2][:30, :, 0],
        "c.jpg": TURN[3],
    }
    pictures["clear.png"] = np.dstack([TURN[4], TURN[4][:, :, 0]])
    for name, picture in pictures.items():
        images.write(tmp_path / "in" / name, picture)
    archive, out = tmp_path / "a.eigenview", tmp_path / "out"
    assert "bytes on disk" in run("compress", tmp_path / "in", "-o", archive)[1]
    assert run("decompress", archive, out, "--name", "c.jpg")[0] == 0
    status, _, err = run("decompress", archive, "-o", out)
    assert (status, "--overwrite" in err, len(list(out.iterdir()))) == (1, True, 1)
    assert run("decompress", archive, out, "--overwrite")[0] == 0
    for name, picture in pictures.items():
        assert psnr(np.atleast_3d(picture), images.read(out / name)) > 38
    assert "is no model" in run("learn", tmp_path / "in", "-o", archive)[2]


@pytest.mark.parametrize(
    "name", ["../x.png", "/x.png", "C:\\x.png", "a\\..\\..\\x.png", "link/x.png", "x.sh"]
)
def test_no_name_leaves_the_folder(tmp_path, refused, name):
    eigenview.compress(TURN[:2], tmp_path / "a")
    _, header, arrays = container.read(tmp_path / "a", "archive", 1)
    header["groups"][0]["names"][1] = name
    container.write(tmp_path / "a", "archive", 1, header, arrays)
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "link").symlink_to(tmp_path)
    with refused("no picture's name within"):
        eigenview.decompress(tmp_path / "a", tmp_path / "out")
    assert not list(tmp_path.glob("*.png")) + list(tmp_path.glob("out/*.png"))


def test_an_archive_that_lies_is_refused(tmp_path, refused):
    eigenview.compress(TURN[:3], tmp_path / "a")
    changes = [
        {"shape": each} for each in ([10**5] * 2 + [3], [67, 300, 3], [0, 1, 1], "ab", [1.5, 2, 3])
    ]
    for change in [*changes, {"names": [1, 2, 3]}, {"names": ["a.png"]}, {"names": list("abcd")}]:
        _, header, arrays = container.read(tmp_path / "a", "archive", 1)
        header["groups"][0] |= change
        container.write(tmp_path / "b", "archive", 1, header, arrays)
        with refused("damaged"):
            list(eigenview.Archive(tmp_path / "b").values())


def test_an_archive_of_format_1_opens():
    archive = eigenview.Archive(Path(__file__).parent / "data" / "archive-1.eigenview")
    assert psnr(TURN[:6], list(archive.values())) > 34.9


def test_bad_input(tmp_path, refused):
    for source, words in (([], "empty"), ([TURN[0] / 255], "8 bits"), (["gone.png"], "gone.png")):
        with refused(words):
            eigenview.compress(source, tmp_path / "a")
    with refused("not both"):
        eigenview.compress(TURN, tmp_path / "a", dimensions=3, quality=30)
    with refused("PSNR"):
        eigenview.compress(TURN, tmp_path / "a", quality=90)


@pytest.mark.parametrize("ending", ["tif", "gif", "webp", "png"])
def test_a_file_of_several_pages_is_refused(tmp_path, refused, ending):
    first, *others = map(PIL.Image.fromarray, TURN[:3])
    first.save(tmp_path / f"one.{ending}")
    assert list(eigenview.compress(tmp_path, tmp_path / "a")) == [f"one.{ending}"]
    for name in ("x", "y"):
        first.save(tmp_path / f"{name}.{ending}", save_all=True, append_images=others)
    with refused(f"pages or frames in x.{ending}, y.{ending}, and"):
        eigenview.compress(tmp_path, tmp_path / "b")
    assert not (tmp_path / "b").exists()


def test_a_preview_is_no_page_but_a_stereo_view_is(tmp_path, refused):
    photo, path = PIL.Image.fromarray(TURN[0]), tmp_path / "camera.jpg"
    photo.save(path, "MPO", save_all=True, append_images=[photo.reduce(4)])
    photo, preview = photo.copy(), photo.reduce(4)
    preview.encoderinfo = {"tiffinfo": {254: 1}}
    photo.save(tmp_path / "scan.tif", save_all=True, append_images=[preview])
    archive = eigenview.compress(tmp_path, tmp_path / "a")
    assert [each.shape for each in archive.values()] == [TURN[0].shape] * 2

    content = bytearray(path.read_bytes())
    second = content.index(b"MPF") + 4 + 50 + 16  # past the index's tags and its first entry
    struct.pack_into("<L", content, second, 0x020002)  # its type is now "disparity"
    path.write_bytes(content)
    with refused("frames in camera.jpg, and"):
        eigenview.compress(tmp_path, tmp_path / "a")
