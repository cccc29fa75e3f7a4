"""How the filter's verdicts have fared lately, by what the user did about them."""

import time
from typing import NamedTuple

from spamnb.bayes.counts import SPAM, UNSURE
from spamnb.history.record import JUNKED, RESCUED
from spamnb.store.ledger import Ledger
from spamnb.units import DAY

RECORD_DAYS = 30
_LATEST_SPAM = 20


class Record(NamedTuple):
    """In mails, of the last 30 days."""

    moved: int = 0
    """Called spam, by `sort` or in a delivery."""
    rescued: int = 0
    missed: int = 0
    """Not called spam, and then junked by the user."""
    latest: int = 0
    """The newest 20 spam, or all if there were fewer. A sudden change shows first in these."""
    latest_missed: int = 0

    @property
    def catch(self) -> float | None:
        """The share of the spam that was caught. None if there was too little to tell."""
        caught = max(0, self.moved - self.rescued)
        return caught / (caught + self.missed) if caught + self.missed >= _LATEST_SPAM else None


def record_of(ledger: Ledger) -> Record:
    since = time.time() - RECORD_DAYS * DAY
    moved = rescued = 0
    spam: list[tuple[float, bool]] = []  # when each was judged, and whether it was missed
    for history in ledger.histories.all().values():
        judged_at = history.sorted_at or history.arrived
        move = history.last_move if history.moved_at >= since else ""
        if history.verdict == SPAM:
            moved += judged_at >= since
            rescued += move == RESCUED
            if judged_at >= since and move != RESCUED:
                spam.append((judged_at, False))
        elif history.verdict and move == JUNKED:
            spam.append((judged_at, True))
        elif history.verdict and move == RESCUED and history.home == UNSURE:
            rescued += 1
    is_missed = [was_missed for _, was_missed in sorted(spam, key=lambda one: one[0])]
    latest = is_missed[-_LATEST_SPAM:]
    return Record(moved, rescued, sum(is_missed), len(latest), sum(latest))
