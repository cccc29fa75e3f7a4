"""The default scorer: its two questions, put together as one log-likelihood for each class.

docs/scoring.md gives the formulas.
"""

import math
from collections.abc import Collection, Sequence
from functools import cache
from itertools import compress
from operator import neg

from spamnb.bayes.counts import SPAM, Counts, Features, Row
from spamnb.bayes.evidence import Evidence, Terms, Vector, Workings, total
from spamnb.features.fields import FIELDS, HIDDEN
from spamnb.scoring.fitted import Fit
from spamnb.scoring.sides import SpamAgainstGood

GOOD_CLASSES = "classes"
"""The field of the one term that sets spam against all good classes, and not only the best."""
_RARE = 10

_Rows = dict[str, list[Row]]
"""For each field, the rows of a mail's terms."""


def default_prior(counts: Counts, fit: Fit) -> list[float]:
    """Each class's share, in any unit.

    People train on what they happened to keep. So the good classes are level, but for one that
    has under a tenth of the largest one's mail, and spam's odds against them are fitted.
    """
    good = {label: mails for label, mails in counts.mails.items() if label != SPAM}
    common = max(good.values(), default=0) / _RARE
    shares = {label: min(mails, common) for label, mails in good.items()}
    shares[SPAM] = (common or 1) * math.exp(fit.prior)
    return [shares[label] for label in counts.mails]


class Weighted:
    def __init__(self, counts: Counts, scale: float, prior: Vector) -> None:
        self._counts, self._scale = counts, scale
        classes = counts.classes
        self._spam_column = classes.index(SPAM) if SPAM in classes else None
        self._good_prior = [math.exp(p) for label, p in zip(classes, prior) if label != SPAM]
        self._sides = SpamAgainstGood(counts) if SPAM in classes and self._good_prior else None
        self._folders = None
        if len(self._good_prior) > 1:
            from spamnb.scoring.folders import Folders  # most models have one good class

            self._folders = Folders(counts)

    def weigh(self, features: Features) -> Evidence:
        rows = self._rows(features)
        spam = 0.0
        if self._sides:
            spam = sum([self._sides.score(field, rows[field]) for field in rows])
        folders: Sequence[float] = [0.0] * len(self._good_prior)
        if self._folders:
            folders = total([self._folders.score(f, rows[f]) for f in rows], len(folders))
        best = folders.index(max(folders)) if folders else 0
        (values,) = self._by_class([spam], [folders], best)
        together = []
        if rows and self._sides and self._folders:
            together.append(self._good_classes_together(folders, best))
            values = total([values, together[0].log_likelihood], len(values))

        @cache  # a report asks more than once
        def present_terms() -> list[Terms]:
            return [self._terms(f, features.terms[f], rows[f], best) for f in rows] + together

        return Evidence(
            values,
            known=bool(rows),
            present_terms=present_terms,
            absent_sum=(0.0,) * len(values),
            workings=lambda: self._workings(features, rows),
            scale=self._scale,
        )

    def _rows(self, features: Features) -> _Rows:
        rows = {
            field: [*self._counts.rows_of(field, terms)]
            for field in FIELDS
            if (terms := features.terms.get(field))
        }
        is_known = any(any(map(any, rows[field])) for field in rows)
        return rows if is_known or HIDDEN in rows else {}

    def _by_class(
        self, spam: Sequence[float], folders: Sequence[Sequence[float]], best: int
    ) -> list[Vector]:
        """Spam leads the best good class by the scaled score, and the other classes trail that."""
        halves = [self._scale * score / 2 for score in spam]
        columns = [
            [scores[at] - scores[best] - half for scores, half in zip(folders, halves)]
            if self._folders
            else [*map(neg, halves)]
            for at in range(len(self._good_prior))
        ]
        if self._spam_column is not None:
            columns.insert(self._spam_column, halves)
        return [*zip(*columns)]

    def _good_classes_together(self, folders: Sequence[float], best: int) -> Terms:
        """Keeps P(spam) what it would be if all good mail were one class."""
        odds = [p * math.exp(f - folders[best]) for p, f in zip(self._good_prior, folders)]
        shift = math.log(max(self._good_prior) / sum(odds))
        values = tuple(0.0 if label == SPAM else shift for label in self._counts.mails)
        return Terms(GOOD_CLASSES, ["all good classes together"], [values])

    def _terms(self, field: str, names: Collection[str], rows: list[Row], best: int) -> Terms:
        """Those that some mail has held. Hiding counts even before that."""
        spam = self._sides.by_term(field, rows) if self._sides else [0.0] * len(rows)
        known = [True] if field == HIDDEN else [*map(any, rows)]
        folders = [*compress(self._folders.by_term(field, rows), known)] if self._folders else []
        values = self._by_class([*compress(spam, known)], folders, best)
        return Terms(field, [*compress(names, known)], values, [*compress(rows, known)])

    def _workings(self, features: Features, rows: _Rows) -> dict[str, Workings]:
        if not self._sides:
            return {}
        return {f: self._sides.workings(f, dict(zip(features.terms[f], rows[f]))) for f in rows}
