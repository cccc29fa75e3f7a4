"""The way back from a stem to the word as a mail wrote it."""

from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import NamedTuple

from spamnb.features.content import link_text, scored_text
from spamnb.features.extract import Extractor
from spamnb.features.words import LONGEST_WORD, split_spans
from spamnb.mail.mime import Mail

_NEIGHBOURS = 2
"""The spans on each side that show where a word stands: a gap and a word, or two characters."""
_LONGEST_PLACE = 80
_remembered_stems = lru_cache(50_000)(Extractor.terms_for)


class Written(NamedTuple):
    word: str
    place: str = ""
    """Helps to find a word that does not stand by itself: "in example.com", "in a link"."""


def stems_of(extractor: Extractor, text: str) -> list[str]:
    """`terms_for`, but quick for words, since most recur from mail to mail."""
    is_word = len(text) <= LONGEST_WORD
    return _remembered_stems(extractor, text) if is_word else extractor.terms_for(text)


def written_forms(mail: Mail, extractor: Extractor, stems: Collection[str]) -> dict[str, Written]:
    """Each stem's first word that stands by itself, or else its first of any kind."""
    forms, missing = dict[str, Written](), set(stems)
    for piece, held, is_link in _pieces(mail, extractor) if missing else ():
        if missing.isdisjoint(held):
            continue
        spans = [*split_spans(piece)]
        words = [stems_of(extractor, span) for span in spans]
        for at, span in enumerate(spans):
            for stem in missing.intersection(words[at]):
                missing.remove(stem)
                forms[stem] = Written(span, "in a link" if is_link else _place(spans, words, at))
        if not missing:
            break
    return forms


def _pieces(mail: Mail, extractor: Extractor) -> Iterator[tuple[str, list[str], bool]]:
    """What stands between blanks: single words, then such as addresses, and last the links."""
    compounds = []
    for piece in dict.fromkeys(scored_text(mail).split()):
        stems = stems_of(extractor, piece)
        if len(stems) == 1:
            yield piece, stems, False
        elif stems:
            compounds.append((piece, stems, False))
    yield from compounds
    yield from ((link, stems_of(extractor, link), True) for link in link_text(mail).split())


def _place(spans: list[str], words: list[list[str]], at: int) -> str:
    near = range(max(at - _NEIGHBOURS, 0), min(at + _NEIGHBOURS + 1, len(spans)))
    held = [place for place in near if words[place]]
    around = "".join(spans[held[0] : held[-1] + 1])
    return f"in {around}" if len(held) > 1 and len(around) <= _LONGEST_PLACE else ""
