"""The first question: spam, or any kind of good mail?"""

from collections.abc import Iterable, Mapping, Sequence

from spamnb.bayes.counts import SPAM, Counts, Row
from spamnb.bayes.evidence import Vector, Workings, total
from spamnb.features.fields import FIELDS, HIDDEN
from spamnb.scoring.vote import field_factor, hiding_log_odds, term_log_odds, term_weight

MOST_REMEMBERED = 100_000
"""Bounds the memory for one field's votes: their number times the number of classes."""


class _Votes(dict[Row, Vector]):
    """For each row of one field: the term's weight, and weight × log-odds.

    Filled as it is used, since few rows are distinct.
    """

    def __init__(self, counts: Counts, field: str) -> None:
        self._column = counts.classes.index(SPAM)
        self._new_term_weight = FIELDS[field].new_term_weight
        self.spam_total = counts.total(field, SPAM)
        self.good_total = sum(counts.total(field, c) for c in counts.mails) - self.spam_total

    def log_odds(self, row: Row) -> float:
        if not (self.spam_total and self.good_total):
            return 0.0
        spam = row[self._column]
        return float(term_log_odds(spam, sum(row) - spam, self.spam_total, self.good_total))

    def __missing__(self, row: Row) -> Vector:
        if len(self) * len(row) > MOST_REMEMBERED:
            self.clear()
        log_odds = self.log_odds(row)
        weight = term_weight(log_odds) if any(row) else self._new_term_weight
        vote = self[row] = weight, weight * log_odds
        return vote

    def sums(self, rows: Iterable[Row]) -> Vector:
        return total(map(self.__getitem__, rows), 2)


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
        weights, votes = self._votes[field].sums(rows)
        return float(votes * field_factor(FIELDS[field].weight, weights))

    def by_term(self, field: str, rows: Sequence[Row]) -> list[float]:
        """What each term adds to `score`."""
        if field == HIDDEN:
            return [self._hiding]
        votes = self._votes[field]
        factor = field_factor(FIELDS[field].weight, votes.sums(rows)[0])
        return [factor * votes[row][1] for row in rows]

    def workings(self, field: str, rows: Mapping[str, Row]) -> Workings:
        """The figures that `by_term` works from, for a reader with a calculator."""
        votes, weight = self._votes[field], FIELDS[field].weight
        totals = votes.spam_total, votes.good_total
        if field == HIDDEN:
            return Workings(weight, *totals, 1.0, dict.fromkeys(rows, self._hiding / weight))
        divisor = 1 / field_factor(1.0, votes.sums(rows.values())[0])
        log_odds = {term: votes.log_odds(row) for term, row in rows.items() if any(row)}
        return Workings(weight, *totals, divisor, log_odds, len(rows) - len(log_odds))
