"""The one way that this project compiles a hot loop."""

import hashlib
import pickle
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.typed import List

# Sums may be reordered, so that they vectorise; infinities keep their meaning.
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "arcp", "nsz", "nnan"},
    # A call that is not inlined reaches one build of its callee in the process that compiled it,
    # and another in those that load it from the cache. The two would round their sums differently.
    "forceinline": True,
}


# Compiled code must spell its precision out; to a reader and to mypy these are plain numbers.
f32 = cast(Callable[[Any], float], np.float32)
i32 = cast(Callable[[Any], int], np.int32)
i64 = cast(Callable[[Any], int], np.int64)
u64 = cast(Callable[[Any], int], np.uint64)  # as an index it spares the test for a negative one


@cache
def _digest() -> str:
    """Of every source file that has compiled code, and so may end up inside another's."""
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parent.parent.rglob("*.py")):
        if __name__.encode() in (source := path.read_bytes()) or path.samefile(__file__):
            digest.update(source)
    return digest.hexdigest()


class _Cache(FunctionCache):
    """Numba's own cache watches only a function's file, and trusts whatever it finds on disk."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, _digest())

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # unpickling damaged bytes can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError):  # on a full disk, the next run compiles again
            super().save_overload(signature, result)


class _CheckedFiles(IndexDataCacheFile):
    """Each file of machine code says what it is, and has a checksum.

    Numba writes its index before the code, so after a kill or a race that may point to other code.
    """

    def save(self, key: Any, data: Any) -> None:
        code = self._dump(data)
        super().save(key, (code, (key, _digest(), zlib.crc32(code))))

    def load(self, key: Any) -> Any:
        code, label = super().load(key) or (b"", None)
        return pickle.loads(code) if label == (key, _digest(), zlib.crc32(code)) else None


def _cached[Function: Callable[..., Any]](function: Function, *, nogil: bool) -> Function:
    dispatcher = numba.njit(nogil=nogil, **_OPTIONS)(function)
    with suppress(RuntimeError):  # Numba found no folder that it may write to
        dispatcher._cache = _Cache(function)
    return cast(Function, dispatcher)


def compiled[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on the first call, keep the machine code on disk, and run without the GIL."""
    return _cached(function, nogil=True)


def brief[Function: Callable[..., Any]](function: Function) -> Function:
    """The same, for work that is over before another thread could take the GIL."""
    return _cached(function, nogil=False)


def inner[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only compiled code calls. Without a Python entry it builds sooner."""
    wrapperless = numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)
    return cast(Function, wrapperless(function))


def leaf[Function: Callable[..., Any]](function: Function) -> Function:
    """An inner function that allocates nothing, and so need not count references to its arrays."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return cast(Function, numba.njit(**options, **_OPTIONS)(function))


def specialised[Function: Callable[..., Any]](
    function: Function, arguments: tuple[Any, ...]
) -> Function:
    """A compiled function's entry for arguments of just these types. It does not check them."""
    return cast(Function, cast(Any, function).compile(tuple(map(numba.typeof, arguments))))


@compiled
def _list_of(item: Any) -> Any:
    items = List()
    items.append(item)
    return items


@compiled
def _append(items: Any, item: Any) -> None:
    items.append(item)


def typed_list(items: Sequence[Any]) -> Any:
    """Some items as one pointer. Numba's own constructor would compile itself in each process."""
    typed = _list_of(items[0])
    for item in items[1:]:
        _append(typed, item)
    return typed
