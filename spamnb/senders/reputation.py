"""What the user thinks of a sender, from the histories of that sender's mail.

The verdict, the fit, `status`, `why` and `evaluate` all ask `reputation_of`. It is pure.
"""

from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

from spamnb.bayes.counts import SPAM
from spamnb.history.record import JUNKED, RESCUED, History
from spamnb.senders.authentication import FAILED, Check
from spamnb.units import DAY

_MUCH_SPAM, _MUCH_SPAM_SHARE = 10, 0.25


class PastMail(NamedTuple):
    history: History
    learned: str | None


class Past(NamedTuple):
    """All that the model knows of one address."""

    mails: Sequence[PastMail] = ()
    """From the address."""
    written_to: Sequence[float] = ()
    """When the user wrote to it."""
    is_own: bool = False


class Cause(Enum):
    """Why a sender is junked or known. None holds the word "spam", as each goes into a header."""

    NONE = ""
    JUNKED_ONE = "you junked the sender's last mail"
    JUNKED_TWO = "you junked the sender's last two mails"
    OWN = "it is proven to come from your own address"
    RESCUED = "you have rescued mail from the sender"
    WRITTEN_TO = "you have written to the sender"
    KEPT = "you have kept mail from the sender"
    READ = "you have read the sender's mail on two different days"


class Reputation(NamedTuple):
    cause: Cause = Cause.NONE
    since: float = 0
    """When the user did that. 0 if it is not known."""
    junkings_needed: int = 0
    """How many more of the sender's mails the user would have to junk. 0 if that would not do."""

    @property
    def is_junked(self) -> bool:
        return self.cause in (Cause.JUNKED_ONE, Cause.JUNKED_TWO)

    @property
    def is_known(self) -> bool:
        return self.cause is not Cause.NONE and not self.is_junked


def reputation_of(past: Past, check: int) -> Reputation:
    """For a mail whose checks had this result."""
    if past.is_own:  # spam likes to claim the user's own address
        return Reputation(Cause.OWN if check == Check.PROVEN else Cause.NONE)
    mails = [mail for mail in past.mails if _bears_on(mail, check)]
    junkings = _latest_junkings(mails, since=_last_goodwill(mails, past.written_to))
    is_valued = bool(past.written_to) or any(map(_is_kept, mails))
    latest_check = junkings[0].check if junkings else check
    needed = 2 if is_valued or latest_check == Check.UNCHECKED else 1
    if len(junkings) >= needed:
        cause = Cause.JUNKED_ONE if needed == 1 else Cause.JUNKED_TWO
        return Reputation(cause, max(history.moved_at for history in junkings[:needed]))
    cause, since = _why_known(mails, past.written_to)
    return Reputation(cause, since, 0 if check in FAILED else needed - len(junkings))


def has_rescued_forgery(past: Past) -> bool:
    return any(_is_rescued_forgery(mail.history) for mail in past.mails)


def _is_rescued_forgery(history: History) -> bool:
    return history.check == Check.FORGED and history.last_move == RESCUED


def _bears_on(mail: PastMail, check: int) -> bool:
    """Anyone can have sent a mail that failed its checks, so it is not held against the address."""
    history = mail.history
    if history.is_sent:
        return False
    if history.check == Check.FORGED:
        return check in FAILED and _is_rescued_forgery(history)
    if history.check == Check.UNPROVEN and check not in FAILED:
        return not _is_unwanted(mail)
    return True


def _last_goodwill(mails: Sequence[PastMail], written_to: Sequence[float]) -> float:
    """When the user last rescued, answered or wrote to the sender."""
    rescues = [mail.history.moved_at for mail in mails if _is_rescued(mail)]
    return max([*rescues, *_answers(mails), *written_to], default=0)


def _latest_junkings(mails: Sequence[PastMail], since: float) -> list[History]:
    """The unbroken run of them, newest first. Mail that the user has not met is passed over."""
    junkings = []
    for mail in sorted(mails, key=lambda m: (m.history.arrived, m.history.moved_at), reverse=True):
        history = mail.history
        if history.last_move == JUNKED and not history.is_cleared:
            if history.check not in FAILED and history.moved_at > since:
                junkings.append(history)
        elif _is_kept(mail) or _is_read(mail):
            break
    return junkings


def _why_known(mails: Sequence[PastMail], written_to: Sequence[float]) -> tuple[Cause, float]:
    if rescues := [mail.history.moved_at for mail in mails if _is_rescued(mail)]:
        return Cause.RESCUED, max(rescues)
    if letters := [*written_to, *_answers(mails)]:
        return Cause.WRITTEN_TO, max(letters)
    kept = [mail.history.arrived for mail in mails if _is_kept(mail)]
    spam = sum(mail.learned == SPAM for mail in mails)
    if spam >= max(_MUCH_SPAM, _MUCH_SPAM_SHARE * len(kept)):
        return Cause.NONE, 0  # a few misfiled mails do not vouch for such an address
    if kept:
        return Cause.KEPT, max(kept)
    read = [mail.history.arrived for mail in mails if _is_read(mail)]
    has_junked = any(mail.history.last_move == JUNKED for mail in mails)
    if len({time // DAY for time in read}) > 1 and not has_junked:
        return Cause.READ, max(read)
    return Cause.NONE, 0


def _answers(mails: Sequence[PastMail]) -> list[float]:
    return [m.history.answered_at for m in mails if m.history.answered_at and not _is_unwanted(m)]


def _is_kept(mail: PastMail) -> bool:
    return mail.learned not in (None, SPAM)


def _is_rescued(mail: PastMail) -> bool:
    return mail.history.last_move == RESCUED and mail.learned != SPAM


def _is_read(mail: PastMail) -> bool:
    """Reading what a filter has set aside may be only a search for lost mail."""
    return mail.history.is_read and not _is_unwanted(mail)


def _is_unwanted(mail: PastMail) -> bool:
    history = mail.history
    if mail.learned or history.last_move == RESCUED:
        return mail.learned == SPAM
    is_called_spam = history.verdict == SPAM or history.is_marked_junk
    return is_called_spam or history.is_set_aside or history.last_move == JUNKED
