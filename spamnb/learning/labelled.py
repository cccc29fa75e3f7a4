"""The mail that a first `train` would learn, for the commands that keep no model."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from spamnb.errors import SpamnbError
from spamnb.history.table import HISTORIES
from spamnb.learning.correction import read_singles
from spamnb.learning.folders import folder_records
from spamnb.learning.reader import Hooks
from spamnb.learning.reading import Reading
from spamnb.learning.run import read_folders
from spamnb.learning.state import FOLDERS, FolderRecord
from spamnb.learning.update import ModelOptions, ModelUpdate
from spamnb.mailboxes.named import NamedFolder, Single
from spamnb.store.file import ModelFile
from spamnb.store.ledger import Entry, Ledger


class Labelled(NamedTuple):
    entry: Entry
    reading: Reading


def labelled_mail(
    folders: Sequence[NamedFolder],
    singles: Sequence[Single],
    model: str,
    language: str,
    hooks: Hooks,
) -> list[Labelled]:
    """So no verdict of ours is taken as the truth. `model` is only read."""
    update = ModelUpdate(ModelOptions("", language, fresh=True, dry_run=True))
    if any(folder.account.config.location for folder in folders) and os.path.exists(model):
        _copy_what_folders_do_not_show(ModelFile(model).ledger(), update.ledger)
    for folder in folders:
        folder.account.is_dry_run = True
    run = read_folders(
        update, folders, hooks._replace(downloads_between_saves=None), weighs_all=True
    )
    readings = dict(run.survey.readings)
    for fault in run.faults():
        raise fault
    with run.locked():
        run.teach_old_mail()
        for label, reading in read_singles(update, singles, hooks.warn, hooks.jobs):
            readings[reading.key.key] = reading
            update.teach(reading.key.key, label, reading)
        run.teach_new_mail_and_save()
    for notice in update.summary.notices:
        hooks.warn(notice)
    if own_verdicts := update.summary.own_verdicts:
        hooks.warn(f"left out {own_verdicts} mails that lie where the filter put them")
    if not update.ledger.entries:
        raise SpamnbError("found no mail; name mail files, an mbox or a Maildir")
    return [Labelled(entry, readings[key]) for key, entry in update.ledger.entries.items()]


def _copy_what_folders_do_not_show(origin: Ledger, copy: Ledger) -> None:
    copy.records(HISTORIES).update(origin.records(HISTORIES).as_dict())
    for key, record in folder_records(origin).items():
        copy.records(FOLDERS)[key] = FolderRecord(given_class=record.given_class)._asdict()
