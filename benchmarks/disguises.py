"""How much of the catch is left when the same spam comes disguised or padded."""

import random
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean

from benchmarks.corpora import Corpus, Item, of_class
from benchmarks.filters import Filter, Spamnb
from benchmarks.mails import shown_words
from benchmarks.part import Setup
from benchmarks.tables import Table, judged
from benchmarks.trials import Trial
from benchmarks.tricks import CONTROLS, DISGUISES, PADDING, Spam

SPAM_FROM_EACH = 150
HAM_WORDS = 200
LEAST_PERCENT_OF_CATCH = 92
ORIGINAL = "original"


def measure(setup: Setup) -> dict[str, Table]:
    filters: dict[str, Filter] = {"spamnb": Spamnb(), **setup.only_peer("bogofilter")}
    started: dict[str, list[dict[str, Trial]]] = {name: [] for name in filters}
    for number, corpus in enumerate(setup.corpora):
        groups = _sent_again(corpus, setup.scratch / str(number))
        for name, spam_filter in filters.items():
            started[name].append(setup.trials.start_groups(spam_filter, corpus.train, groups))
    ours = started.pop("spamnb")

    def row(trick: str) -> list[str]:
        shares = _shares(ours, trick)
        figures = [
            min(shares),
            fmean(shares),
            *(fmean(_shares(t, trick)) for t in started.values()),
        ]
        return [trick, *(f"{figure:.0f}" for figure in figures)]

    peers = [f"{peer}'s mean" for peer in started]
    heads = ["% of the plain catch", "worst corpus", "mean", *peers]
    disguises = [[*heads, "target"], *([*row(control), ""] for control in CONTROLS)]
    for trick in DISGUISES:
        is_met = min(_shares(ours, trick)) >= LEAST_PERCENT_OF_CATCH
        disguises.append([*row(trick), judged(str(LEAST_PERCENT_OF_CATCH), is_met)])
    return {"disguises": disguises, "padding": [heads, *map(row, PADDING)]}


def _shares(by_corpus: Sequence[Mapping[str, Trial]], trick: str) -> list[float]:
    return [
        100 * trials[trick].called_spam("spam") / max(1, trials[ORIGINAL].called_spam("spam"))
        for trials in by_corpus
    ]


def _sent_again(corpus: Corpus, folder: Path) -> dict[str, list[Item]]:
    """A sample of the test spam, as it came and under each trick."""
    chance = random.Random(0)
    ham, spam = of_class(corpus.train, "ham"), of_class(corpus.test, "spam")
    ham = chance.sample(ham, min(500, len(ham)))
    words = [word for item in ham for word in shown_words(item.path.read_bytes())]
    if not words:
        raise SystemExit(f"the good mail of {corpus.name} has no words to pad spam with")
    tricks = CONTROLS | DISGUISES | PADDING
    groups: dict[str, list[Item]] = {name: [] for name in tricks}
    groups[ORIGINAL] = chance.sample(spam, min(SPAM_FROM_EACH, len(spam)))
    folder.mkdir()
    for item in groups[ORIGINAL]:
        start = chance.randrange(max(1, len(words) - HAM_WORDS))
        passage = textwrap.fill(" ".join(words[start : start + HAM_WORDS]))
        random_words = textwrap.fill(" ".join(chance.choices(words, k=HAM_WORDS)))
        original = Spam.of(item.path.read_bytes(), passage, random_words)
        for number, (name, trick) in enumerate(tricks.items()):
            path = folder / f"{number}-{item.path.name}"
            path.write_bytes(trick(original))
            groups[name].append(Item("spam", path))
    return groups
