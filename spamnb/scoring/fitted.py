"""What a fit finds, as a model stores it."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from spamnb.bayes.counts import good_and_spam
from spamnb.scoring.signs import Shown

VERSION = 12
"""Raise this when the scorer or the fit changes: stored fits are then redone."""
SURE = 0.9
"""The least probability for any default verdict."""


class Arrival(NamedTuple):
    """How a learned mail's sender stood when it came."""

    address: str = ""
    """Hashed."""
    shown: Shown = Shown()
    is_in_conversation: bool = False
    """Whether it is a reply, or came by a list that people write to."""
    is_first: bool = False
    """From a new sender, and in no conversation."""
    was_known: Callable[[], bool] = bool
    """It takes some work, so it is asked only of mail that reaches the cut."""


class Fit(NamedTuple):
    version: int
    cut: float
    """The score that the verdict spam needs."""
    scale: float = 0.9
    """Turns a score into a log-likelihood ratio."""
    prior: float = 0.0
    """The log-odds of spam at a score of zero."""
    typical_spam: float = 3.0
    """The median score of the user's spam. The sender's signs weigh in shares of it."""
    ham_lost: float | None = None
    """The share of good mail that is junked. None with too little mail to tell."""
    spam_caught: float | None = None
    new_sender_lost: float | None = None
    """The share to expect among the first good mails of new senders. None with too few to tell."""
    new_senders: int = 0
    """How many such mails that rests on."""
    boilerplate: dict[str, list[int]] | None = None
    """For each field, the ids of the terms that are not scored."""
    spam_domains: str = ""
    """The hashed domains that have sent more spam than good mail, apart by blanks."""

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
    margin = 12 / math.sqrt(max(1, min(good, 5 * spam)))
    return Fit(VERSION, 2.5 + margin)


def is_fit_current(stored: Mapping[str, Any]) -> bool:
    """A fit that another version of the scorer made is redone at the next run."""
    return stored["version"] == VERSION and set(stored) == set(Fit._fields)
