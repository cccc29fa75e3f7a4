"""`spamnb setup`."""

import os
import re
import shlex
import sys
from itertools import count
from typing import Any

import click

from spamnb.cli import common
from spamnb.cli.common import PATH, examples
from spamnb.cli.sort_report import SetupReport
from spamnb.config import (
    AccountConfig,
    config_path,
    is_url,
    model_path,
    model_path_of_cron,
    read_accounts,
)
from spamnb.errors import SpamnbError
from spamnb.mailboxes.accounts import account_config, open_account
from spamnb.report.cells import printable
from spamnb.senders.domains import registered_domain
from spamnb.sorting.accounts import read_model
from spamnb.sorting.sorter import Sorter, scratch_copy
from spamnb.sorting.targets import folders_to_sort


@click.command(
    "setup",
    epilog=examples("spamnb setup ~/Maildir", "spamnb setup imaps://ann@imap.example.com"),
)
@click.argument("account", type=PATH)
@click.option("--name", metavar="NAME", help="What to call the account in the config file.")
@common.login_options
@common.jobs_option
@common.model_option
def setup_command(
    account: str, name: str | None, jobs: int | None, model: str | None, **login: Any
) -> None:
    """Set up the filter for an account, and print its cron line.

    ACCOUNT is a Maildir or an IMAP URL. It is added to the config file, and its mail is learned.
    You are asked for the password, unless an option gives it. This shows what `sort` would move,
    but it moves no mail itself. It is safe to run again.
    """
    config, path = account_config(account, **login), model_path(model)
    config = _with_working_login(config._replace(name=_name_for(config, name)), path)
    config = _save(config)
    print(
        printable(f"The account is in {config_path()}, as {config.name}."), end="\n\n", flush=True
    )

    report = SetupReport(is_dry_run=True)
    with open_account(config) as opened:
        Sorter(path, report, jobs, is_dry_run=False).learn(opened)
    with open_account(config) as opened, scratch_copy(path) as copy:
        Sorter(copy, report, jobs, is_dry_run=True).sort(opened)

    print("\nNo mail has been moved. To sort new mail every five minutes, run `crontab -e`")
    print("and add this line. One line serves all your accounts.\n")
    print(_cron_line(path))


def _name_for(config: AccountConfig, wanted: str | None) -> str:
    """An account that is set up already keeps its name."""
    listed = {account.name: account for account in read_accounts()}
    if config.name in listed:
        if wanted and wanted != config.name:
            common.warn(f"the account is set up already, and keeps its name {config.name}")
        return config.name
    if wanted in listed:
        raise SpamnbError(f"another account is named {wanted}; give another --name")
    if wanted is not None and not re.fullmatch(r"\w[\w .@+-]{0,59}", wanted):
        raise click.UsageError("--name takes a short name of letters and digits, such as work")
    usual = _usual_name(config.location)
    names = (usual if number == 1 else f"{usual}{number}" for number in count(1))
    return wanted or next(name for name in names if name not in listed)


def _usual_name(location: str) -> str:
    """Such as "gmail" for an account at imap.gmail.com."""
    if not is_url(location):
        return "home"
    host = location.rstrip("/").rpartition("@")[2].partition(":")[0].lower()
    provider = registered_domain(host).partition(".")[0]
    return provider if provider[:1].isalpha() else "mail"


def _with_working_login(config: AccountConfig, model: str) -> AccountConfig:
    """Raises if the account cannot be sorted. Up to here nothing is written."""
    from spamnb.mailboxes.imap.errors import LoginRefused

    can_ask = is_url(config.location) and sys.stdin.isatty()
    if can_ask and not (config.password_command or config.token_command):
        config = _with_typed_password(config)
    try:
        _try_account(config, model)
    except LoginRefused:
        if not (can_ask and config.password_command == _own_password_command(config)):
            raise
        common.warn("the server refused the stored password")
        config = _with_typed_password(config)
        _try_account(config, model)
    return config


def _with_typed_password(config: AccountConfig) -> AccountConfig:
    password = click.prompt(printable(f"Password for {config.location}"), hide_input=True)
    return config._replace(typed_password=password)


def _try_account(config: AccountConfig, model: str) -> None:
    with open_account(config) as account:
        account.is_dry_run = True
        folders_to_sort(account, read_model(model, may_lack=True).ledger)


def _own_password_command(config: AccountConfig) -> str:
    from spamnb.config_edit import password_file

    return f"cat {shlex.quote(password_file(config.name))}"


def _save(config: AccountConfig) -> AccountConfig:
    """Returns the account as the config file now has it."""
    from spamnb.config_edit import password_file, set_account, store_password  # it imports tomlkit

    if config.typed_password:
        store_password(config.name, config.typed_password)
        config = config._replace(password_command=_own_password_command(config))
        print(printable(f"The password is in {password_file(config.name)}, for you alone to read."))
    settings: dict[str, str | None] = {}
    if config.name not in [account.name for account in read_accounts()]:
        is_remote = is_url(config.location)
        settings = (
            {"url": config.location} if is_remote else {"path": os.path.abspath(config.location)}
        )
    if is_url(config.location):
        settings |= {"password_command": config.password_command}
        settings |= {"token_command": config.token_command}
    set_account(config.name, settings)
    return account_config(config.name)


def _cron_line(model: str) -> str:
    """Cron has a short PATH, and none of the shell's variables."""
    program = [os.path.abspath(sys.argv[0])]
    if program[0].endswith(".py"):
        program = [sys.executable, "-m", "spamnb"]
    words = [*program, "sort"]
    if os.path.realpath(model) != os.path.realpath(model_path_of_cron()):
        words += ["--model", os.path.abspath(model)]
    command = shlex.join(words)
    certificate = os.environ.get("SSL_CERT_FILE")
    if certificate and any(is_url(account.location) for account in read_accounts()):
        command = f"SSL_CERT_FILE={shlex.quote(os.path.abspath(certificate))} {command}"
    return "*/5 * * * * " + command.replace("%", "\\%")  # to cron, % ends the command
