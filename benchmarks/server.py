"""`spamnb serve` under load: are all replies right, and is every TELL kept?"""

import re
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import spamnb
from benchmarks.filters import lay_out, spam_margin
from benchmarks.part import Setup
from benchmarks.programs import SPAMNB
from benchmarks.tables import Table

PROGRAMS = ("spamc",)
CLIENTS = 50
REQUESTS = 5000
TELL_EVERY = 50


class Server(NamedTuple):
    spamc: list[str]
    """The client's command."""
    process: int

    def peak_megabytes(self) -> float:
        """Of its largest process."""
        children = Path(f"/proc/{self.process}/task/{self.process}/children").read_text().split()
        status = "".join(Path(f"/proc/{p}/status").read_text() for p in (self.process, *children))
        return max(map(int, re.findall(r"VmHWM:\s*(\d+)", status))) / 1024


@contextmanager
def served(model: Path) -> Iterator[Server]:
    socket = model.with_name("spamd.sock")
    process = subprocess.Popen([SPAMNB, "serve", "--model", model, "--socket", socket])
    try:
        while not socket.exists():
            if process.poll() is not None:
                raise SystemExit("spamnb serve did not start")
            time.sleep(0.05)
        yield Server(["spamc", "-x", "-s", "9000000", "-U", str(socket)], process.pid)
    finally:
        process.terminate()
        process.wait()


def measure(setup: Setup) -> dict[str, Table]:
    corpus, model = setup.corpora[0], setup.scratch / "model.joblib"
    folders = lay_out(corpus.train, setup.scratch / "train")
    held = sum(spamnb.train(folders, model=model).classes.values())
    clear = _clear_verdicts(model, [item.path.read_bytes() for item in corpus.test])

    def is_answered_rightly(number: int) -> bool:
        if number % TELL_EVERY == 0:
            mail = f"Subject: qx{number}\n\nqy{number}\n".encode()
            told = subprocess.run([*server.spamc, "-L", "spam"], input=mail, capture_output=True)
            return told.stdout.startswith(b"Message successfully")
        mail, verdict = clear[number % len(clear)]
        reply = subprocess.run(server.spamc, input=mail, capture_output=True).stdout
        header = re.search(rb"(?m)^X-Spamnb: (\w+)", reply)
        if not header or header[1].decode() != verdict:
            return False
        return reply.endswith(mail.partition(b"\n\n")[2])

    with served(model) as server, ThreadPoolExecutor(CLIENTS) as clients:
        start = time.perf_counter()
        wrong = [*clients.map(is_answered_rightly, range(REQUESTS))].count(False)
        seconds = time.perf_counter() - start
        peak = server.peak_megabytes()
    tells = REQUESTS // TELL_EVERY
    lost = held + tells - sum(spamnb.train(folders, model=model).classes.values())
    figures = {
        "spamc clients at once": str(CLIENTS),
        "requests": f"{REQUESTS:,}",
        "of them TELL": str(tells),
        "wrong replies": str(wrong),
        "lost updates": str(lost),
        "time": f"{seconds:.0f} s",
        "peak memory": f"{peak:.0f} MB",
    }
    return {"server": [[*figures], [*figures.values()]]}


def _clear_verdicts(model: Path, mails: list[bytes]) -> list[tuple[bytes, str]]:
    """The surer half of the ham verdicts and of the spam verdicts. A TELL may turn the others."""
    classifier = spamnb.Classifier(model)
    decisions = {mail: classifier.classify(mail) for mail in mails}
    clear = []
    for verdict in ("ham", "spam"):
        given = [mail for mail in decisions if decisions[mail].verdict == verdict]
        given.sort(key=lambda mail: abs(spam_margin(decisions[mail])))
        clear += [(mail, verdict) for mail in given[len(given) // 2 :]]
    return clear
