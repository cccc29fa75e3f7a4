"""Find the folders of a local account, however its mail program lays them out."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum, auto
from typing import NamedTuple

from spamnb.errors import Unreadable
from spamnb.mailboxes.local.directory import (
    MH_SEQUENCES,
    is_side_file,
    list_files,
    mail_names,
    may_name_mbox,
)
from spamnb.mailboxes.local.maildir import PARTS, is_maildir
from spamnb.mailboxes.reading import read
from spamnb.mailboxes.roles import use_of_path

# What mail programs add to a folder's name: Thunderbird's and KMail's subfolders, and mboxes.
_SUFFIX = re.compile(r"(?:\.sbd|\.directory|(?:\.mbox|\.mbx)?(?:\.gz|\.bz2|\.xz|\.zst)?)$", re.I)
_THUNDERBIRD_MAIL = ("Mail", "ImapMail")
_NO_FOLDERS = ("smart mailboxes", "lost+found", "courierimapkeywords", "courierimaphieracl")
_FILES_TO_SAMPLE = 5
_FEW_FILES = 200
"""Among more than this, a file that is named like a saved mail is taken to be one."""


class Kind(Enum):
    MAILDIR = auto()
    MBOX = auto()
    MH = auto()
    APPLE = auto()
    FILES = auto()
    """A directory of saved mails."""


class Place(NamedTuple):
    """Where a folder is stored, and how."""

    name: str
    path: str
    kind: Kind


def find_places(root: str) -> list[Place]:
    parent, file_name = os.path.split(os.path.abspath(root))
    name = folder_name(file_name)
    if not os.path.isdir(root):
        first = next(list_files(parent, [file_name]), None)
        if first and first.offset is None:
            return []
        return [Place(name if use_of_path(name) else "INBOX", root, Kind.MBOX)]
    places = list(_walk(root, "", set(), inbox_is_near=False))
    if not places or places[0].name:
        return places
    # The root holds mail itself. It may be one folder of a larger account.
    if use_of_path(name) or (file_name.startswith(".") and is_maildir(parent)):
        return [place._replace(name=f"{name}/{place.name}".rstrip("/")) for place in places]
    if places[0].kind is Kind.MAILDIR:
        return [places[0]._replace(name="INBOX"), *places[1:]]
    return places[1:]  # loose files beside the folders, such as MH's draft and templates


def folder_name(file_name: str) -> str:
    """The name that the user sees, with / between its levels."""
    name = _SUFFIX.sub("", file_name, 1)
    if name.startswith("."):  # Maildir++
        name = name.strip(".").replace(".", "/")
    if "&" in name and name.isascii():
        from imapclient import imap_utf7

        with suppress(ValueError):
            if encoded_name(decoded := imap_utf7.decode(name.encode())) == name:
                return str(decoded)
    return name


def encoded_name(name: str) -> str:
    """In IMAP's modified UTF-7, as servers and sync programs write it to disk."""
    if name.isascii() and "&" not in name:
        return name
    from imapclient import imap_utf7

    return str(imap_utf7.encode(name), "ascii")


def split_files(directory: str) -> tuple[list[str], list[str]]:
    """The mboxes that are folders of their own, and the other files that may hold mail."""
    with os.scandir(directory) as entries:
        files = {entry.name for entry in entries if entry.is_file()}
    mboxes, others = [], []
    for name in filter(files.__contains__, mail_names(directory)):
        has_index = f"{name}.msf" in files  # Thunderbird's
        is_worth_opening = len(files) <= _FEW_FILES or may_name_mbox(name)
        if has_index or (is_worth_opening and _is_mbox_folder(directory, name)):
            mboxes.append(name)
        else:
            others.append(name)
    return mboxes, others


def _walk(directory: str, name: str, visited: set[str], inbox_is_near: bool) -> Iterator[Place]:
    """`inbox_is_near` says that there is an inbox at this level or above it."""
    if (real := os.path.realpath(directory)) in visited:
        return
    visited.add(real)
    try:
        own, mboxes, subfolders = _contents(directory, name)
    except FileNotFoundError:
        return
    except OSError:
        yield Place(name, directory, Kind.FILES)  # whose listing will report the error
        return
    if own and own.kind is Kind.MAILDIR and not inbox_is_near:
        if name and _is_account_root(name, subfolders):
            own = own._replace(name=f"{name}/INBOX")
        inbox_is_near = own.name != name or not name
    if own:
        yield own
    names = {child: f"{name}/{folder_name(child)}".lstrip("/") for child in [*mboxes, *subfolders]}
    inbox_is_near = inbox_is_near or any(use_of_path(n) == "inbox" for n in names.values())
    for child in mboxes:
        yield Place(names[child], os.path.join(directory, child), Kind.MBOX)
    for child in subfolders:
        yield from _walk(os.path.join(directory, child), names[child], visited, inbox_is_near)


def _contents(directory: str, name: str) -> tuple[Place | None, list[str], list[str]]:
    """The folder that the directory itself is, if any, its mboxes, and its subdirectories."""
    with os.scandir(directory) as scan:
        # Links come last, so that a folder goes by its own name.
        entries = sorted(scan, key=lambda entry: (entry.is_symlink(), entry.name))
    files = {entry.name for entry in entries if entry.is_file()}
    below = [e.name for e in entries if e.is_dir() and _may_hold_folders(directory, e.name)]
    file_name = os.path.basename(os.path.abspath(directory))

    if is_maildir(directory):
        return Place(name, directory, Kind.MAILDIR), [], [d for d in below if d not in PARTS]
    if file_name.endswith(".mbox"):  # Apple Mail's, which holds a file "mbox" if it was exported
        own = Place(name, directory, Kind.APPLE)
        if "mbox" in files:
            own = Place(name, os.path.join(directory, "mbox"), Kind.MBOX)
        return own, [], [d for d in below if d.endswith(".mbox")]
    if MH_SEQUENCES in files:
        return Place(name, directory, Kind.MH), [], below
    if "prefs.js" in files:  # a Thunderbird profile, whose caches hold copies of mail
        return None, [], [d for d in below if d in _THUNDERBIRD_MAIL]
    mboxes, others = split_files(directory)
    only_groups_folders = mboxes or below or file_name.endswith(".sbd")
    if (use_of_path(name or file_name) and not only_groups_folders) or _has_mail(directory, others):
        return Place(name, directory, Kind.FILES), mboxes, below
    return None, mboxes, below


def _may_hold_folders(directory: str, name: str) -> bool:
    if name.startswith("."):
        return name.endswith(".directory") or is_maildir(os.path.join(directory, name))
    # A folder may well be named "dovecot" or "Attachments".
    is_folder = not is_side_file(name) or is_maildir(os.path.join(directory, name))
    return is_folder and name not in _NO_FOLDERS


def _is_account_root(name: str, subfolders: list[str]) -> bool:
    """Whether a Maildir deep in a tree is an inbox, though it is not named so."""
    if use_of_path(name):
        return False
    uses = {use_of_path(folder_name(child)) for child in subfolders}
    if "inbox" in uses:
        return False
    return bool(uses & {"junk", "sent", "trash"}) or os.path.basename(name).lower() == "maildir"


def _is_mbox_folder(directory: str, name: str) -> bool:
    first = next(list_files(directory, [name]), None)
    if first and first.name != first.id:  # the first of several mails
        return True
    # One saved mail may begin like an mbox too, but it has a number or a suffix in its name.
    is_mbox = first is None or first.offset is not None or not os.path.getsize(first.id)
    name = folder_name(name)
    return is_mbox and (bool(use_of_path(name)) or not re.search(r"[.\d]", name))


def _has_mail(directory: str, files: list[str]) -> bool:
    for message in list_files(directory, files[:_FILES_TO_SAMPLE]):
        with suppress(Unreadable):
            if read(message).mail.head:
                return True
    return False
