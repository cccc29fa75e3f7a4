"""The options and the manners that the commands share."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from typing import TYPE_CHECKING, TypeVar

import click

from spamnb.errors import SpamnbError
from spamnb.report.cells import printable

if TYPE_CHECKING:
    from spamnb.scoring.judge import Options

Command = TypeVar("Command", bound=Callable[..., object])

# Only for shell completion. The commands report an unreadable path themselves.
PATH = click.Path(readable=False, allow_dash=True)

model_option = click.option(
    "--model",
    type=PATH,
    metavar="FILE",
    help="The model file; else $SPAMNB_MODEL, the config file's, "
    "or ~/.local/share/spamnb/model.joblib.",
)
# Scripts may pass --model to every command, also to those that touch no model.
unused_model_option = click.option("--model", hidden=True, expose_value=False)
threshold_option = click.option(
    "--threshold",
    type=click.FloatRange(0.5, 1),
    metavar="P",
    help="The probability that the verdict spam needs. Higher loses less ham, and misses "
    "more spam. By default it is fitted to the model.",
)
prior_option = click.option(
    "--prior",
    type=click.Choice(["counts", "uniform"]),
    help="Default: counts for textbook; for weighted, fitted to the model.",
)
measurements_option = click.option(
    "--measurements",
    type=click.Choice(["none", "diagonal", "full"]),
    help="Gaussian terms. Default: none.",
)
jobs_option = click.option(
    "--jobs", type=click.IntRange(min=1), metavar="N", help="Processes to use; default: all cores."
)
format_option = click.option(
    "--format",
    "format_",
    type=click.Choice(["text", "json"]),
    default="text",
    help="Default: text.",
)


def language_option(command: Command) -> Command:
    from spamnb.features.language import languages

    return click.option(
        "--language",
        type=click.Choice(languages(), case_sensitive=False),
        metavar="L",
        help=f"For stems and stop words; default: english. One of {', '.join(languages())}.",
    )(command)


def login_options(command: Command) -> Command:
    for name, secret in (("token", "an OAuth2 token"), ("password", "the password")):
        text = f"For an IMAP URL: a shell command that prints {secret}."
        command = click.option(f"--{name}-command", metavar="CMD", help=text)(command)
    return command


class OnFailure:
    """The context's object. A command for which 1 is an answer sets another exit status here."""

    status = 1


class SourcesCommand(click.Command):
    """Lets --ham and --spam take all that a shell's * gives, or no word at all for stdin."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        from spamnb.cli.matches import one_source_each

        if not ctx.resilient_parsing:  # as it is in shell completion
            args = [*one_source_each(args)]
        return super().parse_args(ctx, args)


def source_options(command: Command) -> Command:
    """ACCOUNT with its login, and --ham, --spam and --class, which `class_sources` joins."""
    command = login_options(command)
    command = click.option(
        "--class",
        "others",
        multiple=True,
        metavar="NAME=SOURCE",
        help="Mail of any class. Repeats.",
    )(command)
    for name, kind in (("--spam", "Spam"), ("--ham", "Good mail")):
        text = f"{kind}: files, an mbox, a Maildir or a folder; else stdin. Repeats."
        command = click.option(name, multiple=True, type=PATH, metavar="SOURCE", help=text)(command)
    return click.argument("corpus", metavar="[ACCOUNT|CORPUS]", required=False, type=PATH)(command)


def class_sources(
    ham: tuple[str, ...], spam: tuple[str, ...], others: tuple[str, ...]
) -> list[tuple[str, str]]:
    pairs = [("ham", source) for source in ham] + [("spam", source) for source in spam]
    for other in others:
        name, _, source = other.partition("=")
        if not (name and source):
            raise click.UsageError(f"--class takes NAME=SOURCE, not {other!r}")
        pairs.append((name, os.path.expanduser(source)))  # no shell but bash expands a ~ there
    return pairs


def checked(options: "Options") -> "Options":
    try:
        options.check()
    except SpamnbError as error:
        raise click.UsageError(str(error)) from None
    return options


def examples(*commands: str) -> str:
    return "\b\nExample:\n" + "\n".join(f"  {command}" for command in commands)


def on_terminal() -> bool:
    return all(stream is not None and stream.isatty() for stream in (sys.stdout, sys.stderr))


def tell(message: str) -> None:
    """A summary, for a person at a terminal. Cron gets none."""
    if on_terminal():
        print(printable(message))


def warn(message: str) -> None:
    with suppress(OSError):
        if sys.stderr is not None:
            start = "\r\x1b[K" if on_terminal() else ""  # over any progress bar
            print(f"{start}spamnb: {printable(message)}", file=sys.stderr, flush=True)


@contextmanager
def progress_bar(label: str, length: int | None = None) -> Iterator[Callable[[int], None]]:
    """Yield a function that adds to the bar, which appears only once there is enough to show."""
    with ExitStack() as stack:
        bar = click.progressbar(
            None if length else count(),
            length,
            label,
            hidden=not on_terminal(),
            show_pos=not length,
            file=sys.stderr,
        )
        done = shown = 0

        def advance(steps: int) -> None:
            nonlocal done, shown
            done += steps
            if done - shown >= 100:
                if not shown:
                    stack.enter_context(bar)
                bar.update(done - shown)
                shown = done

        yield advance
        if shown:
            bar.update(done - shown)
