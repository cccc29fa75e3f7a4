"""What is noted of each mail, and what a sender's notes add up to."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from spamnb.bayes.counts import SPAM
from spamnb.senders.authentication import Proof

DAY = 86_400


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


History = Sequence[tuple[Note, str | None]]
"""Some mails' notes, each with the class that the mail is learned as, if any."""


def is_forged(proof: int, arrived: float, theirs: History) -> bool:
    """Whether the server says so, or the mail lacks a proof that the sender's earlier mail had."""
    if proof == Proof.UNPROVEN:
        return _first_proof(theirs) <= arrived
    return proof == Proof.FORGED


def _first_proof(theirs: History) -> float:
    passed = [note.arrived for note, _ in theirs if note.proof == Proof.PASSED]
    return min(passed, default=float("inf"))


def why_known(address: str, history: History) -> str:
    """Empty for a stranger. `history` holds the mail from the address and the user's mail to it."""
    theirs = [(note, label) for note, label in history if note.address == address]
    if any(note.deed == Deed.SENT for note, _ in theirs):
        return ""  # spam likes to claim the user's own address
    proven = _first_proof(theirs)
    genuine = [
        (note, label)
        for note, label in theirs
        if note.proof != Proof.FORGED and (note.proof != Proof.UNPROVEN or note.arrived < proven)
    ]
    junked = [n.when for n, label in genuine if n.deed == Deed.JUNKED and label in (SPAM, None)]
    kept = [note for note, label in genuine if label != SPAM]
    since = max(junked, default=-1)
    if any(note.deed == Deed.RESCUED and note.when >= since for note in kept):
        return "you have rescued mail from the sender"
    written = [note for note, _ in history if address in note.sent]
    if any(note.when > since for note in written + [n for n in kept if n.deed == Deed.ANSWERED]):
        return "you have written to the sender"
    if junked:
        return ""
    if any(label not in (SPAM, None) for _, label in genuine):
        return "you have kept mail from the sender"
    days = {note.arrived // DAY for note in kept if note.deed == Deed.READ}
    return "you read the sender's mail" if len(days) > 1 else ""
