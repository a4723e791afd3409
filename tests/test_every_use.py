"""Pictures as users save them give the same answer in every use: faces, templates, compression."""

import numpy as np
import pytest
from PIL import Image

import eigenview
from eigenview.templates import find
from tests.test_faces import crop, learn_crops
from tests.test_robust import in_clutter
from tests.toys import shoot


def as_file(folder, pixels, name, mode=None, **options):
    image = Image.fromarray(pixels)
    (image.convert(mode) if mode else image).save(folder / name, **options)
    return folder / name


def turned_by_a_tag(folder, pixels):
    exif = Image.Exif()
    exif[0x0112] = 6
    return as_file(folder, np.rot90(pixels), "turned é 猫.PNG", exif=exif)


FORMS = {
    "uint16": lambda _, pixels: pixels.astype(np.uint16) * 257,
    "12 bits": lambda _, pixels: pixels.astype(np.uint16) * 16,
    "float": lambda _, pixels: pixels / 255,
    "RGBA": lambda folder, pixels: as_file(folder, pixels, "a.png", "RGBA"),
    "CMYK": lambda folder, pixels: as_file(folder, pixels, "a.tif", "CMYK"),
    "EXIF": turned_by_a_tag,
}


@pytest.fixture(scope="module")
def people():
    return learn_crops(range(3))


@pytest.mark.parametrize("form", FORMS)
def test_the_same_picture_in_another_form(form, model, people, tmp_path, refused):
    def other(pixels):
        return FORMS[form](tmp_path, pixels)

    face = crop(1, 9)
    assert people.recognize(other(face))[0].distance == pytest.approx(
        people.recognize(face)[0].distance, abs=0.02
    )
    frame = in_clutter((shoot("house", 30), 200, 170, 1))
    (hit,) = find(frame[120:201, 160:241], other(frame), angles=(-5, 5), scales=1)
    assert (hit.x, hit.y) == pytest.approx((200, 160), abs=0.02)
    assert [match.object for match in model.recognize(other(frame), search=True)] == ["house"]
    if isinstance(given := other(frame), np.ndarray):
        with refused("8 bits"):
            eigenview.compress([given], tmp_path / "archive")
    else:
        (restored,) = eigenview.compress([given], tmp_path / "archive", dimensions=1).values()
        assert np.abs(restored[:, :, :3] - frame.astype(int)).mean() < 0.5


def test_every_broken_file_is_named_before_the_work(tmp_path, refused):
    for name in ("a", "b", "c"):
        (tmp_path / name).mkdir()
        path = as_file(tmp_path / name, crop(0), f"{name}.png")
        if name != "b":
            path.write_bytes(path.read_bytes()[:300])
    with refused("a.png.*c.png"):
        eigenview.faces.learn(tmp_path, cropped=True)
    with refused("a.png.*c.png"):
        eigenview.compress(tmp_path, tmp_path / "archive")
    with refused("a.png"):
        find(crop(0)[:40, :40], tmp_path / "a" / "a.png")
    assert not (tmp_path / "archive").exists()
