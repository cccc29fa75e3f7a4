"""Convert the records of formats 1 and 2 to today's. No mail is read for this.

Release 3.0 kept what happened to a mail in three tables: its history, a note on its sender, and
any correction. They become one History. The counts and the ledger of terms stay as they are.
"""

from collections.abc import Iterator
from typing import Any

from spamnb.bayes.counts import SPAM, UNSURE
from spamnb.history.record import FILED, FORGOTTEN, INBOX, JUNKED, RESCUED, SENT, TRASH, History
from spamnb.history.table import HISTORIES, Histories
from spamnb.legacy.release2 import convert_release_2
from spamnb.legacy.release3 import OldHistory, OldNote, Tables, copies_table
from spamnb.scoring.signs import LINK, TEXT

_RENAMED_IN_FOLDERS = {
    "use": "special_use",
    "rank": "precedence",
    "token": "sync_token",
    "given": "given_class",
    "mostly_spam": "is_mostly_spam",
}
_SEEN, _ANSWERED, _FLAGGED, _JUNK = 1, 2, 4, 32
_UNPROVEN, _FORGED = 2, 3
_OLD_TABLES = (
    "mail histories, senders, corrections, written to, own addresses, junked senders".split(", ")
)


def convert_records(records: Tables, table_names: list[str]) -> None:
    folders = records("folders").as_dict()
    if any("token" in folder and "is_chosen" not in folder for folder in folders.values()):
        convert_release_2(records, table_names)
    folders = _convert_folders(records)
    histories = dict(_histories(records, _whereabouts(records, folders)))
    for address in records("written to"):
        histories.update(_letter_to(address, records))
    records(HISTORIES).update({key: history.to_record() for key, history in histories.items()})
    for name in _OLD_TABLES:
        records(name).clear()


def _convert_folders(records: Tables) -> dict[str, dict[str, Any]]:
    folders = {
        key: {_RENAMED_IN_FOLDERS.get(name, name): value for name, value in folder.items()}
        for key, folder in records("folders").as_dict().items()
    }
    records("folders").update(folders)
    return folders


def _whereabouts(records: Tables, folders: dict[str, dict[str, Any]]) -> dict[str, tuple[str, int]]:
    """Each mail's place and flags, by the copy that counts."""
    found: dict[str, tuple[str, int]] = {}
    for folder_key, folder in sorted(folders.items(), key=lambda item: item[1]["precedence"]):
        place = _place(folder)
        for key, flag_bits, *_ in records(copies_table(folder_key)).as_dict().values():
            found.setdefault(key, (place, flag_bits))
    found.pop("", None)
    return found


def _place(folder: dict[str, Any]) -> str:
    if folder["special_use"] == UNSURE and not folder["label"]:
        return UNSURE
    by_role = {"inbox": INBOX, "sent": SENT}
    return str(by_role.get(folder["role"]) or folder["label"] or TRASH)


def _histories(
    records: Tables, whereabouts: dict[str, tuple[str, int]]
) -> Iterator[tuple[str, History]]:
    olds, notes = records("mail histories").as_dict(), records("senders").as_dict()
    corrections, mails = records("corrections").as_dict(), records("mails").as_dict()
    for key in olds | notes | corrections:
        history = _from_note(OldNote(*notes[key])) if key in notes else History()
        if key in olds:
            place, flag_bits = whereabouts.get(key, ("", 0))
            history = _with_flags(_with_old(history, OldHistory(*olds[key]), place), flag_bits)
        elif key in notes:
            history = history._replace(gone_at=1)  # long gone, and kept for its sender's sake
        if key in corrections:
            label, folder_label = corrections[key]
            history = history._replace(correction=label or FORGOTTEN, corrected_in=folder_label)
        if history.last_move == RESCUED and history.verdict == SPAM and key in mails:
            history = history._replace(is_handled=True)  # as our verdict, it was not learned before
        yield key, history


def _from_note(note: OldNote) -> History:
    # 3.0 also called a mail forged if a policy of none let it fail.
    is_doubtful = note.proof == _FORGED and note.deed != RESCUED
    last_move = note.deed if note.deed in (JUNKED, RESCUED) else ""
    return History(
        note.address,
        last_move,
        note.arrived,
        home=SENT if note.deed == "sent" else "",
        domain=note.domain,
        check=_UNPROVEN if is_doubtful else note.proof,
        signs=TEXT.bit | LINK.bit if note.writes_openly else 0,
        is_in_conversation=bool(note.is_in_conversation),
        is_read=note.deed == "read",
        moved_at=note.when if last_move else 0,
        answered_at=note.when if note.deed == "answered" else 0,
        vouches_for=[*note.sent] if note.deed == "sent" else None,
    )


def _with_old(history: History, old: OldHistory, place: str) -> History:
    is_undone = old.moved_to == "inbox"
    is_delivered_verdict = old.verdict == SPAM and not (old.sorted_at or old.user_move)
    return history._replace(
        last_move="" if old.user_move == FILED and place == TRASH else old.user_move,
        moved_at=old.user_moved_at,
        arrived=old.arrived,
        stored=old.stored,
        home=_home(old, place) or history.home,
        verdict=old.verdict,
        log_odds=old.log_odds,
        is_plain_spam=old.is_plain_spam,
        sorted_at=old.sorted_at,
        was_read_when_sorted=old.was_read,
        was_delivered_to_junk=is_delivered_verdict and place == SPAM,
        deleted_from=SPAM if old.is_gone_from_junk else "",
        gone_at=old.gone_at,
        is_returned=is_undone and not old.user_move,
    )


def _home(old: OldHistory, place: str) -> str:
    """3.0 did not note it. Each guess here leaves the mail in the class that it has."""
    if old.user_move == RESCUED:
        return UNSURE if old.moved_to == UNSURE else SPAM
    if old.user_move == JUNKED:
        return INBOX if old.verdict == SPAM else SPAM
    if old.moved_to:
        return INBOX if old.moved_to == "inbox" else old.moved_to
    return INBOX if old.sorted_at or old.user_move else place


def _with_flags(history: History, flag_bits: int) -> History:
    return history._replace(
        is_read=history.is_read or bool(flag_bits & _SEEN),
        answered_at=history.answered_at or (history.arrived if flag_bits & _ANSWERED else 0),
        is_flagged=bool(flag_bits & _FLAGGED),
        is_marked_junk=bool(flag_bits & _JUNK),
    )


def _letter_to(address: str, records: Tables) -> dict[str, History]:
    """Release 2.0 kept only the addresses that the user had written to."""
    if address not in records("written to") or address in records("own addresses"):
        return {}
    return {f"written to {address}": History("", vouches_for=[address])}


class UnconvertedHistories(Histories):
    """For a delivery, which cannot wait for whole tables to be converted."""

    def __init__(self, records: Tables) -> None:
        super().__init__(records("senders"))
        self._tables = records

    def get(self, key: str) -> History:
        return _from_note(OldNote(*self._records[key]))

    def holding(self, name: str) -> dict[str, History]:
        return super().holding(name) | _letter_to(name, self._tables)

    def has_junked(self, address: str) -> bool:
        return any(history.last_move == JUNKED for history in self.holding(address).values())

    def count_sent(self) -> int:
        return len(self._records.keys_holding('"sent"'))
