"""The processes behind `parallel_map`.

Each has pipes of its own, so that its death is an end of file, seen at once. The pools of
joblib and the standard library share one pipe, and can wait on a dead worker for ever.
"""

import fcntl
import io
import os
import pickle
import select
import signal
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, BinaryIO

from spamnb.errors import SpamnbError

_BATCHES_AHEAD = 8
"""How far each worker may run ahead of a slow batch, or of a busy parent."""
_PIPE_BYTES = 1 << 19
_DIED = "a worker process died, perhaps for lack of memory; try again with --jobs 1"


def map_in_workers(
    work: Callable[[Any], Any], batches: Iterator[list[Any]], jobs: int
) -> Iterator[Any]:
    workers: list[_Worker] = []
    try:
        for _ in range(jobs):
            workers.append(_Worker(work, workers))
        yield from _in_order(batches, workers)
    finally:
        for worker in workers:
            worker.stop()


def _in_order(batches: Iterator[list[Any]], workers: Sequence["_Worker"]) -> Iterator[Any]:
    done: dict[int, list[Any]] = {}
    pickled = map(pickle.dumps, batches)
    batch, sent, given = next(pickled, None), 0, 0
    while batch or given < sent:
        idlest = min(workers, key=lambda worker: len(worker.numbers))
        if batch and idlest.can_take(batch) and sent - given < _BATCHES_AHEAD * len(workers):
            idlest.send(sent, batch)
            batch, sent = next(pickled, None), sent + 1
        elif given in done:
            yield from done.pop(given)
            given += 1
        else:
            for worker in select.select([w for w in workers if w.numbers], [], [])[0]:
                done[worker.numbers.popleft()] = worker.receive()


class _Worker:
    """It is forked, so it starts at once and inherits `work`, with the model that it reads."""

    def __init__(self, work: Callable[[Any], Any], others: Sequence["_Worker"]) -> None:
        self.numbers: deque[int] = deque()
        """Of the batches that it has been sent and has not answered."""
        their_batches, self._batches = _pipe()
        self._results, their_results = _pipe()
        self._room = _widen(self._batches)
        _widen(self._results)
        self._process = os.fork()
        if not self._process:
            try:
                # With the parent's ends closed here, the parent's death ends every worker.
                for worker in (*others, self):
                    worker._close()
                _start_on_core(len(others))
                _serve(work, their_batches, their_results)
            finally:
                os._exit(0)
        their_batches.close()
        their_results.close()

    def fileno(self) -> int:
        return self._results.fileno()

    def can_take(self, batch: bytes) -> bool:
        """A queue keeps it busy while we are. That must fit the pipe, or both ends could block."""
        return not self.numbers or len(batch) * _BATCHES_AHEAD < self._room

    def send(self, number: int, batch: bytes) -> None:
        self.numbers.append(number)
        try:
            self._batches.write(batch)
            self._batches.flush()
        except BrokenPipeError:
            raise SpamnbError(_DIED) from None

    def receive(self) -> list[Any]:
        try:
            results: list[Any] | Exception = pickle.load(self._results)
        except (EOFError, pickle.UnpicklingError):
            raise SpamnbError(_DIED) from None
        if isinstance(results, Exception):
            raise results
        return results

    def stop(self) -> None:
        with suppress(ProcessLookupError, ChildProcessError):
            os.kill(self._process, signal.SIGKILL)
            os.waitpid(self._process, 0)
        self._close()

    def _close(self) -> None:
        self._results.close()
        with suppress(BrokenPipeError):
            self._batches.close()


def _pipe() -> tuple[BinaryIO, BinaryIO]:
    """The reading end buffers one byte, so that no result can hide from `select`."""
    reading, writing = os.pipe()
    return io.BufferedReader(io.FileIO(reading), 1), open(writing, "wb")


def _widen(pipe: BinaryIO) -> int:
    """Returns how many bytes the pipe is sure to hold."""
    try:
        return fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES) // 2
    except (AttributeError, OSError):  # only Linux has this
        return select.PIPE_BUF


def _start_on_core(number: int) -> None:
    """Linux may leave new processes on their parent's core for longer than a short run lasts."""
    with suppress(AttributeError, OSError):
        allowed = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, [allowed[number % len(allowed)]])
        os.sched_setaffinity(0, allowed)


def _serve(work: Callable[[Any], Any], batches: BinaryIO, results: BinaryIO) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    while True:
        batch = pickle.load(batches)
        try:
            answer = pickle.dumps([work(item) for item in batch])
        except Exception as error:
            answer = pickle.dumps(error)
        results.write(answer)
        results.flush()
