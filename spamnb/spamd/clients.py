"""A worker's connections, and the limits that keep slow ones from crowding out the rest."""

import asyncio
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from spamnb.spamd.service import log

SILENT_SECONDS = 30
TRANSFER_SECONDS = 300
MOST_CLIENTS = 400
MOST_BYTES = 300_000_000
_PIECE_BYTES = 1 << 16


class Client:
    """One connection, which the task that makes this serves.

    `awaited` holds all that the worker waits for, to send a request or to take a reply.
    """

    def __init__(self, connection: socket.socket, awaited: list["Client"]) -> None:
        connection.setblocking(False)
        self._connection, self._awaited = connection, awaited
        self._loop, self._task = asyncio.get_running_loop(), asyncio.current_task()

    @contextmanager
    def in_transfer(self) -> Iterator[None]:
        if len(self._awaited) >= MOST_CLIENTS:
            self._awaited[0].drop(f"it was the oldest of {MOST_CLIENTS} slow clients")
        self._began = self._last_heard = time.monotonic()
        self._held_bytes = 0
        self._awaited.append(self)
        try:
            yield
        finally:
            with suppress(ValueError):  # it was dropped
                self._awaited.remove(self)

    async def receive(self) -> bytes:
        piece = await self._loop.sock_recv(self._connection, _PIECE_BYTES)
        self._last_heard = time.monotonic()
        await self._hold(len(piece))
        if len(piece) == _PIECE_BYTES:
            await asyncio.sleep(0)  # a client that always has more must let the others in
        return piece

    async def send(self, reply: bytes) -> None:
        await self._hold(len(reply))
        for start in range(0, len(reply), _PIECE_BYTES):
            await self._loop.sock_sendall(self._connection, reply[start : start + _PIECE_BYTES])
            self._last_heard = time.monotonic()

    async def discard_rest(self) -> None:
        """Closing with bytes unread would reset the connection, and lose the reply."""
        with suppress(OSError):  # TimeoutError is one
            self._connection.shutdown(socket.SHUT_WR)
            async with asyncio.timeout(1):
                while await self._loop.sock_recv(self._connection, _PIECE_BYTES):
                    await asyncio.sleep(0)

    def drop_if_overdue(self) -> None:
        if time.monotonic() - self._last_heard > SILENT_SECONDS:
            self.drop(f"the client was silent for {SILENT_SECONDS} s")
        elif time.monotonic() - self._began > TRANSFER_SECONDS:
            self.drop(f"the client took over {TRANSFER_SECONDS} s")

    def drop(self, reason: str) -> None:
        log(f"dropped a mail ({self._held_bytes:,} bytes held): {reason}")
        self._awaited.remove(self)
        if self._task:
            self._task.cancel()

    async def _hold(self, size: int) -> None:
        self._held_bytes += size
        if sum([client._held_bytes for client in self._awaited]) > MOST_BYTES:
            largest = max(self._awaited, key=lambda client: client._held_bytes)
            largest.drop(f"it was the largest of {MOST_BYTES // 10**6} MB in transfer")
            await asyncio.sleep(0)  # if that was this client, its task ends here
