"""The messages of a SOURCE: a folder, or a file or stream that holds one mail or an mbox of them.

One mail has to be quick, so what folders need is imported late.
"""

import os
import sys
from collections.abc import Iterator

from spamnb.errors import SpamnbError, Unlisted, Unreadable
from spamnb.mailboxes.files import is_kept, list_file, list_stream, unreadable
from spamnb.mailboxes.message import STDIN, Flags, Message, Source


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
