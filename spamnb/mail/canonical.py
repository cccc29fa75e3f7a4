"""A mail less everything that delivery, storage and other filters do to it.

Both the identity and the features come from this form, so they ignore the same things.
"""

import codecs
import io
import re
from collections.abc import Sequence
from typing import NamedTuple

from spamnb.errors import Unreadable
from spamnb.mail import compression, header, limits, traces
from spamnb.mail.parts import CALENDAR_FILES, Part

# What the sender's program or a mailing list writes. Any other field may be a later program's
# mark, which would make the mail look new and could give its label away.
_USED_FIELDS = frozenset(
    """
    from sender reply-to to cc subject date message-id in-reply-to references
    mime-version content-type content-transfer-encoding content-disposition content-language
    user-agent x-mailer x-mimeole organization thread-index auto-submitted
    x-priority x-msmail-priority disposition-notification-to
    list-id list-post list-help list-archive list-subscribe list-unsubscribe
    list-unsubscribe-post mailing-list precedence errors-to
    """.split()
)
_LINE_STARTS = {name: f"{name}: ".encode() for name in [*_USED_FIELDS, "received"]}
_LINE_FEED = ord("\n")  # bytes find a number much faster than they find other bytes
# A whole date keeps prose such as "From Tuesday on" from passing as an envelope line.
_DATE = (
    rb"\w{3} +\d\d? +\d\d?:\d\d(?::\d\d)?(?: +[\w+-]{1,6}){0,2} +\d{4}"
    rb"|\d\d? \w{3} \d{4} \d\d?:\d\d:\d\d|\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d"
)
ENVELOPE = rb"From (?:-? ?(?=\r?\n)|[^\n]{0,200}?(?<= )(?:%b)[^\r\n]{0,80}+)" % _DATE
# What may stand before the header block, or before a text that has none.
_LEAD = (
    rb"(?>[ \t]*+\n|\xef\xbb\xbf|>?From [^\s:].*+\n(?=[\w-]++:)|>?%b *+(?:\n|\Z)"
    rb"|X-Spam(?:nb|-Flag|-Status|-Level):%b\n)*+" % (ENVELOPE, header.VALUE)
)
_USUAL_LEAD = rb"From [^\s:].*+\n(?=[\w-]++:)"  # quicker to compile, which each delivery does
_LEAD_STARTS = (b"From ", b">From ", b"X-Spam", b"\n", b" ", b"\t", codecs.BOM_UTF8)
_MOST_QUOTED_LINES = 100_000
_CONTROL_CODES = bytes([*range(0x00, 0x09), *range(0x0E, 0x1A), *range(0x1C, 0x20)])

KNOWN_BY_BYTES = limits.ATTACHMENT_BYTES
LAST_BYTES = 1_000
"""Archives and documents end in an index or a checksum of all that they hold."""
MEDIA_TYPES = (b"application", b"audio", b"image", b"video")


class Canonical(NamedTuple):
    head: bytes
    """The fields that features are taken from, a line each. Empty for plain text."""
    body: bytes
    notes: dict[str, bytes]
    """The topmost value of every stored field, such as flags, labels and verdicts."""
    header: bytes = b""
    """The whole header block as it is stored, with LF line ends."""
    fields: Sequence[tuple[str, bytes]] = ()
    """`head` as names and values."""

    def identity(self) -> str:
        from hashlib import sha256  # a delivery does without it

        digest = sha256(self.head + b"\n\n")
        digest.update(with_attachments_cut(self.body))
        return digest.hexdigest()[:32]


def parse_mail(raw: bytes) -> Canonical:
    """As `canonical`, but raises Unreadable for what is no mail."""
    mail = canonical(raw)
    if not mail.head and _is_binary(mail.body[:4096]):
        raise Unreadable("it is not a mail")
    return mail


def _is_binary(start: bytes) -> bool:
    """Text may hold a stray control code, but not one in every hundred bytes."""
    control_codes = len(start) - len(start.translate(None, _CONTROL_CODES))
    return start.startswith(b"%PDF-") or control_codes > max(1, len(start) // 100)


def canonical(raw: bytes, most_wrappers: int = 3) -> Canonical:
    """Raises Unreadable only for compression or encryption that cannot be undone."""
    if raw.startswith(compression.SIGNATURES):
        raw = compression.whole(compression.decompressed(io.BytesIO(raw), raw))
    data = raw[: limits.MAIL_BYTES]
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data.decode("utf-16", "replace").encode()
    if ord("\r") in data:
        data = data.replace(b"\r", b"" if b"\n" in data else b"\n")
    return _from_lines(data, most_wrappers)


def _from_lines(data: bytes, wrappers_left: int) -> Canonical:
    start = 0
    for pattern in (_USUAL_LEAD, _LEAD):
        if data.startswith(_LEAD_STARTS, start) and (
            lead := re.compile(pattern).match(data, start)
        ):
            start = lead.end()
    end = header.block_end(data, start)
    fields = header.split_fields(data[start:end])
    if not header.is_mail_header(fields):
        fields, end = [], start
    notes = dict(reversed(fields))
    if data.find(b"X-Spam", 0, start) >= 0:
        notes.update(reversed(header.split_fields(data[:start])))
    stored = data[:end].strip()
    body = _unquoted(data[end : end + limits.BODY_BYTES])
    may_be_wrapper = wrappers_left and notes.get("content-type", b"").startswith(b"multipart/mixed")
    if may_be_wrapper and (enclosed := traces.enclosed_mail([*notes.items(), *fields], body)):
        original = _from_lines(enclosed, wrappers_left - 1)
        return original._replace(notes=original.notes | notes, header=stored)
    used = _used_fields(fields)
    head = b"\n".join([_LINE_STARTS[name] + value for name, value in used])
    return Canonical(head, body, notes, stored, used)


def _used_fields(fields: header.Fields) -> header.Fields:
    used, received = [], []
    for field in fields:
        name, value = field
        if name == "received":
            received.append(value)
        elif name == "subject":
            # A filter adds the field to hold its tag, so an empty one counts as none.
            if subject := traces.untagged(value):
                used.append((name, subject))
        elif name in _USED_FIELDS:
            used.append((name, _on_one_line(value)) if _LINE_FEED in value else field)
    if not used and "subject" in dict(fields):
        used.append(("subject", b""))  # still a mail, and not plain text
    return [("received", _on_one_line(hop)) for hop in traces.origin(received)] + used


def _on_one_line(value: bytes) -> bytes:
    return b" ".join(value.split())


def _unquoted(lines: bytes) -> bytes:
    # mbox dialects disagree on how many ">" they add, so all of them go.
    if b">From " in lines:
        lines = re.sub(rb"\n>++From ", b"\nFrom ", b"\n" + lines, count=_MOST_QUOTED_LINES)
    return lines.rstrip().lstrip(b"\n")


def is_attachment(part_header: bytes) -> bool:
    return bool(re.search(rb"(?i)\ncontent-type:\s*+(?:%b)/" % b"|".join(MEDIA_TYPES), part_header))


def may_be_cut(part_header: bytes) -> bool:
    """False also for an attachment that is read whole, such as a page or a forwarded mail."""
    part = Part(header.split_fields(part_header.replace(b"\r", b"")), 0)
    return is_attachment(part_header) and (not part.is_read or part.media_type in CALENDAR_FILES)


def with_attachments_cut(body: bytes) -> bytes:
    """A mail is known by only the ends of a large attachment, so IMAP need not fetch the rest.

    No feature comes from the bytes between them. Every header and all the text stay.
    """
    if len(body) <= KNOWN_BY_BYTES:
        return body
    parts = []
    for part in body.split(b"\n--", 10_000):
        block, gap, content = part.partition(b"\n\n")
        is_large = len(content) > KNOWN_BY_BYTES + LAST_BYTES
        if is_large and may_be_cut(block) and b"\n--" not in content:
            part = block + gap + content[:KNOWN_BY_BYTES] + content[-LAST_BYTES:]
        parts.append(part)
    return b"\n--".join(parts)
