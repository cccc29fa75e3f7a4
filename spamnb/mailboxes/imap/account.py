"""An account on an IMAP server.

A message's id is UIDVALIDITY/UID. Once a folder's UIDVALIDITY changes, its old UIDs may name
other mails, so every message listed before counts as gone.
"""

import builtins
import socket
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from typing import Any

from imapclient import imap_utf7

from spamnb.config import AccountConfig
from spamnb.errors import Unreadable
from spamnb.mailboxes.flags import with_keywords
from spamnb.mailboxes.imap.connection import Connection, FetchedItems
from spamnb.mailboxes.imap.content import batches, download
from spamnb.mailboxes.imap.errors import Declined, Dropped
from spamnb.mailboxes.message import Flags, Message
from spamnb.mailboxes.protocol import Account, Folder, Role
from spamnb.mailboxes.roles import describe_folder
from spamnb.mailboxes.stamps import text_stamp

LISTED_MAILS = 30_000
"""Of a larger folder, only the newest are listed."""
FAILURES_IN_A_ROW = 10
"""When so many mails cannot be fetched, the fault is the server's and not theirs."""

_NO_MAIL = {"\\noselect", "\\nonexistent"}
_VIEWS = {"\\flagged", "\\important"}
_GMAIL_LABELS_ELSEWHERE = {b"\\Inbox", b"\\Sent", b"\\Draft", b"\\Spam", b"\\Trash"}
_MARKED = (
    "OR OR OR ANSWERED FLAGGED OR DELETED DRAFT "
    "OR OR KEYWORD $Forwarded KEYWORD $Junk OR KEYWORD $NotJunk KEYWORD NonJunk"
)


class ImapAccount(Account):
    def __init__(self, config: AccountConfig) -> None:
        super().__init__(config)
        self.downloaded = 0
        """Bytes of mail, since the account was opened."""
        self._connection = Connection(config)
        self._key = config.key
        self._status: dict[bytes, Any] = {}
        """What the server said of the open folder."""
        self._listings: dict[Folder, tuple[str, builtins.list[Message]]] = {}
        """With the token that the folder had, as one run lists a folder several times."""
        self._own_copies: set[str] = set()
        self._failures = 0

    def close(self) -> None:
        self._connection.close()

    def folders(self) -> builtins.list[Folder]:
        with self._connection.asking("list the folders") as client:
            listed = client.list_folders()
            shared = self._shared_prefixes()
        folders = []
        for raw_attributes, separator, raw_name in listed:
            attributes = {_text(attribute).lower() for attribute in raw_attributes}
            id = _text(raw_name)
            if attributes & _NO_MAIL:
                continue
            name = _decoded(id).replace(_text(separator or "/"), "/")
            folder = describe_folder(name, id, self.config, attributes)
            # Other people's folders are not the user's mail, and a view only repeats it.
            if (id.startswith(shared) or attributes & _VIEWS) and not folder.label:
                folder = folder._replace(role=Role.SKIPPED)
            if folder.role is Role.INBOX and id.upper() != "INBOX":  # an old account's, say
                folder = folder._replace(role=Role.GOOD, use="")
            folders.append(folder)
        return folders

    def make_folder(self, name: str) -> Folder:
        with self._connection.asking(f"make the folder {name}") as client:
            prefix, separator = "", _text(client.list_folders("", "INBOX")[0][1] or "/")
            if client.has_capability("NAMESPACE") and (personal := client.namespace().personal):
                prefix = _text(personal[0][0])
            id = _text(imap_utf7.encode(name.replace("/", separator)))
            id = prefix + id.removeprefix(prefix)
            if not client.folder_exists(id):
                client.create_folder(id)
                client.subscribe_folder(id)
        return describe_folder(_decoded(id).replace(separator, "/"), id, self.config)

    def token(self, folder: Folder) -> str:
        if not self._open_if_possible(folder):
            return ""
        names = (b"UIDVALIDITY", b"UIDNEXT", b"EXISTS", b"HIGHESTMODSEQ")
        state = [self._status.get(name) for name in names]
        if self._status[b"EXISTS"] and None in state:
            # Without CONDSTORE, nothing counts the changes to flags.
            try:
                with self._connection.asking(f"search {folder.name}") as client:
                    state += [client.search(criteria) for criteria in ("*", "UNSEEN", _MARKED)]
            except Declined:
                return ""
        return text_stamp(str(state))

    def list(self, folder: Folder, known: Container[str] = ()) -> Iterator[Message]:
        token = self.token(folder)
        if not self._connection.selected:
            return iter(())
        if not token or self._listings.get(folder, [""])[0] != token:
            self._listings[folder] = token, sorted(self._newest(folder), key=lambda m: m.time)
        return iter(self._listings[folder][1])

    def fetch(self, folder: Folder, messages: Iterable[Message]) -> Iterator[Message]:
        for batch in batches(messages):
            yield from self._fetch_batch(folder, batch)

    def flags(self, folder: Folder, message: Message) -> Flags | None:
        self._open(folder)
        return self._flags_in_open_folder(message)

    def move(self, folder: Folder, message: Message, target: Folder) -> Message | None:
        with self._connection.asking("list its capabilities") as client:
            has_move, has_uidplus = client.has_capability("MOVE"), client.has_capability("UIDPLUS")
        copy = None if has_move else self._left_by_cut_move(folder, message, target)
        self._open(target)
        next_uid = self._status.get(b"UIDNEXT", 1)
        self._open(folder, writable=True)
        flags = self._flags_in_open_folder(message)
        # To copy a mail that is flagged as deleted would bring it back, or double it.
        if flags is None or (flags.deleted and not copy):
            return None
        uids = [_uid(message)]
        with self._connection.asking(f"move mail to {target.name}") as client:
            if has_move:
                client.move(uids, target.id)
            else:
                if not copy:
                    client.copy(uids, target.id)
                client.delete_messages(uids, silent=True)
                if has_uidplus:  # a plain EXPUNGE would take the user's deleted mail with it
                    client.uid_expunge(uids)
        if not copy:
            self._open(target)
            arrivals = self._list_from(target, next_uid)
            alike = [other for other in arrivals if other.size == message.size]
            if not (alike or arrivals):
                return None
            copy = (alike or arrivals)[-1]
        self._own_copies.add(copy.stamp)
        return copy

    def start_idle(self, folder: Folder) -> socket.socket | None:
        """A socket that turns readable when the folder changes, or None without IDLE."""
        with self._connection.asking(f"watch {folder.name}") as client:
            if not client.has_capability("IDLE"):
                return None
            if self._connection.selected != (folder.id, False):
                self._open(folder)
            client.idle()
            self._connection.is_idle = True
            watched: socket.socket = client.socket()
            return watched

    def stop_idle(self) -> None:
        with self._connection.asking("end IDLE") as client:
            self._connection.is_idle = False
            client.idle_done()

    def _shared_prefixes(self) -> tuple[str, ...]:
        with self._connection.asking("list its namespaces") as client:
            if not client.has_capability("NAMESPACE"):
                return ()
            _, other_users, shared = client.namespace()
        prefixes = [_text(prefix) for prefix, _ in [*(other_users or ()), *(shared or ())]]
        return tuple(prefix for prefix in prefixes if prefix)

    def _open(self, folder: Folder, writable: bool = False) -> None:
        with self._connection.asking(f"open {folder.name}") as client:
            self._connection.selected = None
            self._status = client.select_folder(folder.id, readonly=not writable)
            self._connection.selected = (folder.id, writable)

    def _open_if_possible(self, folder: Folder) -> bool:
        """A folder may have been removed since LIST, or be closed to us. That stops nothing."""
        try:
            self._open(folder)
        except Declined:
            if folder.role == Role.INBOX:
                raise
            return False
        return True

    def _is_current(self, message: Message) -> bool:
        return message.id.startswith(f"{self._status[b'UIDVALIDITY']}/")

    def _flags_in_open_folder(self, message: Message) -> Flags | None:
        if not self._is_current(message):
            return None
        with self._connection.asking("give a mail's flags") as client:
            flags = client.get_flags([_uid(message)]).get(_uid(message))
        return None if flags is None else _flags(flags)

    def _newest(self, folder: Folder) -> builtins.list[Message]:
        first_uid = 1
        if (too_many := self._status[b"EXISTS"] - LISTED_MAILS) > 0:
            with self._connection.asking(f"list {folder.name}") as client:
                first_uid = min(client.search(str(too_many + 1)), default=1)
        return self._list_from(folder, first_uid)

    def _list_from(self, folder: Folder, first_uid: int) -> builtins.list[Message]:
        if not self._status[b"EXISTS"]:
            return []
        items = ["FLAGS", "INTERNALDATE", "RFC822.SIZE"]
        with self._connection.asking(f"list {folder.name}") as client:
            if client.has_capability("X-GM-EXT-1"):
                items += ["X-GM-MSGID", "X-GM-LABELS"]
            answers: FetchedItems = client.fetch_from(first_uid, items)
        messages = []
        for uid, answer in sorted(answers.items()):
            # The range N:* always holds the last mail, and a server may add news of flags.
            if uid < first_uid or b"RFC822.SIZE" not in answer:
                continue
            # Gmail shows inbox and sent mail again in All Mail, and under each of its labels.
            labels = answer.get(b"X-GM-LABELS") or ()
            if folder.role == Role.GOOD and _GMAIL_LABELS_ELSEWHERE.intersection(labels):
                continue
            messages.append(self._message(folder, uid, answer))
        return messages

    def _message(self, folder: Folder, uid: int, answer: dict[bytes, Any]) -> Message:
        id = f"{self._status[b'UIDVALIDITY']}/{uid}"
        # Gmail's own number is the same in every folder, which saves fetching the mail again.
        place = answer.get(b"X-GM-MSGID") or f"{folder.id}/{id}"
        date = answer.get(b"INTERNALDATE")
        return Message(
            name=f"{self._connection.address}/{folder.name}:{uid}",
            id=id,
            stamp=text_stamp(f"{self._key}/{place}"),
            flags=_flags(answer.get(b"FLAGS", ())),
            time=int(date.timestamp()) if date else 0,
            size=answer[b"RFC822.SIZE"] or 0,
            may_be_text=False,
        )

    def _fetch_batch(self, folder: Folder, batch: builtins.list[Message]) -> Iterator[Message]:
        """One damaged mail can fail a batch or end the connection. Halving the batch finds it."""
        try:
            fetched = self._download(folder, batch)
        except (Declined, Dropped):
            self._open(folder)  # raises if the server itself is the trouble
            if len(batch) > 1:
                yield from self._fetch_batch(folder, batch[: len(batch) // 2])
                yield from self._fetch_batch(folder, batch[len(batch) // 2 :])
                return
            try:
                fetched = self._download(folder, batch)
            except (Declined, Dropped):
                self._failures += 1
                if self._failures >= FAILURES_IN_A_ROW:
                    raise
                yield batch[0]._replace(content=Unreadable("the server cannot send it"))
                return
        self._failures = 0
        yield from fetched

    def _download(self, folder: Folder, batch: builtins.list[Message]) -> builtins.list[Message]:
        if self._connection.selected != (folder.id, False) and not self._open_if_possible(folder):
            return []
        by_uid = {_uid(message): message for message in batch if self._is_current(message)}
        with self._connection.asking(f"send mail from {folder.name}") as client:
            contents = download(client, [*by_uid])
        self.downloaded += sum(map(len, contents.values()))
        return [by_uid[uid]._replace(content=contents[uid]) for uid in by_uid if uid in contents]

    def _left_by_cut_move(self, folder: Folder, message: Message, target: Folder) -> Message | None:
        """Without MOVE a move is COPY and then delete, so a killed run may have left the copy."""
        self._open(target)
        with self._connection.asking(f"search {target.name}") as client:
            uids = client.search(["LARGER", max(message.size - 1, 0), "SMALLER", message.size + 1])
        candidates = [
            other
            for other in (self._list_from(target, min(uids)) if uids else ())
            if (other.size, other.time) == (message.size, message.time)
            and not (other.flags and other.flags.deleted)
            and other.stamp not in self._own_copies
        ]
        if not candidates:
            return None
        originals = [original.content for original in self._download(folder, [message])]
        return next((m for m in self._download(target, candidates) if m.content in originals), None)


def _uid(message: Message) -> int:
    return int(message.id.partition("/")[2])


def _flags(raw_flags: Iterable[object]) -> Flags:
    names = [_text(flag).lower() for flag in raw_flags]
    flags = Flags(
        seen="\\seen" in names,
        answered="\\answered" in names,
        flagged="\\flagged" in names,
        deleted="\\deleted" in names,
        draft="\\draft" in names,
    )
    return with_keywords(flags, [name for name in names if not name.startswith("\\")])


def _text(atom: object) -> str:
    """IMAPClient gives a name as bytes, or as a number if it looks like one."""
    return atom.decode("latin-1") if isinstance(atom, bytes) else str(atom)


def _decoded(name: str) -> str:
    with suppress(ValueError):
        return str(imap_utf7.decode(name.encode("latin-1")))
    return name
