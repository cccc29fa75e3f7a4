"""What training knows: how many mails of each class hold each term.

All of it is sums of integers, so mails can be learned in any order and taken out again exactly.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence, Set
from itertools import repeat
from operator import mul
from typing import NamedTuple

HAM, SPAM, UNSURE = "ham", "spam", "unsure"
WORD = "word"
"""The field that holds the stems of subject and body: the textbook's V."""

Row = tuple[int, ...]
"""A term's count n(m,y) in each class y, in the order of `Counts.classes`."""


class Features(NamedTuple):
    """One mail as the scorers see it."""

    terms: dict[str, Collection[str]]
    """For each field, the distinct terms."""
    measurements: dict[str, int]
    """In thousandths."""


class Counts:
    """
    >>> counts = Counts()
    >>> counts.learn("spam", Features({WORD: {"buy", "now"}}, {}))
    >>> counts.learn("ham", Features({WORD: {"now"}}, {}))
    >>> counts.mails
    {'ham': 1, 'spam': 1}
    >>> list(counts.rows_of(WORD, ["buy", "now", "never"]))
    [(0, 1), (1, 1), (0, 0)]
    """

    def __init__(self) -> None:
        self.mails: dict[str, int] = {}
        """n(y) for each class that has any mail, sorted by name."""
        self.holding: dict[tuple[str, str], Counter[Hashable]] = defaultdict(Counter)
        """n(m,y): for each field and class, how many mails hold each term."""
        self.totals: Counter[tuple[str, str]] = Counter()
        """For each field and class, the sum of n(m,y) over all terms."""
        self.moments: dict[str, Counter[str]] = defaultdict(Counter)
        """For each class, the sums of each measurement ("a") and each product of two ("a*b")."""
        self.public_ham = 0
        """How many of the good mails are the public corpus's, and not the user's own."""
        self.histogram: Counter[Row] | None = None

    @property
    def classes(self) -> list[str]:
        return list(self.mails)

    def learn(self, label: str, features: Features) -> None:
        self.add_terms(label, features.terms, +1)
        add_moments(self.moments[label], [features.measurements], +1)
        self.add_mails(label, +1)

    def add_terms(self, label: str, terms: Mapping[str, Collection[Hashable]], sign: int) -> None:
        """Count one mail's terms or, with a sign of -1, take them out."""
        self.histogram = None
        for field, held in terms.items():
            if sign > 0:
                self.holding[field, label].update(held)
            else:
                self.holding[field, label].subtract(held)
            self.totals[field, label] += sign * len(held)

    def add_mails(self, label: str, change: int) -> None:
        mails = self.mails | {label: self.mails.get(label, 0) + change}
        self.mails = {name: mails[name] for name in sorted(mails) if mails[name]}

    def rows_of(self, field: str, terms: Iterable[str]) -> Iterable[Row]:
        """The row of each term, in order. An unknown term's is all zeros."""
        terms = list(terms)
        by_class = [self.holding[field, label] for label in self.mails]
        return zip(*(map(holding.get, terms, repeat(0)) for holding in by_class))

    def without(self, field: str, terms: Collection[str], ids: Set[Hashable]) -> Collection[str]:
        """Those terms that are not counted under one of the ids."""
        return [term for term in terms if term not in ids]

    def total(self, field: str, label: str) -> int:
        return self.totals[field, label]

    def words(self) -> Iterable[tuple[str, Row]]:
        """V in alphabetical order: each stem that some mail holds, with its row."""
        stems = sorted(self.stems())
        step = 10_000  # with many classes, the rows of all of V would fill the memory
        for start in range(0, len(stems), step):
            some = stems[start : start + step]
            for stem, row in zip(some, self.rows_of(WORD, some)):
                if any(row):
                    yield stem, row

    def word_histogram(self) -> Counter[Row]:
        """How many stems of V have each row."""
        if self.histogram is None:
            self.histogram = Counter(row for _, row in self.words())
        return self.histogram

    def stems(self) -> set[str]:
        """V, and perhaps stems of mails that have been taken out."""
        return {str(stem) for label in self.mails for stem in self.holding[WORD, label]}

    def terms(self) -> int:
        """How many there are, in all fields."""
        return len({(field, term) for (field, _), held in self.holding.items() for term in held})


def good_and_spam(by_class: Mapping[str, int]) -> tuple[int, int]:
    """The sum over all good classes, and spam's own number."""
    spam = by_class.get(SPAM, 0)
    return sum(by_class.values()) - spam, spam


def add_moments(moments: Counter[str], mails: Sequence[Mapping[str, int]], sign: int) -> None:
    """Add the mails' measurements to the sums from which means and covariances follow."""
    names = sorted({name for mail in mails for name in mail})
    values = {name: [mail.get(name, 0) for mail in mails] for name in names}
    for place, name in enumerate(names):
        moments[name] += sign * sum(values[name])
        for other in names[place:]:
            moments[f"{name}*{other}"] += sign * sum(map(mul, values[name], values[other]))
