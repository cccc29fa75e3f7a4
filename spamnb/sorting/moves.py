"""The record of the moves that `sort` made, kept in the model. It holds no text of any mail."""

from collections.abc import Collection
from typing import Literal, NamedTuple

from spamnb.learning.folders import account_id
from spamnb.learning.state import MOVES
from spamnb.store.ledger import Ledger
from spamnb.units import DAY

KEPT_DAYS = 60


class Move(NamedTuple):
    account: str
    """The account's id."""
    first_fingerprint: str
    """The message's in the inbox, which tells two copies of a mail apart."""
    key: str
    verdict: str
    source: str
    """The name of a folder, as is `target`."""
    target: str
    time: float
    run: int
    """Runs are numbered, as a clock may be wrong."""
    is_synced: bool
    """Whether a sync program carries the move to the server."""
    state: Literal["planned", "moved", "returning", "undone", "dropped"] = "planned"
    """It is on record before it is made and again afterwards, so a killed run can be finished."""
    return_fingerprint: str = ""
    """The message's in `target`, once it is to be taken back."""

    @property
    def fingerprint(self) -> str:
        """Of the message that has yet to be moved, there or back."""
        return self.return_fingerprint or self.first_fingerprint

    @property
    def is_pending(self) -> bool:
        return self.state in ("planned", "returning")

    @property
    def way(self) -> tuple[str, str]:
        there = self.source, self.target
        return there[::-1] if self.state == "returning" else there

    def write(self, ledger: Ledger) -> None:
        table, name = ledger.records(MOVES), f"{self.account} {self.first_fingerprint}"
        if self.state == "dropped":
            table.pop(name, None)
        else:
            table[name] = self


def read_moves(ledger: Ledger) -> list[Move]:
    """Of all accounts, the earliest first."""
    return sorted(map(Move._make, ledger.records(MOVES).as_dict().values()), key=lambda m: m.run)


def drop_old_moves(ledger: Ledger, now: float) -> None:
    for move in read_moves(ledger):
        if move.time < now - KEPT_DAYS * DAY:
            move._replace(state="dropped").write(ledger)


def runs_to_undo(
    ledger: Ledger, account_keys: Collection[str] | None, days: int | None, now: float
) -> set[int]:
    """The numbers of the runs of so many days, or else of the last run that moved mail."""
    moves = read_moves(ledger)
    if account_keys is not None:
        moves = [move for move in moves if move.account in map(account_id, account_keys)]
    if days:
        return {move.run for move in moves if (now - move.time) / DAY <= days}
    return {move.run for move in moves[-1:]}
