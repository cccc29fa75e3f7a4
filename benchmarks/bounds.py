"""What a bound on the model, `train --keep`, costs."""

from benchmarks.filters import Spamnb
from benchmarks.part import Setup
from benchmarks.tables import Table
from benchmarks.trials import errors


def measure(setup: Setup) -> dict[str, Table]:
    started = {
        keep: [setup.trials.start(Spamnb(keep=keep), c.train, c.test) for c in setup.corpora]
        for keep in (250, 1000)
    }
    table = [["% lost; % missed", "mean", "where most is lost"]]
    for keep, trials in started.items():
        worst = max(trials, key=lambda trial: trial.lost)
        table.append([f"`--keep {keep}`", errors(trials), errors([worst])])
    return {"keep": table}
