"""The token bank in a model file's cache."""

from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta, Struct

from eigenview.backbones.bank import Stance, TokenBank, fingerprint, parts_of
from eigenview.backbones.network import GRID
from eigenview.backbones.tokens import ViewTokens
from eigenview.learning.record import Record
from eigenview.model.cache_file import Stored, require

# Raise this whenever the same crops would give other tokens; saved ones are then made again.
STAMP = 1


class _Header(Struct):
    stamp: int
    made: list[Annotated[float, Meta(gt=0, le=2)]]


def store(bank: TokenBank, stored: Stored) -> None:
    """Add a bank to the rest of a cache."""
    stored.header["tokens"] = msgspec.to_builtins(_Header(STAMP, [s.made for s in bank.stances]))
    for i, stance in enumerate(bank.stances):
        stored.put(f"cache/{i}/tokens", stance.views, ("basis", "codes", "covers"))


def restore(stored: Stored, record: Record, width: int) -> TokenBank:
    """The reverse, for tokens of this length. It is empty if the file has none that can be used."""
    if stored.header.get("tokens", {}).get("stamp") != STAMP:
        return TokenBank([], [])
    header, stances = msgspec.convert(stored.header["tokens"], _Header), []
    for i, (part, made) in enumerate(zip(parts_of(record), header.made, strict=True)):
        at, shape = f"cache/{i}/tokens", (len(part.labels), GRID**2)
        basis = stored.array(f"{at}/basis", np.int16, None, width)
        require(len(basis))
        codes = stored.array(f"{at}/codes", np.int8, *shape, len(basis))
        views = ViewTokens(basis, codes, stored.array(f"{at}/covers", np.uint8, *shape))
        stances.append(Stance(views, made, fingerprint(part)))
    return TokenBank(stances, [key.object for key in record.stances()])
