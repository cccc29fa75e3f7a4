"""Train on some mail and test on the rest: by time, in folds, or online."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from spamnb.bayes.counts import UNSURE, WORD, good_and_spam
from spamnb.config import read_config
from spamnb.parallel import parallel_map
from spamnb.scoring.fit import fit
from spamnb.scoring.judge import Judge, Options
from spamnb.senders.book import Senders
from spamnb.senders.rules import Rules
from spamnb.senders.sender import Sender
from spamnb.store.folding import arrivals_of
from spamnb.store.ledger import Entry, Ledger, features_of
from spamnb.store.recount import Recount

_GROWTH_BEFORE_REFIT = 1.1


class Example(NamedTuple):
    entry: Entry
    sender: Sender = Sender()


class Outcome(NamedTuple):
    truth: str
    label: str
    verdict: str
    probabilities: dict[str, float]
    scores: dict[str, float]


Outcomes = list[list[Outcome]]
"""For each scorer, the outcome for each test mail."""


class _Trained:
    """A model in memory, with its senders."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self._ledger, self._config = Ledger(), read_config()
        self._senders = Senders(self._ledger.records)
        for example in examples:
            self._enter(example)
        counted = Recount([example.entry for example in examples])
        self.counts = counted.counts()
        self._fit = fit(counted.mails, counted.matrix_of, arrivals_of(self._ledger))

    def _enter(self, example: Example) -> None:
        key = str(len(self._ledger.entries))
        self._ledger.entries[key] = example.entry
        self._senders.note(key, example.sender, example.entry.time)

    def learn(self, example: Example) -> None:
        """The textbook scorer's histogram is mended, since making it anew would walk all of V."""
        self._enter(example)
        counts, label, mail = self.counts, example.entry.label, example.entry.terms()
        histogram = counts.histogram if label in counts.mails else None
        stems = mail.stems.split()
        before = [*filter(any, counts.rows_of(WORD, stems))] if histogram else []
        counts.correct([(+1, label, False, mail)])
        if histogram is not None:
            histogram.subtract(before)
            histogram.update(counts.rows_of(WORD, stems))
            counts.histogram = +histogram

    def judges(self, scorers: Iterable[Options]) -> list[Judge]:
        return [Judge(self.counts, self._fit, options) for options in scorers]

    def outcome(self, judge: Judge, example: Example) -> Outcome:
        rules = Rules(self._senders, self._config, judge.open_threshold)
        found = rules.applied(judge.decide(features_of(example.entry.packed)), example.sender)
        truth = example.entry.label
        return Outcome(truth, found.label, found.verdict, found.probabilities, found.scores)


def split_by_time(examples: Sequence[Example]) -> tuple[list[Example], list[Example]]:
    """The oldest two thirds of each class, and the rest."""
    sizes, seen = Counter(example.entry.label for example in examples), Counter[str]()
    older: list[Example] = []
    newer: list[Example] = []
    for example in examples:
        label = example.entry.label
        (older if seen[label] < 2 * sizes[label] // 3 else newer).append(example)
        seen[label] += 1
    return older, newer


def run_split(
    train: Sequence[Example], test: Sequence[Example], scorers: Sequence[Options], jobs: int | None
) -> Outcomes:
    model = _Trained(train)
    judges = model.judges(scorers)

    def judged(index: int) -> list[Outcome]:
        return [model.outcome(judge, test[index]) for judge in judges]

    by_mail = list(parallel_map(judged, range(len(test)), lambda _: 0, jobs))
    return [[outcomes[scorer] for outcomes in by_mail] for scorer in range(len(scorers))]


def run_folds(
    examples: Sequence[Example], folds: int, scorers: Sequence[Options], jobs: int | None
) -> Outcomes:
    shuffled = random.Random(0).sample(examples, len(examples))
    dealt = sorted(shuffled, key=lambda e: e.entry.label)  # each fold gets its share of a class
    outcomes: Outcomes = [[] for _ in scorers]
    for fold in range(min(folds, len(dealt))):
        train = [example for place, example in enumerate(dealt) if place % folds != fold]
        for results, more in zip(outcomes, run_split(train, dealt[fold::folds], scorers, jobs)):
            results += more
    return outcomes


def run_online(examples: Sequence[Example], scorers: Sequence[Options]) -> Outcomes:
    """Each mail is learned as a correction is: counted at once, and fitted to now and then."""
    outcomes = [[Outcome(examples[0].entry.label, UNSURE, UNSURE, {}, {})] for _ in scorers]
    learned = 1
    while learned < len(examples):
        model = _Trained(examples[:learned])
        sides_at_fit = good_and_spam(model.counts.mails)
        for example in examples[learned:]:
            for results, judge in zip(outcomes, model.judges(scorers)):
                results.append(model.outcome(judge, example))
            model.learn(example)
            learned += 1
            sides = zip(good_and_spam(model.counts.mails), sides_at_fit)
            if any(now > _GROWTH_BEFORE_REFIT * before for now, before in sides):
                break
    return outcomes


def learning_steps(
    examples: Sequence[Example], scorers: Sequence[Options], jobs: int | None
) -> Iterator[tuple[int, Outcomes]]:
    """The split by time, trained on ever more of its older part."""
    train, test = split_by_time(examples)
    labels = {example.entry.label for example in train}
    by_class = [[e for e in train if e.entry.label == label] for label in labels]
    for step in (64, 32, 16, 8, 4, 2, 1):
        if step == 1 or step <= min(map(len, by_class)):
            some = [example for mails in by_class for example in mails[::step]]
            yield len(some), run_split(some, test, scorers, jobs)
