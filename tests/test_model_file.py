import errno
import pickle
import sys
from pathlib import Path

import numpy as np
import pytest

import eigenview
from eigenview.files import container
from eigenview.model.storage import VERSION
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
    """The sample has a zero, a symmetry, a camera and a tuning. The values are its release's."""
    eigenview.load(Path(__file__).parent / "data" / "format-1-cell.eigenview").save(tmp_path / "m")
    loaded = eigenview.load(tmp_path / "m")
    (duck,), (mug,) = (loaded.recognize(shoot(name, 80)) for name in ("duck", "mug"))
    assert (duck.status, duck.object, mug.object, mug.period) == ("ok", "duck", "mug", 0)
    assert (duck.pose, duck.uncertainty["pose"], *duck.place) == pytest.approx(
        (348.584, 0.998, -7.139, 16.371), abs=0.01
    )


def test_a_file_of_format_2_keeps_what_was_set():
    """The sample adds a depth, a calibrated area and a doubt of 2 degrees to that of format 1."""
    loaded = eigenview.load(Path(__file__).parent / "data" / "format-2.eigenview")
    (duck,) = loaded.recognize(shoot("duck", 80))
    assert (duck.status, duck.object, loaded.record.bits) == ("ok", "duck", 12)
    assert loaded.record.cell.camera.coverage < 1
    assert (duck.pose, duck.uncertainty["pose"], *duck.place) == pytest.approx(
        (348.584, 1.596, -7.139, 16.371), abs=0.01
    )


def test_an_object_of_36_views_takes_under_a_megabyte(tmp_path):
    assert len(saved(learn_toys(["duck"], range(0, 360, 10)), tmp_path)) < 1e6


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
