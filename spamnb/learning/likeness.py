"""How like spam some mails are, by a sample of the user's other mail."""

import math
from collections.abc import Mapping, Sequence
from heapq import nlargest
from statistics import median

from spamnb.bayes.counts import SPAM
from spamnb.store.ledger import Entry

FEWEST_MAILS = 5
_REFERENCE_MAILS = 500
"""Of spam, and of good mail. More would take longer, and judge little better."""
_TESTED_AT_A_TIME = 3000


def spamminess(tested: Sequence[Entry], trusted: Sequence[Entry]) -> list[float]:
    """Each tested mail's score by the trusted alone: 0 for undecided, 1 for a typical spam.

    Empty where there is too little trusted mail to tell.
    """
    spam = _newest([entry for entry in trusted if entry.label == SPAM])
    good = _newest([entry for entry in trusted if entry.label != SPAM])
    if not tested or min(len(spam), len(good)) < FEWEST_MAILS:
        return []
    from spamnb.store.recount import held_out_scores  # it imports numpy

    # The newest quarter of the spam is held out as well, to show what a typical one scores.
    scores = held_out_scores([*tested, *spam, *good], range(len(tested) + len(spam) // 4))
    typical_spam = median(scores[len(tested) :])
    return [score / typical_spam for score in scores[: len(tested)]] if typical_spam > 0 else []


def scoring_over(level: float, keys: Sequence[str], entries: Mapping[str, Entry]) -> set[str]:
    keys = [key for key in keys if key in entries]
    # A part at a time bounds the memory, and leaves good mail to compare with if this is all.
    good = sum(1 for entry in entries.values() if entry.label != SPAM)
    parts = math.ceil(len(keys) / max(1, min(good // 2, _TESTED_AT_A_TIME)))
    found = set()
    for part in (keys[first::parts] for first in range(parts)):
        left_out = set(part)
        trusted = [entry for key, entry in entries.items() if key not in left_out]
        scores = spamminess([entries[key] for key in part], trusted)
        found |= {key for key, score in zip(part, scores) if score > level}
    return found


def _newest(entries: Sequence[Entry]) -> list[Entry]:
    return nlargest(_REFERENCE_MAILS, entries, key=lambda entry: (not entry.public, entry.time))
