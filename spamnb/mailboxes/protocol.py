"""What every kind of account offers: one person's folders, and the messages in them."""

from abc import ABC, abstractmethod
from collections.abc import Container, Iterable, Iterator
from enum import StrEnum
from typing import Literal, NamedTuple, Self

from spamnb.config import AccountConfig
from spamnb.errors import SpamnbError
from spamnb.mailboxes.message import Flags, Message


class Role(StrEnum):
    """What a folder is for. A mail that lies in several folders takes the first of these."""

    JUNK = "junk"
    INBOX = "inbox"
    SENT = "sent"
    SKIPPED = "skipped"
    GOOD = "good"


class Folder(NamedTuple):
    name: str
    """As the user sees it: decoded, with / between the levels."""
    id: str
    """How its store finds it: a path, or the name on the IMAP server."""
    role: Role
    special_use: str = ""
    """The finer kind, where its name or server gives one: inbox, junk, sent, trash, drafts,
    outbox, templates, unsure, ham, archive or all. Empty for a folder of unknown name."""
    label: str | None = None
    """The class that the config file files here."""
    named_by: Literal["config", "server", "name"] = "name"
    """What gave it its role."""

    @property
    def is_ignored(self) -> bool:
        """It only repeats other folders, is someone else's, or holds no mail. Nothing reads it."""
        return self.special_use in ("view", "shared", "items")

    @property
    def prefix(self) -> str:
        """What the names of the folders beside it start with, such as "work/"."""
        return self.name[: self.name.rfind("/") + 1]


class Account(ABC):
    """Reading never changes the account: only `move` and `make_folder` do."""

    can_move = False
    """Only an account that can has `flags`, `move` and `make_folder`."""
    is_dry_run = False
    """If set, it keeps no file of its own between runs."""

    def __init__(self, config: AccountConfig) -> None:
        self.config = config

    @abstractmethod
    def folders(self) -> list[Folder]:
        """Every folder that can hold mail, each built by `roles.describe_folder`."""

    @abstractmethod
    def sync_token(self, folder: Folder) -> str:
        """A short text that differs once the folder's messages or flags do. Empty if unknown.

        It costs less than `list`. Take it first, so that a change in between is not missed.
        """

    @abstractmethod
    def list(self, folder: Folder, known: Container[str] = ()) -> Iterator[Message]:
        """Every message, oldest first, those flagged as deleted among them.

        `known` holds earlier fingerprints. It only saves work, and leaves nothing out.
        Raises Unlisted where the folder cannot be seen.
        """

    def fetch(self, folder: Folder, messages: Iterable[Message]) -> Iterator[Message]:
        """The messages in the order given, each ready for `reading.read` in any process.

        A server is asked for a batch at a time. One that is gone may be left out.
        """
        return iter(messages)

    def fetch_headers(self, folder: Folder, messages: Iterable[Message]) -> Iterator[Message]:
        """As `fetch`, but a server sends only each mail's header."""
        return self.fetch(folder, messages)

    def is_spent(self) -> bool:
        """Whether today's traffic is used up, so that `sort` is to fetch only new mail."""
        return False

    def is_synced(self, folder: Folder) -> bool:
        """Whether mbsync or offlineimap carries this folder's moves to a server."""
        return False

    def lasting_name(self, folder: Folder, message: Message) -> str:
        """What a backup would give the message again, and a copy would not. Empty if nothing."""
        return ""

    def may_move(self, folder: Folder, message: Message) -> bool:
        """False where a sync program would answer a move by destroying the server's mail."""
        return True

    def flags(self, folder: Folder, message: Message) -> Flags | None:
        """The message's flags as they are now, or None if it has left the folder."""
        raise self._cannot_change()

    def move(self, folder: Folder, message: Message, target: Folder) -> Message | None:
        """Move it with its flags and time. Returns it as `target` lists it; None if it was gone."""
        raise self._cannot_change()

    def make_folder(self, name: str) -> Folder:
        """Create and subscribe to a folder beside the inbox, unless it exists.

        In a tree of several accounts, begin the name as that inbox's begins: "work/Junk".
        """
        raise self._cannot_change()

    def close(self) -> None:  # noqa: B027
        """Let go of any connection."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _cannot_change(self) -> SpamnbError:
        return SpamnbError(
            f"mail can be moved only in a Maildir or over IMAP, and {self.config.name} is neither; "
            "give the account's IMAP URL"
        )
