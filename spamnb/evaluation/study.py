"""One whole evaluation: the trials, their figures, and the mails that look misfiled."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from spamnb.bayes.counts import SPAM
from spamnb.errors import SpamnbError
from spamnb.evaluation import trials
from spamnb.evaluation.metrics import Scores, measure, one_minus_roca, scores_of
from spamnb.evaluation.misfiled import find_misfiled
from spamnb.evaluation.samples import Sample
from spamnb.scoring.judge import Options


class Study:
    def __init__(
        self,
        samples: Sequence[Sample],
        scorers: Mapping[str, Options],
        method: str,
        folds: int,
        jobs: int | None = None,
    ) -> None:
        self._samples, self._scorers, self._method = samples, scorers, method
        self._jobs = jobs
        self._entries = entries = [sample.entry for sample in samples]
        self._examples = examples = [trials.Example(s.entry, s.sender) for s in samples]
        self._classes = dict(sorted(Counter(entry.label for entry in entries).items()))
        if len(self._classes) < 2 or min(self._classes.values()) < 2:
            raise SpamnbError("evaluating needs two classes, and two mails or more in each")
        self.subject = SPAM if SPAM in self._classes else min(self._classes)
        """The class that the curves set against all others."""
        options = [*scorers.values()]
        if method == "online":
            outcomes = trials.run_online(examples, options)
        elif method == "kfold":
            outcomes = trials.run_folds(examples, folds, options, jobs)
        else:
            outcomes = trials.run_split(*trials.split_by_time(examples), options, jobs)
        self._outcomes = dict(zip(scorers, outcomes))

    def report(self) -> dict[str, Any]:
        return {
            "method": self._method,
            "classes": self._classes,
            "results": [
                {"scorer": name, **measure(outcomes, [*self._classes])}
                for name, outcomes in self._outcomes.items()
            ],
            "misfiled": self._misfiled(),
        }

    def scores(self) -> dict[str, Scores]:
        return {name: scores_of(found, self.subject) for name, found in self._outcomes.items()}

    def learning_curves(self) -> dict[str, list[tuple[int, float]]]:
        steps = [*trials.learning_steps(self._examples, [*self._scorers.values()], self._jobs)]
        return {
            name: [(size, one_minus_roca(scores_of(runs[i], self.subject))) for size, runs in steps]
            for i, name in enumerate(self._scorers)
        }

    def _misfiled(self) -> list[dict[str, Any]]:
        return [
            {
                "source": self._samples[place].source,
                "subject": self._samples[place].subject,
                "filed_as": self._entries[place].label,
                "looks_like": looks_like,
                "probability": probability,
            }
            for place, looks_like, probability in find_misfiled(self._entries, self._jobs)
        ]
