"""One process of the server. An event loop serves all its clients, and waits for none of them."""

import asyncio
import os
import select
import selectors
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn
from weakref import WeakValueDictionary

from spamnb.mail.compression import SIGNATURES
from spamnb.spamd.protocol import Refusal, Request, read_request
from spamnb.spamd.service import Service, log

GRACE_SECONDS = 5
"""After SIGTERM, how long a client may take to finish sending."""
QUICK_MAIL_BYTES = 256_000
"""A larger mail is scored in a child process."""
MOST_CHILDREN = 4
"""For large mails, and as many again for TELLs."""
# These keep slow clients from crowding out the rest.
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


class Worker:
    def __init__(self, listener: socket.socket, service: Service) -> None:
        self._listener, self._service = listener, service
        self._awaited: list[Client] = []  # oldest first
        self._tasks: dict[socket.socket, asyncio.Task[None]] = {}
        self._scoring = asyncio.Semaphore(MOST_CHILDREN)
        self._telling = asyncio.Semaphore(MOST_CHILDREN)
        self._model_locks = WeakValueDictionary[str | None, asyncio.Lock]()

    async def run(self, stop: int, selector: selectors.DefaultSelector | None = None) -> None:
        """Serve until the pipe `stop` ends, as it also does when the parent is killed.

        `selector` is the running loop's, where other workers share the listener.
        """
        self._loop, stopped = asyncio.get_running_loop(), asyncio.Event()
        self._loop.add_reader(stop, stopped.set)
        self._loop.add_reader(self._listener, self._accept)
        if selector and hasattr(select, "EPOLLEXCLUSIVE"):  # some builds for Linux lack it too
            # A new client is to wake one idle worker, and not all. Its caches then stay warm.
            with select.epoll.fromfd(os.dup(selector.fileno())) as epoll:
                epoll.unregister(self._listener)
                epoll.register(self._listener, select.EPOLLIN | select.EPOLLEXCLUSIVE)
        while not stopped.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(stopped.wait(), 1)
            for client in [*self._awaited]:
                client.drop_if_overdue()
        self._loop.remove_reader(stop)
        await self._finish()

    async def _finish(self) -> None:
        deadline = time.monotonic() + GRACE_SECONDS
        while time.monotonic() < deadline and self._accept():  # those who had connected already
            await asyncio.sleep(0)
        self._loop.remove_reader(self._listener)
        self._listener.close()
        while self._tasks:
            await asyncio.wait(self._tasks.values(), timeout=GRACE_SECONDS)
            for client in [*self._awaited]:
                client.drop("the server is stopping")

    def _accept(self) -> bool:
        try:
            connection, _ = self._listener.accept()
        except BlockingIOError:
            return False  # another worker was quicker
        except OSError as error:
            log(f"cannot accept a client: {error.strerror}")
            time.sleep(0.1)
            return False
        self._tasks[connection] = self._loop.create_task(self._serve(connection))
        return True

    async def _serve(self, connection: socket.socket) -> None:
        try:
            await self._converse(Client(connection, self._awaited))
        except OSError as error:
            log(f"dropped a mail: {error.strerror or error}")
        finally:
            del self._tasks[connection]
            connection.close()

    async def _converse(self, client: Client) -> None:
        with client.in_transfer():
            try:
                request = await read_request(client.receive)
            except Refusal as refusal:
                log(f"refused a request: {refusal}")
                await client.send(refusal.reply())
                await client.discard_rest()
                return
        if request:
            reply = await self._answer(request)
            del request  # a slow reader should not keep its mail in memory twice
            with client.in_transfer():
                await client.send(reply)

    async def _answer(self, request: Request) -> bytes:
        if request.command == "TELL":
            # The TELLs to one model queue here, where they take no other model's turn.
            model = self._service.models.path_for(request.user)
            async with self._model_locks.setdefault(model, asyncio.Lock()), self._telling:
                return await self._answer_in_child(request)
        may_grow = "compress" in request.headers or request.body.startswith(SIGNATURES)
        if may_grow or len(request.body) > QUICK_MAIL_BYTES:
            async with self._scoring:
                return await self._answer_in_child(request)
        return self._service.answer(request)

    async def _answer_in_child(self, request: Request) -> bytes:
        """A forked process holds up no client, and its memory is given back."""
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                if (child := os.fork()) == 0:
                    ours.close()
                    self._answer_and_exit(request, theirs)
            ours.setblocking(False)
            pieces = []
            while piece := await self._loop.sock_recv(ours, 1 << 18):
                pieces.append(piece)
        _, status = os.waitpid(child, 0)
        if status:
            raise ChildProcessError(f"its process ended with {os.waitstatus_to_exitcode(status)}")
        return b"".join(pieces)

    def _answer_and_exit(self, request: Request, parent: socket.socket) -> NoReturn:
        status = 1
        try:
            for connection in [self._listener, *self._tasks]:
                connection.close()  # or its client would see no end of its reply
            parent.sendall(self._service.answer(request))
            status = 0
        finally:
            os._exit(status)  # the parent's clean-up is not this process's to do
