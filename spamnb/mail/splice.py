"""Splice verdict headers into a mail's own bytes. Parsing and writing back would alter it."""

import re
from collections.abc import Sequence


def with_headers(
    raw: bytes, headers: Sequence[tuple[str, str]], also_drop: Sequence[str] = ()
) -> bytes:
    """Put `headers` on top, behind any envelope line, and drop incoming ones of their names."""
    top, end = _envelope_end(raw), header_end(raw)
    # We end lines as the mail's first does. The envelope is the agent's, and counts only if alone.
    first_line_end = raw.find(b"\n", top) + 1 or top
    newline = "\r\n" if raw.endswith(b"\r\n", 0, first_line_end) else "\n"
    ours = "".join(f"{name}: {value}".rstrip() + newline for name, value in headers)
    kept = _without_fields(raw[top:end], [*dict(headers), *also_drop])
    return b"".join((raw[:top], ours.encode(), kept, memoryview(raw)[end:]))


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


def _envelope_end(raw: bytes) -> int:
    """The length of the "From " line that a delivery agent puts first, or 0."""
    end = raw.find(b"\n") + 1 if raw.startswith(b"From ") else 0
    is_from_field = raw[5:end].lstrip(b" \t").startswith(b":")
    return 0 if is_from_field else end


def _without_fields(head: bytes, names: Sequence[str]) -> bytes:
    lowered = head.lower()
    present = [name for name in names if name.lower().encode() in lowered]
    if not present:  # as in most mail, which then need not wait for a pattern to compile
        return head
    # "(?>" as Python before 3.11.5 loses its place after "(?:...)*+".
    whole_field = rb"(?im)^(?:%b)[ \t]*+:.*+(?>\n[ \t].*+)*+\n?" % "|".join(present).encode()
    return re.sub(whole_field, b"", head)
