"""Convert what release 2.0 noted about folders, verdicts and moves. No mail is read for this."""

from typing import Any

from spamnb.bayes.counts import SPAM
from spamnb.learning.folders import SORTED, SORTED_EARLY, UNSORTED, Copy, copies_table
from spamnb.learning.state import FOLDERS, HISTORIES, INBOX, MOVES, FolderRecord, History, UserMove
from spamnb.store.ledger import Ledger

_SECONDS_OF_ONE_RUN = 60
"""2.0 did not number its runs, and gave each account's part of a run its own time."""


def convert_notes(ledger: Ledger) -> None:
    verdicts = ledger.records("sorted").as_dict()
    histories = {key: _sorted(*verdict) for key, verdict in verdicts.items()}
    records = {key: FolderRecord(**v) for key, v in ledger.records(FOLDERS).as_dict().items()}
    placed = set()
    for folder_key, folder in sorted(records.items(), key=lambda item: item[1].rank):
        progress = ledger.records("sorting").get(folder.account, {})
        times = [time for _, _, account, time, _ in verdicts.values() if account == folder.account]
        last_sort = max(times, default=progress.get("started", 0))
        copies = {}
        for fingerprint, (key, arrived, flag_bits, *note) in (
            ledger.records(folder_key).as_dict().items()
        ):
            if key and key not in placed:
                histories[key] = _with_note(histories.get(key), folder, arrived, *note)
                placed.add(key)
            if folder.role == INBOX and verdicts.get(key, [])[1:3] == ["moved", folder.account]:
                # No run has seen it since we moved it, so it is in the inbox only if rescued.
                history = histories[key]
                is_spam = history.moved_to == SPAM
                histories[key] = history._replace(
                    gone_at=history.sorted_at, is_gone_from_junk=is_spam
                )
                folder = folder._replace(token="")
                continue
            sorting = SORTED if key in verdicts or arrived <= last_sort else UNSORTED
            if key in progress.get("judged_early", ()):
                sorting = SORTED_EARLY
            copies[fingerprint] = Copy(
                key, flag_bits, sorting if folder.role == INBOX else UNSORTED
            )
        ledger.records(copies_table(folder_key)).update(copies)
        ledger.records(FOLDERS)[folder_key] = folder._asdict()
        ledger.drop(folder_key)

    for key, (label, _) in ledger.corrections.items():
        if label and key in histories and key in ledger.entries:
            move = UserMove.JUNKED if label == SPAM else UserMove.RESCUED
            history = histories[key]
            histories[key] = history._replace(user_move=move, user_moved_at=history.arrived)
    _convert_moves(ledger, histories)
    table = ledger.records(HISTORIES)  # a correction since the upgrade has the last word
    for key, history in histories.items():
        if since := table.get(key):
            history = history._replace(user_move=History(*since).user_move)
        if key not in placed:
            history = history._replace(gone_at=history.sorted_at)
            history = history._replace(is_gone_from_junk=history.moved_to == SPAM)
        table[key] = history.to_record()
    ledger.drop("sorted")
    ledger.drop("settled")


def _sorted(verdict: str, state: str, _: str, time: float, was_read: bool) -> History:
    moved_to = {"judged": "", "undone": INBOX}.get(state, verdict)
    return History(int(time), 0, verdict, sorted_at=int(time), moved_to=moved_to, was_read=was_read)


def _with_note(history: History | None, folder: FolderRecord, arrived: int, *note: Any) -> History:
    verdict, is_on_top, log_odds, _, is_plain_spam, came_from = note
    history = history or History(verdict=verdict, is_verdict_on_top=bool(is_on_top))
    history = history._replace(arrived=arrived or 1, log_odds=log_odds, is_plain_spam=is_plain_spam)
    if not came_from:
        return history
    move = UserMove.FILED
    if folder.label == SPAM:
        move = UserMove.JUNKED
    elif folder.label and (came_from == "junk" or history.verdict == SPAM):
        move = UserMove.RESCUED
    return history._replace(user_move=move, user_moved_at=history.sorted_at or arrived)


def _convert_moves(ledger: Ledger, histories: dict[str, History]) -> None:
    tables = [name for name in ledger.table_names() if name.startswith("moves ")]
    moves = [(m[4], name[6:], m) for name in tables for m in ledger.records(name).values()]
    run, began = 0, dict[str, float]()
    for time, account, move in sorted(moves, key=lambda move: move[:2]):
        key, verdict, source, target, _, _, fingerprint, _, state, is_synced = move
        is_later = time > max(began.values(), default=0) + _SECONDS_OF_ONE_RUN
        if is_later or began.get(account, time) != time:
            run, began = run + 1, {}
        began[account] = time
        if state == "returning" and key in histories:  # where it lies was not noted
            state, histories[key] = "moved", histories[key]._replace(moved_to=INBOX)
        new = [account, fingerprint, key, verdict, source, target, time, run, is_synced, state, ""]
        ledger.records(MOVES)[f"{account} {fingerprint}"] = new
    for name in tables:
        ledger.drop(name)
