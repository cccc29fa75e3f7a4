"""All that is known of one mail. What its folder does not show is kept in the model."""

from enum import StrEnum
from typing import Any, NamedTuple

from spamnb.bayes.counts import UNSURE
from spamnb.mailboxes.message import Flags
from spamnb.store.ledger import Correction, Ledger

DAY = 86_400
HISTORIES, FOLDERS, MOVES = "mail histories", "folders", "moves"
"""The tables of records that hold each mail's History, each FolderRecord, and `sort`'s moves."""
INBOX = "inbox"
"""Where `sort --undo` moves a mail. No class can have this name."""


class UserMove(StrEnum):
    FILED = "filed"
    """Any move but these two."""
    RESCUED = "rescued"
    JUNKED = "junked"


class History(NamedTuple):
    """What has happened to a mail. The times are in seconds since 1970."""

    arrived: int = 0
    stored: int = 0
    """When its store got it. A move keeps that time, and a second delivery has a later one."""
    verdict: str = ""
    """Ours: the one that `sort` gave, or else the one in its headers."""
    is_verdict_on_top: bool = False
    """Whether that header stands where no sender could have put it."""
    log_odds: float | None = None
    """Of spam, by a model that had not learned it. Only inbox mail is judged so."""
    sorted_at: int = 0
    moved_to: str = ""
    """The `FolderRecord.kind` of the folder where we have put it."""
    was_read: bool = False
    """Before we moved it, so the flag does not show that anyone has checked the move."""
    user_move: str = ""
    user_moved_at: float = 0
    is_plain_spam: bool = False
    """By the verdict when it came to the inbox, or else by a later look at it."""
    gone_at: int = 0
    """When it was last found in no folder, if it still is."""
    is_gone_from_junk: bool = False

    def is_our_move(self, kind: str | None) -> bool:
        """Another view of the account, or a run that was cut off, sees our move only later."""
        return bool(self.moved_to) and self.moved_to == kind and not self.user_move

    def to_record(self) -> list[Any]:
        """Most mails have only the first few fields, and the rest are left off."""
        values = list(self)
        while values and values[-1] == self._field_defaults[self._fields[len(values) - 1]]:
            values.pop()
        return values


def history_of(ledger: Ledger, key: str) -> History:
    return History(*ledger.records(HISTORIES).get(key, ()))


class FolderRecord(NamedTuple):
    """A folder as one run found it."""

    account: str = ""
    """The account's id. Empty for a folder that was named by itself."""
    id: str = ""
    name: str = ""
    role: str = ""
    use: str = ""
    label: str | None = None
    """The class that it teaches."""
    rank: int = 0
    """A mail that lies in several folders belongs to the one of lowest rank."""
    mails: int = 0
    token: str = ""
    """Empty unless the run saw and read every message."""
    was_complete: bool = False
    """Whether any run has, so that what is unknown in it has just come."""
    given: str | None = None
    """The class that the user last gave it on the command line."""
    is_chosen: bool = False
    """Whether its class is the user's choice, and not a guess from its name."""
    checked_with: int = 0
    """The size of the evidence at the last look at its content."""
    mostly_spam: bool = False
    empty_since: int = 0

    @property
    def kind(self) -> str | None:
        """Moving a mail between folders of one kind says nothing."""
        if self.role == INBOX:
            return INBOX
        return self.label or (UNSURE if self.use == UNSURE else None)


class NewCopy(NamedTuple):
    """A message of a known mail that has turned up since the last run."""

    folder: FolderRecord
    is_delivery: bool = False
    """Whether it looks just delivered: stored later than the mail was, and untouched."""
    is_only_copy: bool = True
    """Whether the mail has left the folder where it lay."""


class MailState(NamedTuple):
    folder: FolderRecord | None
    """Where it lies. None if it has left the account."""
    flags: Flags = Flags()
    history: History = History()
    learned: str | None = None
    """Its class in the model."""
    last_folder: FolderRecord | None = None
    """Where it lay at the last run, as that run found the folder."""
    correction: Correction | None = None
    is_disputed: bool = False
    """Whether the command gives it under two classes."""
    has_known_sender: bool = False
    """Looked up only for inbox mail that is not clearly good."""
    is_unread_usual: bool = False
    """Whether the user leaves most good mail unread, so that the flag says nothing."""
