"""A month of one person's mail, under each of the ways in which people keep it.

Each class of a corpus keeps its order, and the two are dealt evenly. SpamAssassin is also replayed
in its true order of arrival, in which ham and spam come in spells. The first 2,000 mails are
filed in a Maildir, and `train` learns from it. Then 60 mails a day are delivered through the
filter, the user deals with them by habit, and `train` runs each night. Each mail's top Received
field and file time are on a simulated clock, and the filter sees nothing of the user but flags and
folders. No user ever opens Junk to rescue a mail. The second half of the month is counted.
"""

import os
import shutil
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from email.utils import formatdate
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import spamnb
from benchmarks.corpora import Corpus, Item
from benchmarks.tables import Table, judged
from spamnb.report.headers import with_verdict

PROGRAMS = ()
FILED, PER_DAY, DAYS = 2000, 60, 30
TRUE_ORDER_FROM = 700
"""Before this the corpus has hardly any good mail."""
_DAY = 86_400
_INBOX_OF_AN_ARCHIVER = 30


class Habit(NamedTuple):
    name: str
    missed_spam: str
    """What the user does with it: junk, trash, expunge, read or ignore."""
    archives: bool = False
    has_cron: bool = True


HABITS = (
    Habit("no cron", "junk", has_cron=False),
    Habit("junks", "junk"),
    Habit("archives", "junk", archives=True),
    Habit("deletes next day, to Trash", "trash"),
    Habit("deletes next day, for good", "expunge"),
    Habit("leaves unread", "ignore"),
    Habit("marks all read", "read"),
)


class Outcome(NamedTuple):
    caught: float
    """Percent of the spam."""
    lost: int


class Mailbox:
    """A Maildir, and a user who keeps it by one habit."""

    def __init__(self, root: Path, habit: Habit) -> None:
        self.root, self._habit = root, habit
        self._good_in_inbox: list[Path] = []
        self._to_delete: list[Path] = []
        for folder in ("", ".Junk", ".Archive", ".Trash"):
            for part in ("cur", "new", "tmp"):
                (root / folder / part).mkdir(parents=True)

    def deliver(self, raw: bytes, when: int, folder: str) -> Path:
        path = self.root / folder / "new" / f"{when}.host"
        path.write_bytes(raw)
        os.utime(path, (when, when))
        return path

    def mark_read(self, path: Path, folder: str = "") -> Path:
        return path.rename(self.root / folder / "cur" / f"{path.name.partition(':')[0]}:2,S")

    def keep_good_mail(self, path: Path) -> None:
        self._good_in_inbox.append(self.mark_read(path))
        if self._habit.archives and len(self._good_in_inbox) > _INBOX_OF_AN_ARCHIVER:
            self.mark_read(self._good_in_inbox.pop(0), ".Archive")

    def meet_spam(self, path: Path) -> None:
        match self._habit.missed_spam:
            case "junk":
                path.rename(self.root / ".Junk" / "cur" / f"{path.name}:2,")
            case "trash" | "expunge":
                self._to_delete.append(self.mark_read(path))
            case "read":
                self.mark_read(path)

    def delete_yesterdays_spam(self) -> None:
        for path in self._to_delete:
            if self._habit.missed_spam == "trash":
                self.mark_read(path, ".Trash")
            else:
                path.unlink()
        self._to_delete.clear()


def replay(mails: Sequence[Item], habit: Habit, scratch: Path) -> Outcome:
    mailbox, model = Mailbox(scratch / "Maildir", habit), scratch / "model.joblib"
    start = int(time.time()) - (DAYS + 1) * _DAY

    def arrival(number: int) -> int:
        return start + (number - FILED) * _DAY // PER_DAY

    def train(now: int) -> None:
        with mock.patch("time.time", lambda: now):
            spamnb.train(mailbox.root, model=model, jobs=1)

    for number, item in enumerate(mails[:FILED]):
        path = mailbox.deliver(received(item, arrival(number)), arrival(number), "")
        if item.label == "spam":
            mailbox.mark_read(path, ".Junk")
        else:
            mailbox.keep_good_mail(path)
    train(start)

    spam = caught = lost = 0
    for day in range(DAYS):
        mailbox.delete_yesterdays_spam()
        classifier = spamnb.Classifier(model)
        for number in range(FILED + day * PER_DAY, FILED + (day + 1) * PER_DAY):
            item, when = mails[number], arrival(number)
            raw = received(item, when)
            decision = classifier.classify(raw)
            is_junked = decision.verdict == "spam"
            stamped = with_verdict(raw, decision, spamassassin=False)
            path = mailbox.deliver(stamped, when, ".Junk" if is_junked else "")
            if not is_junked and item.label == "spam":
                mailbox.meet_spam(path)
            elif not is_junked:
                mailbox.keep_good_mail(path)
            if day >= DAYS // 2 and item.label == "spam":
                spam += 1
                caught += is_junked
            elif day >= DAYS // 2:
                lost += is_junked
        if habit.has_cron:
            train(start + (day + 1) * _DAY)
    shutil.rmtree(scratch)
    return Outcome(100 * caught / spam, lost)


def dealt_evenly(mails: Sequence[Item]) -> list[Item]:
    """A corpus gathers its ham and its spam in different months, and a mailbox does not."""
    places = {}
    for label in ("ham", "spam"):
        of_class = [item for item in mails if item.label == label]
        places |= {item: (rank + 0.5) / len(of_class) for rank, item in enumerate(of_class)}
    return sorted(mails, key=places.__getitem__)


def received(item: Item, when: int) -> bytes:
    raw = item.path.read_bytes()
    if raw.startswith(b"From "):
        raw = raw.partition(b"\n")[2]
    return f"Received: by mail.example.org; {formatdate(when)}\n".encode() + raw


def measure(corpora: Sequence[Corpus], scratch: Path) -> dict[str, Table]:
    chosen = [corpus for corpus in corpora if corpus.name in ("SpamAssassin", "enron1")]
    mails = {corpus.name: dealt_evenly(corpus.ordered) for corpus in chosen}
    mails["SpamAssassin, true order"] = corpora[0].ordered[TRUE_ORDER_FROM:]
    with ProcessPoolExecutor(mp_context=get_context("fork")) as pool:
        futures = {
            habit: [
                pool.submit(replay, mails[name], habit, scratch / f"{name} {habit.name}")
                for name in mails
            ]
            for habit in HABITS
        }
    outcomes = {habit: [future.result() for future in futures[habit]] for habit in HABITS}
    table = [["Spam caught; good mail lost", *mails, "target"]]
    for habit, results in outcomes.items():
        cells = [f"{caught:.1f}%; {lost}" for caught, lost in results]
        table.append([habit.name, *cells, _target(habit, results[:-1], outcomes[HABITS[0]])])
    return {"habits": table}


def _target(habit: Habit, results: Sequence[Outcome], without_cron: Sequence[Outcome]) -> str:
    is_safe = all(result.lost <= 2 for result in results)
    if not habit.has_cron:
        return judged("2 lost", is_safe)
    is_no_worse = all(a.caught >= b.caught - 2 for a, b in zip(results, without_cron))
    if habit.missed_spam == "junk":
        is_good = all(result.caught >= 85 for result in results)
        return judged("85%; 2", is_safe and is_good)
    return judged("as no cron", is_safe and is_no_worse)
