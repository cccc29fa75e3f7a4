"""What keeps a model from working well, each with its cure."""

import math
import time
from typing import NamedTuple

from spamnb.bayes.counts import good_and_spam
from spamnb.config import config_path
from spamnb.learning.run import FEWEST_TO_JUDGE
from spamnb.mailboxes.state import Notes, is_notice_due
from spamnb.sorting.record import RECORD_DAYS, Record, record_of
from spamnb.store.draft import Draft, Sizes
from spamnb.units import HOUR

_POOR_CATCH = 0.25
_SEVERAL_RESCUES = 3
_MANY_MISSED = 10
_RECORD_CHECKED_EVERY = 6 * HOUR


class Problem(NamedTuple):
    code: str
    """For scripts."""
    text: str
    """The cause and the cure, for people."""


def problems_to_tell(
    path: str,
    draft: Draft,
    is_asked: bool,
    has_learned: bool,
    fewest_to_wait: int = FEWEST_TO_JUDGE,
) -> list[str]:
    """Unless the user is there, each is told only once a week.

    With `fewest_to_wait` mails on each side, a young model gets a week to outgrow its faults.
    """
    told, sizes = [], draft.sizes()
    expected = draft.file.model().fit.spam_caught if draft.file else None
    if is_asked or has_learned or _is_record_due(path):
        for problem in record_problems(record_of(draft.ledger), expected):
            if is_asked or is_notice_due(path, problem.code):
                told.append(problem.text)
    is_urgent = min(good_and_spam(sizes.mails)) < fewest_to_wait
    for problem in model_problems(sizes, expected)[:1]:
        if is_asked or is_notice_due(path, problem.code, at_once=is_urgent):
            told.append(f"little will be caught: {problem.text}")
    return told


def _is_record_due(path: str) -> bool:
    """Corrections and Dovecot's hook change the record between runs."""
    checked_at, _ = Notes(path).read("record")
    return time.time() - checked_at >= _RECORD_CHECKED_EVERY and Notes(path).write("record", True)


def record_problems(record: Record, expected: float | None) -> list[Problem]:
    """`expected` is the catch that the model's fit estimates."""
    found = [_missed_spam(record, expected), _collapse(record, expected), _many_rescues(record)]
    return [problem for problem in found if problem]


def _missed_spam(record: Record, expected: float | None) -> Problem | None:
    if record.latest_missed < _MANY_MISSED:
        return None
    catch = 1 - record.latest_missed / record.latest
    if catch >= (_POOR_CATCH if expected is None else expected / 2):
        return None
    cause = f"the filter missed {record.latest_missed} of your last {record.latest} spam"
    if expected is not None:
        cause += f", though it expects to catch {expected:.0%}"
    cure = "keep moving such spam to junk, and ask `spamnb why` about one to see what let it pass"
    return Problem("spam_missed", f"{cause}; {cure}")


def _collapse(record: Record, expected: float | None) -> Problem | None:
    """This shows at once, even if the user is away and junks nothing."""
    if record.catch is None or expected is None or expected >= record.catch / 2:
        return None
    cause = f"the filter has been catching {record.catch:.0%} of your spam"
    cause += f", but now expects to catch only {expected:.0%}"
    cure = "look for spam that was moved into a good folder; `spamnb evaluate` lists it"
    return Problem("catch_collapsed", f"{cause}; {cure}")


def _many_rescues(record: Record) -> Problem | None:
    if record.rescued < _SEVERAL_RESCUES:
        return None
    cause = f"you have rescued {record.rescued} good mails from junk in {RECORD_DAYS} days"
    cure = (
        f"look for more with `spamnb review --all --days {RECORD_DAYS}`, "
        "and protect senders that matter with `spamnb allow ADDRESS`"
    )
    return Problem("many_rescues", f"{cause}; {cure}")


def model_problems(sizes: Sizes, expected: float | None) -> list[Problem]:
    problems = []
    good, spam = good_and_spam(sizes.mails)
    if spam < FEWEST_TO_JUDGE:
        cure = (
            "move spam to the junk folder instead of deleting it "
            f'(if yours has an odd name, set junk = "NAME" in {config_path()})'
        )
        problems.append(Problem("too_little_spam", f"{_too_little('spam', spam)}; {cure}"))
    if good < FEWEST_TO_JUDGE:
        cure = "read the mail that you want and keep it, in the inbox or an archive"
        problems.append(Problem("too_little_ham", f"{_too_little('good mail', good)}; {cure}"))
    elif sizes.needs_own_ham:
        cause = "the model's good mail is the public corpus's, which is for study"
        cure = "start over on your own mail with `spamnb train --fresh ACCOUNT`"
        problems.append(Problem("too_little_ham", f"{cause}; {cure}"))
    if problems or expected is None:
        return problems
    if expected + 1 / math.sqrt(spam) >= _POOR_CATCH:  # with its margin of error
        return []
    cause = f"the model will catch only about {expected:.0%} of your spam"
    cure = "move spam out of the good folders and good mail out of junk, or give it more of both"
    return [Problem("poor_catch", f"{cause}; {cure}")]


def _too_little(kind: str, mails: int) -> str:
    if not mails:
        return f"the model has learned no {kind}, so it cannot judge mail yet"
    return (
        f"the model has learned too little {kind} ({mails}), "
        f"and catches only the plainest spam until it has about {FEWEST_TO_JUDGE}"
    )
