"""What it buys to leave unscored the text that a gateway or a list adds to many senders' mail."""

import os
import random
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from benchmarks.corpora import Item
from benchmarks.filters import Answer, Spamnb
from benchmarks.part import Setup
from benchmarks.tables import LOST, MISSED, Table
from benchmarks.trials import errors
from benchmarks.tricks import with_text_added

WARNING = (
    "CAUTION: This email originated from outside of the organization. Do not click links or "
    "open attachments unless you recognize the sender and know the content is safe."
)
FOOTER = (
    "You received this message because you are subscribed to the Gardeners group. To stop "
    "receiving its mail, or to read the archive, visit your membership settings."
)
_MOST_MAILS = 900


class Case(NamedTuple):
    """The shares are those of the training mail that has the text. All the test mail has it."""

    top: str
    bottom: str
    share_of_good: float
    share_of_spam: float


CASES = {
    "none": Case("", "", 0, 0),
    "a warning on all spam and 5% of good mail": Case(WARNING, "", 0.05, 1),
    "a warning on all spam and no good mail yet": Case(WARNING, "", 0, 1),
    "a footer on 60% of good mail and 3% of spam": Case("", FOOTER, 0.6, 0.03),
}


def _scoring_all_text(train: Sequence[Item], test: Sequence[Item]) -> list[Answer]:
    with mock.patch("spamnb.scoring.fit.find_boilerplate", return_value={}):
        return Spamnb()(train, test)


def _with_text(items: Sequence[Item], case: Case, folder: Path) -> list[Item]:
    folder.mkdir(parents=True)
    chance, written = random.Random(0), []
    for item in items[:: 1 + len(items) // _MOST_MAILS]:
        share = case.share_of_spam if item.label == "spam" else case.share_of_good
        added = (case.top, case.bottom) if chance.random() < share else ("", "")
        written.append(item._replace(path=folder / item.path.name))
        written[-1].path.write_bytes(with_text_added(item.path.read_bytes(), *added))
        os.utime(written[-1].path, (item.path.stat().st_mtime,) * 2)
    return written


def measure(setup: Setup) -> dict[str, Table]:
    filters = {"left out": Spamnb(), "scored": _scoring_all_text}
    started = {(name, way): [] for name in CASES for way in filters}
    for name, case in CASES.items():
        for corpus in setup.corpora:
            folder = setup.scratch / name / corpus.name
            train = _with_text(corpus.train, case, folder / "train")
            on_all = case._replace(share_of_good=1, share_of_spam=1)
            test = _with_text(corpus.test, on_all, folder / "test")
            for way, spam_filter in filters.items():
                started[name, way].append(setup.trials.start(spam_filter, train, test))
    rows = [[name, way, *errors(trials)] for (name, way), trials in started.items()]
    return {"boilerplate": [["added text", "boilerplate is", LOST, MISSED], *rows]}
