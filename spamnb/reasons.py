"""A decision's terms, regrouped for people: a row for each word, and one for each other kind.

A word's row holds its stem's term and nothing else, so its weight follows from its counts.
"""

from collections.abc import Iterator
from heapq import nlargest
from itertools import chain

from spamnb.bayes.counts import WORD, Counts, Features
from spamnb.bayes.decision import Decision, Reason, Sides
from spamnb.bayes.evidence import Terms, Vector, total
from spamnb.bayes.gaussian import MEASUREMENT
from spamnb.features.extract import Extractor
from spamnb.features.written import Written, written_forms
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
    forms = written_forms(mail, extractor, [word.term for word in listed])
    rows = []
    for _, stem, _, log_likelihood, mails in listed:
        word, place = forms.get(stem, Written(stem))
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
