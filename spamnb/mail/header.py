"""Find a header block and split it into fields. But for `header_end`, lines end in LF here."""

import re
import time

from spamnb.mail import limits
from spamnb.mail.memo import remembered
from spamnb.units import DAY

Fields = list[tuple[str, bytes]]

# Possessive repeats keep matching linear. A repeated group is atomic, "(?>", because
# Python before 3.11.5 loses its place after "(?:...)*+".
VALUE = rb".*+(?>\n[ \t].*+)*+"
_FIELD_RUN = re.compile(rb"(?>(?!--)[!-9;-~]++[ \t]*+:%b\n?)*+" % VALUE)
_FIELD = re.compile(rb"\n([!-9;-~]++)[ \t]*+:[ \t]*+(%b)" % VALUE)
_ESSENTIAL_NAMES = (
    "from to subject date message-id content-type content-transfer-encoding content-disposition"
).split()
_MAIL_NAMES = frozenset(
    _ESSENTIAL_NAMES + "cc received return-path delivered-to reply-to sender mime-version".split()
)


def header_end(raw: bytes) -> int:
    """The offset just past the blank line that ends the header block, as delivery sees it."""
    if raw.startswith((b"\n", b"\r\n")):
        return raw.index(b"\n") + 1
    end = len(raw)
    for blank_line in (b"\n\n", b"\n\r\n"):
        start = raw.find(blank_line, 0, end)
        if start >= 0:
            end = start + len(blank_line)
    return end


def block_end(data: bytes, start: int) -> int:
    """Where the header block at `start` ends.

    A stray line among the fields, such as a second line that lost its indent, does not end the
    block. With no further field behind it, it is a body that lacks its blank line.
    """
    end = _run_end(data, start)
    if end in (start, len(data)) or data.startswith((b"\n", b"--"), end):
        return end
    gap = re.compile(rb"\n(?:\n|--)").search(data, end)
    names = "|".join(sorted(_MAIL_NAMES)).encode()
    up_to_last_field = re.compile(rb"(?is).*\n(?=(?:%b|x-[\w-]++)[ \t]*+:)" % names)
    strays = up_to_last_field.match(data, end, gap.start() if gap else len(data))
    return _run_end(data, strays.end()) if strays else end


def _run_end(data: bytes, start: int) -> int:
    run = _FIELD_RUN.match(data, start)
    return run.end() if run else start


def split_fields(block: bytes, limit: int = limits.HEADER_BYTES) -> Fields:
    """Each field's name, in lower case, and its value, with its line breaks, still encoded.

    Of a block longer than `limit`, the rest yields only the fields that reading depends on.
    """
    if len(block) > limit:
        fields = split_fields(block[:limit], limit)[:-1]  # the last one is cut short
        return fields + _essential_fields(block, skip={name for name, _ in fields})
    return [(_name(name), value) for name, value in _FIELD.findall(b"\n" + block)]


@remembered
def _name(written: bytes) -> str:
    return written.decode().lower()


def _essential_fields(block: bytes, skip: set[str]) -> Fields:
    lowered = b"\n" + block.lower()
    fields = []
    for name in _ESSENTIAL_NAMES:
        pattern = rb"\n%b[ \t]*+:(?>\n?[ \t]++)*+(%b)" % (name.encode(), VALUE)
        if name not in skip and (found := re.search(pattern, lowered)):
            value = block[found.start(1) - 1 : found.end(1) - 1]
            fields.append((name, limits.both_ends(value, limits.HEADER_BYTES)))
    return fields


def is_mail_header(fields: Fields) -> bool:
    """Tell a header block from prose that begins like one ("Note: buy milk")."""
    return any(name in _MAIL_NAMES or name.startswith("x-") for name, _ in fields)


def first(fields: Fields, name: str) -> bytes:
    for field_name, value in fields:
        if field_name == name:
            return value
    return b""


def arrival_time(fields: Fields) -> int | None:
    """The top Received field is our own server's, so it comes before the sender's Date."""
    from email.utils import mktime_tz, parsedate_tz  # slow, and a delivery does without it

    received = first(fields, "received").rpartition(b";")[2]
    for value in (received, first(fields, "date")):
        try:
            parsed = parsedate_tz(value[:100].decode("latin-1"))
            # Spam that is dated in the future would stay the newest mail for ever.
            if parsed and 0 < (seconds := mktime_tz(parsed)) < time.time() + DAY:
                return seconds
        except (ValueError, OverflowError, IndexError):
            continue
    return None
