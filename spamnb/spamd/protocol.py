"""Requests and replies, as SpamAssassin's spamd/PROTOCOL has them.

CHECK SPAMC/1.5                  SPAMD/1.1 0 EX_OK
User: ann                        Content-length: 0
Content-length: 2345             Spam: True ; 8.2 / 5.0

(the mail)
"""

import os
import re
import zlib
from collections.abc import Awaitable, Callable, Iterable
from typing import NamedTuple

LONGEST_HEAD = 16_384
LARGEST_MAIL = 256 * 1024 * 1024
"""The most that spamc can be told to send."""

_REQUEST_LINE = re.compile(
    rb"(PING|SKIP|CHECK|SYMBOLS|REPORT|REPORT_IFSPAM|PROCESS|HEADERS|TELL)"
    rb" SPAMC/(\d{1,3})\.(\d{1,3})\s*"
)
_LINE_END = re.compile(rb"\n")
_BLANK_LINE = re.compile(rb"\n\r?\n")
_LENGTH = re.compile(r"[0-9]{1,18}")

Receive = Callable[[], Awaitable[bytes]]
"""Waits for the client's next bytes. They are empty once it has sent all."""


class Refusal(Exception):
    """The reply is one status line, on which spamc passes the mail through unchanged."""

    def __init__(self, status: str, reason: str) -> None:
        """`status` is a name from sysexits.h, such as EX_PROTOCOL."""
        super().__init__(f"{status} {reason}")
        self._code: int = getattr(os, status)

    def reply(self) -> bytes:
        return b"SPAMD/1.0 %d %b\r\n" % (self._code, str(self).encode("unicode_escape")[:200])


class Request(NamedTuple):
    command: str
    version: tuple[int, int]
    headers: dict[str, str]
    body: bytes

    @property
    def user(self) -> str:
        return self.headers.get("user", "")

    def mail(self) -> bytes:
        if "compress" not in self.headers:
            return self.body
        inflater = zlib.decompressobj()
        try:
            mail = inflater.decompress(self.body, LARGEST_MAIL + 1)
        except zlib.error:
            mail = b""
        _check_size(len(mail))
        if self.headers["compress"].lower() != "zlib" or not inflater.eof:
            raise Refusal("EX_PROTOCOL", "the mail is not whole zlib data")
        return mail


def reply(headers: Iterable[str], body: bytes = b"") -> bytes:
    return "\r\n".join(["SPAMD/1.1 0 EX_OK", *headers, "", ""]).encode() + body


async def read_request(receive: Receive) -> Request | None:
    """None where the client hung up without a word."""
    data = await _read_until(_LINE_END, b"", receive)
    if not data:
        return None
    line = _REQUEST_LINE.fullmatch(data.partition(b"\n")[0])
    if not line:
        raise Refusal("EX_PROTOCOL", "bad request line")
    command, version = line[1].decode(), (int(line[2]), int(line[3]))
    if command == "SKIP" or (command == "PING" and version < (1, 5)):  # these send no blank line
        return Request(command, version, {}, b"")

    data = await _read_until(_BLANK_LINE, data, receive)
    blank = _BLANK_LINE.search(data, 0, LONGEST_HEAD)
    if not blank:
        raise Refusal("EX_PROTOCOL", "the headers do not end")
    headers = _parse_headers(data[: blank.start()])
    if command == "PING":
        return Request(command, version, headers, b"")
    body = await _read_body(headers.get("content-length"), data[blank.end() :], receive)
    return Request(command, version, headers, body)


async def _read_until(end: re.Pattern[bytes], data: bytes, receive: Receive) -> bytes:
    while not end.search(data) and len(data) < LONGEST_HEAD and (chunk := await receive()):
        data += chunk
    return data


def _parse_headers(head: bytes) -> dict[str, str]:
    headers = {}
    for line in head.decode(errors="replace").split("\n")[1:]:
        name, colon, value = line.partition(":")
        if not colon:
            raise Refusal("EX_PROTOCOL", "bad header line")
        headers[name.strip().lower()] = value.strip()
    return headers


async def _read_body(stated: str | None, start: bytes, receive: Receive) -> bytes:
    """Without a length, the body ends when the client has sent all."""
    if stated is not None and not _LENGTH.fullmatch(stated):
        raise Refusal("EX_PROTOCOL", "bad Content-length")
    length = None if stated is None else int(stated)
    _check_size(length or 0)
    body = bytearray(start)
    while (length is None or len(body) < length) and (chunk := await receive()):
        body += chunk
        _check_size(len(body))
    # Answering for part of a mail would have spamc deliver just that part.
    if length is not None and len(body) != length:
        raise Refusal("EX_PROTOCOL", "the mail does not match its Content-length")
    return bytes(body)


def _check_size(size: int) -> None:
    if size > LARGEST_MAIL:
        raise Refusal("EX_DATAERR", f"the mail is larger than {LARGEST_MAIL >> 20} MiB")
