"""Keep one worker running for each core, until a signal says to stop."""

import asyncio
import gc
import os
import selectors
import signal
import socket
import time

from spamnb.spamd.log import log
from spamnb.spamd.service import Service
from spamnb.spamd.worker import Worker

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

    async def work(selector: selectors.DefaultSelector) -> None:
        await Worker(listener, service).run(stop_reader, selector)

    def start_worker() -> int:
        if worker := os.fork():
            return worker
        try:
            os.close(stop_writer)
            selector = selectors.DefaultSelector()
            asyncio.SelectorEventLoop(selector).run_until_complete(work(selector))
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
