"""The figures that judge a filter."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv

from spamnb.bayes.counts import SPAM, UNSURE
from spamnb.bayes.decision import log_odds_of
from spamnb.evaluation.trials import Outcome

_BANDS = (0.0, 0.7, 0.9, 0.99, 1.0)


class Scores(NamedTuple):
    """Higher means more like spam."""

    ham: Sequence[float]
    spam: Sequence[float]


def scores_of(outcomes: Sequence[Outcome], subject: str = SPAM) -> Scores:
    return Scores(
        [log_odds_of(subject, o.scores) for o in outcomes if o.truth != subject],
        [log_odds_of(subject, o.scores) for o in outcomes if o.truth == subject],
    )


def one_minus_roca(scores: Scores) -> float:
    """The percentage of ham-spam pairs that are ranked wrongly. A tie counts half."""
    lost, missed = roc_curve(scores)
    return float(50 * -np.diff(lost) @ (missed[1:] + missed[:-1]))  # the area under that curve


def roc_curve(scores: Scores) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The shares of ham lost and of spam missed, when all above a cut is called spam."""
    cuts = np.unique([*scores.ham, *scores.spam])
    kept, missed = (np.searchsorted(np.sort(s), cuts, "right") / len(s) for s in scores)
    return np.append(1.0, 1 - kept), np.append(0.0, missed)


def missed_at(scores: Scores, ham_lost: float) -> float:
    lost, missed = roc_curve(scores)
    return float(missed[lost <= ham_lost + 1e-12].min())


def measure(outcomes: Sequence[Outcome], classes: Sequence[str]) -> dict[str, Any]:
    """With more than two classes, ham is all that is not spam."""
    cells = Counter((o.truth, o.verdict) for o in outcomes)
    figures: dict[str, Any] = {
        "confusion": {c: {v: cells[c, v] for v in [*classes, UNSURE]} for c in classes},
        "accuracy": fmean(o.label == o.truth for o in outcomes),
        "ham_lost": None,
        "spam_missed": None,
        "one_minus_roca_percent": None,
        "spam_missed_at_0.1_percent": None,
        "brier": fmean(
            sum((o.probabilities.get(c, 0) - (c == o.truth)) ** 2 for c in classes) / 2
            for o in outcomes
        ),
        "calibration": [*_calibration(outcomes, classes)],
    }
    if SPAM in classes:
        scores = scores_of(outcomes)
        figures["ham_lost"] = _share([o.verdict == SPAM for o in outcomes if o.truth != SPAM])
        figures["spam_missed"] = _share([o.verdict != SPAM for o in outcomes if o.truth == SPAM])
        figures["one_minus_roca_percent"] = one_minus_roca(scores)
        figures["spam_missed_at_0.1_percent"] = missed_at(scores, 0.001)
    return figures


def _share(wrong: Sequence[bool]) -> dict[str, Any]:
    """With its exact (Clopper-Pearson) 95% interval."""
    count, of = sum(wrong), len(wrong)
    low = float(betaincinv(count, of - count + 1, 0.025)) if count else 0.0
    high = float(betaincinv(count + 1, of - count, 0.975)) if count < of else 1.0
    return {"count": count, "of": of, "rate": count / of, "interval": [low, high]}


def _calibration(outcomes: Sequence[Outcome], classes: Sequence[str]) -> Iterator[dict[str, Any]]:
    for label in classes:
        stated = [(o.probabilities[label], o.truth == label) for o in outcomes if o.label == label]
        for low, high in pairwise(_BANDS):
            if band := [(p, right) for p, right in stated if low <= p < high or p == high == 1]:
                yield {
                    "label": label,
                    "from": low,
                    "to": high,
                    "mails": len(band),
                    "stated": fmean(p for p, _ in band),
                    "right": fmean(right for _, right in band),
                }
