"""Stay running, and sort an account whenever its inbox changes."""

import gc
import select
import socket
import time
from collections.abc import Callable, Sequence
from typing import NoReturn

from spamnb.errors import SpamnbError, Unlisted
from spamnb.mailboxes.imap.account import ImapAccount
from spamnb.mailboxes.imap.errors import ImapError, LoginRefused
from spamnb.mailboxes.protocol import Account, Folder, Role

RUN_SECONDS = 240
"""A run at least this often learns from the other folders. It also renews IDLE, which some
providers drop after five minutes, and finds a connection that has died."""
LOCAL_POLL_SECONDS = 2
SERVER_POLL_SECONDS = 30
FIRST_RETRY_SECONDS = 2
SHORTEST_SECONDS = 0.5
"""Between two looks, as a server may chatter all through IDLE."""

Run = Callable[[Account], bool]


class _Watched:
    def __init__(
        self, account: Account, run: Run, warn: Callable[[str], None], has_worked_before: bool
    ) -> None:
        self._has_worked_before = has_worked_before
        self.idle: socket.socket | None = None
        self.next_look = self._next_run = 0.0
        self._account, self._run, self._warn = account, run, warn
        self._inboxes: list[Folder] = []
        self._tokens: list[str] | None = None
        self._failures = 0
        self._has_worked = self._has_warned = False

    def look(self) -> None:
        """A mistake in the setup ends the watch. Other trouble is told once, if it lasts."""
        idle, self.idle = self.idle, None
        try:
            if idle and isinstance(self._account, ImapAccount):
                self._account.stop_idle()
            self._sort()
            self._listen()
        except SpamnbError as error:
            may_pass = isinstance(error, ImapError | Unlisted) or self._has_worked
            if isinstance(error, LoginRefused) or not may_pass:
                raise
            is_passing = error.is_passing and (self._has_worked or self._has_worked_before)
            if not (is_passing or self._has_warned):
                self._warn(f"{str(error).partition('; run again')[0]}; still watching")
                self._has_warned = True
            pause = min(FIRST_RETRY_SECONDS * 2**self._failures, RUN_SECONDS)
            self._next_run = self.next_look = time.monotonic() + pause
            self._failures += 1

    def _sort(self) -> None:
        """Run until the inbox stays as it is, since mail may come during a run."""
        if time.monotonic() >= self._next_run:
            self._inboxes = [f for f in self._account.folders() if f.role is Role.INBOX]
            self._tokens = None
        while (
            tokens := [self._account.sync_token(inbox) for inbox in self._inboxes]
        ) != self._tokens:
            gc.collect()  # closes the last run's model, which `main` leaves to a rare collection
            if not self._run(self._account):
                self._next_run = time.monotonic() + SERVER_POLL_SECONDS
                return
            self._tokens, self._next_run = tokens, time.monotonic() + RUN_SECONDS
            self._failures, self._has_worked, self._has_warned = 0, True, False

    def _listen(self) -> None:
        pause = LOCAL_POLL_SECONDS
        if isinstance(self._account, ImapAccount):
            self.idle, has_news = self._account.start_idle()  # `sync_token` left the inbox open
            pause = 0 if has_news else RUN_SECONDS if self.idle else SERVER_POLL_SECONDS
        self.next_look = min(self._next_run, time.monotonic() + pause)


def watch(
    accounts: Sequence[Account],
    run: Run,
    warn: Callable[[str], None],
    has_worked: Callable[[Account], bool],
) -> NoReturn:
    """`run` sorts one account, or returns False if another process is doing so."""
    watched = [_Watched(account, run, warn, has_worked(account)) for account in accounts]
    while True:
        pause = max(0, min(one.next_look for one in watched) - time.monotonic())
        woken, _, _ = select.select([one.idle for one in watched if one.idle], [], [], pause)
        for one in watched:
            if one.idle in woken or time.monotonic() >= one.next_look:
                one.look()
        time.sleep(SHORTEST_SECONDS)
