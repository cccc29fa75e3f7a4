"""`spamnb dump` and `spamnb load`."""

import io
import os
import sys

import click

from spamnb.cli.common import examples, model_option, tell
from spamnb.config import model_path
from spamnb.errors import SpamnbError
from spamnb.store.atomic import backup_path
from spamnb.store.file import ModelFile


@click.command("dump", epilog=examples("spamnb dump | gzip > model.txt.gz"))
@model_option
def dump_command(model: str | None) -> None:
    """Print the whole model as sorted text.

    It shows the words of every mail learned, so keep it as private as the mail.
    """
    from spamnb.store.dump import dump_lines

    sys.stdout.writelines(f"{line}\n" for line in dump_lines(ModelFile(model_path(model))))


@click.command("load", epilog=examples("zcat model.txt.gz | spamnb load"))
@model_option
def load_command(model: str | None) -> None:
    """Replace the model with a dump from stdin.

    The model that it replaces is kept as FILE.bak.
    """
    from spamnb.store.load import load_dump

    if sys.stdin is None or sys.stdin.isatty():
        raise SpamnbError("no dump on stdin; pipe one in")
    path = model_path(model)
    replaced = os.path.exists(path)
    sizes = load_dump(io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig", "replace"), path)
    tell(f"The model {path} holds {sum(sizes.mails.values())} mails.")
    if replaced:
        tell(f"The one before it is {backup_path(path)}.")
