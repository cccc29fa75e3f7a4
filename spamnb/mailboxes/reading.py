"""Read a listed message, wherever it is stored. This runs in the worker processes."""

import os
import re
from typing import NamedTuple

from spamnb.errors import Unreadable
from spamnb.mail.canonical import Canonical
from spamnb.mail.compression import whole
from spamnb.mailboxes.message import STDIN, Flags, Gone, Message
from spamnb.mailboxes.parse import parse_mail
from spamnb.mailboxes.stamps import content_stamp
from spamnb.mailboxes.streams import Stream


class Fetched(NamedTuple):
    raw: bytes
    """The mail as it is stored, less any compression."""
    mail: Canonical
    flags: Flags
    text_path: str
    """The real path of a text without headers, else empty.

    Copies of a mail are one mail, but each file of bare text is an example of its own.
    """


def read(message: Message) -> Fetched:
    """Raises Unreadable for what is no mail, and its subclass Gone for what has left."""
    raw, flags = _stored_bytes(message), message.flags
    if raw[:1].isdigit():
        raw, flags = _without_emlx_wrapping(raw, message)
    mail = parse_mail(raw)
    if flags is None and mail.notes.keys() & {"status", "x-mozilla-status", "x-gmail-labels"}:
        from spamnb.mailboxes.flags import mbox_flags

        flags = mbox_flags(mail.notes)
    # Whoever saves a mail as a file has seen it. A Maildir would say so in the name.
    flags = flags or Flags(seen=not os.path.dirname(message.id).endswith("/cur"))
    if mail.head:
        return Fetched(raw, mail, flags, "")
    if not mail.body and not message.id.lower().endswith(".txt"):
        raise Unreadable("it is empty")
    if not message.may_be_text:
        raise Unreadable("it has no mail headers")
    return Fetched(raw, mail, flags, STDIN if message.id == STDIN else os.path.realpath(message.id))


def given_message(raw: bytes, name: str = STDIN) -> Message:
    """A message for a mail that is in no store."""
    return Message(name, STDIN, "", Flags(seen=True), 0, len(raw), raw)


def _stored_bytes(message: Message) -> bytes:
    if isinstance(message.content, Unreadable):
        raise message.content
    if message.content is not None:
        return message.content
    try:
        with open(message.id, "rb", buffering=0) as file:
            if message.offset is None:
                return whole(Stream(file).chunks())
            file.seek(message.offset)
            raw = file.read(message.size)
    except FileNotFoundError:
        raise Gone("it has been moved or deleted") from None
    except OSError as error:
        raise Unreadable(error.strerror) from None
    if content_stamp(raw) != message.stamp:
        raise Gone("its mbox has been rewritten")
    return raw


def _without_emlx_wrapping(raw: bytes, message: Message) -> tuple[bytes, Flags | None]:
    """Apple Mail puts a line with the length before the mail, and a property list behind it."""
    if length := re.match(rb"(\d{1,9}) *\r?\n", raw):
        end = length.end() + int(length[1])
        if message.id.endswith(".emlx") or raw[end : end + 20].lstrip().startswith(b"<?xml"):
            from spamnb.mailboxes.flags import emlx_flags

            return raw[length.end() : end], emlx_flags(raw[end:])
    return raw, message.flags
