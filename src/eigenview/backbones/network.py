"""The network: a vision transformer, run by Transformers. PyTorch is imported only here."""

import inspect
import logging
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from eigenview.backbones.weights import Weights, weights_of
from eigenview.core.errors import EigenviewError, OptionError
from eigenview.core.vectors import unit

GRID = 8  # patches along a side of a crop
# The share of the blocks that are run. The last ones tell kinds of thing apart more than things of
# one kind. Of DINOv2's blocks 6, 9 and 12, the ninth was best on real clutter and on COIL-100.
_DEPTH = 0.75
_GRID_PATCHES = 168  # of a picture to inspect; three times as many did worse on the real screws
_BATCH = 32  # crops, which bounds the memory taken
_MOST_OTHER_TOKENS = 16  # class, distillation and register tokens, which precede the patches
_UNUSED = ("pooler", "mask_token")  # parts that a checkpoint may lack
_loading = threading.Lock()  # Transformers changes global state while it loads


class Backbone:
    """A pretrained vision transformer. It needs the extra ``deep``.

    It serves as ``backbone=``, and as ``features=`` too. Threads may share it, and it is pickled
    as its name.

    Args:
        name: Its name on Hugging Face, or a folder that ``save_pretrained`` wrote.

    Attributes:
        name: That name, or the folder's absolute path.
        digest: SHA-256 of its weights.
        version: The start of that.
        size: The side of its crops: 8 patches, which is 112 pixels for DINOv2.
        width: The length of a token.

    Raises:
        OptionError: The extra or the weights are missing, or it is no vision transformer.
    """

    def __init__(self, name: str | PathLike[str]) -> None:
        if not isinstance(name, str | PathLike) or not os.fspath(name):
            raise OptionError(f"A backbone is a name on Hugging Face or a folder, not {name!r}.")
        self.name = str(Path(name).resolve()) if Path(name).is_dir() else os.fspath(name)
        self._torch, self._running = _torch(), threading.Lock()
        with _loading, _quiet(), _refusing_damage(self.name):
            weights = weights_of(self.name)
            network, self.digest = _network(self.name, weights), weights.digest()
            self._network = network.to(_device(self._torch)).eval()
            self.version, self.size = self.digest[:16], GRID * network.config.patch_size
            self._mean = 255 * np.array(weights.mean, np.float32)
            self._deviation = 255 * np.array(weights.deviation, np.float32)
            # Some networks fit their position embedding to a crop's size only if they are asked.
            asked = {"interpolate_pos_encoding"} & set(
                inspect.signature(network.forward).parameters
            )
            self._options = dict.fromkeys(asked, True)
            probe = self._run(np.zeros((1, self.size, self.size, 3), np.uint8))
        if probe.ndim != 3 or not 0 <= probe.shape[1] - GRID**2 <= _MOST_OTHER_TOKENS:
            raise _no_transformer(self.name, network.config)
        self.width: int = probe.shape[2]

    def tokens(self, crops: np.ndarray) -> np.ndarray:
        """The patch tokens of some crops.

        Args:
            crops: uint8, shape ``(n, size, size, channels)``, RGB or grey.

        Returns:
            float32, shape ``(n, 64, width)``: row after row of patches, each of length 1.
        """
        batches = (crops[start : start + _BATCH] for start in range(0, len(crops), _BATCH))
        tokens = np.concatenate([self._run(each)[:, -(GRID**2) :] for each in batches])
        return unit(tokens.reshape(-1, self.width)).reshape(tokens.shape)

    def token_grid(self, pixels: np.ndarray) -> np.ndarray:
        """The patch tokens of a uint8 picture of any shape: float32 ``(rows, columns, width)``."""
        import cv2

        (height, width, _), patch = pixels.shape, self.size // GRID
        step = (height * width / _GRID_PATCHES) ** 0.5
        rows, columns = (max(round(side / step), 1) for side in (height, width))
        resized = cv2.resize(pixels, (patch * columns, patch * rows), interpolation=cv2.INTER_AREA)
        tokens = self._run(np.atleast_3d(resized)[None])[0, -rows * columns :]
        return unit(tokens).reshape(rows, columns, self.width)

    def __call__(self, crops: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """As ``Features``: the sum of each crop's tokens, weighted by how much its mask covers."""
        return np.einsum("np,npw->nw", coverage(masks), self.tokens(crops))

    def _run(self, crops: np.ndarray) -> np.ndarray:
        planes = ((crops - self._mean) / self._deviation).transpose(0, 3, 1, 2)
        with self._running, self._torch.inference_mode():
            pixels = self._torch.from_numpy(np.ascontiguousarray(planes)).to(self._network.device)
            output = self._network(pixel_values=pixels, **self._options)
            return output.last_hidden_state.cpu().numpy()

    def __reduce__(self) -> tuple[Any, ...]:
        return _on_worker, (self.name, self.digest)

    def __repr__(self) -> str:
        return f"Backbone({self.name!r})"


def coverage(masks: np.ndarray) -> np.ndarray:
    """The share of each patch that uint8 masks ``(n, size, size)`` cover: float32 ``(n, 64)``."""
    count, patch = len(masks), masks.shape[1] // GRID
    cells = masks.reshape(count, GRID, patch, GRID, patch).mean(axis=(2, 4), dtype=np.float32)
    return cells.reshape(count, GRID**2) / 255


@lru_cache(maxsize=1)
def _on_worker(name: str, digest: str) -> Backbone:
    if (backbone := Backbone(name)).digest != digest:
        raise OptionError(f"The backbone {name} has other weights here. Copy the same ones over.")
    return backbone


@cache
def _torch() -> Any:
    try:
        import torch
        import transformers  # noqa: F401
    except ImportError:
        raise OptionError(
            'A backbone needs PyTorch and Transformers. Install the extra "deep": '
            "python run.py install deep"
        ) from None
    if hasattr(os, "register_at_fork"):  # a forked worker would wait for OpenMP's lost threads
        os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))
    return torch


def _device(torch: Any) -> str:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def _network(name: str, weights: Weights) -> Any:
    """The first blocks of a network, in float32."""
    from transformers import AutoConfig, AutoModel

    safely: dict[str, Any] = {"trust_remote_code": False, "local_files_only": True}
    config = AutoConfig.from_pretrained(weights.folder, **safely)
    shape = (getattr(config, each, None) for each in ("patch_size", "num_attention_heads"))
    if not all(isinstance(each, int) for each in shape):
        raise _no_transformer(name, config)
    config.num_hidden_layers = max(round(_DEPTH * config.num_hidden_layers), 1)
    network, report = AutoModel.from_pretrained(
        weights.folder,
        config=config,
        use_safetensors=True,
        dtype=_torch().float32,
        output_loading_info=True,
        **safely,
    )
    # Transformers fills these with random numbers.
    if missing := [k for k in report["missing_keys"] if not any(part in k for part in _UNUSED)]:
        raise ValueError(f"its weights lack {min(missing)}")
    return network


def _no_transformer(name: str, config: Any) -> OptionError:
    return OptionError(
        f"The backbone {name} is of the type {config.model_type}, which gives no token for each "
        "patch. Use a plain vision transformer, such as facebook/dinov2-small."
    )


@contextmanager
def _refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    except EigenviewError:
        raise
    except Exception as error:  # three libraries read these files, each with errors of its own
        cause = (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")
        raise OptionError(
            f"The backbone {name} cannot be loaded: {cause}. Fetch it again, or use another."
        ) from None


@contextmanager
def _quiet() -> Iterator[None]:
    """Silence the report of the blocks that are left out, and the progress bars."""
    from transformers.utils import logging as chatter

    loggers = {
        each: each.level for each in map(logging.getLogger, ("transformers", "huggingface_hub"))
    }
    bars = chatter.is_progress_bar_enabled()
    for logger in loggers:
        logger.setLevel(logging.CRITICAL)
    chatter.disable_progress_bar()
    try:
        yield
    finally:
        for logger, level in loggers.items():
            logger.setLevel(level)
        if bars:
            chatter.enable_progress_bar()
