"""Whether the filter is working, and if not, what the user must do."""

import os
import shlex
import time
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from spamnb import config
from spamnb.config import AccountConfig
from spamnb.errors import SpamnbError
from spamnb.learning.folder import FolderState
from spamnb.learning.lesson import DAY
from spamnb.learning.notices import no_junk_folder
from spamnb.learning.records import RUNS, SORTED, account_mark
from spamnb.learning.sources import account_sources
from spamnb.learning.summary import FolderSummary
from spamnb.learning.verdicts import Sorted, stamped_verdict
from spamnb.mail import header
from spamnb.mailboxes.accounts import account_config, open_account
from spamnb.mailboxes.local.maildir import is_maildir
from spamnb.mailboxes.protocol import Account, Role
from spamnb.sorting.moves import read_moves
from spamnb.sorting.problems import Problem, model_problems
from spamnb.sorting.recent import recent_mail
from spamnb.store.file import ModelFile
from spamnb.store.ledger import Ledger
from spamnb.store.model import Model

RECENT_DAYS = 7
_STALE_AFTER = 14 * DAY


class ModelStatus(NamedTuple):
    path: str
    classes: dict[str, int]
    last_learned: int | None = None
    last_run: int | None = None
    spam_caught: float | None = None
    ham_lost: float | None = None
    own_threshold: float | None = None
    """The config file's. The two estimates are for the fitted one."""


class AccountStatus(NamedTuple):
    name: str
    folders: list[FolderSummary]
    last_run: int | None
    last_judged: int | None
    """When `sort` last gave a verdict."""
    moved: dict[str, int]
    """By folder, what `sort` moved there lately."""
    not_moved: int
    """The moves that `sort` has been trying to make for over a day."""
    delivered: dict[str, int]
    """By verdict, the mail lately come that a delivery marked."""


class Status(NamedTuple):
    model: ModelStatus
    accounts: list[AccountStatus]
    problems: list[Problem]


def trained_accounts(file: ModelFile | None) -> list[AccountConfig]:
    """The local ones that the model has learned from, else ~/Maildir."""
    paths = [key for key in (file.records(RUNS) if file else ()) if os.path.exists(key)]
    # A single file is an export, such as a Takeout: slow to list, and never to be trained again.
    paths = [path for path in paths if os.path.isdir(path)] or paths
    if not paths and is_maildir(maildir := os.path.expanduser("~/Maildir")):
        paths = [maildir]
    return [account_config(path) for path in paths]


def status(path: str, accounts: Sequence[AccountConfig], is_model_named: bool) -> Status:
    """With `is_model_named`, the user's recipes are taken to name the model as well."""
    problems: list[Problem] = []
    try:
        file = ModelFile(path) if os.path.exists(path) else None
        model, weaknesses = ModelStatus(path, {}), []
        if file:
            file.check_ledger()
            stored = file.model()
            model, weaknesses = _model_status(file, stored), model_problems(stored)
    except SpamnbError as error:
        return Status(ModelStatus(path, {}), [], [Problem("bad_model", str(error))])
    accounts = accounts or trained_accounts(file)
    train = f"`spamnb train {shlex.quote(accounts[0].name) if accounts else 'ACCOUNT'}`"
    if file is None:
        problems.append(Problem("no_model", f"there is no model at {path}; run {train}"))
    else:
        problems += weaknesses + _training_problems(model, train)
    if not is_model_named:
        problems += _delivery_problems(path)
    found = []
    for wanted in accounts:
        try:
            with open_account(wanted) as account:
                found.append(_account_status(account, file))
        except SpamnbError as error:
            problems.append(Problem("unreachable_account", str(error)))
        else:
            problems += _account_problems(wanted, found[-1], model)
    return Status(model, found, problems)


def _model_status(file: ModelFile, model: Model) -> ModelStatus:
    runs = list(file.records(RUNS).values())
    written = int(os.path.getmtime(file.path))  # all that a model of release 1.0 tells
    return ModelStatus(
        file.path,
        model.counts.mails,
        max((run["learned"] for run in runs if run.get("learned")), default=written),
        max((run["ran"] for run in runs), default=written),
        model.fit.spam_caught,
        model.fit.ham_lost,
        config.read_config().threshold,
    )


def _training_problems(model: ModelStatus, train: str) -> list[Problem]:
    if not (days := _days_stale(model.last_run)):
        return []
    cure = f"run {train} or `spamnb sort` from cron"
    return [Problem("no_training", f"there has been no training for {days} days; {cure}")]


def _delivery_problems(path: str) -> list[Problem]:
    """Deliveries and cron run without the shell's environment."""
    theirs = config.read_config().model or config.usual_model_path()
    if not os.path.exists(path) or os.path.realpath(theirs) == os.path.realpath(path):
        return []
    instead = f"use another model, {theirs}" if os.path.exists(theirs) else f"look in {theirs}"
    cause = f"deliveries and cron will not find this model, as they {instead}"
    cure = f'put model = "{os.path.abspath(path)}" at the top of {config.config_path()}'
    return [Problem("model_not_found_by_deliveries", f"{cause}; {cure}")]


def _account_status(account: Account, file: ModelFile | None) -> AccountStatus:
    key, ledger = account.config.key, file.ledger() if file else Ledger()
    since = time.time() - RECENT_DAYS * DAY
    folders = [FolderState(source, ledger) for source in account_sources(account)]
    # Its folders may also be learned one by one, with --ham and --spam.
    run_keys = [key, ""] if any(folder.last.id for folder in folders) else [key]
    runs = ledger.records(RUNS)
    verdicts = (Sorted(*stored) for stored in ledger.records(SORTED).values())
    mark = account_mark(key)
    moves = read_moves(file, key) if file else []
    return AccountStatus(
        account.config.name,
        [folder.summary()._replace(mails=_count(folder)) for folder in folders],
        max((runs[key]["ran"] for key in run_keys if key in runs), default=None),
        max((int(verdict.time) for verdict in verdicts if verdict.account == mark), default=None),
        Counter(move.target for move in moves if move.state == "moved" and move.time >= since),
        sum(1 for move in moves if move.state == "planned" and move.time < time.time() - DAY),
        {} if config.is_url(key) else _delivered(folders, since),
    )


def _count(folder: FolderState) -> int:
    if folder.is_unchanged:
        return folder.last.mails
    messages = folder.account.list(folder.folder)
    return sum(1 for message in messages if not (message.flags and message.flags.deleted))


def _delivered(folders: Sequence[FolderState], since: float) -> dict[str, int]:
    by_mail = {}  # on Gmail a mail lies in several folders
    for folder in folders:
        if folder.label:
            for recent in recent_mail(folder.account, folder.folder, since):
                mail = recent.fetched.mail
                if verdict := stamped_verdict(header.split_fields(mail.header)):
                    by_mail[mail.identity()] = verdict
    return Counter(sorted(by_mail.values()))


def _account_problems(
    wanted: AccountConfig, account: AccountStatus, model: ModelStatus
) -> list[Problem]:
    problems = []
    if not any(folder.role == Role.JUNK for folder in account.folders):
        problems.append(Problem("no_junk_folder", no_junk_folder(wanted)))
    if account.not_moved:
        cause = f"`sort` has been unable to move {account.not_moved} of {account.name}'s mails"
        cure = f"run `spamnb sort {shlex.quote(account.name)}` to see why"
        problems.append(Problem("moves_failing", f"{cause}; {cure}"))
    if (days := _days_stale(account.last_run)) and not _days_stale(model.last_run):
        cause = f"there has been no training on {account.name} for {days} days"
        problems.append(Problem("no_training", f"{cause}; check its cron line"))
    return problems


def _days_stale(last: int | None) -> int:
    """0 unless it was too long ago."""
    age = time.time() - last if last else 0
    return int(age // DAY) if age > _STALE_AFTER else 0
