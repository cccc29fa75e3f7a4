"""The one walk over a tree of mail, be it an ACCOUNT, a CORPUS or a SOURCE, and what it finds."""

import os
import re
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Literal, NamedTuple

from spamnb.errors import Unlisted, Unreadable
from spamnb.mail.compression import EncryptedStore
from spamnb.mailboxes.files import file_message, is_side_file, list_file, list_stream
from spamnb.mailboxes.fingerprints import files_hash
from spamnb.mailboxes.local.maildir import PARTS, is_maildir, list_maildir, maildir_sync_token
from spamnb.mailboxes.message import Flags, Message
from spamnb.mailboxes.names import folder_name
from spamnb.mailboxes.reading import read

_MH_SEQUENCES = ".mh_sequences"
_NO_FOLDERS = ("smart mailboxes", "lost+found", "courierimapkeywords", "courierimaphieracl")
_FILES_TO_SAMPLE = 5


class Mailbox(NamedTuple):
    """One folder as it is stored on this machine."""

    name: str
    path: str
    kind: Literal["maildir", "mbox", "mh", "apple", "files"]
    files: Sequence[str] = ()
    """The names below `path` that may hold its mail. Maildirs and mboxes need none."""

    def sync_token(self) -> str:
        with reading_folder(self.path):
            if self.kind == "maildir":
                return maildir_sync_token(self.path)
            if self.kind == "mbox":
                return files_hash([self.path])
            return files_hash(f"{self.path}/{name}" for name in [_MH_SEQUENCES, *self.files])

    def messages(self, known: Container[str] = ()) -> Iterator[Message]:
        with reading_folder(self.path):
            if self.kind == "maildir":
                yield from list_maildir(self.path)
            elif self.kind == "mbox":
                with open(self.path, "rb") as file:
                    if (status := os.stat(self.path)).st_size:
                        yield from list_stream(file, file_message(self.path, status))
            elif self.kind == "mh":
                yield from _list_mh(self.path, self.files)
            else:
                prefix = os.path.join(self.path, "")
                for name in self.files:
                    yield from list_file(prefix + name, known)


@contextmanager
def reading_folder(path: str) -> Iterator[None]:
    """Raises Unlisted for a folder that cannot be opened, or that fails within the block."""
    try:
        # A directory must let us in, besides showing its names.
        os.close(os.open(f"{path}/." if os.path.isdir(path) else path, os.O_RDONLY | os.O_NONBLOCK))
        yield
    except OSError as error:
        where = os.path.normpath(error.filename or path)
        if isinstance(error, FileNotFoundError):
            raise Unlisted(f"{where} is missing; put it back, or mount its disk") from None
        cause = f"cannot read {where}: {error.strerror}"
        raise Unlisted(f"{cause}; check its permissions and its disk") from None


def _list_mh(directory: str, names: Sequence[str]) -> Iterator[Message]:
    with open(os.path.join(directory, _MH_SEQUENCES), encoding="latin-1") as file:
        text = file.read()
    sequences = {}
    for key, numbers in re.findall(r"(?m)^(unseen|replied|flagged):(.*(?:\n[ \t].*)*)", text):
        spans = re.findall(r"(\d+)(?:-(\d+))?", numbers)
        sequences[key] = [range(int(first), int(last or first) + 1) for first, last in spans]
    for name in names:
        among = {key for key, spans in sequences.items() if any(int(name) in s for s in spans)}
        flags = Flags("unseen" not in among, "replied" in among, "flagged" in among)
        path = os.path.join(directory, name)
        with suppress(FileNotFoundError):
            yield file_message(path, os.stat(path))._replace(flags=flags)


def walk(root: str) -> Iterator[tuple[Mailbox, list[str]]]:
    """Each directory with its subfolders, which the caller may prune as with `os.walk`."""
    pending, visited = [("", root)], set()
    while pending:
        name, path = pending.pop()
        if (real := os.path.realpath(path)) in visited:
            continue
        visited.add(real)
        try:
            mailbox, subfolders = _look_into(name, path)
        except FileNotFoundError:
            continue
        except OSError:  # it is a folder still, and its listing will say what is wrong
            mailbox, subfolders = Mailbox(name, path, "maildir"), []
        yield mailbox, subfolders
        pending += [(name_below(name, n), os.path.join(path, n)) for n in reversed(subfolders)]


def name_below(parent: str, file_name: str) -> str:
    return f"{parent}/{folder_name(file_name)}".lstrip("/")


def may_name_folder(name: str) -> bool:
    """Whether it is a name that people give a folder, and not one that a saved mail gets."""
    return not (name[0].isdigit() or name.lower().endswith((".eml", ".emlx", ".txt")))


def holds_mail(directory: str, files: Sequence[str]) -> bool:
    for name in files[:_FILES_TO_SAMPLE]:
        for message in list_file(os.path.join(directory, name)):
            try:
                if read(message).mail.head:
                    return True
            except EncryptedStore:
                return True
            except Unreadable:
                continue
    return False


def _look_into(name: str, path: str) -> tuple[Mailbox, list[str]]:
    all_files, directories = _entries(path)
    files = [file for file in all_files if not is_side_file(file)]
    below = _subfolders(path, directories)
    if is_maildir(path):
        return Mailbox(name, path, "maildir"), [d for d in below if d not in PARTS]
    if os.path.abspath(path).endswith(".mbox"):  # Apple Mail's
        below = [directory for directory in below if directory.endswith(".mbox")]
        if "mbox" in files:  # as it is exported
            return Mailbox(name, os.path.join(path, "mbox"), "mbox"), below
        return Mailbox(name, path, "apple", _apple_files(path)), below
    if _MH_SEQUENCES in all_files:
        return Mailbox(name, path, "mh", [*filter(str.isdecimal, files)]), below
    if "prefs.js" in files:  # a Thunderbird profile, whose caches hold copies of mail
        return Mailbox(name, path, "files"), [d for d in below if d in ("Mail", "ImapMail")]
    return Mailbox(name, path, "files", files), below


def _entries(directory: str) -> tuple[list[str], list[str]]:
    """The names of its files and of its directories, with numbers in their natural order."""
    with os.scandir(f"{directory}/.") as scan:
        entries = sorted(scan, key=lambda e: (len(e.name) if e.name.isdigit() else 0, e.name))
    # Links come last, so that a folder goes by its own name.
    directories = [e.name for e in entries if e.is_dir(follow_symlinks=False)]
    directories += [e.name for e in entries if e.is_symlink() and os.path.isdir(e)]
    taken = set(directories)
    return [entry.name for entry in entries if entry.name not in taken], directories


def _subfolders(parent: str, directories: list[str]) -> list[str]:
    # KMail keeps subfolders in .NAME.directory.
    aside = {name for name in directories if is_side_file(name) and not name.endswith(".directory")}
    # Yet a Maildir may be named ".Junk" or "dovecot". Beside Maildirs, so may a locked directory.
    maildirs = {name for name in aside if is_maildir(f"{parent}/{name}")}
    if maildirs or is_maildir(parent):
        aside = {name for name in aside - maildirs if os.path.isdir(f"{parent}/{name}/.")}
    return [name for name in directories if name not in aside and name not in _NO_FOLDERS]


def _apple_files(directory: str) -> list[str]:
    """Apple Mail spreads a mailbox's files over numbered directories inside NAME.mbox."""
    files, directories = _entries(directory)
    found = [name for name in files if not is_side_file(name)]
    for name in directories:
        path = f"{directory}/{name}"
        if not (name.endswith(".mbox") or is_side_file(name) or os.path.islink(path)):
            found += [f"{name}/{file}" for file in _apple_files(path)]
    return found
