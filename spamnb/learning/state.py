"""All that decides what one mail teaches: its history, its folder, and the user's habits."""

from typing import NamedTuple

from spamnb.bayes.counts import UNSURE
from spamnb.history.record import INBOX, SENT, TRASH, History

FOLDERS, MOVES = "folders", "moves"
"""The tables of records that hold each FolderRecord, and `sort`'s moves."""


class FolderRecord(NamedTuple):
    """A folder as one run found it."""

    account: str = ""
    """The account's id. Empty for a folder that was named by itself."""
    id: str = ""
    name: str = ""
    role: str = ""
    special_use: str = ""
    label: str | None = None
    """The class that it teaches."""
    precedence: int = 0
    """A mail that lies in several folders belongs to the one with the lowest number."""
    mails: int = 0
    sync_token: str = ""
    """Empty unless the run saw and read every message."""
    was_complete: bool = False
    """Whether any run has, so that what is unknown in it has just come."""
    given_class: str | None = None
    """The class that the user last gave it on the command line."""
    is_chosen: bool = False
    """Whether its class is the user's choice, and not a guess from its name."""
    checked_with: int = 0
    """The size of the evidence at the last look at its content."""
    is_mostly_spam: bool = False
    empty_since: int = 0

    @property
    def place(self) -> str:
        """What a history calls it. Moving a mail between folders of one place says nothing."""
        if self.role == "inbox":
            return INBOX
        if self.label:
            return self.label
        if self.special_use == UNSURE or self.is_mostly_spam:
            return UNSURE
        return SENT if self.role == "sent" else TRASH


class MailState(NamedTuple):
    history: History
    learned: str | None = None
    """Its class in the model."""
    folder: FolderRecord | None = None
    """Where it lies. None if it is in no folder that we can see."""
    last_folder: FolderRecord | None = None
    """Where it lay at the last run, as that run found the folder."""
    is_disputed: bool = False
    """Whether the command gives it under two classes."""
    has_known_sender: bool = False
    """Looked up only for inbox mail that is not clearly good."""
    is_unread_usual: bool = False
    """Whether the user leaves most good mail unread, so that the flag says nothing."""
