"""The default scorer: its two questions, put together as one log-likelihood for each class.

docs/scoring.md gives the formulas.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from itertools import compress
from operator import itemgetter, neg

from spamnb.bayes.counts import SPAM, Counts, Features, Row, good_and_spam
from spamnb.bayes.decision import Evidence, Terms, Vector, Workings, total
from spamnb.features.fields import FIELDS, HIDDEN
from spamnb.scoring import signs
from spamnb.scoring.fitted import Fit
from spamnb.scoring.signs import Shown
from spamnb.scoring.vote import field_factor, hiding_log_odds, term_log_odds, term_weight

GOOD_CLASSES = "classes"
"""The field of the one term that sets spam against all good classes, and not only the best."""
_RARE = 10
_FOLDER_SCALE = 1.8
"""Turns the fields' means into log-likelihoods of the good classes."""
_AVERAGE_MAILS, _AVERAGE_SHARE = 2, 0.05
"""Each class is smoothed with average good mail: so many mails, and this share of its own size."""
_MOST_REMEMBERED = 100_000
"""Bounds the memory for one field's votes: their number times the number of classes."""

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


class _Votes(dict[Row, Vector]):
    """One field's answer to one question: the weighted mean of its terms' log-ratios.

    It holds for each row the term's weight, then weight × each ratio, and is filled as it is used.
    """

    def __init__(self, field: str, ratios: int, scale: float = 1.0) -> None:
        self._field, self._width, self._scale = FIELDS[field], 1 + ratios, scale

    def _weight_and_ratios(self, row: Row) -> tuple[float, list[float]]:
        raise NotImplementedError

    def __missing__(self, row: Row) -> Vector:
        if len(self) * len(row) > _MOST_REMEMBERED:
            self.clear()
        weight, ratios = self._weight_and_ratios(row)
        values = [weight, *[weight * ratio for ratio in ratios]]
        # Multiples of a power of two add up exactly in any order, and sum is quicker than fsum.
        vote = self[row] = tuple([round(value * 2**32) / 2**32 for value in values])
        return vote

    def score(self, rows: Sequence[Row]) -> list[float]:
        """The field's part of the score, from the rows of the mail's terms."""
        votes = [*map(self.__getitem__, rows)]
        weights, *sums = [sum(map(itemgetter(at), votes)) for at in range(self._width)]
        factor = self._scale * field_factor(self._field.weight, weights)
        return [factor * value for value in sums]

    def by_term(self, rows: Sequence[Row]) -> list[list[float]]:
        """What each term adds to `score`."""
        votes = [self[row] for row in rows]
        factor = self._scale * field_factor(self._field.weight, math.fsum(v[0] for v in votes))
        return [[factor * value for value in vote[1:]] for vote in votes]


class _SpamVotes(_Votes):
    """The first question: spam, or any kind of good mail? A score above zero speaks for spam."""

    def __init__(self, counts: Counts, field: str) -> None:
        super().__init__(field, ratios=1)
        self._column = counts.classes.index(SPAM)
        good, spam = good_and_spam({label: counts.total(field, label) for label in counts.mails})
        self._totals = spam, good

    def _weight_and_ratios(self, row: Row) -> tuple[float, list[float]]:
        spam = row[self._column]
        log_odds = term_log_odds(spam, sum(row) - spam, *self._totals) if all(self._totals) else 0.0
        return term_weight(log_odds) if any(row) else self._field.new_term_weight, [log_odds]

    def log_odds(self, row: Row) -> float:
        return self._weight_and_ratios(row)[1][0]

    def workings(self, rows: Mapping[str, Row]) -> Workings:
        """The figures that `by_term` works from, for a reader with a calculator."""
        divisor = 1 / field_factor(1.0, math.fsum(self[row][0] for row in rows.values()))
        learned = sorted(term for term, row in rows.items() if any(row))
        known = {term: self.log_odds(rows[term]) for term in learned}
        return Workings(self._field.weight, *self._totals, divisor, known, len(rows) - len(known))


class _HidingVote(_SpamVotes):
    """Hiding much text is a field of one term, with a formula of its own."""

    def __init__(self, counts: Counts, field: str) -> None:
        super().__init__(counts, field)
        good, spam = good_and_spam(counts.mails)
        self._log_odds = hiding_log_odds(self._totals[0] / spam, self._totals[1] / good)

    def score(self, rows: Sequence[Row]) -> list[float]:
        return [self._field.weight * self._log_odds]

    def by_term(self, rows: Sequence[Row]) -> list[list[float]]:
        return [self.score(rows)]

    def workings(self, rows: Mapping[str, Row]) -> Workings:
        return Workings(self._field.weight, *self._totals, 1.0, dict.fromkeys(rows, self._log_odds))


class _FolderVotes(_Votes):
    """The second question: if the mail is good, which of the good classes is it?"""

    def __init__(self, counts: Counts, field: str) -> None:
        good = [label for label in counts.mails if label != SPAM]
        super().__init__(field, len(good), _FOLDER_SCALE)
        self._columns = [counts.classes.index(label) for label in good]
        self._totals = totals = [counts.total(field, label) for label in good]
        self._total = sum(totals)
        terms_per_mail = self._total / sum(counts.mails[label] for label in good)
        self._smoothing = [_AVERAGE_MAILS * terms_per_mail + _AVERAGE_SHARE * t for t in totals]
        self._absent = [self._log_ratio(at, 0, 1) for at in range(len(good)) if self._total]

    def _log_ratio(self, at: int, count: int, average_rate: float) -> float:
        """A term's smoothed rate in one class, against its rate in all good mail."""
        smoothing = self._smoothing[at]
        return math.log((count / average_rate + smoothing) / (self._totals[at] + smoothing))

    def _weight_and_ratios(self, row: Row) -> tuple[float, list[float]]:
        holding = {at: row[column] for at, column in enumerate(self._columns) if row[column]}
        ratios = [0.0] * len(self._columns)
        if holding:
            average_rate = sum(holding.values()) / self._total
            ratios = self._absent.copy()  # with many classes, most lack the term
            for at, count in holding.items():
                ratios[at] = self._log_ratio(at, count, average_rate)
        return term_weight(max(ratios) - min(ratios)), ratios


class Weighted:
    def __init__(self, counts: Counts, fit: Fit, prior: Vector) -> None:
        self._counts, self._fit, self._scale = counts, fit, fit.scale
        classes = counts.classes
        self._spam_column = classes.index(SPAM) if SPAM in classes else None
        self._good_prior = [math.exp(p) for label, p in zip(classes, prior) if label != SPAM]
        self._sides: dict[str, _SpamVotes] = {}
        self._folders: dict[str, _FolderVotes] = {}
        for field in FIELDS:
            if SPAM in classes and self._good_prior:
                self._sides[field] = (_HidingVote if field == HIDDEN else _SpamVotes)(counts, field)
            if len(self._good_prior) > 1:
                self._folders[field] = _FolderVotes(counts, field)

    def weigh(self, features: Features, shown: Shown) -> Evidence:
        rows = self._rows(features)
        spam = sum([self._sides[f].score(rows[f])[0] for f in rows if self._sides])
        sign_scores = self._sign_scores(shown, spam) if rows and self._sides else {}
        by_field = [self._folders[f].score(rows[f]) for f in rows if self._folders]
        folders = total(by_field, len(self._good_prior))
        best = folders.index(max(folders)) if folders else 0
        (values,) = self._by_class([spam + sum(sign_scores.values())], [folders], best)
        together = []
        if rows and self._sides and self._folders:
            together.append(self._good_classes_together(folders, best))
            values = total([values, together[0].log_likelihood], len(values))

        @cache  # a report asks more than once
        def present_terms() -> list[Terms]:
            fields = [self._terms(f, features.terms[f], rows[f], best) for f in rows]
            return fields + self._sign_terms(sign_scores) + together

        @cache
        def workings() -> dict[str, Workings]:
            named = {f: dict(zip(features.terms[f], rows[f])) for f in rows if self._sides}
            return {f: self._sides[f].workings(named[f]) for f in named}

        return Evidence(
            values,
            known=bool(rows),
            present_terms=present_terms,
            absent_sum=(0.0,) * len(values),
            workings=workings,
            scale=self._scale,
            term_log_odds=self._term_log_odds,
        )

    def _term_log_odds(self, field: str, row: Row) -> float | None:
        return self._sides[field].log_odds(row) if self._sides else None

    def _sign_scores(self, shown: Shown, fields: float) -> dict[str, float]:
        is_spam_domain = (
            bool(shown.signs and shown.domain) and shown.domain in self._fit.spam_domains
        )
        return signs.terms(shown, fields, self._fit.typical_spam, is_spam_domain)

    def _sign_terms(self, scores: dict[str, float]) -> list[Terms]:
        level_folders = [[0.0] * len(self._good_prior)] * len(scores)
        values = self._by_class([*scores.values()], level_folders, 0)
        return [Terms(signs.SENDER, [*scores], values)] if scores else []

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
        known = [True] if field == HIDDEN else [*map(any, rows)]
        spam = self._sides[field].by_term(rows) if self._sides else [[0.0]] * len(rows)
        folders = [*compress(self._folders[field].by_term(rows), known)] if self._folders else []
        values = self._by_class([score for (score,) in compress(spam, known)], folders, best)
        return Terms(field, [*compress(names, known)], values, [*compress(rows, known)])
