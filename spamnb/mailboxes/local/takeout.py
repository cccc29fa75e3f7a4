"""Gmail's Takeout: one mbox, in which each mail's labels name its folders."""

import os
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import islice
from typing import IO

from spamnb.bayes.counts import SPAM
from spamnb.config import AccountConfig
from spamnb.mailboxes.files import list_file
from spamnb.mailboxes.fingerprints import text_hash
from spamnb.mailboxes.local.tree import Mailbox
from spamnb.mailboxes.message import Message
from spamnb.mailboxes.names import use_of_name
from spamnb.mailboxes.protocol import Account, Folder, Role
from spamnb.mailboxes.roles import describe_folder, role_of_name

_MAILS_TO_SAMPLE = 20


def is_takeout(path: str) -> bool:
    messages = list_file(path) if os.path.isfile(path) else ()
    return any(message.gmail_labels for message in islice(messages, _MAILS_TO_SAMPLE))


def is_of_class(message: Message, label: str) -> bool:
    """Whether Gmail's labels let a mail of a SOURCE have the class that the SOURCE was given."""
    roles = {role_of_name(name) for name in _folder_labels(message)}
    if Role.JUNK in roles or label == SPAM:
        return Role.JUNK in roles and label == SPAM
    return Role.SKIPPED not in roles and (Role.INBOX in roles or Role.SENT not in roles)


def _folder_labels(message: Message) -> list[str]:
    """Its labels, less those such as Unread. A chat is no mail, and goes with the drafts."""
    if any(use_of_name(label, "state") == "chat" for label in message.gmail_labels):
        return ["Drafts"]
    return [label for label in message.gmail_labels if not _is_state(label)]


def _is_state(label: str) -> bool:
    is_category = use_of_name(label.split()[0], "state") == "category"
    return is_category or label.startswith("IMAP_") or bool(use_of_name(label, "state"))


class TakeoutAccount(Account):
    """Each mail is listed once, in the folder whose role comes first."""

    def __init__(self, config: AccountConfig, mbox: Mailbox) -> None:
        super().__init__(config)
        self._mbox = mbox
        self._spool: IO[bytes] | None = None

    def folders(self) -> list[Folder]:
        return sorted(self._messages)

    def sync_token(self, folder: Folder) -> str:
        # The config file has a say in which of its folders lists a mail.
        return text_hash(f"{self._mbox.sync_token()}{self.config}")

    def list(self, folder: Folder, known: Container[str] = ()) -> Iterator[Message]:
        return iter(self._messages.get(folder, ()))

    def close(self) -> None:
        if self._spool:
            self._spool.close()

    @cached_property
    def _messages(self) -> Mapping[Folder, Sequence[Message]]:
        @cache
        def folder(label: str) -> Folder:
            return describe_folder(
                label, f"{os.path.realpath(self._mbox.path)}:{label}", self.config
            )

        messages = defaultdict(list)
        for message in self._mbox.messages():
            folders = map(folder, _folder_labels(message) or ["All Mail"])
            messages[min(folders, key=_precedence)].append(self._on_disk(message))
        return messages

    def _on_disk(self, message: Message) -> Message:
        """The mails of a compressed mbox come with their content, too much to keep in memory."""
        if not isinstance(message.content, bytes):
            return message
        from tempfile import NamedTemporaryFile

        self._spool = self._spool or NamedTemporaryFile(prefix="spamnb-", buffering=0)  # noqa: SIM115
        offset = self._spool.tell()
        self._spool.write(message.content)
        return message._replace(id=self._spool.name, content=None, offset=offset)


def _precedence(folder: Folder) -> tuple[int, bool, bool]:
    """Among good folders, a class comes first and the archive last."""
    return (
        [*Role].index(folder.role),
        folder.label is None,
        folder.special_use in ("archive", "all"),
    )
