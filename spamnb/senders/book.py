"""The model's account of senders: a line for each mail, added up when a sender is looked for.

Whether a mail is learned, and as what, is the ledger's to say. So nothing here needs mending when
mail is moved, dropped or loaded.
"""

import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from spamnb.bayes.counts import SPAM
from spamnb.legacy import correspondents
from spamnb.senders.authentication import Proof
from spamnb.senders.sender import Sender, addresses, hashed, message_ids
from spamnb.senders.standing import DAY, History, Note, is_forged, why_known
from spamnb.senders.standing import Deed as Deed

SENDERS = "senders"
_SEARCHES_BEFORE_INDEX = 30

Tables = Callable[[str], Any]
"""Gives a model's table of records by its name."""


class Senders:
    """With `site`, that model's senders count too. Only `records` is ever changed."""

    def __init__(self, records: Tables, site: "Senders | None" = None) -> None:
        self._records, self._site = cache(records), site
        self._table = self._records(SENDERS)
        self._index: dict[str, set[str]] | None = None
        """For each hash, the keys of the mails whose notes hold it, or once did."""
        self._searches = 0
        self._known: dict[str, tuple[bool, History]] = {}

    def __contains__(self, key: str) -> bool:
        return key in self._table

    def note(self, key: str, sender: Sender, arrived: int, is_sent: bool = False) -> None:
        """Keep what a mail has shown. What the user did with it stays as it was."""
        old = self.get(key)
        if is_sent:
            to = [hashed(address) for field in sender.recipients for address in addresses(field)]
            sent = to + message_ids(sender.message_id)
            note = Note(sender.address, arrived=arrived, deed=Deed.SENT, when=arrived, sent=sent)
        elif old is None:
            domain = hashed(sender.domain)
            note = Note(sender.address, domain, arrived, sender.proof, int(sender.writes_openly))
        else:  # the first look may have been at the header alone
            note = old._replace(writes_openly=int(old.writes_openly or sender.writes_openly))
        self._put(key, note)

    def mark(self, key: str, deed: Deed, when: float) -> None:
        """A mail that has been rescued, junked or answered is not made less by being read."""
        note = self.get(key)
        if note is None or note.deed in (deed, Deed.SENT):
            return
        if note.deed == Deed.NONE or deed not in (Deed.NONE, Deed.READ):
            self._put(key, note._replace(deed=deed, when=round(when, 3)))

    def forget(self, key: str) -> None:
        self._table.pop(key, None)
        self._known.clear()

    def drop_unneeded(self, keys: Iterable[str]) -> None:
        """Of these mails, which are long gone, keep those that still bear on a sender."""
        kept: Counter[tuple[str, str, int]] = Counter()
        notes = {key: note for key in keys if (note := self.get(key)) and not self._label(key)}
        days = set()
        for key, note in sorted(notes.items(), key=lambda item: -item[1].when):
            kind = note.address, note.deed, note.proof
            if note.deed == Deed.READ and (kind, note.arrived // DAY) not in days:
                days.add((kind, note.arrived // DAY))
                is_needed = kept[kind] < 2
            else:
                is_needed = note.deed not in (Deed.NONE, Deed.READ) and not kept[kind]
            kept[kind] += is_needed
            if not (is_needed or note.sent):
                self.forget(key)

    def get(self, key: str) -> Note | None:
        stored = self._table.get(key)
        return Note(*stored) if stored else None

    def is_known(self, key: str) -> bool:
        """Whether a noted mail is from a known sender, and not forged."""
        note = self.get(key)
        if note is None or not note.address:
            return False
        if note.address not in self._known:
            history = self._history(note.address)
            self._known[note.address] = bool(why_known(note.address, history)), history
        is_known, history = self._known[note.address]
        return is_known and not is_forged(note.proof, note.arrived, history)

    def is_forged(self, sender: Sender) -> bool:
        """For a mail that has just come."""
        return is_forged(sender.proof, time.time() + DAY, self._history(sender.address))

    def why_vouched(self, sender: Sender) -> str:
        """Why the mail is never called spam. Empty if it may be."""
        known = why_known(sender.address, self._history(sender.address))
        if known and not sender.is_recipient and not self.is_forged(sender):
            return known
        if any(self._history(message_id) for message_id in sender.answers):
            return "it answers a mail that you sent"
        return ""

    def is_open(self, sender: Sender) -> bool:
        """Whether the mail is written openly, from a domain that has sent no learned spam."""
        if not sender.writes_openly or sender.is_recipient:
            return False
        history = self._history(hashed(sender.domain))
        return not any(label == SPAM and note.proof != Proof.FORGED for note, label in history)

    def _history(self, name: str) -> History:
        """The mails whose notes hold this hash."""
        if not name:
            return []
        found = [(note, self._label(key)) for key in self._keys(name) if (note := self.get(key))]
        found += correspondents.history(self._records, name)
        return [*found, *self._site._history(name)] if self._site else found

    def _keys(self, name: str) -> Iterable[str]:
        if self._index is None:
            self._index = defaultdict(set)
            for key, text in self._table.texts().items():
                self._add_to_index(key, text)
        return self._index.get(name, ())

    def _add_to_index(self, key: str, text: str) -> None:
        if self._index is not None:
            for name in re.findall(r'"(\w{16})"', text):
                self._index[name].add(key)

    def _label(self, key: str) -> str | None:
        label: str | None = self._records("mails").get(key, [None])[0]
        return label

    def _put(self, key: str, note: Note) -> None:
        self._table[key] = note
        self._add_to_index(key, self._table.text(key))
        self._known.clear()
