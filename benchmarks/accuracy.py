"""What each filter's default loses and misses, and who ranks mail best, on each split."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import pairwise, product
from statistics import fmean, geometric_mean

from matplotlib.figure import Figure

from benchmarks.filters import Filter, Spamnb
from benchmarks.part import Setup
from benchmarks.splits import SPLITS, strangers
from benchmarks.tables import LOST, MISSED, Table, at_most
from benchmarks.trials import Trial, errors, mean_lost, mean_missed, mean_roca

TEXTBOOK = "spamnb, textbook (α = 1, argmax)"
MOST_LOST_AND_MISSED = {
    "later": (0.1, 12),
    "cold": (0.25, 43),
    "home": (4, 12),
    "home, no shops": (12, 9),
    "wanted": (3, 11),
    "no hard ham": (4, 13),
}
MOST_ROCA = {"later": 0.133, "cold": 0.49}
TARGETS = ("target for lost", "target for missed")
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
        "strangers": _strangers(setup),
        **{split: _by_corpus(setup, results, split) for split in SPLITS},
        "equal-loss": _equal_loss(setup, later),
        "calibration": _calibration(later["spamnb"]),
    }


def _mean_errors(by_corpus: ByCorpus) -> tuple[float, float]:
    return fmean(map(mean_lost, by_corpus)), fmean(map(mean_missed, by_corpus))


def _mean_roca(by_corpus: ByCorpus) -> float:
    return geometric_mean(max(ROCA_FLOOR, mean_roca(draws)) for draws in by_corpus)


def _targets(split: str, lost: float, missed: float) -> list[str]:
    if split not in MOST_LOST_AND_MISSED:
        return ["", ""]
    most_lost, most_missed = MOST_LOST_AND_MISSED[split]
    return [at_most(most_lost, lost), at_most(most_missed, missed)]


def _means(results: Results) -> Table:
    table = [["split", "filter", LOST, MISSED, "1-ROCA%", *TARGETS, "target for 1-ROCA%"]]
    for split, (name, splits) in product(SPLITS, results.items()):
        answered = [draws for draws in splits.get(split, []) if not draws[0].abstains]
        if not answered:
            continue
        (lost, missed), roca = _mean_errors(answered), _mean_roca(answered)
        targets = ["", "", ""]
        if name == "spamnb" and split in MOST_ROCA:
            targets = [*_targets(split, lost, missed), at_most(MOST_ROCA[split], roca)]
        if len(answered) < len(splits[split]):
            name += f" ({len(answered)} corpora)"
        table.append([split, name, f"{lost:.2f}", f"{missed:.1f}", f"{roca:.3f}", *targets])
    return table


def _strangers(setup: Setup) -> Table:
    filters: dict[str, Filter] = {"spamnb": Spamnb(), **setup.only_peer("bogofilter")}
    started = {
        (split, name): [setup.trials.start(spam_filter, train, test) for train, test in rounds]
        for split, rounds in strangers(setup.corpora, setup.home).items()
        for name, spam_filter in filters.items()
    }
    table = [["split", "filter", LOST, MISSED, *TARGETS]]
    for (split, name), trials in started.items():
        lost, missed = mean_lost(trials), mean_missed(trials)
        targets = _targets(split, lost, missed) if name == "spamnb" else ["", ""]
        table.append([split, name, f"{lost:.1f}", f"{missed:.1f}", *targets])
    return table


def _by_corpus(setup: Setup, results: Results, split: str) -> Table:
    table = [["corpus", "filter", LOST, MISSED, "1-ROCA%"]]
    for (place, corpus), name in product(enumerate(setup.names), ("spamnb", "bogofilter")):
        if name in results:
            draws = results[name][split][place]
            table.append([corpus, name, *errors(draws), f"{mean_roca(draws):.3f}"])
    return table


def _equal_loss(setup: Setup, later: Mapping[str, Sequence[Trial]]) -> Table:
    table = [["corpus", "filter", "% missed at 0.1% lost", "% missed at 1% lost"]]
    for (place, corpus), (name, trials) in product(enumerate(setup.names), later.items()):
        if not trials[place].abstains:
            table.append([corpus, name, *(f"{trials[place].missed_at(n):.1f}" for n in (0.1, 1))])
    return table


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
        axes.set(xlabel=LOST, ylabel=MISSED)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_major_formatter("{x:g}")
        axes.grid(alpha=0.3)
    lines, names = figure.axes[0].get_legend_handles_labels()
    figure.legend(lines, names, loc="outside lower center", ncols=len(names), frameon=False)
    figure.savefig(setup.plot, dpi=90)
