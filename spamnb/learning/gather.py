"""Make a MailState of each mail, from where it lies now, where it lay, and the ledger."""

import os
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from heapq import nlargest
from typing import Any, NamedTuple

from spamnb.bayes.counts import SPAM
from spamnb.learning import rules
from spamnb.learning.folders import Copy, KnownFolder, flags_of
from spamnb.learning.keys import adopt_earlier_key
from spamnb.learning.reader import Need
from spamnb.learning.reading import Reading
from spamnb.learning.state import HISTORIES, History, MailState, NewCopy, history_of
from spamnb.learning.survey import Survey
from spamnb.learning.update import ModelUpdate
from spamnb.mailboxes.protocol import Role

_MOSTLY = 0.8
_FEWEST_TO_TELL = 20
"""Of mails, for a habit."""


class Whereabouts(NamedTuple):
    folder: KnownFolder
    fingerprint: str
    copy: Copy


class Mails(dict[str, MailState]):
    """By key. `keys` chooses them; without it, they are all that the folders hold or held."""

    def __init__(
        self, survey: Survey, update: ModelUpdate, now: float, keys: Collection[str] | None
    ) -> None:
        self.survey, self.model, self.now = survey, update, now
        ledger, folders = update.ledger, survey.folders
        self.places = _first_copies(((f, f.copies) for f in folders), keys)
        """Of each mail, the copy that counts."""
        by_last_rank = sorted(folders, key=lambda folder: folder.last.rank)
        last_places = _first_copies(((f, f.last_copies) for f in by_last_rank), keys)
        new_copies = ((f, f.new_copies()) for f in folders)
        new_places = _first_copies(new_copies, keys) if last_places or ledger.entries else {}
        self.disputes = _disputes(folders, self.places)
        for key, read in survey.readings.items():
            if key in self.places and (read.key.path or read.key.format_1_key):
                adopt_earlier_key(ledger, read.key, self.places[key].folder.label)

        stored: Mapping[str, list[Any]] = ledger.records(HISTORIES)
        labels = {key: ledger.entries[key].label for key in keys or () if key in ledger.entries}
        if keys is None:
            stored, labels = ledger.records(HISTORIES).as_dict(), ledger.entries.labels()
        records, corrections = {f: f.record() for f in folders}, dict(ledger.corrections)
        self.stored_histories: dict[str, History] = {}
        for key in self.places | last_places:
            place, last = self.places.get(key), last_places.get(key)
            folder = records[place.folder] if place else None
            flags = flags_of((place or last_places[key]).copy.flag_bits)
            self.stored_histories[key] = History(*stored.get(key, ()))
            history = self.stored_histories[key]
            if place and key in survey.readings and not history.arrived:
                history = _first_history(survey.readings[key], place.folder)
            if correction := corrections.get(key):
                correction = rules.standing_correction(correction, folder.label if folder else None)
            came_from, learned = last.folder.last if last else None, labels.get(key)
            self[key] = MailState(
                folder, flags, history, learned, came_from, correction, key in self.disputes
            )
            if place and (last or history.is_gone_from_junk):
                new = _new_copy(new_places[key], last, history) if key in new_places else None
                if move := rules.users_move(self[key], new):
                    self.amend(key, user_move=move, user_moved_at=now)
        self.note_plain_spam(survey.plain_spam)
        self._note_unseen(is_all_filtered=keys is None and _passes_through_us(self.values()))
        self.look_up_senders(self)
        if keys is None and _is_unread_usual(self.values(), labels.values()):
            self.update({key: mail._replace(is_unread_usual=True) for key, mail in self.items()})

    def wanted_class(self, key: str) -> str | None:
        return rules.wanted_class(self[key], self.now)

    def amend(self, key: str, **facts: Any) -> None:
        """Add to a mail's history."""
        self[key] = self[key]._replace(history=self[key].history._replace(**facts))

    def note_plain_spam(self, keys: set[str]) -> None:
        self.survey.plain_spam |= keys
        for key in keys & self.keys():
            self.amend(key, is_plain_spam=True)

    def read_again(self, keys: Iterable[str], need: Need) -> None:
        self.survey.read_again([self.places[key][:2] for key in keys], need)

    def _note_unseen(self, is_all_filtered: bool) -> None:
        """The mail that has left the account, and the moves that only a header shows."""
        for key, mail in self.items():
            history, last = mail.history, mail.last_folder
            if mail.folder is None:
                was_in_junk = last is not None and last.label == SPAM
                self.amend(key, gone_at=int(self.now), is_gone_from_junk=was_in_junk)
            elif history.gone_at:
                self.amend(key, gone_at=0, is_gone_from_junk=False)
            elif history.verdict and not history.sorted_at:
                is_touched = history.verdict == SPAM and self._is_touched(self.places[key])
                if move := rules.unseen_move(mail, is_touched, is_all_filtered):
                    self.amend(key, user_move=move, user_moved_at=history.arrived)

    def _is_touched(self, place: Whereabouts) -> bool:
        """A server does not show it. But no delivery that junks spam leaves it in the inbox."""
        is_in_remote_inbox = place.folder.is_remote and place.folder.role is Role.INBOX
        return _is_opened(place) or (is_in_remote_inbox and self._is_junked_on_delivery)

    @cached_property
    def _is_junked_on_delivery(self) -> bool:
        junk = (f.last_copies.values() for f in self.survey.folders if f.label == SPAM)
        histories = (history_of(self.model.ledger, c.key) for copies in junk for c in copies)
        return any(h.verdict == SPAM and not (h.sorted_at or h.user_move) for h in histories)

    def look_up_senders(self, keys: Iterable[str]) -> None:
        """Only for the mail whose lesson may depend on it."""
        for key in keys:
            mail = self[key]
            if mail.flags.seen and not mail.learned and rules.is_above(rules.CLEARLY_GOOD, mail):
                self[key] = mail._replace(has_known_sender=self.model.senders.is_known(key))


def changed_keys(folders: Iterable[KnownFolder]) -> set[str]:
    """The mails that have come, gone, or got other flags."""
    differing = (f.copies.items() ^ f.last_copies.items() for f in folders if f.found is not None)
    return {copy.key for copies in differing for _, copy in copies} - {""}


def _first_copies(
    folders: Iterable[tuple[KnownFolder, Mapping[str, Copy]]], keys: Collection[str] | None
) -> dict[str, Whereabouts]:
    places: dict[str, Whereabouts] = {}
    for folder, copies in folders if keys is None or keys else ():
        for fingerprint, copy in copies.items():
            if (keys is None or copy.key in keys) and copy.key not in places:
                places[copy.key] = Whereabouts(folder, fingerprint, copy)
    places.pop("", None)
    return places


def _first_history(reading: Reading, folder: KnownFolder) -> History:
    arrived = reading.time
    if folder.role is Role.INBOX and folder.last.was_complete:
        arrived = max(reading.date, reading.file_time)  # a sender may give any date
    return History(arrived or 1, reading.file_time, reading.verdict, reading.is_verdict_on_top)


def _new_copy(new: Whereabouts, last: Whereabouts | None, history: History) -> NewCopy:
    folder, message = new.folder, new.folder.messages.get(new.fingerprint)
    is_only_copy = last is None or last.fingerprint not in last.folder.copies
    is_later = message is not None and 0 < max(history.stored, history.sorted_at) < message.time
    is_delivery = is_later and not _is_opened(new)
    if is_delivery and is_only_copy and folder.account.is_synced(folder.folder):
        is_delivery = False  # a sync program writes a moved mail anew
    return NewCopy(folder.record(), is_delivery, is_only_copy)


def _is_opened(place: Whereabouts) -> bool:
    """Mail is delivered to a Maildir's new/, and a mail program moves it on to cur/."""
    message = place.folder.messages.get(place.fingerprint)
    has_left_new = message is not None and os.path.dirname(message.id).endswith("/cur")
    return has_left_new or flags_of(place.copy.flag_bits).seen


def _is_unread_usual(mails: Iterable[MailState], learned: Collection[str]) -> bool:
    good = [mail for mail in mails if mail.folder and mail.folder.label not in (SPAM, None)]
    unread = sum(1 for m in good if m.folder and m.folder.role == Role.INBOX and not m.flags.seen)
    if unread == len(good) and set(learned) <= {SPAM}:
        return True  # however few these are, there is no other good mail
    return unread >= max(_FEWEST_TO_TELL, _MOSTLY * len(good))


def _passes_through_us(mails: Iterable[MailState]) -> bool:
    """If nearly all new mail has our header, then we see it on delivery and drop forged ones."""
    histories = (mail.history for mail in mails if mail.folder and mail.folder.label)
    newest = nlargest(_FEWEST_TO_TELL, histories, key=lambda history: history.arrived)
    return sum(1 for h in newest if h.verdict and not h.sorted_at) >= _MOSTLY * _FEWEST_TO_TELL


def _disputes(folders: Iterable[KnownFolder], places: Mapping[str, Whereabouts]) -> dict[str, str]:
    """A warning for each mail that the command gives under two classes."""

    def name(folder: KnownFolder, fingerprint: str) -> str:
        message = folder.messages.get(fingerprint)
        return f"{message.name if message else folder.folder.name} ({folder.label})"

    warnings = {}
    for folder in folders:
        for fingerprint, copy in folder.copies.items() if folder.given else ():
            if (first := places.get(copy.key)) and first.folder.given != folder.given:
                both = f"{name(first.folder, first.fingerprint)} and {name(folder, fingerprint)}"
                warnings[copy.key] = f"skipped one mail given as both {both}; remove one copy"
    return warnings
