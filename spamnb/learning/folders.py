"""One folder during a run: its role, what the last run found in it, and what this one finds."""

import os
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from spamnb.bayes.counts import HAM, SPAM
from spamnb.config import is_url
from spamnb.errors import SpamnbError, Unlisted
from spamnb.learning.state import FOLDERS, FolderRecord
from spamnb.learning.summary import FolderSummary
from spamnb.mailboxes.fingerprints import text_hash
from spamnb.mailboxes.message import Flags, Message
from spamnb.mailboxes.named import NamedFolder
from spamnb.mailboxes.protocol import Folder, Role
from spamnb.store.ledger import Ledger

LABEL_OF_ROLE = {Role.JUNK: SPAM, Role.INBOX: HAM, Role.GOOD: HAM}
_PRECEDENCE_OF_ROLE = {Role.JUNK: 1, Role.INBOX: 2, Role.SENT: 3, Role.SKIPPED: 4, Role.GOOD: 6}
_PRECEDENCE_OF_GIVEN, _PRECEDENCE_OF_CLASS = 0, 5

UNSORTED, SORTED_EARLY, SORTED = range(3)
"""How far `sort` is with a message. A model that knew too little leaves it for a better one."""


class Copy(NamedTuple):
    """What one message was found to be, so that it is not read again."""

    key: str
    """Of its mail in the ledger. Empty for what cannot be read."""
    flag_bits: int = 0
    sorting: int = UNSORTED
    time_and_size: int = 0
    """Their sum, on a server. One that is restored from a backup gives old UIDs to new mail."""


@cache
def bits_of(flags: Flags) -> int:
    return sum(1 << place for place, is_set in enumerate(flags) if is_set)


@cache
def flags_of(bits: int) -> Flags:
    return Flags._make(bool(bits >> place & 1) for place in range(len(Flags._fields)))


def account_id(account_key: str) -> str:
    return text_hash(account_key)[:8] if account_key else ""


def folder_records(ledger: Ledger) -> dict[str, FolderRecord]:
    return {key: FolderRecord(**value) for key, value in ledger.records(FOLDERS).as_dict().items()}


def copies_table(folder_key: str) -> str:
    return f"copies in {folder_key}"


def _folder_key(folder: Folder, account_key: str, is_remote: bool) -> str:
    """A local folder is the same whether it is reached through its account or by its path."""
    full_name = account_key + folder.id if is_remote else folder.id
    return f"folder {text_hash(full_name)}"


class KnownFolder:
    def __init__(self, named: NamedFolder, ledger: Ledger, key: str = "") -> None:
        self.account, self.folder, self.given_class = named
        config = self.account.config
        self.account_key = config.key if config.location else ""
        self.is_remote = is_url(config.location)
        self.key = key or _folder_key(self.folder, self.account_key, self.is_remote)
        self.last = FolderRecord(**ledger.records(FOLDERS).get(self.key, {}))
        self.checked_with = self.last.checked_with
        self.is_mostly_spam = self.last.is_mostly_spam and self.is_taken_for_good
        self.mails, self.empty_since = self.last.mails, self.last.empty_since
        self.sync_token = ""
        self.fault: SpamnbError | None = None
        """What kept the run from seeing it, or broke off its downloads."""
        self.is_empty = self.has_unread = False
        self.is_missing = False
        """Whether it is only the record of a folder that has been deleted or renamed."""
        self.messages: dict[str, Message] = {}
        """By fingerprint, once it has been listed."""
        self.found: dict[str, Copy] | None = None
        """By fingerprint. None as long as it is taken to hold what it did."""
        self._ledger = ledger

    @cached_property
    def last_copies(self) -> dict[str, Copy]:
        stored = self._ledger.records(copies_table(self.key)).as_dict()
        return {fingerprint: Copy(*value) for fingerprint, value in stored.items()}

    @property
    def copies(self) -> dict[str, Copy]:
        return self.last_copies if self.found is None else self.found

    def new_copies(self) -> dict[str, Copy]:
        return {s: c for s, c in (self.found or {}).items() if s not in self.last_copies}

    def vanished_copies(self) -> dict[str, Copy]:
        if self.found is None:
            return {}
        return {name: copy for name, copy in self.last_copies.items() if name not in self.found}

    def reflagged_copies(self) -> dict[str, Copy]:
        last = self.last_copies
        return {
            name: copy
            for name, copy in (self.found or {}).items()
            if name in last and last[name].flag_bits != copy.flag_bits
        }

    @property
    def chosen_class(self) -> str | None:
        """By the command or the config file. A good folder keeps what an earlier command gave."""
        if self.given_class or self.folder.label:
            return self.given_class or self.folder.label
        return self.last.given_class if self.folder.role is Role.GOOD else None

    @property
    def is_taken_for_good(self) -> bool:
        """Whether only its name, or the lack of a telling one, says that it holds good mail."""
        folder = self.folder
        return (
            folder.role is Role.GOOD
            and folder.special_use not in ("all", HAM)
            and not self.chosen_class
        )

    @property
    def role(self) -> Role:
        if self.chosen_class:
            return Role.JUNK if self.chosen_class == SPAM else Role.GOOD
        return Role.SKIPPED if self.is_mostly_spam else self.folder.role

    @property
    def label(self) -> str | None:
        return self.chosen_class or LABEL_OF_ROLE.get(self.role)

    @property
    def precedence(self) -> int:
        if self.given_class:
            return _PRECEDENCE_OF_GIVEN
        if self.role is Role.GOOD and self.label != HAM:
            return _PRECEDENCE_OF_CLASS
        return _PRECEDENCE_OF_ROLE[self.role]

    @property
    def has_new_role(self) -> bool:
        return (self.role, self.label) != (self.last.role, self.last.label)

    @property
    def is_pipe(self) -> bool:
        """It can be listed only once, and no later run will meet it again."""
        path = self.folder.id
        is_stored = self.account_key or self.is_missing or os.path.isfile(path)
        return not (is_stored or os.path.isdir(path))

    @property
    def is_complete(self) -> bool:
        return not (self.fault or self.has_unread)

    def unreadable(self) -> int:
        return sum(1 for copy in self.copies.values() if not copy.key)

    def is_unchanged(self) -> bool:
        """Call it before the folder is listed, so that a change in between is not missed."""
        try:
            self.sync_token = self.account.sync_token(self.folder)
        except Unlisted:
            return False  # listing it will tell why
        return (
            bool(self.sync_token)
            and self.sync_token == self.last.sync_token
            and not self.has_new_role
        )

    def list(self, known: Container[str] = ()) -> Iterator[Message]:
        """Its messages, less those that are flagged as deleted."""
        listed = mails = 0
        try:
            for listed, message in enumerate(self.account.list(self.folder, known), 1):
                if message.flags and message.flags.deleted:
                    continue
                if not message.fingerprint:
                    message = message._replace(fingerprint=text_hash(f"{message.name} {listed}"))
                if self.is_remote:
                    self._drop_if_uid_was_reused(message)
                if message.content is None:  # else a compressed mbox would end up in memory
                    self.messages[message.fingerprint] = message
                mails += 1
                yield message
            self.mails, self.is_empty = mails, not listed
        except Unlisted as fault:
            self.fault = fault

    def _drop_if_uid_was_reused(self, message: Message) -> None:
        last = self.last_copies.get(message.fingerprint)
        if last and last.time_and_size not in (0, self.time_and_size(message)):
            del self.last_copies[message.fingerprint]

    def time_and_size(self, message: Message) -> int:
        return message.time + message.size if self.is_remote else 0

    def record(self) -> FolderRecord:
        if self.is_missing:
            return self.last._replace(sync_token="", mails=0, empty_since=self.empty_since)
        return FolderRecord(
            account=account_id(self.account_key) or self.last.account,
            id=self.folder.id,
            name=self.folder.name if self.account_key else self.last.name,
            role=self.role,
            special_use=self.folder.special_use,
            label=self.label,
            precedence=self.precedence,
            mails=self.mails,
            sync_token=self.sync_token if self.is_complete else "",
            was_complete=self.is_complete or self.last.was_complete,
            given_class=self.given_class or self.last.given_class,
            is_chosen=bool(self.chosen_class),
            checked_with=self.checked_with,
            is_mostly_spam=self.is_mostly_spam,
            empty_since=self.empty_since,
        )

    def write(self, ledger: Ledger) -> None:
        """Only what differs, as another run may have noted a move here meanwhile."""
        if self.is_pipe:
            return
        if self.found is not None:
            table, last = ledger.records(copies_table(self.key)), self.last_copies
            for fingerprint in last.keys() - self.found.keys():
                table.pop(fingerprint, None)
            table.update({s: copy for s, copy in self.found.items() if copy != last.get(s)})
        if self.is_missing and not self.copies:
            ledger.records(FOLDERS).pop(self.key, None)
        elif (record := self.record()) != self.last:
            ledger.records(FOLDERS)[self.key] = record._asdict()

    def summary(self) -> FolderSummary:
        note = ""
        if self.is_mostly_spam:
            note = "it is mostly spam"
        elif self.chosen_class and not (self.given_class or self.folder.label):
            note = "as you gave it before"
        return FolderSummary(self.folder.name, self.role.value, self.label, self.mails, note)


def known_folders(named: Sequence[NamedFolder], ledger: Ledger) -> list[KnownFolder]:
    folders = [KnownFolder(one, ledger) for one in named]
    # A Takeout mbox may be given to both --ham and --spam, and then has other mail for each.
    times = Counter(folder.key for folder in folders)
    return [
        folder
        if times[folder.key] == 1
        else KnownFolder(one, ledger, f"{folder.key} {one.given_class}")
        for one, folder in zip(named, folders)
    ]


def missing_folders(folders: Sequence[KnownFolder], ledger: Ledger) -> list[KnownFolder]:
    """Those that earlier runs knew in the same accounts, or by a path that is gone."""
    present = {folder.key for folder in folders}
    accounts = {account_id(folder.account_key): folder.account for folder in folders}
    missing = []
    for key, last in folder_records(ledger).items():
        if key in present or last.account not in accounts or not last.role:
            continue
        if last.account or not os.path.exists(last.id):
            folder = Folder(last.name, last.id, Role(last.role), last.special_use)
            missing.append(KnownFolder(NamedFolder(accounts[last.account], folder), ledger, key))
            missing[-1].is_missing = True
    return missing
