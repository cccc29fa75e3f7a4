"""How much some mail reads like spam, by the rest of the mailbox."""

from collections.abc import Sequence
from heapq import nlargest
from statistics import median

from spamnb.bayes.counts import SPAM
from spamnb.features.extract import is_usable
from spamnb.learning.gather import Mails
from spamnb.store.ledger import Entry

FEWEST_MAILS = 5
_REFERENCE_MAILS = 500
"""Of spam, and of good mail. More would take longer, and judge little better."""


def entries_after(mails: Mails) -> dict[str, Entry]:
    """The ledger as it will be, less what other feature code has read."""
    update, readings = mails.model, mails.survey.readings
    entries = dict(update.ledger.entries) | dict.fromkeys(update.outdated_keys(is_usable))
    for key in mails:
        if key in readings or entries.get(key):
            entries[key] = update.entry(key, mails.wanted_class(key), readings.get(key))
    return {key: entry for key, entry in entries.items() if entry}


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


def _newest(entries: Sequence[Entry]) -> list[Entry]:
    return nlargest(_REFERENCE_MAILS, entries, key=lambda entry: (not entry.public, entry.time))
