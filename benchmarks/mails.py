"""Mail as Python's own library reads it, so that no input depends on the filter under test."""

import email
import html
import re
from email.message import Message
from email.parser import BytesHeaderParser
from email.utils import mktime_tz, parseaddr, parsedate_tz
from pathlib import Path
from typing import NamedTuple

MARKUP = r"(?is:<(?:style|script)\b.*?</(?:style|script)>|<[^<>]*>)"


class Text(NamedTuple):
    subtype: str
    """`plain` or `html`."""
    content: str


def headers(raw: bytes) -> Message:
    return BytesHeaderParser().parsebytes(raw.partition(b"\n\n")[0])


def from_address(raw: bytes) -> str:
    return parseaddr(str(headers(raw)["From"]))[1].lower()


def arrival(path: Path) -> float:
    """The time of the top Received header, else of the Date, else of the file."""
    fields = headers(path.read_bytes())
    for value in (str(fields.get("Received", "")).rpartition(";")[2], str(fields.get("Date", ""))):
        try:
            if parsed := parsedate_tz(value):
                return mktime_tz(parsed)
        except (ValueError, OverflowError):
            continue
    return path.stat().st_mtime


def shown_text(raw: bytes) -> Text:
    """The part that a mail client shows: HTML if there is some, else plain text."""
    parts = [*email.message_from_bytes(raw).walk()]
    for subtype in ("html", "plain"):
        for part in parts:
            if part.get_content_type() == f"text/{subtype}":
                content = part.get_payload(decode=True)
                assert isinstance(content, bytes)
                try:
                    text = content.decode(part.get_content_charset("latin-1"), "replace")
                except LookupError:
                    text = content.decode("latin-1")
                return Text(subtype, text)
    return Text("plain", "")


def shown_words(raw: bytes) -> list[str]:
    subtype, content = shown_text(raw)
    if subtype == "html":
        content = html.unescape(re.sub(MARKUP, " ", content))
    return [word for word in content.split() if word.isalpha()]
