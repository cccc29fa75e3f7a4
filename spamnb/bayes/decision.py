"""The answer for one mail, and the sum that explains it."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce
from operator import iconcat
from typing import NamedTuple, TypeVar

from spamnb.bayes.counts import SPAM, Row

_Value = TypeVar("_Value")
Vector = tuple[float, ...]
"""One natural logarithm for each class."""


class Terms(NamedTuple):
    """Some terms of one field, in parallel lists: a mail has hundreds, and few are ever shown."""

    field: str
    names: Sequence[str]
    log_likelihoods: Sequence[Vector]
    rows: Sequence[Row] = ()
    """Empty for terms that are not counted, such as measurements."""
    present: bool = True

    @property
    def log_likelihood(self) -> Vector:
        return tuple(map(math.fsum, zip(*self.log_likelihoods)))


class Workings(NamedTuple):
    """The weighted scorer's figures for one field of one mail, as docs/scoring.md names them."""

    field_weight: float
    spam_total: int
    good_total: int
    divisor: float
    log_odds: dict[str, float]
    """For each known term."""
    new_terms: int = 0


class Evidence(NamedTuple):
    """What a scorer returns. It lists the terms only on demand, as most callers want a verdict."""

    log_likelihood: Vector
    known: bool
    """Whether the mail holds any term that tells the classes apart."""
    present_terms: Callable[[], Iterable[Terms]]
    absent_sum: Vector
    absent_terms: Callable[[], Iterable[Terms]] = tuple
    workings: Callable[[], dict[str, Workings]] = dict
    scale: float = 1.0
    term_log_odds: Callable[[str, Row], float | None] = lambda field, row: None
    """A term's own log-likelihood ratio for spam, given its field and its counts."""


class Contribution(NamedTuple):
    field: str
    term: str
    present: bool
    log_likelihood: dict[str, float]
    mails: dict[str, int] | None = None
    """How many of each class's mails held the term."""


class Explanation(NamedTuple):
    """For each class, prior + contributions + rest = the decision's score."""

    prior: dict[str, float]
    contributions: list[Contribution]
    rest: dict[str, float]


class Reason(NamedTuple):
    """A row of the explanation for people. For each class, prior + reasons = the score."""

    kind: str
    """One of "word", "pair" and "other"."""
    name: str
    """The word as the mail wrote it, the pair, or the kind of evidence in plain words."""
    log_likelihood: dict[str, float]
    mails: dict[str, int] | None = None
    """For a word or a pair: how many of each class's mails held it."""
    note: str = ""
    stem: str = ""
    log_odds: float | None = None
    """For a word or a pair: its own log-likelihood ratio for spam, before it is weighted."""


class Sides(NamedTuple):
    """Two classes that an explanation sets against each other."""

    plus: str
    minus: str

    def weight(self, log_likelihood: dict[str, float]) -> float:
        plus, minus = log_likelihood[self.plus], log_likelihood[self.minus]
        return 0.0 if plus == minus else plus - minus  # two impossible classes are level


class Decision(NamedTuple):
    label: str
    """The class with the highest score."""
    verdict: str
    """The label where it is safe to act on, else "unsure"."""
    reason: str
    """Why the verdict is "unsure", or what the sender did to it; empty otherwise."""
    probabilities: dict[str, float]
    scores: dict[str, float]
    scoring: str
    threshold: float
    """The probability that the verdict "spam" needs."""
    prior: Vector
    evidence: Evidence
    learned: Mapping[str, int] = {}
    """The model's number of mails of each class."""
    find_reasons: Callable[["Decision", int | None], list[Reason]] | None = None
    """Set by whoever still has the mail, which a scorer does not."""
    is_vouched: bool = False
    """Whether the sender is known, or the mail answers the user."""

    @property
    def ranking(self) -> list[str]:
        """The classes, the label first and then the likeliest."""
        return sorted(self.scores, key=lambda name: (name != self.label, -self.scores[name]))

    @property
    def sides(self) -> list[Sides]:
        """The questions that were decided: spam or not, and which good class."""
        good = [name for name in self.ranking if name != SPAM]
        if len(self.scores) == 1:
            return [Sides(self.label, self.label)]
        if SPAM not in self.scores:
            # By name, so that the direction stays the same whichever of the two wins.
            return [Sides(*sorted(good[:2], reverse=True))]
        if self.label == SPAM or len(good) == 1:
            return [Sides(SPAM, good[0])]
        return [Sides(SPAM, good[0]), Sides(good[0], good[1])]

    @property
    def spam_log_odds(self) -> float:
        """Ranks mails even where the probability has been rounded to 0 or 1."""
        return log_odds_of(SPAM, self.scores)

    @property
    def threshold_log_odds(self) -> float:
        """On the scale of `spam_log_odds`, and finite even for a threshold of 1."""
        threshold = min(self.threshold, 1 - 1e-12)
        return math.log(threshold / (1 - threshold))

    def by_class(self, values: Iterable[_Value]) -> dict[str, _Value]:
        return dict(zip(self.scores, values))

    def weights(self, terms: Terms, sides: Sides) -> list[float]:
        """`sides.weight` of each term."""
        plus, minus = map([*self.scores].index, sides)
        return [v[plus] - v[minus] if v[plus] != v[minus] else 0.0 for v in terms.log_likelihoods]

    def weightiest(self, fields: Iterable[Terms], top: int | None) -> list[Contribution]:
        """The `top` terms that mattered most to any question, or all for None."""
        if top == 0:
            return []
        questions, ranked = self.sides, []
        for terms in fields:
            weights = [map(abs, self.weights(terms, sides)) for sides in questions]
            most = map(max, *weights) if len(weights) > 1 else weights[0]
            ranked += [(-x, terms.field, terms.names[at], at, terms) for at, x in enumerate(most)]
        listed = []
        for _, field, name, at, terms in sorted(ranked)[:top]:
            values = self.by_class(terms.log_likelihoods[at])
            mails = self.by_class(terms.rows[at]) if terms.rows else None
            listed.append(Contribution(field, name, terms.present, values, mails))
        return listed

    def reasons(self, top: int | None = 15) -> list[Reason]:
        """The `top` words and pairs that weigh most, or all for None, then all other evidence."""
        assert self.find_reasons, "only a Classifier's decisions have reasons"
        return self.find_reasons(self, top)

    def weightiest_words(self, n: int) -> list[str]:
        """Up to `n` words, as written, that speak most for the label."""
        rival = self.ranking[:2][-1]
        weight = Sides(self.label, rival).weight
        words = [r for r in self.reasons(None) if r.kind == "word" and weight(r.log_likelihood) > 0]
        return [word.name for word in sorted(words, key=lambda r: -weight(r.log_likelihood))[:n]]

    def explain(self, top: int | None = 15) -> Explanation:
        """The `top` terms that weigh most, as the scorer saw them, or all for None."""
        fields = [*self.evidence.present_terms()]
        listed = self.weightiest(fields, top)
        left = []
        if top is None:
            listed += self.weightiest(self.evidence.absent_terms(), None)
        else:
            shown = {(term.field, term.term) for term in listed}
            left.append(self.evidence.absent_sum)
            for field, names, vectors, _, _ in fields:
                left += [v for name, v in zip(names, vectors) if (field, name) not in shown]
        rest = total(left, len(self.scores))
        return Explanation(self.by_class(self.prior), listed, self.by_class(rest))


def total(vectors: Iterable[Sequence[float]], classes: int) -> Vector:
    """fsum is exact, so a score does not depend on the order of its terms."""
    values = reduce(iconcat, vectors, list[float]())
    return tuple([math.fsum(values[column::classes]) for column in range(classes)])


def normalise(scores: Sequence[float]) -> Vector:
    """Probabilities from logarithms, of which at least one is finite."""
    best = max(scores)
    odds = [math.exp(score - best) for score in scores]
    return tuple(value / sum(odds) for value in odds)


def log_odds_of(label: str, scores: dict[str, float]) -> float:
    """Against all other classes together."""
    ours = scores.get(label, -math.inf)
    others = [score for name, score in scores.items() if name != label and score > -math.inf]
    if not others:
        return math.inf if ours > -math.inf else 0.0
    best = max(others)
    return ours - best - math.log(sum(math.exp(score - best) for score in others))
