"""Requests and replies, as SpamAssassin's spamd/PROTOCOL has them."""

import os
import re
import zlib
from collections.abc import Callable, Iterable
from typing import NamedTuple

from spamnb.mail import limits

COMMANDS = {
    "PING",
    "SKIP",
    "CHECK",
    "SYMBOLS",
    "REPORT",
    "REPORT_IFSPAM",
    "PROCESS",
    "HEADERS",
    "TELL",
}
LONGEST_HEAD = 16_384

_REQUEST_LINE = re.compile(r"([A-Z_]+) SPAMC/(\d{1,3})\.(\d{1,3})\s*")
_BLANK_LINE = re.compile(rb"\n\r?\n")

Receive = Callable[[], bytes]
"""Returns the client's next bytes, or none when it has sent all."""


class Refusal(Exception):
    """The reply is one status line, on which spamc passes the mail through unchanged."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status

    def reply(self) -> bytes:
        reason = str(self).encode("unicode_escape")[:200]
        return b"SPAMD/1.0 %d %b\r\n" % (self.status, reason)


class Request(NamedTuple):
    command: str
    version: tuple[int, int]
    headers: dict[str, str]
    mail: bytes


def read_request(receive: Receive) -> Request | None:
    """None where the client hung up without a word."""
    data = b""
    while b"\n" not in data and len(data) < LONGEST_HEAD and (chunk := receive()):
        data += chunk
    if not data:
        return None
    line = _REQUEST_LINE.fullmatch(data.partition(b"\n")[0].decode("latin-1"))
    if not line or line[1] not in COMMANDS:
        raise Refusal(os.EX_PROTOCOL, "EX_PROTOCOL bad request line")
    command, version = line[1], (int(line[2]), int(line[3]))
    has_mail = command not in ("PING", "SKIP")
    if not has_mail and (command == "SKIP" or version < (1, 5)):  # these send no blank line
        return Request(command, version, {}, b"")

    while not (blank := _BLANK_LINE.search(data, 0, LONGEST_HEAD)):
        if len(data) >= LONGEST_HEAD or not (chunk := receive()):
            raise Refusal(os.EX_PROTOCOL, "EX_PROTOCOL the headers do not end")
        data += chunk
    headers = {}
    for field in data[: blank.start()].decode(errors="replace").split("\n")[1:]:
        name, colon, value = field.partition(":")
        if not colon:
            raise Refusal(os.EX_PROTOCOL, "EX_PROTOCOL bad header line")
        headers[name.strip().lower()] = value.strip()
    mail = _read_mail(headers, data[blank.end() :], receive) if has_mail else b""
    return Request(command, version, headers, mail)


def _read_mail(headers: dict[str, str], start: bytes, receive: Receive) -> bytes:
    stated = headers.get("content-length")
    if stated is not None and not re.fullmatch(r"[0-9]{1,18}", stated):
        raise Refusal(os.EX_PROTOCOL, "EX_PROTOCOL bad Content-length")
    length = limits.MAIL_BYTES + 1 if stated is None else int(stated)
    if stated is not None and length > limits.MAIL_BYTES:
        raise _too_large()
    data = bytearray(start)
    while len(data) < length and (chunk := receive()):
        data += chunk
    if len(data) > limits.MAIL_BYTES:
        raise _too_large()
    # Answering for part of a mail would have spamc deliver just that part.
    if stated is not None and len(data) != length:
        raise Refusal(os.EX_PROTOCOL, "EX_PROTOCOL the mail does not match its Content-length")
    return _inflate(data, headers["compress"]) if "compress" in headers else bytes(data)


def _inflate(data: bytearray, method: str) -> bytes:
    inflater = zlib.decompressobj()
    try:
        mail = inflater.decompress(data, limits.MAIL_BYTES + 1)
    except zlib.error:
        mail = b""
    if len(mail) > limits.MAIL_BYTES:
        raise _too_large()
    if method.lower() != "zlib" or not inflater.eof:
        raise Refusal(os.EX_PROTOCOL, "EX_PROTOCOL the mail is not whole zlib data")
    return mail


def _too_large() -> Refusal:
    return Refusal(os.EX_DATAERR, f"EX_DATAERR {limits.too_large()}")


def reply(headers: Iterable[str], body: bytes = b"") -> bytes:
    return "\r\n".join(["SPAMD/1.1 0 EX_OK", *headers, "", ""]).encode() + body
