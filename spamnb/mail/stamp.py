"""Splice verdict headers into a mail's own bytes. Parsing and writing back would alter it."""

import re
from collections.abc import Sequence

from spamnb.mail.header import VALUE

_BLANK_LINE = re.compile(rb"\n\r?\n")
_ENVELOPE = re.compile(rb"From (?![ \t]*+:).*+\n")


def header_end(raw: bytes) -> int:
    """The offset just past the blank line that ends the header block, as delivery sees it."""
    if raw.startswith((b"\n", b"\r\n")):
        return raw.index(b"\n") + 1
    blank = _BLANK_LINE.search(raw)
    return blank.end() if blank else len(raw)


def stamp(raw: bytes, headers: Sequence[tuple[str, str]]) -> bytes:
    """Put `headers` on top, behind any envelope line, and drop incoming ones of their names."""
    envelope = _ENVELOPE.match(raw)
    top = envelope.end() if envelope else 0
    end = header_end(raw)
    # The envelope is the delivery agent's line, so the line after it shows the mail's ending.
    line_end = raw.find(b"\n", top)
    line_end = line_end if line_end >= 0 else top - 1
    newline = "\r\n" if line_end > 0 and raw[line_end - 1] == ord("\r") else "\n"
    ours = "".join(f"{name}: {value}".rstrip() + newline for name, value in headers)
    names = "|".join(name for name, _ in headers).encode()
    incoming = re.compile(rb"^(?:%b)[ \t]*+:%b\n?" % (names, VALUE), re.I | re.M)
    kept = incoming.sub(b"", raw[top:end])
    return b"".join((raw[:top], ours.encode(), kept, memoryview(raw)[end:]))
