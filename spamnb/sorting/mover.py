"""Make the moves that are on record, there or back."""

from collections.abc import Callable

from spamnb.errors import SpamnbError
from spamnb.history.events import Undone
from spamnb.learning.folders import SORTED, Copy, KnownFolder, account_id, copies_table
from spamnb.learning.state import FOLDERS
from spamnb.learning.update import ModelUpdate
from spamnb.mailboxes.imap.errors import Unreachable
from spamnb.mailboxes.message import Message
from spamnb.mailboxes.named import NamedFolder
from spamnb.sorting.moves import Move, read_moves
from spamnb.sorting.new_mail import is_marked_by_user

OnMove = Callable[[Move, KnownFolder, Message], None]
"""Hears of each move, and of where the message then lies."""


class Mover:
    """It holds no lock while it moves mail: the server may run `spamnb moved` on the same model."""

    def __init__(self, update: ModelUpdate, folders: list[KnownFolder]) -> None:
        self._update, self._account = update, folders[0].account
        self._folders = {folder.folder.name: folder for folder in folders}
        self._listed: dict[str, dict[str, Message]] = {}
        self._outcomes: list[tuple[Move, Move, Message | None]] = []

    def carry_out(self, made: OnMove) -> None:
        """A move that fails stays on record, and the others are still tried."""
        ours, failures = account_id(self._account.config.key), []
        try:
            for move in read_moves(self._update.ledger):
                try:
                    if move.account == ours and move.is_pending:
                        self._move(move, made)
                except Unreachable:
                    raise
                except SpamnbError as error:
                    failures.append(error)
        finally:
            if self._outcomes:
                self._record()
        if failures:
            raise failures[0]

    def _move(self, move: Move, made: OnMove) -> None:
        source, target = map(self._folders.get, move.way)
        if any(folder.fault for folder in (source, target) if folder):
            return
        message = self._find(source, move) if source else None
        if source is None or message is None:
            self._settle_vanished(move, target)
        elif not self._account.may_move(source.folder, message):
            self._note_dropped(move)
        elif self._account.is_dry_run:
            made(move, source, message)
        else:
            self._move_message(move, source, message, made)

    def _settle_vanished(self, move: Move, target: KnownFolder | None) -> None:
        """A run that was cut off has moved the mail, or the user has."""
        if target and any(copy.key == move.key for copy in target.copies.values()):
            self._note_done(move, None)
        elif not (target and target.has_unread):
            self._note_dropped(move)

    def _move_message(
        self, move: Move, source: KnownFolder, message: Message, made: OnMove
    ) -> None:
        flags = self._account.flags(source.folder, message)
        if flags is None:
            return  # the next run sees where it went
        # The flag "deleted" may come from our own unfinished move, which the account can tell.
        if move.state == "planned" and is_marked_by_user(flags._replace(deleted=False)):
            self._note_dropped(move)
            return
        target = self._folders.get(move.way[1]) or self._new_folder(move.way[1])
        if moved := self._account.move(source.folder, message, target.folder):
            self._note_done(move, moved)
            made(move, target, moved)
        elif flags.deleted:
            self._note_dropped(move)

    def _note_done(self, move: Move, moved: Message | None) -> None:
        done = move._replace(state="moved" if move.state == "planned" else "undone")
        self._outcomes.append((move, done, moved))

    def _note_dropped(self, move: Move) -> None:
        self._outcomes.append((move, move._replace(state="dropped"), None))

    def _find(self, folder: KnownFolder, move: Move) -> Message | None:
        fingerprint = move.fingerprint
        if fingerprint in folder.copies and folder.copies[fingerprint].key != move.key:
            return None  # a restored server has given its UID to another mail
        if fingerprint in folder.messages:
            return folder.messages[fingerprint]
        if folder.key not in self._listed:
            self._listed[folder.key] = {m.fingerprint: m for m in self._account.list(folder.folder)}
        return self._listed[folder.key].get(fingerprint)

    def _new_folder(self, name: str) -> KnownFolder:
        named = NamedFolder(self._account, self._account.make_folder(name))
        self._folders[name] = KnownFolder(named, self._update.ledger)
        return self._folders[name]

    def _record(self) -> None:
        with self._update.locked():
            for move, outcome, moved in self._outcomes:
                outcome.write(self._update.ledger)
                if outcome.state == "dropped" and move.state == "planned":
                    self._update.report(move.key, Undone())
                if moved:
                    self._move_copy(move, moved)
            self._update.save()

    def _move_copy(self, move: Move, moved: Message) -> None:
        """The folders' records follow our moves, so any other difference is the user's doing."""
        ledger = self._update.ledger
        source, target = (self._folders[name] for name in move.way)
        left = ledger.records(copies_table(source.key)).pop(move.fingerprint, None)
        flag_bits = Copy(*left).flag_bits if left else 0
        copy = Copy(move.key, flag_bits, SORTED, target.time_and_size(moved))
        ledger.records(copies_table(target.key))[moved.fingerprint] = copy
        for folder in (source, target):  # moved straight back, it would look unchanged
            ledger.records(FOLDERS)[folder.key] = folder.record()._replace(sync_token="")._asdict()
