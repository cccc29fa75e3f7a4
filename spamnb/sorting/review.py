"""The mail that is worth a look: the least sure in junk, and the most suspect in the inbox."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spamnb.bayes.counts import HAM, SPAM, UNSURE
from spamnb.bayes.decision import Decision
from spamnb.errors import SpamnbError
from spamnb.history.record import JUNKED, RESCUED, History
from spamnb.learning.folders import KnownFolder
from spamnb.learning.reading import header_verdict
from spamnb.mailboxes.protocol import Role
from spamnb.scoring import signs
from spamnb.sorting.moves import read_moves
from spamnb.sorting.recent import RecentMail, judged_unlearned, key_in, recent_mail
from spamnb.store.draft import Draft

MOST_LISTED, WORDS_LISTED = 10, 5
_SUSPECT = 0.1
"""A probability of spam. Most spam that gets through is over it, and little good mail."""
_BLATANT = 0.99
"""A probability of spam. Mail that is over it is in no doubt, though the cut be higher still."""
_CLOSE_TO_THE_CUT = math.log(5)
"""In log-odds. Spam whose odds are five times what the verdict needs is not in doubt."""


class Doubt(NamedTuple):
    mail: RecentMail
    decision: Decision
    was_moved: bool
    """Only where all moved mail is asked for."""


class Review(NamedTuple):
    junk: list[Doubt]
    """What lies in junk or among the unsure, the least likely to be spam first."""
    inbox: list[Doubt]
    """All other, the most likely to be spam first."""


def review(draft: Draft, folders: Sequence[KnownFolder], since: float, lists_all: bool) -> Review:
    classes = draft.sizes().mails
    if SPAM not in classes or len(classes) < 2:
        raise SpamnbError("the model lacks spam or good mail; `spamnb status` gives the cure")
    was_moved = {}
    mails = []
    for mail, is_moved in _candidates(draft, folders, since, lists_all):
        mails.append(mail)
        was_moved[mail.message.name] = is_moved

    found, judged = Review([], []), judged_unlearned(draft, mails)
    for mail, decision, _ in sorted(judged, key=lambda one: one[1].spam_log_odds):
        is_set_aside, is_listed = _is_set_aside(mail.folder), was_moved[mail.message.name]
        if is_listed or _is_in_doubt(decision, is_set_aside, mail.fetched.flags.seen):
            section = found.junk if is_set_aside else found.inbox
            section.append(Doubt(mail, decision, is_listed))
    most = None if lists_all else MOST_LISTED
    return Review(found.junk[:most], found.inbox[::-1][:most])


def _candidates(
    draft: Draft, folders: Sequence[KnownFolder], since: float, lists_all: bool
) -> Iterator[tuple[RecentMail, bool]]:
    """The mails that may be listed, each with whether it is listed for having been moved."""
    moved = _keys_moved_since(since, draft) if lists_all else set()
    for folder in folders:
        is_reviewed = folder.role is Role.INBOX or _is_set_aside(folder)
        if not (is_reviewed or moved):
            continue
        for mail in recent_mail(folder, since if is_reviewed else math.inf, moved):
            is_delivered = folder.role is Role.JUNK and _delivered_as(mail) == SPAM
            key = key_in(draft, mail)
            if key in moved or (lists_all and is_delivered):
                yield mail, True
            elif is_reviewed and not _user_has_decided(draft.ledger.histories.get(key), mail):
                yield mail, False


def _keys_moved_since(since: float, draft: Draft) -> set[str]:
    return {m.key for m in read_moves(draft.ledger) if m.time >= since and m.state != "planned"}


def _is_set_aside(folder: KnownFolder) -> bool:
    return folder.role is Role.JUNK or folder.folder.special_use == UNSURE


def _delivered_as(mail: RecentMail) -> str:
    return header_verdict([*mail.fetched.mail.notes.items()])


def _user_has_decided(history: History, mail: RecentMail) -> bool:
    """Whether the mail lies where the user, and not a filter, has put or kept it."""
    flags, is_in_junk = mail.fetched.flags, mail.folder.role is Role.JUNK
    if history.last_move == (JUNKED if is_in_junk else RESCUED):
        return True
    if not is_in_junk and (flags.answered or flags.flagged):
        return True
    # Since the last run it may have left the place where our verdict put it.
    verdict = history.verdict if history.sorted_at else _delivered_as(mail) if flags.seen else ""
    return bool(verdict) and not history.is_returned and (verdict == SPAM) != is_in_junk


def _is_in_doubt(decision: Decision, is_set_aside: bool, is_seen: bool) -> bool:
    if not is_set_aside:
        is_allowed = decision.verdict == HAM and bool(decision.reason)
        return decision.probabilities.get(SPAM, 0) >= _SUSPECT and not is_allowed
    if decision.verdict == SPAM and decision.reason:
        return False  # the user has blocked or junked its sender, or it is forged
    if is_seen:
        return decision.label != SPAM
    if decision.is_vouched:
        return True
    if decision.verdict != SPAM and decision.probabilities.get(SPAM, 0) < _BLATANT:
        return True
    is_close = decision.spam_log_odds < decision.threshold_log_odds + _CLOSE_TO_THE_CUT
    return is_close and _names_its_sender(decision)


def _names_its_sender(decision: Decision) -> bool:
    """As a shop's mail does, which is the good mail that is lost most often."""
    fields = decision.evidence.present_terms()
    shown = [name for terms in fields if terms.field == signs.SENDER for name in terms.names]
    return signs.NAME.text in shown or signs.TEXT.text in shown
