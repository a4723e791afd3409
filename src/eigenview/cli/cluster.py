"""The executor that ``--scheduler`` names."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from eigenview.core.errors import EigenviewError


@contextmanager
def executor_at(address: str | None) -> Iterator[Executor | None]:
    """Yield the executor of a Dask scheduler, or None for this machine's own cores."""
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise EigenviewError("A scheduler needs Dask: pip install 'dask[distributed]'") from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise EigenviewError(f"Cannot reach the scheduler {address}: {error}") from None
    with client:
        yield client.get_executor(pure=False)
