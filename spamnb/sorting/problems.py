"""What keeps a model from working well, each with its cure."""

import math
import time
from typing import NamedTuple

from spamnb.bayes.counts import SPAM, UNSURE, good_and_spam
from spamnb.config import config_path
from spamnb.history.record import JUNKED, RESCUED
from spamnb.learning.run import FEWEST_TO_JUDGE
from spamnb.mailboxes.state import is_notice_due
from spamnb.store.draft import Draft
from spamnb.store.ledger import Ledger
from spamnb.units import DAY

RECORD_DAYS = 30
_POOR_CATCH = 0.25
_SEVERAL_RESCUES = 3


class Problem(NamedTuple):
    code: str
    """For scripts."""
    text: str
    """The cause and the cure, for people."""


class Record(NamedTuple):
    """How the verdicts of the last 30 days have fared, in mails."""

    moved: int
    """Called spam, by `sort` or in a delivery."""
    rescued: int
    missed: int
    """Not called spam, and then junked by the user."""


def record_of(ledger: Ledger) -> Record:
    since = time.time() - RECORD_DAYS * DAY
    moved = rescued = missed = 0
    for history in ledger.histories.all().values():
        if history.verdict:
            is_spam = history.verdict == SPAM
            move = history.last_move if history.moved_at >= since else ""
            moved += is_spam and (history.sorted_at or history.arrived) >= since
            rescued += move == RESCUED and (is_spam or history.home == UNSURE)
            missed += move == JUNKED and not is_spam
    return Record(moved, rescued, missed)


def problem_to_tell(
    path: str,
    draft: Draft,
    is_asked: bool,
    has_learned: bool,
    fewest_to_wait: int = FEWEST_TO_JUDGE,
) -> str:
    """The model's first problem, if any. Unless the user is there, only once a week.

    With `fewest_to_wait` mails on each side, a young model gets a week to outgrow it.
    """
    for problem in record_problems(record_of(draft.ledger)) if has_learned or is_asked else ():
        if is_asked or is_notice_due(path, problem.code):
            return problem.text
    is_urgent = min(good_and_spam(draft.sizes().mails)) < fewest_to_wait
    for problem in model_problems(draft)[:1]:
        if is_asked or is_notice_due(path, problem.code, at_once=is_urgent):
            return f"little will be caught: {problem.text}"
    return ""


def record_problems(record: Record) -> list[Problem]:
    if record.rescued < _SEVERAL_RESCUES:
        return []
    cause = f"you have rescued {record.rescued} good mails from junk in {RECORD_DAYS} days"
    cure = (
        f"look for more with `spamnb review --all --days {RECORD_DAYS}`, "
        f"and list senders that matter under allow in {config_path()}"
    )
    return [Problem("many_rescues", f"{cause}; {cure}")]


def model_problems(draft: Draft) -> list[Problem]:
    problems, sizes = [], draft.sizes()
    good, spam = good_and_spam(sizes.mails)
    if spam < FEWEST_TO_JUDGE:
        cause = f"too little spam: the model has {spam} and needs {FEWEST_TO_JUDGE}"
        cure = (
            "move spam to the junk folder instead of deleting it "
            f'(if yours has an odd name, set junk = "NAME" in {config_path()})'
        )
        problems.append(Problem("too_little_spam", f"{cause}; {cure}"))
    if good < FEWEST_TO_JUDGE:
        cause = f"too little ham: the model has {good} good mails and needs {FEWEST_TO_JUDGE}"
        cure = "read the mail that you want and keep it, in the inbox or an archive"
        problems.append(Problem("too_little_ham", f"{cause}; {cure}"))
    elif sizes.needs_own_ham:
        cause = "the model's ham is the public corpus's, which is for study"
        cure = "start over on your own mail with `spamnb train --fresh ACCOUNT`"
        problems.append(Problem("too_little_ham", f"{cause}; {cure}"))
    if problems or not draft.file or (caught := draft.file.model().fit.spam_caught) is None:
        return problems
    if caught + 1 / math.sqrt(spam) >= _POOR_CATCH:  # with its margin of error
        return []
    cause = f"the model will catch only about {caught:.0%} of your spam"
    cure = "move spam out of the good folders and good mail out of junk, or give it more of both"
    return [Problem("poor_catch", f"{cause}; {cure}")]
