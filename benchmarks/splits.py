"""The ways to train and test."""

import random
from collections.abc import Callable, Iterator, Sequence

from benchmarks.corpora import Corpus, Item, of_class


def later(corpus: Corpus) -> list[list[Item]]:
    return [corpus.train]


def cold(corpus: Corpus) -> list[list[Item]]:
    return corpus.cold


def fewspam(corpus: Corpus) -> list[list[Item]]:
    newest = set(of_class(corpus.train, "spam")[-30:])
    return [[item for item in corpus.train if item.label == "ham" or item in newest]]


def misfiled(corpus: Corpus) -> list[list[Item]]:
    """Spam is moved among the ham until it makes 1% of that folder."""
    ham, spam = of_class(corpus.train, "ham"), of_class(corpus.train, "spam")
    moved = set(random.Random(0).sample(spam, min(round(len(ham) / 99), len(spam) // 2)))
    return [[item._replace(label="ham") if item in moved else item for item in corpus.train]]


SPLITS: dict[str, Callable[[Corpus], list[list[Item]]]] = {
    "later": later,
    "cold": cold,
    "fewspam": fewspam,
    "misfiled": misfiled,
}
"""Each gives its training sets, and all are tested on `corpus.test`."""


def new_kinds(corpora: Sequence[Corpus]) -> Iterator[tuple[str, list[Item], list[Item]]]:
    """Splits whose good test mail is of a kind that was not trained on, each with its name."""
    for corpus in corpora:
        if corpus.new_kind:
            name, unseen = corpus.new_kind
            left_out = set(unseen)
            train = [item for item in corpus.train if item not in left_out]
            yield name, train, unseen + of_class(corpus.test, "spam")
