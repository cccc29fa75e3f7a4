"""The accounts that a command means when it names none, and their folders."""

import os
import shlex
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from spamnb.config import AccountConfig, is_url
from spamnb.learning.folders import KnownFolder, known_folders
from spamnb.learning.update import RUNS
from spamnb.mailboxes.accounts import account_config, account_configs, open_account
from spamnb.mailboxes.local.maildir import is_maildir
from spamnb.mailboxes.named import named_folders
from spamnb.sorting.progress import has_been_sorted
from spamnb.store.draft import Draft
from spamnb.store.ledger import Ledger
from spamnb.units import DAY

_IN_USE_FOR = 60 * DAY


def read_model(path: str, may_lack: bool = False) -> Draft:
    """To look at, and never to save."""
    return Draft(None if may_lack and not os.path.exists(path) else path)


def accounts_to_look_at(
    names: Sequence[str], ledger: Ledger, password_command: str | None, token_command: str | None
) -> tuple[list[AccountConfig], list[str]]:
    """Those that are named, or else all in use. Also the URLs of those whose login is not known."""
    configs = account_configs(names, password_command, token_command)
    if names:
        return configs, []
    configured = {config.key for config in configs}
    unlisted = [key for key in _keys_in_use(ledger) if key not in configured]
    urls = [key for key in unlisted if is_url(key)]
    # A server must not be sent another's password, so it has to be the only one.
    is_only_server = len(urls) == 1 and not any(map(is_url, configured))
    if (password_command or token_command) and is_only_server:
        configs.append(account_config(urls.pop(), password_command, token_command))
    if configured:
        paths = [key for key in unlisted if os.path.isdir(key) and has_been_sorted(ledger, key)]
    else:
        paths = _trained_paths(ledger)
    return configs + [account_config(path) for path in paths], urls


def _keys_in_use(ledger: Ledger) -> list[str]:
    since = time.time() - _IN_USE_FOR
    return [key for key, run in ledger.records(RUNS).as_dict().items() if run["ran"] >= since]


def _trained_paths(ledger: Ledger) -> list[str]:
    """The local accounts that the model has learned from, else ~/Maildir."""
    paths = [key for key in ledger.records(RUNS) if os.path.exists(key)]
    # A single file is an export, such as a Takeout: slow to list, and never to be trained again.
    paths = [path for path in paths if os.path.isdir(path)] or paths
    if not paths and is_maildir(maildir := os.path.expanduser("~/Maildir")):
        return [maildir]
    return paths


def why_left_out(url: str) -> str:
    """The model never holds a login."""
    cause = f"{url} was not looked at, since its login is not in the config file"
    return f"{cause}; run `spamnb setup {shlex.quote(url)}` to add it"


@contextmanager
def folders_of(configs: Sequence[AccountConfig], ledger: Ledger) -> Iterator[list[KnownFolder]]:
    """Raises, at the end, what kept any of them from being listed."""
    with ExitStack() as stack:
        accounts = [stack.enter_context(open_account(config)) for config in configs]
        named = [folder for account in accounts for folder in named_folders(account)]
        folders = known_folders(named, ledger)
        yield [folder for folder in folders if not folder.folder.is_ignored]
    if fault := next((folder.fault for folder in folders if folder.fault), None):
        raise fault
