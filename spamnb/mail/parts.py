"""Find the parts of a MIME body, in one pass and at any depth, and what each header says of one.

The standard library's parser is recursive, has no limits, and loses the text of the broken
mails in docs/mail.md. This one leaves each part's content where it lies.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from spamnb.mail import header, limits
from spamnb.mail.decoding import header_text, parameters, undo_transfer

ENCLOSED_MAIL = ("message/rfc822", "message/global", "message/news")
_SIGNED = ("application/pkcs7-mime", "application/x-pkcs7-mime")
CALENDAR = "text/calendar"
CALENDAR_FILES = ("application/ics", "application/calendar", "application/x-ical")

_READ_TYPES = ("text/", "message/", "multipart/", *_SIGNED)
_READ_AS = dict.fromkeys([*CALENDAR_FILES, "text/x-vcalendar"], CALENDAR)
_TYPE_BY_SUFFIX = {
    **dict.fromkeys(["eml", "mht"], "message/rfc822"),
    **dict.fromkeys(["htm", "html", "shtml", "xhtml"], "text/html"),
    "ics": CALENDAR,
    "txt": "text/plain",
    "p7m": "application/pkcs7-mime",
}
_MEDIA_TYPE = re.compile(rb"[\w.+-]{1,40}/[\w.+-]{1,80}")
_DASHED_LINE = rb"--(?<![^\n]--)(.{0,1000}+)"
_EMPTY_PARTS = rb"(.*+\n)(?>\n*+\1)*+"
_LAST_SMALL_PARTS = 10
_ANY_DELIMITER = rb"(?im)^--(\S.{0,200}?)[ \t]*+\ncontent-"
# A search for a boundary that is never used runs to the end of the mail.
_MOST_MISSING_BOUNDARIES = 10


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
    def __init__(self, fields: header.Fields, start: int, parent: "Part | None" = None) -> None:
        values = dict(reversed(fields))
        is_in_digest: bool = parent is not None and parent.read_as == "multipart/digest"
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
        self.read_as: str = _READ_AS.get(self.media_type, self.media_type)
        if self.media_type == "application/octet-stream":  # of no stated type, so opened by name
            suffix = self.file_name.rpartition(".")[2].lower()
            self.read_as = _TYPE_BY_SUFFIX.get(suffix, self.media_type)
        self.is_read = self.read_as.startswith(_READ_TYPES)
        self.is_multipart = self.media_type.startswith("multipart/")

    @property
    def is_encoded(self) -> bool:
        return b"base64" in self.encoding or b"quoted" in self.encoding

    def decoded(self, data: bytes, size: int) -> bytes:
        """Its content, from at most `size` bytes at both ends."""
        if self.media_type in CALENDAR_FILES:  # IMAP may not have fetched the rest
            self.stop = min(self.stop, self.start + limits.ATTACHMENT_BYTES)
        if self.stop - self.start <= size:
            return undo_transfer(data[self.start : self.stop], self.encoding)
        start = data[self.start : self.start + size // 2]
        end = data[self.stop - size // 2 : self.stop]
        if b"base64" in self.encoding:
            end = end.partition(b"\n")[2]
        return undo_transfer(start, self.encoding) + undo_transfer(end, self.encoding)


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


def _part_at(data: bytes, start: int, parent: Part | None) -> Part:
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


def part_within(part: Part, content: bytes) -> tuple[Part, bytes] | None:
    """The part that shows only once this one is decoded, if there is one, and its bytes."""
    media_type = part.read_as
    if media_type in _SIGNED:
        from spamnb.mail.smime import signed_content

        content = signed_content(content)
    elif part.is_multipart and part.is_encoded:  # forbidden, but sent
        boundary = part.options.get(b"boundary", b"")
        head = b'Content-Type: %b; boundary="%b"' % (media_type.encode(), boundary)
        content = head + b"\n\n" + content
    elif media_type not in ENCLOSED_MAIL:
        return None
    content = content.replace(b"\r", b"")
    return _part_at(content, 0, part), content


def find_parts(root: Part, data: bytes, most: int, enters_mails: bool = True) -> list[Part]:
    """The root and the parts within it, each before its own parts."""
    if root.is_multipart or root.media_type in ENCLOSED_MAIL:
        return _Scanner(data, most, enters_mails).scan(root)
    root.stop = len(data)
    return [root]


class _Scanner:
    def __init__(self, data: bytes, most: int, enters_mails: bool) -> None:
        self._data = data
        self._most = most
        self._enters_mails = enters_mails
        self._open: list[tuple[Part, bytes]] = []
        """The multiparts around the current position, outermost first, with their boundaries."""
        self._depths: dict[bytes, list[int]] = {}
        """Where in that list each boundary stands. An inner multipart may reuse one."""
        self._missing_boundaries = 0

    def scan(self, root: Part) -> list[Part]:
        parts = [root]
        while len(parts) < 2 * self._most:
            if not (part := self._part_after(parts[-1], skip_small=len(parts) >= self._most)):
                return parts
            parts.append(part)
        rest = Part([], parts[-1].start, root)
        rest.stop = len(self._data)
        return [*parts, rest]

    def _part_after(self, part: Part, skip_small: bool) -> Part | None:
        """Find where `part` stops, and the part that comes next."""
        data = self._data
        if self._enters_mails and part.media_type in ENCLOSED_MAIL and not part.is_encoded:
            part.has_parts = True
            return _part_at(data, part.start, part)
        if part.is_multipart and (boundary := self._boundary(part)):
            self._depths.setdefault(boundary, []).append(len(self._open))
            self._open.append((part, boundary))
        line = self._next_delimiter(part.start)
        part.stop = max(part.start, line.start() - 1) if line else len(data)
        while line:
            start = min(line.end() + 1, len(data))
            if (multipart := self._cross(line[1].rstrip())) is None:
                line = self._next_delimiter(start)
                continue
            if data.startswith((b"\n", b"--"), start):
                empty_parts = re.compile(_EMPTY_PARTS).match(data, line.start())
                start = empty_parts.end() if empty_parts else len(data)
            if skip_small:
                start = self._after_small_parts(start, delimiter=line[0])
            multipart.has_parts = True
            return _part_at(data, start, multipart)
        return None

    def _after_small_parts(self, start: int, delimiter: bytes) -> int:
        """In a flood of parts, only those of some size and the last few are worth reading."""
        size = len(self._data) // self._most
        line = b"\n%b\n" % delimiter
        while start + _LAST_SMALL_PARTS * size < len(self._data):
            if (last := self._data.rfind(line, start - 1, start + size)) < 0:
                break
            start = last + len(line)
        return start

    def _next_delimiter(self, start: int) -> re.Match[bytes] | None:
        depths = self._depths
        if depths:
            for line in re.compile(_DASHED_LINE).finditer(self._data, start):
                text = line[1].rstrip()
                if text in depths or (text[-2:] == b"--" and text[:-2] in depths):
                    return line
        return None

    def _cross(self, delimiter: bytes) -> Part | None:
        """Leave what the delimiter closes. Returns the multipart in which it begins a part."""
        is_last = delimiter not in self._depths
        depth = self._depths[delimiter[:-2] if is_last else delimiter][-1]
        while len(self._open) > (depth if is_last else depth + 1):
            _, boundary = self._open.pop()
            self._depths[boundary].pop()
            if not self._depths[boundary]:
                del self._depths[boundary]
        return None if is_last else self._open[depth][0]

    def _boundary(self, multipart: Part) -> bytes:
        """The boundary that it declares or, if that one is never used, the one that is."""
        data, start = self._data, multipart.start
        declared = multipart.options.get(b"boundary", b"").rstrip()
        if self._missing_boundaries >= _MOST_MISSING_BOUNDARIES:
            return declared
        if declared and data.find(b"--" + declared, start) >= 0:
            return declared
        self._missing_boundaries += 1
        used = re.compile(_ANY_DELIMITER).search(data, start, start + 10_000)
        return used[1] if used and used[1] not in self._depths else b""
