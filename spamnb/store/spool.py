"""Keep many mails' terms on disk until they are written, so that memory stays bounded."""

import os
from typing import IO, NamedTuple

from spamnb.errors import SpamnbError

_BYTES_IN_MEMORY = 5_000_000


class Spooled(NamedTuple):
    file: IO[bytes]
    start: int
    size: int


class Spool:
    """Its file has no name, and goes with the last piece that lies in it."""

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._in_memory = self._on_disk = 0

    def hold(self, data: bytes) -> bytes | Spooled:
        if self._in_memory < _BYTES_IN_MEMORY:
            self._in_memory += len(data)
            return data
        import tempfile

        try:
            self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
            self._file.write(data)
            self._file.flush()
        except OSError as error:
            raise SpamnbError(
                f"cannot write a temporary file: {error.strerror}; "
                "make room, or name another folder in $TMPDIR"
            ) from None
        self._on_disk += len(data)
        return Spooled(self._file, self._on_disk - len(data), len(data))


def fetch(held: bytes | Spooled) -> bytes:
    if isinstance(held, bytes):
        return held
    return os.pread(held.file.fileno(), held.size, held.start)
