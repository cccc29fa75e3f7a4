"""IMAPClient with deadlines. All use of its private members, and of imaplib's, is here."""

import imaplib
import re
import ssl
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from imapclient import IMAPClient
from imapclient.response_parser import parse_response

from spamnb.mailboxes.imap.login import Address

SILENT_SECONDS = 60
"""A command may take twice this, and longer while its answer flows, up to the longest."""
SLOWEST_BYTES_A_SECOND = 2_000
LONGEST_COMMAND_SECONDS = 900
_LONGEST_LINE = 1_000_000

Answers = dict[int, dict[bytes, Any]]
"""By UID, the items that FETCH gave."""


class Wire(imaplib.IMAP4):
    """A socket's own timeout is no deadline: each byte that the server drips renews it."""

    def __init__(self, to: Address, context: ssl.SSLContext, count: Callable[[int], None]) -> None:
        """`count` hears of all bytes that pass."""
        self._context, self._count = context if to.implicit_tls else None, count
        super().__init__(to.host, to.port, SILENT_SECONDS / 2)

    def open(self, host: str = "", port: int = 0, timeout: float | None = None) -> None:
        super().open(host, port, timeout)
        if self._context:
            self.sock = self._context.wrap_socket(self.sock, server_hostname=host)
        self._encoding = "latin-1"  # to give a folder's name back in the bytes that it came in
        self.unread, self._unread_from = bytearray(), self.sock
        self._asked_at, self._received = time.monotonic(), 0

    def send(self, data: Any) -> None:
        if self.sock is not self._unread_from:  # what came before STARTTLS may be anyone's
            self.unread, self._unread_from = bytearray(), self.sock
        self._asked_at, self._received = time.monotonic(), 0
        self._count(len(data))
        self.sock.settimeout(SILENT_SECONDS)
        super().send(data)

    def read(self, size: int) -> bytes:
        while len(self.unread) < size:
            self._receive()
        data = bytes(self.unread[:size])
        del self.unread[:size]
        return data

    def readline(self) -> bytes:
        while (end := self.unread.find(b"\n")) < 0:
            if len(self.unread) > _LONGEST_LINE:
                raise self.abort("endless line")
            self._receive()
        return self.read(end + 1)

    def _receive(self) -> None:
        allowed = 2 * SILENT_SECONDS + self._received / SLOWEST_BYTES_A_SECOND
        left = self._asked_at + min(allowed, LONGEST_COMMAND_SECONDS) - time.monotonic()
        if left <= 0:
            raise TimeoutError
        self.sock.settimeout(min(left, SILENT_SECONDS))
        if not (data := self.sock.recv(65_536)):
            raise ConnectionResetError
        self.unread += data
        self._received += len(data)
        self._count(len(data))


class Client(IMAPClient):  # type: ignore[misc]
    def __init__(self, wire: Wire) -> None:
        self._wire, self.is_idle = wire, False
        self.folder_flags: set[bytes] = set()
        """The flags and keywords that the open folder knows, in small letters."""
        super().__init__(wire.host, wire.port, ssl=False)  # the wire sees to that
        self._wire.debug = 0  # or else each line, the login's too, goes to `logging`
        self.folder_encode = False  # one badly encoded name would fail the whole LIST

    def _create_IMAP4(self) -> imaplib.IMAP4:
        return self._wire

    def limit(self) -> int:
        """The most mails that one command may be about (RFC 9738)."""
        stated = re.search(rb"MESSAGELIMIT=([1-9]\d*)", b" ".join(self.capabilities()))
        return int(stated[1]) if stated else 2**32

    def fetch_items(self, uids: Sequence[int], items: str, as_range: bool = False) -> Answers:
        """`fetch` takes no range, and mistakes the number of unasked news for a UID."""
        self._wire.response("FETCH")  # what an earlier, refused command left
        answers: Answers = {}
        for page in pages(uids, self.limit()):
            named = f"{page[0]}:{page[-1]}" if as_range else ",".join(map(str, page))
            status, lines = self._wire.uid("FETCH", named, items)
            if status != "OK":
                raise self.Error(lines[-1].decode("latin-1"))
            for pairs in parse_response(lines)[1::2]:
                answer = {name.upper(): value for name, value in zip(pairs[::2], pairs[1::2])}
                if b"UID" in answer:
                    answers.setdefault(answer[b"UID"], {}).update(answer)
        return answers

    def open_folder(self, folder: str, for_moving: bool) -> list[int]:
        """Its UIDVALIDITY, UIDNEXT, EXISTS and HIGHESTMODSEQ; 0 for any that is not told."""
        try:
            said = self.select_folder(folder, readonly=not for_moving)
        except self.ReadOnlyError:
            self._wire.response("READ-ONLY")  # or else imaplib refuses every further command
            raise self.Error("it is read-only") from None
        self.folder_flags = {flag.lower() for flag in said.get(b"FLAGS", ())}
        # Without the right to delete, a copy would be all that came of the move.
        may_delete = b"\\deleted" in map(bytes.lower, said.get(b"PERMANENTFLAGS", [b"\\Deleted"]))
        if for_moving and not may_delete and not self.has_capability("MOVE"):
            raise self.Error("it is read-only")
        # IMAPClient takes the first of each, which may be late news of the folder before.
        names = ("UIDVALIDITY", "UIDNEXT", "EXISTS", "HIGHESTMODSEQ")
        return [int(self._wire.response(name)[1][-1] or 0) for name in names]

    def begin_idle(self, mails: int) -> bool:
        """Whether the folder has changed since it had so many. `idle` fails on such news."""
        lines = self._exchange(b"wait IDLE\r\n", b"+") + self._wire.unread
        self.is_idle = True
        counts = [*self._wire.response("EXISTS")[1], *re.findall(rb"(\d+) EXISTS", lines)]
        return any(count and int(count) != mails for count in counts) or b" EXPUNGE" in lines

    def end_idle(self) -> None:
        self.is_idle = False
        self._exchange(b"DONE\r\n", b"wait OK")

    def _exchange(self, command: bytes, awaited: bytes) -> bytes:
        self._wire.send(command)
        lines = bytearray()
        while not (line := self._wire.readline()).startswith(awaited):
            if line.startswith((b"wait ", b"* BYE")):
                raise (self.AbortError if b"* BYE" in line else self.Error)(line.decode("latin-1"))
            lines += line
        return bytes(lines)


def pages(items: Sequence[Any], size: int) -> Iterator[Sequence[Any]]:
    return (items[start : start + size] for start in range(0, len(items), size))
