"""The ways to train and test."""

import random
from collections.abc import Callable, Sequence

from benchmarks.corpora import Corpus, Household, Item, of_class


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


Round = tuple[list[Item], list[Item]]
"""The mail to train on, and the mail to test on."""


def strangers(corpora: Sequence[Corpus], home: Household | None) -> dict[str, list[Round]]:
    """Splits whose good test mail is from senders that were not trained on."""
    splits: dict[str, list[Round]] = {}
    if home:
        splits["home"], splits["home, no shops"] = [], []
        for past, coming in (home.halves, home.halves[::-1]):
            splits["home"].append((home.list_mail + past, coming))
            train = home.list_mail + of_class(past, "spam")
            test = of_class(home.mails, "ham") + of_class(coming, "spam")
            splits["home, no shops"].append((train, test))
    for corpus in corpora:
        if corpus.new_kind:
            name, unseen = corpus.new_kind
            left_out = set(unseen)
            train = [item for item in corpus.train if item not in left_out]
            splits[name] = [(train, unseen + of_class(corpus.test, "spam"))]
    return splits
