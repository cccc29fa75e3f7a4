"""`spamnb moved`."""

import sys

import click

from spamnb.cli.common import examples, model_option
from spamnb.config import model_path
from spamnb.errors import SpamnbError
from spamnb.learning.hook import learn_from_move


@click.command("moved", epilog=examples("spamnb moved Junk < mail.eml"))
@click.argument("folder")
@model_option
def moved_command(folder: str, model: str | None) -> None:
    """Learn from a mail that was moved into or out of junk.

    This is the command for Dovecot. FOLDER is the name of the folder that the mail on stdin has
    been moved to. Junk teaches spam, unless that was our own verdict. The inbox and other good
    folders teach ham, and the trash teaches nothing.
    """
    if sys.stdin.isatty():
        raise SpamnbError("no mail on stdin; pipe one in")
    learn_from_move(model_path(model), sys.stdin.buffer.read(), folder)
