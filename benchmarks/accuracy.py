"""What each filter's default loses and misses, and who ranks mail best, on each split."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import pairwise
from statistics import fmean, geometric_mean

from matplotlib.figure import Figure

from benchmarks.filters import Filter, Spamnb
from benchmarks.part import Setup
from benchmarks.splits import SPLITS, new_kinds
from benchmarks.tables import Table, judged
from benchmarks.trials import Trial, errors, mean_lost, mean_missed, mean_roca

TEXTBOOK = "spamnb, textbook (α = 1, argmax)"
MOST_LOST_AND_MISSED = {
    "later": (0.07, 14),
    "cold": (0.2, 42),
    "fewspam": (0.1, 37.7),
    "misfiled": (0.1, 17.6),
    "no hard ham": (2.5, 14),
    "wanted": (5, 14),
}
MOST_ROCA = {"later": 0.112, "cold": 0.41}
"""A tenth above the figures of spamnb 2.0, which had three fields more."""
ROCA_FLOOR = 0.02
"""Keeps a corpus that is ranked perfectly from deciding the geometric mean."""
BANDS = (0, 0.01, 0.1, 0.5, 0.9, 0.99, 1)

ByCorpus = Sequence[Sequence[Trial]]
"""For each corpus, a trial for each draw."""
Results = Mapping[str, Mapping[str, ByCorpus]]
"""By filter, then by split."""


def measure(setup: Setup) -> dict[str, Table]:
    filters: dict[str, Filter] = {
        "spamnb": Spamnb(),
        TEXTBOOK: Spamnb(textbook=True),
        **setup.peers,
    }
    results: dict[str, dict[str, ByCorpus]] = {name: {} for name in filters}
    for name, spam_filter in filters.items():
        for split, training_sets in SPLITS.items():
            if name == TEXTBOOK and split != "later":
                continue
            results[name][split] = [
                [setup.trials.start(spam_filter, train, c.test) for train in training_sets(c)]
                for c in setup.corpora
            ]
    later = {name: [draws[0] for draws in splits["later"]] for name, splits in results.items()}
    _plot(setup, later)
    return {
        "means": _means(results),
        "new-kinds": _new_kinds(setup),
        "ranking": _ranking(results),
        **{split: _by_corpus(setup, results, split) for split in SPLITS},
        "equal-loss": _equal_loss(setup, later),
        "calibration": _calibration(later["spamnb"]),
    }


def _mean_errors(by_corpus: ByCorpus) -> tuple[float, float]:
    return fmean(map(mean_lost, by_corpus)), fmean(map(mean_missed, by_corpus))


def _mean_roca(by_corpus: ByCorpus) -> float:
    return geometric_mean(max(ROCA_FLOOR, mean_roca(draws)) for draws in by_corpus)


def _mean_cell(by_corpus: ByCorpus | None, is_ranking: bool) -> str:
    if by_corpus is None:
        return ""
    answered = [draws for draws in by_corpus if not draws[0].abstains]
    if not answered:
        return "abstains"
    if is_ranking:
        cell = f"{_mean_roca(answered):.3f}"
    else:
        cell = "{:.2f}; {:.1f}".format(*_mean_errors(answered))
    if len(answered) < len(by_corpus):
        return f"{cell} (on {len(answered)})"
    return cell


def _means(results: Results) -> Table:
    table = [["% lost; % missed", *SPLITS]]
    for name, splits in results.items():
        table.append([name, *(_mean_cell(splits.get(s), is_ranking=False) for s in SPLITS)])
    targets = (_judged(split, *_mean_errors(results["spamnb"][split])) for split in SPLITS)
    return [*table, ["spamnb's target", *targets]]


def _judged(split: str, lost: float, missed: float) -> str:
    most_lost, most_missed = MOST_LOST_AND_MISSED[split]
    return judged(f"{most_lost}; {most_missed}", lost <= most_lost and missed <= most_missed)


def _new_kinds(setup: Setup) -> Table:
    filters: dict[str, Filter] = {"spamnb": Spamnb(), **setup.only_peer("bogofilter")}
    started = {
        split: [setup.trials.start(spam_filter, train, test) for spam_filter in filters.values()]
        for split, train, test in new_kinds(setup.corpora)
    }
    table = [["% lost; % missed", *filters, "spamnb's target"]]
    for split, trials in started.items():
        cells = (f"{trial.lost:.1f}; {trial.missed:.1f}" for trial in trials)
        table.append([split, *cells, _judged(split, trials[0].lost, trials[0].missed)])
    return table


def _ranking(results: Results) -> Table:
    table = [["1-ROCA%", *SPLITS]]
    for name, splits in results.items():
        table.append([name, *(_mean_cell(splits.get(s), is_ranking=True) for s in SPLITS)])
    targets = {
        split: judged(str(most), _mean_roca(results["spamnb"][split]) <= most)
        for split, most in MOST_ROCA.items()
    }
    return [*table, ["spamnb's target", *(targets.get(split, "") for split in SPLITS)]]


def _by_corpus(setup: Setup, results: Results, split: str) -> Table:
    def cell(draws: Sequence[Trial]) -> str:
        return "abstains" if draws[0].abstains else f"{errors(draws)} ({mean_roca(draws):.3f})"

    table = [[split, *setup.names]]
    for name, splits in results.items():
        if any(not draws[0].abstains for draws in splits.get(split, [])):
            table.append([name, *map(cell, splits[split])])
    return table


def _equal_loss(setup: Setup, later: Mapping[str, Sequence[Trial]]) -> Table:
    def cell(trial: Trial) -> str:
        if trial.abstains:
            return "abstains"
        return f"{trial.missed_at(0.1):.1f}; {trial.missed_at(1):.1f}"

    rows = [[name, *map(cell, trials)] for name, trials in later.items()]
    return [["% missed at 0.1% lost; at 1%", *setup.names], *rows]


def _calibration(later: Sequence[Trial]) -> Table:
    def in_band(trial: Trial, label: str, band: int) -> list[float]:
        stated = (answer.probability for answer in trial.answers(label))
        return [p for p in stated if bisect_right(BANDS[1:-1], p) == band]

    table = [["P(spam)", "mails", "mean stated", "were spam"]]
    for band, (low, high) in enumerate(pairwise(BANDS)):
        ham = [p for trial in later for p in in_band(trial, "ham", band)]
        spam = [p for trial in later for p in in_band(trial, "spam", band)]
        if stated := ham + spam:
            shares = f"{fmean(stated):.1%}", f"{len(spam) / len(stated):.1%}"
            table.append([f"{low} to {high}", f"{len(stated):,}", *shares])
    return table


def _plot(setup: Setup, later: Mapping[str, Sequence[Trial]]) -> None:
    columns = min(3, len(setup.corpora))
    rows = (len(setup.corpora) + columns - 1) // columns
    figure = Figure(figsize=(4 * max(2, columns), 3.4 * rows + 0.5), layout="constrained")
    styles = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
    for place, corpus in enumerate(setup.corpora):
        axes = figure.add_subplot(rows, columns, place + 1)
        for number, (name, trials) in enumerate(later.items()):
            if not trials[place].abstains:
                lost, missed = trials[place].curve()
                axes.plot(lost, missed, linestyle=styles[number], color=f"C{number}", label=name)
        axes.set_xscale("symlog", linthresh=0.1)
        axes.set_yscale("symlog", linthresh=1)
        axes.set(title=corpus.name, xlim=(0, 100), ylim=(0, 100))
        axes.set(xlabel="ham lost, %", ylabel="spam missed, %")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_major_formatter("{x:g}")
        axes.grid(alpha=0.3)
    lines, names = figure.axes[0].get_legend_handles_labels()
    figure.legend(lines, names, loc="outside lower center", ncols=len(names), frameon=False)
    figure.savefig(setup.plot, dpi=90)
