"""Two weeks of `sort` for someone whose past is a mailing list, and who now gets wanted bulk mail.

nvdimm's training part is filed in a Maildir. The wanted mail and the test spam then arrive, dealt
evenly, and `sort` runs after every few. Each evening the user rescues what was lost, junks what
was missed, and reads the rest. The same is replayed for a user who looks after each run.
"""

import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks.corpora import Item, of_class
from benchmarks.maildir import JUNK, Maildir, dealt_evenly, received
from benchmarks.mails import from_address
from benchmarks.part import Setup
from benchmarks.tables import Table, judged
from spamnb.units import DAY

DAYS, RUNS_A_DAY = 14, 8


def replay(past: Sequence[Item], coming: Sequence[Item], looks_a_day: int, home: Path) -> list[str]:
    mailbox, start = Maildir(home), int(time.time()) - (DAYS + 1) * DAY
    mailbox.file_past(past, start)
    mailbox.run("sort", start)

    runs, waiting, rescued = DAYS * RUNS_A_DAY, [], set[str]()
    lost = lost_again = caught = 0
    for run in range(runs):
        began = start + run * DAY // RUNS_A_DAY
        some = coming[run * len(coming) // runs : (run + 1) * len(coming) // runs]
        for number, item in enumerate(some, 1):
            when = began + 60 * number
            waiting.append((item, mailbox.deliver(received(item, when), when)))
        mailbox.run("sort", began + DAY // RUNS_A_DAY)
        if (run + 1) % (RUNS_A_DAY // looks_a_day):
            continue
        rescued_before = set(rescued)
        for item, path in waiting:
            in_junk = mailbox.in_junk(path)
            if item.label == "spam" and in_junk:
                caught += 1
            elif item.label == "spam":
                mailbox.mark_read(path, JUNK)
            elif in_junk:
                sender = from_address(in_junk.read_bytes())
                lost, lost_again = lost + 1, lost_again + (sender in rescued_before)
                rescued.add(sender)
                mailbox.mark_read(in_junk)
            else:
                mailbox.mark_read(path)
        waiting.clear()
    good, spam = (len(of_class(coming, label)) for label in ("ham", "spam"))
    return [
        f"{lost} of {good}",
        str(lost_again),
        f"{caught} of {spam}",
        judged("none lost after a rescue", not lost_again),
    ]


def measure(setup: Setup) -> dict[str, Table]:
    table = [["the user looks", "good mail lost", "lost after a rescue", "spam caught", "target"]]
    if setup.nvdimm and setup.wanted:
        past = setup.nvdimm.train
        coming = dealt_evenly(setup.wanted + of_class(setup.nvdimm.test, "spam"))
        for name, looks in (("each evening", 1), ("every three hours", RUNS_A_DAY)):
            table.append([name, *replay(past, coming, looks, setup.scratch / name)])
    return {"rescues": table}
