"""Write format 2: a whole file, or one more record in its journal."""

import os
import pickle
from collections.abc import Mapping
from contextlib import suppress
from io import BytesIO
from sys import byteorder
from typing import TYPE_CHECKING, Any, BinaryIO

from xxhash import xxh3_64

from spamnb.store.format2 import SEAL_END, SEAL_START, VERSION, Format2, seal
from spamnb.store.spool import Spooled, fetch

if TYPE_CHECKING:
    from spamnb.store.recount import Recount

_PROTOCOL = 3  # the last without frames, so that bytes lie in the file just as they are
_AFTER_BYTES = len(b"q\0.")


def write_model(
    file: BinaryIO, counted: "Recount", records: Mapping[str, bytes], about: Mapping[str, Any]
) -> None:
    """`records` holds each packed table of records, and `about` the settings and the fit."""
    opening = {"format": "spamnb", "version": VERSION, "seal": seal(0, b"")}
    first = _dumped(opening | {"classes": counted.sums["classes"], "words": counted.words})
    contents = {**about, "byte_order": byteorder, "sums": counted.sums, "words_end": len(first)}
    file.write(first[:SEAL_END])

    counts = _Part(file)
    counts.write(first[SEAL_END:])
    del first
    contents["tables"] = {name: counts.add(table.pack()) for name, table in counted.tables.items()}
    ledger = _Part(file)
    contents["blocks"] = ledger.add(counted.blocks)
    contents["records"] = ledger.add(dict(records))
    contents["checksums"] = {"counts": counts.checksum(), "ledger": ledger.checksum()}

    start, tail = file.tell(), _dumped(contents)
    file.write(tail)
    file.seek(SEAL_START)
    file.write(seal(start, tail))


class _Part:
    """A run of dumps with one checksum."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._digest = file, xxh3_64()
        self._start = self._end = file.tell()

    def write(self, data: bytes) -> None:
        self._file.write(data)
        self._digest.update(data)
        self._end += len(data)

    def add(self, value: Any) -> Any:
        """Dump each bytes within `value`, and return it with where each starts and ends."""
        if isinstance(value, Spooled):
            value = fetch(value)
        if isinstance(value, dict):
            return {name: self.add(item) for name, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.add(item) for item in value]
        if not isinstance(value, bytes):
            return value
        self.write(_dumped(value))
        return self._end - _AFTER_BYTES - len(value), self._end - _AFTER_BYTES

    def checksum(self) -> tuple[int, int, int]:
        return self._start, self._end, self._digest.intdigest()


def _dumped(value: object) -> bytes:
    import joblib  # slow to import, and neither a reader nor a correction needs it

    buffer = BytesIO()
    joblib.dump(value, buffer, protocol=_PROTOCOL)
    return buffer.getvalue()


def may_append(path: str) -> bool:
    """A file with a second name may be someone's snapshot, which must not change."""
    return os.stat(path).st_nlink == 1 and os.access(path, os.W_OK)


def append(path: str, stored: Format2, change: dict[str, Any]) -> None:
    """Call it with the lock held. Until the seal is written, readers and crashes see no change."""
    record = pickle.dumps(change, _PROTOCOL)  # for plain values, just what `joblib.dump` writes
    end, tail = stored.tail_start + len(stored.tail), stored.tail + record
    with open(path, "r+b", buffering=0) as file:
        # Root may be writing in a user's folder, where the name could now lead anywhere.
        if not os.path.samestat(os.fstat(file.fileno()), stored.file.status):
            raise OSError(0, "it was replaced meanwhile")
        try:
            file.truncate(end)  # what a killed writer left
            file.seek(end)
            # Cutting this byte off after the seal gives the file another size. Its time may not
            # change, and whoever has just read the old seal would take that for current.
            record += b"\0"
            while record:
                record = record[file.write(record) :]
            os.fsync(file.fileno())
        except OSError:
            with suppress(OSError):
                file.truncate(end)
            raise
        os.pwrite(file.fileno(), seal(stored.tail_start, tail), SEAL_START)
        file.truncate(stored.tail_start + len(tail))
        os.fsync(file.fileno())
    stored.tail = tail
    stored.journal.append(change)
