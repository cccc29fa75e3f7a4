"""Listen, and keep one worker running for each core until a signal says to stop."""

import asyncio
import gc
import os
import selectors
import signal
import socket
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from spamnb.errors import SpamnbError
from spamnb.spamd.service import Service, log
from spamnb.spamd.worker import Worker

_BACKLOG = 4096
_STOP_SIGNALS = {signal.SIGTERM, signal.SIGINT}
# SIGHUP asks a daemon to reload. That needs nothing, as models are reopened when they change.
_SIGNALS = {*_STOP_SIGNALS, signal.SIGHUP, signal.SIGCHLD}


def serve(listener: socket.socket, service: Service, jobs: int) -> None:
    listener.setblocking(False)
    # Blocked signals reach only the sigwait below. The workers stop when this pipe is closed.
    stop_reader, stop_writer = os.pipe()
    signal.signal(signal.SIGCHLD, lambda *_: None)  # some systems discard it otherwise
    signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS)
    gc.freeze()  # a collection in a worker would copy the pages that it shares with this process

    def start_worker() -> int:
        if worker := os.fork():
            return worker
        try:
            os.close(stop_writer)
            selector = selectors.DefaultSelector()
            asyncio.SelectorEventLoop(selector).run_until_complete(
                Worker(listener, service).run(stop_reader, selector)
            )
        except BaseException as error:
            log(f"a worker failed: {error!r}")
        finally:
            os._exit(0)  # the parent's clean-up is not this process's to do

    workers = {start_worker() for _ in range(jobs)}
    while signal.sigwait(_SIGNALS) not in _STOP_SIGNALS:
        for ended in [worker for worker in workers if os.waitpid(worker, os.WNOHANG)[0]]:
            log("a worker ended, and dropped any mail that it held; starting another")
            time.sleep(0.2)
            workers.remove(ended)
            workers.add(start_worker())
    os.close(stop_writer)
    listener.close()
    for worker in workers:
        os.waitpid(worker, 0)


@contextmanager
def unix_listener(path: str, mode: int) -> Iterator[socket.socket]:
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            os.makedirs(os.path.dirname(os.path.abspath(path)), mode=0o700, exist_ok=True)
            _clear_stale(path)
            before = os.umask(~mode & 0o777)  # a chmod afterwards would leave a gap
            try:
                listener.bind(path)
            finally:
                os.umask(before)
        except OSError as error:
            problem = f"cannot listen on {path}: {error.strerror or error}"
            raise SpamnbError(f"{problem}; choose another --socket") from None
        listener.listen(_BACKLOG)
        ours = os.lstat(path)
        try:
            yield listener
        finally:
            with suppress(FileNotFoundError):
                if os.path.samestat(ours, os.lstat(path)):
                    os.unlink(path)


def _clear_stale(path: str) -> None:
    if not os.path.lexists(path):
        return
    if not stat.S_ISSOCK(os.lstat(path).st_mode):
        raise SpamnbError(f"{path} exists and is no socket; choose another --socket")
    with socket.socket(socket.AF_UNIX) as probe:
        probe.settimeout(2)
        try:
            probe.connect(path)
        except ConnectionRefusedError:
            os.unlink(path)
            return
    raise SpamnbError(f"a server already listens on {path}; stop it, or choose another --socket")


def tcp_listener(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except OSError as error:
        raise SpamnbError(f"cannot listen on {host}:{port}: {error.strerror}") from None
