"""Turn what a run sees of a mail into events.

A listing shows only that a mail lies somewhere new. It may have been moved by the user, delivered
a second time, or brought back from a backup. This module tells those apart.
"""

import os
from collections.abc import Iterator, Mapping

from spamnb.bayes.counts import SPAM
from spamnb.history import events
from spamnb.history.events import Event, Evidence
from spamnb.history.record import GONE, INBOX, SENT, SET_ASIDE, TRASH, History
from spamnb.learning.copies import Comparison, Location
from spamnb.learning.folders import KnownFolder
from spamnb.learning.reading import Reading
from spamnb.learning.state import FolderRecord
from spamnb.mailboxes.fingerprints import short_hash
from spamnb.mailboxes.message import Flags

_NO_FLAGS = Flags()


class Observer:
    def __init__(
        self,
        copies: Comparison,
        folders: Mapping[KnownFolder, FolderRecord],
        readings: Mapping[str, Reading],
        now: float,
    ) -> None:
        self._copies, self._folders, self._readings, self._now = copies, folders, readings, now

    def events_of(self, key: str, history: History, learned: str | None) -> Iterator[Event]:
        here, reading = self._copies.now.get(key), self._readings.get(key)
        if here is None:
            last = self._copies.before[key].folder.last
            yield events.Moved(self._now, last.place, GONE, learned)
            return
        if reading and not (history.arrived and history.home):
            yield self._delivery(here, reading)
        if history.correction or history.gone_at:
            yield events.Found(self._folders[here.folder].label)
        # A mail's first flags may be of any age.
        when = self._now if history.arrived or reading is None else reading.time
        yield from self._marks(key, when, learned)
        if history.arrived:
            yield from self._move(key, history, learned)

    def _delivery(self, here: Location, reading: Reading) -> events.Delivered:
        folder, arrived = self._folders[here.folder], reading.time
        if folder.place == INBOX and here.folder.last.was_complete:
            arrived = max(reading.date, reading.file_time)  # a sender may give any date
        if not here.folder.account_key:
            return events.Delivered(arrived or 1, folder.place, reading.verdict, reading.file_time)
        return events.Delivered(
            arrived or 1,
            folder.place,
            reading.verdict,
            reading.file_time,
            _name_of(here),
            reading.delivery,
            is_opened(here),
        )

    def _marks(self, key: str, when: float, learned: str | None) -> Iterator[events.Marked]:
        copies, changes = self._copies, []
        if reflagged := copies.reflagged.get(key):
            last_copy = reflagged.folder.last_copies[reflagged.fingerprint]
            changes.append((reflagged._replace(copy=last_copy).flags, reflagged))
        if appeared := copies.appeared.get(key):
            vanished = copies.vanished.get(key)
            changes.append((vanished.flags if vanished else _NO_FLAGS, appeared))
        for old, location in changes:
            if (new := location.flags) != old:
                yield events.Marked(
                    when,
                    self._folders[location.folder].place,
                    learned,
                    _change(old.seen, new.seen),
                    _change(old.answered, new.answered),
                    _change(old.flagged, new.flagged),
                    _change(old.junk, new.junk),
                    _change(old.not_junk, new.not_junk),
                )

    def _move(self, key: str, history: History, learned: str | None) -> Iterator[events.Moved]:
        copies = self._copies
        appeared, vanished = copies.appeared.get(key), copies.vanished.get(key)
        origin = vanished or copies.before.get(key)
        if appeared is None:
            target = self._folders[copies.now[key].folder].place
            # In a mirror of Gmail, a mail that is archived only leaves the inbox.
            if vanished and vanished.folder.last.place == INBOX and target not in (INBOX, SPAM):
                yield events.Moved(self._now, INBOX, target, learned)
            return
        if origin is None and not history.deleted_from:
            return  # it is known from another account, or from a correction

        source = origin.folder.last.place if origin else GONE
        target = self._folders[appeared.folder].place
        is_copy = origin is not None and vanished is None
        if source == target or (is_copy and not _is_a_telling_copy(source, target)):
            return
        if not self._is_second_delivery(key, history, source):
            evidence = self._evidence(key, history, target)
            yield events.Moved(self._now, source, target, learned, evidence)

    def _is_second_delivery(self, key: str, history: History, source: str) -> bool:
        appeared, reading = self._copies.appeared[key], self._readings.get(key)
        if reading and history.delivery and reading.delivery != history.delivery:
            return True
        if is_opened(appeared) or key in self._copies.vanished:
            return False
        if source == TRASH:
            return True
        if source == GONE:  # a sync program may carry a move in two runs
            return _is_stored_later(appeared, history) and not _is_mirrored(appeared)
        # Another filter may have put a second copy in junk.
        return self._folders[appeared.folder].place == SPAM and _is_stored_later(appeared, history)

    def _evidence(self, key: str, history: History, target: str) -> Evidence:
        copies = self._copies
        appeared, origin = copies.appeared[key], copies.vanished.get(key) or copies.before.get(key)
        is_same_file = origin is not None and origin.fingerprint == appeared.fingerprint
        has_first_name = bool(history.name) and _name_of(appeared) == history.name
        is_later, is_untouched = _is_stored_later(appeared, history), not is_opened(appeared)
        # A mail program either renames a file or writes one with a new name.
        if has_first_name and not is_same_file and (is_untouched or not is_later):
            return Evidence.NONE
        source = origin.folder.last.place if origin else history.deleted_from
        if source not in SET_ASIDE or target in SET_ASIDE or not is_untouched:
            return Evidence.CLEAR
        is_left_behind = origin is not None and key not in copies.vanished
        is_written_anew = is_later and (is_left_behind or not _is_mirrored(appeared))
        return Evidence.WEAK if has_first_name or is_written_anew else Evidence.CLEAR


def is_opened(location: Location) -> bool:
    """Mail is delivered to a Maildir's new/, and a mail program moves it on to cur/."""
    message = location.message
    has_left_new = message is not None and os.path.dirname(message.id).endswith("/cur")
    return has_left_new or location.flags.seen


def _is_a_telling_copy(source: str, target: str) -> bool:
    """Copying a mail says something only into junk, or out of it to where good mail is kept."""
    is_to_good_mail = target not in (*SET_ASIDE, TRASH, SENT)
    return target == SPAM or (source in (*SET_ASIDE, TRASH) and is_to_good_mail)


def _is_stored_later(location: Location, history: History) -> bool:
    first_time = max(history.stored, history.sorted_at)
    return location.message is not None and 0 < first_time < location.message.time


def _is_mirrored(location: Location) -> bool:
    """A sync program writes a mail anew when the user has moved it on the server."""
    return location.folder.account.is_synced(location.folder.folder)


def _name_of(location: Location) -> str:
    folder, message = location.folder, location.message
    name = folder.account.lasting_name(folder.folder, message) if message else ""
    return short_hash(name.encode(errors="replace")) if name else ""


def _change(old: bool, new: bool) -> bool | None:
    return None if old == new else new
