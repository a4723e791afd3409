"""The pipeline as a whole: frozen matches, checked options, and no work done twice."""

import dataclasses
import inspect
import pickle
from typing import get_args

import pytest

import eigenview
from eigenview.files import images
from eigenview.imaging.features import builtin
from eigenview.learning import index
from eigenview.learning.settings import SettingOptions
from tests.toys import assert_is, learn_toys, saved, shoot, views


def test_a_match_is_frozen_and_whole(model):
    (match,) = model.recognize(shoot("duck", 52))
    with pytest.raises(dataclasses.FrozenInstanceError):
        match.status = "ok"
    assert list(vars(match)) == [field.name for field in dataclasses.fields(match)]
    assert pickle.loads(pickle.dumps(match)) == dataclasses.replace(match) == match


def public_calls():
    """Every public function and method that has an option."""
    for module in (eigenview, eigenview.faces, eigenview.figures, eigenview.templates):
        yield from (
            each for name in module.__all__ if inspect.isfunction(each := getattr(module, name))
        )
    for name in (
        "recognize",
        "recognize_many",
        "track",
        "regions",
        "add",
        "remove",
        "symmetric",
        "save",
    ):
        yield getattr(eigenview.Model, name)
    yield from (eigenview.Eigenspace.fit, eigenview.Settings, eigenview.Report.save)
    yield from (eigenview.templates.Template, eigenview.templates.Template.find)


@pytest.mark.parametrize("call", list(public_calls()), ids=lambda call: call.__qualname__)
def test_every_option_is_typed_and_a_misspelt_one_is_named(call):
    names = []
    for name, parameter in inspect.signature(call).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            names += get_args(parameter.annotation)[0].__annotations__
        elif name != "self" and parameter.kind is not parameter.VAR_POSITIONAL:
            names.append(name)
    for name in names:
        with pytest.raises(eigenview.OptionError, match=f"Did you mean '{name}'"):
            call(**{name[0] + name: 1})
    with pytest.raises(eigenview.OptionError, match="'xyz'"):
        call(xyz=1)


def test_every_setting_is_an_option():
    settings = {field.name for field in dataclasses.fields(eigenview.Settings)}
    settings -= {"backbone", "backbone_digest"}  # both come from the argument backbone
    assert SettingOptions.__annotations__.keys() ^ settings == {"features", "method"}


@pytest.fixture
def counted(monkeypatch):
    """Count the calls of a function of a module, or else the rows of their first argument."""

    def count(module, name, weight=lambda first: 1):
        counts, function = [], getattr(module, name)

        def counting(first, *others, **options):
            counts.append(weight(first))
            return function(first, *others, **options)

        monkeypatch.setattr(module, name, counting)
        return counts

    return count


def test_each_view_is_described_once_as_it_is_and_once_disturbed(counted):
    described, indexes = counted(builtin, "_gradients", len), counted(index, "specialised")
    model = learn_toys(symmetry={"mug": 2})
    assert (sum(described), model.advice.symmetric) == (2 * 72, {"mug": 2})
    assert_is(model.recognize(shoot("duck", 52)), "duck", 52)
    assert_is(eigenview.zero(model, shoot("duck", 52)).recognize(shoot("duck", 62)), "duck", 10)
    assert len(indexes) == 2  # the search and the test for drift, once for both models
    described.clear()
    pictures, labels = views(["truck"])
    model.add(pictures, **labels)
    assert sum(described) == 2 * 96


def test_screenings_features_are_those_of_the_views_that_it_keeps(tmp_path):
    pictures, labels = views(["duck", "mug"])
    pictures[5] = shoot("truck", 0)
    screened = eigenview.learn(pictures, **labels)
    assert len(screened.record.left_out) == 1
    assert saved(screened, tmp_path) == saved(screened.symmetric({}), tmp_path)


def test_tune_reads_each_picture_once(counted):
    model, (pictures, labels) = learn_toys(), views(poses=range(4, 360, 40))
    read = counted(images, "read_bytes")
    eigenview.tune(model, pictures, **labels)
    assert len(read) == len(pictures)
