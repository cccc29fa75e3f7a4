"""Compact a ledger into a new file: count it, fit the verdict to it, and write both."""

from collections.abc import Iterable
from io import BytesIO
from sys import byteorder
from typing import Any, BinaryIO

import joblib
from xxhash import xxh3_64

from spamnb.scoring.fit import fit
from spamnb.scoring.fitted import Arrival
from spamnb.senders.arrivals import arrivals
from spamnb.store.journaled import COMMIT_END, COMMIT_START, PROTOCOL, VERSION, commit_record
from spamnb.store.ledger import Ledger
from spamnb.store.model import Settings
from spamnb.store.recount import Recount
from spamnb.store.spool import Spooled, fetch

_AFTER_BYTES = len(b"q\0.")


def write_compacted(
    file: BinaryIO, settings: Settings, ledger: Ledger, old_stems: Iterable[str], fitted: Any
) -> None:
    """`fitted` is a stored fit to keep, or None."""
    entries = dict(ledger.entries)
    counted = Recount(list(entries.values()), old_stems)
    fitted = fitted or fit(counted.mails, counted.matrix_of, arrivals_of(ledger))._asdict()
    records = ledger.packed_tables(places=dict(zip(entries, counted.numbers)))

    opening = {"format": "spamnb", "version": VERSION, "seal": commit_record(0, b"")}
    first = _dumped(opening | {"classes": counted.sums["classes"], "words": counted.words})
    contents = {"settings": settings.to_stored(), "fit": fitted, "byte_order": byteorder}
    contents |= {"sums": counted.sums, "words_end": len(first)}
    file.write(first[:COMMIT_END])

    counts = _Part(file)
    counts.write(first[COMMIT_END:])
    del first
    contents["tables"] = {name: counts.add(table.pack()) for name, table in counted.tables.items()}
    mails = _Part(file)
    contents["blocks"] = mails.add(counted.blocks)
    contents["records"] = mails.add(records)
    contents["checksums"] = {"counts": counts.checksum(), "ledger": mails.checksum()}

    start, tail = file.tell(), _dumped(contents)
    file.write(tail)
    file.seek(COMMIT_START)
    file.write(commit_record(start, tail))


def arrivals_of(ledger: Ledger) -> list[Arrival]:
    """In the order of the ledger's entries."""
    return arrivals(ledger.histories.all(), ledger.entries.labels())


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
    buffer = BytesIO()
    joblib.dump(value, buffer, protocol=PROTOCOL)
    return buffer.getvalue()
