"""What keeps mail from teaching, each with its cure."""

import os
import shlex
from collections.abc import Sequence

from spamnb.bayes.counts import SPAM
from spamnb.config import AccountConfig, config_path
from spamnb.errors import SpamnbError
from spamnb.learning.correction import NO_MAIL
from spamnb.learning.folders import KnownFolder
from spamnb.learning.summary import Summary
from spamnb.mailboxes.local.maildir import is_maildir
from spamnb.mailboxes.protocol import Folder


def about(folders: Sequence[KnownFolder], summary: Summary) -> list[str]:
    """Each is given once, unless it leaves the filter unable to work."""
    in_account = [folder for folder in folders if folder.account_key]
    if not in_account:
        return []
    config = in_account[0].account.config
    lacks_spam = SPAM not in summary.classes
    found = [
        mostly_spam(config, folder.folder)
        for folder in in_account
        if folder.is_mostly_spam and (lacks_spam or not folder.last.is_mostly_spam)
    ]
    is_first_run = not any(folder.last.account for folder in in_account)
    if (is_first_run or lacks_spam) and not any(folder.label == SPAM for folder in folders):
        found.append(no_junk_folder(config))
    if summary.waiting and not summary.classes.keys() - {SPAM}:
        found.append(no_good_mail(config))
    return [notice for notice in found if notice not in summary.notices]


def no_junk_folder(config: AccountConfig) -> str:
    return (
        f"found no junk folder in {config.name}, so it teaches no spam; move spam to a folder "
        f'named Junk, or name yours with --spam FOLDER or with junk = "FOLDER" in {config_path()}'
    )


def mostly_spam(config: AccountConfig, folder: Folder) -> str:
    name = shlex.quote(folder.name)
    command = f"spamnb train {shlex.quote(config.name)}"
    return (
        f"the folder {folder.name} is mostly spam, so it is not learned as good mail; if it is "
        f"your junk folder, run `{command} --spam {name}` once, and if it is good, `--ham {name}`"
    )


def no_good_mail(config: AccountConfig) -> str:
    return (
        f"learned no good mail from {config.name}, as all of it is new and unread; "
        "read or file some, and train again"
    )


def refuse_a_mistake(folders: Sequence[KnownFolder], summary: Summary, has_model: bool) -> None:
    """An empty mailbox is an ordinary night, but an empty folder is surely a mistake."""
    has_taught = summary.learned or summary.moved or summary.known
    has_found_mail = bool(has_taught) or any(folder.mails for folder in folders)
    if any(folder.account_key for folder in folders) and (has_found_mail or has_model):
        return
    unreadable = sum(folder.unreadable() for folder in folders)
    if unreadable and (not has_found_mail or unreadable == sum(f.mails for f in folders)):
        raise SpamnbError(NO_MAIL)
    if not has_found_mail and all(map(_is_plain_directory, folders)):
        names = ", ".join(folder.folder.name for folder in folders)
        raise SpamnbError(f"found no mail in {names}; put mail files there")
    if not (has_model or has_found_mail):
        raise SpamnbError(NO_MAIL)
    if not (has_model or summary.learned or summary.own_verdicts):
        raise SpamnbError("none of the mail could be learned, so no model was written")


def _is_plain_directory(folder: KnownFolder) -> bool:
    return os.path.isdir(folder.folder.id) and not is_maildir(folder.folder.id)
