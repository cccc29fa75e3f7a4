"""Read a listed message, wherever it is stored. This runs in the worker processes."""

import codecs
import os
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, NamedTuple

from spamnb.errors import PastLimit, Unreadable
from spamnb.mail.canonical import Canonical, parse_mail
from spamnb.mail.compression import CHUNK, SIGNATURES, decompressed, whole
from spamnb.mailboxes.fingerprints import content_fingerprint
from spamnb.mailboxes.message import STDIN, Flags, Gone, Message

BOMB_BYTES = 64 * CHUNK
MOST_EXPANSION = 100
"""Mail compresses about tenfold at best, so a mailbox that expands more is a bomb."""

_LONGEST_READ = 8192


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
    if content_fingerprint(raw) != message.fingerprint:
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


class Stream:
    """A file's bytes in chunks, with any compression undone."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._ahead = file, file.read(CHUNK)
        self._taken = self._given = 0

    def read(self, size: int, /) -> bytes:
        """The file's own bytes, from its start. Only the decompressors call this."""
        size = min(size, _LONGEST_READ)  # one that read far ahead would make a bomb look modest
        data, self._ahead = self._ahead[:size], self._ahead[size:]
        data += self._file.read(size - len(data))
        self._taken += len(data)
        return data

    def chunks(self) -> Iterator[bytes]:
        """What an editor saved as UTF-16 or with bare CRs is recoded, so its lines can be found."""
        rest = self._decompressed()
        first = next(rest, b"")
        if first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            rest = map(str.encode, codecs.iterdecode(chain([first], rest), "utf-16", "replace"))
            first = next(rest, b"")
        if b"\n" not in first and b"\r" in first:
            return (chunk.replace(b"\r", b"\n") for chunk in chain([first], rest))
        return chain([first], rest)

    def defused(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        """Reading ahead finds a bomb before any of its many mails has been worked on."""
        while ahead := [*islice(chunks, BOMB_BYTES // CHUNK + 2)]:
            if self._given > max(BOMB_BYTES, MOST_EXPANSION * self._taken):
                raise PastLimit("it decompresses to over 100 times its size; decompress it first")
            yield from ahead

    def _decompressed(self) -> Iterator[bytes]:
        if self._ahead.startswith(SIGNATURES):
            for chunk in decompressed(self, self._ahead):
                self._given += len(chunk)
                yield chunk
        elif self._ahead:
            yield self._ahead
            while chunk := self._file.read(CHUNK):
                yield chunk
