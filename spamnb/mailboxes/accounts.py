"""From an ACCOUNT on the command line to an open account."""

import os
from collections.abc import Sequence

from spamnb.bayes.counts import HAM
from spamnb.config import AccountConfig, is_url, read_accounts
from spamnb.errors import SpamnbError
from spamnb.mailboxes.local.account import LocalAccount, find_mailboxes
from spamnb.mailboxes.local.maildir import is_maildir, maildir_of
from spamnb.mailboxes.local.takeout import TakeoutAccount, is_takeout
from spamnb.mailboxes.local.tree import Mailbox, reading_folder
from spamnb.mailboxes.message import STDIN
from spamnb.mailboxes.names import class_name, folder_name, use_of_name
from spamnb.mailboxes.protocol import Account, Folder, Role
from spamnb.mailboxes.roles import check_targets, is_named, use_of_path


def account_config(
    given: str, password_command: str | None = None, token_command: str | None = None
) -> AccountConfig:
    """The config file's table holds whether the account is given by name, path or URL."""
    if is_url(given):
        from spamnb.mailboxes.imap.login import parse_url

        parse_url(given)  # before any message can repeat a password that stands in it
    asked = AccountConfig(given, given if is_url(given) else maildir_of(os.path.expanduser(given)))
    accounts = read_accounts()
    by_name = [account for account in accounts if account.name == given]
    by_location = [account for account in accounts if account.key == asked.key]
    config = [*by_name, *by_location, asked][0]
    if password_command or token_command:
        return config._replace(password_command=password_command, token_command=token_command)
    return config


def account_configs(
    names: Sequence[str], password_command: str | None, token_command: str | None
) -> list[AccountConfig]:
    """With no names, all accounts of the config file."""
    names = names or [account.name for account in read_accounts()]
    configs = [account_config(name, password_command, token_command) for name in names]
    if (password_command or token_command) and sum(is_url(c.location) for c in configs) > 1:
        # One server must not be sent another's password.
        raise SpamnbError("give the command for one IMAP account, or set each in the config file")
    return configs


def open_account(given: str | AccountConfig, found: Sequence[Mailbox] = ()) -> Account:
    """Use the result in `with`. `found` holds a local account's folders, if it was just walked."""
    config = account_config(given) if isinstance(given, str) else given
    config = config._replace(classes=tuple((class_name(c), name) for c, name in config.classes))
    check_targets(config)
    if is_url(location := config.location):
        from spamnb.mailboxes.imap.account import ImapAccount

        return ImapAccount(config)
    if not os.path.exists(location):
        raise SpamnbError(f"no such account, file or folder: {location}; check the name")
    if not (found := found or find_mailboxes(location)):
        raise SpamnbError(f"{location} holds no mail folders; name the folder with your inbox")
    return TakeoutAccount(config, *found) if _is_one_takeout(found) else LocalAccount(config, found)


def find_account(
    given: str, password_command: str | None = None, token_command: str | None = None
) -> Account | None:
    """As `open_account`, but None for what is no ACCOUNT, such as a CORPUS: that has no inbox."""
    config = account_config(given, password_command, token_command)
    root = config.location
    is_configured = any(account.name == given for account in read_accounts())
    if is_configured or is_url(root) or is_maildir(root) or is_takeout(root):
        return open_account(config)
    if given == STDIN or not os.path.isdir(root):
        return None
    with reading_folder(root):
        names = {folder_name(name).lower() for name in os.listdir(root)}
    if "inbox" not in names and any(use_of_name(name, "class") == HAM for name in names):
        return None  # an inbox further down is then only where some of its ham came from
    mailboxes = find_mailboxes(root)
    if _is_one_takeout(mailboxes) or any(use_of_path(box.name) == "inbox" for box in mailboxes):
        return open_account(config, mailboxes)
    return None


def is_meant(folder: Folder, source: str) -> bool:
    """Whether `source` is this folder's path or name, or a plain directory above it."""
    if not os.path.exists(source):
        return source != STDIN and is_named(folder.name, source)
    path = os.path.realpath(source)
    is_below = folder.id.startswith(os.path.join(path, "")) and not is_maildir(path)
    return folder.id == path or (is_below and folder.role is Role.GOOD)


def _is_one_takeout(mailboxes: Sequence[Mailbox]) -> bool:
    """True of the mbox itself, and of the folder that its archive unpacks to."""
    return len(mailboxes) == 1 and is_takeout(mailboxes[0].path)
