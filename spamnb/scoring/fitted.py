"""What a fit finds, as a model stores it."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from spamnb.bayes.counts import good_and_spam

VERSION = 10
"""Raise this when the scorer or the fit changes: stored fits are then redone."""
USUAL_SCALE = 0.9
SURE = 0.9
"""The least probability for any default verdict."""


class Fit(NamedTuple):
    version: int
    cut: float
    """The score that the verdict spam needs."""
    scale: float = USUAL_SCALE
    """Turns a score into a log-likelihood ratio."""
    prior: float = 0.0
    """The log-odds of spam at a score of zero."""
    ham_lost: float | None = None
    """The share of good mail to expect at or over the cut. None with too little mail to tell."""
    spam_caught: float | None = None
    new_sender_lost: float | None = None
    """The share to expect among the first good mails of new senders. None with too few to tell."""
    new_senders: int = 0
    """How many such mails that rests on."""
    boilerplate: dict[str, list[int]] | None = None
    """For each field, the ids of the terms that are not scored."""

    def log_odds(self, score: float) -> float:
        return self.prior + self.scale * score

    @property
    def threshold(self) -> float:
        """The cut as a probability."""
        return max(SURE, 1 / (1 + math.exp(-self.log_odds(self.cut))))


def logit(probability: float) -> float:
    return math.log(probability / (1 - probability))


def unfitted(mails: Mapping[str, int]) -> Fit:
    """A safe fit from the number of mails of each class alone."""
    good, spam = good_and_spam(mails)
    # Scores come out smaller where there is over four times as much spam as good mail.
    shrinking = math.sqrt(min(max(4 * good / max(1, spam), 0.36), 1))
    return Fit(VERSION, (2.5 + _margin(good, spam)) * shrinking)


def from_format_1(calibration: Mapping[str, Any], mails: Mapping[str, int]) -> Fit:
    """Serves a model of spamnb 1.0 until it is next written, with the cut that 1.0 gave it."""
    good, spam = good_and_spam(mails)
    half_of_spam = min(max(calibration["spam_level"] / 2, 2.6), 7.5)
    scale = calibration["scale"]
    old_cut = max(
        half_of_spam + _margin(good, spam), calibration["ham_reach"] + 3, logit(SURE) / scale
    )
    # Such a model lacks some fields, so its scores are smaller, the more so where they are low.
    # 1.0 also enlarged its own scores where one side had far less mail.
    unevenness = max(good, spam) / max(1, min(good, spam))
    cut = (0.8 * old_cut - 1.1) / min(max(unevenness / 3, 1), 7) ** 0.25
    return Fit(1, cut, scale * old_cut / cut)


def _margin(good: int, spam: int) -> float:
    """The less mail, the wider. Good mail counts only up to five times the spam."""
    return 12 / math.sqrt(max(1, min(good, 5 * spam)))
