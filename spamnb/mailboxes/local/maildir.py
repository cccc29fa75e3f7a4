"""One Maildir folder: a file for each mail in new/ and cur/, with its flags in its name."""

import os
import re
from contextlib import suppress
from functools import cache

from spamnb.mailboxes.flags import with_keywords
from spamnb.mailboxes.local.directory import is_side_file, plain_files
from spamnb.mailboxes.local.dovecot import Keywords, read_keywords
from spamnb.mailboxes.message import Flags, Message
from spamnb.mailboxes.stamps import file_stamp, text_stamp, tree_stamp

PARTS = ("new", "cur", "tmp")


def is_maildir(path: str) -> bool:
    if os.path.isdir(os.path.join(path, "cur")):
        return True
    # A plain folder may have a class or a subfolder named "new".
    return os.path.isdir(os.path.join(path, "new")) and all(
        is_side_file(name) or name in PARTS for name in os.listdir(path)
    )


def split_name(name: str) -> tuple[str, str, str]:
    """The part of a file's name that lasts, the ":2," behind it if any, and the flag letters."""
    unique, mark, letters = name.rpartition("2,")
    # File systems that forbid a colon get a semicolon or an exclamation mark.
    if unique.endswith((":", ";", "!")):
        unique, mark = unique[:-1], unique[-1] + mark
    else:
        unique, mark, letters = name, "", ""
    if ",U=" in unique:  # the UID that mbsync or offlineimap gave it in this folder
        unique = re.sub(r",U=\d+|,FMD5=[0-9a-f]+", "", unique)
    return unique, mark, letters


def list_maildir(folder: str, parts: tuple[str, ...] = ("new", "cur")) -> list[Message]:
    keywords = read_keywords(folder)
    messages = {}
    # new/ comes first, so that a mail which is moved on meanwhile turns up in cur/.
    for part in parts:
        directory = os.path.join(folder, part, "")
        for name, status in plain_files(directory):
            message = _message(directory, name, status, keywords)
            messages[message.stamp] = message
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
            if (current := maildir_message(path)).stamp == message.stamp:
                return current
    return None


def paths_of(folder: str, unique: str) -> list[str]:
    """The files with this lasting name, whatever their flags."""
    start = unique.partition(",")[0]
    return [
        os.path.join(folder, part, name)
        for part in ("new", "cur")
        for name in _names(folder, part)
        if name.startswith(start) and split_name(name)[0] == unique
    ]


def maildir_token(folder: str) -> str:
    new, cur = _names(folder, "new"), _names(folder, "cur")
    if not all("2," in name for name in cur):  # then the flags change inside the files
        return tree_stamp(folder)
    return text_stamp("/".join([str(read_keywords(folder)), *sorted(new), "", *sorted(cur)]))


def _names(folder: str, part: str) -> list[str]:
    try:
        return os.listdir(os.path.join(folder, part))
    except FileNotFoundError:
        return []


def _message(directory: str, name: str, status: os.stat_result, keywords: Keywords) -> Message:
    unique, mark, letters = split_name(name)
    flags: Flags | None = _flags(letters, keywords)
    if not mark and not directory.endswith("new/"):
        flags = None  # Thunderbird keeps them inside the mail
    path, stamp = directory + name, file_stamp(unique, status)
    time, size = int(status.st_mtime), status.st_size
    return Message(path, path, stamp, flags, time, size, may_be_text=False)


@cache
def _flags(letters: str, keywords: Keywords) -> Flags:
    flags = Flags(
        seen="S" in letters,
        answered="R" in letters or "P" in letters,
        flagged="F" in letters,
        deleted="T" in letters,
        draft="D" in letters,
    )
    return with_keywords(flags, [word for letter, word in keywords if letter in letters])
