"""Which inbox mail `sort` is to judge."""

from collections.abc import Sequence
from functools import cached_property
from heapq import nlargest
from typing import NamedTuple

from spamnb.bayes.counts import SPAM
from spamnb.learning.folders import SORTED, SORTED_EARLY, KnownFolder, account_id, flags_of
from spamnb.learning.run import Run, can_judge_well
from spamnb.learning.state import DAY, INBOX, MailState
from spamnb.mailboxes.message import Flags, Message
from spamnb.sorting.moves import Move, read_moves
from spamnb.store.ledger import Ledger

RECENT_DAYS = 14
"""Of the mail that is there before the first run, only this much is sorted, and only if unread."""
PROGRESS = "sorting"
_NEWEST_MAILS, _MOST_MARKED_BY_HAND = 20, 4


class Progress(NamedTuple):
    """How far `sort` has come with an account, kept in the model."""

    started: int = 0
    """When a run last went through the inbox. 0 until one that could judge mail has."""
    last_judged: int = 0
    trusts_headers: bool = False
    """Whether a mail's age goes by its headers as well as by its time in the store."""
    judged_early: bool = False
    """Whether mail was left in the inbox by a model that knew too little."""
    inbox_token: str = ""
    """Of the inboxes, as they were when all their mail had been dealt with."""


def read_progress(ledger: Ledger, account_key: str) -> Progress:
    stored = ledger.records(PROGRESS).get(account_id(account_key), {})
    return Progress(**{name: stored[name] for name in Progress._fields if name in stored})


def is_marked_by_user(flags: Flags) -> bool:
    return flags.answered or flags.flagged or flags.draft or flags.deleted


class NewMail:
    """Each message is judged once, and once more if it is unread and the model knew too little."""

    def __init__(self, run: Run, inboxes: Sequence[KnownFolder]) -> None:
        self._run, self._account_key = run, inboxes[0].account_key
        self._progress = last = read_progress(run.update.ledger, self._account_key)
        self.to_judge: list[tuple[KnownFolder, str]] = []
        self._looked_at: list[tuple[KnownFolder, str]] = []
        classes = run.classes_after()
        self._is_early = not can_judge_well(classes)
        token = " ".join(f.token for f in inboxes) if all(f.token for f in inboxes) else ""
        is_unchanged = token == last.inbox_token and all(f.found is None for f in inboxes)
        if len(classes) < 2 or (is_unchanged and (self._is_early or not last.judged_early)):
            return

        oldest = min(last.started or run.now, run.now) - RECENT_DAYS * DAY
        listed = [(f, m) for f in inboxes for m in f.messages.values() or f.list()]
        recent = [(folder, message) for folder, message in listed if message.time >= oldest]
        unsorted = [(f, m, c) for f, m in recent if (c := f.copies.get(m.fingerprint)) and c.key]
        unsorted = [(f, m, copy) for f, m, copy in unsorted if copy.sorting != SORTED]
        run.include({copy.key for _, _, copy in unsorted})
        trusts_headers = last.trusts_headers
        if not last.started:
            # A sync program gives old mail a new time in the store, so the headers' date counts
            # too. Where no mail has a recent one, someone may be trying us on an old collection.
            dates = [(run.mails[copy.key].history.arrived, m.time) for _, m, copy in unsorted]
            trusts_headers = any(oldest <= date != stored for date, stored in dates)
        self._oldest_date = oldest if trusts_headers else 0
        self._heeds_not_junk = not _is_not_junk_routine(recent)

        for folder, message, copy in unsorted:
            is_again = copy.sorting == SORTED_EARLY
            if not (is_again and self._is_early):
                self._looked_at.append((folder, message.fingerprint))
                if self._is_due(folder, message, run.mails[copy.key], is_again):
                    self.to_judge.append((folder, message.fingerprint))
        run.judge_too(self.to_judge)
        if all(message.fingerprint in f.copies for f, message in recent) and not run.faults():
            self._progress = Progress(int(run.now), last.last_judged, trusts_headers, False, token)
        self._progress = self._progress._replace(judged_early=self._is_early)

    def _is_due(self, folder: KnownFolder, message: Message, mail: MailState, again: bool) -> bool:
        history, copy = mail.history, folder.copies[message.fingerprint]
        flags = flags_of(copy.flag_bits)
        if is_marked_by_user(flags) or (flags.not_junk and self._heeds_not_junk):
            return False
        if history.user_move or mail.correction or mail.learned not in (None, SPAM):
            return False
        if history.moved_to:
            return history.moved_to != INBOX and self._is_second_copy(folder, message, mail)
        if mail.folder is None or mail.folder.role != INBOX:
            return False  # it lies in junk too, so the user may be about to rescue it
        if history.sorted_at:
            return again and not flags.seen
        if not self._progress.started:
            return not flags.seen and history.arrived >= self._oldest_date
        return not flags.seen or history.arrived >= self._oldest_date  # spam may bear any date

    def _is_second_copy(self, folder: KnownFolder, message: Message, mail: MailState) -> bool:
        """Whether a mail that we have moved was delivered again, or to this account as well."""
        copy = folder.copies[message.fingerprint]
        moves = [move for move in self._moves if move.key == copy.key]
        if any(move.account == account_id(self._account_key) for move in moves):
            return message.time > mail.history.sorted_at and not flags_of(copy.flag_bits).seen
        # A sync program carries a move to the other side. Making it on both would double the mail.
        return not (folder.account.is_synced(folder.folder) or any(m.is_synced for m in moves))

    @cached_property
    def _moves(self) -> list[Move]:
        return read_moves(self._run.update.ledger)

    def write(self, ledger: Ledger) -> None:
        """Call it once the run has its decisions. What could not be judged waits for the next."""
        progress, judged = self._progress, set(self.to_judge)
        for folder, fingerprint in self._looked_at:
            copy, is_judged = folder.copies[fingerprint], (folder, fingerprint) in judged
            if is_judged and copy.key not in self._run.decisions:
                progress = progress._replace(inbox_token="")
                continue
            folder.found = folder.found or dict(folder.last_copies)
            sorting = SORTED_EARLY if is_judged and self._is_early else SORTED
            folder.found[fingerprint] = copy._replace(sorting=sorting)
        for folder in {folder for folder, _ in self._looked_at}:
            folder.write(ledger)
        if judged:
            progress = progress._replace(last_judged=int(self._run.now))
        last = read_progress(ledger, self._account_key)
        # That only time has passed is no reason to write the model.
        if progress._replace(started=last.started or progress.started) != last:
            ledger.records(PROGRESS)[account_id(self._account_key)] = progress._asdict()


def _is_not_junk_routine(recent: Sequence[tuple[KnownFolder, Message]]) -> bool:
    """Thunderbird and Apple Mail mark as "not junk" whatever their own filters let through."""
    newest = [m.flags for _, m in nlargest(_NEWEST_MAILS, recent, key=lambda pair: pair[1].time)]
    return sum(1 for flags in newest if flags and flags.not_junk) > _MOST_MARKED_BY_HAND
