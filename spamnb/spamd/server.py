"""Keep one worker running for each core, until a signal says to stop."""

import os
import signal
import socket
import time
from contextlib import suppress

from spamnb.spamd.service import Service
from spamnb.spamd.worker import Worker, log


def serve(listener: socket.socket, service: Service, workers: int) -> None:
    listener.setblocking(False)
    stop_heard, stop_told = os.pipe()
    signals = {signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGCHLD}
    signal.signal(signal.SIGCHLD, lambda *_: None)  # some systems discard it otherwise
    signal.pthread_sigmask(signal.SIG_BLOCK, signals)

    def start_worker() -> int:
        if child := os.fork():
            return child
        try:
            os.close(stop_told)
            Worker(listener, service).run(stop_heard)
        except BaseException as error:
            log(f"a worker failed: {error!r}")
        finally:
            os._exit(0)  # the parent's clean-up is not this process's to do

    children = {start_worker() for _ in range(workers)}
    # SIGHUP asks a daemon to reload, and models are reloaded as they change.
    while signal.sigwait(signals) in (signal.SIGCHLD, signal.SIGHUP):
        for child in [child for child in children if os.waitpid(child, os.WNOHANG)[0]]:
            log("a worker ended; starting another")
            time.sleep(0.2)
            children = children - {child} | {start_worker()}
    os.close(stop_told)
    listener.close()
    for child in children:
        with suppress(ChildProcessError):
            os.waitpid(child, 0)
