"""Time and peak memory, beside bogofilter and a bare Python start in the same run."""

import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple

import spamnb
from benchmarks.accuracy import Table
from benchmarks.corpora import Corpus, Item
from spamnb.bayes.counts import Counts
from spamnb.store.file import ModelFile

SPAMNB = Path(sys.executable).with_name("spamnb")
PYTHON = [sys.executable, "-c", "import click, email.parser"]
_WORD = re.compile(rb"(?<![\w<=/-])[A-Za-z]{3,}(?![\w:=/-])")


class Job(NamedTuple):
    command: Sequence[object]
    before: Callable[[], object] = lambda: None


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        time = f"{self.seconds:.2f} s" if self.seconds > 0.3 else f"{self.seconds * 1000:.1f} ms"
        return f"{time}, {self.megabytes:.0f} MB"


def costs(jobs: Sequence[Job], inputs: Sequence[object]) -> list[Cost]:
    """Each job's median over the inputs. The jobs take turns, so all meet the same noise."""

    def timed(job: Job, stdin: object, *wrapper: str) -> tuple[float, bytes]:
        job.before()
        with open(stdin, "rb") as file:
            command, start = [*wrapper, *map(str, job.command)], time.perf_counter()
            done = subprocess.run(command, stdin=file, capture_output=True)
            seconds = time.perf_counter() - start
        if done.returncode not in ((0, 1, 2) if "bogofilter" in str(job.command) else (0,)):
            raise SystemExit(f"{job.command} failed: {done.stderr.decode()}")
        return seconds, done.stderr

    peaks = [int(timed(job, inputs[0], "time", "-f", "%M")[1].split()[-1]) / 1024 for job in jobs]
    rounds = [[timed(job, stdin)[0] for job in jobs] for stdin in inputs]
    return [Cost(median(times), peak) for times, peak in zip(zip(*rounds), peaks)]


def copy_out(items: Sequence[Item], folder: Path, copies: Sequence[int] = (0,)) -> Path:
    """Each further copy has other words in its body, and so brings as many new terms."""
    for number, item in enumerate(items):
        head, gap, body = item.path.read_bytes().partition(b"\n\n")
        (folder / item.label).mkdir(parents=True, exist_ok=True)
        for copy in copies:
            mark = b"q" + bytes([96 + copy])
            mail = head + gap + body
            if copy:
                mail = head + b"\nX-Copy: " + mark + gap + _WORD.sub(mark + rb"\g<0>", body)
            (folder / item.label / f"{number}-{copy}.eml").write_bytes(mail)
    return folder


def _worker_peak(server: int) -> str:
    workers = Path(f"/proc/{server}/task/{server}/children").read_text().split()
    status = "".join(Path(f"/proc/{worker}/status").read_text() for worker in workers)
    return f"{max(map(int, re.findall(r'VmHWM:[^0-9]*([0-9]+)', status))) / 1024:.0f} MB"


@contextmanager
def served(model: Path) -> Iterator[tuple[list[object], Callable[[], str]]]:
    socket = model.with_name("spamd.sock")
    server = subprocess.Popen([SPAMNB, "serve", "--model", model, "--socket", socket])
    try:
        while not socket.exists() and server.poll() is None:
            time.sleep(0.05)
        yield ["spamc", "-x", "-s", "9000000", "-U", socket], lambda: _worker_peak(server.pid)
    finally:
        server.terminate()
        server.wait()


def measure(corpus: Corpus, scratch: Path) -> dict[str, Table]:
    train, test = copy_out(corpus.train, scratch / "train"), copy_out(corpus.test, scratch / "test")
    tenfold = copy_out(corpus.train, scratch / "tenfold", range(10))
    model, large, spare, words = (scratch / name for name in ("m", "large", "spare", "words"))
    bogofilter = ["bogofilter", "-C", "-d", words]
    learn = " && ".join(
        " ".join(map(str, [*bogofilter, flag, "-B", train / label]))
        for flag, label in (("-n", "ham"), ("-s", "spam"))
    )
    mails = [item.path for item in corpus.test]
    some, nothing = mails[:: len(mails) // 40 or 1], [os.devnull] * 5
    table = [["work", "spamnb", "beside", "ratio", "target"]]

    def ours(*words: object, model: Path = model) -> list[object]:
        return [SPAMNB, *words, "--model", model]

    def row(
        work: str, job: Job, name: str, other: Job, inputs: Sequence[object], target: str
    ) -> None:
        cost, base = costs([job, other], inputs)
        table.append(
            [work, str(cost), f"{name}: {base}", f"{cost.seconds / base.seconds:.2f}", target]
        )

    first = Job(ours("train", train), lambda: model.unlink(missing_ok=True))
    theirs = Job(["sh", "-c", learn], lambda: shutil.rmtree(words, ignore_errors=True))
    row(
        f"`train` of {len(corpus.train):,} mails", first, "bogofilter", theirs, nothing, "3, 400 MB"
    )
    row("`train` with nothing new", Job(first.command), "the first run", first, nothing, "0.33")
    many = Job(ours("train", tenfold, model=large), lambda: large.unlink(missing_ok=True))
    row("`train` of ten times the mails", many, "the usual", first, nothing[:1], "12")
    batch = Job([*bogofilter, "-T", "-B", test / "ham", test / "spam"])
    labels = Job(ours("classify", test, "--format", "verdict"))
    row(f"`classify` of {len(mails):,} mails", labels, "bogofilter", batch, nothing, "3")
    row("`classify` of one mail", Job(ours("classify")), "Python", Job(PYTHON), some, "2.5")
    delivery = Job(ours("filter"))
    row("`filter` of one mail", delivery, "Python", Job(PYTHON), some, "1.8, 60 MB")
    terms = _terms(model)
    for copy in range(10, 26):  # headers repeat, so ten times the terms take more copies
        if _terms(large) >= 10 * terms:
            break
        spamnb.train(copy_out(corpus.train, scratch / f"copy{copy}", [copy]), model=large)
    growth = _terms(large) / terms
    bigger = Job(ours("filter", model=large))
    row(f"`filter` with {growth:.1f} times the terms", bigger, "the usual", delivery, some, "2")
    correction = Job(ours("train", "--spam", "-", model=spare), lambda: shutil.copy(model, spare))
    row("`train --spam -` of one mail", correction, "Python", Job(PYTHON), some[::3], "10")
    with served(model) as (spamc, peak):
        passing = Job([*bogofilter, "-p", "-e"])
        row(
            "one mail through spamc and `serve`",
            Job(spamc),
            "`bogofilter -p`",
            passing,
            mails,
            "1.5",
        )

        table[-1][1] += f" (a worker: {peak()})"

    size = model.stat().st_size / len(corpus.train) / 1000
    sizes = [f"{len(corpus.train):,}", f"{terms:,}", f"{size:.1f}"]
    return {
        "speed": table,
        "size": [["mails", "terms", "MB for each thousand mails"], sizes],
        "load": _under_load(corpus, model),
    }


def _terms(model: Path) -> int:
    counts: Counts = ModelFile(str(model)).model().counts
    return sum(map(len, counts.tables.values()))


def _under_load(corpus: Corpus, model: Path, requests: int = 10_000) -> Table:
    """Each fiftieth request is a TELL. The others ask of mail too clear for those to turn."""
    before = spamnb.Classifier(model)
    decided = [(raw := item.path.read_bytes(), before.classify(raw)) for item in corpus.test]
    clear = [(raw, d.verdict) for raw, d in decided if abs(d.spam_log_odds) > 8]
    held = sum(before.file.model().counts.mails.values())

    with served(model) as (spamc, peak):

        def is_right(number: int) -> bool:
            if number % 50 == 0:
                mail = f"Subject: qx{number}\n\nqy{number}\n".encode()
                told = subprocess.run([*spamc, "-L", "spam"], input=mail, capture_output=True)
                return told.stdout.startswith(b"Message successfully")
            mail, verdict = clear[number % len(clear)]
            answer = subprocess.run(spamc, input=mail, capture_output=True).stdout
            ours = re.search(rb"(?m)^X-Spamnb: (\w+).*\n(?:X-Spam-.*\n){3}", answer)
            body = mail.partition(b"\n\n")[2]
            return bool(ours) and ours[1].decode() == verdict and answer.endswith(body)

        start = time.perf_counter()
        with ThreadPoolExecutor(50) as pool:
            wrong = requests - sum(pool.map(is_right, range(requests)))
        seconds = time.perf_counter() - start
        memory = peak()
    told = requests // 50
    lost = held + told - sum(ModelFile(str(model)).model().counts.mails.values())
    figures = {
        "spamc clients at once": "50",
        "requests": f"{requests:,}",
        "of them TELL": str(told),
        "wrong replies": str(wrong),
        "lost updates": str(lost),
        "time": f"{seconds:.0f} s",
        "a worker's peak": memory,
    }
    return [[*figures], [*figures.values()]]
