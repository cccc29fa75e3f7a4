"""One part of a MIME body: what its header says of it, where it lies, and what it shows."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from spamnb.mail import header, limits
from spamnb.mail.decoding import header_text, parameters

ENCLOSED_MAIL = ("message/rfc822", "message/global", "message/news")
SIGNED = ("application/pkcs7-mime", "application/x-pkcs7-mime")
CALENDAR = "text/calendar"
CALENDAR_FILES = ("application/ics", "application/calendar", "application/x-ical")

_READ_TYPES = ("text/", "message/", "multipart/", *SIGNED)
_TYPE_BY_SUFFIX = {
    "eml": "message/rfc822",
    "mht": "message/rfc822",
    "htm": "text/html",
    "html": "text/html",
    "shtml": "text/html",
    "xhtml": "text/html",
    "ics": CALENDAR,
    "txt": "text/plain",
    "p7m": "application/pkcs7-mime",
}
_MEDIA_TYPE = re.compile(rb"[\w.+-]{1,40}/[\w.+-]{1,80}")


class Content(NamedTuple):
    """What a part shows its reader."""

    text: str
    hidden_text: str = ""
    links: Sequence[str] = ()
    is_page: bool = False
    """Whether it is HTML that shows something, if only a picture."""
    is_invitation: bool = False
    """Whether it holds an event, which a mail program shows beside any other part."""


class Part:
    media_type: str

    def __init__(self, fields: header.Fields, start: int, parent: "Part | None" = None) -> None:
        values = dict(reversed(fields))
        is_in_digest = parent is not None and parent.media_type == "multipart/digest"
        self.media_type, self.options, self.encoding, self.file_name, self.description = _declared(
            values.get("content-type", b"")[: limits.FIELD_BYTES],
            values.get("content-disposition", b"")[: limits.FIELD_BYTES],
            values.get("content-transfer-encoding", b"")[: limits.FIELD_BYTES],
            default_type="message/rfc822" if is_in_digest else "text/plain",
        )
        self.subject = values.get("subject", b"")
        self.parent = parent
        self.has_parts = False
        self.start = self.stop = start
        """Of a multipart, this is what stands before its first part."""

    @property
    def read_as(self) -> str:
        """Its media type. A file of no stated type opens by its name."""
        if self.media_type in (*CALENDAR_FILES, "text/x-vcalendar"):
            return CALENDAR
        if self.media_type != "application/octet-stream":
            return self.media_type
        return _TYPE_BY_SUFFIX.get(self.file_name.rpartition(".")[2].lower(), self.media_type)

    @property
    def is_read(self) -> bool:
        return self.read_as.startswith(_READ_TYPES)

    @property
    def is_multipart(self) -> bool:
        return self.media_type.startswith("multipart/")

    @property
    def is_encoded(self) -> bool:
        return b"base64" in self.encoding or b"quoted" in self.encoding


@lru_cache(maxsize=500)
def _declared(
    content_type: bytes, disposition: bytes, encoding: bytes, default_type: str
) -> tuple[str, dict[bytes, bytes], bytes, str, str]:
    """The media type, its parameters, the encoding, the file's name, and a summary of these."""
    found = _MEDIA_TYPE.search(content_type.partition(b";")[0])
    media_type = found[0].decode().lower() if found else default_type
    options = parameters(content_type + b";" + disposition)
    encoding = encoding.strip().lower()
    file_name = header_text(options.get(b"filename") or options.get(b"name", b""))
    details = options.get(b"charset", b"")[:20].lower() + b" " + encoding[:20]
    description = " ".join([media_type, *details.decode("latin-1").split()])
    return media_type, options, encoding, file_name, description


def part_at(data: bytes, start: int, parent: Part | None) -> Part:
    """The part whose header block begins at `start`."""
    if data.startswith((b"From ", b">From "), start):
        next_line = data.find(b"\n", start) + 1
        if next_line and header.block_end(data, next_line) > next_line:
            start = next_line
    end = header.block_end(data, start)
    fields = header.split_fields(data[start:end], limits.PART_HEADER_BYTES)
    if data.startswith(b"\n", end):
        return Part(fields, end + 1, parent)
    return Part(fields, end, parent) if header.is_mail_header(fields) else Part([], start, parent)
