"""How far `sort` has come with each account. It is kept in the model."""

from typing import NamedTuple

from spamnb.learning.folders import account_id
from spamnb.store.ledger import Ledger

_PROGRESS = "sorting"


class Progress(NamedTuple):
    started: int = 0
    """When a run last went through the inbox. 0 until one that could judge mail has."""
    last_judged: int = 0
    trusts_headers: bool = False
    """Whether a mail's age goes by its headers as well as by its time in the store."""
    judged_early: bool = False
    """Whether mail was left in the inbox by a model that knew too little."""
    inbox_token: str = ""
    """The inboxes' sync tokens, as they were when all their mail had been dealt with."""
    last_junking: float = 0
    """The time of the user's latest junking that has led to a second look."""


def has_been_sorted(ledger: Ledger, account_key: str) -> bool:
    """Whether `sort` has been here, even if it could judge nothing yet."""
    return account_id(account_key) in ledger.records(_PROGRESS)


def read_progress(ledger: Ledger, account_key: str) -> Progress:
    stored = ledger.records(_PROGRESS).get(account_id(account_key), {})
    return Progress(**{name: stored[name] for name in Progress._fields if name in stored})


def write_progress(ledger: Ledger, account_key: str, progress: Progress) -> None:
    """That only time has passed is no reason to write the model."""
    last = read_progress(ledger, account_key)
    has_changed = progress._replace(started=last.started or progress.started) != last
    if has_changed or not has_been_sorted(ledger, account_key):
        ledger.records(_PROGRESS)[account_id(account_key)] = progress._asdict()
