"""Train on some mail and test on the rest: by time, in folds, or online."""

import random
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from spamnb.bayes.counts import UNSURE, WORD, good_and_spam
from spamnb.config import read_config
from spamnb.errors import SpamnbError
from spamnb.evaluation.samples import Sample
from spamnb.history.apply import apply
from spamnb.history.events import Delivered
from spamnb.history.record import History
from spamnb.parallel import parallel_map
from spamnb.scoring.fit import fit
from spamnb.scoring.judge import Judge, Options
from spamnb.senders.book import ModelMail, Senders
from spamnb.senders.rules import Rules
from spamnb.store.compaction import arrivals_of
from spamnb.store.ledger import Ledger, features_of
from spamnb.store.recount import Recount

_GROWTH_BEFORE_REFIT = 1.1


class Outcome(NamedTuple):
    truth: str
    label: str
    verdict: str
    probabilities: dict[str, float]
    scores: dict[str, float]


Scorers = Mapping[str, Options]
"""By name."""
Outcomes = dict[str, list[Outcome]]
"""For each scorer, the outcome for each test mail."""


class _Trained:
    """A model in memory, with its senders."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self._ledger, self._config = Ledger(), read_config()
        for sample in samples:
            self._enter(sample)
        counted = Recount([sample.entry for sample in samples])
        self.counts = counted.counts()
        self._fit = fit(counted.mails, counted.matrix_of, arrivals_of(self._ledger))

    def _enter(self, sample: Sample) -> None:
        key = str(len(self._ledger.entries))
        self._ledger.entries[key] = sample.entry
        history = apply(History(), Delivered(sample.entry.time, sample.entry.label))
        self._ledger.histories.put(key, apply(history, sample.sender.identified()))
        self._senders = Senders(ModelMail(self._ledger.histories, self._ledger.label_of))

    def learn(self, sample: Sample) -> None:
        """The textbook scorer's histogram is mended, since making it anew would walk all of V."""
        self._enter(sample)
        counts, label, mail = self.counts, sample.entry.label, sample.entry.terms()
        histogram = counts.histogram if label in counts.mails else None
        stems = mail.stems.split()
        before = [*filter(any, counts.rows_of(WORD, stems))] if histogram else []
        counts.correct([(+1, label, False, mail)])
        if histogram is not None:
            histogram.subtract(before)
            histogram.update(counts.rows_of(WORD, stems))
            counts.histogram = +histogram

    def judges(self, scorers: Scorers) -> dict[str, Judge]:
        return {name: Judge(self.counts, self._fit, options) for name, options in scorers.items()}

    def outcome(self, judge: Judge, sample: Sample) -> Outcome:
        scored = judge.decide(features_of(sample.entry.packed), sample.sender.shown())
        found = Rules(self._senders, self._config).applied(scored, sample.sender)
        truth = sample.entry.label
        return Outcome(truth, found.label, found.verdict, found.probabilities, found.scores)


def run_trials(
    samples: Sequence[Sample], scorers: Scorers, method: str, folds: int, jobs: int | None
) -> Outcomes:
    sizes = Counter(sample.entry.label for sample in samples)
    if len(sizes) < 2 or min(sizes.values()) < 2:
        raise SpamnbError("evaluating needs two classes, and two mails or more in each")
    if method == "online":
        return _run_online(samples, scorers)
    if method == "kfold":
        return _run_folds(samples, folds, scorers, jobs)
    return run_split(*_split_by_time(samples), scorers, jobs)


def _split_by_time(samples: Sequence[Sample]) -> tuple[list[Sample], list[Sample]]:
    """The oldest two thirds of each class, and the rest."""
    sizes, seen = Counter(sample.entry.label for sample in samples), Counter[str]()
    older: list[Sample] = []
    newer: list[Sample] = []
    for sample in samples:
        label = sample.entry.label
        (older if seen[label] < 2 * sizes[label] // 3 else newer).append(sample)
        seen[label] += 1
    return older, newer


def run_split(
    train: Sequence[Sample], test: Sequence[Sample], scorers: Scorers, jobs: int | None
) -> Outcomes:
    model = _Trained(train)
    judges = model.judges(scorers).values()

    def judged(index: int) -> list[Outcome]:
        return [model.outcome(judge, test[index]) for judge in judges]

    by_mail = list(parallel_map(judged, range(len(test)), lambda _: 0, jobs))
    return {name: [outcomes[at] for outcomes in by_mail] for at, name in enumerate(scorers)}


def _run_folds(
    samples: Sequence[Sample], folds: int, scorers: Scorers, jobs: int | None
) -> Outcomes:
    shuffled = random.Random(0).sample(samples, len(samples))
    dealt = sorted(shuffled, key=lambda e: e.entry.label)  # each fold gets its share of a class
    outcomes: Outcomes = {name: [] for name in scorers}
    for fold in range(min(folds, len(dealt))):
        train = [sample for place, sample in enumerate(dealt) if place % folds != fold]
        for name, more in run_split(train, dealt[fold::folds], scorers, jobs).items():
            outcomes[name] += more
    return outcomes


def _run_online(samples: Sequence[Sample], scorers: Scorers) -> Outcomes:
    """Each mail is learned as a correction is: counted at once, and fitted to now and then."""
    outcomes = {name: [Outcome(samples[0].entry.label, UNSURE, UNSURE, {}, {})] for name in scorers}
    learned = 1
    while learned < len(samples):
        model = _Trained(samples[:learned])
        sides_at_fit = good_and_spam(model.counts.mails)
        for sample in samples[learned:]:
            for name, judge in model.judges(scorers).items():
                outcomes[name].append(model.outcome(judge, sample))
            model.learn(sample)
            learned += 1
            sides = zip(good_and_spam(model.counts.mails), sides_at_fit)
            if any(now > _GROWTH_BEFORE_REFIT * before for now, before in sides):
                break
    return outcomes


def learning_steps(
    samples: Sequence[Sample], scorers: Scorers, jobs: int | None
) -> Iterator[tuple[int, Outcomes]]:
    """The split by time, trained on ever more of its older part."""
    train, test = _split_by_time(samples)
    labels = {sample.entry.label for sample in train}
    by_class = [[e for e in train if e.entry.label == label] for label in labels]
    for step in (64, 32, 16, 8, 4, 2, 1):
        if step == 1 or step <= min(map(len, by_class)):
            some = [sample for mails in by_class for sample in mails[::step]]
            yield len(some), run_split(some, test, scorers, jobs)
