"""`spamnb inspect`: what a model holds, as facts for JSON and as text."""

import os
import textwrap
from heapq import nlargest
from typing import Any

import click

from spamnb.bayes.counts import WORD, Counts, Row
from spamnb.bayes.textbook import probability
from spamnb.cli.common import checked, examples, format_option, model_option, warn
from spamnb.config import model_path, read_config
from spamnb.features.words import split_words
from spamnb.report.cells import WIDTH, percent, printable, table
from spamnb.report.jsonline import to_json
from spamnb.scoring.judge import Options
from spamnb.store.file import ModelFile
from spamnb.store.model import Model

_TELLING_WORDS = 10
_NAME_WIDTH = 12

Facts = dict[str, Any]


@click.command("inspect", epilog=examples("spamnb inspect", "spamnb inspect mortgage meeting"))
@click.argument("words", metavar="[WORD]...", nargs=-1)
@click.option(
    "--alpha", type=click.FloatRange(min=0), default=1, metavar="A", help="Smoothing (1)."
)
@format_option
@model_option
def inspect_command(words: tuple[str, ...], alpha: float, format_: str, model: str | None) -> None:
    """Describe the model, or show the counts for words.

    The model comes with its cut for spam, and the loss and catch to expect.
    For each WORD and class y: n(m,y), n(y), P(x=1|y) and P(x=0|y).
    """
    checked(Options(alpha=alpha))
    file = ModelFile(model_path(model))
    file.check_ledger()
    stored = file.model()
    counted = []
    for given in words:
        text = given.encode(errors="replace").decode()
        parts = split_words(text)  # an address or a phrase is several words to the filter
        if len(parts) < 2 or _is_stem(text, stored):
            parts = [text]
        else:
            warn(f"{given} is not one word, so here is each of its words: {', '.join(parts)}")
        counted += [facts for word in parts for facts in _word_facts(word, stored, alpha)]

    if counted and format_ == "text":
        print(_words_text(counted))
        return
    facts = _model_facts(file, stored, read_config().completed(Options()))
    if format_ == "json":
        print(to_json(facts | {"alpha": alpha, "words": counted}))
    else:
        print(_model_text(facts))


def _model_facts(file: ModelFile, model: Model, configured: Options) -> Facts:
    counts, settings, fit = model.counts, model.settings, model.fit
    rows = dict(counts.words())
    return {
        "model": file.path,
        "format": file.version,
        "bytes": os.path.getsize(file.path),
        "site": settings.site or None,
        "classes": counts.mails,
        "public_ham": counts.public_ham,
        "language": settings.language,
        "stemmer": settings.stemmer,
        "vocabulary": len(settings.vocabulary or rows),
        "fixed_vocabulary": bool(settings.vocabulary),
        "terms": counts.terms(),
        "keep": settings.keep or None,
        "scale": fit.scale,
        "threshold": fit.threshold,
        "ham_lost": fit.ham_lost,
        "spam_caught": fit.spam_caught,
        "configured_threshold": configured.threshold,
        "scoring": "textbook" if configured.is_textbook else "weighted",
        "telling": {
            label: _telling(rows, [*counts.mails.values()], column)
            for column, label in enumerate(counts.mails)
        },
    }


def _telling(rows: dict[str, Row], mails: list[int], column: int) -> list[str]:
    """The stems that are most often in this class, for how seldom they are elsewhere."""

    def ratio(row: Row) -> float:
        elsewhere = probability(sum(row) - row[column], sum(mails) - mails[column], 1)
        return probability(row[column], mails[column], 1) / elsewhere

    held = sorted(word for word, row in rows.items() if row[column] and ratio(row) > 1)
    return nlargest(_TELLING_WORDS, held, key=lambda word: ratio(rows[word]))


def _word_facts(word: str, model: Model, alpha: float) -> list[Facts]:
    """One for each entry of V that the word counts as, or one that says that there is none."""
    # A stem is looked up as it stands, since stemming it again may shorten it.
    stems = [word] if _is_stem(word, model) else model.settings.extractor().terms_for(word)
    return [
        {"word": word, "stem": stem or None, "classes": _class_facts(stem, model.counts, alpha)}
        for stem in stems or [""]
    ]


def _is_stem(text: str, model: Model) -> bool:
    return text in model.settings.vocabulary or any(map(any, model.counts.rows_of(WORD, [text])))


def _class_facts(stem: str, counts: Counts, alpha: float) -> Facts:
    return {
        label: {
            "n_my": holding,
            "n_y": mails,
            "p_present": probability(holding, mails, alpha),
            "p_absent": probability(mails - holding, mails, alpha),
        }
        for row in counts.rows_of(WORD, [stem])
        for (label, mails), holding in zip(counts.mails.items(), row)
    }


def _words_text(words: list[Facts]) -> str:
    rows = [["stem", "class", "n(m,y)", "n(y)", "P(x=1|y)", "P(x=0|y)"]]
    for word in words:
        stem = word["stem"] or f"{word['word']} (not in V)"
        for label, figures in word["classes"].items():
            shares = f"{figures['p_present']:.4f}", f"{figures['p_absent']:.4f}"
            rows.append([stem, label, str(figures["n_my"]), str(figures["n_y"]), *shares])
    return "\n".join(table(rows, left=2))


def _model_text(facts: Facts) -> str:
    mails = ", ".join(f"{mails} {label}" for label, mails in facts["classes"].items()) or "none"
    if facts["public_ham"]:
        mails += f" ({facts['public_ham']} ham from the public corpus)"
    if facts["site"]:
        mails += f", with those of {facts['site']}"
    fixed = ", fixed" if facts["fixed_vocabulary"] else ""
    lines = {
        "model": f"{facts['model']} (format {facts['format']}, {facts['bytes'] / 1e6:.1f} MB)",
        "mails": mails,
        "language": f"{facts['language']} ({facts['stemmer']})",
        "vocabulary": f"{facts['vocabulary']} stems{fixed}",
        "terms": f"{facts['terms']} in all fields",
        "keeps": f"the newest {facts['keep']} of each class" if facts["keep"] else "every mail",
        "threshold": f"{facts['threshold']:.4f} for the verdict spam, unless you set one",
        **{f"tells {label}": " ".join(words) for label, words in facts["telling"].items()},
    }
    listed = [printable(f"{name:{_NAME_WIDTH - 1}} {value}") for name, value in lines.items()]
    return "\n".join([*listed, "", *textwrap.wrap(_the_cut(facts), WIDTH)])


def _the_cut(facts: Facts) -> str:
    text = f"The cut for spam is a probability of {percent(facts['threshold'])}"
    if facts["ham_lost"] is None:
        text += (
            ". What it loses and catches is not measured yet: `train` does that once the model "
            "has enough spam and good mail."
        )
    else:
        lost = f"about {100 * facts['ham_lost']:.2g}%" if facts["ham_lost"] else "next to none"
        text += (
            f": judged on mail that the counts did not see, it loses {lost} of your good mail and "
            f"catches about {facts['spam_caught']:.0%} of your spam."
        )
    if facts["configured_threshold"]:
        text += f" Your config file sets {percent(facts['configured_threshold'])} in its place."
    if facts["scoring"] == "textbook":
        text += " Your config file chooses textbook scoring, which does not use the fitted cut."
    return text
