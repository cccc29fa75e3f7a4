"""Bernoulli naive Bayes, exactly as the textbooks have it.

P(x_m=1|y) = (n(m,y) + α) / (n(y) + 2α)
score(y)   = log P(y) + Σ over all m in V of log P(x_m|y)
"""

import math
from collections import Counter
from collections.abc import Iterable
from functools import cache
from itertools import chain
from operator import mul

from spamnb.bayes.counts import WORD, Counts, Features, Row, good_and_spam
from spamnb.bayes.decision import Evidence, Terms, Vector, total


def log(probability: float) -> float:
    return math.log(probability) if probability > 0 else -math.inf


def probability(mails_like_this: int, mails_of_class: int, alpha: float) -> float:
    """P(x_m|y): the share of the class's mails that have the same x_m, smoothed."""
    return (mails_like_this + alpha) / (mails_of_class + 2 * alpha)


class Textbook:
    def __init__(self, counts: Counts, alpha: float, vocabulary: Iterable[str] = ()) -> None:
        self._alpha, self._mails = alpha, [*counts.mails.values()]
        self._counts = counts
        self._log_likelihood = cache(self._compute_log_likelihood)
        # A given vocabulary may list words that no mail held. They count too.
        self._unseen = {word: row for word, row in self._rows(vocabulary) if not any(row)}
        # Words with equal counts contribute alike, so scoring need not walk V.
        self._words_by_row = counts.word_histogram() + Counter(self._unseen.values())

    def _rows(self, words: Iterable[str]) -> Iterable[tuple[str, Row]]:
        words = sorted(words)
        return zip(words, self._counts.rows_of(WORD, words))

    def _compute_log_likelihood(self, row: Row, present: bool) -> Vector:
        return tuple(
            log(probability(holding if present else mails - holding, mails, self._alpha))
            for holding, mails in zip(row, self._mails)
        )

    def weigh(self, features: Features) -> Evidence:
        rows = self._rows(features.terms.get(WORD, ()))
        held = {word: row for word, row in rows if any(row) or word in self._unseen}
        present, absent_sum = self._terms(held, present=True), self._absent_sum(held)
        return Evidence(
            total([absent_sum, *present.log_likelihoods], len(self._mails)),
            known=bool(held),
            present_terms=lambda: [present],
            absent_sum=absent_sum,
            absent_terms=lambda: [self._terms(self._absent(held), present=False)],
            term_log_odds=self._term_log_odds,
        )

    def _term_log_odds(self, _: str, row: Row) -> float | None:
        """log P(x=1|spam) - log P(x=1|good mail)."""
        good, spam = good_and_spam(self._counts.mails)
        in_good, in_spam = good_and_spam(dict(zip(self._counts.mails, row)))
        if not (good and spam):
            return None
        in_either = probability(in_spam, spam, self._alpha), probability(in_good, good, self._alpha)
        return log(in_either[0]) - log(in_either[1]) if all(in_either) else None

    def _terms(self, rows: dict[str, Row], present: bool) -> Terms:
        log_likelihoods = [self._log_likelihood(row, present) for row in rows.values()]
        return Terms(WORD, [*rows], log_likelihoods, [*rows.values()], present)

    def _absent_sum(self, held: dict[str, Row]) -> Vector:
        absent = self._words_by_row - Counter(held.values())
        each = (self._log_likelihood(row, False) for row in absent)
        sums = tuple(sum(map(mul, absent.values(), column)) for column in zip(*each))
        return sums or (0.0,) * len(self._mails)

    def _absent(self, held: dict[str, Row]) -> dict[str, Row]:
        vocabulary = chain(self._counts.words(), self._unseen.items())
        return {word: row for word, row in vocabulary if word not in held}
