"""An evaluation's curves, drawn with matplotlib."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from spamnb.bayes.counts import SPAM
from spamnb.errors import SpamnbError
from spamnb.evaluation.metrics import Scores, one_minus_roca, roc_curve, scores_of
from spamnb.evaluation.trials import Outcomes

_STYLES = ("-", "--", "-.", ":")


def check_plot_name(path: str) -> None:
    if not path.lower().endswith((".png", ".svg", ".pdf", ".jpg", ".jpeg")):
        raise SpamnbError(f"cannot tell the format of {path}; end its name in .png, .svg or .pdf")


def plot_evaluation(
    path: str, outcomes: Outcomes, steps: Sequence[tuple[int, Outcomes]], classes: Collection[str]
) -> None:
    """`steps` are the outcomes after training on ever more mails."""
    subject = SPAM if SPAM in classes else min(classes)  # the class that is set against all others
    scores = {name: scores_of(found, subject) for name, found in outcomes.items()}
    figure = Figure(figsize=(14, 4.4), layout="constrained")
    roc, spread, learning = (figure.add_subplot(1, 3, place) for place in (1, 2, 3))
    _draw_roc(roc, scores, subject)

    name, first = next(iter(scores.items()))
    groups = [np.clip(group, -30, 30) for group in first]
    bins = [*np.histogram_bin_edges(np.concatenate(groups), 40)]
    spread.hist(groups[0], bins, label="other mail", alpha=0.6)
    spread.hist(groups[1], bins, label=subject, alpha=0.6, hatch="//")
    spread.set(title=f"Scores ({name})", xlabel=f"log-odds of {subject}", ylabel="mails")
    spread.legend()

    for number, name in enumerate(scores):
        curve = [(size, one_minus_roca(scores_of(found[name], subject))) for size, found in steps]
        learning.plot(*zip(*curve), "o" + _STYLES[number % 4], label=name)
    learning.set(title="Learning curve", xlabel="mails trained", ylabel="1-ROCA%", xscale="log")
    learning.set_ylim(bottom=0)
    learning.legend()
    figure.savefig(path, dpi=110)


def _draw_roc(axes: Axes, scores: Mapping[str, Scores], subject: str) -> None:
    for number, (name, pair) in enumerate(scores.items()):
        lost, missed = roc_curve(pair)
        axes.plot(100 * lost, 100 * missed, _STYLES[number % 4], label=name)
    axes.set_xscale("symlog", linthresh=0.1)
    axes.set_yscale("symlog", linthresh=1)
    axes.set(title="ROC (lower is better)", xlim=(0, 100), ylim=(0, 100))
    axes.set(xlabel=f"other mail called {subject}, %", ylabel=f"{subject} missed, %")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.3)
    axes.legend(fontsize="small")
