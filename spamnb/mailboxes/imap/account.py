"""An account on an IMAP server.

A message's id is UIDVALIDITY/UID. Once a folder's UIDVALIDITY changes, its old UIDs may name
other mails, so every message listed before counts as gone.
"""

import builtins
import socket
import time
from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import suppress
from functools import cache
from operator import attrgetter

from spamnb.config import AccountConfig
from spamnb.errors import Unreadable
from spamnb.mailboxes.fingerprints import text_hash
from spamnb.mailboxes.flags import with_keywords
from spamnb.mailboxes.imap import listing
from spamnb.mailboxes.imap.client import Client
from spamnb.mailboxes.imap.connection import Connection
from spamnb.mailboxes.imap.content import batches, download, download_headers, is_stub
from spamnb.mailboxes.imap.errors import Declined, Dropped, Unreachable
from spamnb.mailboxes.imap.folders import list_folders, make_folder
from spamnb.mailboxes.imap.listing import Rows, Status, fetch_rows, newest_marked, updated
from spamnb.mailboxes.message import Flags, Message
from spamnb.mailboxes.protocol import Account, Folder, Role

MOST_FAILURES = 10
"""After so many mails that cannot be fetched, the rest of their folder waits for a later run."""
_OTHER_FOLDERS_TRIED = 3
_WITHHELD_SECONDS = 600

Batch = list[Message]
Download = Callable[[Client, list[int]], dict[int, bytes]]


class ImapAccount(Account):
    can_move = True

    def __init__(self, config: AccountConfig) -> None:
        super().__init__(config)
        self._connection = Connection(config, lambda: self.is_dry_run)
        self._ask = self._connection.ask
        self._status = Status()
        """Of the open folder."""
        self._own_copies: set[str] = set()

    def close(self) -> None:
        self._connection.close()

    def is_spent(self) -> bool:
        return self._connection.is_spent()

    def folders(self) -> builtins.list[Folder]:
        return list_folders(self._connection, self.config)

    def make_folder(self, name: str) -> Folder:
        return self._ask(f"make the folder {name}", lambda c: make_folder(c, name, self.config))

    def sync_token(self, folder: Folder) -> str:
        status = self._open(folder)
        signs: builtins.list[object] = [*status]
        if status.mails and not status.modseq:
            with suppress(Declined):  # the flags are then read with the next other change
                signs += self._ask(f"search {folder.name}", lambda c: newest_marked(c, status))
        # Nothing tells when the server gives a mail that it left out, so list again now and then.
        if self._connection.notes.read(f"withheld in {folder.id}")[1]:
            signs.append(time.time() // _WITHHELD_SECONDS)
        return text_hash(str(signs))

    def list(self, folder: Folder, known: Container[str] = ()) -> Iterator[Message]:
        notes, name = self._connection.notes, f"listing of {folder.id}"
        fields, uids, values = notes.read(name)[1] or ((), (), ())
        earlier, kept = Status(*fields), dict(zip(uids, values))
        status = self._open(folder)
        rows = self._ask(f"list {folder.name}", lambda c: updated(c, status, earlier, kept))
        if (status, rows) != (earlier, kept):
            notes.write(name, (status, [*rows], [*rows.values()]))
        if all(rows.values()):
            notes.remove(f"withheld in {folder.id}")
        else:
            notes.write(f"withheld in {folder.id}", True)
        return iter(sorted(self._messages(folder, rows), key=attrgetter("time")))

    def fetch(self, folder: Folder, messages: Iterable[Message]) -> Iterator[Message]:
        return self._fetch(folder, messages, download)

    def fetch_headers(self, folder: Folder, messages: Iterable[Message]) -> Iterator[Message]:
        return self._fetch(folder, messages, download_headers)

    def lasting_name(self, folder: Folder, message: Message) -> str:
        return f"{folder.id}/{message.id}"

    def flags(self, folder: Folder, message: Message, for_moving: bool = False) -> Flags | None:
        self._open(folder, for_moving)
        if not self._is_current(message):
            return None
        uid = _uid(message)
        rows = self._ask("give a mail's flags", lambda c: fetch_rows(c, [uid]))
        return _flags(rows[uid][0]) if uid in rows else None

    def move(self, folder: Folder, message: Message, target: Folder) -> Message | None:
        has_move = self._connection.offers("MOVE")
        copy = None if has_move else self._left_by_cut_move(folder, message, target)
        first_new_uid = self._open(target).next_uid
        flags = self.flags(folder, message, for_moving=True)
        # To copy a mail that is flagged as deleted would bring it back, or double it.
        if flags is None or (flags.deleted and not copy):
            return None
        uids, action = [_uid(message)], f"move mail to {target.name}"
        if has_move:
            self._ask(action, lambda c: c.move(uids, target.id))
        else:
            if not copy:  # a refused COPY may have been made, and the next run looks first
                self._ask(action, lambda c: c.copy(uids, target.id), may_repeat=False)
            self._ask(f"take mail out of {folder.name}", lambda c: _delete(c, uids))
        if copy := copy or self._arrival(message, target, first_new_uid):
            self._own_copies.add(copy.fingerprint)
        elif (flags := self.flags(folder, message)) and not flags.deleted:
            raise Declined(f"{self._connection.address}: the server did not {action}")
        return copy

    def start_idle(self) -> tuple[socket.socket | None, bool]:
        """A socket that turns readable when the open folder changes, and whether it has already."""
        if self._connection.offers("IDLE"):
            with suppress(Declined):
                return self._ask("idle", lambda c: (c.socket(), c.begin_idle(self._status.mails)))
        return None, False

    def stop_idle(self) -> None:
        self._ask("end IDLE", Client.end_idle)

    def _open(self, folder: Folder, for_moving: bool = False) -> Status:
        action = f"let mail leave {folder.name}" if for_moving else f"open {folder.name}"
        self._status = self._ask(action, lambda c: listing.open_folder(c, folder.id, for_moving))
        return self._status

    def _is_current(self, message: Message) -> bool:
        return message.id.startswith(f"{self._status.validity}/")

    def _messages(self, folder: Folder, rows: Rows) -> Iterator[Message]:
        key, path = self.config.key, f"{self._connection.address}/{folder.name}"
        for uid in filter(rows.get, rows):
            flags, is_elsewhere, date, size, gmail_id = rows[uid]
            # Gmail shows inbox and sent mail again in All Mail, and under each of its labels.
            if is_elsewhere and folder.role is Role.GOOD:
                continue
            id = f"{self._status.validity}/{uid}"
            # Gmail's own number is the same in every folder, which saves fetching the mail again.
            fingerprint = text_hash(f"{key}/{gmail_id}" if gmail_id else f"{key}/{folder.id}/{id}")
            yield Message(
                f"{path}:{uid}", id, fingerprint, _flags(flags), date, size, may_be_text=False
            )

    def _fetch(self, folder: Folder, wanted: Iterable[Message], how: Download) -> Iterator[Message]:
        """One damaged mail can fail a batch or end the connection. Halving the batch finds it."""
        waiting, failures = deque(batches(wanted)), 0
        while waiting and failures < MOST_FAILURES:
            batch = waiting.popleft()
            self._open(folder)  # raises if the folder or the server itself is the trouble
            try:
                yield from self._download(batch, how, f"send mail from {folder.name}")
            except (Declined, Dropped) as error:
                if half := len(batch) // 2:
                    waiting.extendleft([batch[half:], batch[:half]])
                elif self._sends_other_mail(batch[0]):
                    failures += 1
                    yield from self._last_try(folder, batch[0], how)
                else:
                    raise Unreachable(str(error), error.is_passing) from None

    def _sends_other_mail(self, refused: Message) -> bool:
        """Yahoo has the same words for a damaged mail as for a busy server."""
        refusals = 0
        for folder in self.folders():
            if folder.role is Role.SKIPPED or refusals == _OTHER_FOLDERS_TRIED:
                continue
            try:
                if others := [
                    other for other in self.list(folder) if other.fingerprint != refused.fingerprint
                ]:
                    self._download([min(others, key=attrgetter("size"))], download, "send any mail")
                    return True
            except (Declined, Dropped):
                refusals += 1
        return not refusals

    def _last_try(self, folder: Folder, message: Message, how: Download) -> Batch:
        self._open(folder)
        try:
            return self._download([message], how, f"send {message.name}")
        except (Declined, Dropped) as error:
            unreadable = message._replace(content=Unreadable("the server cannot send it"))
            return [] if error.is_passing else [unreadable]

    def _download(self, batch: Batch, how: Download, action: str) -> Batch:
        """From the open folder."""
        by_uid = {_uid(message): message for message in batch if self._is_current(message)}
        contents = self._ask(action, lambda c: how(c, [*by_uid]))
        stub = Unreadable("the server sends only a notice in its place")
        return [
            message._replace(content=stub if is_stub(contents[uid]) else contents[uid])
            for uid, message in by_uid.items()
            if uid in contents
        ]

    def _arrival(self, message: Message, target: Folder, first_uid: int) -> Message | None:
        """The moved mail among what has just come to `target`."""
        if not (uids := range(first_uid, self._open(target).next_uid)):
            # On Gmail, it may have had that label before.
            return next(
                (m for m in self.list(target) if m.fingerprint == message.fingerprint), None
            )
        rows = self._ask("find a moved mail", lambda c: fetch_rows(c, uids))
        arrivals = [*self._messages(target, rows)]
        arrivals.sort(key=lambda other: (other.size == message.size, other.time == message.time))
        return arrivals[-1] if arrivals else None

    def _left_by_cut_move(self, folder: Folder, message: Message, target: Folder) -> Message | None:
        """Without MOVE a move is COPY and then delete, so a killed run may have left the copy."""
        candidates = [
            other
            for other in self.list(target)
            if (other.size, other.time) == (message.size, message.time)
            and not (other.flags and other.flags.deleted)
            and other.fingerprint not in self._own_copies
        ]
        if not candidates:
            return None
        copies = self._download(candidates, download, f"send mail from {target.name}")
        self._open(folder)
        original = self._download([message], download, f"send {message.name}")
        contents = [mail.content for mail in original]
        return next((copy for copy in copies if copy.content in contents), None)


def _delete(client: Client, uids: list[int]) -> None:
    client.delete_messages(uids, silent=True)
    if client.has_capability("UIDPLUS"):  # a plain EXPUNGE would take the user's deleted mail too
        client.uid_expunge(uids)


def _uid(message: Message) -> int:
    return int(message.id.partition("/")[2])


@cache
def _flags(text: str) -> Flags:
    names = text.split()
    flags = Flags(*(f"\\{field}" in names for field in Flags._fields))  # named as in IMAP
    return with_keywords(flags, [name for name in names if not name.startswith("\\")])
