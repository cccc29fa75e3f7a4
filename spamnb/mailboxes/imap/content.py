"""A mail's bytes from an IMAP server, less the middle of each large attachment.

A large mail is read from its start. Once enough of an attachment has come, the size that the
server gives for it says where to go on. Every header and all the text are kept as they are.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from spamnb.mail import limits
from spamnb.mail.canonical import (
    KNOWN_BY_BYTES,
    LAST_BYTES,
    MEDIA_TYPES,
    is_attachment,
    may_be_cut,
)
from spamnb.mailboxes.imap.client import Client
from spamnb.mailboxes.message import Message

FIRST_BYTES = 200_000
"""A mail up to this size comes whole, in one batch with others."""
NEXT_BYTES = 2 * KNOWN_BY_BYTES
BATCH_BYTES = 8_000_000
BATCH_MAILS = 200
_END_BYTES = 2 * LAST_BYTES  # with room for the CRs


def batches(messages: Iterable[Message]) -> Iterator[list[Message]]:
    batch, size = [], 0
    for message in messages:
        batch.append(message)
        size += message.size
        if size >= BATCH_BYTES or len(batch) == BATCH_MAILS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def download(client: Client, uids: list[int]) -> dict[int, bytes]:
    """Mails of the open folder, by UID. Any that is gone is left out."""
    contents = _fetch(client, uids, f"[]<0.{FIRST_BYTES}>")
    large = [uid for uid, start in contents.items() if len(start) == FIRST_BYTES]
    structures = client.fetch_items(large, "(BODY)")
    for uid in large:
        sizes = [*_attachment_sizes(structures.get(uid, {}).get(b"BODY"))]
        contents[uid] = _read_on(client, uid, contents[uid], sizes)
    return contents


def download_headers(client: Client, uids: list[int]) -> dict[int, bytes]:
    return _fetch(client, uids, "[HEADER]")


def is_stub(content: bytes) -> bool:
    """What Exchange sends for an appointment, a contact or anything else that is no mail."""
    head = b"\n" + content.partition(b"\r\n\r\n")[0].lower()
    marks = rb'\nfrom: "?microsoft exchange server|\nsubject: retrieval using the imap4 protocol'
    return b"\nreceived:" not in head and bool(re.search(marks, head))  # spam could claim it too


def _read_on(client: Client, uid: int, content: bytes, attachment_sizes: list[int]) -> bytes:
    offset = len(content)
    while len(content) < limits.ENCODED_BYTES:
        wanted, more = NEXT_BYTES, b""
        skipped = _rest_of_attachment(content, attachment_sizes) - _END_BYTES
        if skipped > 0:
            more = _fetch(client, [uid], f"[]<{offset + skipped}.{wanted}>").get(uid, b"")
        if more.startswith(b"\r\n--", _END_BYTES):
            offset += skipped
        else:  # this is text, or the server's size was only an estimate
            wanted = min(max(NEXT_BYTES, len(content) - FIRST_BYTES), BATCH_BYTES)
            more = _fetch(client, [uid], f"[]<{offset}.{wanted}>").get(uid, b"")
        content += more
        offset += len(more)
        if len(more) < wanted:
            break
    return content


def _rest_of_attachment(content: bytes, sizes: list[int]) -> int:
    """The bytes still to come of the attachment in which `content` ends, if it may be cut."""
    parts = [part.partition(b"\r\n\r\n") for part in content.split(b"\r\n--", 10_000)[1:]]
    count = sum(1 for header, _, _ in parts if is_attachment(header))
    if not 0 < count <= len(sizes):
        return 0
    header, _, start = parts[-1]
    if not may_be_cut(header) or len(start) - start.count(b"\r") <= KNOWN_BY_BYTES:
        return 0
    return max(0, sizes[count - 1] - len(start))


def _attachment_sizes(part: Any) -> Iterator[int]:
    """From the BODY structure of RFC 3501, in the order of the mail."""
    if not part or not isinstance(part, tuple):
        return
    if isinstance(part[0], tuple):  # a multipart
        for child in part:
            yield from _attachment_sizes(child)
    elif len(part) > 8 and isinstance(part[8], tuple):  # an enclosed mail
        yield from _attachment_sizes(part[8])
    elif len(part) > 6 and isinstance(part[0], bytes) and part[0].lower() in MEDIA_TYPES:
        yield part[6]


def _fetch(client: Client, uids: list[int], section: str) -> dict[int, bytes]:
    # Without PEEK, a server would mark the mail as read.
    answers = client.fetch_items(uids, f"(BODY.PEEK{section})")
    return {
        uid: value
        for uid, items in answers.items()
        for name, value in items.items()
        if name.startswith(b"BODY[") and isinstance(value, bytes)
    }
