"""One run on one account: learn from it, and plan the moves of its new mail, or their undoing."""

from collections.abc import Collection

from spamnb.learning.folders import account_id
from spamnb.learning.run import Run
from spamnb.learning.state import HISTORIES, INBOX
from spamnb.mailboxes.protocol import Role
from spamnb.sorting.moves import Move, drop_old_moves, read_moves
from spamnb.sorting.new_mail import NewMail
from spamnb.sorting.targets import target_name


def plan_moves(run: Run, number: int) -> None:
    """`number` is the run's, which the accounts of one command share."""
    new = NewMail(run, [folder for folder in run.folders if folder.folder.role is Role.INBOX])
    with run.changing():
        ledger = run.update.ledger
        for inbox, fingerprint in new.to_judge:
            key, account = inbox.copies[fingerprint].key, account_id(inbox.account_key)
            if not (decision := run.decisions.get(key)):
                continue
            verdict, target = decision.verdict, target_name(decision, inbox.folder, run.folders)
            if target or not run.mails[key].history.moved_to:
                moved_to = verdict if target else ""
                run.mails.amend(key, verdict=verdict, sorted_at=int(run.now), moved_to=moved_to)
            if target:
                way, is_synced = (inbox.folder.name, target), inbox.account.is_synced(inbox.folder)
                Move(account, fingerprint, key, verdict, *way, run.now, number, is_synced).write(
                    ledger
                )
        new.write(ledger)
        if new.to_judge:
            drop_old_moves(ledger, run.now)


def plan_undoing(run: Run, numbers: Collection[int]) -> None:
    """Of these runs' moves. Mail that the user has moved on, or deleted, stays where it is."""
    ours = account_id(run.folders[0].account_key)
    moves = [m for m in read_moves(run.update.ledger) if m.account == ours and m.run in numbers]
    moves = [move for move in moves if move.state in ("planned", "moved")]
    run.include({move.key for move in moves})
    fingerprints: dict[tuple[str, str], list[str]] = {(move.target, move.key): [] for move in moves}
    for folder in run.folders:
        for fingerprint, copy in folder.copies.items():
            fingerprints.get((folder.folder.name, copy.key), []).append(fingerprint)
    with run.changing():
        for move in moves:
            if move.key not in run.mails or run.mails[move.key].history.user_move:
                continue
            if found := fingerprints[move.target, move.key]:
                move._replace(state="returning", return_fingerprint=found.pop()).write(
                    run.update.ledger
                )
            elif move.state == "planned":
                move._replace(state="undone").write(run.update.ledger)
            else:
                continue
            history = run.mails[move.key].history._replace(moved_to=INBOX)
            run.update.ledger.records(HISTORIES)[move.key] = history.to_record()
