"""A decision's terms, regrouped for people: by word, and by kind of evidence.

A scorer sees one word as many terms: its stem, its spelling, its pairs, and so on. Here each
term's log-likelihood goes to the words that it was made from, so the sum stays the same.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeVar

from spamnb.bayes.counts import WORD, Counts, Features
from spamnb.bayes.decision import Decision, Reason, Sides
from spamnb.bayes.evidence import Vector, total
from spamnb.bayes.gaussian import MEASUREMENT
from spamnb.features.content import Content
from spamnb.features.extract import Extractor
from spamnb.features.fields import FIELDS
from spamnb.features.words import split_words
from spamnb.features.written import Written, written_forms
from spamnb.mail.mime import Mail
from spamnb.scoring.weighted import GOOD_CLASSES

MOST_OTHER_ROWS = 8

_ROW_NAMES = {
    "common": "everyday words",
    "absent": "the words it lacks",
    "hidden": "hidden or disguised text",
    "sender": "who sent it, and to whom",
    "route": "the servers it came through",
    "layout": "its mail program and format",
    "style": "its punctuation",
    MEASUREMENT: "measurements, such as its size",
    GOOD_CLASSES: "the good classes' split vote",
}
_AS_SPELLED = 'as "{}"'
_PLACES = {
    "subject": "in the subject",
    "opening": "at the start",
    "plain": _AS_SPELLED,
    "spelling": _AS_SPELLED,
    "pair": 'in "{}"',
}
_CLEAR_RATIO = 2
"""A word that is this many times as common in one class needs no note on why it weighs."""
_EXAMPLE_CHARACTERS = 5000

_Value = TypeVar("_Value")


class _Share(NamedTuple):
    """All or part of one term's log-likelihood."""

    field: str
    text: str
    log_likelihood: Vector


class Reasons:
    def __init__(
        self,
        decision: Decision,
        mail: Mail,
        features: Features,
        extractor: Extractor,
        counts: Counts,
    ) -> None:
        self._mail, self._extractor, self._counts = mail, extractor, counts
        self._sides, self._strength = decision.sides, decision.strength()
        self._stems = features.terms.get(WORD, ())
        self._known: list[str] = []
        self._by_stem: dict[str, list[_Share]] = defaultdict(list)
        self._by_kind: dict[str, list[_Share]] = defaultdict(list)

        content = Content(mail)
        sources = {name: dict(f.sources(content)) for name, f in FIELDS.items() if f.sources}
        for field, term, _, values in decision.evidence.present_terms():
            text = sources[field].get(term, term) if field in sources else term
            self._share_out(_Share(field, text, values))
        self._by_kind["absent"].append(_Share(WORD, "", decision.evidence.absent_sum))

    def _share_out(self, whole: _Share) -> None:
        kind = FIELDS[whole.field].kind if whole.field in FIELDS else whole.field
        if whole.field == WORD:
            self._known.append(whole.text)
            self._by_stem[whole.text].append(whole)
        elif kind != "words":
            self._by_kind[kind].append(whole)
        elif stems := self._extractor.terms_for(whole.text):
            # A stop word has no stem, so all of "click here" goes to "click".
            part = tuple([value / len(stems) for value in whole.log_likelihood])
            for stem in stems:
                self._by_stem[stem].append(_Share(whole.field, whole.text, part))
        else:
            self._by_kind["common" if split_words(whole.text) else "style"].append(whole)

    def rows(self, top: int | None) -> list[Reason]:
        """The `top` words that weigh most, or all for None, and then all other evidence."""
        weights = {stem: self._strength(self._sum(self._by_stem[stem])) for stem in self._known}
        listed = sorted(weights, key=lambda stem: (-weights[stem], stem))[:top]
        others = [*self._other_words(set(listed)), *self._other_kinds()]
        if len(others) > MOST_OTHER_ROWS:
            last = [tuple(row.log_likelihood.values()) for row in others[MOST_OTHER_ROWS - 1 :]]
            values = self._by_class(total(last, len(self._counts.mails)))
            others[MOST_OTHER_ROWS - 1 :] = [Reason("other", "everything else", values)]
        return [*self._words(listed), *others]

    def _words(self, stems: list[str]) -> Iterator[Reason]:
        forms = written_forms(self._mail, self._extractor, stems)
        for stem, mails in zip(stems, self._counts.rows_of(WORD, stems)):
            word, place = forms.get(stem, Written(stem))
            if stem.endswith("*"):  # one word may count as several entries of a vocabulary
                place = f"as {stem}"
            values, seen = self._total(self._by_stem[stem]), self._by_class(mails)
            if not (place or self._counts_speak_for(values, seen)):
                place = self._where_it_weighs(word, self._by_stem[stem], values)
            yield Reason("word", word, values, seen, place, stem)

    def _favoured(self, values: dict[str, float]) -> Sides:
        """The question that these values bear on most, with the class that they favour first."""
        sides = max(self._sides, key=lambda sides: abs(sides.weight(values)))
        return sides if sides.weight(values) >= 0 else Sides(sides.minus, sides.plus)

    def _counts_speak_for(self, values: dict[str, float], seen: dict[str, int]) -> bool:
        """Whether a glance at a word's counts would lead one to expect its weight."""
        ours, theirs = (seen[c] / self._counts.mails[c] for c in self._favoured(values))
        return ours >= _CLEAR_RATIO * theirs

    def _where_it_weighs(self, word: str, shares: list[_Share], values: dict[str, float]) -> str:
        sides, by_field = self._favoured(values), defaultdict(list)
        for share in shares:
            by_field[share.field].append(share)
        field = max(by_field, key=lambda field: sides.weight(self._total(by_field[field])))
        strongest = max(by_field[field], key=lambda s: (sides.weight(self._total([s])), s.text))
        place = _PLACES.get(field, "")
        if place == _AS_SPELLED and strongest.text == word:
            return "in this spelling"
        return place.format(strongest.text)

    def _other_words(self, listed: set[str]) -> Iterator[Reason]:
        stems = (self._by_stem.keys() | self._stems) - listed
        shares = [share for stem in stems for share in self._by_stem.get(stem, ())]
        words, new = len(stems), len(stems.difference(self._known))
        note = "new to the filter" if new == words else f"{new} of them new"
        if words:
            yield Reason(
                kind="other",
                name="1 other word" if words == 1 else f"{words} other words",
                log_likelihood=self._total(shares),
                note=note if new else "",
            )

    def _other_kinds(self) -> Iterator[Reason]:
        by_name: dict[str, list[_Share]] = defaultdict(list)
        for kind in dict.fromkeys([*_ROW_NAMES, *self._by_kind]):
            by_name[_ROW_NAMES.get(kind, kind)] += self._by_kind.get(kind, [])
        for name, shares in by_name.items():
            if any(any(share.log_likelihood) for share in shares):
                note = self._example(shares) if name == _ROW_NAMES["common"] else ""
                yield Reason("other", name, self._total(shares), note=note)

    def _example(self, shares: list[_Share]) -> str:
        """The weightiest stop word that stands by itself, unlike the "don" of "don't"."""
        standing_alone = set(self._mail.text[:_EXAMPLE_CHARACTERS].lower().split())
        for share in sorted(shares, key=lambda s: (-self._strength(s.log_likelihood), s.text)):
            word = max(split_words(share.text), key=len)
            if len(word) > 2 and word in standing_alone:
                return f'like "{word}"'
        return ""

    def _sum(self, shares: Iterable[_Share]) -> Vector:
        return total([share.log_likelihood for share in shares], len(self._counts.mails))

    def _total(self, shares: Iterable[_Share]) -> dict[str, float]:
        return self._by_class(self._sum(shares))

    def _by_class(self, values: Iterable[_Value]) -> dict[str, _Value]:
        return dict(zip(self._counts.mails, values))
