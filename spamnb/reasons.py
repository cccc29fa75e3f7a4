"""A decision's terms, regrouped for people: a row for each word, and one for each other kind.

A word's row holds its stem's term and nothing else, so its weight follows from its counts.
"""

from collections.abc import Iterator
from functools import lru_cache
from heapq import nlargest
from itertools import chain

from spamnb.bayes.counts import WORD, Counts, Features
from spamnb.bayes.decision import Decision, Reason, Sides, Terms, Vector, total
from spamnb.bayes.gaussian import MEASUREMENT
from spamnb.features.content import link_text, scored_text
from spamnb.features.extract import Extractor
from spamnb.features.words import LONGEST_WORD, split_spans
from spamnb.mail.mime import Mail
from spamnb.scoring.weighted import GOOD_CLASSES

MOST_OTHER_ROWS = 8
_EXAMPLES = 3

_ROWS = {
    "the words it lacks": [WORD],
    "hidden or disguised text": ["hidden"],
    "its spelling and punctuation": ["plain", "spelling", "symbol"],
    "its pairs of words": ["pair"],
    "its subject and opening": ["subject", "opening"],
    "who sent it, and to whom": ["address"],
    "the servers it came through": ["origin"],
    "its mail program and format": ["header", "form"],
    "measurements, such as its size": [MEASUREMENT],
    "the good classes' split vote": [GOOD_CLASSES],
}
_UNREADABLE = ("opening", "form", GOOD_CLASSES)
"""Fields whose terms would tell a reader nothing as examples."""
_NEIGHBOURS = 2
"""The spans on each side that show where a word stands: a gap and a word, or two characters."""
_LONGEST_PLACE = 80
_remembered_stems = lru_cache(50_000)(Extractor.terms_for)


def reasons(
    decision: Decision,
    mail: Mail,
    features: Features,
    extractor: Extractor,
    counts: Counts,
    top: int | None,
) -> list[Reason]:
    """The `top` words that weigh most, or all for None, and then all other evidence."""
    fields = {terms.field: terms for terms in decision.evidence.present_terms()}
    words = fields.pop(WORD, Terms(WORD, [], []))
    listed = decision.weightiest([words], top)
    forms = _written_forms(mail, extractor, [word.term for word in listed])
    rows = []
    for _, stem, _, log_likelihood, mails in listed:
        word, place = forms.get(stem, (stem, ""))
        if stem.endswith("*"):  # one word may count as several entries of a vocabulary
            place = f"as {stem}"
        rows.append(Reason("word", word, log_likelihood, mails, place, stem))

    others = [
        *_other_words(decision, words, {row.stem for row in rows}, features, counts),
        *_other_kinds(decision, fields),
    ]
    if len(others) > MOST_OTHER_ROWS:
        last = [tuple(row.log_likelihood.values()) for row in others[MOST_OTHER_ROWS - 1 :]]
        others[MOST_OTHER_ROWS - 1 :] = [_sum(decision, "everything else", last)]
    return rows + others


def _other_words(
    decision: Decision, words: Terms, listed: set[str], features: Features, counts: Counts
) -> Iterator[Reason]:
    weighed = [v for stem, v in zip(words.names, words.log_likelihoods) if stem not in listed]
    unweighed = {*features.terms.get(WORD, ())}.difference(words.names)
    boilerplate = sum(map(any, counts.rows_of(WORD, unweighed)))
    kinds = {"new": len(unweighed) - boilerplate, "boilerplate": boilerplate}
    if count := len(weighed) + len(unweighed):
        row = _sum(decision, "1 other word" if count == 1 else f"{count} other words", weighed)
        yield row._replace(note=", ".join(f"{n} of them {kind}" for kind, n in kinds.items() if n))


def _other_kinds(decision: Decision, fields: dict[str, Terms]) -> Iterator[Reason]:
    fields = fields | {WORD: Terms(WORD, [], [decision.evidence.absent_sum])}
    for name, members in _ROWS.items():
        held = [fields[field] for field in members if field in fields]
        vectors = [terms.log_likelihood for terms in held if terms.log_likelihoods]
        if any(map(any, vectors)):
            row = _sum(decision, name, vectors)
            yield row._replace(note=_examples(decision, row, held))


def _examples(decision: Decision, row: Reason, held: list[Terms]) -> str:
    """The row's weightiest terms, of those that point the way that it does."""
    sides = decision.sides[0]
    if sides.weight(row.log_likelihood) < 0:
        sides = Sides(sides.minus, sides.plus)
    weighed = chain.from_iterable(
        zip(decision.weights(terms, sides), terms.names)
        for terms in held
        if terms.field not in _UNREADABLE
    )
    examples = [f'"{term}"' for weight, term in nlargest(_EXAMPLES, weighed) if weight > 0]
    return f"like {', '.join(examples)}" if examples else ""


def _sum(decision: Decision, name: str, vectors: list[Vector]) -> Reason:
    return Reason("other", name, decision.by_class(total(vectors, len(decision.scores))))


def stems_of(extractor: Extractor, text: str) -> list[str]:
    """`terms_for`, but quick for words, since most recur from mail to mail."""
    is_word = len(text) <= LONGEST_WORD
    return _remembered_stems(extractor, text) if is_word else extractor.terms_for(text)


def _written_forms(
    mail: Mail, extractor: Extractor, stems: list[str]
) -> dict[str, tuple[str, str]]:
    """Each stem's first word that stands by itself, or else its first of any kind and its place."""
    forms, missing = dict[str, tuple[str, str]](), set(stems)
    for piece, held, is_link in _pieces(mail, extractor) if missing else ():
        if missing.isdisjoint(held):
            continue
        spans = [*split_spans(piece)]
        words = [stems_of(extractor, span) for span in spans]
        for at, span in enumerate(spans):
            for stem in missing.intersection(words[at]):
                missing.remove(stem)
                forms[stem] = (span, "in a link" if is_link else _place(spans, words, at))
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
