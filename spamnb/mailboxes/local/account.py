"""An account whose folders are on this machine."""

import os
from collections.abc import Container, Iterator
from contextlib import suppress
from glob import escape, glob

from spamnb.config import AccountConfig
from spamnb.errors import SpamnbError, Unreadable
from spamnb.mailboxes.listing import file_message, list_file, unreadable
from spamnb.mailboxes.local.directory import list_apple, list_files, list_mh
from spamnb.mailboxes.local.filing import account_root, make_maildir_folder, move_file
from spamnb.mailboxes.local.layout import Kind, Place, find_places, split_files
from spamnb.mailboxes.local.maildir import find_message, is_maildir, list_maildir, maildir_token
from spamnb.mailboxes.message import Flags, Message
from spamnb.mailboxes.protocol import Folder, ReadOnlyAccount
from spamnb.mailboxes.reading import read
from spamnb.mailboxes.roles import describe_folder
from spamnb.mailboxes.stamps import change_stamp, tree_stamp


class LocalAccount(ReadOnlyAccount):
    """Any layout can be read. Mail can be moved only between Maildir folders."""

    def __init__(self, config: AccountConfig) -> None:
        super().__init__(config)
        self._places: dict[str, Place] = {}
        self.can_move = any(map(self._can_change, self.folders()))

    def folders(self) -> list[Folder]:
        places = find_places(self.config.location)
        by_id = {os.path.realpath(place.path): place for place in places}
        self._places |= by_id
        return [describe_folder(place.name, id, self.config) for id, place in by_id.items()]

    def token(self, folder: Folder) -> str:
        _, path, kind = self._places[folder.id]
        try:
            if kind is Kind.MAILDIR:
                return maildir_token(path)
            if kind is Kind.MBOX:
                return change_stamp(path)
            return tree_stamp(folder.id)
        except OSError:
            return ""

    def list(self, folder: Folder, known: Container[str] = ()) -> Iterator[Message]:
        _, path, kind = self._places[folder.id]
        try:
            if kind is Kind.MAILDIR:
                yield from sorted(list_maildir(path), key=lambda message: message.time)
            elif kind is Kind.MBOX:
                if (status := os.stat(path)).st_size:
                    yield from list_file(file_message(path, status))
            elif kind is Kind.MH:
                yield from list_mh(path)
            elif kind is Kind.APPLE:
                yield from list_apple(path)
            else:
                yield from list_files(path, split_files(path)[1], known)
        except FileNotFoundError:
            return
        except OSError as error:
            yield unreadable(path, error)

    def flags(self, folder: Folder, message: Message) -> Flags | None:
        _, path, kind = self._places[folder.id]
        if kind is not Kind.MAILDIR:
            return super().flags(folder, message)
        if current := find_message(path, message):
            with suppress(Unreadable):
                return current.flags or read(current).flags
        return None

    def move(self, folder: Folder, message: Message, target: Folder) -> Message | None:
        if not (self._can_change(folder) and self._can_change(target)):
            raise self._cannot_change()
        try:
            return move_file(self._places[folder.id].path, message, self._places[target.id].path)
        except OSError as error:
            problem = f"cannot move {message.name} to {target.name}: {error.strerror}"
            raise SpamnbError(f"{problem}; check the folder's permissions and disk") from None

    def make_folder(self, name: str) -> Folder:
        folders = self.folders()
        if existing := [f for f in folders if f.name.casefold() == name.casefold()]:
            return existing[0]
        inboxes = [f for f in folders if f.use == "inbox" and self._can_change(f)]
        if not inboxes:
            raise self._cannot_change()
        inbox = max(inboxes, key=lambda f: (name.startswith(f.prefix), -len(f.name)))
        levels = name.removeprefix(inbox.prefix).split("/")
        if not all(level.strip(".") for level in levels):
            raise SpamnbError(f"{name!r} cannot name a folder")
        others = [os.path.abspath(self._places[f.id].path) for f in folders if f != inbox]
        inbox_path = os.path.abspath(self._places[inbox.id].path)
        root = account_root(inbox_path)
        if inbox.id == self.config.key and root != inbox_path:
            if any(path != inbox_path and is_maildir(path) for path in glob(f"{escape(root)}/*")):
                raise SpamnbError(f"{name} belongs beside {inbox_path}; give {root} as the account")
            root = inbox_path
        try:
            made = os.path.realpath(make_maildir_folder(levels, root, inbox_path, others))
        except OSError as error:
            problem = f"cannot make the folder {name} in {self.config.location}: {error.strerror}"
            raise SpamnbError(f"{problem}; make it in your mail program") from None
        return next(folder for folder in self.folders() if folder.id == made)

    def _can_change(self, folder: Folder) -> bool:
        # Thunderbird's index would not follow a move.
        is_thunderbirds = os.path.exists(f"{folder.id}.msf")
        return self._places[folder.id].kind is Kind.MAILDIR and not is_thunderbirds
