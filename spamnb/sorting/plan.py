"""Put moves on record, there or back. `mover` makes them afterwards."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from spamnb.history.events import Sorted, Undone
from spamnb.history.record import INBOX
from spamnb.learning.folders import account_id
from spamnb.learning.run import Run
from spamnb.sorting.moves import Move, drop_old_moves, read_moves
from spamnb.sorting.new_mail import InboxMail
from spamnb.sorting.targets import target_name


def plan_moves(run: Run, mails: Sequence[InboxMail], number: int) -> None:
    """`number` is the run's, which the accounts of one command share."""
    ledger = run.update.ledger
    for inbox, message, copy in mails:
        if not (decision := run.decisions.get(copy.key)):
            continue
        target = target_name(decision, inbox.folder, run.folders)
        place = decision.verdict if target else INBOX
        run.mails.report(copy.key, Sorted(run.now, decision.verdict, place))
        if target:
            Move(
                account_id(inbox.account_key),
                message.fingerprint,
                copy.key,
                decision.verdict,
                inbox.folder.name,
                target,
                run.now,
                number,
                inbox.account.is_synced(inbox.folder),
            ).write(ledger)
    if mails:
        drop_old_moves(ledger, run.now)


def moves_to_undo(run: Run, numbers: Collection[int]) -> list[Move]:
    """Those of the runs with these numbers, in this account."""
    ours = account_id(run.folders[0].account_key)
    moves = [m for m in read_moves(run.update.ledger) if m.account == ours and m.run in numbers]
    return [move for move in moves if move.state in ("planned", "moved")]


def plan_undoing(run: Run, moves: Sequence[Move]) -> None:
    """Mail that the user has moved on, or deleted, stays where it is."""
    keys, fingerprints = {move.key for move in moves}, defaultdict(list)
    for folder in run.folders:
        for fingerprint, copy in folder.copies.items():
            if copy.key in keys:
                fingerprints[folder.folder.name, copy.key].append(fingerprint)
    for move in moves:
        if move.key not in run.mails or run.mails[move.key].history.last_move:
            continue
        if in_target := fingerprints[move.target, move.key]:
            undoing = move._replace(state="returning", return_fingerprint=in_target.pop())
        elif move.state == "planned":
            undoing = move._replace(state="undone")
        else:
            continue
        undoing.write(run.update.ledger)
        run.mails.report(move.key, Undone())
        run.update.write_history(move.key, run.mails[move.key].history)
