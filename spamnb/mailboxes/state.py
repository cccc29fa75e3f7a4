"""The small files that the runs on one account share, whichever model they use."""

import fcntl
import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from spamnb.mailboxes.fingerprints import text_hash
from spamnb.units import DAY


class Notes:
    """Dated notes, a file for each. To lose one costs traffic or a repeated notice, and no more."""

    def __init__(self, about: str, is_dry_run: Callable[[], bool] = lambda: False) -> None:
        self._about, self._is_dry_run = about, is_dry_run

    def read(self, subject: str) -> tuple[float, Any]:
        """When it was written, and what it says. One damaged or from the future counts as none."""
        with suppress(OSError, ValueError):
            checksum, _, text = self._path(subject).read_text("ascii").partition("\n")
            written_at, value = json.loads(text)
            if checksum == text_hash(text) and written_at <= time.time():
                return written_at, value
        return 0, None

    def write(self, subject: str, value: Any) -> bool:
        """Whether it was kept. A home that cannot be written must not stop the run."""
        if self._is_dry_run():
            return False
        path, text = self._path(subject), json.dumps([time.time(), value], separators=(",", ":"))
        with suppress(OSError):
            path.parent.mkdir(0o700, parents=True, exist_ok=True)
            draft = path.with_suffix(".new")
            draft.write_text(f"{text_hash(text)}\n{text}")
            draft.replace(path)
            return True
        return False

    def remove(self, subject: str) -> None:
        if not self._is_dry_run():
            with suppress(OSError):
                self._path(subject).unlink()

    def _path(self, subject: str) -> Path:
        return _state_file(f"{self._about} {subject}", "note")


def is_notice_due(about: str, notice: str, at_once: bool = True) -> bool:
    """True once a week, as a cron line may run every five minutes."""
    told_at, _ = Notes(about).read(notice)
    if time.time() - told_at < 7 * DAY:
        return False
    Notes(about).write(notice, True)
    return at_once or bool(told_at)


@contextmanager
def account_lock(account_key: str, wait: bool) -> Iterator[bool]:
    """Yields whether we have it. The system frees it when the process ends, however it does."""
    path = _state_file(account_key, "lock")
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    with open(path, "a") as file:
        try:
            # Unlike flock's, this lock does not live on in a worker process.
            fcntl.lockf(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
            is_ours = True
        except (BlockingIOError, PermissionError):
            is_ours = False
        yield is_ours


def _state_file(about: str, kind: str) -> Path:
    # Not under $XDG_STATE_HOME: a shell and cron must agree on it.
    return Path(os.path.expanduser(f"~/.local/state/spamnb/{text_hash(about)}.{kind}"))
