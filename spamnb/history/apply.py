"""The one function that changes a mail's history. It is pure.

An event may be reported twice, by Dovecot's hook and by the next run. The second changes nothing.
"""

from spamnb.bayes.counts import SPAM, UNSURE
from spamnb.history import events
from spamnb.history.events import Event, Evidence
from spamnb.history.record import (
    FILED,
    FORGOTTEN,
    GONE,
    INBOX,
    JUNKED,
    RESCUED,
    SENT,
    SET_ASIDE,
    TRASH,
    History,
)

_OUT_OF_SIGHT = (TRASH, SENT, GONE)


def apply(history: History, event: Event) -> History:
    match event:
        case events.Delivered():
            return _delivered(history, event)
        case events.Identified():
            return history if history.correction == FORGOTTEN else _identified(history, event)
        case events.Marked():
            return _marked(history, event)
        case events.Sent():
            return history._replace(vouches_for=event.vouches_for)
        case events.Found():
            return _found(history, event.label)
        case events.Scored():
            log_odds = history.log_odds if event.log_odds is None else event.log_odds
            return history._replace(log_odds=log_odds, is_plain_spam=event.is_plain_spam)
        case events.Sorted():
            return _sorted(history, event)
        case events.Undone():
            return history._replace(home=INBOX, is_returned=True)
        case events.Moved():
            return _moved(history, event)
        case events.Corrected():
            return _corrected(history, event)
        case events.Unlearned():
            return _without_sender(history)._replace(correction=None, corrected_in=None)


def _delivered(history: History, event: events.Delivered) -> History:
    """A correction may have come before any run, so only what is still unknown is filled in."""
    is_in_junk_untouched = event.place == SPAM and not (event.is_opened or history.last_move)
    return history._replace(
        arrived=history.arrived or event.arrived,
        stored=history.stored or event.stored,
        home=history.home or event.place,
        verdict=history.verdict or event.verdict,
        name=history.name or event.name,
        delivery=history.delivery or event.delivery,
        was_delivered_to_junk=is_in_junk_untouched and event.verdict == SPAM,
    )


def _identified(history: History, event: events.Identified) -> History:
    return history._replace(**event._asdict())


def _found(history: History, label: str | None) -> History:
    """A correction holds until the mail is seen in a folder of another class than before."""
    history = history._replace(gone_at=0)
    if not history.correction or label is None:
        return history
    if history.corrected_in in (None, label) or history.correction == label:
        return history._replace(corrected_in=label)
    return history._replace(correction=None, corrected_in=None)


def _sorted(history: History, event: events.Sorted) -> History:
    if history.last_move or (history.was_moved_by_sort and event.place == INBOX):
        return history  # this is a second copy, and what became of the first still holds
    return history._replace(
        verdict=event.verdict,
        home=event.place,
        sorted_at=int(event.at),
        was_read_when_sorted=history.is_read,
        deleted_from="",
    )


def _marked(history: History, event: events.Marked) -> History:
    if event.is_read:
        history = history._replace(is_read=True)
        if history.may_be_rescued and event.place not in (*SET_ASIDE, *_OUT_OF_SIGHT):
            history = _by_the_user(history, RESCUED, event.at)
    before = history
    if event.is_answered is not None:
        answered_at = (history.answered_at or event.at) if event.is_answered else 0
        history = history._replace(answered_at=answered_at)
    if event.is_flagged is not None:
        history = history._replace(is_flagged=event.is_flagged)
    if event.is_junk is not None:
        history = history._replace(is_marked_junk=event.is_junk)
    # In the inbox, some mail programs give this mark to all that their own filter lets through.
    if event.is_not_junk is not None and event.place == SPAM:
        history = history._replace(is_cleared=event.is_not_junk)
    return history if history == before else _handled(history, event.learned)


def _moved(history: History, event: events.Moved) -> History:
    source, target = event.source, event.target
    if target in _OUT_OF_SIGHT:
        return _deleted(history, event)
    if source in _OUT_OF_SIGHT:
        was_spam = SPAM in (history.verdict, event.learned)
        source = history.deleted_from or (SPAM if was_spam else source)
    history = history._replace(deleted_from="", gone_at=0)
    if _is_our_own_move(history, target) or (source == target and target in SET_ASIDE):
        return history

    history = _handled(history, event.learned)._replace(is_cleared=False)
    if event.evidence is not Evidence.CLEAR:
        return _came_back(history, source, target, event.evidence)
    if target == SPAM:
        return _by_the_user(history, JUNKED, event.at)
    if source in SET_ASIDE and target != UNSURE:
        if history.last_move not in (JUNKED, RESCUED):
            history = history._replace(home=source)  # whoever put it there, it was not the user
        return _by_the_user(history, RESCUED, event.at)
    stays_rescued = history.last_move == RESCUED and target != UNSURE
    return history if stays_rescued else _by_the_user(history, FILED, event.at)


def _deleted(history: History, event: events.Moved) -> History:
    """Deleting says little by itself. It matters where the mail lay, should it turn up again."""
    source = history.deleted_from if event.source in _OUT_OF_SIGHT else event.source
    gone_at = int(event.at) if event.target == GONE else 0
    return _handled(history, event.learned)._replace(deleted_from=source, gone_at=gone_at)


def _is_our_own_move(history: History, target: str) -> bool:
    """Another view of the account, or a run that was cut off, sees our move only later."""
    if target != history.home or history.last_move or history.may_be_rescued:
        return False
    return history.is_returned or target in SET_ASIDE or history.was_moved_by_sort


def _came_back(history: History, source: str, target: str, evidence: Evidence) -> History:
    """Such a mail stays where it is, and what the user did before still holds."""
    if source not in SET_ASIDE or target in SET_ASIDE or history.last_move == RESCUED:
        return history
    if evidence is Evidence.WEAK:
        return history._replace(is_returned=True, may_be_rescued=True)
    return history._replace(is_returned=True, home=target)


def _corrected(history: History, event: events.Corrected) -> History:
    corrected_in = history.corrected_in if history.correction else event.learned
    history = _handled(history, event.learned)
    history = history._replace(correction=event.label, corrected_in=corrected_in)
    if event.label == FORGOTTEN:
        return _without_sender(history)
    if event.label == SPAM:
        return _by_the_user(history, JUNKED, event.at)
    is_rescue = event.is_alone or SPAM in (history.verdict, event.learned)
    return _by_the_user(history, RESCUED if is_rescue else FILED, event.at)


def _without_sender(history: History) -> History:
    """A forgotten mail says nothing of its sender. That the user has dealt with it still holds."""
    last_move = FILED if history.last_move else ""
    return history._replace(address=None, domain="", vouches_for=None, last_move=last_move)


def _handled(history: History, learned: str | None) -> History:
    if history.is_handled:
        return history
    return history._replace(is_handled=True, learned_before=learned)


def _by_the_user(history: History, move: str, at: float) -> History:
    moved_at = history.moved_at if move == history.last_move else at
    return history._replace(
        last_move=move, moved_at=moved_at, is_returned=False, may_be_rescued=False
    )
