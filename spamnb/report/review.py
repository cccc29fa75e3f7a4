"""What `review` and `why` print. Senders and subjects are strangers' text, and stay text."""

import time
from collections.abc import Iterable
from typing import Any

from spamnb.bayes.counts import SPAM
from spamnb.bayes.decision import Decision
from spamnb.report.cells import WIDTH, cell, printable
from spamnb.report.status import iso_time
from spamnb.sorting.recent import RecentMail
from spamnb.sorting.review import WORDS_LISTED, Doubt, Review

_INDENT = " " * 14


def mail_facts(mail: RecentMail) -> dict[str, Any]:
    return {
        "account": mail.folder.account.config.name,
        "folder": mail.folder.folder.name,
        "source": mail.message.name,
        "arrived": iso_time(mail.time),
        "sender": mail.field("from"),
        "subject": mail.field("subject"),
    }


def review_facts(review: Review) -> dict[str, Any]:
    return {name: [*map(_facts, doubts)] for name, doubts in review._asdict().items()}


def _facts(doubt: Doubt) -> dict[str, Any]:
    return mail_facts(doubt.mail) | {
        "verdict": doubt.decision.verdict,
        "spam_probability": doubt.decision.probabilities.get(SPAM, 0),
        "words": doubt.decision.weightiest_words(WORDS_LISTED),
    }


def review_text(review: Review, with_accounts: bool, with_grounds: bool) -> str:
    sections: dict[str, list[str]] = {}
    for title, doubts in (
        ("Perhaps good mail, in", review.junk),
        ("Perhaps spam, in", review.inbox),
    ):
        for mail, decision, was_moved in doubts:
            heading = f"{'Moved, and now in' if was_moved else title} {place(mail, with_accounts)}:"
            lines = sections.setdefault(printable(heading), [])
            lines += mail_lines(mail, [grounds(decision)] if with_grounds else [])
    advice = "Move any that lies in the wrong folder, and the filter will learn from it."
    return "\n\n".join([*("\n".join([h, *lines]) for h, lines in sections.items()), advice])


def place(mail: RecentMail, with_account: bool) -> str:
    name = mail.folder.folder.name
    return f"{name} of {mail.folder.account.config.name}" if with_account else name


def grounds(decision: Decision) -> str:
    """Its probability, and the sender's rule or the weightiest words."""
    probability = min(decision.probabilities.get(SPAM, 0), 0.9999)
    causes = [decision.reason.partition(";")[0], ", ".join(decision.weightiest_words(WORDS_LISTED))]
    is_by_words = decision.verdict == decision.label and not decision.reason
    return (
        f"{probability:.2%} spam: {causes[1] if is_by_words else '; '.join(filter(None, causes))}"
    )


def mail_lines(mail: RecentMail, more: Iterable[str] = ()) -> list[str]:
    day = time.strftime("%Y-%m-%d", time.localtime(mail.time))
    subject = _fitted(mail.field("subject") or "(no subject)")
    lines = [subject, *map(printable, more)]
    return [f"  {day}  {_sender(mail.field('from'))}", *(_INDENT + line for line in lines)]


def _sender(sender: str) -> str:
    """A long name must not push the address out of sight."""
    name, bracket, address = sender.rpartition("<")
    if not name:
        return _fitted(sender or "(no sender)")
    return _fitted(f"{cell(name.strip(), 28).rstrip()} {bracket}{address}")


def _fitted(text: str) -> str:
    return cell(text[: 2 * WIDTH], WIDTH - len(_INDENT)).rstrip()
