"""Find a header block and split it into fields. Lines end in LF here."""

import re

from spamnb.mail import limits

Fields = list[tuple[str, bytes]]

# Possessive repeats keep matching linear. A repeated group is atomic, "(?>", because
# Python before 3.11.5 loses its place after "(?:...)*+".
VALUE = rb".*+(?>\n[ \t].*+)*+"
_NAME = rb"(?!--)[!-9;-~]++"
_FIELD_RUN = re.compile(rb"(?>%b[ \t]*+:%b\n?)*+" % (_NAME, VALUE))
_FIELD = re.compile(rb"^(%b)[ \t]*+:[ \t]*+(%b)" % (_NAME, VALUE), re.M)
_MAIL_FIELD = re.compile(
    rb"^(?:from|to|cc|subject|date|received|message-id|return-path|delivered-to|reply-to|sender"
    rb"|mime-version|content-(?:type|transfer-encoding|disposition)|x-[\w-]++)[ \t]*+:",
    re.I | re.M,
)


def block_end(data: bytes, start: int, stop: int) -> int:
    """Where the header block at `start` ends.

    A stray line among the fields, such as a fold that lost its indent, does not end the
    block. With no further field behind it, it is a body that lacks its blank line.
    """
    stop = min(stop, start + limits.HEADER_BYTES + 1)
    end = _run_end(data, start, stop)
    if start < end < stop and data[end] != ord("\n"):
        for mark in (b"\n\n", b"\n--"):
            if (found := data.find(mark, end - 1, stop)) >= 0:
                stop = found + 1
        while later_field := _MAIL_FIELD.search(data, end, stop):
            end = _run_end(data, later_field.start(), stop)
    if end - start > limits.HEADER_BYTES:
        raise limits.header_too_long()
    return end


def _run_end(data: bytes, start: int, stop: int) -> int:
    run = _FIELD_RUN.match(data, start, stop)
    return run.end() if run else start


def is_mail_header(block: bytes) -> bool:
    """Tell a header block from prose that begins like one ("Note: buy milk")."""
    return _MAIL_FIELD.search(block) is not None


def split_fields(block: bytes) -> Fields:
    """Each field's name, in lower case, and its value, still encoded."""
    return [
        (name.lower().decode(), value[: limits.FIELD_BYTES])
        for name, value in _FIELD.findall(block)
    ]


def first(fields: Fields, name: str) -> bytes:
    for field_name, value in fields:
        if field_name == name:
            return value
    return b""
