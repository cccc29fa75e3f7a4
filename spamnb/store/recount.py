"""Count a whole ledger: the tables are its column sums, taken a block of mails at a time."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from spamnb.bayes.counts import SPAM, WORD, add_moments, good_and_spam
from spamnb.bayes.matrix import FieldMatrix, Integers, LearnedMail
from spamnb.scoring.held_out import held_out_log_odds
from spamnb.store import blocks
from spamnb.store.blocks import BLOCK_MAILS, ClassTerms, StoredTerms
from spamnb.store.counting import Ids, TableBuilder, sorted_distinct
from spamnb.store.counts import StoredCounts
from spamnb.store.ledger import Entry
from spamnb.store.stems import StemPool
from spamnb.store.table import PackedTable
from spamnb.store.terms import HashedMail, id_type


class Recount:
    """The model that `entries` make, in memory and in the form that the file stores.

    `old_stems` gives the text of the words of those entries that lie in a file.
    """

    def __init__(self, entries: Sequence[Entry], old_stems: Iterable[str] = ()) -> None:
        self.order = sorted(range(len(entries)), key=lambda index: entries[index].time)
        """Where each of `mails` stands in `entries`."""
        self.mails = [LearnedMail(entries[i].label, entries[i].public) for i in self.order]
        """Oldest first."""
        self.numbers = [0] * len(entries)
        """Each entry's number within its class."""
        self.blocks: dict[str, list[dict[str, Any]]] = {}
        """For each class, its mails' terms."""
        self.words: dict[str, dict[str, str]] = {}
        """For each class, its stems and their counts, as text."""
        self.sums: dict[str, Any] = {
            "classes": dict(sorted(Counter(entry.label for entry in entries).items())),
            "public_ham": sum(1 for entry in entries if entry.public and entry.label != SPAM),
            "totals": {},
            "moments": {},
        }
        in_order = sorted(range(len(entries)), key=lambda index: entries[index].place_in_file)
        by_class: dict[str, list[Entry]] = {label: [] for label in self.sums["classes"]}
        for index in in_order:
            members = by_class[entries[index].label]
            self.numbers[index] = len(members)
            members.append(entries[index])

        stems = StemPool()
        for text in old_stems:
            stems.add(text)
        ids = _distinct_ids([entries[index] for index in in_order], stems)
        self._builders = {field: TableBuilder(ids[field]) for field in ids}
        for column, (label, members) in enumerate(by_class.items()):
            self._count_class(label, members, stems)
            for builder in self._builders.values():
                builder.finish_class(column, label == SPAM)
        _stored_block.cache_clear()

    def _count_class(self, label: str, entries: Sequence[Entry], stems: StemPool) -> None:
        for builder in self._builders.values():
            builder.start_class()
        moments: Counter[str] = Counter()
        self.blocks[label] = []
        for mails in _in_blocks(entries):
            measured = [mail.measurements for mail in mails]
            add_moments(moments, measured, +1)
            self.blocks[label].append(
                {
                    "mails": len(mails),
                    "terms": {field: self._count_block(field, mails) for field in self._builders},
                    "measurements": blocks.pack_measurements(measured),
                }
            )
        self.sums["moments"][label] = dict(moments)
        for field, builder in self._builders.items():
            self.sums["totals"].setdefault(field, {})[label] = int(builder.counts.sum())
        self.words[label] = {"stems": "", "counts": ""}
        if words := self._builders.get(WORD):
            self.words[label] = stems.as_text(words.ids, words.counts)

    def _count_block(self, field: str, mails: Sequence[HashedMail]) -> bytes:
        """Returns the mails' terms as a block stores them."""
        builder = self._builders[field]
        sizes = np.array([len(mail.ids.get(field, b"")) for mail in mails]) // builder.ids.itemsize
        positions = builder.count(_joined_ids(mails, field))
        # With its mail's number in the high bits, one sort puts each mail's positions in order.
        mail_numbers = np.repeat(np.arange(len(mails)), sizes)
        positions = np.sort(mail_numbers << 32 | positions) & 0xFFFFFFFF
        gaps = np.diff(positions, prepend=0)
        firsts = (np.cumsum(sizes) - sizes)[sizes > 0]
        gaps[firsts] = positions[firsts]
        return blocks.pack_integers(np.concatenate([sizes, gaps]).astype(np.uint32).tobytes())

    def tables(self) -> dict[str, PackedTable]:
        return {field: builder.pack() for field, builder in self._builders.items()}

    def counts(self) -> StoredCounts:
        stems = [words["stems"] for words in self.words.values()]
        return StoredCounts(self.sums, self.tables(), lambda: stems)

    def matrix_of(self, field: str, chosen: Sequence[int]) -> FieldMatrix:
        """The terms of the `chosen` of `mails`."""
        nothing = np.zeros(0, np.intp)
        if field not in self._builders:
            return FieldMatrix(nothing, np.zeros(len(chosen), np.intp), nothing, nothing, 0, 0)
        by_block: dict[tuple[str, int], list[tuple[int, int]]] = {}
        for row, index in enumerate(chosen):
            block, place = divmod(self.numbers[self.order[index]], BLOCK_MAILS)
            by_block.setdefault((self.mails[index].label, block), []).append((row, place))
        rows = [nothing] * len(chosen)
        for (label, block), wanted in by_block.items():
            stored = self.blocks[label][block]
            positions, starts = _positions(*blocks.gaps(stored["terms"][field], stored["mails"]))
            for row, place in wanted:
                rows[row] = positions[starts[place] : starts[place + 1]]

        # Only the terms that some chosen mail holds get a number.
        builder, terms = self._builders[field], np.concatenate([nothing, *rows])
        is_held = np.zeros(len(builder.ids), bool)
        is_held[terms] = True
        good, spam = builder.good_and_spam(np.flatnonzero(is_held))
        good_total, spam_total = good_and_spam(self.sums["totals"][field])
        return FieldMatrix(
            terms=(np.cumsum(is_held) - 1)[terms],
            sizes=np.array(list(map(len, rows)), np.intp),
            good=good,
            spam=spam,
            good_total=good_total,
            spam_total=spam_total,
        )


def held_out_scores(entries: Sequence[Entry], tested: Sequence[int]) -> list[float]:
    """The scores of the entries at the positions `tested`, by the counts of all the others."""
    counted = Recount(entries)
    position = {index: at for at, index in enumerate(counted.order)}
    group = [position[index] for index in tested]
    return list(held_out_log_odds(counted.mails, counted.matrix_of, [group])[group].tolist())


def _distinct_ids(entries: Sequence[Entry], stems: StemPool) -> dict[str, Ids]:
    """For each field, every id that the mails hold. Their stems are added to `stems`."""
    found: dict[str, list[Ids]] = {}
    for mails in _in_blocks(entries):
        stems.add(" ".join([mail.stems for mail in mails]))
        for field in {field for mail in mails for field in mail.ids}:
            merged, *newer = pieces = found.setdefault(field, [np.zeros(0, id_type(field))])
            pieces.append(sorted_distinct([_joined_ids(mails, field)]))
            if sum(map(len, newer)) > len(merged):
                found[field] = [sorted_distinct(pieces)]
    return {field: sorted_distinct(found.pop(field)) for field in sorted(found)}


def _positions(sizes: memoryview, gaps: memoryview) -> tuple[Integers, list[int]]:
    """A block's positions in the table, and where each mail's begin."""
    counted = np.asarray(sizes, np.intp)
    starts = np.concatenate([[0], np.cumsum(counted)])
    running = np.concatenate([[0], np.cumsum(np.asarray(gaps), dtype=np.intp)])
    return running[1:] - np.repeat(running[starts[:-1]], counted), starts.tolist()


def _joined_ids(mails: Sequence[HashedMail], field: str) -> Ids:
    return np.frombuffer(b"".join([mail.ids.get(field, b"") for mail in mails]), id_type(field))


def in_file_order(entries: Iterable[tuple[str, Entry]]) -> Iterator[tuple[str, Entry, HashedMail]]:
    """Each key and entry with its terms, in the order that is quickest to read."""
    for key, entry in sorted(entries, key=lambda item: item[1].place_in_file):
        yield key, entry, _terms_of(entry)
    _stored_block.cache_clear()


def _in_blocks(entries: Sequence[Entry]) -> Iterator[list[HashedMail]]:
    for start in range(0, len(entries), BLOCK_MAILS):
        yield [_terms_of(entry) for entry in entries[start : start + BLOCK_MAILS]]


def _terms_of(entry: Entry) -> HashedMail:
    if not isinstance(entry.packed, StoredTerms):
        return entry.terms()
    block, place = divmod(entry.packed.number, BLOCK_MAILS)
    return _stored_block(entry.packed.of_class, block)[place]


@lru_cache(1)
def _stored_block(terms: ClassTerms, block: int) -> list[HashedMail]:
    mails = [HashedMail({}, measured) for measured in terms.measurements(block)]
    for field in terms.fields:
        positions, starts = _positions(*terms.gaps(block, field))
        ids = np.asarray(terms.ids(field))[positions]
        for mail, start, end in zip(mails, starts, starts[1:]):
            if end > start:
                mail.ids[field] = ids[start:end].tobytes()
    return mails
