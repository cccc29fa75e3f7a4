"""A Maildir with a user at it, and `sort` run in this process at any time."""

import os
import time
from itertools import count
from unittest import mock

from helpers import about, write

from spamnb.cli.main import cli

DAY = 86_400
_numbers = count()


class Maildir:
    def __init__(self, root):
        self.root = root
        self.folder("")

    def __str__(self):
        return str(self.root)

    def folder(self, name):
        for part in ("cur", "new", "tmp"):
            (self.root / name / part).mkdir(parents=True, exist_ok=True)
        return self.root / name

    def add(self, raw, folder="", flags=None, days_old=0):
        """Without `flags`, it lies in new/."""
        name = f"new/{next(_numbers)}" if flags is None else f"cur/{next(_numbers)}:2,{flags}"
        path = write(self.folder(folder) / name, raw)
        os.utime(path, (time.time() - days_old * DAY,) * 2)
        return path

    def with_past(self, junk=".Junk"):
        for number in range(30):
            self.add(about("ham", number), ".Archive", "S", days_old=90)
            self.add(about("spam", number), junk, "S", days_old=90)
        return self

    def move(self, path, folder, flags=""):
        return path.rename(self.folder(folder) / f"cur/{path.name.split(':')[0]}:2,{flags}")

    def find(self, raw):
        paths = (path for part in ("cur", "new") for path in self.root.glob(f"**/{part}/*"))
        return next(path for path in paths if path.read_bytes() == raw)

    def mails(self, folder):
        return sorted(path.read_bytes() for path in (self.root / folder).glob("[cn]*/*"))


def sort(*arguments, status=0, at=None):
    with mock.patch("time.time", (lambda: at) if at else time.time):
        assert cli.main(["sort", *map(str, arguments)], standalone_mode=False) == status
