"""One folder as it is stored on this machine, and how each kind is listed."""

import os
import re
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager, suppress
from enum import Enum, auto
from typing import NamedTuple

from spamnb.errors import Unlisted
from spamnb.mailboxes.local.maildir import list_maildir, maildir_token
from spamnb.mailboxes.message import Flags, Message
from spamnb.mailboxes.sources import file_message, list_file, list_stream
from spamnb.mailboxes.stamps import files_token

MH_SEQUENCES = ".mh_sequences"


class Kind(Enum):
    MAILDIR = auto()
    MBOX = auto()
    MH = auto()
    APPLE = auto()
    FILES = auto()
    """Any other directory."""


class Mailbox(NamedTuple):
    name: str
    path: str
    kind: Kind
    files: Sequence[str] = ()
    """The names below `path` that may hold its mail. Maildirs and mboxes need none."""

    def token(self) -> str:
        with reading_folder(self.path):
            if self.kind is Kind.MAILDIR:
                return maildir_token(self.path)
            if self.kind is Kind.MBOX:
                return files_token([self.path])
            return files_token(f"{self.path}/{name}" for name in [MH_SEQUENCES, *self.files])

    def messages(self, known: Container[str] = ()) -> Iterator[Message]:
        with reading_folder(self.path):
            if self.kind is Kind.MAILDIR:
                yield from list_maildir(self.path)
            elif self.kind is Kind.MBOX:
                with open(self.path, "rb") as file:
                    if (status := os.stat(self.path)).st_size:
                        yield from list_stream(file, file_message(self.path, status))
            elif self.kind is Kind.MH:
                yield from _list_mh(self.path, self.files)
            else:
                prefix = os.path.join(self.path, "")
                for name in self.files:
                    yield from list_file(prefix + name, known)


@contextmanager
def reading_folder(path: str) -> Iterator[None]:
    """Raises Unlisted for a folder that cannot be opened, or that fails within the block."""
    try:
        # A directory must let us in, besides showing its names.
        os.close(os.open(f"{path}/." if os.path.isdir(path) else path, os.O_RDONLY | os.O_NONBLOCK))
        yield
    except OSError as error:
        where = os.path.normpath(error.filename or path)
        if isinstance(error, FileNotFoundError):
            raise Unlisted(f"{where} is missing; put it back, or mount its disk") from None
        cause = f"cannot read {where}: {error.strerror}"
        raise Unlisted(f"{cause}; check its permissions and its disk") from None


def _list_mh(directory: str, names: Sequence[str]) -> Iterator[Message]:
    with open(os.path.join(directory, MH_SEQUENCES), encoding="latin-1") as file:
        text = file.read()
    sequences = {}
    for key, numbers in re.findall(r"(?m)^(unseen|replied|flagged):(.*(?:\n[ \t].*)*)", text):
        spans = re.findall(r"(\d+)(?:-(\d+))?", numbers)
        sequences[key] = [range(int(first), int(last or first) + 1) for first, last in spans]
    for name in names:
        among = {key for key, spans in sequences.items() if any(int(name) in s for s in spans)}
        flags = Flags("unseen" not in among, "replied" in among, "flagged" in among)
        path = os.path.join(directory, name)
        with suppress(FileNotFoundError):
            yield file_message(path, os.stat(path))._replace(flags=flags)
