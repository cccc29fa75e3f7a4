"""What `review` and `why` print. Senders and subjects are strangers' text, and stay text."""

import textwrap
import time
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

from spamnb.bayes.counts import SPAM, UNSURE
from spamnb.bayes.decision import Decision
from spamnb.features.extract import Extractor
from spamnb.mail.mime import Mail
from spamnb.report.cells import WIDTH, cell, printable
from spamnb.report.formats import render
from spamnb.report.page import whole_page
from spamnb.report.status import iso_time
from spamnb.senders.describe import Description
from spamnb.sorting.recent import RecentMail
from spamnb.sorting.review import WORDS_LISTED, Doubt, Review

Events = Sequence[tuple[float, str]]
_INDENT = " " * 14
_CHECKS = {
    "proven": "Your server proved this mail's address.",
    "unproven": "Your server could not prove this mail's address.",
    "forged": "Your server found this mail's address to be forged.",
    "unchecked": "Your server did not check this mail's address.",
}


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


def review_text(review: Review, with_accounts: bool) -> str:
    sections: dict[str, list[str]] = {}
    for title, doubts in (
        ("Perhaps good mail, in", review.junk),
        ("Perhaps spam, in", review.inbox),
    ):
        for mail, decision, was_moved in doubts:
            heading = f"{'Moved, and now in' if was_moved else title} {place(mail, with_accounts)}:"
            lines = sections.setdefault(printable(heading), [])
            lines += mail_lines(mail, _wrapped(grounds(decision)))
    advice = "Move any that lies in the wrong folder, and the filter will learn from it."
    return "\n\n".join([*("\n".join([h, *lines]) for h, lines in sections.items()), advice])


def why_report(
    matches: Sequence[tuple[RecentMail, Events]],
    sender: Description,
    decision: Decision,
    mail: Mail | None,
    extractor: Extractor,
    format: str,
    top: int | None,
) -> str:
    """Each match with what was done to it. The sender and the decision are the first one's."""
    with_account = len({match.folder.account_key for match, _ in matches}) > 1
    lines = [_match_lines(match, events, with_account) for match, events in matches]
    if format == "html":
        others = "\n".join(" / ".join(map(str.strip, other)) for other in lines[1:])
        done = "; ".join(map(str.strip, lines[0][2:]))
        facts: dict[str, Any] = {"done": done, "sender": _sender_text(sender), "also": others}
        facts["verdict"] = "The one above is today's. It may differ from the one given then."
    else:
        listed = [_match_facts(match, events) for match, events in matches]
        reputation = sender._asdict() | {"since": iso_time(sender.since)}
        facts = listed[0] | {"matches": listed, "reputation": reputation}
    report = render(matches[0][0].message.name, decision, mail, extractor, format, top, facts)
    if format == "html":
        return "\n".join(whole_page([report]))
    if format != "text":
        return report
    which = "the first" if len(matches) > 1 else "it"
    return "\n\n".join(
        [
            "\n".join(chain.from_iterable(lines)),
            textwrap.fill(printable(_sender_text(sender)), WIDTH, break_on_hyphens=False),
            f"Today's verdict on {which} follows. It may differ from the one given then.",
            report,
        ]
    )


def _match_facts(match: RecentMail, events: Events) -> dict[str, Any]:
    done = [{"time": iso_time(when), "what": what} for when, what in events]
    return mail_facts(match) | {"done": done}


def _match_lines(match: RecentMail, events: Events, with_account: bool) -> list[str]:
    told = [f"{what} ({_minute(when)})" if when else what for when, what in events]
    return mail_lines(match, [f"lies in {place(match, with_account)}", *told])


def _sender_text(sender: Description) -> str:
    kind = "a stranger" if sender.kind == "stranger" else sender.kind
    date = time.strftime(" (%Y-%m-%d)", time.localtime(sender.since)) if sender.since else ""
    return (
        f"The sender is {kind}, because {sender.cause}{date}. {_CHECKS[sender.check]} "
        f"{sender.change[0].upper()}{sender.change[1:]}."
    )


def _minute(when: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(when))


def place(mail: RecentMail, with_account: bool) -> str:
    name = mail.folder.folder.name
    return f"{name} of {mail.folder.account.config.name}" if with_account else name


def grounds(decision: Decision) -> str:
    """Its probability, and the sender's rule or the weightiest words."""
    probability = min(decision.probabilities.get(SPAM, 0), 0.9999)
    words = ", ".join(decision.weightiest_words(WORDS_LISTED))
    is_the_senders_doing = decision.is_vouched or decision.verdict != UNSURE
    causes = "; ".join(filter(None, [decision.reason if is_the_senders_doing else "", words]))
    return f"{probability:.2%} spam: {causes}"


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


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(printable(text), WIDTH - len(_INDENT))


def _fitted(text: str) -> str:
    return cell(text[: 2 * WIDTH], WIDTH - len(_INDENT)).rstrip()
