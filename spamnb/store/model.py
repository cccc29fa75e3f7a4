"""What scoring needs of a stored model: its settings, its counts and the fit."""

from array import array
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence, Set
from itertools import repeat
from operator import add
from typing import Any, NamedTuple

from spamnb.bayes.counts import SPAM, Counts, Row, add_moments
from spamnb.features.extract import Extractor
from spamnb.features.language import DEFAULT_LANGUAGE
from spamnb.scoring import fitted
from spamnb.scoring.judge import Judge, Options
from spamnb.store.table import PackedTable, Table
from spamnb.store.terms import HashedMail, term_ids

CountChange = tuple[int, str, bool, HashedMail]
"""+1 or -1, a class, whether the mail is public, and the mail."""


class Settings(NamedTuple):
    language: str = DEFAULT_LANGUAGE
    vocabulary: tuple[str, ...] = ()
    """Empty where V is every stem seen."""
    stemmer: str = ""
    keep: int = 0
    """How many of each class's newest mails to keep; 0 keeps all."""
    site: str = ""
    """For a user of `serve --models`, the path of the model whose counts are added to these."""

    def extractor(self) -> Extractor:
        return Extractor(self.language, self.vocabulary)

    def to_stored(self) -> dict[str, Any]:
        return self._asdict() | {"vocabulary": " ".join(self.vocabulary)}

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> "Settings":
        return cls(**stored)._replace(vocabulary=tuple(stored["vocabulary"].split()))


class Model(NamedTuple):
    settings: Settings
    counts: Counts
    fit: fitted.Fit

    def judge(self, options: Options) -> Judge:
        return Judge(self.counts, self.fit, options, self.settings.vocabulary)


class StoredCounts(Counts):
    """Its tables, and in `holding` the corrections of its journal, by id."""

    def __init__(
        self,
        sums: Mapping[str, Any],
        tables: Mapping[str, PackedTable],
        stems: Callable[[], Iterable[str]],
    ) -> None:
        super().__init__()
        load_sums(self, sums)
        self._stored_classes, self._stored_stems = self.classes, stems
        self._tables = {f: Table(f, packed, len(self.mails)) for f, packed in tables.items()}
        self._new_stems: list[str] = []
        """A text for each correction."""

    def correct(self, changes: Sequence[CountChange]) -> None:
        measured: dict[tuple[str, int], list[dict[str, int]]] = {}
        for sign, label, public, mail in changes:
            self.add_terms(label, mail.id_arrays(), sign)
            self._new_stems.append(mail.stems)
            measured.setdefault((label, sign), []).append(mail.measurements)
            if public and label != SPAM:
                self.public_ham += sign
        for (label, sign), mails in measured.items():
            add_moments(self.moments[label], mails, sign)
            self.add_mails(label, sign * len(mails))

    def rows_of(self, field: str, terms: Iterable[str]) -> Iterable[Row]:
        ids = term_ids(field, terms)
        table = self._tables.get(field)
        if table and not self._new_stems:
            return table.rows_of(ids)
        stored = dict(zip(self._stored_classes, zip(*table.rows_of(ids)))) if table else {}
        by_class = []
        for label in self.mails:
            counts: Iterable[int] = stored.get(label) or repeat(0, len(ids))
            if corrections := self.holding.get((field, label)):
                counts = map(add, counts, map(corrections.get, ids, repeat(0)))
            by_class.append(counts)
        return zip(*by_class)

    def without(self, field: str, terms: Collection[str], ids: Set[Hashable]) -> Any:
        hashed = term_ids(field, terms)
        if ids.isdisjoint(hashed):
            return terms
        kept = [term for term, id in zip(terms, hashed) if id not in ids]
        return memoryview(array(terms.format, kept)) if isinstance(terms, memoryview) else set(kept)

    def stems(self) -> set[str]:
        stems = set(" ".join(self._new_stems).split())
        for text in self._stored_stems():
            stems.update(text.split())
        return stems

    def terms(self) -> int:
        return sum(map(len, self._tables.values()))


class SummedCounts(Counts):
    """Those of a user of `serve --models`: the site's, plus the user's own."""

    def __init__(self, *parts: Counts) -> None:
        super().__init__()
        self._parts = [part for part in parts if part.mails]
        for part in self._parts:
            self.public_ham += part.public_ham
            self.totals.update(part.totals)
            for label, mails in part.mails.items():
                self.add_mails(label, mails)
                self.moments[label].update(part.moments[label])

    def rows_of(self, field: str, terms: Iterable[str]) -> Iterable[Row]:
        terms = terms if isinstance(terms, memoryview) else list(terms)
        columns: dict[str, list[Iterable[int]]] = {label: [] for label in self.mails}
        for part in self._parts:
            for label, column in zip(part.mails, zip(*part.rows_of(field, terms))):
                columns[label].append(column)
        return zip(*(map(sum, zip(*parts)) for parts in columns.values()))

    def without(self, field: str, terms: Collection[str], ids: Set[Hashable]) -> Any:
        return self._parts[0].without(field, terms, ids) if self._parts else terms

    def stems(self) -> set[str]:
        return {stem for part in self._parts for stem in part.stems()}

    def terms(self) -> int:
        return sum(part.terms() for part in self._parts)


def load_sums(counts: Counts, sums: Mapping[str, Any]) -> None:
    """Set all that is not counted by term. Every format stores these alike."""
    counts.mails = dict(sums["classes"])
    counts.public_ham = sums["public_ham"]
    for field, by_class in sums["totals"].items():
        for label, total in by_class.items():
            counts.totals[field, label] = total
    for label, moments in sums["moments"].items():
        counts.moments[label] = Counter(moments)
