"""The messages of a SOURCE: stdin, a file, an mbox, a Maildir, an MH folder or a plain one."""

import os
import sys
from collections.abc import Callable, Container, Iterator

from spamnb.errors import SpamnbError
from spamnb.mailboxes.listing import list_stream
from spamnb.mailboxes.message import STDIN, Flags, Message


def check_source(source: str) -> None:
    if source == STDIN:
        if sys.stdin is None or sys.stdin.isatty():
            raise SpamnbError("no mail on stdin; pipe one in, or name a file")
    elif not os.path.exists(source):
        raise SpamnbError(f"no such file or folder: {source}; check the path")


def list_source(
    source: str,
    split_stdin: bool = True,
    wanted: Callable[[str], bool] = bool,
    known: Container[str] = (),
) -> Iterator[Message]:
    """Every message that is not flagged as deleted, each ready for `reading.read`.

    `wanted` chooses among the subfolders and mailboxes of a plain folder, by name. `known` holds
    stamps from earlier listings, which saves opening those files to see if they are mboxes.
    """
    if source == STDIN:
        return _list_stdin(split_stdin)
    from spamnb.mailboxes.local.paths import list_path  # not imported for one mail on stdin

    return list_path(source, wanted, known)


def _list_stdin(may_split: bool) -> Iterator[Message]:
    stdin = Message(STDIN, STDIN, "", Flags(seen=True), 0, 0)
    for message in list_stream(sys.stdin.buffer, stdin, may_split):
        if isinstance(message.content, bytes) and not message.content.strip():
            raise SpamnbError("stdin is empty; pipe a mail in, or name a file")
        if message.name == STDIN or not (message.flags and message.flags.deleted):
            yield message
