"""Seeded fuzzing of what this project parses. Bad input may be refused, and nothing else.

Each test also counts what was accepted, so that refusing everything does not pass.
"""

import copy
import io
import os
from collections import Counter
from contextlib import suppress

import numpy as np
import pytest

import eigenview
from eigenview.cli.asking import requests
from eigenview.files import container
from eigenview.rig.studio import Studio
from eigenview.sources import manifest
from eigenview.sources.pattern import compile_pattern
from eigenview.sources.views import Reading
from tests.rooms import in_room, learn_in_room
from tests.test_faces import crop, learn_crops
from tests.toys import learn_toys, shoot

ROUNDS = int(os.environ.get("EIGENVIEW_FUZZ", 150))
ODD_VALUES = [
    None,
    -1,
    0,
    1,
    3,
    10**9,
    10**400,
    1e300,
    -1e-300,
    0.5,
    "",
    "pose",
    [],
    [[]],
    {},
    True,
]
PIECES = [*b',;\t"\n\r\\/{}*.-+e0 \x00\xff', *b"\xef\xbb\xbf"]


def mutated(text, random):
    data = bytearray(text)
    for _ in range(random.integers(1, 6)):
        at, piece = random.integers(len(data) + 1), bytes([random.choice(PIECES)])
        data[at : at + random.integers(3)] = piece * random.choice([0, 1, 1, 2, 40])
    return bytes(data)


def test_manifests(tmp_path):
    random = np.random.default_rng(0)
    text = b'file,object,pose,mask,mouth_x\na.png,a,10.5,,\n"b,.png",007,-3e1,m.png,\n'
    accepted = 0
    for _ in range(4 * ROUNDS):
        (tmp_path / "m.csv").write_bytes(mutated(text, random))
        with suppress(eigenview.EigenviewError):
            first, *others = manifest.read(tmp_path / "m.csv", Reading()).views
            accepted += 1
            for view in (first, *others):
                assert view.object and np.isfinite(list(view.parameters.values())).all()
        with pytest.raises(eigenview.EigenviewError):  # none of its pictures exists
            eigenview.learn(tmp_path / "m.csv")
    assert 0.1 < accepted / (4 * ROUNDS) < 0.9


def test_patterns():
    random, names = np.random.default_rng(0), []
    for _ in range(10 * ROUNDS):
        text = mutated(b"{object}/*_r{pose}_l{light}.png", random).decode(errors="replace")
        with suppress(eigenview.EigenviewError):
            if found := compile_pattern(text, ()).fullmatch("mug/" + "a_" * 30 + "r10_l-5.png"):
                names.append(found.groupdict().get("object", ""))
    assert names.count("mug") > ROUNDS / 10
    assert [name for name in names if "/" in name] == []


def test_requests():
    random = np.random.default_rng(0)
    for _ in range(ROUNDS):
        data = mutated(b'a.png\r\n"b c.png"\nshoot\n', random) + b"\n"
        assert len(list(requests(io.BytesIO(data)))) == data.count(b"\n")


def spoil(header, arrays, random):
    """Change one value of the header, or one array, as a faulty or hostile writer might."""
    if random.random() < 0.5:
        owner, key = None, None
        while (
            isinstance(header, dict | list) and header and (owner is None or random.random() < 0.9)
        ):
            keys = list(header) if isinstance(header, dict) else range(len(header))
            owner, key = header, keys[random.integers(len(keys))]
            header = owner[key]
        owner[key] = ODD_VALUES[random.integers(len(ODD_VALUES))]
        return
    name = random.choice(sorted(arrays))
    array, how = arrays[name].copy(), random.integers(3)
    if how == 0 or not array.size:
        arrays[name] = np.delete(
            array, slice(random.integers(2), None, 2), random.integers(array.ndim)
        )
    else:
        value = random.choice(
            [0, 1, 7, 200] if array.dtype.kind != "f" else [0, -1, 1e-30, 1e6, 3e38]
        )
        array.flat[random.integers(array.size) if how == 1 else slice(None)] = value
        arrays[name] = array


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("kind", ["objects", "cell", "room", "faces", "archive"])
def test_files_whose_checksum_is_right(kind, tmp_path):
    path, picture, random = tmp_path / "file", shoot("duck", 50), np.random.default_rng(0)
    if kind == "archive":
        eigenview.compress([shoot("duck", p, size=(40, 30)) for p in range(0, 90, 15)], path)
    elif kind == "faces":
        learn_crops(range(2)).save(path)
        picture = crop(0, 9)
    elif kind == "room":
        learn_in_room(["duck"], range(0, 360, 45)).save(path)
        picture = in_room("duck", 50)
    else:
        model, places = (
            learn_toys(["duck", "mug"], range(0, 360, 45)),
            [(-1, -1), (1, -1), (1, 1), (-1, 1)],
        )
        if kind == "cell":
            pairs = np.hstack([Studio().pixels(places), places])
            model = eigenview.calibrate(eigenview.zero(model, shoot("duck", 45)), points=pairs)
        model.save(path)
    label = "archive" if kind == "archive" else "model"
    version, *whole = container.read(path, label, 99)
    name, outcomes = {"faces": "p0"}.get(kind, "duck"), Counter()
    for _ in range(ROUNDS):
        header, arrays = copy.deepcopy(whole[0]), dict(whole[1])
        spoil(header, arrays, random)
        container.write(path, label, version, header, arrays)
        try:
            if kind == "archive":
                dtypes = [each.dtype for each in eigenview.Archive(path).values()]
                assert dtypes == [np.uint8] * 6
                outcomes["used"] += 1
            else:
                model = eigenview.load(path)
                matches = model.recognize(picture)
                assert model.advice.errors.keys() == model.objects.keys()
                assert {match.nearest for match in matches} <= model.objects.keys()
                outcomes["used" if [m.object for m in matches] == [name] else "misled"] += 1
        except eigenview.EigenviewError:
            outcomes["refused"] += 1
    assert min(outcomes["used"], outcomes["refused"]) > ROUNDS / 20, outcomes
    assert outcomes["misled"] < outcomes["used"]
