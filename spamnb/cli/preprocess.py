"""`spamnb preprocess`."""

import os
from itertools import islice

import click

from spamnb.cli import common
from spamnb.cli.common import PATH, examples, tell, warn
from spamnb.config import model_path
from spamnb.errors import SpamnbError, Unreadable
from spamnb.features.extract import Extractor
from spamnb.features.language import DEFAULT_LANGUAGE
from spamnb.features.vocabulary import read_vocabulary
from spamnb.mail.mime import Mail
from spamnb.mailboxes.accounts import find_account
from spamnb.mailboxes.message import STDIN, check_source
from spamnb.mailboxes.named import open_named
from spamnb.mailboxes.reading import read
from spamnb.mailboxes.sources import list_source

_COUNT = click.IntRange(min=1)


@click.command(
    "preprocess",
    epilog=examples(
        "spamnb preprocess corpus/ --size 2000 -o V.txt",
        "spamnb preprocess mail.eml --vocabulary V.txt",
    ),
)
@click.argument("corpus", metavar="CORPUS|FILE|-", type=PATH)
@click.option("-o", "--output", type=PATH, metavar="FILE", default="-", help="Default: stdout.")
@click.option("--min-count", type=_COUNT, metavar="N", help="Keep stems that N mails hold.")
@click.option("--size", type=_COUNT, metavar="N", help="Keep the N that tell most of the class.")
@click.option("--matrix", type=PATH, metavar="FILE.npz", help="Save the mail-by-stem matrix.")
@click.option("--vocabulary", type=PATH, metavar="FILE", help="Print one mail's vector over it.")
@common.language_option
@common.jobs_option
@common.login_options
@common.model_option
def preprocess_command(
    corpus: str,
    output: str,
    min_count: int | None,
    size: int | None,
    matrix: str | None,
    vocabulary: str | None,
    language: str | None,
    jobs: int | None,
    model: str | None,
    **login: str | None,
) -> None:
    """Build the vocabulary V, or show one mail's stems.

    Words are stemmed and stop words dropped. With -, the mail comes on stdin. Of a CORPUS or an
    ACCOUNT it takes the mail that `train` would learn.
    """
    is_file = os.path.exists(corpus) and not os.path.isdir(corpus)
    is_one = corpus == STDIN or (is_file and not find_account(corpus))
    if is_one and (min_count or size or matrix):
        raise click.UsageError("--min-count, --size and --matrix need a CORPUS")
    if vocabulary and not is_one:
        raise click.UsageError("--vocabulary goes with one mail, in a file or on stdin")
    language = language or DEFAULT_LANGUAGE
    if is_one:
        lines = _lines_for_one(corpus, language, vocabulary)
    else:
        from spamnb.corpus.matrix import build_matrix

        built = build_matrix(
            _stems_of_all(corpus, language, model, jobs, login), min_count or 1, size
        )
        if matrix:
            built.save(matrix)
        lines = built.stems
    with click.open_file(output, "w", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in lines)
        file.flush()
    if output != "-":
        tell(f"Wrote {len(lines)} stems to {output}.")


def _lines_for_one(source: str, language: str, vocabulary: str | None) -> list[str]:
    """The mail's stems or, for a vocabulary, each entry with whether the mail holds it."""
    entries = read_vocabulary(vocabulary).entries if vocabulary else ()
    stems = _stems_of_one(source, Extractor(language, entries))
    if not entries:
        return stems
    held = set(stems)
    return [f"{entry}\t{entry in held:d}" for entry in entries]


def _stems_of_all(
    corpus: str, language: str, model: str | None, jobs: int | None, login: dict[str, str | None]
) -> list[tuple[str, str, list[str]]]:
    """Each mail's class, name and stems."""
    from spamnb.learning.labelled import labelled_mail
    from spamnb.learning.reader import Hooks

    with open_named(corpus, [], **login) as (folders, _):
        found = labelled_mail(folders, [], model_path(model), language, Hooks(warn, jobs=jobs))
    return [(entry.label, mail.name, entry.terms().stems.split()) for entry, mail in found]


def _stems_of_one(source: str, extractor: Extractor) -> list[str]:
    check_source(source)
    name = "stdin" if source == STDIN else source
    messages = [*islice(list_source(source, split_stdin=False), 2)]
    if len(messages) != 1:
        raise SpamnbError(f"{name} is not one mail; give one, or a folder with a folder per class")
    try:
        return extractor.words(Mail(read(messages[0]).mail))
    except Unreadable as problem:
        raise SpamnbError(f"cannot read {name}: {problem}") from None
