"""The one way that this project compiles a hot loop."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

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


def _cached(function: Function, *, nogil: bool) -> Function:
    try:
        return cast(Function, numba.njit(cache=True, nogil=nogil, **_OPTIONS)(function))
    except RuntimeError:  # Numba found no folder that it may write to
        return cast(Function, numba.njit(nogil=nogil, **_OPTIONS)(function))


def compiled(function: Function) -> Function:
    """Compile on the first call, keep the machine code on disk, and run without the GIL."""
    return _cached(function, nogil=True)


def brief(function: Function) -> Function:
    """The same, for work that is over before another thread could take the GIL."""
    return _cached(function, nogil=False)


def inner(function: Function) -> Function:
    """Compile a function that only compiled code calls. Without a Python entry it builds sooner."""
    wrapperless = numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)
    return cast(Function, wrapperless(function))


def leaf(function: Function) -> Function:
    """An inner function that allocates nothing, and so need not count references to its arrays."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return cast(Function, numba.njit(**options, **_OPTIONS)(function))


def specialised(function: Function, arguments: tuple[Any, ...]) -> Function:
    """A compiled function's entry for arguments of just these types. It does not check them."""
    return cast(Function, cast(Any, function).compile(tuple(map(numba.typeof, arguments))))
