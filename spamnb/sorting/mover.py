"""Make moves and take them back. Each is on record before it is made."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from spamnb.errors import SpamnbError
from spamnb.mailboxes.imap.errors import Unreachable
from spamnb.mailboxes.message import Message
from spamnb.mailboxes.protocol import Account, Folder
from spamnb.sorting.moves import Move, find_moved, read_moves, write_moves
from spamnb.sorting.new_mail import is_marked_by_user
from spamnb.store.atomic import locked
from spamnb.store.draft import Draft
from spamnb.store.file import ModelFile
from spamnb.store.ledger import Ledger

OnMove = Callable[[Move, Message], None]


@contextmanager
def changing(model: str) -> Iterator[Ledger]:
    """Never move mail inside this: the server may run `spamnb moved` on the same model."""
    with locked(model) as path:
        draft = Draft(path)
        yield draft.ledger
        draft.save(path)


class Mover:
    def __init__(self, model: str, account: Account, folders: Sequence[Folder]) -> None:
        self._model, self._account = model, account
        self._folders = {folder.name: folder for folder in folders}

    def carry_out(self, planned: Sequence[tuple[Move, Message]], made: OnMove) -> None:
        """A move that fails stays planned, and the others are still tried."""
        failure = None
        with self._recording() as outcomes:
            for move, message in planned:
                try:
                    outcome, moved = self._move(move, message)
                except Unreachable:
                    raise
                except SpamnbError as error:
                    failure = failure or error
                    continue
                outcomes.append(outcome)
                if moved:
                    made(move, moved)
        if failure:
            raise failure

    def _move(self, move: Move, message: Message) -> tuple[Move, Message | None]:
        inbox = self._folders[move.source]
        flags = self._account.flags(inbox, message)
        if flags is None:
            return move, None  # the next run sees where it went
        # The flag "deleted" may come from our own unfinished move, which the account can tell.
        if is_marked_by_user(flags._replace(deleted=False)):
            return move._replace(state="dropped"), None
        if moved := self._account.move(inbox, message, self._folder(move.target)):
            done = move._replace(state="moved", was_read=flags.seen)
            return done, moved._replace(content=message.content)
        return (move._replace(state="dropped") if flags.deleted else move), None

    def unfinished(self, now: float) -> list[tuple[Move, Message]]:
        """Settle what a run that was cut off left on record. Returns the moves still to make."""
        moves = read_moves(ModelFile(self._model), self._account.config.key)
        if returning := [move for move in moves if move.state == "returning"]:
            self.take_back(returning)
        planned = [move for move in moves if move.state == "planned"]
        waiting = {
            message.stamp: message
            for name in {move.source for move in planned} & self._folders.keys()
            for message in self._account.list(self._folders[name])
        }
        if left := [move for move in planned if move.stamp not in waiting]:
            made = [move for move, _, _ in find_moved(self._account, left)]
            with self._recording() as outcomes:
                outcomes += [m._replace(state="moved" if m in made else "dropped") for m in left]
        return [(m._replace(time=now), waiting[m.stamp]) for m in planned if m.stamp in waiting]

    def take_back(self, moves: Sequence[Move], made: OnMove | None = None) -> None:
        """Mail that the user has moved on, or deleted, stays where it is."""
        found = list(find_moved(self._account, moves))
        with self._recording() as outcomes:
            outcomes += [m._replace(state="dropped") for m in moves if m.state == "planned"]
            outcomes += [m._replace(state="undone") for m in moves if m.state == "returning"]
            outcomes += [move._replace(state="returning") for move, _, _ in found]
        with self._recording() as outcomes:
            for move, folder, message in found:
                back = self._account.move(folder, message, self._folder(move.source))
                outcomes.append(move._replace(state="undone" if back else "moved"))
                if back and made:
                    made(move, back._replace(content=message.content))

    def _folder(self, name: str) -> Folder:
        if name not in self._folders:
            self._folders[name] = self._account.make_folder(name)
        return self._folders[name]

    @contextmanager
    def _recording(self) -> Iterator[list[Move]]:
        """Writes the moves that are added to the list, even after a failure."""
        moves: list[Move] = []
        try:
            yield moves
        finally:
            if moves:
                with changing(self._model) as ledger:
                    write_moves(ledger, self._account.config.key, moves)
