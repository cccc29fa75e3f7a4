"""Whether the filter is working, and if not, what the user must do."""

import os
import shlex
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from spamnb import config
from spamnb.config import AccountConfig
from spamnb.errors import SpamnbError
from spamnb.learning.folders import KnownFolder, account_id, known_folders
from spamnb.learning.notices import no_junk_folder
from spamnb.learning.reading import header_verdict
from spamnb.learning.summary import FolderSummary
from spamnb.learning.update import RUNS
from spamnb.mailboxes.accounts import open_account
from spamnb.mailboxes.named import named_folders
from spamnb.mailboxes.protocol import Role
from spamnb.scoring.fitted import Fit
from spamnb.sorting.accounts import accounts_to_look_at, read_model, why_left_out
from spamnb.sorting.moves import read_moves
from spamnb.sorting.problems import Problem, model_problems, record_problems
from spamnb.sorting.progress import has_been_sorted, read_progress
from spamnb.sorting.recent import recent_mail
from spamnb.sorting.record import Record, record_of
from spamnb.store.draft import Draft
from spamnb.store.ledger import Ledger
from spamnb.units import DAY

RECENT_DAYS = 7
_STALE_AFTER = 14 * DAY


class AccountStatus(NamedTuple):
    name: str
    folders: list[FolderSummary]
    last_run: int | None
    has_been_sorted: bool
    last_judged: int | None
    """When `sort` last gave a verdict."""
    moved: dict[str, int]
    """By folder, what `sort` moved there lately."""
    not_moved: int
    """The moves that `sort` has been trying to make for over a day."""
    delivered: dict[str, int]
    """By verdict, the mail lately come that a delivery marked."""


class Status(NamedTuple):
    path: str
    problems: list[Problem]
    threshold: float | None = None
    """The config file's."""
    classes: Mapping[str, int] = {}
    fit: Fit = Fit(0, 0)
    record: Record = Record()
    last_run: int = 0
    last_learned: int = 0
    accounts: Sequence[AccountStatus] = ()
    left_out: Sequence[str] = ()
    """The URLs of accounts that no login is known for."""


def check_status(path: str, names: Sequence[str], is_model_named: bool, **login: Any) -> Status:
    """With `is_model_named`, the user's recipes are taken to name the model as well."""
    try:
        draft = read_model(path, may_lack=True)
        fit = draft.file.model().fit if draft.file else Fit(0, 0)
    except SpamnbError as error:
        return Status(path, [Problem("bad_model", str(error))])
    configs, left_out = accounts_to_look_at(names, draft.ledger, **login)
    status = Status(path, [], config.read_config().threshold, fit=fit, left_out=left_out)
    train = f"`spamnb train {shlex.quote(configs[0].name) if configs else 'ACCOUNT'}`"
    if draft.file is None:
        status.problems.append(Problem("no_model", f"there is no model at {path}; run {train}"))
    else:
        status = _with_model(status, draft, train)
        if not is_model_named:
            status.problems.extend(_model_not_found(path))
    status.problems.extend(Problem("account_left_out", why_left_out(url)) for url in left_out)

    accounts = []
    for wanted in configs:
        try:
            account, problems = _check_account(wanted, draft.ledger, status.last_run)
        except SpamnbError as error:
            status.problems.append(Problem("unreachable_account", str(error)))
        else:
            accounts.append(account)
            status.problems.extend(problems)
    return status._replace(accounts=accounts)


def _with_model(status: Status, draft: Draft, train: str) -> Status:
    runs, record = [*draft.ledger.records(RUNS).values()], record_of(draft.ledger)
    written = int(os.path.getmtime(status.path))  # all that a model of release 1.0 tells
    last_run = max((run["ran"] for run in runs), default=written)
    last_learned = max((run["learned"] for run in runs if run.get("learned")), default=written)
    sizes, expected = draft.sizes(), status.fit.spam_caught
    problems = model_problems(sizes, expected) + record_problems(record, expected)
    if days := _days_stale(last_run):
        cause = f"there has been no training for {days} days"
        problems.append(Problem("no_training", f"{cause}; run {train} or `spamnb sort` from cron"))
    return status._replace(
        problems=problems,
        classes=sizes.mails,
        record=record,
        last_run=last_run,
        last_learned=last_learned,
    )


def _model_not_found(path: str) -> Iterator[Problem]:
    theirs = config.model_path_of_cron()
    if os.path.realpath(theirs) != os.path.realpath(path):
        instead = f"use another model, {theirs}" if os.path.exists(theirs) else f"look in {theirs}"
        cause = f"deliveries and cron will not find this model, as they {instead}"
        cure = f'put model = "{os.path.abspath(path)}" at the top of {config.config_path()}'
        yield Problem("model_not_found_by_deliveries", f"{cause}; {cure}")


def _check_account(
    wanted: AccountConfig, ledger: Ledger, last_run_of_all: int
) -> tuple[AccountStatus, list[Problem]]:
    with open_account(wanted) as account:
        folders = known_folders(named_folders(account), ledger)
        for folder in folders:
            if not (folder.folder.is_ignored or folder.is_unchanged()):
                list(folder.list())  # which counts its mails
        found = _account_status(wanted, folders, ledger)
    problems = [Problem("unreadable_folder", str(f.fault)) for f in folders if f.fault]
    if not any(folder.role is Role.JUNK for folder in folders):
        problems.append(Problem("no_junk_folder", no_junk_folder(wanted)))
    if found.not_moved:
        cause = f"`sort` has been unable to move {found.not_moved} of {wanted.name}'s mails"
        cure = f"run `spamnb sort {shlex.quote(wanted.name)}` to see why"
        problems.append(Problem("moves_failing", f"{cause}; {cure}"))
    if (days := _days_stale(found.last_run)) and not _days_stale(last_run_of_all):
        cause = f"there has been no training on {wanted.name} for {days} days"
        problems.append(Problem("no_training", f"{cause}; check its cron line"))
    return found, problems


def _account_status(
    wanted: AccountConfig, folders: Sequence[KnownFolder], ledger: Ledger
) -> AccountStatus:
    now, runs = time.time(), ledger.records(RUNS)
    since = now - RECENT_DAYS * DAY
    # Its folders may also be learned one by one, with --ham and --spam.
    run_keys = [wanted.key, ""] if any(folder.last.id for folder in folders) else [wanted.key]
    moves = [move for move in read_moves(ledger) if move.account == account_id(wanted.key)]
    progress = read_progress(ledger, wanted.key)
    return AccountStatus(
        wanted.name,
        folders=[folder.summary() for folder in folders],
        last_run=max((runs[key]["ran"] for key in run_keys if key in runs), default=None),
        has_been_sorted=has_been_sorted(ledger, wanted.key),
        last_judged=progress.last_judged or progress.started or None,
        moved=Counter(m.target for m in moves if m.state == "moved" and m.time >= since),
        not_moved=sum(1 for move in moves if move.is_pending and move.time < now - DAY),
        delivered={} if config.is_url(wanted.key) else _delivered(folders, since),
    )


def _delivered(folders: Sequence[KnownFolder], since: float) -> dict[str, int]:
    by_mail = {}  # on Gmail a mail lies in several folders
    for folder in [folder for folder in folders if folder.label]:
        for recent in recent_mail(folder, since):
            mail = recent.fetched.mail
            if verdict := header_verdict([*mail.notes.items()]):
                by_mail[mail.identity()] = verdict
    return Counter(sorted(by_mail.values()))


def _days_stale(last: int | None) -> int:
    """0 unless it was too long ago."""
    age = time.time() - last if last else 0
    return int(age // DAY) if age > _STALE_AFTER else 0
