"""The three tables in which release 2.0 kept the people that the user had written to.

They are read where they lie, so they also count in a model that is never written again.
"""

from collections.abc import Callable, Iterator
from typing import Any

from spamnb.bayes.counts import SPAM
from spamnb.senders.standing import Deed, Note


def notes_on(records: Callable[[str], Any], address: str) -> Iterator[tuple[Note, str | None]]:
    """What they say of a hashed address, as the notes that would be made today."""
    if address in records("own addresses"):
        yield Note(address, deed=Deed.SENT), None
    if address not in records("written to"):
        return
    yield Note("", deed=Deed.SENT, sent=[address]), None
    mails = records("mails")
    for name in records("junked senders").keys_starting(address):
        key = name.removeprefix(address)
        label, _, arrived, *_ = mails.get(key, (None, "", 0))
        if label == SPAM:  # a mail that has been rescued or forgotten since withdraws nothing
            yield Note(address, deed=Deed.JUNKED, when=arrived), SPAM
