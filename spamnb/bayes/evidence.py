"""What a scorer returns: log-likelihoods, and the terms that they are the sum of."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from operator import iconcat
from typing import NamedTuple

Vector = tuple[float, ...]
"""One natural logarithm for each class."""


class Term(NamedTuple):
    field: str
    term: str
    present: bool
    log_likelihood: Vector


class Evidence(NamedTuple):
    """The terms are listed only on demand, since most callers want just the verdict."""

    log_likelihood: Vector
    known: bool
    """Whether the mail holds any term that tells the classes apart."""
    present_terms: Callable[[], Iterable[Term]]
    absent_sum: Vector
    absent_terms: Callable[[], Iterable[Term]] = tuple


def log(probability: float) -> float:
    return math.log(probability) if probability > 0 else -math.inf


def total(vectors: Iterable[Sequence[float]], classes: int) -> Vector:
    """fsum is exact, so a score does not depend on the order of its terms."""
    values = reduce(iconcat, vectors, list[float]())
    return tuple([math.fsum(values[column::classes]) for column in range(classes)])


def tempered(values: Sequence[float], strongest: float, weight: float) -> Vector:
    """Log-likelihoods held within `strongest` of the best, centred on zero, and weighted."""
    lowest = max(values) - strongest
    clipped = [value if value > lowest else lowest for value in values]
    middle = sum(clipped) / len(clipped)
    return tuple([weight * (value - middle) for value in clipped])


def normalise(scores: Sequence[float]) -> Vector:
    """Probabilities from logarithms, of which at least one is finite."""
    best = max(scores)
    odds = [math.exp(score - best) for score in scores]
    return tuple(value / sum(odds) for value in odds)
