"""The container of models and archives: arrays and a header, checksummed, in safetensors."""

import hashlib
import json
import re
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from eigenview.core.errors import ModelFileError
from eigenview.files.atomic import replacing

MOST_BYTES = 16 << 30
MOST_HEADER_BYTES = 100_000_000  # safetensors' own limit
_KEY = "eigenview"
_START = re.compile(rb'{"__metadata__":{"eigenview":"{\\"kind\\": \\"([a-z]+)')


def write(
    path: str | PathLike[str], kind: str, version: int, header: Any, arrays: dict[str, np.ndarray]
) -> None:
    """Save ``header`` and ``arrays`` as a file of this ``kind`` and format ``version``."""
    arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    text = json.dumps(header, allow_nan=False)
    label = {"kind": kind, "version": version, "header": text}
    label["sha256"] = _checksum(label, arrays)
    metadata = {_KEY: json.dumps(label)}
    # A file that ``read`` would refuse must not take the place of one that opens.
    size = sum(array.nbytes for array in arrays.values())
    entries = {
        name: {"dtype": "BOOL", "shape": array.shape, "data_offsets": (size, size)}
        for name, array in arrays.items()
    }
    header_size = 16 + len(json.dumps(entries | {"__metadata__": metadata}, separators=(",", ":")))
    if header_size > MOST_HEADER_BYTES:
        raise ModelFileError(
            f"Cannot write {path}: its labels take over {MOST_HEADER_BYTES / 1e6:,.0f} MB, "
            "which is the limit. Keep fewer pictures or objects in one file, or shorten the names."
        )
    if header_size + size > MOST_BYTES:
        raise ModelFileError(
            f"Cannot write {path}: it would be over {MOST_BYTES >> 30} GB, which is the limit. "
            "Keep fewer pictures in one file, or smaller ones."
        )
    with replacing(path) as temporary:
        try:
            safetensors.numpy.save_file(arrays, temporary, metadata)
        except safetensors.SafetensorError as error:  # how it reports a full disk
            raise OSError(str(error)) from None


def read(
    path: str | PathLike[str], kind: str, newest: int
) -> tuple[int, Any, dict[str, np.ndarray]]:
    """The format version, header and arrays of a file, once all of it has been checked."""
    foreign = ModelFileError(
        f"{path} is not an eigenview {kind}, or is cut short. Restore it, or make it again."
    )
    try:
        if Path(path).stat().st_size > MOST_BYTES:
            raise ModelFileError(f"{path} is over {MOST_BYTES >> 30} GB, the limit for a {kind}.")
        if not Path(path).is_file():
            raise foreign
        with safetensors.safe_open(path, "numpy") as file:
            label = json.loads(file.metadata()[_KEY])
            if label["kind"] != kind:
                raise foreign
            if label["version"] > newest:
                raise ModelFileError(
                    f"{path} has format {label['version']}, from a newer eigenview; this one "
                    f"reads up to {newest}. Upgrade eigenview."
                )
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if label["sha256"] != _checksum(label, arrays):
            raise ModelFileError(f"{path} is damaged: its checksum is wrong. Restore it.")
        # No writer puts NaN or infinity in a header, and int refuses their names.
        return label["version"], json.loads(label["header"], parse_constant=int), arrays
    except OSError as error:
        raise ModelFileError(
            f"Cannot open {path}: {error.strerror or error}. Check the path."
        ) from None
    except (
        safetensors.SafetensorError,
        KeyError,
        TypeError,
        ValueError,
        AttributeError,
        RecursionError,
    ):
        raise foreign from None


def kind_of(start: bytes) -> str | None:
    """The kind of file that begins with these bytes, if it is one of ours."""
    found = _START.match(start, 8)
    return found[1].decode() if found else None


def _checksum(label: dict[str, Any], arrays: dict[str, np.ndarray]) -> str:
    digest = hashlib.sha256(f"{label['kind']}\n{label['version']}\n{label['header']}\n".encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.name} {list(array.shape)}\n".encode())
        digest.update(array.reshape(-1).view(np.uint8).data)
    return digest.hexdigest()
