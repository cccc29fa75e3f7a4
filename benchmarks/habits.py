"""A month of one person's mail, under each of the ways in which people keep it.

Each class of a corpus keeps its order, and the two are dealt evenly. SpamAssassin is also replayed
in its true order of arrival, in which ham and spam come in spells. The first 2,000 mails are
filed in a Maildir, and `train` learns from it. Then 60 mails a day are delivered through the
filter, the user deals with them by habit, and `train` runs each night. Each mail's top Received
field and file time are on a simulated clock, and the filter sees nothing of the user but flags and
folders. No user ever opens Junk to rescue a mail. The second half of the month is counted.
"""

import shutil
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import spamnb
from benchmarks.corpora import Item
from benchmarks.maildir import Maildir, dealt_evenly, received
from benchmarks.part import Setup
from benchmarks.tables import Table, judged
from spamnb.report.headers import with_verdict
from spamnb.units import DAY

FILED, PER_DAY, DAYS = 2000, 60, 30
TRUE_ORDER_FROM = 700
"""Before this the corpus has hardly any good mail."""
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


class Mailbox(Maildir):
    """A Maildir, and a user who keeps it by one habit."""

    def __init__(self, home: Path, habit: Habit) -> None:
        super().__init__(home)
        self._habit = habit
        self._good_in_inbox: list[Path] = []
        self._to_delete: list[Path] = []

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
    mailbox = Mailbox(scratch, habit)
    start = int(time.time()) - (DAYS + 1) * DAY

    def arrival(number: int) -> int:
        return start + (number - FILED) * DAY // PER_DAY

    def train(now: int) -> None:
        with mock.patch("time.time", lambda: now):
            spamnb.train(mailbox.root, model=mailbox.model, jobs=1)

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
        classifier = spamnb.Classifier(mailbox.model)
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
            train(start + (day + 1) * DAY)
    shutil.rmtree(scratch)
    return Outcome(100 * caught / spam, lost)


def measure(setup: Setup) -> dict[str, Table]:
    chosen = [corpus for corpus in setup.corpora if corpus.name in ("SpamAssassin", "enron1")]
    mails = {corpus.name: dealt_evenly(corpus.ordered) for corpus in chosen}
    mails["SpamAssassin, true order"] = setup.corpora[0].ordered[TRUE_ORDER_FROM:]
    with ProcessPoolExecutor(mp_context=get_context("fork")) as pool:
        futures = {
            (name, habit): pool.submit(
                replay, mails[name], habit, setup.scratch / name / habit.name
            )
            for name in mails
            for habit in HABITS
        }
    table = [["mail", "what the user does", "spam caught, %", "good mails lost", "target"]]
    for (name, habit), future in futures.items():
        outcome, without_cron = future.result(), futures[name, HABITS[0]].result()
        target = _target(habit, outcome, without_cron)
        table.append([name, habit.name, f"{outcome.caught:.1f}", str(outcome.lost), target])
    return {"habits": table}


def _target(habit: Habit, outcome: Outcome, without_cron: Outcome) -> str:
    is_safe = outcome.lost <= 2
    if not habit.has_cron:
        return judged("2 lost", is_safe)
    if habit.missed_spam == "junk":
        return judged("85% caught", is_safe and outcome.caught >= 85)
    return judged("as without cron", is_safe and outcome.caught >= without_cron.caught - 2)
