"""The messages of a SOURCE. One mail has to be quick, so what folders need is imported late."""

import os
import sys
from collections.abc import Iterator
from typing import NamedTuple

from spamnb.errors import SpamnbError, Unlisted, Unreadable
from spamnb.mailboxes.listing import list_file, list_stream, unreadable
from spamnb.mailboxes.message import STDIN, Flags, Message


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


def list_source(source: str, split_stdin: bool = True) -> Iterator[Message]:
    """Every message that is not flagged as deleted, each ready for `reading.read`.

    A folder that cannot be listed comes as one unreadable message.
    """
    if source == STDIN:
        stdin = Message(STDIN, STDIN, "", Flags(seen=True), 0, 0)
        for message in list_stream(sys.stdin.buffer, stdin, split_stdin):
            if isinstance(message.content, bytes) and not message.content.strip():
                raise SpamnbError("stdin is empty; pipe a mail in, or name a file")
            if message.name == STDIN or is_kept(message):
                yield message
    elif os.path.isdir(source):
        from spamnb.mailboxes.plain import source_mailboxes

        for mailbox in source_mailboxes(Source(None, source)):
            try:
                yield from filter(is_kept, mailbox.messages())
            except Unlisted as error:
                yield unreadable(mailbox.path, Unreadable(str(error)))
    elif os.path.dirname(os.path.abspath(source)).endswith(("/cur", "/new")):
        from spamnb.mailboxes.local.maildir import maildir_message

        yield maildir_message(source)._replace(may_be_text=True)
    else:
        yield from filter(is_kept, list_file(source, is_named=True))


def is_kept(message: Message) -> bool:
    return not (message.flags and message.flags.deleted)
