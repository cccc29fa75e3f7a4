"""The messages in one file or stream, which holds one mail or an mbox of them."""

import os
import stat
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO

from spamnb.errors import PastLimit, Unreadable
from spamnb.mail.compression import CHUNK, whole
from spamnb.mailboxes.message import STDIN, Flags, Message
from spamnb.mailboxes.stamps import file_stamp
from spamnb.mailboxes.streams import BOMB_BYTES, Stream, as_lines

_LONGEST_LEAD = 200
"""Bytes of blank lines that may come before an mbox's first mail."""


def file_message(
    path: str, status: os.stat_result, may_be_text: bool = False, public: bool = False
) -> Message:
    """For a file that is taken to hold one mail."""
    stamp, time = file_stamp(path.rpartition("/")[2], status), int(status.st_mtime)
    return Message(path, path, stamp, None, time, status.st_size, None, None, public, may_be_text)


def unreadable(path: str, problem: OSError | Unreadable) -> Message:
    if isinstance(problem, OSError):
        problem = Unreadable(problem.strerror)
    return Message(path, path, "", Flags(), 0, 0, problem)


def list_file(whole_file: Message) -> Iterator[Message]:
    """Open the file. The result is `whole_file` itself, unless that turns out to be an mbox."""
    try:
        with open(whole_file.id, "rb") as file:
            yield from list_stream(file, whole_file)
    except FileNotFoundError:
        return  # mail programs rename and delete files at any time
    except OSError as error:
        yield unreadable(whole_file.id, error)


def list_stream(file: IO[bytes], whole_file: Message, may_split: bool = True) -> Iterator[Message]:
    can_reopen = whole_file.id != STDIN and stat.S_ISREG(os.fstat(file.fileno()).st_mode)
    try:
        stream = Stream(file)
        chunks = stream.chunks()
        first, chunks = as_lines(next(chunks, b""), chunks)
        chunks = chain([first], chunks)
        if may_split and _is_mbox(first):
            from spamnb.mailboxes.local.mbox import list_mbox

            # Offsets are of no use in a file that is compressed or recoded.
            is_plain = can_reopen and os.pread(file.fileno(), len(first), 0) == first
            yield from list_mbox(_defused(stream, chunks), whole_file, is_plain)
        elif can_reopen:
            yield whole_file
        else:
            raw = whole(chunks)
            yield whole_file._replace(stamp="", size=len(raw), content=raw)
    except Unreadable as problem:
        yield unreadable(whole_file.id, problem)


def _is_mbox(start: bytes) -> bool:
    if b"From " not in start[:_LONGEST_LEAD]:
        return False  # without the imports, which would slow a single mail down
    from spamnb.mailboxes.local.mbox import is_mbox

    return is_mbox(start)


def _defused(stream: Stream, chunks: Iterator[bytes]) -> Iterator[bytes]:
    # Reading ahead finds a bomb before any of its many mails has been worked on.
    while ahead := [*islice(chunks, BOMB_BYTES // CHUNK + 2)]:
        if stream.is_bomb:
            raise PastLimit("it decompresses to over 100 times its size; decompress it first")
        yield from ahead
