"""`spamnb inspect`."""

import click

from spamnb.cli.common import checked, examples, format_option, model_option, warn
from spamnb.config import model_path, read_config
from spamnb.report.inspection import model_facts, model_text, word_facts, words_in, words_text
from spamnb.report.jsonline import to_json
from spamnb.scoring.judge import Options
from spamnb.store.file import ModelFile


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
        parts = words_in(given.encode(errors="replace").decode(), stored)
        if len(parts) > 1:
            warn(f"{given} is not one word, so here is each of its words: {', '.join(parts)}")
        counted += [facts for word in parts for facts in word_facts(word, stored, alpha)]

    if counted and format_ == "text":
        print(words_text(counted))
        return
    facts = model_facts(file, stored, read_config().completed(Options()))
    if format_ == "json":
        print(to_json(facts | {"alpha": alpha, "words": counted}))
    else:
        print(model_text(facts))
