"""`spamnb sort`."""

import os
import shutil
import signal
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from typing import Any

import click

from spamnb.cli import common
from spamnb.cli.common import PATH, examples, warn
from spamnb.cli.train import by_class
from spamnb.config import AccountConfig, config_path, model_path
from spamnb.errors import SpamnbError
from spamnb.learning.folders import KnownFolder, account_id, folder_records
from spamnb.learning.notices import no_junk_folder
from spamnb.learning.run import Hooks, Run
from spamnb.learning.state import DAY
from spamnb.learning.summary import Summary
from spamnb.learning.update import ModelOptions, ModelUpdate, upgrade_records
from spamnb.mailboxes.accounts import account_configs, open_account
from spamnb.mailboxes.message import Message
from spamnb.mailboxes.protocol import Account
from spamnb.mailboxes.state import account_lock, is_notice_due
from spamnb.report.cells import cell, printable
from spamnb.report.folders import folder_table
from spamnb.sorting.mover import Mover
from spamnb.sorting.moves import KEPT_DAYS, Move, read_moves
from spamnb.sorting.problems import problem_to_tell
from spamnb.sorting.sorter import plan_moves, plan_undoing
from spamnb.sorting.targets import folders_to_sort
from spamnb.store.file import ModelFile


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
    path, configs, undone = model_path(model), account_configs(accounts, **login), None
    if is_undo:
        configs, undone = _runs_to_undo(path, accounts, days, login)
    if not configs:
        raise click.UsageError(f"give an ACCOUNT, or name your accounts in {config_path()}")
    with _model_to_change(path, dry_run) as path:
        sorting, status = _Sorting(path, jobs, dry_run, watch, undone), 0
        if watch:
            _watch(configs, sorting)
            return 0
        for config in configs:
            if len(configs) > 1:
                sorting.say(f"==> {config.name} <==")
            try:
                with open_account(config) as account:
                    sorting.on(account)
            except SpamnbError as error:  # the other accounts are still sorted
                if sorting.is_asked or not error.is_passing:
                    warn(str(error))
                    status = 1
        return status


def _runs_to_undo(
    path: str, names: Sequence[str], days: int | None, login: dict[str, Any]
) -> tuple[list[AccountConfig], set[int]]:
    from spamnb.cli.review import meant_accounts
    from spamnb.sorting.accounts import read_model

    ledger = read_model(path, may_lack=True).ledger
    configs = meant_accounts(names, ledger, **login)
    named = {account_id(config.key) for config in configs}
    moves = [move for move in read_moves(ledger) if move.account in named or not names]
    if days:
        return configs, {move.run for move in moves if (time.time() - move.time) / DAY <= days}
    return configs, {move.run for move in moves[-1:]}


@contextmanager
def _model_to_change(path: str, dry_run: bool) -> Iterator[str]:
    """A dry run learns into a copy, so that it can judge as the real run would."""
    if not dry_run:
        yield path
        return
    with tempfile.TemporaryDirectory(prefix="spamnb-") as folder:
        copy = os.path.join(folder, "model.joblib")
        if os.path.exists(path):
            ModelFile(path)  # so that an error names the user's file
            shutil.copyfile(path, copy)
        yield copy


def _watch(configs: Sequence[AccountConfig], sorting: "_Sorting") -> None:
    from spamnb.sorting.watch import watch

    # A run may end at any point, and an exception could get lost in a destructor.
    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        watch([stack.enter_context(open_account(config)) for config in configs], sorting.on, warn)


@contextmanager
def _told_at_once_if_new(account: Account, model: str) -> Iterator[None]:
    """Where an account has never worked, what sounds like a busy server may be a wrong login."""
    try:
        yield
    except SpamnbError as error:
        if error.is_passing:
            folders = folder_records(ModelUpdate(ModelOptions(model)).ledger).values()
            ours = account_id(account.config.key)
            error.is_passing = any(f.account == ours and f.was_complete for f in folders)
        raise


class _Sorting:
    """Sorts accounts and tells of it. Cron hears only of what needs the user."""

    def __init__(
        self, model: str, jobs: int | None, dry_run: bool, watches: bool, undone: set[int] | None
    ) -> None:
        self._model, self._jobs, self._dry_run = model, jobs, dry_run
        self._watches, self._undone, self._number = watches, undone, 0
        self.is_asked = not watches and (dry_run or undone is not None or common.on_terminal())

    def on(self, account: Account) -> bool:
        """False if another process is sorting the account."""
        account.is_dry_run = self._dry_run
        lock = account_lock(account.config.key, wait=self._undone is not None)
        with nullcontext(True) if self._dry_run else lock as is_ours:
            if is_ours:
                with _told_at_once_if_new(account, self._model):
                    self._work(account)
            else:
                self.say(f"Another run is sorting {account.config.name}.")
            return is_ours

    def say(self, line: str) -> None:
        if self.is_asked:
            print(printable(line), flush=True)

    def _work(self, account: Account) -> None:
        update = ModelUpdate(ModelOptions(self._model))
        upgrade_records(update.ledger)
        folders = folders_to_sort(account, update.ledger)
        with common.progress_bar("Reading mail") as advance:
            run = Run(update, folders, Hooks(warn, advance, self._jobs, keeps_to_budget=True))
        if self._undone is not None:
            plan_undoing(run, self._undone)
        else:
            if self._watches or not self._number:
                self._number = 1 + max((move.run for move in read_moves(update.ledger)), default=0)
            plan_moves(run, self._number)
            self._tell_learned(account.config, update.summary)

        targets: Counter[str] = Counter()

        def made(move: Move, folder: KnownFolder, message: Message) -> None:
            targets[move.way[1]] += 1
            if self.is_asked or self._watches:
                print(*_told(run, move, folder, message), sep="\n", flush=True)

        Mover(update, run.folders).carry_out(made)
        moves = ", ".join(f"{count} to {target}" for target, count in targets.items())
        self.say(f"{'Would move' if self._dry_run else 'Moved'} {moves or 'nothing'}.")
        if faults := sorted(run.faults(), key=lambda fault: fault.is_passing):
            for other in faults[1:]:
                if not (other.is_passing or self._watches):
                    warn(str(other))
            raise faults[0]
        if update.summary.is_complete and self._undone is None:
            has_learned = update.summary.has_changed_mails()
            if problem := problem_to_tell(self._model, update.draft, self.is_asked, has_learned):
                warn(problem)

    def _tell_learned(self, config: AccountConfig, summary: Summary) -> None:
        for line in [*folder_table(summary.folders), ""] if self._dry_run else ():
            self.say(line)
        verb = "Would learn" if self._dry_run else "Learned"
        self.say(f"{verb} {by_class(summary.learned) or 'nothing new'}.")
        if summary.moved:
            self.say(f"  {summary.moved} changed class, as you moved them")
        if not summary.is_complete:
            self.say("Older mail waits until tomorrow, as today's downloads are used up.")
        for notice in summary.notices:
            if notice == no_junk_folder(config):
                self.say("Would make a junk folder." if self._dry_run else notice)
            elif self.is_asked or is_notice_due(config.key, notice):
                warn(notice)


def _told(run: Run, move: Move, folder: KnownFolder, message: Message) -> list[str]:
    """The words behind a move need the mail's text, which a run that nobody watches does not."""
    from spamnb.report.review import grounds
    from spamnb.sorting.recent import fetched_mail

    for mail in fetched_mail(folder, [message]):
        sender, subject = cell(mail.field("from"), 26), cell(mail.field("subject"), 38)
        lines = [f"  {printable(move.way[1]):12} {sender} {subject}".rstrip()]
        if move.key in run.decisions:
            decision, _ = run.classifier.examine(mail.fetched.mail)
            lines.append(f"{'':15}{printable(grounds(decision))}")
        return lines
    return [printable(f"  {move.way[1]:12} {message.name}")]
