"""Spread work on a stream of mails over the cores, holding only a few of them at a time."""

import os
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_BATCH_ITEMS, _BATCH_BYTES = 25, 250_000
"""Small, so that the workers finish together."""
_FEWEST_BATCHES = 6


def parallel_map(
    work: Callable[[Item], Result],
    items: Iterable[Item],
    size: Callable[[Item], int],
    jobs: int | None = None,
) -> Iterator[Result]:
    """`map(work, items)`. A few items are done here, which is quicker than starting workers."""
    batches = _batches(items, size)
    first = list(islice(batches, _FEWEST_BATCHES))
    jobs = 1 if len(first) < _FEWEST_BATCHES else jobs or cores()
    batches = chain(iter(first), batches)
    del first  # or its mails would be held to the end
    if jobs == 1:
        yield from map(work, chain.from_iterable(batches))
    else:
        from spamnb.workers import map_in_workers

        yield from map_in_workers(work, batches, jobs)


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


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
