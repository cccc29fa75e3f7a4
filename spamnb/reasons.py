"""A decision's terms, regrouped for people: rows for words, pairs, signs and each other kind.

A word's or a pair's row holds that one term, so its weight follows from its counts.
"""

from collections.abc import Iterator
from functools import lru_cache
from heapq import nlargest
from itertools import chain

from spamnb.bayes.counts import WORD, Counts, Features
from spamnb.bayes.decision import Contribution, Decision, Reason, Sides, Terms, Vector, total
from spamnb.bayes.gaussian import MEASUREMENT
from spamnb.features.content import scored_text
from spamnb.features.extract import Extractor
from spamnb.features.fields import HIDDEN, PAIR
from spamnb.features.links import link_words
from spamnb.features.words import LONGEST_WORD, split_spans
from spamnb.mail.mime import Mail
from spamnb.scoring.signs import SENDER
from spamnb.scoring.weighted import GOOD_CLASSES

_EXAMPLES = 3

_ROWS = {
    "the words it lacks": [WORD],
    "hidden or disguised text": [HIDDEN],
    "its subject, as written": ["subject"],
    "who sent it, and to whom": ["address"],
    "the servers it came through": ["origin"],
    "its mail program and format": ["header", "form"],
    "measurements, such as its size": [MEASUREMENT],
    "the good classes' split vote": [GOOD_CLASSES],
}
_UNREADABLE = ("form", GOOD_CLASSES)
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
    """The `top` words and pairs that weigh most, or all for None, and then all other evidence."""
    fields = {terms.field: terms for terms in decision.evidence.present_terms()}
    words, pairs = (fields.pop(name, Terms(name, [], [])) for name in (WORD, PAIR))
    listed = decision.weightiest([words, pairs], top)
    stems = {term.term for term in listed if term.field == WORD}
    forms = _written_forms(mail, extractor, stems)
    return [
        *(_term_row(decision, term, forms) for term in listed),
        *_other_words(decision, words, stems, features, counts),
        *_other_pairs(decision, pairs, {term.term for term in listed if term.field == PAIR}),
        *_signs(decision, fields.get(SENDER, Terms(SENDER, [], []))),
        *_other_kinds(decision, fields),
    ]


def _term_row(decision: Decision, term: Contribution, forms: dict[str, tuple[str, str]]) -> Reason:
    field, text, _, log_likelihood, mails = term
    log_odds = decision.evidence.term_log_odds(field, tuple((mails or {}).values()))
    if field == PAIR:
        return Reason(PAIR, text, log_likelihood, mails, log_odds=log_odds)
    word, place = forms.get(text, (text, ""))
    if text.endswith("*"):  # one word may count as several entries of a vocabulary
        place = f"as {text}"
    return Reason(WORD, word, log_likelihood, mails, place, text, log_odds)


def _other_pairs(decision: Decision, pairs: Terms, listed: set[str]) -> Iterator[Reason]:
    if weighed := [v for pair, v in zip(pairs.names, pairs.log_likelihoods) if pair not in listed]:
        count = len(weighed)
        yield _sum(decision, "1 other pair" if count == 1 else f"{count} other pairs", weighed)


def _signs(decision: Decision, signs: Terms) -> Iterator[Reason]:
    for text, vector in zip(signs.names, signs.log_likelihoods):
        yield Reason("other", text, decision.by_class(vector))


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


def _written_forms(mail: Mail, extractor: Extractor, stems: set[str]) -> dict[str, tuple[str, str]]:
    """Each stem's first word that stands by itself, or else its first of any kind and its place."""
    forms, missing = dict[str, tuple[str, str]](), set(stems)
    if not missing:
        return forms
    for piece, held, host in _pieces(mail, extractor):
        if missing.isdisjoint(held):
            continue
        spans = [*split_spans(piece)]
        words = [stems_of(extractor, span) for span in spans]
        for at, span in enumerate(spans):
            for stem in missing.intersection(words[at]):
                missing.remove(stem)
                forms[stem] = (span, f"link to {host}" if host else _place(spans, words, at))
        if not missing:
            break
    return forms


def _pieces(mail: Mail, extractor: Extractor) -> Iterator[tuple[str, list[str], str]]:
    """What stands between blanks: single words, then such as addresses, and last the links.

    Each comes with its stems and, for a link, its host.
    """
    compounds = []
    for piece in dict.fromkeys(scored_text(mail).split()):
        stems = stems_of(extractor, piece)
        if len(stems) == 1:
            yield piece, stems, ""
        elif stems:
            compounds.append((piece, stems, ""))
    yield from compounds
    for host, words in link_words(mail.links).items():
        yield words, stems_of(extractor, words), host


def _place(spans: list[str], words: list[list[str]], at: int) -> str:
    near = range(max(at - _NEIGHBOURS, 0), min(at + _NEIGHBOURS + 1, len(spans)))
    held = [place for place in near if words[place]]
    around = "".join(spans[held[0] : held[-1] + 1])
    return f"in {around}" if len(held) > 1 and len(around) <= _LONGEST_PLACE else ""
