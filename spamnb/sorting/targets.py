"""The folders that `sort` takes mail from, and those that it puts mail in."""

from collections.abc import Sequence

from spamnb.bayes.counts import SPAM, UNSURE
from spamnb.bayes.decision import Decision
from spamnb.errors import SpamnbError
from spamnb.learning.folders import KnownFolder, account_id, folder_records, known_folders
from spamnb.mailboxes.named import NamedFolder, named_folders
from spamnb.mailboxes.protocol import Account, Folder, Role
from spamnb.mailboxes.roles import is_named, junk_folder, use_of_path
from spamnb.store.ledger import Ledger


def folders_to_sort(account: Account, ledger: Ledger) -> list[NamedFolder]:
    """Makes a junk folder if there never was one, as the user teaches us with it."""
    named = named_folders(account)
    folders = known_folders(named, ledger)
    inboxes = [folder.folder for folder in folders if folder.folder.role is Role.INBOX]
    if not inboxes:
        raise SpamnbError(f"found no inbox in {account.config.name}; name the folder that has one")
    if not account.can_move:
        raise SpamnbError(
            f"cannot move mail in {account.config.name}; sort works on a Maildir or over IMAP, "
            "so give it the account's imaps:// URL"
        )
    ours = account_id(account.config.key)
    earlier = [record for record in folder_records(ledger).values() if record.account == ours]
    labels = [folder.label for folder in folders] + [record.label for record in earlier]
    if not (account.is_dry_run or SPAM in labels):
        inbox = min(inboxes, key=lambda folder: len(folder.name))
        named.append(NamedFolder(account, account.make_folder(_junk_name(inbox, folders))))
    return named


def target_name(decision: Decision, inbox: Folder, folders: Sequence[KnownFolder]) -> str | None:
    """None if the mail is to stay. The folder may have yet to be made."""
    config, verdict = folders[0].account.config, decision.verdict
    if verdict == SPAM:
        return _junk_name(inbox, folders)
    if verdict != UNSURE:
        name = dict(config.classes).get(verdict)
    else:
        name = config.unsure if decision.label == SPAM and not decision.is_vouched else None
    if name is None:
        return None
    beside = (known.folder for known in folders if known.folder.name.startswith(inbox.prefix))
    named = (f.name for f in beside if f.named_by == "config" and is_named(f.name, name))
    return next(named, inbox.prefix + name)


def _junk_name(inbox: Folder, folders: Sequence[KnownFolder]) -> str:
    # The user may have told `train` that a folder of unknown name is junk.
    named = [known.folder._replace(role=known.role) for known in folders]
    junk = junk_folder(inbox, [folder for folder in named if use_of_path(folder.prefix) != "trash"])
    return junk.name if junk else inbox.prefix + [*folders[0].account.config.junk, "Junk"][0]
