"""The hard cases: uneven or tiny training, someone else's mail, padding, a bounded model."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from benchmarks.accuracy import Table, errors, figures
from benchmarks.corpora import Corpus, draws, everyday, of_class, padded
from benchmarks.filters import bogofilter, ours


def scarce(corpora: Sequence[Corpus]) -> Table:
    table = [["", "ham, spam trained", "ham lost: mean (worst)", "spam caught", "bogofilter's"]]
    for corpus in corpora:
        ham, spam = (len(of_class(corpus.test, label)) for label in ("ham", "spam"))
        most = len(of_class(corpus.train, "spam")) // 20
        for sizes in ((5, 5), (10, 200), (most, 20 * most)):
            (lost, missed), (their_lost, their_missed) = (
                zip(*(errors(corpus.test, f(d, corpus.test)) for d in draws(corpus.train, *sizes)))
                for f in (ours, bogofilter)
            )
            our_loss = f"{fmean(lost) / ham:.2%} ({max(lost) / ham:.2%})"
            caught, their_caught = (f"{1 - fmean(m) / spam:.0%}" for m in (missed, their_missed))
            theirs = f"{fmean(their_lost) / ham:.2%} lost, {their_caught} caught"
            table.append([corpus.name, "{}, {}".format(*sizes), our_loss, caught, theirs])
    return table


def borrowed(corpora: Sequence[Corpus], scratch: Path) -> Table:
    public, *others = corpora
    groups = {f"{other.name}'s ham": of_class(other.ordered, "ham") for other in others}
    for language in ("chinese", "russian", "french", "english"):
        groups[f"everyday {language.title()}"] = everyday(language, scratch / language)
    groups["the corpus's own unseen spam"] = of_class(public.test, "spam")
    answers = iter(ours(public.train, [i for group in groups.values() for i in group], public=True))
    table = [["mail given", "called spam"]]
    for name, group in groups.items():
        table.append([name, f"{sum(next(answers).is_spam for _ in group)} of {len(group)}"])
    chinese = groups["everyday Chinese"]
    answers = ours(public.train, chinese[24:], public=True, own=chinese[:24])
    lost = f"{sum(answer.is_spam for answer in answers)} of {len(answers)}"
    return [*table, ["half of the Chinese, after the other half was added as own ham", lost]]


def padding(corpora: Sequence[Corpus], scratch: Path) -> Table:
    table = [["", "padding", "spamnb", "bogofilter"]]
    for corpus in corpora:
        for name, passage in (("random words", False), ("one passage", True)):
            test = padded(corpus, passage, scratch / f"{corpus.name} {name}".replace(" ", "-"))
            missed = (errors(test, f(corpus.train, test))[1] for f in (ours, bogofilter))
            table.append([corpus.name, name, *(f"{n} of {len(test)}" for n in missed)])
    return table


def bounded(corpora: Sequence[Corpus]) -> Table:
    table = [["`--keep`", *(f"{corpus.name} later" for corpus in corpora)]]
    for keep in (250, 500, 1000):
        runs = (figures(c.test, [ours(c.train, c.test, keep=keep)]) for c in corpora)
        table.append([str(keep), *runs])
    return table
