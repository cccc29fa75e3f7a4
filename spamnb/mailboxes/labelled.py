"""What learning/ still imports."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spamnb.mailboxes.message import Message
from spamnb.mailboxes.names import class_name as class_name
from spamnb.mailboxes.sources import list_source


class Labelled(NamedTuple):
    label: str
    source: str


def list_classes(sources: Sequence[tuple[object, ...]]) -> Iterator[tuple[str, Message]]:
    import os

    for one in sources:
        label, path = str(one[0]), str(one[1])
        if not os.path.isdir(path):
            yield from ((label, message) for message in list_source(path))
            continue
        from spamnb.mailboxes.plain import PlainAccount
        from spamnb.mailboxes.sources import Source

        account = PlainAccount([Source(label, path, None, len(one) > 3 and bool(one[3]))])
        yield from ((label, message) for message in account.list(account.folders()[0]))
