"""Which parts of a tree are an account's folders, and under what names."""

import os
from collections.abc import Iterator

from spamnb.mailboxes.local.maildir import is_maildir
from spamnb.mailboxes.local.tree import (
    Mailbox,
    holds_mail,
    may_name_folder,
    name_below,
    reading_folder,
    walk,
)
from spamnb.mailboxes.names import folder_name
from spamnb.mailboxes.roles import use_of_path
from spamnb.mailboxes.sources import is_mailbox, list_file

_FEW_FILES = 200
"""Among more than this, a file that is named like a saved mail is not opened to see if it is."""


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
