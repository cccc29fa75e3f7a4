"""From what a command names to the folders to learn from."""

import os
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from spamnb.errors import SpamnbError
from spamnb.learning.intent import Mailbox
from spamnb.mailboxes.accounts import is_account, open_account
from spamnb.mailboxes.classes import SourceAccount, labelled_sources
from spamnb.mailboxes.labelled import Labelled
from spamnb.mailboxes.local.maildir import is_maildir
from spamnb.mailboxes.message import STDIN, Message
from spamnb.mailboxes.protocol import Account, Folder, Role
from spamnb.mailboxes.roles import is_named


class Source(NamedTuple):
    account: Account
    folder: Folder
    given: str | None = None
    """The class that the command gives it, which outranks its role."""


class PipeAccount(SourceAccount):
    """An mbox that comes through a pipe, and so can be listed only once."""

    def __init__(self, labelled: Labelled, messages: Iterator[Message]) -> None:
        super().__init__([labelled])
        self._messages = messages

    def token(self, folder: Folder) -> str:
        return ""

    def list(self, folder: Folder, known: Container[str] = ()) -> Iterator[Message]:
        return self._messages


def account_sources(account: Account) -> list[Source]:
    return [Source(account, folder) for folder in account.folders()]


@contextmanager
def open_sources(
    corpus: str | None,
    mailboxes: Sequence[Mailbox],
    password_command: str | None = None,
    token_command: str | None = None,
) -> Iterator[list[Source]]:
    """`corpus` is an ACCOUNT or a CORPUS."""
    if corpus is None or not is_account(corpus):
        if corpus is None and not mailboxes:
            raise SpamnbError("no mail was named; give a corpus, or sources of ham and spam")
        yield _plain_sources(corpus, mailboxes)
        return
    with open_account(corpus, password_command, token_command) as account:
        folders = account.folders()
        _refuse_one_special_folder(corpus, folders)
        given: dict[Folder, str] = {}
        outside = []
        for mailbox in mailboxes:
            named = [folder for folder in folders if _is_meant(folder, mailbox.source)]
            if not named:
                outside.append(mailbox)
            for folder in named:
                if given.setdefault(folder, mailbox.label) != mailbox.label:
                    raise SpamnbError(f"{folder.name} is given two classes; give it one")
        sources = [Source(account, folder, given.get(folder)) for folder in folders]
        yield sources + _plain_sources(None, outside)


def _plain_sources(corpus: str | None, mailboxes: Sequence[Mailbox]) -> list[Source]:
    stored = [(label, source) for label, source, piped in mailboxes if piped is None]
    accounts: list[Account] = []
    if stored or corpus is not None:
        accounts.append(SourceAccount(labelled_sources(corpus, stored)))
    for label, source, piped in mailboxes:
        if piped is not None:
            accounts.append(PipeAccount(Labelled(label, source), piped))
    return [Source(one, folder, folder.label) for one in accounts for folder in one.folders()]


def _is_meant(folder: Folder, place: str) -> bool:
    """Whether `place` is this folder's path or name, or a plain directory above it."""
    if not os.path.exists(place):
        return place != STDIN and is_named(folder.name, place)
    path = os.path.realpath(place)
    if folder.id == path:
        return True
    is_below = folder.id.startswith(os.path.join(path, "")) and not is_maildir(path)
    return is_below and folder.role is Role.GOOD


def _refuse_one_special_folder(corpus: str, folders: Sequence[Folder]) -> None:
    """The shell makes an ACCOUNT of the second match of `--spam ~/Maildir/.Junk*`."""
    if folders and not any(folder.role in (Role.INBOX, Role.GOOD) for folder in folders):
        raise SpamnbError(
            f"{corpus} is a {folders[0].use or folders[0].role} folder and no account; "
            "name the account, or put --spam or --ham before each folder"
        )
