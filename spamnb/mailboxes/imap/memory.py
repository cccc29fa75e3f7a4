"""What is kept of an account between runs. To lose it costs traffic, and nothing else."""

import json
import os
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from spamnb.mailboxes.stamps import text_stamp
from spamnb.mailboxes.state import state_file, with_its_folder

DAY = 86_400
_NOTE_SECONDS = 90 * DAY


class Memory:
    """One small file of dated notes, and one file for the listing of each folder."""

    def __init__(self, account: str, is_dry_run: Callable[[], bool]) -> None:
        self._account, self._is_dry_run = account, is_dry_run
        self._unwritten: dict[str, Any] = {}

    def recall(self, subject: str) -> tuple[float, Any]:
        """When the note was made, and what it says. A note from the future counts as none."""
        noted_at, value = (self.read("notes") or {}).get(subject, (0, None))
        return (noted_at, value) if noted_at <= time.time() else (0, None)

    def note(self, subject: str, value: Any) -> bool:
        """None takes the note away. Returns whether later runs will know."""
        oldest = time.time() - _NOTE_SECONDS
        notes = (self.read("notes") or {}) | {subject: (time.time(), value)}
        kept = {
            key: note for key, note in notes.items() if note[0] > oldest and note[1] is not None
        }
        return self.write("notes", kept)

    def read(self, name: str) -> Any:
        """None if the file is missing or damaged."""
        if name in self._unwritten:
            return self._unwritten[name]
        with suppress(OSError, ValueError), open(self._path(name), encoding="ascii") as file:
            checksum, _, text = file.read().partition("\n")
            if checksum == text_stamp(text):
                return json.loads(text)
        return None

    def write(self, name: str, value: Any) -> bool:
        self._unwritten[name] = value
        if self._is_dry_run():
            return False
        text, draft = json.dumps(value, separators=(",", ":")), f"{self._path(name)}.new"
        with suppress(OSError):  # a home that cannot be written must not stop the run
            with open(with_its_folder(draft), "w") as file:
                file.write(f"{text_stamp(text)}\n{text}")
            os.replace(draft, self._path(name))
            del self._unwritten[name]
        return name not in self._unwritten

    def _path(self, name: str) -> str:
        return state_file(f"{self._account} {name}", "imap")
