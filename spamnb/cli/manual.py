"""The man page, made from the click commands. `make man` writes it to docs/spamnb.1."""

import inspect
from collections.abc import Iterator

import click

from spamnb import __version__
from spamnb.cli.main import cli

_CLOSING = """\
.SH ENVIRONMENT
.TP
.B SPAMNB_MODEL
The model file, where no option names one.
.TP
.B SPAMNB_SOURCE
Where fetch gets the corpus.
.TP
.B NO_COLOR
Turns colour off.
.SH FILES
.TP
.I ~/.local/share/spamnb/model.joblib
The default model. XDG_DATA_HOME moves it.
.TP
.I ~/.config/spamnb/config.toml
Sets model, threshold, scoring, allow and block for every command, and names accounts.
.SH EXIT STATUS
0 on success whatever the verdict, 2 for wrong usage, 1 for any other failure.
The filter command exits 75 on every failure, and status exits 1 when something needs you.
With \\-\\-is, classify exits 1 for another verdict and 3 for a failure.
.SH SEE ALSO
procmail(1), maildrop(1), spamc(1)"""


def manual() -> str:
    context = click.Context(cli)
    lines = [
        f'.TH SPAMNB 1 "" "spamnb {__version__}"',
        ".SH NAME",
        f"spamnb \\- {_roff(cli.help or '')}",
        ".SH SYNOPSIS",
        ".B spamnb",
        "COMMAND [OPTIONS] [ARGUMENTS]",
        ".SH COMMANDS",
    ]
    for name in cli.list_commands(context):
        if command := cli.get_command(context, name):
            lines += _section(click.Context(command, context, name))
    return "\n".join([*lines, _CLOSING])


def _section(context: click.Context) -> Iterator[str]:
    command = context.command
    usage = " ".join(command.collect_usage_pieces(context))
    yield f'.SS "spamnb {context.info_name} {_roff(usage)}"'
    for paragraph in inspect.cleandoc(command.help or "").split("\n\n"):
        yield from (".PP", _roff(paragraph))
    for option in command.params:
        if isinstance(option, click.Option) and not option.hidden:
            value = option.metavar or "|".join(getattr(option.type, "choices", ()))
            yield from (".TP", f"\\fB{_roff(', '.join(option.opts))}\\fR {value}".rstrip())
            yield _roff(option.help or "")
    yield from (".PP", ".nf", *map(_roff, (command.epilog or "").splitlines()[1:]), ".fi")


def _roff(text: str) -> str:
    return "\\&" + text.replace("\n", " ").replace("\\", "\\e").replace("-", "\\-")


if __name__ == "__main__":
    print(manual())
