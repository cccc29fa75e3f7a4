"""From an ACCOUNT on the command line to an open account."""

import os
from collections.abc import Sequence

from spamnb.config import AccountConfig, is_url, read_accounts
from spamnb.errors import SpamnbError
from spamnb.mailboxes.classes import has_ham_folder
from spamnb.mailboxes.labelled import class_name
from spamnb.mailboxes.local.account import LocalAccount
from spamnb.mailboxes.local.layout import Place, find_places
from spamnb.mailboxes.local.maildir import is_maildir
from spamnb.mailboxes.local.takeout import TakeoutAccount, is_takeout
from spamnb.mailboxes.message import STDIN
from spamnb.mailboxes.protocol import Account
from spamnb.mailboxes.roles import use_of_path


def is_account(given: str) -> bool:
    """False for a CORPUS, which is a folder of class folders with no inbox in it."""
    if is_url(given) or any(account.name == given for account in read_accounts()):
        return True
    if given == STDIN or not os.path.isdir(given):
        return given != STDIN and is_takeout(given)
    if is_maildir(root := _root(given)):
        return True
    if has_ham_folder(root):
        return False
    places = find_places(root)
    return any(use_of_path(place.name) == "inbox" for place in places) or _is_one_takeout(places)


def account_config(
    given: str, password_command: str | None = None, token_command: str | None = None
) -> AccountConfig:
    """The config file's table holds whether the account is given by name, path or URL."""
    if is_url(given):
        from spamnb.mailboxes.imap.login import parse_url

        parse_url(given)  # before any message can repeat a password that stands in it
    asked = AccountConfig(given, given if is_url(given) else _root(os.path.expanduser(given)))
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


def open_account(
    given: str | AccountConfig,
    password_command: str | None = None,
    token_command: str | None = None,
) -> Account:
    """`given` is a name from the config file, a path or an IMAP URL. Use the result in `with`."""
    if isinstance(given, str):
        given = account_config(given, password_command, token_command)
    given = given._replace(classes=tuple((class_name(c), folder) for c, folder in given.classes))
    if is_url(given.location):
        from spamnb.mailboxes.imap.account import ImapAccount

        return ImapAccount(given)
    if not os.path.exists(given.location):
        raise SpamnbError(f"no such account, file or folder: {given.location}; check the name")
    if not (places := find_places(given.location)):
        raise SpamnbError(
            f"{given.location} holds no mail folders; name the folder with your inbox"
        )
    if _is_one_takeout(places):
        return TakeoutAccount(given, places[0].path)
    return LocalAccount(given)


def _root(path: str) -> str:
    """A Maildir's cur/ or new/ stands for the Maildir."""
    parent, name = os.path.split(os.path.abspath(path))
    return parent if name in ("cur", "new") and is_maildir(parent) else path


def _is_one_takeout(places: list[Place]) -> bool:
    """True of the mbox itself, and of the folder that its archive unpacks to."""
    return len(places) == 1 and is_takeout(places[0].path)
