"""One process of the server. Each client has a thread, so none can hold up another."""

import ctypes
import os
import select
import signal
import socket
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from spamnb.mail.limits import MAIL_BYTES
from spamnb.report.cells import printable
from spamnb.spamd.protocol import Refusal, read_request
from spamnb.spamd.service import Service

SILENT_SECONDS = 30
REQUEST_SECONDS = 300
GRACE_SECONDS = 5
"""After SIGTERM, how long a client may take to finish sending."""
MOST_CLIENTS = 400
MOST_BUFFERED = 3 * MAIL_BYTES
_M_ARENA_MAX = -8  # from glibc's malloc.h


def log(message: str) -> None:
    with suppress(OSError):
        print(f"spamnb: {printable(message)}", file=sys.stderr, flush=True)


class Worker:
    def __init__(self, listener: socket.socket, service: Service) -> None:
        self._listener, self._service = listener, service
        self._sending: dict[socket.socket, int] = {}
        """The clients whose request is not yet whole, oldest first, with the bytes so far."""
        self._telling = threading.Lock()
        self._threads = ThreadPoolExecutor(4 * MOST_CLIENTS)

    def run(self, stop: int) -> None:
        """Serve until the pipe `stop` ends, as it also does when the parent is killed."""
        # The parent hears the signals, and tells the workers through the pipe.
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, signal.SIG_IGN)
        # glibc would keep freed memory apart for each thread, which adds up to a gigabyte.
        with suppress(AttributeError):
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
        while stop not in select.select([self._listener.fileno(), stop], [], [])[0]:
            self._accept()
        deadline = time.monotonic() + GRACE_SECONDS
        while time.monotonic() < deadline and self._accept():  # those who had connected already
            pass
        self._listener.close()
        while self._sending and time.monotonic() < deadline:
            time.sleep(0.02)
        for client in [*self._sending]:
            self._drop(client)
        self._threads.shutdown()

    def _accept(self) -> bool:
        try:
            client, _ = self._listener.accept()
        except BlockingIOError:
            return False  # another worker was quicker
        except OSError as error:
            log(f"cannot accept a client: {error.strerror}")
            time.sleep(0.1)
            return False
        if len(waiting := [*self._sending]) >= MOST_CLIENTS:
            self._drop(waiting[0])
        self._sending[client] = 0
        try:
            self._threads.submit(self._serve, client)
        except RuntimeError:  # out of threads; spamc then passes the mail through
            self._drop(client)
            client.close()
        return True

    def _drop(self, client: socket.socket) -> None:
        if self._sending.pop(client, None) is not None:
            with suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)

    def _serve(self, client: socket.socket) -> None:
        with client, suppress(OSError):  # the client has gone, or is too slow
            client.settimeout(SILENT_SECONDS)
            try:
                client.sendall(self._answer(client))
            except Refusal as refusal:
                log(str(refusal.__cause__ or refusal))
                client.sendall(refusal.reply())
                # Closing with bytes unread would reset the connection, and lose the reply.
                client.shutdown(socket.SHUT_WR)
                client.settimeout(1)
                deadline = time.monotonic() + 1
                while time.monotonic() < deadline and client.recv(1 << 18):
                    pass

    def _answer(self, client: socket.socket) -> bytes:
        deadline = time.monotonic() + REQUEST_SECONDS

        def receive() -> bytes:
            chunk = client.recv(1 << 16)
            # A dropped client's end of data is not the end of its mail.
            if client not in self._sending or time.monotonic() > deadline:
                raise TimeoutError
            self._sending[client] = self._sending.get(client, 0) + len(chunk)
            if sum((held := self._sending.copy()).values()) > MOST_BUFFERED:
                self._drop(max(held, key=held.__getitem__))
            return chunk

        try:
            request = read_request(receive)
        finally:
            self._sending.pop(client, None)
        try:
            if request and request.command == "TELL":
                with self._telling:  # each holds a whole ledger in memory
                    return self._service.answer(request)
            return self._service.answer(request) if request else b""
        except Refusal:
            raise
        except Exception as error:
            raise Refusal(os.EX_SOFTWARE, f"EX_SOFTWARE {type(error).__name__}") from error
