"""Split an mbox of any dialect into its messages, holding one mail at a time."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from spamnb.mail import limits
from spamnb.mail.canonical import ENVELOPE
from spamnb.mail.header import header_end
from spamnb.mailboxes.fingerprints import content_fingerprint
from spamnb.mailboxes.flags import gmail_labels, is_leftover, mbox_flags, status_fields
from spamnb.mailboxes.message import STDIN, Message

# Some writers escape no "From " line, so a separator needs a date and a header behind it.
_SEPARATOR = re.compile(rb"\n%b *+\r?\n(?=>From |[!-9;-~]{1,100}+[ \t]?:)" % ENVELOPE)
_OPENING = re.compile(rb"(?:\xef\xbb\xbf)?\s*+(?=%b|From \S.*+\n[\w-]++:)" % ENVELOPE)
_CONTENT_LENGTH = re.compile(rb"\nContent-Length: *(\d{1,9})\s", re.I)
_LONGEST_SEPARATOR = 600


def is_mbox(start: bytes) -> bool:
    return _OPENING.match(start) is not None


def list_mbox(chunks: Iterator[bytes], whole_file: Message, is_plain: bool) -> Iterator[Message]:
    """A mail of a plain file is found again by its offset. Any other comes with its content."""
    path = whole_file.id
    mails = split_mbox(chunks)
    ahead = [*islice(mails, 2)]
    is_single = len(ahead) == 1
    mails = chain(iter(ahead), mails)
    del ahead
    for number, (offset, raw) in enumerate(mails, 1):
        name = path if is_single else f"{path}:{number}"
        fields = status_fields(raw)
        if is_leftover(fields) and not (is_single and path == STDIN):
            continue
        yield Message(
            name,
            path,
            content_fingerprint(raw),
            mbox_flags(fields),
            time=whole_file.time if is_single else 0,
            size=len(raw),
            content=None if is_plain else raw,
            offset=offset,
            gmail_labels=gmail_labels(fields),
        )


def split_mbox(chunks: Iterator[bytes]) -> Iterator[tuple[int, bytes]]:
    """Each mail with its envelope line, and the offset at which that begins. A huge one is cut."""
    buffer = bytearray()

    def fill(size: int) -> bool:
        while len(buffer) < size and (chunk := next(chunks, None)):
            buffer.extend(chunk)
        return len(buffer) >= size

    def end_by_length(separator: int) -> int:
        """Where the mail ends, given that mboxcl2 may hold a separator within its stated length."""
        head = bytes(buffer[: min(separator, 65_536)])
        body = header_end(head)
        stated = _CONTENT_LENGTH.search(head, 0, body)
        end = body + int(stated[1]) if stated else 0
        if separator + 2 < end <= limits.MAIL_BYTES:
            fill(end + _LONGEST_SEPARATOR)
            if later := _SEPARATOR.search(buffer, end - 1, end + _LONGEST_SEPARATOR):
                return later.start() + 1 if later.start() <= end + 2 else separator
            if end <= len(buffer) <= end + 2:
                return len(buffer)
        return separator

    fill(_LONGEST_SEPARATOR)
    opening = _OPENING.match(buffer)
    offset = opening.end() if opening else 0
    del buffer[:offset]
    while buffer:
        start, searched, cut = offset, 0, b""
        while not (found := _SEPARATOR.search(buffer, searched)):
            searched = max(0, len(buffer) - _LONGEST_SEPARATOR)
            if searched > limits.MAIL_BYTES:
                cut = cut or bytes(memoryview(buffer)[: limits.MAIL_BYTES])
                del buffer[:searched]
                offset, searched = offset + searched, 0
            if not fill(len(buffer) + 1):
                break
        end = found.start() + 1 if found else len(buffer)
        if found and not cut:
            end = end_by_length(end)
        yield start, cut or bytes(memoryview(buffer)[: min(end, limits.MAIL_BYTES)])
        del buffer[:end]
        offset += end
