"""The fields: the kinds of term that a mail has. Each has one vote in the default scorer."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from spamnb.bayes.counts import WORD
from spamnb.features import content, headers
from spamnb.features.content import MailText

HIDDEN = "hidden"


class Field(NamedTuple):
    weight: float
    terms: Callable[[MailText], Iterable[str]]
    is_made_of_words: bool = False
    new_term_weight: float = 0
    """What a term that was never learned adds to the divisor of the field's mean."""


_NEW_IN_HEADER = 14
"""A header has few terms, so one that is new says that the mail is of a kind not yet seen."""

FIELDS = {
    WORD: Field(1.0, content.words, is_made_of_words=True),
    "pair": Field(0.45, content.pairs, is_made_of_words=True),
    "plain": Field(0.8, content.plain_words, is_made_of_words=True),
    "spelling": Field(0.4, content.spellings, is_made_of_words=True),
    "opening": Field(0.4, content.opening, is_made_of_words=True),
    "subject": Field(0.35, content.subject, is_made_of_words=True),
    "symbol": Field(0.7, content.symbols),
    "origin": Field(0.6, headers.origin, new_term_weight=_NEW_IN_HEADER),
    "address": Field(0.4, headers.addresses, new_term_weight=_NEW_IN_HEADER),
    "form": Field(1.7, headers.form, new_term_weight=_NEW_IN_HEADER),
    "header": Field(0.4, headers.program, new_term_weight=_NEW_IN_HEADER),
    HIDDEN: Field(0.5, content.hiding),
}
