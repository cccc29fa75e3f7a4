"""An account on this machine: which parts of a tree are its folders, and under what names."""

import os
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from glob import escape, glob
from operator import attrgetter

from spamnb.config import AccountConfig
from spamnb.errors import SpamnbError, Unreadable
from spamnb.mailboxes.files import is_mailbox, list_file
from spamnb.mailboxes.local import mirror
from spamnb.mailboxes.local.filing import make_maildir_folder, move_file
from spamnb.mailboxes.local.maildir import find_message, is_maildir, split_name
from spamnb.mailboxes.local.tree import (
    Mailbox,
    holds_mail,
    may_name_folder,
    name_below,
    reading_folder,
    walk,
)
from spamnb.mailboxes.message import Flags, Message
from spamnb.mailboxes.names import folder_name
from spamnb.mailboxes.placeholder import is_placeholder
from spamnb.mailboxes.protocol import Account, Folder
from spamnb.mailboxes.reading import read
from spamnb.mailboxes.roles import describe_folder, use_of_path

_FEW_FILES = 200
"""Among more than this, a file that is named like a saved mail is not opened to see if it is."""


class LocalAccount(Account):
    """Any layout can be read. Mail can be moved only between Maildir folders."""

    def __init__(self, config: AccountConfig, mailboxes: Sequence[Mailbox]) -> None:
        super().__init__(config)
        self._just_found = mailboxes
        self._just_made: set[str] = set()
        self._mailboxes = {os.path.realpath(mailbox.path): mailbox for mailbox in mailboxes}
        self.can_move = any(map(self._can_change, self._mailboxes))

    def folders(self) -> list[Folder]:
        """The first call has the walk that opened the account. Each later one walks anew."""
        mailboxes, self._just_found = self._just_found or find_mailboxes(self.config.location), []
        by_id = {os.path.realpath(mailbox.path): mailbox for mailbox in mailboxes}
        self._mailboxes |= by_id
        return [describe_folder(mailbox.name, id, self.config) for id, mailbox in by_id.items()]

    def sync_token(self, folder: Folder) -> str:
        return self._mailboxes[folder.id].sync_token()

    def list(self, folder: Folder, known: Container[str] = ()) -> Iterator[Message]:
        mailbox = self._mailboxes[folder.id]
        if mailbox.kind == "maildir":
            return iter(sorted(mailbox.messages(), key=attrgetter("time")))
        return mailbox.messages(known)

    def is_synced(self, folder: Folder) -> bool:
        return self._mailboxes[folder.id].kind == "maildir" and mirror.is_mirror(self._path(folder))

    def lasting_name(self, folder: Folder, message: Message) -> str:
        is_in_maildir = self._mailboxes[folder.id].kind == "maildir"
        return split_name(os.path.basename(message.id))[0] if is_in_maildir else ""

    def may_move(self, folder: Folder, message: Message) -> bool:
        with suppress(OSError, Unreadable):
            current = find_message(self._path(folder), message)
            if current and mirror.is_on_server(current.id):
                is_too_large = mirror.is_too_large_to_upload(current.id)
                return not (is_too_large or is_placeholder(read(current).mail))
        return True

    def flags(self, folder: Folder, message: Message) -> Flags | None:
        if not self._can_change(folder.id):
            raise self._cannot_change()
        with reading_folder(self._path(folder)), suppress(Unreadable):
            if current := find_message(self._path(folder), message):
                return current.flags or read(current).flags
        return None

    def move(self, folder: Folder, message: Message, target: Folder) -> Message | None:
        if not (self._can_change(folder.id) and self._can_change(target.id)):
            raise self._cannot_change()
        self._check_upload(folder, message, target)
        try:
            return move_file(self._path(folder), message, self._path(target))
        except OSError as error:
            problem = f"cannot move {message.name} to {target.name}: {error.strerror}"
            raise SpamnbError(f"{problem}; check the folder's permissions and disk") from None

    def _check_upload(self, folder: Folder, message: Message, target: Folder) -> None:
        if not mirror.is_on_server(message.id):
            return
        if reason := mirror.why_no_upload(self._path(folder), self._path(target)):
            error = SpamnbError(
                f"moved nothing to {target.name}, as the mail would leave the server: {reason}"
            )
            error.is_passing = target.id in self._just_made  # the next sync may take it up
            raise error

    def make_folder(self, name: str) -> Folder:
        folders = self.folders()
        if existing := [f for f in folders if f.name.casefold() == name.casefold()]:
            return existing[0]
        inboxes = [f for f in folders if f.special_use == "inbox" and self._can_change(f.id)]
        if not inboxes:
            raise self._cannot_change()
        inbox = max(inboxes, key=lambda f: (name.startswith(f.prefix), -len(f.name)))
        levels = name.removeprefix(inbox.prefix).split("/")
        if not all(level.strip(".") for level in levels):
            raise SpamnbError(f"{name!r} cannot name a folder")
        others = [os.path.abspath(self._path(f)) for f in folders if f != inbox]
        inbox_path = os.path.abspath(self._path(inbox))
        root = self._root_for(name, inbox)
        try:
            made = os.path.realpath(make_maildir_folder(levels, root, inbox_path, others))
        except OSError as error:
            problem = f"cannot make the folder {name} in {self.config.location}: {error.strerror}"
            raise SpamnbError(f"{problem}; make it in your mail program") from None
        self._just_made.add(made)
        return next(folder for folder in self.folders() if folder.id == made)

    def _root_for(self, name: str, inbox: Folder) -> str:
        """Other folders lie beside a directory that is named as an inbox, and else inside it."""
        inbox_path = os.path.abspath(self._path(inbox))
        parent, directory = os.path.split(inbox_path)
        if use_of_path(folder_name(directory)) != "inbox":
            return inbox_path
        if inbox.id != self.config.key:
            return parent
        if any(path != inbox_path and is_maildir(path) for path in glob(f"{escape(parent)}/*")):
            raise SpamnbError(f"{name} belongs beside {inbox_path}; give {parent} as the account")
        return inbox_path

    def _path(self, folder: Folder) -> str:
        return self._mailboxes[folder.id].path

    def _can_change(self, id: str) -> bool:
        # Thunderbird's index would not follow a move.
        return self._mailboxes[id].kind == "maildir" and not os.path.exists(f"{id}.msf")


def find_mailboxes(root: str) -> list[Mailbox]:
    """Raises Unlisted if the root itself cannot be read."""
    parent, file_name = os.path.split(os.path.abspath(root))
    name = folder_name(file_name)
    with reading_folder(root):
        if not os.path.isdir(root):
            first = next(list_file(root), None)
            mbox = Mailbox(name if use_of_path(name) else "INBOX", root, "mbox")
            return [] if first and first.offset is None else [mbox]
        found = [mailbox for step in walk(root) for mailbox in _folders_in(*step)]
    if not found or found[0].name:
        return _with_inboxes_named(found)
    # The root holds mail itself. It may be one folder of a larger account.
    if use_of_path(name) or (file_name.startswith(".") and is_maildir(parent)):
        return [mailbox._replace(name=f"{name}/{mailbox.name}".rstrip("/")) for mailbox in found]
    if found[0].kind == "maildir":
        return [found[0]._replace(name="INBOX"), *found[1:]]
    return _with_inboxes_named(found[1:])  # less loose files, such as MH's draft and templates


def _folders_in(directory: Mailbox, subfolders: list[str]) -> Iterator[Mailbox]:
    """Each mbox in a plain directory is a folder, and its other mail is one more."""
    name, path, kind, files = directory
    if kind != "files":
        yield directory
        return
    mboxes, others = [], []
    for file in files:
        file_path = f"{path.rstrip('/')}/{file}"
        if (len(files) <= _FEW_FILES or may_name_folder(file)) and _is_mbox_folder(file_path):
            mboxes.append(Mailbox(name_below(name, file), file_path, "mbox"))
        else:
            others.append(file)
    only_groups_folders = mboxes or subfolders or path.endswith(".sbd")
    has_known_name = use_of_path(name or os.path.basename(os.path.abspath(path)))
    if (has_known_name and not only_groups_folders) or holds_mail(path, others):
        yield directory._replace(files=others)
    yield from mboxes


def _is_mbox_folder(path: str) -> bool:
    has_index = os.path.exists(f"{path}.msf")  # Thunderbird's
    return os.path.isfile(path) and (has_index or is_mailbox(path, in_account=True))


def _with_inboxes_named(mailboxes: list[Mailbox]) -> list[Mailbox]:
    """In a tree of several people's mail, a Maildir may be an inbox without being named so."""
    inboxes = [box.name for box in mailboxes if use_of_path(box.name) == "inbox"]
    with_inbox = tuple(name[: name.rfind("/") + 1] for name in inboxes)
    named = []
    for box in mailboxes:
        if box.kind == "maildir" and not f"{box.name}/".startswith(with_inbox):
            below = [other for other in mailboxes if os.path.dirname(other.path) == box.path]
            has_special = any(use_of_path(b.name) in ("junk", "sent", "trash") for b in below)
            is_maildir_by_name = os.path.basename(box.name).lower() == "maildir"
            if (has_special or is_maildir_by_name) and not use_of_path(box.name):
                with_inbox += (f"{box.name}/",)
                box = box._replace(name=f"{box.name}/INBOX")
        named.append(box)
    return named
