"""Train on some mail and test on the rest: by time, in folds, or online."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from spamnb.bayes.counts import UNSURE, WORD, Features, good_and_spam
from spamnb.parallel import parallel_map
from spamnb.scoring.fit import fit
from spamnb.scoring.fitted import Fit
from spamnb.scoring.judge import Judge, Options
from spamnb.store.counts import StoredCounts
from spamnb.store.ledger import Entry
from spamnb.store.recount import Recount

_GROWTH_BEFORE_REFIT = 1.1


class Outcome(NamedTuple):
    truth: str
    label: str
    verdict: str
    probabilities: dict[str, float]
    scores: dict[str, float]


Outcomes = list[list[Outcome]]
"""For each scorer, the outcome for each test mail."""


def split_by_time(entries: Sequence[Entry]) -> tuple[list[Entry], list[Entry]]:
    """The oldest two thirds of each class, and the rest."""
    sizes, seen = Counter(entry.label for entry in entries), Counter[str]()
    older: list[Entry] = []
    newer: list[Entry] = []
    for entry in entries:
        (older if seen[entry.label] < 2 * sizes[entry.label] // 3 else newer).append(entry)
        seen[entry.label] += 1
    return older, newer


def _trained(entries: Sequence[Entry]) -> tuple[StoredCounts, Fit]:
    counted = Recount(entries)
    return counted.counts(), fit(counted.mails, counted.matrix_of)


def run_split(
    train: Sequence[Entry], test: Sequence[Entry], scorers: Sequence[Options], jobs: int | None
) -> Outcomes:
    counts, fitted = _trained(train)
    judges = [Judge(counts, fitted, options) for options in scorers]

    def judged(index: int) -> list[Outcome]:
        return [_outcome(judge, test[index]) for judge in judges]

    by_mail = list(parallel_map(judged, range(len(test)), lambda _: 0, jobs))
    return [[outcomes[scorer] for outcomes in by_mail] for scorer in range(len(scorers))]


def run_folds(
    entries: Sequence[Entry], folds: int, scorers: Sequence[Options], jobs: int | None
) -> Outcomes:
    shuffled = random.Random(0).sample(entries, len(entries))
    dealt = sorted(shuffled, key=lambda entry: entry.label)  # each fold gets its share of a class
    outcomes: Outcomes = [[] for _ in scorers]
    for fold in range(min(folds, len(dealt))):
        train = [entry for place, entry in enumerate(dealt) if place % folds != fold]
        for results, more in zip(outcomes, run_split(train, dealt[fold::folds], scorers, jobs)):
            results += more
    return outcomes


def run_online(entries: Sequence[Entry], scorers: Sequence[Options]) -> Outcomes:
    """Each mail is learned as a correction is: counted at once, and fitted to now and then."""
    outcomes = [[Outcome(entries[0].label, UNSURE, UNSURE, {}, {})] for _ in scorers]
    learned = 1
    while learned < len(entries):
        counts, fitted = _trained(entries[:learned])
        sides_at_fit = good_and_spam(counts.mails)
        for entry in entries[learned:]:
            for results, options in zip(outcomes, scorers):
                results.append(_outcome(Judge(counts, fitted, options), entry))
            _learn(counts, entry)
            learned += 1
            sides = zip(good_and_spam(counts.mails), sides_at_fit)
            if any(now > _GROWTH_BEFORE_REFIT * before for now, before in sides):
                break
    return outcomes


def _learn(counts: StoredCounts, entry: Entry) -> None:
    """The textbook scorer's histogram is mended, since making it anew would walk all of V."""
    mail = entry.terms()
    histogram = counts.histogram if entry.label in counts.mails else None
    stems = mail.stems.split()
    before = [*filter(any, counts.rows_of(WORD, stems))] if histogram else []
    counts.correct([(+1, entry.label, False, mail)])
    if histogram is not None:
        histogram.subtract(before)
        histogram.update(counts.rows_of(WORD, stems))
        counts.histogram = +histogram


def learning_steps(
    entries: Sequence[Entry], scorers: Sequence[Options], jobs: int | None
) -> Iterator[tuple[int, Outcomes]]:
    """The split by time, trained on ever more of its older part."""
    train, test = split_by_time(entries)
    by_class = [[e for e in train if e.label == label] for label in {e.label for e in train}]
    for step in (64, 32, 16, 8, 4, 2, 1):
        if step == 1 or step <= min(map(len, by_class)):
            some = [entry for mails in by_class for entry in mails[::step]]
            yield len(some), run_split(some, test, scorers, jobs)


def _outcome(judge: Judge, entry: Entry) -> Outcome:
    mail = entry.terms()
    # Stored counts take ids in place of terms. Only the words are needed as text.
    terms: dict[str, Any] = mail.id_arrays() | {WORD: mail.stems.split()}
    decision = judge.decide(Features(terms, mail.measurements))
    label, verdict = decision.label, decision.verdict
    return Outcome(entry.label, label, verdict, decision.probabilities, decision.scores)
