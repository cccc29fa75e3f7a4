"""From what a command names to folders of mail, and mails that were given by themselves.

A correction has to be quick, so all that only folders need is imported late.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from spamnb.errors import SpamnbError
from spamnb.mailboxes.files import is_mailbox
from spamnb.mailboxes.message import STDIN, Message, Source, check_source
from spamnb.mailboxes.names import class_name
from spamnb.mailboxes.sources import list_source

if TYPE_CHECKING:
    from spamnb.mailboxes.protocol import Account, Folder


class Single(NamedTuple):
    """A mail given by itself, which is a correction."""

    label: str | None
    message: Message


class NamedFolder(NamedTuple):
    account: "Account"
    """For a CORPUS or a SOURCE it is one whose `config.location` is empty."""
    folder: "Folder"
    given_class: str | None = None
    """The class that the command gives it, which outranks its role."""


def named_folders(account: "Account") -> list[NamedFolder]:
    return [NamedFolder(account, folder) for folder in account.folders()]


@contextmanager
def open_named(
    corpus: str | None,
    sources: Sequence[tuple[str | None, str]],
    password_command: str | None = None,
    token_command: str | None = None,
) -> Iterator[tuple[list[NamedFolder], list[Single]]]:
    """`corpus` is an ACCOUNT or a CORPUS. `sources` holds pairs of a class and a SOURCE.

    A class of None means whatever mail is there, be that an ACCOUNT, a CORPUS or a SOURCE.
    """
    if corpus is None and not sources:
        raise SpamnbError("no mail was named; give a corpus, or sources of ham and spam")
    if sum(path == STDIN for _, path in sources) > 1:
        raise SpamnbError("stdin can be read only once; name a file for the other source")
    found = [_look_at(None if name is None else class_name(name), path) for name, path in sources]
    singles = [one for one in found if isinstance(one, Single)]
    others = [one for one in found if isinstance(one, Source)]
    if corpus is None and not others:
        yield [], singles
        return
    with ExitStack() as stack:
        yield _open_folders(corpus, others, (password_command, token_command), stack), singles


def _open_folders(
    corpus: str | None,
    sources: list[Source],
    login: tuple[str | None, str | None],
    stack: ExitStack,
) -> list[NamedFolder]:
    from spamnb.mailboxes.accounts import find_account
    from spamnb.mailboxes.local.maildir import maildir_of
    from spamnb.mailboxes.plain import PlainAccount, corpus_sources, is_corpus

    folders: list[NamedFolder] = []
    plain: list[Source] = []
    if corpus is not None:
        if account := find_account(corpus, *login):
            folders, sources = _with_given_classes(stack.enter_context(account), sources)
        else:
            plain += corpus_sources(corpus)
    for source in sources:
        if source.label or source.piped or maildir_of(source.path) != source.path:
            plain.append(source)
        elif account := find_account(source.path, *login):
            folders += named_folders(stack.enter_context(account))
        elif is_corpus(source.path):
            plain += corpus_sources(source.path)
        else:
            plain.append(source)
    account = PlainAccount(plain)
    return folders + [NamedFolder(account, f, f.label) for f in account.folders()]


def _look_at(label: str | None, path: str) -> Single | Source:
    if path != STDIN and (os.path.isdir(path) or not os.path.exists(path)):
        return Source(label, path)  # or the name of a folder in the account
    check_source(path)
    is_pipe = path == STDIN or not os.path.isfile(path)
    if not is_pipe and is_mailbox(path):
        return Source(label, path)
    messages = list_source(path)
    first = next(messages, None)
    if first and first.name == path:
        return Single(label, first)
    return Source(label, path, chain([first] if first else [], messages) if is_pipe else None)


def _with_given_classes(
    account: "Account", sources: Sequence[Source]
) -> tuple[list[NamedFolder], list[Source]]:
    """The account's folders, and the sources that mean none of them."""
    from spamnb.mailboxes.accounts import is_meant

    folders = account.folders()
    # The shell makes an ACCOUNT of the second match of `--spam ~/mail/Junk*`.
    if folders and not any(folder.role in ("inbox", "good") for folder in folders):
        raise SpamnbError(
            f"{account.config.name} is a {folders[0].special_use or folders[0].role} folder and no "
            "account; name the account, or put --spam or --ham before each folder"
        )
    given: dict[Folder, str | None] = {}
    outside = []
    for source in sources:
        meant = [folder for folder in folders if is_meant(folder, source.path)]
        if not meant:
            outside.append(source)
        for folder in meant:
            if given.setdefault(folder, source.label) != source.label:
                raise SpamnbError(f"{folder.name} is given two classes; give it one")
    return [NamedFolder(account, folder, given.get(folder)) for folder in folders], outside
