"""What a bound on the model, `train --keep`, costs."""

from benchmarks.filters import Spamnb
from benchmarks.part import Setup
from benchmarks.tables import LOST, MISSED, Table
from benchmarks.trials import errors


def measure(setup: Setup) -> dict[str, Table]:
    started = {
        keep: [setup.trials.start(Spamnb(keep=keep), c.train, c.test) for c in setup.corpora]
        for keep in (250, 1000)
    }
    table = [["bound", LOST, MISSED, "lost on the worst corpus, %"]]
    for keep, trials in started.items():
        worst = max(trial.lost for trial in trials)
        table.append([f"`--keep {keep}`", *errors(trials), f"{worst:.2f}"])
    return {"keep": table}
