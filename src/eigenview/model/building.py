"""Where models come from: a source, or a file."""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import replace
from os import PathLike
from typing import Any

from eigenview.core.errors import ModelFileError, OptionError
from eigenview.core.options import only
from eigenview.core.threads import Progress
from eigenview.imaging.features.plug_in import Features, is_label, label_of
from eigenview.learning.cache import Job
from eigenview.learning.intake import SourceOptions
from eigenview.learning.record import MARGIN
from eigenview.learning.settings import SettingOptions, Settings
from eigenview.model import storage
from eigenview.model.domain import Domain
from eigenview.model.model import Model
from eigenview.sources.gather import Source

DomainOf = Callable[[Settings, tuple[Features, ...]], Domain[Any]]

_FEATURE_OPTIONS = ("features", "name_features", "pose_features")


class LearnOptions(SettingOptions, SourceOptions, total=False):
    """All that learning takes. ``eigenview.learn`` explains each."""

    executor: Executor | None
    symmetry: Mapping[str, int | str] | None


def learned(
    domain_of: DomainOf, preset: Settings, source: Source, progress: Progress, options: LearnOptions
) -> Model:
    """The model of a source. The options say how to read it, or override the preset."""
    domain = domain_of(*_overridden(preset, only(SettingOptions, options)))
    job = Job(progress, options.get("executor"))
    record, notes, job = domain.read(source, None, only(SourceOptions, options), job)
    record = record.with_symmetries(options.get("symmetry") or {})
    domain = domain.but(colour=record.regions.patches.shape[1] == 4)
    return Model(domain, record, domain.build(record, job), notes)


def _overridden(preset: Settings, changes: dict[str, Any]) -> tuple[Settings, tuple[Features, ...]]:
    """The settings, in which a user's features stand by their labels; and those features."""
    own: dict[str, Features] = {}
    for option in _FEATURE_OPTIONS:
        if not isinstance(features := changes.get(option), str | None):
            changes[option] = label_of(features)
            if own.setdefault(changes[option], features) is not features:
                raise OptionError(f"Two features are both {changes[option]}. Rename one.")
    settings = preset.but(**changes)
    stages = settings.name_features, settings.pose_features
    own = {label: each for label, each in own.items() if label in stages}
    if own and changes.get("size") is None:  # crops that are cut to size need no resampling
        settings = replace(
            settings, size=max(own[s].size if s in own else settings.size for s in stages)
        )
    return settings, tuple(own.values())


def loaded(
    domain_of: DomainOf,
    path: str | PathLike[str],
    features: Features | Iterable[Features] | None,
    progress: Progress,
    equipped: Callable[[Domain[Any]], Domain[Any]],
) -> Model:
    """The model in a file, given the user's features if it was learned with any.

    ``equipped`` adds the parts that the file only names. What it raises is no damage to the file.
    """
    settings, record, stored = storage.read(path)
    own = _as_needed(path, settings, features)
    with storage.refusing_damage(path):
        domain = domain_of(settings, own)
    domain = equipped(domain)
    if stored is None:
        return Model(domain, record, domain.build(record, Job(progress)))
    for_name, for_pose = domain.extractor.vectors(record.regions.take(slice(1)).trimmed(MARGIN))
    changed = " Or else your features have changed, though their version has not."
    with storage.refusing_damage(path, changed if own else ""):
        cache = domain.restored(stored, record, (for_name.size, for_pose.size))
    return Model(domain, record, domain.completed(cache, record, Job(progress)))


def _as_needed(
    path: str | PathLike[str], settings: Settings, features: Any
) -> tuple[Features, ...]:
    several = isinstance(features, Iterable) and not (
        callable(features) or isinstance(features, str)
    )
    given = {
        label_of(each): each for each in (features if several else [features]) if each is not None
    }
    needed = set(filter(is_label, (settings.name_features, settings.pose_features)))

    def spelled(labels: Iterable[str]) -> str:
        parts = (label.rpartition("@") for label in sorted(labels))
        return " and ".join(f"{name!r}, version {version}" for name, _, version in parts)

    if needed - given.keys():
        instead = f", not with {spelled(given)}" if given else ""
        raise ModelFileError(
            f"{path} was learned with the features {spelled(needed)}{instead}. The file holds no "
            "code, so open it in Python with eigenview.load(path, features=...) and give those."
        )
    if unused := given.keys() - needed:
        raise OptionError(
            f"{path} was not learned with the features {spelled(unused)}. Leave them out."
        )
    return tuple(given.values())
