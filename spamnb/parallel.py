"""Spread work on a stream of mails over the cores, holding only a few of them at a time."""

import os
import signal
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any, TypeVar

from spamnb.errors import SpamnbError

Item = TypeVar("Item")
Result = TypeVar("Result")

_BATCH_ITEMS = 40
_BATCH_BYTES = 1_000_000
_FEWEST_BATCHES = 4
_BATCHES_A_ROUND = 64
_BATCH_SECONDS = 600

_work: Callable[[Any], Any]


def parallel_map(
    work: Callable[[Item], Result],
    items: Iterable[Item],
    size: Callable[[Item], int],
    jobs: int | None = None,
) -> Iterator[Result]:
    """`map(work, items)`. A few items are done here, which saves importing joblib."""
    batches = _batches(items, size)
    first = [*islice(batches, _FEWEST_BATCHES)]
    few = len(first) < _FEWEST_BATCHES
    batches = chain(iter(first), batches)
    del first
    if few or jobs == 1:
        for batch in batches:
            yield from map(work, batch)
        return

    import multiprocessing

    from joblib import Parallel, cpu_count, delayed

    jobs = jobs or cpu_count()
    if jobs == 1:
        yield from map(work, chain.from_iterable(batches))
        return
    # Forked workers start at once and inherit `work`, with the model that it reads.
    pool = Parallel(
        jobs,
        backend=multiprocessing.get_context("fork"),
        batch_size=1,
        max_nbytes=None,
        timeout=_BATCH_SECONDS,
        initializer=_start_worker,
        initargs=(work,),
    )
    try:
        with pool:
            while done := pool(map(delayed(_do_batch), islice(batches, _BATCHES_A_ROUND * jobs))):
                yield from chain.from_iterable(done)
    except multiprocessing.TimeoutError:
        raise SpamnbError("a worker process died; try again with --jobs 1") from None


def _batches(items: Iterable[Item], size: Callable[[Item], int]) -> Iterator[list[Item]]:
    batch: list[Item] = []
    held = 0
    for item in items:
        batch.append(item)
        held += size(item)
        if len(batch) >= _BATCH_ITEMS or held >= _BATCH_BYTES:
            yield batch
            batch, held = [], 0
    if batch:
        yield batch


def _start_worker(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    # The parent answers Ctrl-C, and a worker whose parent was killed ends without a word.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    import threading

    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """An orphan could wait for its siblings for ever, and keep the model's lock all the while."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _do_batch(batch: list[Any]) -> list[Any]:
    return [_work(item) for item in batch]
