"""Who ranks mail best, and what each filter's own default loses and misses."""

import json
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean

from matplotlib.figure import Figure

from benchmarks.corpora import Corpus, Item
from benchmarks.filters import Answer, Filter, run
from spamnb.evaluation.metrics import Scores, missed_at, one_minus_roca
from spamnb.report.plots import draw_roc

Table = list[list[str]]


def by_class(test: Sequence[Item], answers: Sequence[Answer]) -> list[list[Answer]]:
    pairs = [*zip(test, answers, strict=True)]
    return [[answer for item, answer in pairs if item.label == label] for label in ("ham", "spam")]


def errors(test: Sequence[Item], answers: Sequence[Answer]) -> tuple[int, int]:
    """Ham lost and spam missed."""
    ham, spam = by_class(test, answers)
    return sum(a.is_spam for a in ham), sum(not a.is_spam for a in spam)


def scores(test: Sequence[Item], answers: Sequence[Answer]) -> Scores:
    return Scores(*([a.score for a in group] for group in by_class(test, answers)))


def figures(test: Sequence[Item], runs: Sequence[list[Answer] | None]) -> str:
    if None in runs:
        return "abstains"
    lost, missed = map(fmean, zip(*(errors(test, answers) for answers in runs)))
    roca = fmean(one_minus_roca(scores(test, answers)) for answers in runs)
    return f"{roca:.3f}; {lost:g}, {missed:.0f}"


def compare(
    corpora: Sequence[Corpus], filters: Mapping[str, Filter], plot: Path
) -> dict[str, Table]:
    later = {(f, c.name): filters[f](c.train, c.test) for f in filters for c in corpora}
    splits = [["", *(f"{c.name} {split}" for c in corpora for split in ("later", "cold"))]]
    equal = [["", *(f"{c.name}, {lost} lost" for c in corpora for lost in ("0.1%", "1%"))]]
    for name, function in filters.items():
        splits.append([name])
        equal.append([name])
        for corpus in corpora:
            test, answers = corpus.test, later[name, corpus.name]
            cold = [function(draw, test) for draw in corpus.cold]
            splits[-1] += [figures(test, [answers]), figures(test, cold)]
            equal[-1] += [
                f"{missed_at(scores(test, answers), lost):.1%}" if answers else "abstains"
                for lost in (0.001, 0.01)
            ]

    figure = Figure(figsize=(5.5 * len(corpora), 4.4), layout="constrained")
    for place, corpus in enumerate(corpora, 1):
        axes = figure.add_subplot(1, len(corpora), place)
        answered = {f: later[f, corpus.name] for f in filters if later[f, corpus.name]}
        draw_roc(axes, {f: scores(corpus.test, a) for f, a in answered.items()}, "spam")
        axes.set_title(f"{corpus.name}, later split (lower is better)")
    figure.savefig(plot, dpi=90)

    calibration = [["", "spam, of mail given P(spam) ≥ 0.99", "ham, of mail given P(ham) ≥ 0.99"]]
    for corpus in corpora:
        stated = [*zip(corpus.test, (a.probability for a in later["spamnb", corpus.name]))]
        sure_spam = [item.label == "spam" for item, p in stated if p >= 0.99]
        sure_ham = [item.label == "ham" for item, p in stated if p <= 0.01]
        calibration.append([corpus.name, *(f"{sum(s)} of {len(s)}" for s in (sure_spam, sure_ham))])
    return {"splits": splits, "equal-loss": equal, "calibration": calibration}


def online(corpora: Sequence[Corpus], scratch: Path) -> Table:
    table = [["", "scorer", "1-ROCA%", "ham lost", "spam missed"]]
    for corpus in corpora:
        index = scratch / "index"
        index.write_text("".join(f"{i.label} {i.path.resolve()}\n" for i in corpus.ordered))
        options = "--method=online --format=json --scoring=weighted --scoring=textbook".split()
        report = json.loads(
            run(sys.executable, "-m", "spamnb", "evaluate", "--index", index, *options)
        )
        for result in report["results"]:
            wrong = ("{count} of {of}".format(**result[key]) for key in ("ham_lost", "spam_missed"))
            roca = f"{result['one_minus_roca_percent']:.3f}"
            table.append([corpus.name, result["scorer"], roca, *wrong])
    return table
