"""One process of the server. An event loop serves all its clients, and waits for none of them."""

import asyncio
import os
import select
import selectors
import socket
import sys
import time
from typing import NoReturn
from weakref import WeakValueDictionary

from spamnb.mail.compression import SIGNATURES
from spamnb.spamd.clients import Client
from spamnb.spamd.protocol import Refusal, Request, read_request
from spamnb.spamd.service import Service, log

GRACE_SECONDS = 5
"""After SIGTERM, how long a client may take to finish sending."""
QUICK_MAIL_BYTES = 256_000
"""A larger mail is scored in a child process."""
MOST_CHILDREN = 4
"""For large mails, and as many again for TELLs."""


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
        if selector and sys.platform == "linux":
            # A new client is to wake one idle worker, and not all. Its caches then stay warm.
            with select.epoll.fromfd(os.dup(selector.fileno())) as epoll:
                epoll.unregister(self._listener)
                epoll.register(self._listener, select.EPOLLIN | select.EPOLLEXCLUSIVE)
        watchdog = asyncio.create_task(self._drop_overdue())
        await stopped.wait()
        self._loop.remove_reader(stop)
        await self._finish()
        watchdog.cancel()

    async def _drop_overdue(self) -> None:
        while True:
            await asyncio.sleep(1)
            for client in [*self._awaited]:
                client.drop_if_overdue()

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
