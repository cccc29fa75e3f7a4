"""All that training knows, in integers, so that a mail can be taken out again exactly."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from spamnb.bayes.table import Table

HAM, SPAM, UNSURE = "ham", "spam", "unsure"
WORD = "word"
"""The field that holds the stems of subject and body: the textbook's V."""


class Features(NamedTuple):
    """One mail as the scorers see it."""

    terms: dict[str, Collection[str]]
    """For each field, the distinct terms."""
    measurements: dict[str, int]
    """In thousandths."""


Example = tuple[str, Features]
"""A class and a mail of it."""


class Counts:
    def __init__(self) -> None:
        self.mails: dict[str, int] = {}
        """n(y), in the order of every row's columns: by name."""
        self.tables: dict[str, Table] = {}
        """n(m,y), for each field."""
        self.totals: dict[str, Counter[str]] = defaultdict(Counter)
        """For each field and class, the sum of n(m,y) over all terms."""
        self.moments: dict[str, Counter[str]] = defaultdict(Counter)
        """For each class, the sums of each measurement ("a") and each product of two ("a*b")."""

    @property
    def classes(self) -> list[str]:
        return [*self.mails]

    def table(self, field: str) -> Table:
        return self.tables[field] if field in self.tables else Table()

    def update(self, learned: Iterable[Example] = (), unlearned: Iterable[Example] = ()) -> None:
        self._add(learned, +1)
        self._add(unlearned, -1)
        self._set_classes([label for label, mails in self.mails.items() if mails])

    def _add(self, examples: Iterable[Example], sign: int) -> None:
        terms: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
        measured: dict[str, list[dict[str, int]]] = defaultdict(list)
        for label, features in examples:
            measured[label].append(features.measurements)
            for field, held in features.terms.items():
                terms[field][label].update(held)
                self.totals[field][label] += sign * len(held)

        self._set_classes(sorted({*self.mails, *measured}))
        for label, mails in measured.items():
            self.mails[label] += sign * len(mails)
            self._add_moments(self.moments[label], mails, sign)
        for field, by_class in terms.items():
            changes = [by_class[label] for label in self.mails]
            negated = ({term: -n for term, n in change.items()} for change in changes)
            self.tables.setdefault(field, Table()).add(changes if sign > 0 else [*negated])

    @staticmethod
    def _add_moments(moments: Counter[str], mails: Sequence[dict[str, int]], sign: int) -> None:
        columns = {name: [mail.get(name, 0) for mail in mails] for name in set().union(*mails)}
        for name, values in columns.items():
            moments[name] += sign * sum(values)
            for other in columns:
                if name <= other:
                    products = map(int.__mul__, values, columns[other])
                    moments[f"{name}*{other}"] += sign * sum(products)

    def _set_classes(self, classes: list[str]) -> None:
        old = self.classes
        if classes != old:
            columns = [old.index(label) if label in old else None for label in classes]
            self.tables = {field: t.with_columns(columns) for field, t in self.tables.items()}
            self.mails = {label: self.mails.get(label, 0) for label in classes}
