"""A network's files: where they are, and what tells them from any other network's."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from eigenview.core.errors import OptionError

_WEIGHTS, _INDEX = "model.safetensors", "model.safetensors.index.json"
_PREPROCESSOR = "preprocessor_config.json"
_IMAGENET = {"image_mean": (0.485, 0.456, 0.406), "image_std": (0.229, 0.224, 0.225)}


class Weights(NamedTuple):
    """The files of a network, on this machine.

    Attributes:
        folder: Holds its configuration.
        files: Its safetensors files.
        mean: What it expects to be taken from red, green and blue, each from 0 to 1,
        deviation: and what they are then divided by.
    """

    folder: Path
    files: list[Path]
    mean: list[float]
    deviation: list[float]

    def digest(self) -> str:
        """SHA-256 of the tensors' values, so that saving a network again does not change it."""
        import torch
        from safetensors import safe_open

        digests = []
        for path in self.files:
            with safe_open(path, "pt") as file:
                for key in file.keys():  # noqa: SIM118 - it is no dictionary
                    values = file.get_tensor(key).reshape(-1).view(torch.uint8).numpy()
                    digests.append(hashlib.sha256(values.data).hexdigest())
        scaling = [f"{each:.4f}" for each in (*self.mean, *self.deviation)]
        return hashlib.sha256(" ".join([*sorted(digests), *scaling]).encode()).hexdigest()


def weights_of(name: str) -> Weights:
    """The files in a folder, or those of a name on the hub, which are downloaded only once."""
    if (folder := Path(name)).is_dir():
        if found := _gathered(lambda file: folder / file if (folder / file).is_file() else None):
            return found
        raise OptionError(
            f"{name} does not hold both config.json and {_WEIGHTS}. Save the network there with "
            "save_pretrained; weights in any other format are not read."
        )
    for offline in (True, False):
        if found := _gathered(_from_hub(name, offline=offline)):
            return found
    raise OptionError(
        f"The backbone {name} is no folder, and no safetensors weights of that name could be "
        "downloaded from Hugging Face. Check the name and the connection, or give a folder that "
        "holds it as backbone= or --backbone."
    )


def _from_hub(name: str, *, offline: bool) -> Callable[[str], Path | None]:
    from huggingface_hub import hf_hub_download

    def fetch(file: str) -> Path | None:
        # The hub's client raises the errors of whichever HTTP library its release uses.
        with suppress(Exception):
            return Path(hf_hub_download(name, file, local_files_only=offline))
        return None

    if not offline:
        return fetch
    # Another program may have left the weights in the cache without the preprocessor's file.
    return lambda file: fetch(file) or _unless_absent(name, file)


def _unless_absent(name: str, file: str) -> Path | None:
    """The preprocessor's file from the hub, unless the cache knows that there is none."""
    from huggingface_hub import try_to_load_from_cache

    unknown = file == _PREPROCESSOR and try_to_load_from_cache(name, file) is None
    return _from_hub(name, offline=False)(file) if unknown else None


def _gathered(fetch: Callable[[str], Path | None]) -> Weights | None:
    if (config := fetch("config.json")) is None:
        return None
    files = [fetch(_WEIGHTS)]
    if files == [None] and (index := fetch(_INDEX)):
        shards = json.loads(index.read_bytes())["weight_map"].values()
        files = [fetch(each) for each in sorted(set(shards))]
    if None in files:
        return None
    stated = json.loads(path.read_bytes()) if (path := fetch(_PREPROCESSOR)) else {}
    mean, deviation = (list(map(float, stated.get(k) or usual)) for k, usual in _IMAGENET.items())
    return Weights(config.parent, list(filter(None, files)), mean, deviation)
