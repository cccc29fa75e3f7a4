"""The only two changes that we make to a Maildir account: move a mail, and make a folder."""

import os
import secrets
import time
from collections.abc import Sequence

from spamnb.errors import SpamnbError
from spamnb.mailboxes.local.dovecot import give_to_owner, letters_in, subscribe
from spamnb.mailboxes.local.maildir import PARTS, find_message, is_maildir, paths_of, split_name
from spamnb.mailboxes.message import Message
from spamnb.mailboxes.names import encoded_name, folder_name
from spamnb.mailboxes.roles import use_of_path

# What may stand between the inbox's directory and another folder's name, longest first.
_PREFIXES = (".INBOX.", "INBOX/.", "INBOX.", "INBOX/", ".", "")


def move_file(source: str, message: Message, target: str) -> Message | None:
    """By one rename, so that whatever happens the mail is in just one of the two folders."""
    if not is_maildir(target):
        raise SpamnbError(f"cannot move mail to {target}, which is no Maildir folder")
    _make_parts(target, like=target)
    while current := find_message(source, message):
        directory, name = os.path.split(current.id)
        unique, info, letters = split_name(name)
        if paths_of(target, unique):
            unique = _new_unique_name(unique)
        name = unique + info + letters_in(target, letters, source)
        path = os.path.join(target, os.path.basename(directory), name)
        try:
            os.rename(current.id, path)
        except FileNotFoundError:
            if not os.path.isdir(os.path.dirname(path)):
                raise
            continue  # a mail reader has just renamed it
        moved = current._replace(name=path, id=path)
        return find_message(target, moved) or moved
    return None


def _new_unique_name(taken: str) -> str:
    _, comma, sizes = taken.partition(",")
    return f"{int(time.time())}.R{secrets.token_hex(8)}.spamnb{comma}{sizes}"


def make_maildir_folder(levels: list[str], root: str, inbox: str, others: Sequence[str]) -> str:
    """Make a folder where the account's `others` show that it belongs, and return its path."""
    names = [os.path.relpath(path, root) for path in others if path.startswith(f"{root}/")]
    if inbox == root and (not names or any(name.startswith(".") for name in names)):
        names = [name for name in names if name.startswith(".")] or ["."]  # Maildir++
    elif not names:
        names = [os.path.basename(inbox)[0]]  # with a dot if the inbox has one
    prefix = next(p for p in _PREFIXES if all(name.startswith(p) for name in names))
    is_flat = prefix.endswith(".") or (
        any("." in name for name in names) and not any("/" in name for name in names)
    )
    separator = "." if is_flat else "/"
    if all(name.isascii() for name in names):
        levels = [encoded_name(level) for level in levels]
    relative = prefix + separator.join(levels)
    path = root
    for directory in relative.split("/"):
        path = os.path.join(path, directory)
        _make_directory(path, like=inbox)
    _make_parts(path, like=inbox)
    if prefix.startswith("."):
        with open(os.path.join(path, "maildirfolder"), "a") as file:  # for quotas in Maildir++
            give_to_owner(file.name, inbox)
    subscribe(root, relative.removeprefix(".").split(separator), separator)
    return path


def account_root(inbox: str) -> str:
    """The other folders lie beside a directory that is named as an inbox, and else inside it."""
    is_named = use_of_path(folder_name(os.path.basename(inbox))) == "inbox"
    return os.path.dirname(inbox) if is_named else inbox


def _make_parts(folder: str, like: str) -> None:
    for part in PARTS:
        _make_directory(os.path.join(folder, part), like)


def _make_directory(path: str, like: str) -> None:
    try:
        os.mkdir(path, 0o700)
    except FileExistsError:
        return
    give_to_owner(path, like)
