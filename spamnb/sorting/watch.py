"""Stay running, and sort an account whenever its inbox changes."""

import gc
import select
import socket
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NoReturn, Protocol, runtime_checkable

from spamnb.errors import SpamnbError, Unlisted
from spamnb.mailboxes.imap.errors import LoginRefused, Unreachable
from spamnb.mailboxes.protocol import Account, Folder, Role

RUN_SECONDS = 240
"""A run at least this often learns from the other folders. It also renews IDLE, which some
providers drop after five minutes, and finds a connection that has died."""
LOCAL_POLL_SECONDS = 2
SERVER_POLL_SECONDS = 30
FIRST_RETRY_SECONDS = 2
SHORTEST_SECONDS = 0.5
"""Between two looks, as a server may chatter all through IDLE."""


@runtime_checkable
class _OnServer(Protocol):
    def start_idle(self, folder: Folder) -> tuple[socket.socket | None, bool]: ...
    def stop_idle(self) -> None: ...


class _Watched:
    def __init__(self, account: Account, warn: Callable[[str], None]) -> None:
        self.account = account
        self.inboxes: list[Folder] = []
        self.tokens: list[str] | None = None
        self.next_run = self.next_look = 0.0
        self.failures = 0
        self.has_worked = self.has_warned = False
        self._warn = warn

    def look(self, run: Callable[[Account], bool]) -> None:
        """Run until the inbox stays as it is, since mail may come during a run."""
        if time.monotonic() >= self.next_run:
            self.inboxes = [f for f in self.account.folders() if f.role is Role.INBOX]
            self.tokens = None
        while (tokens := [self.account.token(inbox) for inbox in self.inboxes]) != self.tokens:
            gc.collect()  # closes the last run's model, which `main` leaves to a rare collection
            if not run(self.account):
                self.next_run = time.monotonic() + SERVER_POLL_SECONDS
                return
            self.tokens, self.next_run = tokens, time.monotonic() + RUN_SECONDS
            self.failures, self.has_worked, self.has_warned = 0, True, False

    def listen(self) -> socket.socket | None:
        idle, pause = None, LOCAL_POLL_SECONDS
        if isinstance(self.account, _OnServer):
            idle, has_news = self.account.start_idle(self.inboxes[0])
            pause = 0 if has_news else RUN_SECONDS if idle else SERVER_POLL_SECONDS
        self.next_look = min(self.next_run, time.monotonic() + pause)
        return idle

    @contextmanager
    def retrying(self) -> Iterator[None]:
        """A mistake in the setup ends the watch. Other trouble is told once, if it lasts."""
        try:
            yield
        except SpamnbError as error:
            may_pass = error.is_passing or isinstance(error, Unreachable | Unlisted)
            if isinstance(error, LoginRefused) or not (
                may_pass or self.has_worked or self.failures
            ):
                raise
            if not (error.is_passing or self.has_warned):
                self.has_warned = True
                self._warn(f"{str(error).partition('; run again')[0]}; still watching")
            pause = min(FIRST_RETRY_SECONDS * 2**self.failures, RUN_SECONDS)
            self.next_run = self.next_look = time.monotonic() + pause
            self.failures += 1


def watch(
    accounts: Sequence[Account], run: Callable[[Account], bool], warn: Callable[[str], None]
) -> NoReturn:
    """`run` sorts one account, or returns False if another process is doing so."""
    sockets: dict[_Watched, socket.socket | None] = {_Watched(a, warn): None for a in accounts}
    while True:
        time.sleep(SHORTEST_SECONDS)
        pause = max(0, min(watched.next_look for watched in sockets) - time.monotonic())
        woken, _, _ = select.select([idle for idle in sockets.values() if idle], [], [], pause)
        for watched, idle in sockets.items():
            if idle in woken or time.monotonic() >= watched.next_look:
                sockets[watched] = None
                with watched.retrying():
                    if idle and isinstance(watched.account, _OnServer):
                        watched.account.stop_idle()
                    watched.look(run)
                    sockets[watched] = watched.listen()
