"""Turn a mail into its features."""

import re
from collections.abc import Collection, Iterable
from itertools import pairwise

from spamnb.bayes.counts import WORD, Features
from spamnb.features import fields
from spamnb.features.language import DEFAULT_LANGUAGE, stems_for
from spamnb.features.measurements import measure
from spamnb.features.snowball import stemmer_name
from spamnb.features.vocabulary import Vocabulary
from spamnb.features.words import LONGEST_WORD, split_words
from spamnb.mail.mime import Mail

_VERSION = 1
"""Raise this when a mail's features change: mail learned before is then learned afresh."""

_PAIRED_WORDS = 200
_OPENING_CHARACTERS = 120
_SPELLING_CHARACTERS = 2500
_URL = re.compile(r"""(?:://|www\.)[^\s<>"')]{1,300}""")
_SYMBOLS = re.compile(r"[^\w\s][^\w\s]{0,2}")


def feature_version() -> str:
    return f"{_VERSION}/{stemmer_name()}"


class Extractor:
    def __init__(self, language: str = DEFAULT_LANGUAGE, vocabulary: Iterable[str] = ()) -> None:
        self._stems = stems_for(language)
        self._vocabulary = Vocabulary(vocabulary) if vocabulary else None

    def words(self, mail: Mail) -> list[str]:
        """The mail's words in V, once each, in their order."""
        return self._in_vocabulary(split_words(f"{mail.subject} {mail.text}") + _link_words(mail))

    def terms_for(self, word: str) -> list[str]:
        """What a word as written counts as in V."""
        return self._in_vocabulary(split_words(word))

    def features(self, mail: Mail) -> Features:
        words = split_words(f"{mail.subject} {mail.text}")
        links = mail.links + _URL.findall(mail.text)
        stems = self._in_vocabulary(words + _link_words(mail))
        written = f"{mail.subject} {mail.text[:_SPELLING_CHARACTERS]}".split()
        marked = [piece for piece in set(written) if not (piece.islower() and piece.isalpha())]
        others: dict[str, Iterable[str]] = {
            "symbol": _SYMBOLS.findall(" ".join(marked)),
            "origin": fields.origin(mail),
            "address": fields.address(mail),
            "header": fields.header(mail),
            "order": fields.order(mail),
            "form": fields.form(mail),
            "link": fields.link(dict.fromkeys(links[:50])),
            "html": fields.html(mail),
        }
        terms: dict[str, Collection[str]] = {WORD: stems}
        if not self._vocabulary:
            paired = [word for word in words[: _PAIRED_WORDS + 1] if len(word) <= LONGEST_WORD]
            terms["pair"] = set(map(" ".join, pairwise(paired)))
            others["subject"] = [piece[:30] for piece in mail.subject.split()[:30]]
            opening = "_".join(written[:60])[:_OPENING_CHARACTERS]
            others["opening"] = [opening[at : at + 4] for at in range(len(opening) - 3)]
            others["spelling"] = [piece for piece in marked if len(piece) < 30]
        terms.update((field, _printable(found)) for field, found in others.items())
        return Features(terms, measure(mail, words, len(links)))

    def _in_vocabulary(self, words: list[str]) -> list[str]:
        stems = dict.fromkeys(map(self._stems.__getitem__, words))
        stems.pop("", None)
        if vocabulary := self._vocabulary:
            stems = {entry: None for stem in stems for entry in vocabulary.entries_for(stem)}
        return [*stems]


def _link_words(mail: Mail) -> list[str]:
    return split_words(" ".join(mail.links[:200]))


def _printable(found: Iterable[str]) -> set[str]:
    """Terms reach terminals, dumps and the table's own lines, so none holds a control code."""
    terms = set(found)
    if not "".join(terms).isprintable():
        terms = {"".join(filter(str.isprintable, term)) for term in terms}
    terms.discard("")
    return terms
