"""Two weeks of `sort` for someone whose past is a mailing list, and who now gets wanted bulk mail.

nvdimm's training part is filed in a Maildir. The wanted mail and the test spam then arrive, dealt
evenly, and `sort` runs after every few. Each evening the user rescues what was lost, junks what
was missed, and reads the rest. The same is replayed for a user who looks after each run.
"""

import time
from collections.abc import Sequence
from email.parser import BytesHeaderParser
from email.utils import parseaddr
from pathlib import Path
from unittest import mock

from benchmarks.corpora import Item, of_class
from benchmarks.habits import HABITS, Mailbox, dealt_evenly, received
from benchmarks.part import Setup
from benchmarks.tables import Table, judged
from spamnb.cli.main import cli

DAYS, RUNS_A_DAY = 14, 8
_DAY = 86_400


def replay(past: Sequence[Item], coming: Sequence[Item], looks_a_day: int, root: Path) -> list[str]:
    mailbox, start = Mailbox(root / "Maildir", HABITS[1]), int(time.time()) - (DAYS + 1) * _DAY

    def sort(now: int) -> None:
        with mock.patch("time.time", lambda: now):
            arguments = ["sort", str(mailbox.root), "--model", str(root / "model.joblib")]
            assert cli.main(arguments, standalone_mode=False) == 0

    for number, item in enumerate(past):
        when = start - 1800 * (len(past) - number)
        path = mailbox.deliver(received(item, when), when, "")
        mailbox.mark_read(path, ".Junk" if item.label == "spam" else ".Archive")
    sort(start)

    runs, waiting, rescued = DAYS * RUNS_A_DAY, [], set[str]()
    lost = lost_again = caught = 0
    for run in range(runs):
        began = start + run * _DAY // RUNS_A_DAY
        some = coming[run * len(coming) // runs : (run + 1) * len(coming) // runs]
        for number, item in enumerate(some, 1):
            when = began + 60 * number
            waiting.append((item, mailbox.deliver(received(item, when), when, "")))
        sort(began + _DAY // RUNS_A_DAY)
        if (run + 1) % (RUNS_A_DAY // looks_a_day):
            continue
        rescued_before = set(rescued)
        for item, path in waiting:
            in_junk = mailbox.root / ".Junk/new" / path.name
            if item.label == "spam" and in_junk.exists():
                caught += 1
            elif item.label == "spam":
                mailbox.meet_spam(path)
            elif in_junk.exists():
                sender = parseaddr(
                    str(BytesHeaderParser().parsebytes(in_junk.read_bytes())["from"])
                )[1]
                lost, lost_again = lost + 1, lost_again + (sender.lower() in rescued_before)
                rescued.add(sender.lower())
                mailbox.mark_read(in_junk)
            else:
                mailbox.mark_read(path)
        waiting.clear()
    good, spam = (len(of_class(coming, label)) for label in ("ham", "spam"))
    return [
        f"{lost} of {good}",
        str(lost_again),
        f"{caught} of {spam} ({caught / spam:.0%})",
        judged("none lost after a rescue", not lost_again),
    ]


def measure(setup: Setup) -> dict[str, Table]:
    table = [["The user looks", "good mail lost", "lost after a rescue", "spam caught", "target"]]
    for corpus in setup.corpora:
        if corpus.new_kind and corpus.new_kind[0] == "wanted":
            coming = dealt_evenly(corpus.new_kind[1] + of_class(corpus.test, "spam"))
            for name, looks in (("each evening", 1), ("every three hours", RUNS_A_DAY)):
                table.append([name, *replay(corpus.train, coming, looks, setup.scratch / name)])
    return {"rescues": table}
