"""A folder's listing, brought up to date by asking only for what has changed."""

import time
from bisect import bisect_left
from collections.abc import Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime
from itertools import groupby, pairwise
from typing import Any, NamedTuple

from spamnb.mailboxes.imap.client import Client, pages
from spamnb.units import HOUR

LISTED_MAILS = 30_000
"""Of a larger folder, only the newest are listed."""
NEWEST_MAILS = 200
OLD_FLAGS_SECONDS = 6 * HOUR
"""Without CONDSTORE, each run reads the flags of the newest mails, and of all only this often."""
BLOCK_MAILS = 200

_GMAIL_LABELS_ELSEWHERE = {b"\\Inbox", b"\\Sent", b"\\Draft", b"\\Spam", b"\\Trash"}
_MARKS = ("ANSWERED", "FLAGGED", "DELETED", "DRAFT")
_KEYWORDS = ("$Forwarded", "$Junk", "$NotJunk", "NonJunk")

Rows = dict[int, list[Any]]
"""By UID: the flags, whether Gmail has it in a folder of its own, time, size and Gmail's id.

The row of a mail that the server has withheld is empty.
"""
_TIME_AND_SIZE = slice(2, 4)


class Status(NamedTuple):
    """What opening a folder tells of it."""

    validity: int = 0
    next_uid: int = 1
    mails: int = 0
    modseq: int = 0
    """Counts the changes to flags. 0 where the server does not."""
    period: int = 0
    """Steps up whenever all flags are due to be read. 0 where the server can tell the changes."""


def open_folder(client: Client, folder: str, for_moving: bool = False) -> Status:
    validity, next_uid, mails, modseq = client.open_folder(folder, for_moving)
    next_uid = next_uid or max(client.search("*") if mails else (), default=0) + 1
    is_told_changes = not mails or (modseq and client.has_capability("CONDSTORE"))
    period = 0 if is_told_changes else int(time.time() // OLD_FLAGS_SECONDS)
    return Status(validity, next_uid, mails, modseq, period)


def newest_marked(client: Client, status: Status) -> list[list[int]]:
    """Differs after most changes to the newest mails' flags, and takes far fewer bytes."""
    newest = f"{max(1, status.mails - min(NEWEST_MAILS, client.limit()) + 1)}:{status.mails}"
    # Exchange refuses a search for any other keyword, and hangs up at the third refusal.
    known = [word for word in _KEYWORDS if word.lower().encode() in client.folder_flags]
    marks = [*_MARKS, *(f"KEYWORD {word}" for word in known)]
    any_mark = "OR " * (len(marks) - 1) + " ".join(marks)
    return [client.search(f"{newest} {criteria}") for criteria in ("UNSEEN", any_mark)]


def updated(client: Client, status: Status, earlier: Status, known: Rows) -> Rows:
    """The open folder's rows, given those that it had earlier."""
    if status.validity != earlier.validity or status.next_uid < earlier.next_uid:
        earlier, known = Status(), {}
    rows = {uid: known.get(uid, []) for uid in _uids(client, status, earlier, [*known])}
    if status != earlier and _were_uids_reused(client, rows):
        return updated(client, status, Status(), {})
    stale, modifier = _stale([uid for uid in rows if rows[uid]], status, earlier)
    labels = " X-GM-LABELS" if client.has_capability("X-GM-EXT-1") else ""
    for uid, said in client.fetch_items(stale, f"(FLAGS{labels}){modifier}", as_range=True).items():
        if row := rows.get(uid):
            rows[uid] = [*_changeable(said, *row[:2]), *row[2:]]
    for run in [[*run] for is_new, run in groupby(rows, lambda uid: not rows[uid]) if is_new]:
        new = fetch_rows(client, run)
        rows.update({uid: new[uid] for uid in run if uid in new})
    if status.mails and not any(rows.values()):
        raise client.Error("it counts mails there, but names none; try again later")
    return rows


def _were_uids_reused(client: Client, rows: Rows) -> bool:
    """A server that is restored from a backup may give its latest UIDs out again."""
    newest = max(filter(rows.get, rows), default=0)
    if not newest:
        return False
    now = fetch_rows(client, [newest]).get(newest, [])
    return now[_TIME_AND_SIZE] != rows[newest][_TIME_AND_SIZE]


def fetch_rows(client: Client, uids: Sequence[int]) -> Rows:
    """`uids` are those of mails that follow one another."""
    gmail = " X-GM-MSGID X-GM-LABELS" if client.has_capability("X-GM-EXT-1") else ""
    answers = client.fetch_items(uids, f"(FLAGS INTERNALDATE RFC822.SIZE{gmail})", as_range=True)
    return {
        uid: [*_changeable(said), _time(said), said[b"RFC822.SIZE"] or 0, said.get(b"X-GM-MSGID")]
        for uid, said in answers.items()
        if b"RFC822.SIZE" in said  # a server may add news of other mails' flags
    }


def _stale(uids: list[int], status: Status, earlier: Status) -> tuple[list[int], str]:
    """The mails whose flags are to be asked for, and how."""
    if status.period != earlier.period or status.modseq < earlier.modseq:
        return uids, ""
    if status.modseq and status.modseq == earlier.modseq:
        return [], ""
    if status.period:
        return uids[-NEWEST_MAILS:], ""
    return uids, f" (CHANGEDSINCE {earlier.modseq})"


def _uids(client: Client, status: Status, earlier: Status, known: list[int]) -> list[int]:
    """The UIDs of the newest mails, in order.

    A folder gains only higher UIDs than it had. So where a block of old UIDs holds as many mails
    as before, it holds the same ones, and only the UID at the start of each block is asked for.
    """
    if status.next_uid - earlier.next_uid == status.mails - earlier.mails:  # none has left
        return [*known, *range(earlier.next_uid, status.next_uid)][-LISTED_MAILS:]
    limit, oldest = client.limit(), max(1, status.mails - LISTED_MAILS + 1)
    size = min(BLOCK_MAILS, limit)
    numbers = [str(number) for number in range(oldest, status.mails + 1, size) if number > 1]
    starts = ([1] if oldest == 1 else []) + _search(client, "", numbers, limit)
    uids, changed = [], []
    for start, end in pairwise(sorted({*starts, status.next_uid})):
        block = known[bisect_left(known, start) : bisect_left(known, end)]
        if len(block) == size and known[0] <= start and end <= earlier.next_uid:
            uids += block
        else:
            changed.append(f"{start}:{end - 1}")
    return sorted(uids + _search(client, "UID ", changed, limit // size))


def _search(client: Client, key: str, sets: Sequence[str], at_a_time: int) -> list[int]:
    return [uid for page in pages(sets, at_a_time) for uid in client.search(key + ",".join(page))]


def _changeable(said: dict[bytes, Any], flags: str = "", is_elsewhere: int = 0) -> tuple[str, int]:
    if b"FLAGS" in said:
        flags = " ".join(map(atom_text, said[b"FLAGS"] or ())).lower()
    if b"X-GM-LABELS" in said:
        is_elsewhere = int(not _GMAIL_LABELS_ELSEWHERE.isdisjoint(said[b"X-GM-LABELS"] or ()))
    return flags, is_elsewhere


def atom_text(atom: object) -> str:
    """IMAPClient gives a name as bytes, or as a number if it looks like one."""
    return atom.decode("latin-1") if isinstance(atom, bytes) else str(atom)


def _time(said: dict[bytes, Any]) -> int:
    with suppress(ValueError, OverflowError):
        # To the email package, -0000 would mean the local zone.
        date = atom_text(said.get(b"INTERNALDATE")).replace(" -0000", " +0000")
        return int(parsedate_to_datetime(date).timestamp())
    return 0
