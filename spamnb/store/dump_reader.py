"""Read the lines of a dump into a new model, and check that they are whole."""

import json
import struct
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from spamnb.bayes.counts import WORD
from spamnb.errors import SpamnbError
from spamnb.scoring.fitted import is_fit_current
from spamnb.store.draft import Draft
from spamnb.store.dump import MEASUREMENTS, STATE, Total
from spamnb.store.ledger import Entry, Packed, identity_of
from spamnb.store.model import Settings
from spamnb.store.terms import HashedMail, id_type, term_ids


class DumpReader:
    def __init__(self) -> None:
        self.draft, self.fit = Draft(None), None
        self.total, self._state_total = Total(), Total()
        self._stated_total = ""
        self.classes: dict[str, int] = {}
        self._settings: dict[str, Any] = {}
        self._packed: dict[tuple[str, ...], Packed] = {}
        self.items: list[tuple[int, Any, str, Any]] = []
        """Each entry and record: its number in the model's order, its table, key and value."""

    def read(self, previous: str, lines: Iterator[str]) -> None:
        # A line is read only once the next has come, since the last may have been cut short.
        for line in lines:
            if previous.startswith(f"{STATE}total\t"):
                self._stated_total = previous
            else:
                (self._state_total if previous.startswith(STATE) else self.total).add(previous)
                self.read_line(*previous.split("\t"))
            previous = line
        expected = self.last_line()
        if not previous.startswith(f"total\t{self.total.lines}") or len(previous) < len(expected):
            raise SpamnbError("the dump is cut short; load a complete one")
        for _, table, key, value in sorted(self.items, key=lambda item: item[0]):
            table[key] = value
        mails = Counter(entry.label for entry in self.draft.ledger.entries.values())
        if previous != expected or mails != self.classes or not self.agrees():
            raise ValueError("it does not agree with itself")
        vocabulary = tuple(self._settings["vocabulary"])
        self.draft.settings = Settings(**self._settings)._replace(vocabulary=vocabulary)

    def last_line(self) -> str:
        return self.total.line()

    def agrees(self) -> bool:
        return self._stated_total == STATE + self._state_total.line()

    def read_line(self, kind: str, *values: str) -> None:
        if kind == "class":
            self.classes[values[0]] = int(values[1])
        elif kind == "setting":
            self._settings[values[0]] = json.loads(values[1])
        elif kind == "mail":
            terms = json.loads(values[3])
            measurements = terms.pop(MEASUREMENTS)
            self._packed[values[:3]] = self.draft.hold(self.pack(values[1], terms, measurements))
        elif kind == "state":
            self.read_state(values[0], *map(json.loads, values[1:]))

    def pack(self, label: str, terms: dict[str, Any], measurements: dict[str, int]) -> bytes:
        ids = {}
        for field, held in terms.items():
            if field == WORD:
                numbers: Iterable[int] = term_ids(WORD, held)
            else:
                numbers = struct.unpack(f">{len(held) // 8}I", bytes.fromhex(held))
            ids[field] = array(id_type(field), numbers).tobytes()
        return HashedMail(ids, measurements, " ".join(terms.get(WORD, ()))).pack()

    def read_state(self, kind: str, facts: Any, value: Any = None) -> None:
        if kind == "mail":
            key, label, version, time, public, path, number = facts
            packed = self._packed[identity_of(key), label, version]
            entry = Entry(label, version, int(time), bool(public), str(path), packed)
            self.items.append((int(number), self.draft.ledger.entries, key, entry))
        elif kind == "record":
            name, key, number = facts
            self.items.append((int(number), self.draft.ledger.records(str(name)), str(key), value))
        elif kind == "fit" and is_fit_current(facts):
            self.fit = facts
