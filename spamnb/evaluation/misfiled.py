"""Find the mails that the rest of the mail puts in another class than their folder does."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spamnb.bayes.counts import HAM, SPAM, UNSURE
from spamnb.evaluation.trials import Example, run_split
from spamnb.scoring.fit import fit
from spamnb.scoring.fitted import SURE
from spamnb.scoring.held_out import held_out_log_odds
from spamnb.scoring.judge import Options
from spamnb.store.ledger import Entry
from spamnb.store.recount import Recount

_GROUPS = 3
_MAILS_AT_ONCE = 6000
_MOST_GOOD_MAILS = 3000
"""Telling many good classes apart is slow, so only the newest good mails are tried."""


class Suspect(NamedTuple):
    place: int
    looks_like: str
    probability: float


def find_misfiled(entries: Sequence[Entry], jobs: int | None) -> list[Suspect]:
    """The surest first. Each mail is judged by counts that do not hold it."""
    classes = {entry.label for entry in entries}
    good = classes - {SPAM}
    suspects: list[Suspect] = []
    if SPAM in classes:
        suspects += _on_the_wrong_side(entries, min(good) if len(good) == 1 else HAM)
    if len(good) > 1:
        places = {suspect.place for suspect in suspects}
        suspects += (s for s in _in_the_wrong_good_class(entries, jobs) if s.place not in places)
    return sorted(suspects, key=lambda suspect: -suspect.probability)


def _on_the_wrong_side(entries: Sequence[Entry], good: str) -> Iterator[Suspect]:
    counted = Recount(entries)
    fitted = fit(counted.mails, counted.matrix_of)
    for start in range(0, len(entries), _MAILS_AT_ONCE):
        some = range(start, min(start + _MAILS_AT_ONCE, len(entries)))
        groups = [some[group::_GROUPS] for group in range(_GROUPS)]
        scores = held_out_log_odds(counted.mails, counted.matrix_of, groups)
        for position in some:
            log_odds = fitted.log_odds(float(scores[position]))
            probability = 1 / (1 + math.exp(-abs(log_odds)))
            if (log_odds > 0) != (counted.mails[position].label == SPAM) and probability > SURE:
                yield Suspect(position, SPAM if log_odds > 0 else good, probability)


def _in_the_wrong_good_class(entries: Sequence[Entry], jobs: int | None) -> Iterator[Suspect]:
    good = [place for place, entry in enumerate(entries) if entry.label != SPAM]
    good, mails = good[-_MOST_GOOD_MAILS:], [*map(Example, entries)]
    for group in range(_GROUPS):
        tested = good[group::_GROUPS]
        others = [mails[place] for rank, place in enumerate(good) if rank % _GROUPS != group]
        (outcomes,) = run_split(others, [mails[place] for place in tested], [Options()], jobs)
        for place, outcome in zip(tested, outcomes):
            if outcome.verdict not in (outcome.truth, UNSURE):
                yield Suspect(place, outcome.label, outcome.probabilities[outcome.label])
