"""The fields: the kinds of term that a mail has. Each has one vote in the default scorer."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from spamnb.bayes.counts import WORD
from spamnb.features import content, headers
from spamnb.features.content import Content

HIDDEN = "hidden"


class Field(NamedTuple):
    weight: float
    kind: str
    """The row that an explanation lists it under."""
    title: str
    terms: Callable[[Content], Iterable[str]]
    sources: Callable[[Content], Iterable[tuple[str, str]]] | None = None
    """Each term with the written words that it comes from, where it is not itself those words."""


FIELDS = {
    WORD: Field(1.0, "words", "word stems", content.words),
    "pair": Field(0.45, "words", "pairs of words", content.pairs),
    "plain": Field(0.8, "words", "words in small letters, as written", content.plain_words),
    "spelling": Field(0.4, "words", "other words, as written", content.spellings),
    "opening": Field(0.4, "words", "the opening", content.opening, content.opening_sources),
    "subject": Field(0.35, "words", "the subject's words", content.subject),
    "symbol": Field(0.5, "style", "punctuation", content.symbols),
    "origin": Field(0.6, "route", "the first servers", headers.origin),
    "address": Field(0.4, "sender", "addresses", headers.addresses),
    "form": Field(1.1, "layout", "the patterns of headers and parts", headers.form),
    "header": Field(0.4, "layout", "the sending program and the list", headers.program),
    HIDDEN: Field(0.5, "hidden", "hidden or disguised text", content.hiding),
}
