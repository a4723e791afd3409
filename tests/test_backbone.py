"""The backbone, on the real weights of DINOv2-small, and on tiny networks of other kinds."""

import json
import os
import pickle
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import pytest

import eigenview
from benchmarks import shoots
from benchmarks.common import Split
from benchmarks.second_shoot import score
from eigenview.backbones import bank_file
from eigenview.backbones.network import Backbone
from eigenview.backbones.tokens import Tokens, ViewTokens
from eigenview.backbones.windows import Framing
from eigenview.core.vectors import unit
from eigenview.files import container, images
from eigenview.imaging.segmentation.detected import pasted
from eigenview.recognition.request import Query
from eigenview.rig.solids import LOOK_ALIKES
from eigenview.rig.studio import Studio
from tests.toys import around, assert_is, has_deep, learn_toys, saved, shoot, views

DINO = "facebook/dinov2-small"
DATA = Path(__file__).parent / "data"
SPARSE = range(0, 360, 45)
TINY = {"hidden_size": 32, "num_hidden_layers": 4, "num_attention_heads": 2}


@pytest.fixture(scope="module")
def transformers():
    if not has_deep():
        pytest.skip('install the extra "deep" to test the backbone')
    import transformers

    return transformers


@pytest.fixture(scope="module")
def dino(transformers):
    return Backbone(DINO)


@pytest.fixture(scope="module")
def deep(dino):
    return learn_toys(backbone=dino)


@pytest.fixture(scope="module")
def deep_file(deep, tmp_path_factory):
    deep.save(path := tmp_path_factory.mktemp("deep") / "toys.eigenview")
    return path


@pytest.fixture
def tiny(transformers, tmp_path):
    """Save a network with random weights, and give its folder."""

    def save(kind, **config):
        network = transformers.AutoModel.from_config(
            transformers.AutoConfig.for_model(kind, **config)
        )
        network.save_pretrained(folder := tmp_path / kind)
        return folder

    return save


@pytest.fixture
def shown(monkeypatch):
    """The crops that the network is run on."""
    crops, tokens = [], Backbone.tokens
    monkeypatch.setattr(Backbone, "tokens", lambda self, x: crops.extend(x) or tokens(self, x))
    return crops


def python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


# These need no network.


def test_the_default_path_imports_no_network(model_file, tmp_path):
    images.write(picture := tmp_path / "duck.png", shoot("duck", 40))
    result = python(
        "import sys, eigenview\n"
        f"eigenview.load({str(model_file)!r}).recognize({str(picture)!r}, search=True)\n"
        "print({'torch', 'transformers', 'huggingface_hub'} & set(sys.modules))"
    )
    assert result.stdout == "set()\n"


def test_without_the_extra_one_line_says_what_to_install(folder, tmp_path):
    arguments = ["learn", str(folder), "-o", str(tmp_path / "m"), "--backbone", DINO]
    result = python(
        "import sys; sys.modules['torch'] = None\n"
        f"from eigenview.cli.main import main; sys.exit(main({arguments}))"
    )
    assert result.returncode == 2
    assert result.stderr.count("\n") == 1
    assert "install deep" in result.stderr


@pytest.mark.parametrize("options", [{"faces": True, "object_dimensions": 0}, {"method": "paper"}])
def test_a_model_that_keeps_no_crops_takes_no_backbone(options, refused):
    with refused("no crops that a backbone"):
        learn_toys(backbone=DINO, **options)


def test_faces_take_no_backbone(folder, refused):
    with refused("not for faces"):
        eigenview.faces.learn(folder, backbone=DINO)


def test_a_patch_may_move_by_one_place_and_a_hidden_one_does_not_count():
    grid = np.eye(128, dtype=np.float32)[:64].reshape(8, 8, 128)  # no two patches are alike
    cover, clear = np.zeros((8, 8), np.float32), np.ones(64, np.float32)
    cover[2:6, 2:6] = 1
    learned = ViewTokens.of([Tokens(grid.reshape(64, -1), cover.ravel(), clear)])

    def moved(by):
        return Tokens(np.roll(grid, by, 1).reshape(64, -1), np.roll(cover, by, 1).ravel(), clear)

    assert learned.compare(moved(1)) == pytest.approx((0, 0), abs=1e-3)
    assert learned.compare(moved(2)) == pytest.approx((1, 1), abs=1e-3)
    other, hidden = moved(0).vectors, np.arange(64) == 3 * 8 + 3
    other[hidden] = np.eye(128)[100]
    assert learned.compare(Tokens(other, cover.ravel(), clear)) == pytest.approx((1 / 16, 1), 1e-2)
    covered = Tokens(other, cover.ravel() * ~hidden, clear * ~hidden)
    assert learned.compare(covered) == pytest.approx((0, 0), abs=1e-3)


@pytest.mark.parametrize("turn", [0, 50])
def test_a_region_gives_the_window_of_its_learned_view(turn):
    """Wherever it lies in a region of interest, at any size, and however it is turned."""
    picture = shoot("duck", 30)
    model = eigenview.learn([picture], objects="duck", rotations=True)
    height, width, _ = picture.shape
    warp = cv2.getRotationMatrix2D((width / 2, height / 2), turn, 1.6)
    warp[:, 2] += 330, 250
    frame = cv2.warpAffine(picture, warp, (1100, 900), borderMode=cv2.BORDER_REPLICATE)
    request = model.request({"roi": (110, 70, 900, 800)})
    (found,) = model.pipeline.find(Query(frame), request)
    (decision,) = model.pipeline.recognise(Query(frame), request)
    framing, rotation = Framing(model.settings, 112), decision.parameters["rotation"]
    region = framing.of_region(found.picture, decision.observation, rotation)
    geometry = model.pipeline.recognise(Query(picture), model.request({}))[0].observation.geometry
    view = framing.of_view(model.record.crops[0], geometry, 0)
    assert np.abs(region.pixels - view.pixels.astype(int)).mean() < 3
    assert np.abs(region.matte - view.matte.astype(int)).mean() < 4


# The network.


def test_tokens_are_those_of_the_ninth_block_after_the_networks_own_preprocessing(
    dino, transformers
):
    import torch

    crop = cv2.resize(shoot("duck", 30), (112, 112))
    scaled = (crop / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    whole = transformers.AutoModel.from_pretrained(DINO)
    with torch.inference_mode():
        pixels = torch.tensor(scaled, dtype=torch.float32).permute(2, 0, 1)[None]
        ninth = whole(pixels, output_hidden_states=True).hidden_states[9]
        expected = unit(whole.layernorm(ninth)[0, 1:].numpy())
    np.testing.assert_allclose(dino.tokens(crop[None])[0], expected, atol=2e-3)


@pytest.mark.parametrize(
    ("kind", "config", "size"),
    [("vit", {"patch_size": 16}, 128), ("dinov2_with_registers", {"patch_size": 14}, 112)],
)
def test_other_transformers_give_a_token_for_each_patch(tiny, kind, config, size):
    backbone, crops = Backbone(tiny(kind, **TINY, **config)), np.zeros((2, size, size, 1), np.uint8)
    patch = size // 8
    crops[1, 2 * patch : 3 * patch, 5 * patch : 6 * patch] = 255
    dark, marked = backbone.tokens(crops)
    assert np.linalg.norm(marked - dark, axis=1).argmax() == 2 * 8 + 5


def test_the_preprocessors_mean_and_deviation_are_used(tiny):
    folder, crops = tiny("vit", **TINY), np.full((1, 128, 128, 3), 100, np.uint8)
    tokens = []
    for mean, level in ((0.0, 100), (0.2, 151)):
        stated = {"image_mean": [mean] * 3, "image_std": [0.5] * 3}
        (folder / "preprocessor_config.json").write_text(json.dumps(stated))
        tokens.append(Backbone(folder).tokens(np.full_like(crops, level)))
    np.testing.assert_allclose(*tokens, atol=1e-4)


@pytest.mark.parametrize(
    ("kind", "config"),
    [("resnet", {"depths": [1], "hidden_sizes": [8]}), ("vit_mae", TINY)],
)
def test_a_network_without_patch_tokens_is_refused(tiny, kind, config, refused):
    with refused(f"type {kind}, which gives no token"):
        Backbone(tiny(kind, **config))


def test_only_whole_safetensors_weights_are_read(tiny, refused):
    weights = (folder := tiny("vit", **TINY)) / "model.safetensors"
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"num_hidden_layers": 12}))
    with refused("its weights lack"):
        Backbone(folder)
    weights.write_bytes(weights.read_bytes()[:1000])
    with refused("cannot be loaded"):
        Backbone(folder)
    weights.rename(folder / "pytorch_model.bin")
    with refused("any other format are not read"):
        Backbone(folder)


def test_a_networks_own_code_is_not_run(tiny, tmp_path, refused):
    folder, mark = tiny("vit", **TINY), tmp_path / "ran"
    (folder / "own.py").write_text(f"open({str(mark)!r}, 'w').close()")
    own = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}
    (folder / "config.json").write_text(json.dumps(own))
    with refused("cannot be loaded"):
        Backbone(folder)
    assert not mark.exists()


def test_without_the_weights_one_line_says_what_to_do(transformers, deep_file, tmp_path):
    code = f"from eigenview.cli.main import main; main(['info', {str(deep_file)!r}])"
    result = python(code, HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(tmp_path))
    assert result.stderr.count("\n") == 1
    assert "give a folder" in result.stderr


def test_it_serves_as_features(dino):
    model = learn_toys(("duck", "mug"), SPARSE, name_features=dino)
    assert model.recognize(shoot("mug", 50))[0].nearest == "mug"


# The model.


def test_a_close_fit_is_answered_as_without_the_network(deep, model, shown):
    picture = shoot("house", 37)
    assert deep.recognize(picture) == model.recognize(picture)
    assert not shown


def test_a_saved_model_opens_without_running_the_network(deep, deep_file, dino, shown, tmp_path):
    loaded = eigenview.load(deep_file, backbone=dino)
    assert not shown
    assert saved(loaded, tmp_path) == deep_file.read_bytes()
    assert deep_file.stat().st_size < 3 * 2e6 * 24 / 36


def test_a_model_is_given_a_backbone_as_it_is_opened(model_file, deep_file, dino, tmp_path):
    assert saved(eigenview.load(model_file, backbone=dino), tmp_path) == deep_file.read_bytes()


def test_a_model_of_format_1_lacks_the_crops(dino, refused):
    with refused("needs larger crops .* Learn it again"):
        eigenview.load(DATA / "format-1.eigenview", backbone=dino)


def test_tokens_with_another_stamp_are_made_again(deep_file, dino, shown, monkeypatch):
    monkeypatch.setattr(bank_file, "STAMP", bank_file.STAMP + 1)
    eigenview.load(deep_file, backbone=dino)
    assert len(shown) >= 3 * 24


def test_damaged_tokens_are_refused(deep_file, dino, tmp_path, refused):
    version, header, arrays = container.read(deep_file, "model", 2)
    arrays["cache/1/tokens/codes"] = arrays["cache/1/tokens/codes"][1:]
    container.write(tmp_path / "m", "model", version, header, arrays)
    with refused("is damaged"):
        eigenview.load(tmp_path / "m", backbone=dino)


def test_edits_run_the_network_only_on_new_views(deep, shown):
    fewer = deep.remove("mug")
    eigenview.zero(fewer.symmetric({"house": 2}), shoot("duck", 30), 0)
    assert not shown
    pictures, labels = views(["mug"])
    again = fewer.add(pictures, **labels)
    assert 24 <= len(shown) < 2 * 24
    picture = shoot("mug", 50, elevation=50)
    assert again.recognize(picture) == deep.recognize(picture)


def test_a_copy_of_the_network_is_taken_and_any_other_refused(
    transformers, deep_file, tmp_path, run
):
    network = transformers.AutoModel.from_pretrained(DINO)
    network.save_pretrained(folder := tmp_path / "network")
    network.layernorm.bias.data[0] += 0.001
    network.save_pretrained(other := tmp_path / "other")
    images.write(picture := tmp_path / "duck.png", shoot("duck", 40))
    run("--version")  # takes what saving printed
    status, out, err = run("recognize", deep_file, picture, "--json", "--backbone", folder)
    assert (status, json.loads(out)["matches"][0]["object"], err) == (0, "duck", "")
    status, _, err = run("recognize", deep_file, picture, "--backbone", other)
    assert (status, err.count("\n")) == (1, 1)
    assert "other weights" in err


def test_threads_and_processes_give_the_same_answers(deep, shown):
    pictures = [shoot(name, 50, elevation=50) for name in ("duck", "mug", "house")]
    expected = [[(m.object, m.nearest) for m in deep.recognize(each)] for each in pictures]
    assert shown
    assert len(pickle.dumps(deep.domain.backbone)) < 1000
    with ProcessPoolExecutor(1) as pool:
        for executor in (None, pool):
            answers = deep.recognize_many(pictures, executor=executor)
            assert [[(m.object, m.nearest) for m in each] for each in answers] == expected


def test_look_alikes_stay_unknown(dino):
    poses, studio = range(0, 360, 15), Studio()
    pairs = [(name, pose) for name in ("van", "saloon") for pose in poses]
    model = eigenview.learn(
        [studio.shoot(LOOK_ALIKES[name], pose, 10, pose) for name, pose in pairs],
        objects=[name for name, _ in pairs],
        parameters={"pose": [pose for _, pose in pairs]},
        backbone=dino,
    )
    assert_is(model.recognize(studio.shoot(LOOK_ALIKES["van"], 52, 10)), "van", 52)
    for name in ("estate", "pick-up"):
        for pose in range(3, 360, 48):
            (match,) = model.recognize(studio.shoot(LOOK_ALIKES[name], pose, 10))
            assert match.object is None


def test_in_clutter_the_network_takes_the_object_and_refuses_its_outline_alone(deep, model):
    """Both get the same doubtful overlay, so only the picture's own pixels can decide."""
    picture = shoot("duck", 40)
    (found,) = model.pipeline.find(Query(picture), model.request({}))
    ((plain,),) = model.pipeline.observe([found])
    clutter = np.random.default_rng(0).integers(0, 256, (24, 32, 3), np.uint8)
    clutter = cv2.resize(clutter, picture.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    matte = pasted(plain.outline, (0, 0, *picture.shape[1::-1])) / 255
    among = (matte * picture + (1 - matte) * clutter).astype(np.uint8)
    for pixels, misfit, known in ((among, 1.3, True), (clutter, 0.8, False)):
        overlaid = plain.but(fitting="search", misfit=misfit)
        seen = deep.pipeline.align(found.but(picture=found.picture.but(pixels=pixels)), 0, overlaid)
        assert (seen.normalised_distance <= 1) == known


def test_the_home_rigs_other_shoot_is_named(data, dino):
    _, learned, tests = shoots.home_rig()
    result = score(learned.learn(backbone=dino), tests["`home-rig`, the other"])
    assert result.named >= 0.9


def test_a_fixed_camera_still_refuses_a_wrong_size(dino):
    model = learn_toys(["duck"], fixed=True, backbone=dino)
    picture = shoot("duck", 40)
    assert_is(model.recognize(picture), "duck", 40)
    warp = cv2.getRotationMatrix2D(np.divide(picture.shape[1::-1], 2), 0, 0.85)
    smaller = cv2.warpAffine(picture, warp, picture.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
    (match,) = model.recognize(smaller)
    assert (match.object, match.reason) == (None, "wrong_size")


@pytest.mark.parametrize("shoot_of", [shoots.lamps, shoots.heights])
def test_a_second_shoot_is_named(data, dino, shoot_of):
    _, learned, tests = shoot_of()
    shots = [shot for each in tests.values() for shot in each]
    result = score(learned.learn(backbone=dino), shots)
    assert result.named >= 0.98
    assert result.wrong == 0
    assert result.held is None or 0.85 <= result.held <= 0.97


def test_the_network_overrules_a_wrong_name(data, dino):
    """From four views a turn, the gradients take these toy cars for each other."""
    whole = Split.read("coil100-8-learn")
    cars = [f"obj{number}" for number in (6, 8, 15, 19, 23, 27, 69, 76, 91, 100)]
    learned = whole.where(np.isin(whole.objects, cars) & (whole.parameters["pose"] % 90 == 0))
    tested = whole.where(np.isin(whole.objects, cars) & (whole.parameters["pose"] % 90 == 45))
    right = []
    for model in (learned.learn(), learned.learn(backbone=dino)):
        matches = [model.recognize(image)[0] for image in tested.images]
        right.append(np.mean([m.nearest for m in matches] == tested.objects))
    assert right[0] < 0.9 <= right[1]
    # Halfway between such views the pose is a guess, and must not pass for more.
    for match, pose in zip(matches, tested.parameters["pose"], strict=True):
        assert match.status != "ok" or around(match.pose, pose) < 2 * match.uncertainty["pose"]
