"""The default scorer: the same counts, with each field's evidence averaged, not multiplied.

docs/scoring.md gives the formulas, and how the constants were chosen.
"""

import math
from collections.abc import Iterator
from functools import partial
from operator import sub

from spamnb.bayes.counts import WORD, Counts, Features
from spamnb.bayes.evidence import Evidence, Term, Vector, total
from spamnb.bayes.table import Row

FIELD_WEIGHTS = {
    WORD: 1.3,
    "pair": 0.85,
    "spelling": 0.7,
    "opening": 0.45,
    "origin": 0.45,
    "form": 0.45,
    "subject": 0.4,
    "symbol": 0.3,
    "html": 0.2,
    "address": 0.15,
    "header": 0.1,
    "link": 0.1,
}
SMOOTHING = 0.015
"""The mails of each class that every term is assumed to have been seen in."""
STRONGEST = 6.0
"""No term's log-odds count for more than this."""
DAMPING = 4.0
"""Neutral evidence mixed into each field's mean, so that a term or two cannot carry it."""
_MOST_REMEMBERED = 40_000


def log_odds(count_a: int, total_a: int, count_b: int, total_b: int) -> float:
    """How much a term favours class a over class b, given each class's total for the field."""
    if not (total_a and total_b and count_a + count_b):
        return 0.0
    rate_a, rate_b = count_a / total_a, count_b / total_b
    share = rate_a / (rate_a + rate_b)
    # A term's absence from a small class says little, so the larger class's counts shrink.
    smaller = min(total_a, total_b)
    seen = count_a * (smaller / total_a) ** 2 + count_b * (smaller / total_b) ** 2
    odds = (SMOOTHING + seen * share) / (SMOOTHING + seen * (1 - share))
    return max(-STRONGEST, min(STRONGEST, math.log(odds)))


class _Votes(dict[str, Vector]):
    """For each term of a field: its say in the mean, then say × log-likelihood for each class.

    Filled as it is used, since most terms of a mail were in an earlier one too.
    """

    def __init__(self, counts: Counts, field: str, left_out: str | None) -> None:
        self._row_of = counts.table(field).row
        self._totals = [counts.totals[field][label] for label in counts.mails]
        self._left_out = [int(label == left_out) for label in counts.mails]
        self._by_row: dict[Row, Vector] = {}

    def __missing__(self, term: str) -> Vector:
        if not (row := self._row_of(term)):
            return ()
        if len(self) > _MOST_REMEMBERED:
            self.clear()
        if (vote := self._by_row.get(row)) is None:
            vote = self._by_row[row] = self._vote(row)
        self[term] = vote
        return vote

    def _vote(self, row: Row) -> Vector:
        classes = [*zip(map(sub, row, self._left_out), self._totals)]
        favourite = max(classes, key=lambda c: c[0] / (c[1] or 1))
        behind = [log_odds(*favourite, *other) for other in classes]
        say, middle = math.sqrt(max(0.0, *behind)), sum(behind) / len(behind)
        return say, *(say * (middle - distance) for distance in behind)


class Weighted:
    def __init__(self, counts: Counts, scale: float = 1.0, left_out: str | None = None) -> None:
        """With `left_out`, score mails that were learned as that class as if they were not."""
        self._classes, self._scale = len(counts.mails), scale
        self._votes = {field: _Votes(counts, field, left_out) for field in FIELD_WEIGHTS}

    def weigh(self, features: Features) -> Evidence:
        factors, sums = {}, []
        for field in FIELD_WEIGHTS.keys() & features.terms.keys():
            known = map(self._votes[field].__getitem__, features.terms[field])
            say, *votes = total(known, 1 + self._classes)
            factors[field] = self._scale * FIELD_WEIGHTS[field] / (say + DAMPING)
            if say:
                sums.append([factors[field] * vote for vote in votes])
        listing = partial(self._terms, features, factors)
        return Evidence(total(sums, self._classes), bool(sums), listing, (0.0,) * self._classes)

    def _terms(self, features: Features, factors: dict[str, float]) -> Iterator[Term]:
        for field, factor in factors.items():
            for term in features.terms[field]:
                if votes := self._votes[field][term][1:]:
                    yield Term(field, term, True, tuple([factor * vote for vote in votes]))
