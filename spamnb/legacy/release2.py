"""Convert what release 2.0 noted about folders, verdicts and moves to the records of 3.0."""

from typing import Any

from spamnb.bayes.counts import SPAM
from spamnb.history.record import FILED, JUNKED, RESCUED
from spamnb.legacy.release3 import OldHistory, Tables, copies_table

_UNSORTED, _SORTED_EARLY, _SORTED = range(3)
_SECONDS_OF_ONE_RUN = 60
"""2.0 did not number its runs, and gave each account's part of a run its own time."""

_Histories = dict[str, OldHistory]


def convert_release_2(records: Tables, table_names: list[str]) -> None:
    verdicts = records("sorted").as_dict()
    histories = {key: _sorted(*verdict) for key, verdict in verdicts.items()}
    placed: set[str] = set()
    folders = records("folders").as_dict()
    for key in sorted(folders, key=lambda key: folders[key]["rank"]):
        _note_mails(records(key).as_dict(), folders[key], histories, placed)
        _convert_folder(records, key, verdicts, histories)
    _note_corrections(records, histories)
    _convert_moves(records, [name for name in table_names if name.startswith("moves ")], histories)

    table = records("mail histories")
    for key, history in histories.items():
        if since := table.get(key):  # a correction under 3.0 has the last word
            history = history._replace(user_move=OldHistory(*since).user_move)
        table[key] = history if key in placed else _as_gone(history)
    records("sorted").clear()
    records("settled").clear()


def _sorted(verdict: str, state: str, _: str, time: float, was_read: bool) -> OldHistory:
    moved_to = {"judged": "", "undone": "inbox"}.get(state, verdict)
    history = OldHistory(int(time), verdict=verdict, sorted_at=int(time))
    return history._replace(moved_to=moved_to, was_read=was_read)


def _as_gone(history: OldHistory) -> OldHistory:
    return history._replace(gone_at=history.sorted_at, is_gone_from_junk=history.moved_to == SPAM)


def _note_mails(
    messages: dict[str, Any], folder: dict[str, Any], histories: _Histories, placed: set[str]
) -> None:
    for key, arrived, _, verdict, _, log_odds, _, is_plain_spam, came_from in messages.values():
        if not key or key in placed:
            continue
        placed.add(key)
        history = histories.get(key) or OldHistory(verdict=verdict)
        history = history._replace(arrived=arrived or 1, log_odds=log_odds)
        history = history._replace(is_plain_spam=is_plain_spam)
        if came_from:
            move = _users_move(came_from, folder["label"], history.verdict)
            history = history._replace(user_move=move, user_moved_at=history.sorted_at or arrived)
        histories[key] = history


def _users_move(came_from: str, label: str | None, verdict: str) -> str:
    if label == SPAM:
        return JUNKED
    return RESCUED if label and (came_from == "junk" or verdict == SPAM) else FILED


def _convert_folder(
    records: Tables, folder_key: str, verdicts: dict[str, Any], histories: _Histories
) -> None:
    folder = records("folders")[folder_key]
    account, is_inbox = folder["account"], folder["role"] == "inbox"
    progress = records("sorting").get(account, {})
    times = [time for _, _, sorted_in, time, _ in verdicts.values() if sorted_in == account]
    last_sort = max(times, default=progress.get("started", 0))
    copies = {}
    for fingerprint, (key, arrived, flag_bits, *_) in records(folder_key).as_dict().items():
        if not is_inbox:
            copies[fingerprint] = [key, flag_bits, _UNSORTED]
        elif verdicts.get(key, [])[1:3] == ["moved", account]:
            # No run has seen it since we moved it, so it is in the inbox only if rescued.
            histories[key], folder["token"] = _as_gone(histories[key]), ""
        elif key in progress.get("judged_early", ()):
            copies[fingerprint] = [key, flag_bits, _SORTED_EARLY]
        else:
            is_sorted = key in verdicts or arrived <= last_sort
            copies[fingerprint] = [key, flag_bits, _SORTED if is_sorted else _UNSORTED]
    records(copies_table(folder_key)).update(copies)
    records("folders")[folder_key] = folder
    records(folder_key).clear()


def _note_corrections(records: Tables, histories: _Histories) -> None:
    for key, (label, _) in records("corrections").as_dict().items():
        if label and key in histories and key in records("mails"):
            move, history = JUNKED if label == SPAM else RESCUED, histories[key]
            histories[key] = history._replace(user_move=move, user_moved_at=history.arrived)


def _convert_moves(records: Tables, tables: list[str], histories: _Histories) -> None:
    moves = [(name.removeprefix("moves "), m) for name in tables for m in records(name).values()]
    run, began = 0, dict[str, float]()
    for account, move in sorted(moves, key=lambda pair: (pair[1][4], pair[0])):
        key, verdict, source, target, time, _, fingerprint, _, state, is_synced = move
        is_later = time > max(began.values(), default=0) + _SECONDS_OF_ONE_RUN
        if is_later or began.get(account, time) != time:
            run, began = run + 1, {}
        began[account] = time
        if state == "returning" and key in histories:  # where it lies was not noted
            state, histories[key] = "moved", histories[key]._replace(moved_to="inbox")
        new = [account, fingerprint, key, verdict, source, target, time, run, is_synced, state, ""]
        records("moves")[f"{account} {fingerprint}"] = new
    for name in tables:
        records(name).clear()
