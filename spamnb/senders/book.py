"""The model's account of senders: a line for each mail, added up when a sender is looked for.

Whether a mail is learned, and as what, is the ledger's to say. So nothing here needs mending when
mail is moved, dropped or loaded.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from spamnb.bayes.counts import SPAM
from spamnb.legacy import correspondents
from spamnb.senders.sender import Sender, addresses, hashed, message_ids
from spamnb.senders.standing import Deed as Deed
from spamnb.senders.standing import Note, Noted, Standing, standing_of, still_needed

SENDERS = "senders"
_SEARCHES_BEFORE_INDEX = 50
_HASH = re.compile(r'"([0-9a-f]{16})"')

Tables = Callable[[str], Any]
"""Gives a model's table of records by its name."""


class Senders:
    """With `site`, that model's senders count too. Only `records` is ever changed.

    Make a new one once mails have changed their class, as standings are remembered.
    """

    def __init__(self, records: Tables, site: "Senders | None" = None) -> None:
        self._records, self._site = cache(records), site
        self._table = self._records(SENDERS)
        self._index: dict[str, set[str]] | None = None
        """For each hash, the keys of the mails whose notes hold it, or once did."""
        self._searches = 0
        self._standings: dict[str, Standing] = {}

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
            note = Note(
                sender.address,
                hashed(sender.domain),
                arrived,
                sender.proof,
                int(sender.writes_openly),
                is_in_conversation=int(sender.is_in_conversation),
            )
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
        self._standings.clear()

    def drop_unneeded(self, keys: Iterable[str]) -> None:
        """Of these mails, which are long gone, keep those that still bear on a sender."""
        gone = defaultdict(set)
        for key in keys:
            if (note := self.get(key)) and note.deed != Deed.SENT and not self._label(key):
                gone[note.address].add(key)
        for address, theirs in gone.items():
            notes = {key: n for key, n in self._holding(address).items() if n.address == address}
            if self._standing(address).why_known or any(note.deed for note in notes.values()):
                theirs -= still_needed(notes)
            for key in theirs:
                self.forget(key)

    def get(self, key: str) -> Note | None:
        stored = self._table.get(key)
        return Note(*stored) if stored else None

    def is_known(self, key: str) -> bool:
        """Whether a noted mail is from a known sender, and not forged."""
        note = self.get(key) or Note("")
        standing = self._standing(note.address)
        return bool(standing.why_known) and not standing.is_forged(note.proof, note.arrived)

    def is_forged(self, sender: Sender) -> bool:
        return self._standing(sender.address).is_forged(sender.proof)

    def why_vouched(self, sender: Sender) -> str:
        """Why a mail is never called spam. Empty if it may be."""
        why_known = self._standing(sender.address).why_known
        if why_known and not sender.is_recipient and not self.is_forged(sender):
            return why_known
        return "it answers a mail that you sent" if any(map(self._mails, sender.answers)) else ""

    def is_open(self, sender: Sender) -> bool:
        """Whether a mail is written openly, from a domain that has sent no more spam than good."""
        if not sender.writes_openly:
            return False
        # Spam that merely claimed the domain says nothing of mail that proves it.
        mails = self._mails(hashed(sender.domain))
        labels = [label for note, label in mails if label and note.proof == sender.proof]
        return 2 * labels.count(SPAM) <= len(labels)

    def _standing(self, address: str) -> Standing:
        if address in self._standings:
            return self._standings[address]
        mails = self._mails(address)
        standing = standing_of(address, mails)
        if mails:  # a server meets strangers without end
            self._standings[address] = standing
        return standing

    def _mails(self, name: str) -> Noted:
        """Those whose notes hold this hash, in this model and the site's."""
        found = [(note, self._label(key)) for key, note in self._holding(name).items()]
        found += correspondents.notes_on(self._records, name)
        return [*found, *self._site._mails(name)] if self._site else found

    def _holding(self, name: str) -> dict[str, Note]:
        self._searches += 1
        if self._index is None and self._searches > _SEARCHES_BEFORE_INDEX:
            self._index = defaultdict(set)
            for key, text in self._table.texts().items():
                self._add_to_index(key, text)
        if self._index is None:
            keys = self._table.keys_holding(f'"{name}"') if name else ()
        else:
            keys = self._index.get(name, ())
        return {key: note for key in keys if (note := self.get(key))}

    def _add_to_index(self, key: str, text: str) -> None:
        if self._index is not None:
            for name in _HASH.findall(text):
                self._index[name].add(key)

    def _label(self, key: str) -> str | None:
        label: str | None = self._records("mails").get(key, [None])[0]
        return label

    def _put(self, key: str, note: Note) -> None:
        self._table[key] = note
        self._add_to_index(key, self._table.text(key))
        self._standings.clear()
