"""Run work on all cores, in order, without reading far ahead."""

import os
import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from functools import partial
from typing import Any

from eigenview.core.errors import OptionError

_BATCH_BYTES = 12 << 20
_IN_FLIGHT = 32  # tasks on an executor, whose size is not known
_KEPT = 3  # kinds of work that a worker remembers

# Told what is being done, how many steps of it are done, and of how many.
Progress = Callable[[str, int, int], None]


def silent(task: str, done: int, total: int) -> None:
    """The progress report that tells nobody."""


def cores() -> int:
    """How many cores this process may use."""
    return os.process_cpu_count() or 1


def in_order[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], executor: Executor | None = None
) -> Iterator[Result]:
    """``map`` on threads, or on the user's executor, a few items ahead of the consumer."""
    ahead = cores() if executor is None else _IN_FLIGHT
    pool = ThreadPoolExecutor(ahead)
    if executor is not None and not isinstance(executor, ThreadPoolExecutor):
        work = partial(_remotely, executor, os.urandom(16), _pickled(work))
    elif executor is not None:
        work = partial(_by, executor, work)
    waiting: deque[Future[Result]] = deque()
    try:
        for item in items:
            waiting.append(pool.submit(work, item))
            while waiting and (len(waiting) > ahead or waiting[0].done()):
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def each_of[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], executor: Executor | None
) -> Iterator[Result]:
    """``in_order`` for work that holds the GIL, and so would gain nothing from threads here."""
    return map(work, items) if executor is None else in_order(work, items, executor)


def _pickled(work: object) -> bytes:
    try:
        return pickle.dumps(work)
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise OptionError(
            f"The work cannot be sent to another process: {error}. Define your own features in a "
            "module that the workers can import, or leave out the executor."
        ) from None


def _by[Result](executor: Executor, work: Callable[..., Result], *arguments: Any) -> Result:
    return executor.submit(work, *arguments).result()


def _remotely(executor: Executor, key: bytes, packed: bytes, item: Any) -> Any:
    """The work may hold a whole model, so it is sent only to a worker that lacks it."""
    for payload in (None, packed):
        if results := _by(executor, _on_worker, key, payload, item, os.urandom(8)):
            return results[0]


_received: dict[bytes, Callable[[Any], Any]] = {}


def _on_worker(key: bytes, packed: bytes | None, item: Any, unique: bytes) -> list[Any]:
    """``unique`` keeps a scheduler from answering with what an earlier, equal call returned."""
    work = _received.get(key)
    if work is None and packed is not None:
        work = _received[key] = pickle.loads(packed)  # from the user's own process, never a file
        for old in list(_received)[:-_KEPT]:
            _received.pop(old, None)
    return [] if work is None else [work(item)]


def batches[Item](items: Iterable[Item]) -> Iterator[list[Item]]:
    """Lists of pictures, each a few milliseconds of work: many small arrays, or one large one."""
    batch, weight = [], 0
    for item in items:
        batch.append(item)
        weight += getattr(item, "nbytes", _BATCH_BYTES // 16) + _BATCH_BYTES // 256
        if weight >= _BATCH_BYTES:
            yield batch
            batch, weight = [], 0
    if batch:
        yield batch


def in_batches[Item, Result](
    work: Callable[[list[Item]], list[Result]], items: Iterable[Item], executor: Executor | None
) -> Iterator[tuple[Item, Result]]:
    """Each item with its result, from work that takes a batch of them."""
    sent: deque[list[Item]] = deque()

    def noted() -> Iterator[list[Item]]:
        for batch in batches(items):
            sent.append(batch)
            yield batch

    for results in in_order(work, noted(), executor):
        yield from zip(sent.popleft(), results, strict=True)
