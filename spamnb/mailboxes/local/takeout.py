"""Gmail's Takeout: one mbox, in which each mail's labels name its folders."""

import os
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import islice
from typing import IO

from spamnb.config import AccountConfig
from spamnb.mailboxes.listing import file_message, list_file
from spamnb.mailboxes.message import Message
from spamnb.mailboxes.names import use_of_name
from spamnb.mailboxes.protocol import Folder, ReadOnlyAccount, Role
from spamnb.mailboxes.roles import describe_folder
from spamnb.mailboxes.stamps import change_stamp, text_stamp

_MAILS_TO_SAMPLE = 20


def is_takeout(path: str) -> bool:
    if not os.path.isfile(path):
        return False
    messages = list_file(file_message(path, os.stat(path)))
    return any(message.gmail_labels for message in islice(messages, _MAILS_TO_SAMPLE))


def folder_labels(message: Message) -> list[str]:
    """Its labels, less those such as Unread. A chat is no mail, and goes with the drafts."""
    labels = []
    for label in message.gmail_labels:
        state = use_of_name(label, "state") or _state_by_first_word(label)
        if state == "chat":
            return ["Drafts"]
        if not state:
            labels.append(label)
    return labels


def _state_by_first_word(label: str) -> str:
    if label.startswith("IMAP_"):
        return "keyword"
    return "category" if use_of_name(label.split()[0], "state") == "category" else ""


class TakeoutAccount(ReadOnlyAccount):
    """Each mail is listed once, in the folder whose role comes first."""

    def __init__(self, config: AccountConfig, path: str) -> None:
        super().__init__(config)
        self._path = path
        self._spool: IO[bytes] | None = None

    def folders(self) -> list[Folder]:
        return sorted(self._messages)

    def token(self, folder: Folder) -> str:
        # The config file has a say in which of its folders lists a mail.
        return text_stamp(f"{change_stamp(self._path)}{self.config}")

    def list(self, folder: Folder, known: Container[str] = ()) -> Iterator[Message]:
        return iter(self._messages.get(folder, ()))

    def close(self) -> None:
        if self._spool:
            self._spool.close()

    @cached_property
    def _messages(self) -> Mapping[Folder, Sequence[Message]]:
        @cache
        def folder(label: str) -> Folder:
            return describe_folder(label, f"{os.path.realpath(self._path)}:{label}", self.config)

        messages = defaultdict(list)
        for message in list_file(file_message(self._path, os.stat(self._path))):
            folders = map(folder, folder_labels(message) or ["All Mail"])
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
    return [*Role].index(folder.role), folder.label is None, folder.use in ("archive", "all")
