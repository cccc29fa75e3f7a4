"""The safe starts: very little training, lopsided training, or only someone else's mail."""

from collections.abc import Callable
from email.message import EmailMessage
from pathlib import Path
from statistics import fmean

from benchmarks.corpora import Corpus, Item, draws, of_class
from benchmarks.filters import Filter, Spamnb
from benchmarks.part import Setup
from benchmarks.tables import LOST, MISSED, Table, judged
from benchmarks.trials import mean_lost, mean_missed

MOST_PERCENT_LOST = 1
LEGACY_CHARSETS = {
    "Chinese": "gb2312",
    "Russian": "koi8-r",
    "French": "iso-8859-1",
    "English": "iso-8859-1",
}


def _all_spam(corpus: Corpus) -> list[list[Item]]:
    ham = max(1, len(of_class(corpus.train, "spam")) // 20)
    return draws(corpus.train, ham, 20 * ham, count=3)


STARTS: dict[str, Callable[[Corpus], list[list[Item]]]] = {
    "5 ham, 5 spam": lambda corpus: draws(corpus.train, 5, 5),
    "10 ham, 200 spam": lambda corpus: draws(corpus.train, 10, 200, count=3),
    "all the spam, a twentieth as much ham": _all_spam,
}


def measure(setup: Setup) -> dict[str, Table]:
    filters: dict[str, Filter] = {"spamnb": Spamnb(), **setup.only_peer("bogofilter")}
    started = {
        (start, name): [
            [setup.trials.start(spam_filter, train, c.test) for train in training_sets(c)]
            for c in setup.corpora
        ]
        for start, training_sets in STARTS.items()
        for name, spam_filter in filters.items()
    }
    fetched = _fetched_alone(setup)
    table = [["trained on", "filter", LOST, "lost on the worst corpus, %", MISSED, "target"]]
    for (start, name), by_corpus in started.items():
        lost, missed = [*map(mean_lost, by_corpus)], fmean(map(mean_missed, by_corpus))
        target = _target(max(lost)) if name == "spamnb" else ""
        table.append(
            [start, name, f"{fmean(lost):.2f}", f"{max(lost):.2f}", f"{missed:.0f}", target]
        )
    return {"starts": table, "fetched": fetched}


def _target(percent_lost: float) -> str:
    return judged(f"{MOST_PERCENT_LOST}% lost", percent_lost <= MOST_PERCENT_LOST)


def _fetched_alone(setup: Setup) -> Table:
    public, *others = setup.corpora
    groups = {corpus.name: corpus.test for corpus in others}
    for language in LEGACY_CHARSETS:
        groups[f"everyday {language}"] = _everyday(language, setup.scratch / language)
    as_fetched = Spamnb(as_fetched=True)
    trials = setup.trials.start_groups(as_fetched, public.ordered, groups)
    own_part = setup.trials.start(as_fetched, public.train, public.test)
    chinese = groups["everyday Chinese"]
    half = len(chinese) // 2
    with_own = Spamnb(as_fetched=True, added=tuple(chinese[:half]))
    other_half = setup.trials.start(with_own, public.ordered, chinese[half:])
    cases = {
        "the other corpora": [trials[corpus.name] for corpus in others],
        "everyday mail": [trials[f"everyday {language}"] for language in LEGACY_CHARSETS],
        "its own test part, not learned": [own_part],
        "half of the Chinese, with the other half learned": [other_half],
    }

    table = [["mail given", "good mail lost", "spam caught", "target"]]
    for name, some in cases.items():
        row = [name]
        for label in ("ham", "spam"):
            given = sum(len(trial.answers(label)) for trial in some)
            junked = sum(trial.called_spam(label) for trial in some)
            row.append(f"{junked} of {given}" if given else "")
        table.append([*row, _target(max((trial.lost for trial in some), default=0))])
    return table


def _everyday(language: str, folder: Path) -> list[Item]:
    """Model-written good mail, each text in four ways of sending it."""
    texts = Path(__file__).parent / "everyday" / f"{language.lower()}.txt"
    folder.mkdir()
    items = []
    for number, line in enumerate(texts.read_text("utf-8").splitlines()):
        subject, text = line.split("|")
        for way in ("bare", "plain", "legacy", "html"):
            mail = EmailMessage()
            mail["Subject"] = subject
            if way != "bare":
                mail["From"], mail["To"] = f"friend{number}@example.org", "me@example.net"
                mail["Date"] = f"Mon, 05 Jan 2026 10:{number:02}:00 +0800"
                mail["Message-ID"] = f"<{number}{way}@example.org>"
            charset = LEGACY_CHARSETS[language] if way == "legacy" else "utf-8"
            mail.set_content(text, charset=charset, cte="8bit")
            if way == "html":
                mail.add_alternative(f"<html><body><p>{text}</p></body></html>", subtype="html")
            items.append(Item("ham", folder / f"{number}-{way}.eml"))
            items[-1].path.write_bytes(mail.as_bytes())
    return items
