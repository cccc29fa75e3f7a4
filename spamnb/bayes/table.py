"""For each term of one field, the number of mails of each class that hold it.

A delivery looks up a few hundred of a million terms, so it cannot afford to build a dict.
The stored form is a hash table that is searched where it lies: a directory of offsets,
then the buckets, each a few lines of `term<TAB>count count ...`.
"""

import sys
from array import array
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import accumulate, chain, compress, pairwise, repeat
from mmap import mmap
from operator import add
from zlib import crc32

Row = tuple[int, ...]
"""One count for each class."""

_TERMS_PER_BUCKET = 8
_MOST_REMEMBERED = 30_000
_EMPTY = bytes(4) + b"\1" + bytes(11)  # no terms, in one bucket


class _Rows(dict[bytes, Row]):
    def __missing__(self, text: bytes) -> Row:
        row = self[text] = tuple(map(int, text.split()))
        return row


class _Remembered(dict[str, Row]):
    """Most terms of a mail were in an earlier one too, and a dict finds them far sooner."""

    def __init__(self, data: bytes | mmap, lines: int, offsets: "array[int]") -> None:
        self._data, self._lines, self._offsets = data, lines, offsets
        self._buckets, self._rows = len(offsets) - 1, _Rows()

    def __missing__(self, term: str) -> Row:
        key = f"\n{term}\t".encode()
        number, lines = crc32(key) % self._buckets, self._lines
        bucket = self._data[lines + self._offsets[number] : lines + self._offsets[number + 1]]
        row = self[term] = self._rows[bucket.partition(key)[2].partition(b"\n")[0]]
        return row


class Table:
    def __init__(self, data: bytes | mmap = _EMPTY, start: int = 0) -> None:
        """The table that `pack` wrote at `start` of `data`."""
        self._data = data
        self._stored_terms, buckets = _read_integers(data, start, 2)
        self._offsets = _read_integers(data, start + 8, buckets + 1)
        self._lines = start + 8 + 4 * len(self._offsets)
        self._stored = _Remembered(data, self._lines, self._offsets)
        self._changed: dict[str, Row] = {}
        self._histogram: Counter[Row] | None = None

    def __len__(self) -> int:
        changed = sum(map(any, self._changed.values()))
        return self._stored_terms + changed - sum(map(bool, self._stored_rows(self._changed)))

    def look_up(self, terms: Collection[str]) -> Iterator[Row]:
        """A row for each term. That of a term which no mail held is empty, or all zeros."""
        stored = self._stored_rows(terms)
        return map(self._changed.get, terms, stored) if self._changed else stored

    def rows(self, terms: Collection[str]) -> dict[str, Row]:
        """The rows of those `terms` that some mail held."""
        return {term: row for term, row in zip(terms, self.look_up(terms)) if any(row)}

    def _stored_rows(self, terms: Collection[str]) -> Iterator[Row]:
        if len(self._stored) > _MOST_REMEMBERED:
            self._stored.clear()
        return (
            map(self._stored.__getitem__, terms) if self._stored_terms else repeat((), len(terms))
        )

    def items(self) -> Iterator[tuple[str, Row]]:
        rows = _Rows()
        for line in self._stored_lines():
            encoded, _, row = line.partition(b"\t")
            if (term := encoded.decode()) not in self._changed:
                yield term, rows[row]
        yield from ((term, row) for term, row in self._changed.items() if any(row))

    def histogram(self) -> Counter[Row]:
        """How many terms have each row. Once asked for, it is kept up to date."""
        if self._histogram is None:
            self._histogram = Counter(row for _, row in self.items())
        return +self._histogram

    def add(self, changes: Sequence[Mapping[str, int]]) -> None:
        """Add to the counts. `changes` has one mapping for each class, and may subtract."""
        terms = [*chain.from_iterable(changes)]
        before = self.rows(terms) if self._stored_terms or self._changed else {}
        zeros = repeat(0)
        for change in changes:
            columns = (c.values() if c is change else map(c.get, change, zeros) for c in changes)
            self._changed.update(zip(change, zip(*columns)))
        for term, row in before.items():
            self._changed[term] = tuple(map(add, row, self._changed[term]))
        if self._histogram is not None:
            self._histogram.subtract(before.values())
            self._histogram.update(self.rows(terms).values())

    def with_columns(self, columns: Sequence[int | None]) -> "Table":
        """This table for another list of classes: each an old column, or None for a new one."""
        table = Table()
        table._changed = {
            term: tuple(0 if column is None else row[column] for column in columns)
            for term, row in self.items()
        }
        return table

    def pack(self) -> bytes:
        buckets = self._buckets_for(self._stored_terms + len(self._changed))
        size, changed = len(buckets), self._changed
        texts = {row: _row_text(row) for row in set(changed.values()) if any(row)}
        stored = [*self._stored_rows(changed)]
        for term, row in compress(zip(changed, stored), stored):
            key = f"\n{term}\t".encode()
            before, _, after = buckets[crc32(key) % size].partition(key)
            buckets[crc32(key) % size] = before + after[len(_row_text(row)) :]
        for term, text in zip(changed, map(texts.get, changed.values())):
            if text:
                key = f"\n{term}\t".encode()
                buckets[crc32(key) % size] += key + text
        lines = b"".join(buckets)
        directory = array("I", [lines.count(b"\n"), size, 0, *accumulate(map(len, buckets))])
        return _little_endian(directory).tobytes() + lines

    def _buckets_for(self, terms: int) -> list[bytes]:
        """The stored buckets, spread anew if they are far too few or too many for `terms`."""
        wanted = terms // _TERMS_PER_BUCKET + 1
        if wanted / 2 <= len(self._offsets) - 1 <= wanted * 2:
            lines = self._stored_text()
            return [lines[start:end] for start, end in pairwise(self._offsets)]
        buckets = [b""] * wanted
        for line in self._stored_lines():
            buckets[crc32(b"\n" + line[: line.index(b"\t") + 1]) % wanted] += b"\n" + line
        return buckets

    def _stored_text(self) -> bytes:
        return self._data[self._lines : self._lines + self._offsets[-1]]

    def _stored_lines(self) -> list[bytes]:
        return self._stored_text().split(b"\n")[1:]


def _row_text(row: Row) -> bytes:
    return " ".join(map(str, row)).encode()


def _read_integers(data: bytes | mmap, start: int, count: int) -> "array[int]":
    return _little_endian(array("I", data[start : start + 4 * count]))


def _little_endian(integers: "array[int]") -> "array[int]":
    if sys.byteorder == "big":
        integers.byteswap()
    return integers
