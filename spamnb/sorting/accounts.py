"""The accounts that a command means when it names none, and their folders."""

import json
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from spamnb.config import AccountConfig, config_path, is_url
from spamnb.learning.folders import KnownFolder, known_folders
from spamnb.learning.update import RUNS
from spamnb.mailboxes.accounts import account_config, open_account
from spamnb.mailboxes.local.maildir import is_maildir
from spamnb.mailboxes.named import NamedFolder
from spamnb.store.draft import Draft
from spamnb.store.ledger import Ledger
from spamnb.units import DAY

_IN_USE_FOR = 60 * DAY


def read_model(path: str, may_lack: bool = False) -> Draft:
    """To look at, and never to save."""
    return Draft(None if may_lack and not os.path.exists(path) else path)


def trained_accounts(ledger: Ledger) -> list[AccountConfig]:
    """The local ones that the model has learned from, else ~/Maildir."""
    paths = [key for key in ledger.records(RUNS) if os.path.exists(key)]
    # A single file is an export, such as a Takeout: slow to list, and never to be trained again.
    paths = [path for path in paths if os.path.isdir(path)] or paths
    if not paths and is_maildir(maildir := os.path.expanduser("~/Maildir")):
        paths = [maildir]
    return [account_config(path) for path in paths]


def unnamed_servers(ledger: Ledger, configs: Sequence[AccountConfig]) -> list[str]:
    """The URLs of accounts in use that the config file lacks. The model never holds their login."""
    runs, since = ledger.records(RUNS).as_dict(), time.time() - _IN_USE_FOR
    urls = [key for key, run in runs.items() if is_url(key) and run["ran"] >= since]
    return [url for url in urls if url not in {config.key for config in configs}]


def lines_to_add(url: str) -> list[str]:
    """Says that an account is left out, and how to mend that."""
    name = json.dumps(url.partition("://")[2], ensure_ascii=False)
    return [
        f"{url} is left out, as its login is not known. Name it with --password-command,",
        f"or add this to {config_path()}:",
        f"  [accounts.{name}]",
        f"  url = {json.dumps(url, ensure_ascii=False)}",
        '  password_command = "cat ~/.mail-password"  # your own command, or a token_command',
    ]


@contextmanager
def folders_of(configs: Sequence[AccountConfig], ledger: Ledger) -> Iterator[list[KnownFolder]]:
    """Raises, at the end, what kept any of them from being listed."""
    with ExitStack() as stack:
        accounts = [stack.enter_context(open_account(config)) for config in configs]
        named = [
            NamedFolder(account, folder) for account in accounts for folder in account.folders()
        ]
        folders = known_folders(named, ledger)
        yield [folder for folder in folders if not folder.folder.is_ignored]
    if fault := next((folder.fault for folder in folders if folder.fault), None):
        raise fault
