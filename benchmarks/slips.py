"""What a small model still catches after something that looks like a rescue, but is none.

nvdimm's newest training mail is filed in a Maildir. Ten spam arrive, and the slip happens. The
catch is of 200 other spam, before and after.
"""

import shutil
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import spamnb
from benchmarks.corpora import Corpus, Item, of_class
from benchmarks.maildir import JUNK, Maildir, received
from benchmarks.part import Setup
from benchmarks.tables import Table, judged
from spamnb.report.headers import with_verdict
from spamnb.units import DAY

TESTED, ARRIVING, DRAGGED, MOST_FEWER = 200, 10, 6, 20
Slip = Callable[[Maildir, Sequence[Item], int], None]


def _deliver(mailbox: Maildir, spam: Sequence[Item], now: int) -> list[Path]:
    return [mailbox.deliver(received(item, now + n), now + n) for n, item in enumerate(spam)]


def _drag(mailbox: Maildir, spam: Sequence[Item], now: int) -> None:
    delivered = _deliver(mailbox, spam, now)
    mailbox.run("sort", now + 600)
    for path in [*filter(None, map(mailbox.in_junk, delivered))][:DRAGGED]:
        mailbox.mark_read(path)
    mailbox.run("sort", now + 1200)


def _drag_and_back(mailbox: Maildir, spam: Sequence[Item], now: int) -> None:
    _drag(mailbox, spam, now)
    for path in [*(mailbox.root / "cur").iterdir()]:
        mailbox.mark_read(path, JUNK)
    mailbox.run("sort", now + 1800)


def _restore(mailbox: Maildir, spam: Sequence[Item], now: int) -> None:
    _deliver(mailbox, spam, now)
    backup = shutil.copytree(mailbox.root, mailbox.root.with_name("backup"))
    mailbox.run("sort", now + 600)
    shutil.rmtree(mailbox.root)
    shutil.copytree(backup, mailbox.root)
    mailbox.run("sort", now + 1200)
    mailbox.run("train", now + 1800)


def _only_tag(mailbox: Maildir, spam: Sequence[Item], now: int) -> None:
    classifier = spamnb.Classifier(mailbox.model)
    for number, item in enumerate(spam):
        raw = received(item, now + number)
        tagged = with_verdict(raw, classifier.classify(raw), spamassassin=False)
        path = mailbox.deliver(tagged, now + number)
        path.rename(mailbox.root / "cur" / f"{path.name}:2,")
    mailbox.run("train", now + 1800)


SLIPS: list[tuple[str, int, Slip]] = [
    ("six spam are dragged from junk to the inbox", 150, _drag),
    ("they are dragged back", 150, _drag_and_back),
    ("a backup from before `sort` is restored", 300, _restore),
    ("`filter` tags spam, and no rule files it", 300, _only_tag),
]


def _before_and_after(corpus: Corpus, mails: int, slip: Slip, home: Path) -> tuple[int, int]:
    mailbox, now = Maildir(home), int(time.time()) - DAY
    past = of_class(corpus.train, "ham")[-mails:] + of_class(corpus.train, "spam")[-mails:]
    mailbox.file_past(past, now)
    mailbox.run("sort", now)
    spam = of_class(corpus.test, "spam")

    def caught() -> int:
        classify = spamnb.Classifier(mailbox.model).classify
        return sum(classify(item.path.read_bytes()).verdict == "spam" for item in spam[:TESTED])

    before = caught()
    slip(mailbox, spam[TESTED : TESTED + ARRIVING], now + 600)
    return before, caught()


def measure(setup: Setup) -> dict[str, Table]:
    table = [["the slip", "mails of each class", "caught before", "caught after", "target"]]
    for number, (name, mails, slip) in enumerate(SLIPS if setup.nvdimm else ()):
        before, after = _before_and_after(setup.nvdimm, mails, slip, setup.scratch / str(number))
        target = judged(f"{MOST_FEWER} fewer", before - after <= MOST_FEWER)
        table.append([name, str(mails), str(before), str(after), target])
    return {"slips": table}
