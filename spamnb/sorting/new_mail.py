"""Which inbox mail `sort` is to judge.

Each message is judged once. An unread one is judged again when a model that knew too little has
grown, and when the user junks a mail, so that its twins follow it.
"""

from collections.abc import Sequence
from functools import cached_property
from heapq import nlargest
from typing import NamedTuple

from spamnb.bayes.counts import SPAM
from spamnb.history.record import INBOX, JUNKED, History
from spamnb.learning.folders import SORTED, SORTED_EARLY, Copy, KnownFolder, account_id, flags_of
from spamnb.learning.run import Run, can_judge_well
from spamnb.learning.state import MailState
from spamnb.mailboxes.message import Flags, Message
from spamnb.mailboxes.protocol import Role
from spamnb.sorting.moves import Move, read_moves
from spamnb.sorting.progress import Progress, read_progress, write_progress
from spamnb.units import DAY

RECENT = 14 * DAY
"""Of the mail that is there before the first run, only this much is sorted, and only if unread."""
SECOND_LOOK = 3 * DAY
_NEWEST_MAILS, _MOST_MARKED_BY_HAND = 20, 4


class InboxMail(NamedTuple):
    folder: KnownFolder
    message: Message
    copy: Copy

    @property
    def flags(self) -> Flags:
        return flags_of(self.copy.flag_bits)


class Selection(NamedTuple):
    to_judge: list[InboxMail]
    passed_over: list[InboxMail]
    progress: Progress
    """As it will be once these are dealt with."""


def is_marked_by_user(flags: Flags) -> bool:
    return flags.answered or flags.forwarded or flags.flagged or flags.draft or flags.deleted


def select_new_mail(run: Run) -> Selection:
    inboxes = [folder for folder in run.folders if folder.folder.role is Role.INBOX]
    last = read_progress(run.update.ledger, inboxes[0].account_key)
    classes = run.classes_after()
    progress = last._replace(
        judged_early=not can_judge_well(classes),
        inbox_token=_sync_tokens(inboxes),
        last_junking=_last_junking(run),
    )
    if len(classes) < 2 or not _has_news(inboxes, last, progress):
        return Selection([], [], last)

    oldest = min(last.started or run.now, run.now) - RECENT
    recent = _stored_since(oldest, inboxes)
    looks_again = progress.last_junking != last.last_junking and last.started
    again_since = run.now - SECOND_LOOK if looks_again else float("inf")
    candidates = _candidates(recent, progress.judged_early, again_since)
    run.include({mail.copy.key for mail in candidates})
    if not last.started:
        progress = progress._replace(trusts_headers=_has_recent_dates(run, candidates, oldest))

    oldest_date = oldest if progress.trusts_headers else 0
    policy = _Policy(run, not last.started, oldest_date, not _is_not_junk_routine(recent))
    selection = Selection([], [], progress._replace(started=int(run.now)))
    for mail in candidates:
        (selection.to_judge if policy.is_due(mail) else selection.passed_over).append(mail)
    if run.faults() or any(message.fingerprint not in f.copies for f, message in recent):
        return selection._replace(progress=last._replace(judged_early=progress.judged_early))
    return selection


def record_selection(run: Run, selection: Selection) -> None:
    """Call it once the run has its decisions. What could not be judged waits for the next."""
    ledger, progress = run.update.ledger, selection.progress
    judged = [mail for mail in selection.to_judge if mail.copy.key in run.decisions]
    for mail in judged:
        _mark(mail, SORTED_EARLY if progress.judged_early else SORTED)
    for mail in selection.passed_over:
        _mark(mail, SORTED)
    for folder in {mail.folder for mail in judged + selection.passed_over}:
        folder.write(ledger)
    if len(judged) < len(selection.to_judge):
        progress = progress._replace(inbox_token="")
    if selection.to_judge:
        progress = progress._replace(last_judged=int(run.now))
    write_progress(ledger, run.folders[0].account_key, progress)


def _mark(mail: InboxMail, sorting: int) -> None:
    folder = mail.folder
    folder.found = folder.found or dict(folder.last_copies)
    folder.found[mail.message.fingerprint] = mail.copy._replace(sorting=sorting)


def _sync_tokens(inboxes: Sequence[KnownFolder]) -> str:
    tokens = [inbox.sync_token for inbox in inboxes]
    return " ".join(tokens) if all(tokens) else ""


def _last_junking(run: Run) -> float:
    """This run's own are not in the model yet."""
    histories = (mail.history for mail in run.mails.values())
    found_now = [history.moved_at for history in histories if history.last_move == JUNKED]
    return max([run.update.last_junking(), *found_now])


def _has_news(inboxes: Sequence[KnownFolder], last: Progress, now: Progress) -> bool:
    has_changed = now.inbox_token != last.inbox_token or any(f.found is not None for f in inboxes)
    has_grown_up = last.judged_early and not now.judged_early
    return has_changed or has_grown_up or now.last_junking != last.last_junking


def _stored_since(time: float, inboxes: Sequence[KnownFolder]) -> list[tuple[KnownFolder, Message]]:
    return [
        (inbox, message)
        for inbox in inboxes
        for message in inbox.messages.values() or inbox.list()
        if message.time >= time
    ]


def _candidates(
    recent: Sequence[tuple[KnownFolder, Message]], is_early: bool, again_since: float
) -> list[InboxMail]:
    found = []
    for folder, message in recent:
        copy = folder.copies.get(message.fingerprint)
        if copy is None or not copy.key:
            continue  # it has yet to be downloaded, or cannot be read
        is_done = copy.sorting == SORTED or (copy.sorting == SORTED_EARLY and is_early)
        gets_second_look = message.time >= again_since and not flags_of(copy.flag_bits).seen
        if gets_second_look or not is_done:
            found.append(InboxMail(folder, message, copy))
    return found


def _has_recent_dates(run: Run, mails: Sequence[InboxMail], oldest: float) -> bool:
    """A sync program gives old mail a new time in the store, so the headers' date counts too.

    But where no mail has a recent one, someone may be trying us on an old collection.
    """
    for mail in mails:
        arrived = run.mails[mail.copy.key].history.arrived
        is_from_header = arrived != mail.message.time
        if is_from_header and arrived >= oldest:
            return True
    return False


def _is_not_junk_routine(recent: Sequence[tuple[KnownFolder, Message]]) -> bool:
    """Thunderbird and Apple Mail mark as "not junk" whatever their own filters let through."""
    newest = [m.flags for _, m in nlargest(_NEWEST_MAILS, recent, key=lambda pair: pair[1].time)]
    return sum(1 for flags in newest if flags and flags.not_junk) > _MOST_MARKED_BY_HAND


class _Policy:
    def __init__(self, run: Run, is_first_run: bool, oldest_date: float, heeds_not_junk: bool):
        self._run, self._is_first_run = run, is_first_run
        self._oldest_date, self._heeds_not_junk = oldest_date, heeds_not_junk

    def is_due(self, mail: InboxMail) -> bool:
        state = self._run.mails[mail.copy.key]
        history, is_read = state.history, mail.flags.seen
        if self._is_the_users_choice(mail, state):
            return False
        if history.was_moved_by_sort or history.last_move == JUNKED or history.deleted_from:
            return self._is_second_copy(mail, history)
        if state.folder is None or state.folder.place != INBOX:
            return False  # it lies in junk too, so the user may be about to rescue it
        if mail.copy.sorting == SORTED:
            return self._is_worth_a_second_look(history)
        if history.sorted_at:
            return mail.copy.sorting == SORTED_EARLY and not is_read
        is_recent = history.arrived >= self._oldest_date
        if self._is_first_run:
            return is_recent and not is_read
        return is_recent or not is_read  # spam may bear any date

    def _is_the_users_choice(self, mail: InboxMail, state: MailState) -> bool:
        history = state.history
        if is_marked_by_user(mail.flags) or (mail.flags.not_junk and self._heeds_not_junk):
            return True
        is_put_here = history.last_move not in ("", JUNKED) or history.is_returned
        return is_put_here or bool(history.correction) or state.learned not in (None, SPAM)

    def _is_worth_a_second_look(self, history: History) -> bool:
        is_untouched = not (history.is_read or history.is_handled)
        return is_untouched and history.arrived >= self._run.now - SECOND_LOOK

    def _is_second_copy(self, mail: InboxMail, history: History) -> bool:
        """Had the first copy come back, its history would say so. So this is another delivery."""
        if mail.copy.sorting == SORTED or mail.flags.seen:
            return False
        moves = [move for move in self._moves if move.key == mail.copy.key]
        if any(move.account == account_id(mail.folder.account_key) for move in moves):
            return not any(move.is_pending for move in moves)
        # A sync program carries a move to the other side. Making it on both would double the mail.
        is_mirror = mail.folder.account.is_synced(mail.folder.folder)
        return not (is_mirror or any(move.is_synced for move in moves))

    @cached_property
    def _moves(self) -> list[Move]:
        return read_moves(self._run.update.ledger)
