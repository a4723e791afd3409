"""The executor that ``--scheduler`` names."""

import threading
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager, suppress
from time import monotonic
from typing import Any

from eigenview.cli.terminal import say
from eigenview.core.errors import EigenviewError

_PATIENCE = 30.0  # seconds that a scheduler may be without workers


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
        executor = client.get_executor(pure=False)
        with _while_it_has_workers(client, executor, address):
            yield executor


@contextmanager
def _while_it_has_workers(client: Any, executor: Executor, address: str) -> Iterator[None]:
    """Watch beside the work: workers may all die, or be started only once there is work."""
    done, given_up = threading.Event(), threading.Event()

    def watch() -> None:
        since = None
        while not done.wait(_PATIENCE / 30):
            with suppress(OSError):  # the work itself reports a lost scheduler
                if not given_up.is_set() and client.nthreads():
                    since = None
                elif since is None:
                    since = monotonic()
                    say(f"The scheduler {address} has no workers. Waiting {_PATIENCE:g} seconds.")
                elif monotonic() - since > _PATIENCE:
                    given_up.set()
                    executor.shutdown(wait=False)  # Dask cancels what was submitted

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    except Exception:
        if not given_up.is_set():
            raise
        raise EigenviewError(
            f"The scheduler {address} has no workers. Start one with `dask worker {address}`, or "
            "leave out --scheduler."
        ) from None
    finally:
        done.set()
        watcher.join(2)
