"""One Maildir folder: a file for each mail in new/ and cur/, with its flags in its name."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from spamnb.mailboxes.files import is_side_file
from spamnb.mailboxes.fingerprints import file_fingerprint, files_hash, text_hash
from spamnb.mailboxes.flags import with_keywords
from spamnb.mailboxes.message import Flags, Message

PARTS = ("new", "cur", "tmp")
KEYWORDS_FILE = "dovecot-keywords"
KEYWORD_LETTERS = "abcdefghijklmnopqrstuvwxyz"

Keywords = tuple[tuple[str, str], ...]
"""Pairs of a letter in a file's name and the IMAP keyword that it means in that folder."""


def is_maildir(path: str) -> bool:
    if os.path.isdir(f"{path}/cur"):
        return True
    # A plain folder may have a class or a subfolder named "new".
    return os.path.isdir(f"{path}/new") and (
        os.path.isdir(f"{path}/tmp") or all(n == "new" or is_side_file(n) for n in os.listdir(path))
    )


def maildir_of(path: str) -> str:
    """The Maildir whose cur/ or new/ this is, else the path itself."""
    parent, name = os.path.split(os.path.abspath(path))
    return parent if name in ("cur", "new") and is_maildir(parent) else path


def split_name(name: str) -> tuple[str, str, str]:
    """The part of a file's name that lasts, the ":2," behind it if any, and the flag letters."""
    unique, info, letters = name.rpartition("2,")
    # File systems that forbid a colon get a semicolon or an exclamation mark.
    if unique.endswith((":", ";", "!")):
        unique, info = unique[:-1], unique[-1] + info
    else:
        unique, info, letters = name, "", ""
    if ",U=" in unique:  # the UID that mbsync or offlineimap gave it in this folder
        unique = re.sub(r",U=\d+|,FMD5=[0-9a-f]+", "", unique)
    return unique, info, letters


def read_keywords(folder: str) -> Keywords:
    try:
        with open(os.path.join(folder, KEYWORDS_FILE), encoding="latin-1") as file:
            by_number = dict(line.rstrip("\n").partition(" ")[::2] for line in file)
    except OSError:
        return ()
    numbered = enumerate(KEYWORD_LETTERS)
    return tuple((letter, by_number[str(n)]) for n, letter in numbered if str(n) in by_number)


def list_maildir(path: str) -> list[Message]:
    """`path` is a Maildir, or its cur/ or new/."""
    keywords = read_keywords(maildir_of(path))
    messages = {}
    for directory, names in _names(path):
        descriptor = os.open(directory, os.O_RDONLY)  # which spares each stat the path
        try:
            for name in sorted(names):
                try:
                    status = os.stat(name, dir_fd=descriptor)
                except FileNotFoundError:
                    continue
                if stat.S_ISREG(status.st_mode) and name[0] != ".":
                    message = _message(directory, name, status, keywords)
                    messages[message.fingerprint] = message
        finally:
            os.close(descriptor)
    return [*messages.values()]


def maildir_message(path: str) -> Message:
    """One file of a Maildir, as `list_maildir` gives it."""
    directory, name = os.path.split(path)
    keywords = read_keywords(os.path.join(directory, ".."))
    return _message(os.path.join(directory, ""), name, os.stat(path), keywords)


def find_message(folder: str, message: Message) -> Message | None:
    """The message as it is now. A mail reader renames its file with each change of flags."""
    with suppress(FileNotFoundError):
        return maildir_message(message.id)
    unique = split_name(os.path.basename(message.id))[0]
    for path in paths_of(folder, unique):
        with suppress(FileNotFoundError):
            if (current := maildir_message(path)).fingerprint == message.fingerprint:
                return current
    return None


def paths_of(folder: str, unique: str) -> list[str]:
    """The files with this lasting name, whatever their flags."""
    start = unique.partition(",")[0]
    return [
        directory + name
        for directory, names in _names(folder)
        for name in names
        if name.startswith(start) and split_name(name)[0] == unique
    ]


def maildir_sync_token(path: str) -> str:
    texts = [str(read_keywords(maildir_of(path)))]
    for directory, names in _names(path):
        names.sort()
        # A restored backup has the same names, but other files.
        texts += ["/".join(names), files_hash([directory])]
        if directory.endswith("cur/"):  # where a name without flags means that the file has them
            texts.append(files_hash(directory + name for name in names if "2," not in name))
    return text_hash("//".join(texts))


def _names(path: str) -> Iterator[tuple[str, list[str]]]:
    """new/ comes first, so that a mail which is moved on meanwhile turns up in cur/."""
    is_part = maildir_of(path) != path
    for directory in [path] if is_part else _parts(path):
        yield os.path.join(directory, ""), os.listdir(f"{directory}/.")


def _parts(folder: str) -> list[str]:
    """Those that must be there. What a lost one held is unknown, so it is not passed over."""
    new, cur, tmp = (os.path.join(folder, part) for part in PARTS)
    present = [part for part in (new, cur) if os.path.lexists(part)]
    if present and not os.path.exists(tmp):
        return present  # a copy that has lost its empty directories
    if present == [cur]:  # Thunderbird makes no new/, and puts no flags in names
        has_index = os.path.exists(f"{os.path.abspath(folder)}.msf")
        if has_index or any("2," not in name for name in os.listdir(cur)):
            return present
    return [new, cur]


def _message(directory: str, name: str, status: os.stat_result, keywords: Keywords) -> Message:
    unique, info, letters = split_name(name)
    flags: Flags | None = _flags(letters, keywords)
    if not info and not directory.endswith("new/"):
        flags = None  # Thunderbird keeps them inside the mail
    path, fingerprint = directory + name, file_fingerprint(unique, status)
    time, size = int(status.st_mtime), status.st_size
    return Message(path, path, fingerprint, flags, time, size, None, None, False, False)


@cache
def _flags(letters: str, keywords: Keywords) -> Flags:
    flags = Flags(
        seen="S" in letters,
        answered="R" in letters,
        forwarded="P" in letters,
        flagged="F" in letters,
        deleted="T" in letters,
        draft="D" in letters,
    )
    return with_keywords(flags, [word for letter, word in keywords if letter in letters])
