"""A mail is known by only the ends of a large attachment, so that IMAP need not fetch the rest.

No feature comes from the bytes between them.
"""

import re

from spamnb.mail import limits
from spamnb.mail.header import split_fields
from spamnb.mail.parts import CALENDAR_FILES, Part

KNOWN_BY_BYTES = limits.ATTACHMENT_BYTES
LAST_BYTES = 1_000
"""Archives and documents end in an index or a checksum of all that they hold."""
MEDIA_TYPES = (b"application", b"audio", b"image", b"video")


def is_attachment(part_header: bytes) -> bool:
    return bool(re.search(rb"(?i)\ncontent-type:\s*+(?:%b)/" % b"|".join(MEDIA_TYPES), part_header))


def may_be_cut(part_header: bytes) -> bool:
    """False also for an attachment that is read whole, such as a page or a forwarded mail."""
    part = Part(split_fields(part_header.replace(b"\r", b"")), 0)
    return is_attachment(part_header) and (not part.is_read or part.media_type in CALENDAR_FILES)


def with_attachments_cut(body: bytes) -> bytes:
    """`body` has LF line ends. Every header and all the text stay."""
    if len(body) <= KNOWN_BY_BYTES:
        return body
    parts = []
    for part in body.split(b"\n--", 10_000):
        header, gap, content = part.partition(b"\n\n")
        is_large = len(content) > KNOWN_BY_BYTES + LAST_BYTES
        if is_large and may_be_cut(header) and b"\n--" not in content:
            part = header + gap + content[:KNOWN_BY_BYTES] + content[-LAST_BYTES:]
        parts.append(part)
    return b"\n--".join(parts)
