"""What a command costs: wall time, and the peak memory of its largest process."""

import os
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

NOTHING = Path(os.devnull)


class Failed(Exception):
    pass


class Job(NamedTuple):
    command: Sequence[object]
    before: Callable[[], object] = lambda: None
    """Runs first, and is not timed."""
    ok: Sequence[int] = (0,)
    stdout: Path = NOTHING


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    @property
    def time(self) -> str:
        return f"{self.seconds:.2f} s" if self.seconds > 0.3 else f"{self.seconds * 1000:.1f} ms"

    @property
    def memory(self) -> str:
        return f"{self.megabytes:.0f} MB"


def cost(job: Job, stdin: Path = NOTHING) -> Cost:
    # GNU time, since a process that we started directly would inherit our own peak.
    seconds, errors = _run(job, stdin, "time", "-f", "%M")
    return Cost(seconds, int(errors.split()[-1]) / 1024)


def costs_in_turns(jobs: Sequence[Job], inputs: Sequence[Path]) -> list[Cost]:
    """Each job's median time. The jobs take turns, so all meet the same noise.

    The first input warms the caches and gives the memory.
    """
    first, *rest = inputs
    peaks = [cost(job, first).megabytes for job in jobs]
    rounds = [[_run(job, stdin)[0] for job in jobs] for stdin in rest]
    return [Cost(median(times), peak) for times, peak in zip(zip(*rounds), peaks)]


def _run(job: Job, stdin: Path, *wrapper: str) -> tuple[float, str]:
    job.before()
    command = [*wrapper, *map(str, job.command)]
    with stdin.open("rb") as source, job.stdout.open("wb") as sink:
        start = time.perf_counter()
        done = subprocess.run(command, stdin=source, stdout=sink, stderr=subprocess.PIPE)
        seconds = time.perf_counter() - start
    errors = done.stderr.decode(errors="replace")
    if done.returncode not in job.ok:
        raise Failed(f"{' '.join(command)} ended with {done.returncode}: {errors}")
    return seconds, errors
