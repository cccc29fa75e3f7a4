"""The moves that were made before any run saw the mail, and that only our header shows."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from heapq import nlargest

from spamnb.bayes.counts import SPAM
from spamnb.history.events import Evidence, Moved
from spamnb.history.record import INBOX, SENT, TRASH, History
from spamnb.learning.copies import Location
from spamnb.learning.observe import is_opened
from spamnb.learning.reading import Reading

_NEWEST_SPAM, _NEWEST_MAILS = 10, 20
_NEARLY_ALL = 0.8
_FEWEST_TO_SHOW_NO_RULE = 3


class UnseenMoves:
    def __init__(self, all_histories: Callable[[], Iterable[History]], now: float) -> None:
        self._all_histories, self._now = all_histories, now

    def of(self, here: Location, reading: Reading, learned: str | None) -> Iterator[Moved]:
        """For a mail that is seen for the first time, and has a verdict in its header."""
        folder = here.folder.record()
        if folder.label == SPAM:
            # An unopened mail is more likely another filter's catch.
            if reading.verdict != SPAM and is_opened(here) and here.folder.last.was_complete:
                yield Moved(self._now, INBOX, SPAM, learned)
        elif folder.label and reading.verdict == SPAM:
            is_our_header = reading.is_verdict_on_top or self._is_all_mail_filtered
            if is_our_header and (evidence := self._evidence_of_rescue(here)):
                yield Moved(min(reading.time, self._now), SPAM, folder.place, learned, evidence)

    def _evidence_of_rescue(self, here: Location) -> Evidence | None:
        """It can have left junk only if a rule puts such mail there. None if it never lay there."""
        in_junk = sum(history.was_delivered_to_junk for history in self._newest_spam)
        elsewhere = len(self._newest_spam) - in_junk
        is_in_inbox = here.folder.record().place == INBOX
        if in_junk >= elsewhere:
            # A server does not show whether a mail is opened, but such a rule leaves none here.
            if is_opened(here) or (is_in_inbox and here.folder.is_remote):
                return Evidence.CLEAR
            return Evidence.WEAK if is_in_inbox else None
        if is_in_inbox and is_opened(here) and elsewhere < _FEWEST_TO_SHOW_NO_RULE:
            return Evidence.NONE
        return None

    @cached_property
    def _histories(self) -> list[History]:
        return [history for history in self._all_histories() if history.home not in (SENT, TRASH)]

    @cached_property
    def _newest_spam(self) -> list[History]:
        """By the verdict in its header. What was first seen opened in junk shows nothing."""
        tagged = (h for h in self._histories if h.verdict == SPAM and not _is_silent_on_rule(h))
        return nlargest(_NEWEST_SPAM, tagged, key=lambda history: history.arrived)

    @cached_property
    def _is_all_mail_filtered(self) -> bool:
        """A sender can forge our header, unless the filter sees all mail and drops such ones."""
        newest = nlargest(_NEWEST_MAILS, self._histories, key=lambda history: history.arrived)
        with_header = sum(1 for history in newest if history.verdict and not history.sorted_at)
        return with_header >= _NEARLY_ALL * _NEWEST_MAILS


def _is_silent_on_rule(history: History) -> bool:
    has_been_in_junk = history.home == SPAM and not history.sorted_at
    return has_been_in_junk and not history.was_delivered_to_junk
