"""The messages of a file or stream, which may hold one mail or an mbox of them.

One mail has to be quick, so what mboxes need is imported late.
"""

import os
import re
import stat
from collections.abc import Container, Iterator
from itertools import chain
from typing import IO

from spamnb.errors import Unreadable
from spamnb.mail.compression import whole
from spamnb.mailboxes.fingerprints import file_fingerprint
from spamnb.mailboxes.message import STDIN, Flags, Message
from spamnb.mailboxes.names import folder_name, use_of_name
from spamnb.mailboxes.reading import Stream

_LONGEST_LEAD = 200
"""Bytes of blank lines that may come before an mbox's first mail."""
# Each file of the public corpus is named by a number and its MD5 sum; npm's copy adds .txt.
_PUBLIC_NAME = re.compile(r"\d{4,5}\.[0-9a-f]{32}(?:\.txt)?")
# Such a file is never split. A year or a month is no such number: archives name mboxes by them.
_NAME_OF_ONE_MAIL = re.compile(r".*\.emlx?|(?!(?:19|20)\d\d(?:\d\d)?$)\d+", re.S)
_SIDE_FILE = re.compile(
    r"[.,#].*|cmds|dovecot.*|maildir(?:folder|size)|Thumbs\.db|desktop\.ini"
    r"|__MACOSX|Attachments|table_of_contents|.*\.(?:msf|plist|lock|mozmsgs|emlxpart)"
    r"|msgFilterRules\.dat|popstate\.dat|filterlog\.html",
    re.S,
)


def is_kept(message: Message) -> bool:
    return not (message.flags and message.flags.deleted)


def is_side_file(name: str) -> bool:
    """An index, a lock or the like, which mail programs keep among the mail."""
    return _SIDE_FILE.fullmatch(name) is not None


def is_mailbox(path: str, in_account: bool = False) -> bool:
    """Whether a file is an mbox, and not one mail.

    An mbox is a mailbox even on a night when it holds one mail or none. But a saved mail may
    begin with "From " too, and then only its name tells: that has a suffix, or is a number.
    """
    first = next(list_file(path), None)
    if first and first.name != path:
        return True  # the first of several
    if first and first.size and first.offset is None:
        return False
    file_name = os.path.basename(path)
    name = folder_name(file_name)
    if file_name[len(name) :].lower().startswith((".mbox", ".mbx")):
        return True
    if in_account:  # where INBOX.Sent is a folder, and mail1 and mail2 are none
        return bool(use_of_name(name.rpartition(".")[2])) or not re.search(r"[.\d]", name)
    return "." not in name and not name.isdigit()


def list_file(path: str, known: Container[str] = (), is_named: bool = False) -> Iterator[Message]:
    """The messages of a file that may be one mail, an mbox or neither.

    A file whose fingerprint is `known` is one mail, and is not opened. One that the user has
    named may be a pipe, or a text without headers.
    """
    name = path.rpartition("/")[2].lower()
    try:
        status = os.stat(path)
        is_plain = stat.S_ISREG(status.st_mode)
        is_public = _PUBLIC_NAME.fullmatch(name) is not None
        message = file_message(path, status, is_named or name.endswith((".txt", ".eml")), is_public)
        if not (is_plain or is_named):
            yield unreadable(path, Unreadable("it is not a plain file"))
        elif is_plain and (
            is_public or message.fingerprint in known or _NAME_OF_ONE_MAIL.fullmatch(name)
        ):
            yield message
        elif status.st_size or not is_plain or os.path.splitext(name)[1] not in ("", ".mbox"):
            with open(path, "rb") as file:
                yield from list_stream(file, message)
    except FileNotFoundError:
        return  # mail programs rename and delete files at any time
    except OSError as error:
        yield unreadable(path, Unreadable(error.strerror))


def list_stream(file: IO[bytes], whole_file: Message, may_split: bool = True) -> Iterator[Message]:
    """The result is `whole_file` itself, unless that turns out to be an mbox."""
    can_reopen = whole_file.id != STDIN and stat.S_ISREG(os.fstat(file.fileno()).st_mode)
    try:
        stream = Stream(file)
        chunks = stream.chunks()
        first = next(chunks)
        chunks = chain([first], chunks)
        if may_split and b"From " in first[:_LONGEST_LEAD]:
            from spamnb.mailboxes.local.mbox import is_mbox, list_mbox  # most mails need neither

            if is_mbox(first):
                # Offsets are of no use in a file that is compressed or recoded.
                is_plain = can_reopen and os.pread(file.fileno(), len(first), 0) == first
                yield from list_mbox(stream.defused(chunks), whole_file, is_plain)
                return
        if can_reopen:
            yield whole_file
        else:
            raw = whole(chunks)
            yield whole_file._replace(fingerprint="", size=len(raw), content=raw)
    except Unreadable as problem:
        yield unreadable(whole_file.id, problem)


def file_message(
    path: str, status: os.stat_result, may_be_text: bool = False, public: bool = False
) -> Message:
    """For a file that is taken to hold one mail."""
    fingerprint, time = file_fingerprint(path.rpartition("/")[2], status), int(status.st_mtime)
    return Message(
        path, path, fingerprint, None, time, status.st_size, None, None, public, may_be_text
    )


def unreadable(path: str, problem: Unreadable) -> Message:
    return Message(path, path, "", Flags(), 0, 0, problem)
