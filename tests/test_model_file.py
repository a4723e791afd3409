import errno
import io
import pickle
import sys
import zlib
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

import eigenview
from eigenview.files import container
from eigenview.model.storage import VERSION
from tests.rooms import in_room, learn_in_room
from tests.toys import assert_is, learn_toys, saved, shoot, views


def rewritten(model_file, path, change, version=VERSION):
    """A copy with a right checksum, after ``change`` has had its header and arrays."""
    _, header, arrays = container.read(model_file, "model", VERSION)
    change(header, arrays)
    container.write(path, "model", version, header, arrays)
    return path


@pytest.mark.parametrize(
    "options", [{}, {"method": "nearest", "size": 16}, {"cropped": True, "tolerance": 0.9}]
)
def test_round_trip(tmp_path, options):
    learned = learn_toys(**options)
    learned.save(tmp_path / "m")
    loaded = eigenview.load(tmp_path / "m")
    assert (loaded.settings, loaded.advice) == (learned.settings, learned.advice)
    assert loaded.recognize(shoot("mug", 97)) == learned.recognize(shoot("mug", 97))


def test_an_old_cache_is_rebuilt_from_the_record(model, model_file, tmp_path):
    def age(header, arrays):
        header["cache"] = {"stamp": 0}
        for name in [name for name in arrays if name.startswith("cache")]:
            del arrays[name]

    assert saved(eigenview.load(rewritten(model_file, tmp_path / "old", age)), tmp_path) == saved(
        model, tmp_path
    )


def test_a_file_of_format_1_opens():
    loaded = eigenview.load(Path(__file__).parent / "data" / "format-1.eigenview")
    assert_is(loaded.recognize(shoot("duck", 52)), "duck", 52, 3)


def test_a_file_of_format_1_keeps_what_was_set(tmp_path):
    """The sample has a zero, a symmetry, a camera and a tuning. The values are its release's.

    Only the error bar has changed: views 30° apart now widen it by 16%.
    """
    eigenview.load(Path(__file__).parent / "data" / "format-1-cell.eigenview").save(tmp_path / "m")
    loaded = eigenview.load(tmp_path / "m")
    (duck,), (mug,) = (loaded.recognize(shoot(name, 80)) for name in ("duck", "mug"))
    assert (duck.status, duck.object, mug.object, mug.period) == ("ok", "duck", "mug", 0)
    assert (duck.pose, duck.uncertainty["pose"], *duck.place) == pytest.approx(
        (348.584, 1.16 * 0.998, -7.139, 16.371), abs=0.01
    )


def test_a_file_of_format_2_keeps_what_was_set():
    """The sample adds a depth, a calibrated area and a doubt of 2 degrees to that of format 1."""
    loaded = eigenview.load(Path(__file__).parent / "data" / "format-2.eigenview")
    (duck,) = loaded.recognize(shoot("duck", 80))
    assert (duck.status, duck.object, loaded.record.bits) == ("ok", "duck", 12)
    assert loaded.record.cell.camera.coverage < 1
    assert (duck.pose, duck.uncertainty["pose"], *duck.place) == pytest.approx(
        (348.584, 1.701, -7.139, 16.371), abs=0.01
    )


def test_an_object_of_36_large_rough_views_in_a_room_takes_under_two_megabytes(tmp_path):
    learned = learn_in_room(["house"], range(0, 360, 10), size=(800, 600), noise=8)
    assert len(saved(learned, tmp_path)) < 2e6


def test_a_file_of_format_2_with_a_room_and_crops():
    loaded = eigenview.load(Path(__file__).parent / "data" / "format-2-room.eigenview")
    picture = np.array(PIL.Image.open(Path(__file__).parent / "data" / "format-2-room.png"))
    assert_is(loaded.recognize(picture), "duck", 52, 5)
    crop = loaded.record.crops[0]
    assert crop.pixels()[crop.matte()[:, :, 0] > 0].mean(axis=0).argmin() == 2  # it is yellow


@pytest.mark.parametrize(
    "options", [{}, {"roi": (20, 10, 200, 160)}, {"colour": False}, {"cropped": True}]
)
def test_a_crop_is_the_picture_round_its_object(options, tmp_path):
    learn_toys(["duck"], range(0, 360, 45), **options).save(tmp_path / "m")
    record = eigenview.load(tmp_path / "m").record
    for label, crop, geometry in zip(
        record.labels, record.crops, record.regions.geometry, strict=True
    ):
        left, top, width, height = crop.box
        true = shoot("duck", label.parameters["pose"])[top : top + height, left : left + width]
        if options.get("colour") is False:
            true = true @ [[0.299], [0.587], [0.114]]
        assert np.abs(crop.pixels(true.shape[2]) - true.astype(float)).mean() < 3
        assert np.mean(crop.matte() > 0) * width * height == pytest.approx(geometry["area"], 0.03)


def test_a_reduced_crop_maps_back_to_its_picture():
    record = learn_toys(["house"], [30], {"size": (1200, 900)}).record
    (crop,), (geometry,) = record.crops, record.regions.geometry
    assert crop.size[0] < 0.7 * crop.box[2]
    y, x, _ = np.nonzero(crop.matte())
    assert crop.to_frame() @ (x.mean(), y.mean(), 1) == pytest.approx(geometry["centre"], abs=1)


def test_info_says_which_objects_have_no_crops(run, model_file, tmp_path):
    old = Path(__file__).parent / "data" / "format-1.eigenview"
    pictures, labels = views(["truck"], range(0, 360, 45))
    eigenview.load(old).add(pictures, **labels).save(tmp_path / "mixed")
    record = eigenview.load(tmp_path / "mixed").record
    assert [crop is not None for crop in record.crops] == [
        label.object == "truck" for label in record.labels
    ]
    (line,) = [each for each in run("info", tmp_path / "mixed")[1].splitlines() if "crops" in each]
    assert "duck" in line and "truck" not in line
    learn_toys(method="nearest", size=16).save(tmp_path / "nearest")
    assert eigenview.load(tmp_path / "nearest").record.crops == []
    for path in (model_file, tmp_path / "nearest"):
        assert "crops" not in run("info", path)[1].replace(str(path), "")


def test_absurd_crops_and_rooms(tmp_path, refused):
    learn_in_room(["duck"]).save(sound := tmp_path / "sound")

    def array(name, change):
        return lambda _, arrays: arrays.update({name: change(arrays[name].copy())})

    def room(**values):
        return lambda header, _: header["record"]["rooms"][0].update(values)

    bomb = np.frombuffer(zlib.compress(bytes(10**7)), np.uint8)
    names = [name for name in container.read(sound, "model", VERSION)[2] if name.count("/") > 1]
    for change in (
        array("record/crops/table", lambda table: table * [1, 1, 1, 1, 10**4, 10**4, 1]),
        array("record/crops/table", np.negative),
        array("record/crops/mattes", lambda _: bomb),
        array("record/rooms/0/states", lambda states: states + 1),
        array("record/rooms/0/probes", lambda probes: probes + 1),
        room(views=[10**6]),
        room(window=[0, 0, 10**8, 10**8]),
        room(noise=0),
        *(array(name, lambda each: each[:-1]) for name in names if name.startswith("record")),
    ):
        with refused("damaged"):
            eigenview.load(rewritten(sound, tmp_path / "lie", change))
    # The pixels of a crop are read when they are needed, and its stated size is held to.
    crop, large = eigenview.load(sound).record.crops[0], io.BytesIO()
    PIL.Image.fromarray(in_room("duck", 0)).save(large, "JPEG")
    for jpeg in (crop.jpeg[:700], b"", large.getvalue()):
        with refused("damaged"):
            crop._replace(jpeg=jpeg).pixels()


def test_damaged_foreign_and_newer_files(model_file, tmp_path, refused):
    whole, path = model_file.read_bytes(), tmp_path / "bad.eigenview"
    contents = [b"", whole[:5], whole[:-1], whole + b"x", b"\xff" * 64, pickle.dumps(print)]
    contents.append(whole.replace(b"duck", b"dock"))
    random = np.random.default_rng(0)
    for at in (*random.integers(0, 9000, 40), *random.integers(0, len(whole), 10)):
        contents.append(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
    for content in contents:
        path.write_bytes(content)
        with refused("bad.eigenview"):
            eigenview.load(path)
    with refused("newer eigenview"):
        eigenview.load(rewritten(model_file, path, lambda *_: None, version=VERSION + 1))


def test_no_array_can_lie_about_its_shape(model_file, tmp_path, refused):
    for name in container.read(model_file, "model", VERSION)[2]:
        if not name.startswith(("cache/1", "cache/2")):

            def shorten(_, arrays, name=name):
                arrays[name] = arrays[name][:-1] if "control" not in name else arrays[name][:2]

            with refused("damaged"):
                eigenview.load(rewritten(model_file, tmp_path / "lie", shorten))


def test_a_full_disk_leaves_the_old_model(model, tmp_path, monkeypatch, refused):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "m").write_bytes(b"old")
    monkeypatch.setattr("os.fsync", full)
    with refused("No space left"):
        model.save(tmp_path / "m")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


@pytest.mark.skipif(sys.platform != "linux", reason="it limits a file's size as Linux does")
def test_a_write_that_fails_part_way(model, tmp_path, refused):
    import resource

    (tmp_path / "m").write_bytes(b"old")
    (tmp_path / "m").chmod(0o640)
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, usual[1]))
    try:
        with refused("Cannot write"):
            model.save(tmp_path / "m")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]
    model.save(tmp_path / "m")
    assert (tmp_path / "m").stat().st_mode & 0o777 == 0o640


def test_add_and_remove_equal_learning_afresh(model, tmp_path):
    learn_toys(["duck", "mug"]).save(tmp_path / "two")
    two = eigenview.load(tmp_path / "two")
    pictures, labels = views(["house"])
    grown = two.add(pictures, **labels)
    for name in grown.objects:
        assert grown.recognize(shoot(name, 97)) == model.recognize(shoot(name, 97))
    assert saved(grown.remove("house"), tmp_path) == saved(two, tmp_path)
    assert list(two.objects) == ["duck", "mug"]


def test_a_name_that_is_already_learned(model, refused):
    pictures, labels = views(["duck"], range(5, 360, 30))
    with refused("'duck' comes twice"):
        model.add(pictures, **labels)
    assert model.add(pictures, **labels, repeated="replace").objects["duck"].views == 12
    assert model.add(pictures, **labels, repeated="extend").objects["duck"].views == 36
    assert list(model.add(pictures, **labels, repeated="stance").objects["duck"].stances) == [
        None,
        "2",
    ]
    with refused("same axes"):
        model.add(pictures, objects="duck", repeated="extend")
    with refused("no object named 'dukc'.*duck"):
        model.remove("dukc")
    with refused("empty"):
        model.remove(model.objects)
