"""What a model file of any format offers."""

from collections.abc import Iterable
from typing import Any, Protocol

from spamnb.store.model import Model, Settings
from spamnb.store.opened import OpenFile
from spamnb.store.records import Records

MAILS = "mails"
"""The table of records that has each learned mail's class, and where its terms lie."""


class Stored(Protocol):
    version: int
    file: OpenFile
    settings: Settings
    sums: dict[str, Any]

    def check(self, part: str) -> None:
        """Raises if the "counts" or the "ledger" are damaged."""

    def model(self) -> Model: ...

    def stems(self) -> Iterable[str]: ...

    def table_names(self) -> list[str]: ...

    def records(self, name: str) -> Records: ...


def label_in(mails: Records, key: str) -> str | None:
    """The class is the first of a mail's values, and needs no JSON parser unless it is escaped."""
    text = mails.text(key)
    if text is None:
        return None
    label = text[2 : text.index('"', 2)]
    return str(mails[key][0]) if "\\" in label else label
