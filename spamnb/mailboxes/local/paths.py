"""The messages at a path that is given as a SOURCE, whatever kind of file or folder it is."""

import os
from collections.abc import Callable, Container, Iterator
from itertools import groupby

from spamnb.mailboxes.listing import unreadable
from spamnb.mailboxes.local.directory import (
    MH_SEQUENCES,
    list_entry,
    list_files,
    list_mh,
    mail_names,
    may_name_mbox,
)
from spamnb.mailboxes.local.maildir import is_maildir, list_maildir, maildir_message
from spamnb.mailboxes.message import Message


def list_path(path: str, wanted: Callable[[str], bool], known: Container[str]) -> Iterator[Message]:
    if os.path.isdir(path):
        messages = _walk(path, wanted, known, set())
    elif os.path.dirname(os.path.abspath(path)).endswith(("/cur", "/new")):
        return iter([maildir_message(path)._replace(may_be_text=True)])
    else:
        messages = iter(list_entry(path, os.stat(path), known, may_be_text=True))
    return (message for message in messages if not (message.flags and message.flags.deleted))


def _walk(
    folder: str, wanted: Callable[[str], bool], known: Container[str], visited: set[str]
) -> Iterator[Message]:
    if (real := os.path.realpath(folder)) in visited:
        return
    visited.add(real)
    parent, part = os.path.split(real)
    try:
        if is_maildir(folder):
            yield from list_maildir(folder)
            return
        if part in ("cur", "new") and is_maildir(parent):
            yield from list_maildir(os.path.normpath(os.path.join(folder, "..")), (part,))
            return
        if os.path.isfile(os.path.join(folder, MH_SEQUENCES)):
            yield from list_mh(folder)
            return
        names = mail_names(folder)
        with os.scandir(folder) as entries:
            subfolders = {entry.name for entry in entries if entry.is_dir()}
    except FileNotFoundError:
        return
    except OSError as error:
        yield unreadable(folder, error)
        return
    files = [name for name in names if name not in subfolders]
    if files and all(map(str.isdecimal, files)):
        names = files  # an MH folder, whose subfolders are other mailboxes
    for are_folders, run in groupby(names, subfolders.__contains__):
        if are_folders:
            for name in filter(wanted, run):
                yield from _walk(os.path.join(folder, name), wanted, known, visited)
        else:
            run = (name for name in run if not may_name_mbox(name) or wanted(name))
            yield from list_files(folder, run, known)
