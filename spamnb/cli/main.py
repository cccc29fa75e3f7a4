"""The `spamnb` command: finds the subcommand, and turns each failure into one line."""

import atexit
import errno
import gc
import io
import os
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any, NoReturn

import click

from spamnb import __version__
from spamnb.cli.common import OnFailure, examples, warn
from spamnb.errors import SpamnbError

COMMANDS = (
    "setup sort status review why allow block fetch preprocess train forget classify filter "
    "moved inspect evaluate dump load serve"
).split()
_MODULES = {
    "forget": "train",
    "why": "review",
    "allow": "lists",
    "block": "lists",
    "dump": "backup",
    "load": "backup",
}
"""Any other command is in the module of its own name."""

_REPORTS = ("classify", "inspect", "evaluate", "status", "review", "why")
"""The commands whose reader may stop early, as `head` does. Any other's cut output is a failure."""


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*COMMANDS]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"spamnb.cli.{_MODULES.get(cmd_name, cmd_name)}")
        command: click.Command = getattr(module, f"{cmd_name}_command")
        return command

    def invoke(self, ctx: click.Context) -> Any:
        # Caught here, as click would end the process over these in its own way.
        status = 0
        try:
            status = super().invoke(ctx)
            sys.stdout.flush()
        except BrokenPipeError:
            if ctx.invoked_subcommand not in _REPORTS:
                raise SpamnbError("the output pipe was closed before the end") from None
            _discard_output()
        except KeyboardInterrupt:
            raise click.Abort from None
        return status


@click.group(
    "spamnb",
    cls=_LazyGroup,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog=examples(
        "spamnb setup ~/Maildir",
        "spamnb fetch && spamnb train corpus/ && spamnb classify < mail.eml",
    ),
)
@click.version_option(__version__, message="%(prog)s %(version)s")
def cli() -> None:
    """A naive Bayes spam filter that explains its verdicts."""


def main() -> NoReturn:
    # Nothing here multiplies large matrices, and idle BLAS threads cost time and memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    atexit.register(gc.freeze)  # the last collection would walk every object of numpy and scipy
    _fill_closed_streams()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # cron sets no LANG
    arguments, on_failure = sys.argv[1:], OnFailure()
    try:
        sys.exit(cli.main(arguments, "spamnb", standalone_mode=False, obj=on_failure))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(2)
    except Exception as error:
        status = 2 if isinstance(error, click.UsageError) else on_failure.status
        warn(_describe(error))
    if next((word for word in arguments if word in COMMANDS), None) == "filter":
        from spamnb.cli.filter import pass_through

        pass_through()
        status = os.EX_TEMPFAIL
    with suppress(OSError):
        sys.stdout.flush()
    _discard_output()
    sys.exit(status)


def _fill_closed_streams() -> None:
    """Give each closed standard stream a descriptor, or the next file opened would take its place.

    stdin and stdout are opened the wrong way round, so that using them still fails.
    """
    if sys.stdin is None:
        sys.stdin = os.fdopen(os.open(os.devnull, os.O_WRONLY))
        os.set_inheritable(0, True)
    if sys.stdout is None:
        sys.stdout = os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
        os.set_inheritable(1, True)
    if sys.stderr is None:
        sys.stderr = os.fdopen(os.open(os.devnull, os.O_WRONLY), "w", errors="replace")
        os.set_inheritable(2, True)


def _discard_output() -> None:
    """Python's own last flush would complain again of a closed pipe or a full disk."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


def _describe(error: Exception) -> str:
    if isinstance(error, click.UsageError):
        command = error.ctx.command_path if error.ctx else "spamnb"
        return f"{' '.join(error.format_message().split()).rstrip('.')}; see `{command} --help`"
    if isinstance(error, click.Abort):
        return "interrupted"
    if isinstance(error, SpamnbError):
        return str(error)
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}; check the path and its permissions"
    if isinstance(error, OSError) and error.errno == errno.EBADF:
        return "stdin or stdout is closed; redirect it to a file, or to /dev/null"
    if isinstance(error, OSError):
        return f"cannot read or write: {error.strerror or error}"
    if isinstance(error, MemoryError):
        return "out of memory"
    if os.environ.get("SPAMNB_DEBUG"):
        import traceback

        traceback.print_exception(error)
    return f"a bug: {error!r}; please report it with the output under SPAMNB_DEBUG=1"
