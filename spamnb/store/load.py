"""Replace a model with the one that a dump holds."""

import struct
from collections.abc import Iterable

from spamnb.errors import SpamnbError
from spamnb.legacy.dump1 import Format1Reader
from spamnb.legacy.format2 import convert_records
from spamnb.store.atomic import locked
from spamnb.store.draft import Sizes
from spamnb.store.dump import FIRST_LINE
from spamnb.store.dump_reader import DumpReader
from spamnb.store.journaled import VERSION


def load_dump(lines: Iterable[str], path: str) -> Sizes:
    """Replace the model at `path`, which is kept as a backup, once the dump has proved whole."""
    texts = (text for line in lines if (text := line.rstrip()))
    first = next(texts, "")
    if not (first.startswith(FIRST_LINE) and first.removeprefix(FIRST_LINE).isdecimal()):
        raise SpamnbError("the input is not a spamnb dump; make one with `spamnb dump`")
    readers = {
        f"{FIRST_LINE}1": Format1Reader,
        f"{FIRST_LINE}2": DumpReader,
        f"{FIRST_LINE}3": DumpReader,
    }
    if first not in readers:
        raise SpamnbError("the dump is from a newer spamnb; upgrade spamnb")
    reader = readers[first]()
    try:
        reader.read(first, texts)
    except (ValueError, LookupError, TypeError, AttributeError, struct.error):
        raise SpamnbError(
            "the dump is damaged or was edited; load one as `spamnb dump` wrote it"
        ) from None
    if first != f"{FIRST_LINE}{VERSION}":
        convert_records(reader.draft.ledger.records, reader.draft.ledger.table_names())
    with locked(path) as real:
        return reader.draft.rewrite(real, backup=True, fit=reader.fit)
