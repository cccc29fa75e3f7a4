"""`spamnb sort`."""

import os
import signal
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, nullcontext, suppress
from functools import partial
from typing import Any

import click

from spamnb.cli import common
from spamnb.cli.common import PATH, examples, warn
from spamnb.cli.sort_report import SortReport
from spamnb.config import AccountConfig, model_path
from spamnb.errors import SpamnbError
from spamnb.mailboxes.accounts import account_configs, open_account
from spamnb.mailboxes.protocol import Account
from spamnb.sorting.moves import KEPT_DAYS, runs_to_undo
from spamnb.sorting.sorter import Sorter, scratch_copy


@click.command(
    "sort",
    epilog=examples(
        "spamnb sort ~/Maildir --dry-run",
        "spamnb sort imaps://ann@imap.example.com --password-command 'pass show mail'",
        "spamnb sort --undo --days 3",
    ),
)
@click.argument("accounts", metavar="[ACCOUNT]...", nargs=-1, type=PATH)
@click.option("--dry-run", is_flag=True, help="Show what would move, and change nothing.")
@click.option("--undo", "is_undo", is_flag=True, help="Take back the last run's moves.")
@click.option(
    "--days",
    type=click.IntRange(min=1),
    metavar="N",
    help=f"With --undo: all moves of the last N days. They are on record for {KEPT_DAYS}.",
)
@click.option("--watch", is_flag=True, help="Stay running, and sort mail as it comes.")
@common.login_options
@common.jobs_option
@common.model_option
def sort_command(
    accounts: tuple[str, ...],
    dry_run: bool,
    is_undo: bool,
    days: int | None,
    watch: bool,
    jobs: int | None,
    model: str | None,
    **login: Any,
) -> int:
    """Learn from an account, and move its new spam to junk.

    ACCOUNT is a Maildir, an IMAP URL or a name from the config file; the default is every
    account there. No mail is deleted, altered or marked as read. Move a mail to or from junk
    in any mail program, and the next run learns from that.
    """
    if watch and (dry_run or is_undo):
        raise click.UsageError("--watch goes with neither --dry-run nor --undo")
    if days and not is_undo:
        raise click.UsageError("--days goes with --undo")
    path, configs = model_path(model), account_configs(accounts, **login)
    report = SortReport(dry_run, is_undo, watch)
    if not (configs or is_undo):
        raise click.UsageError("give an ACCOUNT, or add yours once with `spamnb setup ACCOUNT`")
    with scratch_copy(path) if dry_run else nullcontext(path) as model_to_change:
        sorter = Sorter(model_to_change, report, jobs, dry_run)
        if watch:
            return _watch(configs, sorter)
        if not is_undo:
            return _on_each(configs, sorter.sort, report)
        configs, numbers = _what_to_undo(path, accounts, days, login)
        return _on_each(configs, partial(sorter.undo, numbers=numbers), report)


def _on_each(
    configs: Sequence[AccountConfig], work: Callable[[Account], bool], report: SortReport
) -> int:
    """Returns the exit status. One account's failure does not stop the others."""
    status = 0
    for config in configs:
        if len(configs) > 1:
            report.say(f"==> {config.name} <==")
        try:
            with open_account(config) as account:
                if not work(account):
                    report.say(f"Another run is sorting {config.name}.")
        except SpamnbError as error:
            if report.is_attended or not error.is_passing:
                warn(str(error))
                status = 1
    return status


def _what_to_undo(
    path: str, names: Sequence[str], days: int | None, login: dict[str, Any]
) -> tuple[list[AccountConfig], set[int]]:
    from spamnb.cli.accounts import meant_accounts
    from spamnb.sorting.accounts import read_model

    ledger = read_model(path, may_lack=True).ledger
    configs = meant_accounts(names, ledger, **login)
    account_keys = [config.key for config in configs] if names else None
    return configs, runs_to_undo(ledger, account_keys, days, time.time())


def _watch(configs: Sequence[AccountConfig], sorter: Sorter) -> int:
    from spamnb.sorting.watch import watch

    def sort(account: Account) -> bool:
        sorter.begin_new_run()
        return sorter.sort(account)

    # A run may end at any point, and an exception could get lost in a destructor.
    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        accounts = [stack.enter_context(open_account(config)) for config in configs]
        watch(accounts, sort, warn, sorter.has_worked)
    return 0
