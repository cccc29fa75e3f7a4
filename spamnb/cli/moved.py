"""`spamnb moved`."""

import os
import sys

import click

from spamnb.bayes.counts import HAM, SPAM
from spamnb.cli.common import examples, model_option
from spamnb.config import AccountConfig, model_path, read_accounts
from spamnb.errors import SpamnbError
from spamnb.learning.correction import correct
from spamnb.learning.folders import LABEL_OF_ROLE
from spamnb.learning.state import FOLDERS, FolderRecord
from spamnb.mailboxes.roles import describe_folder, is_named
from spamnb.store.file import ModelFile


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
    mail = sys.stdin.buffer.read()
    # The folder's account is not known, so what the config file says of any account counts.
    accounts = read_accounts() or [AccountConfig(name="", location="")]
    described = [describe_folder(folder, folder, account) for account in accounts]
    labels = {LABEL_OF_ROLE.get(one.role) for one in described}
    path = model_path(model)
    if os.path.isfile(path) and labels == {HAM}:  # `train` may have been told what it holds
        records = (FolderRecord(**r) for r in ModelFile(path).records(FOLDERS).values())
        same = [
            r for r in records if r.role and is_named(folder, r.name or r.id.rpartition("/")[2])
        ]
        labels = {r.label if r.label in (SPAM, None) else HAM for r in same} or labels
    if SPAM in labels or labels == {HAM}:
        correct(path, mail, SPAM if SPAM in labels else HAM, moved=True)
