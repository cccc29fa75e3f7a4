"""The first question: spam, or any kind of good mail?"""

from collections.abc import Iterable, Mapping, Sequence

from spamnb.bayes.counts import SPAM, Counts, Row
from spamnb.bayes.evidence import Workings
from spamnb.features.fields import FIELDS, HIDDEN
from spamnb.scoring.vote import field_factor, hiding_log_odds, term_log_odds, term_weight

MOST_REMEMBERED = 100_000
"""Bounds the memory for one field's votes: their number times the number of classes."""
_STEP = 2.0**-30


class _Votes(dict[Row, complex]):
    """For each row of one field: weight × log-odds as the real part, the weight as the imaginary.

    One `sum` then adds up both. Filled as it is used, since few rows are distinct.
    """

    def __init__(self, counts: Counts, field: str) -> None:
        self._column = counts.classes.index(SPAM)
        self.spam_total = counts.total(field, SPAM)
        self.good_total = sum(counts.total(field, c) for c in counts.mails) - self.spam_total

    def log_odds(self, row: Row) -> float:
        if not (self.spam_total and self.good_total):
            return 0.0
        spam = row[self._column]
        return float(term_log_odds(spam, sum(row) - spam, self.spam_total, self.good_total))

    def __missing__(self, row: Row) -> complex:
        if len(self) * len(row) > MOST_REMEMBERED:
            self.clear()
        log_odds = self.log_odds(row)
        weight = term_weight(log_odds)
        vote = self[row] = complex(_rounded(weight * log_odds), _rounded(weight))
        return vote


def _rounded(value: float) -> float:
    """Multiples of a power of two add up exactly, so the order of the terms cannot matter."""
    return round(value / _STEP) * _STEP


class SpamAgainstGood:
    """Scores for a model that holds both. A score above zero speaks for spam."""

    def __init__(self, counts: Counts) -> None:
        self._votes = {field: _Votes(counts, field) for field in FIELDS}
        good = [label for label in counts.mails if label != SPAM]
        self._hiding = FIELDS[HIDDEN].weight * hiding_log_odds(
            counts.total(HIDDEN, SPAM) / counts.mails[SPAM],
            sum(counts.total(HIDDEN, c) for c in good) / sum(counts.mails[c] for c in good),
        )

    def score(self, field: str, rows: Iterable[Row]) -> float:
        """One field's part of the score, from the rows of the mail's terms."""
        if field == HIDDEN:
            return self._hiding
        votes = sum(map(self._votes[field].__getitem__, rows))
        return float(votes.real * field_factor(FIELDS[field].weight, votes.imag))

    def by_term(self, field: str, rows: Sequence[Row]) -> list[float]:
        """What each term adds to `score`."""
        if field == HIDDEN:
            return [self._hiding]
        votes = [self._votes[field][row] for row in rows]
        factor = field_factor(FIELDS[field].weight, sum(votes).imag)
        return [factor * vote.real for vote in votes]

    def workings(self, field: str, rows: Mapping[str, Row]) -> Workings:
        """The figures that `by_term` works from, for a reader with a calculator."""
        votes, weight = self._votes[field], FIELDS[field].weight
        totals = votes.spam_total, votes.good_total
        if field == HIDDEN:
            return Workings(weight, *totals, 1.0, dict.fromkeys(rows, self._hiding / weight))
        divisor = 1 / field_factor(1.0, sum([votes[row] for row in rows.values()]).imag)
        log_odds = {term: votes.log_odds(row) for term, row in rows.items() if any(row)}
        return Workings(weight, *totals, divisor, log_odds)
