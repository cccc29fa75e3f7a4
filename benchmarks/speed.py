"""Time and peak memory, beside bogofilter or a bare Python start in the same run."""

import compileall
import re
import shlex
import shutil
import sys
import time
from collections.abc import Sequence
from itertools import product
from pathlib import Path

import spamnb
from benchmarks.corpora import Item, of_class
from benchmarks.costs import NOTHING, Cost, Failed, Job, cost, costs_in_turns
from benchmarks.filters import lay_out
from benchmarks.part import Setup
from benchmarks.programs import SPAMNB
from benchmarks.server import served
from benchmarks.tables import Table, judged

PROGRAMS = ("bogofilter", "spamc", "time")
LARGE = 40_000
SETTLING_SECONDS = 3
"""A folder that changed a moment ago is listed again, whatever its time says."""
PYTHON = Job([sys.executable, "-c", "import click, email.parser"])
HEADS = ["work", "time", "memory", "compared with", "its time", "ratio", "target"]
THREE_ROUNDS, FIVE_ROUNDS = [NOTHING] * 4, [NOTHING] * 6
_WORD = re.compile(rb"(?<![\w<=/-])[A-Za-z]{3,}(?![\w:=/-])")
_MESSAGE_ID = re.compile(rb"(?im)^message-id:\s*<?")


def measure(setup: Setup) -> dict[str, Table]:
    # An editable install may lack bytecode, and each start would then compile the source.
    compileall.compile_dir(spamnb.__path__[0], quiet=1)
    corpus, home = setup.corpora[0], setup.scratch / "public"
    table = [HEADS, *_batches("mails", corpus.train, corpus.test, home, 2.4, 1.9)]
    if html := _html_mail(setup):
        table += _batches("HTML mails", html, html, setup.scratch / "html", 3, 3)

    model, mails = home / "model.joblib", [item.path for item in corpus.test]
    classify = [*_command(model, "classify", home / "test"), "--format"]
    jobs = [
        Job([*classify, "label"]),
        Job([*classify, "json", "--top", 0]),
        Job([*classify, "json"]),
    ]
    labels, bare, explained = costs_in_turns(jobs, THREE_ROUNDS)
    table.append(_timed("`classify --format json --top 0`", bare, labels, "labels"))
    table.append(_timed("`classify --format json`", explained, labels, "labels"))
    jobs = [Job([SPAMNB, "evaluate", home / "train"]), _training(home)]
    evaluation, training = costs_in_turns(jobs, THREE_ROUNDS)
    table.append(
        _timed(f"`evaluate` of {len(corpus.train):,} mails", evaluation, training, "`train`")
    )

    with served(model) as server:
        theirs = Job([*_bogofilter(home), "-p", "-e"])
        client, beside = costs_in_turns([Job(server.spamc), theirs], _spread(mails, 1000))
        both = client._replace(megabytes=server.peak_megabytes())
    table.append(
        _timed("one mail through spamc and `serve`", both, beside, "`bogofilter -p`", 1.25)
    )

    jobs = [Job(_command(model, "filter")), Job(_command(model, "classify")), PYTHON]
    delivery, explanation, python = costs_in_turns(jobs, _spread(mails, 40))
    table.append(_timed("`filter` of one mail", delivery, python, "Python", 1.15))
    table.append(_timed("`classify` of one mail", explanation, python, "Python"))
    table.append(_size(model, len(corpus.train)))
    return {"speed": table, "large": _large(corpus.train, corpus.test, setup.scratch)}


def _batches(
    kind: str, train: Sequence[Item], test: Sequence[Item], home: Path, *targets: float
) -> Table:
    """Train and classify beside bogofilter. The mail and both models stay in `home`."""
    lay_out(train, home / "train")
    tested = lay_out(test, home / "test")
    script = " && ".join(
        shlex.join([*_bogofilter(home), flag, "-B", str(home / "train" / label)])
        for flag, label in (("-n", "ham"), ("-s", "spam"))
    )
    theirs = Job(["sh", "-c", script], lambda: shutil.rmtree(home / "words", ignore_errors=True))
    trained, beside = costs_in_turns([_training(home), theirs], FIVE_ROUNDS)
    rows = [_timed(f"`train` of {len(train):,} {kind}", trained, beside, "bogofilter", targets[0])]

    ours = Job(_command(home / "model.joblib", "classify", tested, "--format", "verdict"))
    theirs = Job([*_bogofilter(home), "-T", "-B", tested / "ham", tested / "spam"], ok=(0, 1, 2))
    classified, beside = costs_in_turns([ours, theirs], FIVE_ROUNDS)
    work = f"`classify` of {len(test):,} {kind}"
    return [*rows, _timed(work, classified, beside, "bogofilter", targets[1])]


def _training(home: Path) -> Job:
    model = home / "model.joblib"
    return Job(_command(model, "train", home / "train"), lambda: model.unlink(missing_ok=True))


def _bogofilter(home: Path) -> list[str]:
    return ["bogofilter", "-C", "-d", str(home / "words")]


def _html_mail(setup: Setup) -> list[Item]:
    """The household's mail and the wanted newsletters. None, unless both are at hand."""
    if not (setup.home and setup.wanted):
        return []
    chosen = setup.home.mails + setup.wanted
    # Each corpus numbers its files from 0.
    renamed = [setup.scratch / f"{number:04}.eml" for number in range(len(chosen))]
    for item, path in zip(chosen, renamed):
        path.hardlink_to(item.path)
    return [item._replace(path=path) for item, path in zip(chosen, renamed)]


def _large(train: Sequence[Item], test: Sequence[Item], scratch: Path) -> Table:
    mail, model, dump = scratch / "large", scratch / "large.joblib", scratch / "dump"
    _multiply(train, mail)
    training = Job(_command(model, "train", mail))
    first = cost(training)
    held = _mails_in(model, mail)
    if held != LARGE:
        raise Failed(f"the large model holds {held:,} mails, not {LARGE:,}")
    size = _size(model, held)
    (again,) = costs_in_turns([training], THREE_ROUNDS)
    dumped = cost(Job(_command(model, "dump"), stdout=dump))
    loaded = cost(Job(_command(scratch / "loaded.joblib", "load")), dump)
    spam = [item.path for item in of_class(test, "spam")]
    jobs = [Job(_command(model, "filter")), PYTHON]
    delivery = costs_in_turns(jobs, _spread([item.path for item in test], 20))
    correction = _command(model, "train", "--spam", "-")
    corrected = costs_in_turns([Job(correction), PYTHON], _spread(spam[:-1], 20))
    return [
        [f"at {LARGE:,} mails", *HEADS[1:]],
        _peak("`train`", first, 300),
        _timed("`train` with nothing new", again, first, "the first run", 0.05),
        _timed("`filter` of one mail", delivery[0], delivery[1], "Python"),
        _timed("one correction", corrected[0], corrected[1], "Python", 2.5),
        _correction_under_limit(model, mail, spam[-1]),
        _peak("`dump`", dumped),
        _peak("`load`", loaded, 400),
        _timed("`evaluate`", cost(Job([SPAMNB, "evaluate", mail])), first, "`train`", 2),
        *_sorting(mail, test, scratch),
        size,
    ]


def _correction_under_limit(model: Path, mail: Path, spam: Path) -> list[str]:
    """Dovecot gives its Sieve programs this much address space."""
    work = "one correction under `ulimit -v` 256 MB"
    limited = ["sh", "-c", 'ulimit -v 262144 && exec "$@"', "sh"]
    before = _mails_in(model, mail)
    try:
        correction = cost(Job([*limited, *_command(model, "train", "--spam", "-")]), spam)
    except Failed:
        return [work, "", "", "", "", "", judged("works", is_met=False)]
    return _alone(work, correction, judged("works", _mails_in(model, mail) == before + 1))


def _sorting(mail: Path, arriving: Sequence[Item], scratch: Path) -> Table:
    """A Maildir with the spam in Junk, a quarter of the rest in the inbox, and an archive."""
    maildir, delivered = scratch / "Maildir", iter(arriving)
    for folder, part in product(("", ".Archive", ".Junk"), ("cur", "new", "tmp")):
        (maildir / folder / part).mkdir(parents=True, exist_ok=True)
    for number, path in enumerate(sorted(mail.glob("*/*.eml"))):
        folder = ".Junk" if path.parent.name == "spam" else ".Archive" if number % 4 else ""
        (maildir / folder / "cur" / f"{path.stem}:2,S").hardlink_to(path)

    def deliver() -> None:
        path = next(delivered).path
        shutil.copyfile(path, maildir / "new" / f"new{path.stem}")

    command = _command(scratch / "sorting.joblib", "sort", maildir)
    first = cost(Job(command))
    (one,) = costs_in_turns([Job(command, deliver)], FIVE_ROUNDS)
    time.sleep(SETTLING_SECONDS)
    (none,) = costs_in_turns([Job(command)], FIVE_ROUNDS)
    return [
        _peak("the first `sort`", first, 300),
        _alone("`sort` with one new mail", one, judged("0.6 s", one.seconds <= 0.6)),
        _peak("`sort` with nothing new", none),
    ]


def _multiply(items: Sequence[Item], folder: Path) -> None:
    """Write LARGE mails. Each round of copies has other words, and so brings as many new terms."""
    for label in ("ham", "spam"):
        (folder / label).mkdir(parents=True)
    originals = [item.path.read_bytes().partition(b"\n\n") for item in items]
    for number in range(LARGE):
        copy, place = divmod(number, len(items))
        head, gap, body = originals[place]
        if copy:
            mark = b"q" + bytes([ord("a") + copy])
            head = _MESSAGE_ID.sub(rb"\g<0>" + mark, head)
            body = _WORD.sub(mark + rb"\g<0>", body) + mark + b"\n"
        (folder / items[place].label / f"{number:06}.eml").write_bytes(head + gap + body)


def _command(model: Path, *words: object) -> list[object]:
    return [SPAMNB, *words, "--model", model]


def _mails_in(model: Path, known_mail: Path) -> int:
    return sum(spamnb.train(known_mail, model=model).classes.values())


def _spread(mails: Sequence[Path], count: int) -> Sequence[Path]:
    return mails[:: max(1, len(mails) // count)]


def _timed(work: str, ours: Cost, beside: Cost, name: str, most: float | None = None) -> list[str]:
    ratio = ours.seconds / beside.seconds
    target = judged(str(most), ratio <= most) if most else ""
    return [work, ours.time, ours.memory, name, beside.time, f"{ratio:.2f}", target]


def _peak(work: str, ours: Cost, most: int | None = None) -> list[str]:
    target = judged(f"{most} MB", ours.megabytes <= most) if most else ""
    return _alone(work, ours, target)


def _alone(work: str, ours: Cost, target: str) -> list[str]:
    return [work, ours.time, ours.memory, "", "", "", target]


def _size(model: Path, mails: int) -> list[str]:
    megabytes = model.stat().st_size / 1e6 / (mails / 1000)
    work = "the model's file, for each thousand mails"
    return [work, "", f"{megabytes:.2f} MB", "", "", "", judged("2 MB", megabytes <= 2)]
