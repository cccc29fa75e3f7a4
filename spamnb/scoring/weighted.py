"""The default scorer: its two questions, put together as one log-likelihood for each class.

docs/scoring.md gives the formulas.
"""

import math
from collections.abc import Iterator, Sequence

from spamnb.bayes.counts import SPAM, Counts, Features, Row
from spamnb.bayes.evidence import Evidence, Term, Vector, total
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
        values = self._by_class(spam, folders, best)
        together = []
        if rows and self._sides and self._folders:
            together.append(self._good_classes_together(folders, best))
            values = total([values, together[0].log_likelihood], len(values))
        return Evidence(
            values,
            known=bool(rows),
            present_terms=lambda: [*self._terms(features, rows, best), *together],
            absent_sum=(0.0,) * len(values),
        )

    def _rows(self, features: Features) -> _Rows:
        rows = {
            field: [*self._counts.rows_of(field, terms)]
            for field in FIELDS
            if (terms := features.terms.get(field))
        }
        is_known = any(any(map(any, rows[field])) for field in rows)
        return rows if is_known or HIDDEN in rows else {}

    def _by_class(self, spam: float, folders: Sequence[float], best: int) -> Vector:
        """Spam leads the best good class by the scaled score, and the other classes trail that."""
        half = self._scale * spam / 2
        values = [folder - folders[best] - half for folder in folders]
        if self._spam_column is not None:
            values.insert(self._spam_column, half)
        return tuple(values)

    def _good_classes_together(self, folders: Sequence[float], best: int) -> Term:
        """Keeps P(spam) what it would be if all good mail were one class."""
        odds = [p * math.exp(f - folders[best]) for p, f in zip(self._good_prior, folders)]
        shift = math.log(max(self._good_prior) / sum(odds))
        values = tuple(0.0 if label == SPAM else shift for label in self._counts.mails)
        return Term(GOOD_CLASSES, "all good classes together", True, values)

    def _terms(self, features: Features, rows: _Rows, best: int) -> Iterator[Term]:
        for field, held in rows.items():
            spam = self._sides.by_term(field, held) if self._sides else [0.0] * len(held)
            folders = [[0.0] * len(self._good_prior)] * len(held)
            if self._folders:
                folders = self._folders.by_term(field, held)
            for at, term in enumerate(features.terms[field]):
                if any(held[at]) or field == HIDDEN:
                    yield Term(field, term, True, self._by_class(spam[at], folders[at], best))
