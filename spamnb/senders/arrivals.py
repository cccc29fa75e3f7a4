"""How each learned mail's sender stood when the mail came. The fit estimates from that."""

from collections import defaultdict
from collections.abc import Mapping
from functools import partial

from spamnb.history.record import History
from spamnb.scoring.fitted import Arrival
from spamnb.scoring.signs import Shown
from spamnb.senders.authentication import FAILED
from spamnb.senders.reputation import Past, PastMail, reputation_of

_MOST_EARLIER_MAILS = 20
"""A sender's latest mails decide, and a fit's time must not grow with the square of them all."""


def arrivals(histories: Mapping[str, History], labels: Mapping[str, str]) -> list[Arrival]:
    """One for each of `labels`, in their order."""
    mails_from: dict[str, list[PastMail]] = defaultdict(list)
    written_to: dict[str, list[float]] = {}
    found = {}
    for key, history in sorted(histories.items(), key=lambda item: item[1].arrived):
        for name in history.vouches_for or ():
            written_to[name] = [history.arrived]
        shown = Shown(history.signs, history.domain, history.check in FAILED)
        if not history.address:
            found[key] = Arrival(shown=shown)
            continue
        earlier, letters = mails_from[history.address], written_to.get(history.address, [])
        found[key] = Arrival(
            history.address,
            shown,
            history.is_in_conversation,
            is_first=not (earlier or letters or history.is_in_conversation),
            was_known=partial(_was_known, earlier, len(earlier), letters, history.check),
        )
        earlier.append(PastMail(history, labels.get(key)))
    return [found.get(key) or Arrival() for key in labels]


def _was_known(mails: list[PastMail], count: int, letters: list[float], check: int) -> bool:
    earlier = mails[max(0, count - _MOST_EARLIER_MAILS) : count]
    return reputation_of(Past(earlier, letters), check).is_known
