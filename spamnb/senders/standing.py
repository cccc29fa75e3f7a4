"""What is noted of each mail, and what a sender's notes add up to."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from spamnb.bayes.counts import SPAM, good_and_spam
from spamnb.scoring.fitted import Arrival
from spamnb.senders.authentication import Proof

_DAY = 86_400
_MUCH_SPAM = 10


class Deed(StrEnum):
    """The weightiest thing that the user did with a mail."""

    NONE = ""
    READ = "read"
    ANSWERED = "answered"
    RESCUED = "rescued"
    JUNKED = "junked"
    """By the user's own move or correction, and not by a filter."""
    SENT = "sent"


class Note(NamedTuple):
    """One mail's line in the table of senders. All names are hashes."""

    address: str
    domain: str = ""
    arrived: int = 0
    proof: int = Proof.UNCHECKED
    writes_openly: int = False
    deed: str = Deed.NONE
    when: float = 0
    """Of the deed."""
    sent: Sequence[str] = ()
    """For the user's own mail: its recipients and its Message-ID."""
    is_in_conversation: int = False


Noted = Sequence[tuple[Note, str | None]]
"""Some mails' notes, each with the class that the mail is learned as, if any."""


class Standing(NamedTuple):
    why_known: str
    """Empty for a stranger."""
    proven_since: float
    """When the sender's mail first passed a check."""

    def is_forged(self, proof: int, arrived: float = math.inf) -> bool:
        """Whether the server says so, or the mail lacks a proof that earlier mail had."""
        return proof == Proof.FORGED or (proof == Proof.UNPROVEN and arrived > self.proven_since)


def standing_of(address: str, mails: Noted) -> Standing:
    """`mails` are those from the address, and the user's mails to it."""
    theirs = [(note, label) for note, label in mails if note.address == address]
    passed = [note.arrived for note, _ in theirs if note.proof == Proof.PASSED]
    stranger = Standing("", min(passed, default=math.inf))
    if any(note.deed == Deed.SENT for note, _ in theirs):
        return stranger  # spam likes to claim the user's own address
    genuine = [(n, label) for n, label in theirs if not stranger.is_forged(n.proof, n.arrived)]
    written = [note.when for note, _ in mails if address in note.sent]
    return stranger._replace(why_known=_why_known(genuine, written))


def _why_known(theirs: Noted, written: list[float]) -> str:
    junked = [n.when for n, label in theirs if n.deed == Deed.JUNKED and label in (SPAM, None)]
    last_junked = max(junked, default=-math.inf)
    kept = [note for note, label in theirs if label != SPAM]
    if any(note.deed == Deed.RESCUED and note.when >= last_junked for note in kept):
        return "you have rescued mail from the sender"
    answered = [note.when for note in kept if note.deed == Deed.ANSWERED]
    if any(when > last_junked for when in written + answered):
        return "you have written to the sender"
    labels = Counter(label for _, label in theirs if label)
    if junked or _is_much_spam(labels):
        return ""
    if labels.keys() - {SPAM}:
        return "you have kept mail from the sender"
    days = {note.arrived // _DAY for note in kept if note.deed == Deed.READ}
    return "you have read the sender's mail on several days" if len(days) > 1 else ""


def _is_much_spam(labels: Counter[str]) -> bool:
    """Such an address is not vouched for by a few mails that lie misfiled."""
    good, spam = good_and_spam(labels)
    return spam >= max(_MUCH_SPAM, good / 4)


def still_needed(notes: Mapping[str, Note]) -> set[str]:
    """Of one sender's mails, the few whose notes give the standing that all of them would."""
    newest_last = sorted(notes, key=lambda key: notes[key].when)
    latest = {(notes[key].deed, notes[key].proof): key for key in newest_last if notes[key].deed}
    read = {notes[key].arrived // _DAY: key for key in newest_last if notes[key].deed == Deed.READ}
    passed = [key for key in notes if notes[key].proof == Proof.PASSED]
    first_passed = sorted(passed, key=lambda key: notes[key].arrived)[:1]
    return {*latest.values(), *[*read.values()][-2:], *first_passed}


def arrivals(mails: Mapping[str, tuple[Note, str | None]]) -> Iterator[tuple[str, Arrival]]:
    """How each mail's sender stood when it came, as far as earlier mail shows. A fit needs it."""
    known: set[str] = set()
    labels: dict[str, Counter[str]] = defaultdict(Counter)
    spam_over_good: Counter[tuple[str, int]] = Counter()
    for key, (note, label) in sorted(mails.items(), key=lambda item: item[1][0].arrived):
        is_genuine = bool(note.address) and note.proof != Proof.FORGED
        is_known = is_genuine and note.address in known
        is_open = bool(note.writes_openly) and spam_over_good[note.domain, note.proof] <= 0
        is_first = is_genuine and not is_known and not note.is_in_conversation
        yield key, Arrival(is_known, is_open, is_first, note.deed == Deed.RESCUED)
        known.update(note.sent)
        if label and is_genuine:
            spam_over_good[note.domain, note.proof] += 1 if label == SPAM else -1
            labels[note.address][label] += 1
            if note.deed == Deed.JUNKED or _is_much_spam(labels[note.address]):
                known.discard(note.address)
            elif label != SPAM:
                known.add(note.address)
