"""The one walk over a tree of mail, be it an ACCOUNT, a CORPUS or a SOURCE."""

import os
from collections.abc import Iterator, Sequence

from spamnb.errors import Unreadable
from spamnb.mail.compression import SealedStore
from spamnb.mailboxes.local.mailbox import MH_SEQUENCES, Kind, Mailbox
from spamnb.mailboxes.local.maildir import PARTS, is_maildir
from spamnb.mailboxes.names import folder_name
from spamnb.mailboxes.reading import read
from spamnb.mailboxes.sources import is_side_file, list_file

_NO_FOLDERS = ("smart mailboxes", "lost+found", "courierimapkeywords", "courierimaphieracl")
_FILES_TO_SAMPLE = 5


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
            mailbox, subfolders = Mailbox(name, path, Kind.MAILDIR), []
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
            except Unreadable as problem:
                if isinstance(problem, SealedStore):
                    return True
    return False


def _look_into(name: str, path: str) -> tuple[Mailbox, list[str]]:
    all_files, directories = _entries(path)
    files = [file for file in all_files if not is_side_file(file)]
    below = _subfolders(path, directories)
    if is_maildir(path):
        return Mailbox(name, path, Kind.MAILDIR), [d for d in below if d not in PARTS]
    if os.path.abspath(path).endswith(".mbox"):  # Apple Mail's
        below = [directory for directory in below if directory.endswith(".mbox")]
        if "mbox" in files:  # as it is exported
            return Mailbox(name, os.path.join(path, "mbox"), Kind.MBOX), below
        return Mailbox(name, path, Kind.APPLE, _apple_files(path)), below
    if MH_SEQUENCES in all_files:
        return Mailbox(name, path, Kind.MH, [*filter(str.isdecimal, files)]), below
    if "prefs.js" in files:  # a Thunderbird profile, whose caches hold copies of mail
        return Mailbox(name, path, Kind.FILES), [d for d in below if d in ("Mail", "ImapMail")]
    return Mailbox(name, path, Kind.FILES, files), below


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
