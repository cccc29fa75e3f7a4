"""Find the mails that the rest of the mail puts in another class than their folder does."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from spamnb.bayes.counts import HAM, SPAM, UNSURE
from spamnb.evaluation.samples import Sample
from spamnb.evaluation.trials import run_split
from spamnb.scoring.fit import fit
from spamnb.scoring.fitted import SURE
from spamnb.scoring.held_out import held_out_log_odds
from spamnb.scoring.judge import Options
from spamnb.senders.sender import Sender
from spamnb.store.recount import Recount

_GROUPS = 3
_MAILS_AT_ONCE = 6000
_MOST_GOOD_MAILS = 3000
"""Telling many good classes apart is slow, so only the newest good mails are tried."""

_Suspects = Iterator[tuple[int, str, float]]
"""A mail's place, the class that it looks like, and the probability of that."""


def find_misfiled(samples: Sequence[Sample], jobs: int | None) -> list[dict[str, Any]]:
    """The surest first. Each mail is judged by counts that do not hold it."""
    classes = {sample.entry.label for sample in samples}
    good = classes - {SPAM}
    suspects: dict[int, dict[str, Any]] = {}
    for place, looks_like, probability in chain(
        _on_the_wrong_side(samples, min(good) if len(good) == 1 else HAM)
        if SPAM in classes
        else (),
        _in_the_wrong_good_class(samples, jobs) if len(good) > 1 else (),
    ):
        entry, source, subject, _ = samples[place]
        mail = {"source": source, "subject": subject, "filed_as": entry.label}
        suspects.setdefault(place, mail | {"looks_like": looks_like, "probability": probability})
    return sorted(suspects.values(), key=lambda suspect: -suspect["probability"])


def _on_the_wrong_side(samples: Sequence[Sample], good: str) -> _Suspects:
    counted = Recount([sample.entry for sample in samples])
    fitted = fit(counted.mails, counted.matrix_of)
    for start in range(0, len(samples), _MAILS_AT_ONCE):
        some = range(start, min(start + _MAILS_AT_ONCE, len(samples)))
        groups = [some[group::_GROUPS] for group in range(_GROUPS)]
        scores = held_out_log_odds(counted.mails, counted.matrix_of, groups)
        for position in some:
            log_odds = fitted.log_odds(float(scores[position]))
            probability = 1 / (1 + math.exp(-abs(log_odds)))
            if (log_odds > 0) != (counted.mails[position].label == SPAM) and probability > SURE:
                yield position, SPAM if log_odds > 0 else good, probability


def _in_the_wrong_good_class(samples: Sequence[Sample], jobs: int | None) -> _Suspects:
    good = [place for place, mail in enumerate(samples) if mail.entry.label != SPAM][
        -_MOST_GOOD_MAILS:
    ]
    mails = [sample._replace(sender=Sender()) for sample in samples]  # the words alone decide
    for group in range(_GROUPS):
        tested = good[group::_GROUPS]
        others = [mails[place] for rank, place in enumerate(good) if rank % _GROUPS != group]
        outcomes = run_split(others, [mails[place] for place in tested], {"": Options()}, jobs)[""]
        for place, outcome in zip(tested, outcomes):
            if outcome.verdict not in (outcome.truth, UNSURE):
                yield place, outcome.label, outcome.probabilities[outcome.label]
