"""The flags and labels that some mail programs keep inside a mail's file."""

import re

from spamnb.mail.decoding import header_text
from spamnb.mail.header import header_end
from spamnb.mailboxes.message import Flags
from spamnb.mailboxes.names import use_of_name

StatusFields = dict[str, bytes]

_FIELD = re.compile(
    rb"\n(status|x-(?:status|imap|keywords|gmail-labels|mozilla-(?:status|keys)))"
    rb"[ \t]*:(.*(?:\n[ \t].*)*)",
    re.I,
)
_LONGEST_HEADER = 65_536

_MOZILLA_READ, _MOZILLA_MARKED, _MOZILLA_EXPUNGED = 0x1, 0x4, 0x8
_MOZILLA_ANSWERED, _MOZILLA_FORWARDED = 0x2, 0x1000
_APPLE_READ, _APPLE_DELETED, _APPLE_FLAGGED, _APPLE_DRAFT = 1 << 0, 1 << 1, 1 << 4, 1 << 6
_APPLE_ANSWERED, _APPLE_FORWARDED = 1 << 2, 1 << 8
_APPLE_JUNK, _APPLE_NOT_JUNK = 1 << 24, 1 << 25


def status_fields(raw: bytes) -> StatusFields:
    start = raw[:_LONGEST_HEADER]
    fields = _FIELD.findall(b"\n" + start[: header_end(start)])
    return {name.decode().lower(): value.strip() for name, value in reversed(fields)}


def is_leftover(fields: StatusFields) -> bool:
    """A mail that Thunderbird has moved away, or the entry where an IMAP server keeps its data."""
    return "x-imap" in fields or bool(_mozilla_bits(fields) & _MOZILLA_EXPUNGED)


def mbox_flags(fields: StatusFields) -> Flags:
    if labels := gmail_labels(fields):
        states = {use_of_name(label, "state") for label in labels}
        flags = Flags(seen="unread" not in states, flagged="starred" in states)
        return with_keywords(flags, [name[5:] for name in labels if name.startswith("IMAP_")])
    mozilla = _mozilla_bits(fields)
    letters = fields.get("x-status", b"")
    words = fields.get("x-keywords", b"") + b" " + fields.get("x-mozilla-keys", b"")
    flags = Flags(
        seen=b"R" in fields.get("status", b"") or bool(mozilla & _MOZILLA_READ),
        answered=b"A" in letters or bool(mozilla & _MOZILLA_ANSWERED),
        flagged=b"F" in letters or bool(mozilla & _MOZILLA_MARKED),
        deleted=b"D" in letters or bool(mozilla & _MOZILLA_EXPUNGED),
        draft=b"T" in letters,
        forwarded=bool(mozilla & _MOZILLA_FORWARDED),
    )
    return with_keywords(flags, words.decode("latin-1").replace(",", " ").split())


def emlx_flags(property_list: bytes) -> Flags:
    number = re.search(rb"<key>flags</key>\s*<integer>(\d{1,20})", property_list)
    bits = int(number[1]) if number else _APPLE_READ
    return Flags(
        seen=bool(bits & _APPLE_READ),
        answered=bool(bits & _APPLE_ANSWERED),
        flagged=bool(bits & _APPLE_FLAGGED),
        deleted=bool(bits & _APPLE_DELETED),
        draft=bool(bits & _APPLE_DRAFT),
        junk=bool(bits & _APPLE_JUNK),
        not_junk=bool(bits & _APPLE_NOT_JUNK),
        forwarded=bool(bits & _APPLE_FORWARDED),
    )


def with_keywords(flags: Flags, keywords: list[str]) -> Flags:
    """Add what IMAP keywords say. Mail programs spell them with and without the $."""
    if not keywords:
        return flags
    words = {keyword.lower().removeprefix("$") for keyword in keywords}
    return flags._replace(
        forwarded=flags.forwarded or "forwarded" in words,
        junk="junk" in words,
        not_junk="notjunk" in words or "nonjunk" in words,
    )


def gmail_labels(fields: StatusFields) -> tuple[str, ...]:
    if "x-gmail-labels" not in fields:
        return ()
    text = " ".join(header_text(fields["x-gmail-labels"]).split())
    labels = re.findall(r'"[^"]*"|[^,]+', text)  # a label with a comma in it is quoted
    return tuple(label for quoted in labels if (label := quoted.strip(' "')))


def _mozilla_bits(fields: StatusFields) -> int:
    try:
        return int(fields.get("x-mozilla-status", b"0")[:8], 16)
    except ValueError:
        return 0
