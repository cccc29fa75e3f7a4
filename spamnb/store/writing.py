"""Write format 2: a whole file, or one more record in its journal."""

import os
import pickle
from collections.abc import Mapping
from contextlib import suppress
from io import BytesIO
from sys import byteorder
from typing import TYPE_CHECKING, Any, BinaryIO

from xxhash import xxh3_64

from spamnb.store import layout
from spamnb.store.layout import Layout, Seal, Span

if TYPE_CHECKING:
    from spamnb.store.recount import Recount

_PROTOCOL = 3  # the last without frames, so that bytes lie in the file just as they are
_AFTER_BYTES = len(b"q\0.")


def write_model(
    file: BinaryIO, counted: "Recount", records: Mapping[str, bytes], about: Mapping[str, Any]
) -> None:
    """`records` holds each packed table of records, and `about` the settings and the fit."""
    first = _dumped(
        {
            "format": "spamnb",
            "version": layout.VERSION,
            "seal": Seal(0, 0, 0).pack(),
            "classes": counted.sums["classes"],
            "words": counted.words,
        }
    )
    file.write(first[: layout.SEAL_END])
    counts = _Part(file)
    counts.write(first[layout.SEAL_END :])
    tables = counts.add(counted.tables())
    counts_checksum = counts.checksum()

    ledger = _Part(file)
    blocks, record_spans = ledger.add(counted.blocks), ledger.add(dict(records))

    contents = _dumped(
        {
            **about,
            "byte_order": byteorder,
            "sums": counted.sums,
            "words_end": len(first),
            "tables": tables,
            "blocks": blocks,
            "records": record_spans,
            "checksums": {"counts": counts_checksum, "ledger": ledger.checksum()},
        }
    )
    seal = layout.seal_for(file.tell(), contents)
    file.write(contents)
    file.seek(layout.SEAL_START)
    file.write(seal.pack())


class _Part:
    """A run of dumps with one checksum."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._start, self._digest = file, file.tell(), xxh3_64()

    def write(self, data: bytes) -> None:
        self._file.write(data)
        self._digest.update(data)

    def add(self, value: Any) -> Any:
        """Dump each bytes within `value`, and return it with their spans in their place."""
        if isinstance(value, dict):
            return {name: self.add(item) for name, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.add(item) for item in value]
        if not isinstance(value, bytes):
            return value
        self.write(_dumped(value))
        end = self._file.tell() - _AFTER_BYTES
        span: Span = end - len(value), end
        return span

    def checksum(self) -> tuple[int, int, int]:
        return self._start, self._file.tell(), self._digest.intdigest()


def _dumped(value: object) -> bytes:
    import joblib  # slow to import, and neither a reader nor a correction needs it

    buffer = BytesIO()
    joblib.dump(value, buffer, protocol=_PROTOCOL)
    return buffer.getvalue()


def may_append(path: str) -> bool:
    """A file with a second name may be someone's snapshot, which must not change."""
    return os.stat(path).st_nlink == 1 and os.access(path, os.W_OK)


def append(path: str, stored: Layout, change: dict[str, Any]) -> None:
    """Call it with the lock held. Until the seal is written, readers and crashes see no change."""
    record = pickle.dumps(change, _PROTOCOL)  # for plain values, just what `joblib.dump` writes
    old, tail = stored.seal, stored.tail + record
    new = layout.seal_for(old.contents_start, tail)
    with open(path, "r+b", buffering=0) as file:
        # Root may be writing in a user's folder, where the name could now lead anywhere.
        if not os.path.samestat(os.fstat(file.fileno()), stored.file.status):
            raise OSError(0, "it was replaced meanwhile")
        try:
            file.truncate(old.journal_end)  # what a killed writer left
            file.seek(old.journal_end)
            # Cutting this byte off after the seal gives the file another size. Its time may not
            # change, and whoever has just read the old seal would take that for current.
            record += b"\0"
            while record:
                record = record[file.write(record) :]
            os.fsync(file.fileno())
        except OSError:
            with suppress(OSError):
                file.truncate(old.journal_end)
            raise
        os.pwrite(file.fileno(), new.pack(), layout.SEAL_START)
        file.truncate(new.journal_end)
        os.fsync(file.fileno())
    stored.seal, stored.tail = new, tail
    stored.journal.append(change)
