"""From what a command names to folders of mail, and mails that were given by themselves.

A correction has to be quick, so all that only folders need is imported late.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from typing import TYPE_CHECKING, NamedTuple

from spamnb.errors import SpamnbError
from spamnb.mailboxes.labelled import Labelled, class_name, list_classes
from spamnb.mailboxes.message import STDIN, Message
from spamnb.mailboxes.sources import check_source, list_source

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
    given: str | None = None
    """The class that the command gives it, which outranks its role."""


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
    if sum(source == STDIN for _, source in sources) > 1:
        raise SpamnbError("stdin can be read only once; name a file for the other source")
    singles = []
    mailboxes: list[tuple[str | None, str, Iterator[Message] | None]] = []
    for name, source in sources:
        label = None if name is None else class_name(name)
        if source != STDIN and (os.path.isdir(source) or not os.path.exists(source)):
            mailboxes.append((label, source, None))
            continue
        check_source(source)
        messages = list_source(source)
        if label:
            messages = (message for _, message in list_classes([Labelled(label, source)]))
        first = [*islice(messages, 2)]
        is_pipe = source == STDIN or not os.path.isfile(source)
        if len(first) == 1 and first[0].name == source and (is_pipe or not _is_mbox(first[0])):
            singles.append(Single(label, first[0]))
        else:
            mailboxes.append((label, source, chain(first, messages) if is_pipe else None))
    if corpus is None and not mailboxes:
        yield [], singles
        return
    from spamnb.mailboxes.classes import open_folders

    with ExitStack() as stack:
        found = open_folders(stack, corpus, mailboxes, password_command, token_command)
        yield [NamedFolder(*one) for one in found], singles


def _is_mbox(only: Message) -> bool:
    name = os.path.basename(only.id).lower()
    stem, suffix = os.path.splitext(name)
    if suffix in (".gz", ".bz2", ".xz", ".zst"):
        stem, suffix = os.path.splitext(stem)
    return only.offset is not None and (
        suffix in (".mbox", ".mbx") or not (suffix or stem.isdigit())
    )
