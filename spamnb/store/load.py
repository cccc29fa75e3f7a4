"""Read a dump of any format back into a model, a line at a time."""

import json
import struct
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from spamnb.bayes.counts import WORD
from spamnb.errors import SpamnbError
from spamnb.legacy.format1 import pack_known_fields
from spamnb.store.atomic import locked
from spamnb.store.draft import Draft, Sizes
from spamnb.store.dump import FIRST, MEASUREMENTS, STATE, Total
from spamnb.store.ledger import FORMAT_1_KEYS, HISTORY, Correction, Entry, Packed, identity_of
from spamnb.store.model import Settings, is_fit_current
from spamnb.store.terms import HashedMail, id_type, term_ids


def load_dump(lines: Iterable[str], path: str) -> Sizes:
    """Replace the model at `path`, which is kept as a backup, once the dump has proved whole."""
    texts = (text for line in lines if (text := line.rstrip()))
    first = next(texts, "")
    if not (first.startswith(FIRST) and first.removeprefix(FIRST).isdecimal()):
        raise SpamnbError("the input is not a spamnb dump; make one with `spamnb dump`")
    readers = {f"{FIRST}1": _Format1Reader, f"{FIRST}2": _Reader}
    if first not in readers:
        raise SpamnbError("the dump is from a newer spamnb; upgrade spamnb")
    reader = readers[first]()
    try:
        reader.read(chain([first], texts))
    except (ValueError, LookupError, TypeError, AttributeError, struct.error):
        raise SpamnbError(
            "the dump is damaged or was edited; load one as `spamnb dump` wrote it"
        ) from None
    with locked(path) as real:
        return reader.draft.rewrite(real, backup=True, fit=reader.fit)


class _Reader:
    def __init__(self) -> None:
        self.draft, self.fit = Draft(None), None
        self._total, self._state_total = Total(), Total()
        self._stated_total = ""
        self._classes: dict[str, int] = {}
        self._settings: dict[str, Any] = {}
        self._packed: dict[tuple[str, ...], Packed] = {}
        self._entries: list[tuple[int, str, Entry]] = []
        self._records: list[tuple[int, str, str, Any]] = []

    def read(self, lines: Iterator[str]) -> None:
        # A line is read only once the next has come, since the last may have been cut short.
        previous = next(lines)
        for line in lines:
            if previous.startswith(f"{STATE}total\t"):
                self._stated_total = previous
            else:
                (self._state_total if previous.startswith(STATE) else self._total).add(previous)
                self._read_line(*previous.split("\t"))
            previous = line
        expected = self._last_line()
        if not previous.startswith(f"total\t{self._total.lines}") or len(previous) < len(expected):
            raise SpamnbError("the dump is cut short; load a complete one")
        mails = Counter(entry.label for _, _, entry in self._entries)
        if previous != expected or mails != self._classes or not self._agrees():
            raise ValueError("it does not agree with itself")

        vocabulary = tuple(self._settings["vocabulary"])
        self.draft.settings = Settings(**self._settings)._replace(vocabulary=vocabulary)
        ledger = self.draft.ledger
        for _, key, entry in sorted(self._entries, key=lambda item: item[0]):
            ledger.entries[key] = entry
        for _, name, key, value in sorted(self._records, key=lambda item: item[0]):
            ledger.records(name)[key] = value

    def _last_line(self) -> str:
        return self._total.line()

    def _agrees(self) -> bool:
        return self._stated_total == STATE + self._state_total.line()

    def _read_line(self, kind: str, *values: str) -> None:
        if kind == "class":
            self._classes[values[0]] = int(values[1])
        elif kind == "setting":
            self._settings[values[0]] = json.loads(values[1])
        elif kind == "mail":
            terms = json.loads(values[3])
            measurements = terms.pop(MEASUREMENTS)
            self._packed[values[:3]] = self.draft.hold(self._pack(values[1], terms, measurements))
        elif kind == "state":
            self._read_state(values[0], *map(json.loads, values[1:]))

    def _pack(self, label: str, terms: dict[str, Any], measurements: dict[str, int]) -> bytes:
        ids = {}
        for field, held in terms.items():
            if field == WORD:
                numbers: Iterable[int] = term_ids(WORD, held)
            else:
                numbers = struct.unpack(f">{len(held) // 8}I", bytes.fromhex(held))
            ids[field] = array(id_type(field), numbers).tobytes()
        return HashedMail(ids, measurements, " ".join(terms.get(WORD, ()))).pack()

    def _read_state(self, kind: str, facts: Any, value: Any = None) -> None:
        if kind == "mail":
            key, label, version, time, public, path, number = facts
            packed = self._packed[identity_of(key), label, version]
            entry = Entry(label, version, int(time), bool(public), str(path), packed)
            self._entries.append((int(number), key, entry))
        elif kind == "record":
            name, key, number = facts
            self._records.append((int(number), str(name), str(key), value))
        elif kind == "fit" and is_fit_current(facts):
            self.fit = facts


class _Format1Reader(_Reader):
    """Its terms are all text. It has no checksum, but its `term` lines must match its mails."""

    def __init__(self) -> None:
        super().__init__()
        self._unmatched: Counter[tuple[str, str]] = Counter()
        """For each field and class, the hashes of the mails' terms less those of the counts."""
        self.draft.ledger.records(HISTORY)[FORMAT_1_KEYS] = True

    def _agrees(self) -> bool:
        return not any(self._unmatched.values())

    def _last_line(self) -> str:
        return f"total\t{self._total.lines}"

    def _read_line(self, kind: str, *values: str) -> None:
        if kind != "term":
            return super()._read_line(kind, *values)
        field, term, *row = values
        for label, count in zip(self._classes, row, strict=True):
            self._unmatched[field, label] -= int(count) * hash(term)

    def _pack(self, label: str, terms: dict[str, Any], measurements: dict[str, int]) -> bytes:
        for field, held in terms.items():
            self._unmatched[field, label] += sum(map(hash, held))
        return pack_known_fields(terms, measurements)

    def _read_state(self, kind: str, facts: Any, value: Any = None) -> None:
        if kind == "mail":
            super()._read_state(kind, [*facts, len(self._entries)])
        elif kind == "correction":
            key, label, folder = facts
            self.draft.ledger.corrections[key] = Correction(label, folder)
