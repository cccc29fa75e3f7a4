"""Read a model of format 1, where it lies. Its first change writes it anew as format 2."""

import json
import math
import struct
import zlib
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from typing import Any

from spamnb.bayes.counts import WORD, Counts, Features, Row, good_and_spam
from spamnb.features.fields import FIELDS
from spamnb.scoring.fitted import SURE, Fit, logit
from spamnb.store.ledger import FORMAT_1_KEYS, HISTORY, MAILS
from spamnb.store.model import Model, Settings, load_sums
from spamnb.store.opened import OpenFile
from spamnb.store.records import Records, to_json
from spamnb.store.spool import Spool, Spooled
from spamnb.store.terms import pack_features

_TRAILER = struct.Struct("<12s4Q2I3s")
_TRAILER_START, _TRAILER_END = b"\x80\x03C\x30spamnb\0\0", b"q\0."
_CORRECTIONS = "corrections"
_AFTER_FEATURES = len(b"q\x04u.")


class Format1:
    version = 1

    def __init__(self, file: OpenFile) -> None:
        self.file, self._spool = file, Spool()
        size = file.status.st_size
        trailer = _TRAILER.unpack(file.read(size - _TRAILER.size, size))
        opening, tables_start, tables_end, counts_end, end, counts_crc, ledger_crc, ending = trailer
        is_in_order = 4 < tables_start < tables_end < counts_end < end == size - _TRAILER.size
        if (opening, ending) != (_TRAILER_START, _TRAILER_END) or not is_in_order:
            raise file.damaged()
        self._tables_start, self._ledger_start, self._ledger_end = tables_start, counts_end, end
        self._parts = {
            "counts": (0, counts_end, counts_crc),
            "ledger": (counts_end, end, ledger_crc),
        }
        self.check("counts")
        # The first dump, but with tables of length zero.
        before, after = file.read(0, tables_start), file.read(tables_end, counts_end)
        if int.from_bytes(before[-4:], "little") != tables_end - tables_start:
            raise file.damaged()
        (self._stored,) = file.unpickle(before[:-4] + bytes(4) + after)
        self.settings = Settings.from_stored(self._stored["settings"])
        self.sums = self._stored | {"public_ham": self._stored["calibration"]["borrowed_ham"]}

    def check(self, part: str) -> None:
        (start, end, expected), crc = self._parts[part], 0
        for chunk in self.file.chunks(start, end):
            crc = zlib.crc32(chunk, crc)
        if crc != expected:
            raise self.file.damaged()

    def model(self) -> Model:
        tables = {
            field: _Table(self.file, self._tables_start + start)
            for field, start in self._stored["table_starts"].items()
        }
        counts = _TextCounts(self.sums, tables)
        return Model(self.settings, counts, from_format_1(self.sums["calibration"], counts.mails))

    def table_names(self) -> list[str]:
        return [_CORRECTIONS, HISTORY]

    def records(self, name: str) -> Records:
        if name == HISTORY:
            return Records(journal={FORMAT_1_KEYS: "true"})
        if name == _CORRECTIONS:
            corrections = self._index["corrections"]
            return Records(journal={key: to_json(c) for key, c in corrections.items()})
        if name != MAILS:
            return Records()
        rows = self._index["entries"]
        start = self._ledger_end - _AFTER_FEATURES - sum(row[-1] for row in rows)
        lines = {}
        for key, *facts, size in rows:
            lines[key] = to_json([*facts, [start, start + size]])
            start += size
        return Records(journal=lines)

    @cached_property
    def _index(self) -> Any:
        """The ledger's first bytes value. Its second, the features, is read a mail at a time."""
        start = self._ledger_start
        opening = self.file.read(start, min(start + 40, self._ledger_end))
        at = opening.index(b"indexq\x01") + len(b"indexq\x01")
        width = 1 if opening[at : at + 1] == b"C" else 4  # pickle has a form for short bytes
        size = int.from_bytes(opening[at + 1 : at + 1 + width], "little")
        start += at + 1 + width
        return json.loads(self.file.read(start, start + size))

    def locate(self, label: str, place: list[int]) -> bytes | Spooled:
        """The terms are text, which is slow to hash, so that is done once."""
        measurements, *lines = zlib.decompress(self.file.read(*place)).decode().split("\n")
        fields = (line.split("\t") for line in lines)
        known: dict[str, Collection[str]] = {name: held for name, *held in fields if name in FIELDS}
        return self._spool.hold(pack_features(Features(known, json.loads(measurements))))

    def stems(self) -> list[str]:
        return []  # each mail brings its own


def from_format_1(calibration: Mapping[str, Any], mails: Mapping[str, int]) -> Fit:
    """Serves a model of spamnb 1.0 until it is next written, with the cut that 1.0 gave it."""
    good, spam = good_and_spam(mails)
    margin = 12 / math.sqrt(max(1, min(good, 5 * spam)))
    half_of_spam = min(max(calibration["spam_level"] / 2, 2.6), 7.5)
    scale = calibration["scale"]
    old_cut = max(half_of_spam + margin, calibration["ham_reach"] + 3, logit(SURE) / scale)
    # Such a model lacks some fields, so its scores are smaller, the more so where they are low.
    # 1.0 also enlarged its own scores where one side had far less mail.
    unevenness = max(good, spam) / max(1, min(good, spam))
    cut = (0.8 * old_cut - 1.1) / min(max(unevenness / 3, 1), 7) ** 0.25
    return Fit(1, cut, scale * old_cut / cut)


class _Table:
    """A hash table: its sizes, the offsets of its buckets, and lines of term, tab and counts."""

    def __init__(self, file: OpenFile, start: int) -> None:
        self._file, self._offsets_start = file, start + 8
        self.terms, self._buckets = struct.unpack("<2I", file.read(start, start + 8))
        self._lines_start = self._offsets_start + 4 * (self._buckets + 1)

    def row(self, term: str) -> Row:
        key = f"\n{term}\t".encode()
        bucket = zlib.crc32(key) % self._buckets
        line = self._lines(bucket, bucket + 1).partition(key)[2].partition(b"\n")[0]
        return tuple(map(int, line.split()))

    def all_terms(self) -> set[str]:
        lines = self._lines(0, self._buckets).decode().split("\n")[1:]
        return {line.partition("\t")[0] for line in lines}

    def _lines(self, first: int, end: int) -> bytes:
        offsets = self._file.read(
            self._offsets_start + 4 * first, self._offsets_start + 4 * end + 4
        )
        start, stop = (int.from_bytes(offset, "little") for offset in (offsets[:4], offsets[-4:]))
        return self._file.read(self._lines_start + start, self._lines_start + stop)


class _TextCounts(Counts):
    def __init__(self, sums: Mapping[str, Any], tables: dict[str, _Table]) -> None:
        super().__init__()
        load_sums(self, sums)
        self._tables = tables

    def rows_of(self, field: str, terms: Iterable[str]) -> Iterable[Row]:
        table, unknown = self._tables.get(field), (0,) * len(self.mails)
        return [(table.row(term) if table else ()) or unknown for term in terms]

    def stems(self) -> set[str]:
        return self._tables[WORD].all_terms() if WORD in self._tables else set()

    def terms(self) -> int:
        return sum(table.terms for table in self._tables.values())
