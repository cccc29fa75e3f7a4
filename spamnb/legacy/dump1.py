"""Read a dump of format 1."""

from collections import Counter
from typing import Any

from spamnb.bayes.counts import Features
from spamnb.store.dump_reader import DumpReader
from spamnb.store.ledger import FORMAT_1_KEYS, HISTORY
from spamnb.store.terms import pack_features


class Format1Reader(DumpReader):
    """Its terms are all text. It has no checksum, but its `term` lines must match its mails."""

    def __init__(self) -> None:
        super().__init__()
        self._unmatched: Counter[tuple[str, str]] = Counter()
        """For each field and class, the hashes of the mails' terms less those of the counts."""
        self.draft.ledger.records(HISTORY)[FORMAT_1_KEYS] = True

    def agrees(self) -> bool:
        return not any(self._unmatched.values())

    def last_line(self) -> str:
        return f"total\t{self.total.lines}"

    def read_line(self, kind: str, *values: str) -> None:
        if kind != "term":
            return super().read_line(kind, *values)
        field, term, *row = values
        for label, count in zip(self.classes, row, strict=True):
            self._unmatched[field, label] -= int(count) * hash(term)

    def pack(self, label: str, terms: dict[str, Any], measurements: dict[str, int]) -> bytes:
        for field, held in terms.items():
            self._unmatched[field, label] += sum(map(hash, held))
        return pack_features(Features(terms, measurements))

    def read_state(self, kind: str, facts: Any, value: Any = None) -> None:
        if kind == "mail":
            super().read_state(kind, [*facts, len(self.items)])
        elif kind == "correction":
            key, label, folder = facts
            self.draft.ledger.records("corrections")[key] = [label, folder]
