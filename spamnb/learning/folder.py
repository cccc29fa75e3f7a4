"""One folder during a run: what the last run noted about it, and what this one finds."""

import os
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from spamnb.bayes.counts import HAM, SPAM
from spamnb.config import is_url
from spamnb.learning.records import FOLDERS, FolderRecord, Note, account_mark, folder_key, notes_of
from spamnb.learning.sources import PipeAccount, Source
from spamnb.learning.summary import FolderSummary
from spamnb.mailboxes.local.maildir import is_maildir
from spamnb.mailboxes.message import Message
from spamnb.mailboxes.protocol import Role
from spamnb.store.ledger import Ledger

_LABEL_OF_ROLE = {Role.JUNK: SPAM, Role.INBOX: HAM, Role.GOOD: HAM}
_RANK_OF_ROLE = {Role.JUNK: 1, Role.INBOX: 2, Role.SENT: 3, Role.SKIPPED: 4, Role.GOOD: 6}
_RANK_OF_GIVEN, _RANK_OF_CLASS = 0, 5


class FolderState:
    def __init__(self, source: Source, ledger: Ledger, is_given_twice: bool = False) -> None:
        self.account, self.folder, self.given = source
        self.is_in_account = bool(self.account.config.location)
        self.is_pipe = isinstance(self.account, PipeAccount)
        self.account_key = self.account.config.key if self.is_in_account else ""
        self.key = folder_key(self.account_key, self.id)
        if is_given_twice:
            self.key += f" {self.given}"
        self.is_remote = is_url(self.account.config.location)
        self.last = FolderRecord(**ledger.records(FOLDERS).get(self.key, {}))
        self.token = self.account.token(self.folder)
        self.checked_with = self.last.checked_with
        self.mostly_spam = self.last.mostly_spam and self.has_unknown_name
        self.notes: dict[str, Note] = {}
        """By stamp, for each message that it holds now and that has been read."""
        self.messages: dict[str, Message] = {}
        """By stamp. A folder that has not changed is not listed."""
        self.mails = self.last.mails
        self.is_complete = True
        """Whether each message has a note."""
        self._ledger = ledger

    @property
    def id(self) -> str:
        return self.folder.id

    @cached_property
    def last_notes(self) -> dict[str, Note]:
        return notes_of(self._ledger, self.key)

    @property
    def is_unchanged(self) -> bool:
        # What a worker reads from a mail depends on the folder's role.
        is_alike = (self.role, self.label) == (self.last.role, self.last.label)
        return bool(self.token) and self.token == self.last.token and is_alike

    @property
    def chosen_class(self) -> str | None:
        """By the command or the config file. A good folder keeps what an earlier command gave."""
        if self.given or self.folder.label:
            return self.given or self.folder.label
        return self.last.given if self.folder.role is Role.GOOD else None

    @property
    def has_unknown_name(self) -> bool:
        return self.folder.role is Role.GOOD and not (self.folder.use or self.chosen_class)

    @property
    def role(self) -> Role:
        if self.chosen_class:
            return Role.JUNK if self.chosen_class == SPAM else Role.GOOD
        return Role.SKIPPED if self.mostly_spam else self.folder.role

    @property
    def label(self) -> str | None:
        """The class that its mail is learned as."""
        return self.chosen_class or _LABEL_OF_ROLE.get(self.role)

    @property
    def rank(self) -> int:
        """A mail that lies in several folders belongs to the one of lowest rank."""
        if self.given:
            return _RANK_OF_GIVEN
        if self.role is Role.GOOD and self.label != HAM:
            return _RANK_OF_CLASS
        return _RANK_OF_ROLE[self.role]

    @property
    def is_plain_directory(self) -> bool:
        return not self.is_in_account and os.path.isdir(self.id) and not is_maildir(self.id)

    def record(self) -> FolderRecord:
        return FolderRecord(
            account=account_mark(self.account_key) or self.last.account,
            id=self.id,
            name=self.folder.name if self.is_in_account else self.last.name,
            role=self.role,
            use=self.folder.use,
            label=self.label,
            rank=self.rank,
            mails=self.mails,
            token=self.token if self.is_complete else "",
            was_complete=self.is_complete or self.last.was_complete,
            given=self.given or self.last.given,
            checked_with=self.checked_with,
            mostly_spam=self.mostly_spam,
        )

    def summary(self) -> FolderSummary:
        note = ""
        if self.mostly_spam:
            note = "it is mostly spam"
        elif self.chosen_class and not (self.given or self.folder.label):
            note = "as you gave it before"
        return FolderSummary(self.folder.name, self.role.value, self.label, self.mails, note)


def folder_states(sources: Sequence[Source], ledger: Ledger) -> list[FolderState]:
    # A Takeout mbox may be given to both --ham and --spam, and then has other mail for each.
    times = Counter(source.folder.id for source in sources)
    return [FolderState(source, ledger, times[source.folder.id] > 1) for source in sources]
