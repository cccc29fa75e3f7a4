"""Read a model file: what was counted, and the journal of changes since.

    words | tables | ledger | contents | journal

Each part is one or more joblib dumps. docs/model.md describes them. Format 2 has the same parts,
and other records.
"""

import struct
import sys
import time
from collections.abc import Iterator, Sequence
from typing import Any

from xxhash import xxh3_64, xxh3_64_intdigest

from spamnb.errors import SpamnbError
from spamnb.scoring.fitted import Fit, is_fit_current
from spamnb.store.model import CountChange, Model, Settings, StoredCounts
from spamnb.store.opened import OPENING_BYTES, OpenFile
from spamnb.store.records import Records
from spamnb.store.table import PackedTable
from spamnb.store.terms import HashedMail

VERSION = 3
PROTOCOL = 3  # pickle's last without frames, so that bytes lie in the file just as they are

_COMMIT = struct.Struct("<8s3Q")
_COMMIT_KEY = b"X\x04\0\0\0sealq\x04C" + bytes([_COMMIT.size])
VERSION_AT = OPENING_BYTES - 1
COMMIT_START = OPENING_BYTES + len(_COMMIT_KEY)
COMMIT_END = COMMIT_START + _COMMIT.size


def commit_record(start: int, tail: bytes, version: int = VERSION) -> bytes:
    """The only bytes that are ever overwritten. A change counts once the commit record covers it.

    The tail is the contents and the journal.
    """
    return _COMMIT.pack(b"spamnb\0%c" % version, start, start + len(tail), xxh3_64_intdigest(tail))


def versioned_commit_record(start: int, tail: bytes) -> bytes:
    """To be written at VERSION_AT. A change to a file of format 2 converts it in the same write."""
    return bytes([VERSION]) + _COMMIT_KEY + commit_record(start, tail)


class JournaledFile:
    def __init__(self, file: OpenFile) -> None:
        self.file = file
        self.version, self.tail_start, self.tail = _read_tail(file)
        self.contents: dict[str, Any]
        self.contents, *self.journal = file.unpickle(self.tail)
        if self.contents["byte_order"] != sys.byteorder:
            raise SpamnbError(
                f"the model {file.path} is from another kind of processor; "
                "move it with `spamnb dump` and `spamnb load`"
            )
        self.check("counts")
        self.settings = Settings.from_stored(self.contents["settings"])
        self.sums: dict[str, Any] = self.contents["sums"]
        self.changes: list[CountChange] = [
            (sign, label, public, HashedMail(*mail))
            for record in self.journal
            for sign, label, public, mail in record["changes"]
        ]

    def check(self, part: str) -> None:
        start, end, expected = self.contents["checksums"][part]
        digest = xxh3_64()
        for chunk in self.file.chunks(start, end):
            digest.update(chunk)
        if digest.intdigest() != expected:
            raise self.file.damaged()

    def model(self, unsaved: Sequence[CountChange] = ()) -> Model:
        tables = {
            field: PackedTable(*(self.file.read(*span) for span in spans))
            for field, spans in self.contents["tables"].items()
        }
        counts = StoredCounts(self.sums, tables, self.stems)
        counts.correct([*self.changes, *unsaved])
        return Model(self.settings, counts, _fit_from(self.contents["fit"], counts.mails))

    def stems(self) -> Iterator[str]:
        """Texts that hold every stem of the stored mails and the journal's, apart by blanks."""
        (first,) = self.file.unpickle(self.file.read(0, self.contents["words_end"]))
        yield from (words["stems"] for words in first["words"].values())
        yield " ".join([mail.stems for _, _, _, mail in self.changes])

    def table_names(self) -> list[str]:
        in_journal = (name for record in self.journal for name in record["records"])
        return [*self.contents["records"], *in_journal]

    def records(self, name: str) -> Records:
        changes: dict[str, str | None] = {}
        for record in self.journal:
            changes.update(record["records"].get(name, {}))
        return Records(self.file.read(*self.contents["records"].get(name, (0, 0))), changes)


def _read_tail(file: OpenFile) -> tuple[int, int, bytes]:
    """The format's version, where the tail starts, and the tail."""
    # A reader takes no lock, so it may meet a commit record that is half written.
    for pause in (0, 0.001, 0.02):
        time.sleep(pause)
        opening = file.read(VERSION_AT, COMMIT_END)
        version, (_, start, end, _) = opening[0], _COMMIT.unpack(opening[-_COMMIT.size :])
        try:
            tail = file.read(start, end)
        except SpamnbError:
            continue
        if opening[1:] == _COMMIT_KEY + commit_record(start, tail, version):
            return version, start, tail
    raise file.damaged()


def _fit_from(stored: dict[str, Any], mails: dict[str, int]) -> Fit:
    if is_fit_current(stored):
        return Fit(**stored)
    from spamnb.legacy.fit import from_earlier_fit

    return from_earlier_fit(stored, mails)
