"""A Maildir for the replays, on a simulated clock."""

import os
from collections.abc import Sequence
from contextlib import redirect_stdout
from email.utils import formatdate
from io import StringIO
from pathlib import Path
from unittest import mock

from benchmarks.corpora import Item, of_class
from spamnb.cli.main import cli

JUNK = ".Junk"


class Maildir:
    def __init__(self, home: Path) -> None:
        self.root, self.model = home / "Maildir", home / "model.joblib"
        for folder in ("", JUNK, ".Archive", ".Trash"):
            for part in ("cur", "new", "tmp"):
                (self.root / folder / part).mkdir(parents=True)

    def deliver(self, raw: bytes, when: int, folder: str = "") -> Path:
        path = self.root / folder / "new" / f"{when}.host"
        path.write_bytes(raw)
        os.utime(path, (when, when))
        return path

    def mark_read(self, path: Path, folder: str = "") -> Path:
        """And move it to `folder`."""
        return path.rename(self.root / folder / "cur" / f"{path.name.partition(':')[0]}:2,S")

    def file_past(self, past: Sequence[Item], now: int) -> None:
        """Spam goes into the junk folder and good mail into the archive, two mails an hour."""
        for number, item in enumerate(past):
            when = now - 1800 * (len(past) - number)
            path = self.deliver(received(item, when), when)
            self.mark_read(path, JUNK if item.label == "spam" else ".Archive")

    def in_junk(self, delivered: Path) -> Path | None:
        """Where a mail lies if `sort` has moved it."""
        path = self.root / JUNK / "new" / delivered.name
        return path if path.exists() else None

    def run(self, command: str, now: int) -> None:
        with mock.patch("time.time", lambda: now), redirect_stdout(StringIO()):
            cli.main([command, str(self.root), "--model", str(self.model)], standalone_mode=False)


def dealt_evenly(mails: Sequence[Item]) -> list[Item]:
    """A corpus gathers its ham and its spam in different months, and a mailbox does not."""
    places = {}
    for label in ("ham", "spam"):
        items = of_class(mails, label)
        places |= {item: (rank + 0.5) / len(items) for rank, item in enumerate(items)}
    return sorted(mails, key=places.__getitem__)


def received(item: Item, when: int) -> bytes:
    raw = item.path.read_bytes()
    if raw.startswith(b"From "):
        raw = raw.partition(b"\n")[2]
    return f"Received: by mail.example.org; {formatdate(when)}\n".encode() + raw
