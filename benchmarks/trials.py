"""A trial is one filter, trained on some mail and tested on other. They run on all cores."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor, Future
from statistics import fmean

import numpy
from numpy.typing import NDArray

from benchmarks.corpora import Item
from benchmarks.filters import Answer, Filter


class Trial:
    """Its figures wait until it has run."""

    def __init__(self, test: Sequence[Item], answers: Future[list[Answer]], first: int = 0) -> None:
        """The answers for `test` begin at `first`."""
        self.test = test
        self._answers = answers
        self._first = first

    @property
    def abstains(self) -> bool:
        return not self._answers.result()

    def answers(self, label: str) -> list[Answer]:
        pairs = zip(self.test, self._answers.result()[self._first :])
        return [answer for item, answer in pairs if item.label == label]

    def called_spam(self, label: str) -> int:
        return sum(answer.is_spam for answer in self.answers(label))

    @property
    def lost(self) -> float:
        """Percent of the ham."""
        return 100 * self.called_spam("ham") / len(self.answers("ham"))

    @property
    def missed(self) -> float:
        """Percent of the spam."""
        return 100 - 100 * self.called_spam("spam") / len(self.answers("spam"))

    @property
    def one_minus_roca(self) -> float:
        """Percent of the ham-spam pairs that are ranked wrongly. A tie counts half."""
        ham, spam = self._scores("ham"), self._scores("spam")
        below = (spam.searchsorted(ham, "left") + spam.searchsorted(ham, "right")) / 2
        return float(100 * below.mean() / len(spam))

    def curve(self) -> tuple[NDArray[numpy.float64], NDArray[numpy.float64]]:
        """Percent lost and percent missed, for each cut above which all is called spam."""
        ham, spam = self._scores("ham"), self._scores("spam")
        cuts = numpy.unique([-numpy.inf, *ham, *spam])
        lost = len(ham) - ham.searchsorted(cuts, "right")
        return 100 * lost / len(ham), 100 * spam.searchsorted(cuts, "right") / len(spam)

    def missed_at(self, most_lost: float) -> float:
        lost, missed = self.curve()
        return float(missed[lost <= most_lost].min())

    def _scores(self, label: str) -> NDArray[numpy.float64]:
        return numpy.sort([answer.score for answer in self.answers(label)])


class Trials:
    """Starts trials, each only once however many tables ask for it."""

    def __init__(self, pool: Executor) -> None:
        self._pool = pool
        self._started: dict[object, Trial] = {}

    def start(self, spam_filter: Filter, train: Sequence[Item], test: Sequence[Item]) -> Trial:
        key = (spam_filter, tuple(train), tuple(test))
        if key not in self._started:
            self._started[key] = Trial(test, self._pool.submit(spam_filter, train, test))
        return self._started[key]

    def start_groups(
        self, spam_filter: Filter, train: Sequence[Item], groups: Mapping[str, Sequence[Item]]
    ) -> dict[str, Trial]:
        """A trial for each group of test mail, from one training."""
        test = [item for group in groups.values() for item in group]
        answers = self._pool.submit(spam_filter, train, test)
        trials, first = {}, 0
        for name, group in groups.items():
            trials[name] = Trial(group, answers, first)
            first += len(group)
        return trials


def mean_lost(trials: Iterable[Trial]) -> float:
    return fmean(trial.lost for trial in trials)


def mean_missed(trials: Iterable[Trial]) -> float:
    return fmean(trial.missed for trial in trials)


def mean_roca(trials: Iterable[Trial]) -> float:
    return fmean(trial.one_minus_roca for trial in trials)


def errors(trials: Sequence[Trial]) -> list[str]:
    """The cells for the columns LOST and MISSED."""
    return [f"{mean_lost(trials):.2f}", f"{mean_missed(trials):.1f}"]
