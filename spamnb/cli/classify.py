"""`spamnb classify`."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import click

from spamnb.bayes.counts import HAM, SPAM, UNSURE
from spamnb.classifier import Classifier
from spamnb.cli import common
from spamnb.cli.common import PATH, Command, examples, warn
from spamnb.errors import PastLimit, SpamnbError, Unreadable
from spamnb.mail.compression import EncryptedStore
from spamnb.mailboxes.message import STDIN, Gone, Message, check_source
from spamnb.mailboxes.reading import given_message, read
from spamnb.mailboxes.sources import list_source
from spamnb.parallel import parallel_map
from spamnb.report.cells import printable
from spamnb.report.formats import FORMATS, render
from spamnb.scoring.judge import Options

_TOP = 15


def explanation_options(command: Command) -> Command:
    """--format, --top and --all, as `format_`, `top` and `list_all`. See `words_to_list`."""
    text = "List every term, with the figures to redo the score."
    command = click.option("--all", "list_all", is_flag=True, help=text)(command)
    text = f"List N words ({_TOP})."
    command = click.option("--top", type=click.IntRange(min=0), metavar="N", help=text)(command)
    return click.option(
        "--format", "format_", type=click.Choice(FORMATS), default="text", help="Default: text."
    )(command)


def words_to_list(top: int | None, list_all: bool) -> int | None:
    """None stands for all."""
    if list_all and top is not None:
        raise click.UsageError("give --top or --all, not both")
    return _TOP if top is None and not list_all else top


@click.command(
    "classify",
    epilog=examples(
        "spamnb classify < mail.eml",
        "spamnb classify --alpha 1 --all mail.eml",
        "spamnb classify --format verdict --with-source ~/Maildir",
        "spamnb classify --format html mail.eml > why.html",
    ),
)
@click.argument("sources", metavar="[SOURCE]...", nargs=-1, type=PATH)
@explanation_options
@click.option("--with-source", is_flag=True, help="Add a tab and the path to a label or verdict.")
@click.option(
    "--is",
    "wanted",
    metavar="CLASS",
    help="Print nothing; exit 0 on that verdict, 1 on another, and 3 on an error.",
)
@click.option(
    "--scoring",
    type=click.Choice(["weighted", "textbook"]),
    help="Default: the config file's, or weighted.",
)
@click.option(
    "--alpha", type=click.FloatRange(min=0), metavar="A", help="Smoothing (1); implies textbook."
)
@common.prior_option
@common.measurements_option
@common.threshold_option
@common.jobs_option
@common.model_option
def classify_command(
    sources: tuple[str, ...],
    format_: str,
    with_source: bool,
    wanted: str | None,
    top: int | None,
    list_all: bool,
    jobs: int | None,
    model: str | None,
    **scoring: Any,
) -> int:
    """Print a mail's class, and the words that decided it.

    The default SOURCE is stdin. In a delivery use `filter`: this command's output would
    take the place of the mail.
    """
    if wanted is not None:
        click.get_current_context().ensure_object(common.OnFailure).status = 3
    top = words_to_list(top, list_all)
    classifier = Classifier(model, common.checked(Options(**scoring)))
    classifier.file.check_ledger()
    if wanted is not None:
        possible = sorted({*classifier.classes, HAM, SPAM, UNSURE})
        if wanted.lower() not in possible:
            raise click.UsageError(f"--is takes one of {', '.join(possible)}")
        format_, with_source = "verdict", False
    messages = _messages(sources or [STDIN])
    first_two = [*islice(messages, 2)]

    def report(message: Message) -> str:
        try:
            decision, mail = classifier.examine(read(message).mail)
        except PastLimit as problem:
            decision, mail = classifier.unscored(str(problem)), None
        text = render(message.name, decision, mail, classifier.extractor, format_, top)
        if format_ == "text" and (with_source or len(first_two) > 1):
            return f"==> {printable(message.name)} <==\n{text}\n"
        if format_ in ("label", "verdict") and with_source:
            return f"{text}\t{printable(message.name)}"
        return text

    reports = _reports(report, chain(first_two, messages), jobs)
    if wanted is not None:
        return 0 if all(verdict == wanted.lower() for verdict in reports) else 1
    if format_ == "html":
        from spamnb.report.page import whole_page

        reports = whole_page(reports)
    for text in reports:
        print(text)
    return 0


def _messages(sources: Sequence[str]) -> Iterator[Message]:
    if [*sources] == [STDIN] and sys.stdin.isatty():
        warn("type or paste the mail, and then Ctrl-D on a line of its own")
        yield given_message(sys.stdin.buffer.read())
        return
    for source in sources:
        check_source(source)
    for source in sources:
        yield from list_source(source, split_stdin=False)


def _reports(
    report: Callable[[Message], str], messages: Iterable[Message], jobs: int | None
) -> Iterator[str]:
    """A report for each mail, in order. Workers read the mails, so that only text comes back."""

    def report_or_problem(message: Message) -> str | Unreadable:
        try:
            return report(message)
        except (Gone, EncryptedStore) as problem:
            return problem
        except Unreadable as problem:
            return Unreadable(f"skipped {message.name}: {problem}")

    found_mail, encrypted = False, None
    for result in parallel_map(report_or_problem, messages, lambda message: message.size, jobs):
        if isinstance(result, str):
            found_mail = True
            yield result
        elif isinstance(result, EncryptedStore):
            encrypted = result  # thousands may be, so they get one line at the end
        elif not isinstance(result, Gone):
            warn(str(result))
    if encrypted:
        raise encrypted
    if not found_mail:
        raise SpamnbError("found no mail to classify; name mail files, an mbox or a Maildir")
