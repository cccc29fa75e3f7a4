"""Read a model of format 2: what was counted, and the journal of changes since."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from spamnb.store.counts import Change, StoredCounts
from spamnb.store.layout import VERSION, Layout
from spamnb.store.model import Model, Settings, stored_fit
from spamnb.store.opened import OpenFile
from spamnb.store.records import Records
from spamnb.store.table import PackedTable
from spamnb.store.terms import HashedMail, id_type

if TYPE_CHECKING:
    from spamnb.store.blocks import ClassTerms, StoredTerms


class Format2(Layout):
    version = VERSION

    def __init__(self, file: OpenFile) -> None:
        super().__init__(file)
        self.check("counts")
        self._ids: dict[str, bytes] = {}
        self.settings = Settings.from_stored(self.contents["settings"])
        self.changes: list[Change] = [
            (sign, label, public, HashedMail(*mail))
            for record in self.journal
            for sign, label, public, mail in record["changes"]
        ]

    def check_ledger(self) -> None:
        self.check("ledger")

    def model(self, unsaved: Sequence[Change] = ()) -> Model:
        tables = {
            field: PackedTable(*map(self.read, spans))
            for field, spans in self.contents["tables"].items()
        }
        counts = StoredCounts(self.contents["sums"], tables, self.stored_stems)
        counts.correct([*self.changes, *unsaved])
        return Model(self.settings, counts, stored_fit(self.contents["fit"], counts))

    def stems(self) -> Iterator[str]:
        """Texts that hold every stem of the stored mails and the journal's."""
        yield from self.stored_stems()
        yield from (mail.stems for _, _, _, mail in self.changes)

    def table_names(self) -> list[str]:
        in_journal = (name for record in self.journal for name in record["records"])
        return [*self.contents["records"], *in_journal]

    def records(self, name: str) -> Records:
        changes: dict[str, str | None] = {}
        for record in self.journal:
            changes.update(record["records"].get(name, {}))
        span = self.contents["records"].get(name)
        return Records(self.read(span) if span else b"", changes)

    def locate(self, label: str, place: int) -> "bytes | StoredTerms":
        """A place from 0 up is the mail's number in its class; from -1 down, in the journal."""
        from spamnb.store.blocks import StoredTerms

        if place < 0:
            return self.changes[-1 - place][3].pack()
        return StoredTerms(self._class_terms[label], place)

    @cached_property
    def _class_terms(self) -> dict[str, "ClassTerms"]:
        from spamnb.store.blocks import ClassTerms  # a delivery reads no mail's terms

        return {label: ClassTerms(label, self) for label in self.contents["blocks"]}

    def ids(self, field: str) -> memoryview:
        if field not in self._ids:
            self._ids[field] = self.read(self.contents["tables"][field][0])
        return memoryview(self._ids[field]).cast(id_type(field))
