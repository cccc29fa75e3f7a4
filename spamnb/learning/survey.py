"""List the folders that have changed, and read each message that no earlier run has read."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain

from spamnb.errors import SpamnbError, Unreadable
from spamnb.learning.folders import UNSORTED, Copy, KnownFolder, bits_of
from spamnb.learning.keys import is_text
from spamnb.learning.reader import Hooks, Located, Need, Reader
from spamnb.learning.reading import Reading
from spamnb.learning.rules import OLD_AFTER
from spamnb.learning.update import ModelUpdate
from spamnb.mail.compression import EncryptedStore
from spamnb.mailboxes.message import Gone, Message
from spamnb.mailboxes.placeholder import Placeholder
from spamnb.mailboxes.protocol import Role
from spamnb.units import DAY

_TRASH_READ_FOR = 60 * DAY
"""What the user read and deleted shows whom they know. Older trash is not worth its download."""


class Survey:
    def __init__(
        self, folders: list[KnownFolder], update: ModelUpdate, hooks: Hooks, now: int
    ) -> None:
        self.folders = sorted(folders, key=lambda folder: folder.precedence)
        self.reader = Reader(update, hooks, now)
        self.readings: dict[str, Reading] = {}
        """By key, for the mails read in this run."""
        self.vouched_by: dict[str, list[str]] = {}
        """For those that were read in a folder of sent mail, whom and what they vouch for."""
        self._hold, self._warn, self._now = update.draft.hold, hooks.warn, now
        self._has_all_mail = any(folder.folder.special_use == "all" for folder in folders)

    def look(self, retries_unreadable: bool) -> None:
        """Afterwards each folder that has changed has its `found`."""
        changed = self._changed_folders(retries_unreadable)
        local = (self._unknown_in(folder, True) for folder in changed if not folder.is_remote)
        self._read(chain.from_iterable(local), Need.NEWS)
        remote = (self._unknown_in(f, retries_unreadable) for f in changed if f.is_remote)
        self._download(list(chain.from_iterable(remote)))
        self._keep_what_may_be_there()

    def _changed_folders(self, retries_unreadable: bool) -> list[KnownFolder]:
        changed = []
        for folder in filter(self._is_worth_reading, self.folders):
            if folder.is_missing:
                folder.found, folder.is_empty = {}, True
            elif folder.folder.is_ignored and not folder.given_class:
                # Only release 2.0 read it. What it learned from there has to stay in sight.
                folder.found = None if folder.folder.special_use == "items" else {}
            elif not folder.is_unchanged() or (retries_unreadable and folder.unreadable()):
                folder.found = {}
                changed.append(folder)
        return changed

    def _download(self, unknown: list[Located]) -> None:
        # On Gmail a mail has one fingerprint in all its folders, and the first folder decides.
        distinct = {message.fingerprint: (folder, message) for folder, message in reversed(unknown)}
        self._read(self.reader.downloaded(distinct.values(), Need.NEWS), Need.NEWS)
        for folder, message in unknown:
            is_read = message.fingerprint in folder.copies or self._recall(folder, message, False)
            if not is_read:
                folder.has_unread = True

    def read_again(self, places: Iterable[tuple[KnownFolder, str]], need: Need) -> None:
        """Known messages, each named by its folder and fingerprint."""
        fingerprints = defaultdict(set)
        for folder, fingerprint in places:
            is_out_of_reach = folder.is_missing or folder.is_pipe or folder.folder.is_ignored
            if not (
                is_out_of_reach or folder.fault or self.has_features(folder.copies[fingerprint].key)
            ):
                fingerprints[folder].add(fingerprint)
        for folder, wanted in fingerprints.items():
            is_at_hand = wanted <= folder.messages.keys()
            listed = folder.messages.values() if is_at_hand else folder.list(self._known)
            located = ((folder, message) for message in listed if message.fingerprint in wanted)
            self._read(self.reader.downloaded(located, need) if folder.is_remote else located, need)

    def has_features(self, key: str) -> bool:
        return key in self.readings and self.readings[key].packed is not None

    @cached_property
    def _known(self) -> dict[str, Copy]:
        return {
            fingerprint: c
            for folder in self.folders
            for fingerprint, c in folder.last_copies.items()
        }

    def _is_worth_reading(self, folder: KnownFolder) -> bool:
        """Other skipped mail matters only if a copy of it may lie among the good mail."""
        if folder.role is not Role.SKIPPED or folder.is_mostly_spam or folder.last_copies:
            return True
        is_telling = folder.folder.special_use in ("trash", "unsure") or self._has_all_mail
        return is_telling and not folder.folder.is_ignored

    def _unknown_in(self, folder: KnownFolder, retries_unreadable: bool) -> Iterator[Located]:
        is_remote_trash = (
            folder.is_remote and folder.folder.special_use == "trash" and not folder.label
        )
        oldest = self._now - _TRASH_READ_FOR if is_remote_trash and not self._has_all_mail else 0
        for message in folder.list(self._known):
            if not self._recall(folder, message, retries_unreadable) and message.time >= oldest:
                yield folder, message

    def _recall(self, folder: KnownFolder, message: Message, retries_unreadable: bool) -> bool:
        here = folder.last_copies.get(message.fingerprint)
        copy = here or self._known.get(message.fingerprint)
        # The key of a text depends on its path, which the fingerprint does not show.
        if copy is None or is_text(copy.key) or (retries_unreadable and not copy.key):
            return False
        time_and_size = folder.time_and_size(message)
        if copy.time_and_size not in (0, time_and_size):
            return False
        is_newly_sent = (not here or folder.last.role != Role.SENT) and folder.role is Role.SENT
        if is_newly_sent and copy.key not in self.vouched_by:
            return False  # nobody has looked at its recipients yet
        flag_bits = copy.flag_bits if message.flags is None else bits_of(message.flags)
        if not here or (flag_bits, time_and_size) != (copy.flag_bits, copy.time_and_size):
            copy = Copy(copy.key, flag_bits, here.sorting if here else UNSORTED, time_and_size)
        folder.copies[message.fingerprint] = copy
        return True

    def _read(self, located: Iterable[Located], need: Need) -> None:
        for folder, message, result in self.reader.read(located, need):
            if need is Need.NEWS:
                self._note_copy(folder, message, result)
            if isinstance(result, Unreadable):
                continue
            key = folder.copies[message.fingerprint].key  # a header by itself would give another
            if isinstance(result.packed, bytes) and not self.has_features(key):
                self.readings[key] = result._replace(packed=self._hold(result.packed))
            self.readings.setdefault(key, result)
            if result.vouches_for is not None:
                self.vouched_by[key] = result.vouches_for

    def _note_copy(
        self, folder: KnownFolder, message: Message, result: Reading | Unreadable
    ) -> None:
        if isinstance(result, Reading):
            copy = Copy(
                result.key.key, bits_of(result.flags), UNSORTED, folder.time_and_size(message)
            )
            folder.copies[message.fingerprint] = self._known[message.fingerprint] = copy
        elif isinstance(result, EncryptedStore):
            folder.fault = SpamnbError(
                f"{folder.account.config.name or folder.folder.name}: {result}"
            )
        elif isinstance(result, Gone):
            folder.has_unread = True
        else:
            is_news = message.fingerprint not in folder.last_copies
            if folder.label and is_news and not isinstance(result, Placeholder):
                self._warn(f"skipped {message.name}: {result}")
            folder.copies[message.fingerprint] = self._known[message.fingerprint] = Copy("")
            if not (folder.is_remote or os.access(message.id, os.R_OK)):
                folder.sync_token = ""  # which would not show a change of its mode

    def _keep_what_may_be_there(self) -> None:
        """A missing message is gone only if its mail has turned up elsewhere, or nothing hides it.

        A folder that is suddenly empty, or missing, may be on a disk that is not mounted.
        """
        listed = [folder for folder in self.folders if folder.found is not None]
        has_seen_all = all(folder.is_complete for folder in self.folders)
        turned_up = {
            c.key: (f, fingerprint) for f in listed for fingerprint, c in f.new_copies().items()
        }
        for folder in listed:
            since = min(folder.empty_since or self._now, self._now) if folder.is_empty else 0
            is_believed = has_seen_all and self._now - since >= OLD_AFTER
            folder.empty_since = 0
            for fingerprint in folder.last_copies.keys() - folder.copies.keys():
                old = folder.last_copies[fingerprint]
                now_in, new = turned_up.get(old.key, (None, ""))
                if now_in is folder:  # as after a new UIDVALIDITY
                    folder.copies[new] = folder.copies[new]._replace(sorting=old.sorting)
                elif now_in is None and not is_believed:
                    folder.copies[fingerprint], folder.empty_since = old, since
                    folder.sync_token = folder.sync_token if has_seen_all else ""
