"""Whether the default explanation shows a mail's words, and whether a reader can check it."""

import json
from pathlib import Path
from statistics import median
from typing import Any

import spamnb
from benchmarks.corpora import PUBLIC, Corpus
from benchmarks.filters import lay_out
from benchmarks.mails import shown_words
from benchmarks.part import Setup
from benchmarks.programs import SPAMNB, run
from benchmarks.tables import Table, judged

_CLEAR_WEIGHT = 0.1
_MOST_MAILS = 600


def measure(setup: Setup) -> dict[str, Table]:
    found = [_figures(corpus, setup.scratch / corpus.name) for corpus in setup.corpora]
    table = [["in the default table", "SpamAssassin", "lowest corpus", "highest", "target"]]
    for name, form, target, is_met in (
        ("words and pairs that the median one lists", "{:g}", "10 or more", lambda x: x >= 10),
        ("their share of its weight", "{:.0%}", "25% on SpamAssassin", lambda x: x >= 0.25),
        ("mails with a known word that list none", "{}", "0", lambda x: x == 0),
        ("the most other rows", "{}", "", None),
        ("scores that the rows do not add up to", "{}", "0", lambda x: x == 0),
        (f"listed rows that weigh over {_CLEAR_WEIGHT}", "{:,}", "", None),
        ("of those, pointing against their counts", "{:.2%}", "under 0.5%", lambda x: x < 0.005),
    ):
        values = [figures.pop(0) for figures in found]
        judged_values = values[:1] if PUBLIC in target else values
        verdict = judged(target, all(map(is_met, judged_values))) if is_met else ""
        table.append([name, *map(form.format, (values[0], min(values), max(values))), verdict])
    return {"reasons": table}


def _figures(corpus: Corpus, scratch: Path) -> list[float]:
    """In the order of the table's rows."""
    scratch.mkdir()
    model = scratch / "model.joblib"
    spamnb.train(lay_out(corpus.train, scratch / "train"), model=model)
    test = lay_out(corpus.test[:: 1 + len(corpus.test) // _MOST_MAILS], scratch / "test")
    lines = run(SPAMNB, "classify", test, "--format", "json", "--model", model)
    known = set().union(*(_words(item.path) for item in corpus.train))

    words_shown, shares, other_rows, wordless, wrong_sums, against = [], [], [], 0, 0, []
    for mail in map(json.loads, lines.rstrip("\n").split("\n")):
        words = [row for row in mail["reasons"] if row["kind"] in ("word", "pair")]
        words_shown.append(len(words))
        other_rows.append(len(mail["reasons"]) - len(words))
        wordless += not words and bool(_words(Path(mail["source"])) & known)
        whole = sum(abs(_weight(row)) for row in mail["reasons"])
        shares.append(sum(abs(_weight(row)) for row in words) / (whole or 1))
        for label, score in mail["scores"].items():
            listed = sum(row["log_likelihood"][label] for row in mail["reasons"])
            wrong_sums += abs(mail["prior"][label] + listed - score) > 1e-6
        for row in words:
            # A reader compares the printed percentages, whatever the scorer compares.
            spam, ham = (row["mails"][y] / mail["learned"][y] for y in ("spam", "ham"))
            if abs(_weight(row)) > _CLEAR_WEIGHT:
                against.append(_weight(row) * (spam - ham) < 0)
    return [
        median(words_shown),
        median(shares),
        wordless,
        max(other_rows),
        wrong_sums,
        len(against),
        sum(against) / max(1, len(against)),
    ]


def _weight(row: dict[str, Any]) -> float:
    return float(row["log_likelihood"]["spam"] - row["log_likelihood"]["ham"])


def _words(path: Path) -> set[str]:
    return {word.lower() for word in shown_words(path.read_bytes()) if len(word) > 2}
