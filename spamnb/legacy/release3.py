"""The records of release 3.0, as it stored them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from spamnb.store.records import Records

Tables = Callable[[str], Records]
"""Gives a model's table of records by its name."""


class OldHistory(NamedTuple):
    arrived: int = 0
    stored: int = 0
    verdict: str = ""
    is_verdict_on_top: bool = False
    log_odds: float | None = None
    sorted_at: int = 0
    moved_to: str = ""
    was_read: bool = False
    user_move: str = ""
    user_moved_at: float = 0
    is_plain_spam: bool = False
    gone_at: int = 0
    is_gone_from_junk: bool = False


class OldNote(NamedTuple):
    """On a mail's sender."""

    address: str
    domain: str = ""
    arrived: int = 0
    proof: int = 0
    writes_openly: int = False
    deed: str = ""
    when: float = 0
    sent: Sequence[str] = ()
    is_in_conversation: int = False


def copies_table(folder_key: str) -> str:
    return f"copies in {folder_key}"
