"""A message: a mail as its store lists it, before anyone has read it. And where it is from."""

import os
import sys
from collections.abc import Iterator
from typing import NamedTuple

from spamnb.errors import SpamnbError, Unreadable

STDIN = "-"


class Gone(Unreadable):
    """The message was moved or deleted after it was listed. That is no fault, so say nothing."""


class Flags(NamedTuple):
    """What mail programs have noted about a mail."""

    seen: bool = False
    answered: bool = False
    flagged: bool = False
    deleted: bool = False
    draft: bool = False
    junk: bool = False
    """The keyword $Junk, set by the user or by a filter."""
    not_junk: bool = False
    forwarded: bool = False


class Message(NamedTuple):
    """Small and picklable, so that a worker process can be handed one and `read` it."""

    name: str
    """For people: the file's path, PATH:3 for the third mail of an mbox, or - for stdin."""
    id: str
    """How its store finds it: the file's path, or an IMAP UID."""
    fingerprint: str
    """Short, and the same for as long as the content is. Empty where there is no telling."""
    flags: Flags | None
    """None where they stand in the file, so that only `read` can give them."""
    time: int
    """When the store got it, in seconds since 1970; 0 if it does not say."""
    size: int
    content: bytes | Unreadable | None = None
    """The mail if it is in no file that a worker can open, or why it cannot be read."""
    offset: int | None = None
    """Where it begins in its mbox. None outside an mbox."""
    public: bool = False
    """Whether it is of the public corpus, and so not the user's own."""
    may_be_text: bool = True
    """Whether text without headers counts as a mail. Among other files it is a stray note."""
    gmail_labels: tuple[str, ...] = ()


class Source(NamedTuple):
    """A SOURCE that is no single mail, with the class that it was given."""

    label: str | None
    path: str
    piped: Iterator[Message] | None = None
    """The messages of a pipe, which cannot be opened again."""
    in_corpus: bool = False


def check_source(source: str) -> None:
    if source == STDIN:
        if sys.stdin is None or sys.stdin.isatty():
            raise SpamnbError("no mail on stdin; pipe one in, or name a file")
    elif not os.path.exists(source):
        raise SpamnbError(f"no such file or folder: {source}; check the path")
