"""What a scorer returns: log-likelihoods, and the terms that they are the sum of."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from operator import iconcat
from typing import NamedTuple

from spamnb.bayes.counts import Row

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
    """The terms are listed only on demand, since most callers want just the verdict."""

    log_likelihood: Vector
    known: bool
    """Whether the mail holds any term that tells the classes apart."""
    present_terms: Callable[[], Iterable[Terms]]
    absent_sum: Vector
    absent_terms: Callable[[], Iterable[Terms]] = tuple
    workings: Callable[[], dict[str, Workings]] = dict
    scale: float = 1.0


def total(vectors: Iterable[Sequence[float]], classes: int) -> Vector:
    """fsum is exact, so a score does not depend on the order of its terms."""
    values = reduce(iconcat, vectors, list[float]())
    return tuple([math.fsum(values[column::classes]) for column in range(classes)])


def normalise(scores: Sequence[float]) -> Vector:
    """Probabilities from logarithms, of which at least one is finite."""
    best = max(scores)
    odds = [math.exp(score - best) for score in scores]
    return tuple(value / sum(odds) for value in odds)
