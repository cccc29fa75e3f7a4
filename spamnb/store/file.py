"""A model file of any format, as it was when it was opened."""

import os
from functools import cache, cached_property, lru_cache
from typing import TYPE_CHECKING

from spamnb.errors import SpamnbError
from spamnb.history.table import HISTORIES, Histories
from spamnb.senders.book import ModelMail, Senders
from spamnb.store.journaled import VERSION, JournaledFile
from spamnb.store.model import Model, SummedCounts
from spamnb.store.opened import OpenFile
from spamnb.store.records import Records
from spamnb.store.stored import MAILS, Stored, label_in

if TYPE_CHECKING:
    from spamnb.store.ledger import Ledger


class ModelFile:
    """Opening it checks the counts. Readers take no lock."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.stored = _read_format(OpenFile(path))
        self.version, self.settings = self.stored.version, self.stored.settings
        self.site = site_file(self.settings.site)

    def model(self) -> Model:
        return with_site(self.stored.model(), self.site)

    @cached_property
    def shared_model(self) -> Model:
        return self.stored.model()

    def is_current(self) -> bool:
        """Whether the file, and any site's model below it, are still as they were read."""
        now = signature_at(self.path), signature_at(self.settings.site)
        return now == (self.signature, self.site.signature if self.site else None)

    @property
    def signature(self) -> tuple[int, ...]:
        return _signature(self.stored.file.status)

    def records(self, name: str) -> Records:
        return self.stored.records(name)

    def check_ledger(self) -> None:
        self.stored.check("ledger")

    def ledger(self) -> "Ledger":
        from spamnb.store.ledger import Ledger  # a delivery needs none of it

        self.check_ledger()
        ledger = Ledger(self.stored)
        if self.stored.version < VERSION:
            from spamnb.legacy.format2 import convert_records

            convert_records(ledger.records, ledger.table_names())
        return ledger

    def senders(self) -> Senders:
        return senders_with_site(self.mail, self.site)

    @cached_property
    def mail(self) -> ModelMail:
        """A table is read only when it is first needed."""
        records = cache(self.stored.records)
        if self.stored.version < VERSION:
            from spamnb.legacy.format2 import UnconvertedHistories

            histories: Histories = UnconvertedHistories(records)
        else:
            histories = Histories(records(HISTORIES))
        return ModelMail(histories, lambda key: label_in(records(MAILS), key))


def _read_format(file: OpenFile) -> Stored:
    version = file.version()
    if version is None or version > VERSION:
        raise SpamnbError(f"the model {file.path} is from a newer spamnb; upgrade spamnb")
    try:
        if version in (2, VERSION):
            return JournaledFile(file)
        if version == 1:
            from spamnb.legacy.format1 import Format1

            return Format1(file)
    except (LookupError, TypeError, ValueError, AttributeError):
        pass
    raise file.damaged()


def with_site(own: Model, site: ModelFile | None) -> Model:
    """The model of a user of `serve --models` is read on top of the site's."""
    if site is None:
        return own
    _, counts, fit = site.shared_model
    return Model(own.settings, SummedCounts(counts, own.counts), fit)


def senders_with_site(own: ModelMail, site: ModelFile | None) -> Senders:
    return Senders(own, site.mail) if site else Senders(own)


def site_file(path: str) -> ModelFile | None:
    return _site_file(path, current) if (current := signature_at(path)) else None


def _signature(status: os.stat_result) -> tuple[int, ...]:
    """Differs after every change to the file."""
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def signature_at(path: str) -> tuple[int, ...] | None:
    try:
        return _signature(os.stat(path)) if path else None
    except FileNotFoundError:
        return None


@lru_cache(1)
def _site_file(path: str, signature: tuple[int, ...]) -> ModelFile:
    """All users share it. A changed file has another signature, and is read again."""
    return ModelFile(path)
