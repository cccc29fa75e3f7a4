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
from spamnb.learning.folders import KnownFolder, account_id, known_folders
from spamnb.learning.notices import no_junk_folder
from spamnb.learning.reading import header_verdict
from spamnb.learning.summary import FolderSummary
from spamnb.learning.update import RUNS
from spamnb.mailboxes.accounts import open_account
from spamnb.mailboxes.named import NamedFolder
from spamnb.mailboxes.protocol import Role
from spamnb.scoring.fitted import Fit
from spamnb.sorting.accounts import read_model, trained_accounts, unnamed_servers
from spamnb.sorting.moves import read_moves
from spamnb.sorting.problems import Problem, Record, model_problems, record_of, record_problems
from spamnb.sorting.progress import read_progress
from spamnb.sorting.recent import recent_mail
from spamnb.store.ledger import Ledger
from spamnb.units import DAY

RECENT_DAYS = 7
_STALE_AFTER = 14 * DAY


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


class Status:
    """With `is_model_named`, the user's recipes are taken to name the model as well."""

    def __init__(
        self, path: str, configs: Sequence[AccountConfig], is_bare: bool, is_model_named: bool
    ) -> None:
        self.path, self.threshold = path, config.read_config().threshold
        self.classes: dict[str, int] = {}
        self.fit, self.record = Fit(0, 0), Record(0, 0, 0)
        self.last_run = self.last_learned = 0
        self.accounts: list[AccountStatus] = []
        self.left_out: list[str] = []
        """The URLs of accounts that no login is known for."""
        self.problems: list[Problem] = []
        try:
            draft = read_model(path, may_lack=True)
            self.fit = draft.file.model().fit if draft.file else self.fit
        except SpamnbError as error:
            self._note("bad_model", str(error))
            return
        self.left_out = unnamed_servers(draft.ledger, configs) if is_bare else []
        configs = configs or trained_accounts(draft.ledger)
        train = f"`spamnb train {shlex.quote(configs[0].name) if configs else 'ACCOUNT'}`"
        if draft.file is None:
            self._note("no_model", f"there is no model at {path}; run {train}")
        else:
            self.classes, self.record = draft.sizes().mails, record_of(draft.ledger)
            self.problems += model_problems(draft) + record_problems(self.record)
            self._check_runs(draft.ledger, train)
            if not is_model_named:
                self._check_deliveries()
        for wanted in configs:
            try:
                with open_account(wanted) as account:
                    named = [NamedFolder(account, folder) for folder in account.folders()]
                    self._check_account(wanted, known_folders(named, draft.ledger), draft.ledger)
            except SpamnbError as error:
                self._note("unreachable_account", str(error))

    def _note(self, code: str, text: str) -> None:
        self.problems.append(Problem(code, text))

    def _check_runs(self, ledger: Ledger, train: str) -> None:
        runs = list(ledger.records(RUNS).values())
        written = int(os.path.getmtime(self.path))  # all that a model of release 1.0 tells
        self.last_run = max((run["ran"] for run in runs), default=written)
        self.last_learned = max((r["learned"] for r in runs if r.get("learned")), default=written)
        if days := _days_stale(self.last_run):
            cure = f"run {train} or `spamnb sort` from cron"
            self._note("no_training", f"there has been no training for {days} days; {cure}")

    def _check_deliveries(self) -> None:
        """Deliveries and cron run without the shell's environment."""
        theirs = config.read_config().model or config.usual_model_path()
        if os.path.realpath(theirs) == os.path.realpath(self.path):
            return
        instead = f"use another model, {theirs}" if os.path.exists(theirs) else f"look in {theirs}"
        cause = f"deliveries and cron will not find this model, as they {instead}"
        cure = f'put model = "{os.path.abspath(self.path)}" at the top of {config.config_path()}'
        self._note("model_not_found_by_deliveries", f"{cause}; {cure}")

    def _check_account(
        self, wanted: AccountConfig, folders: Sequence[KnownFolder], ledger: Ledger
    ) -> None:
        now, runs = time.time(), ledger.records(RUNS)
        since = now - RECENT_DAYS * DAY
        for folder in folders:
            if not (folder.folder.is_ignored or folder.is_unchanged()):
                list(folder.list())  # which counts its mails
        # Its folders may also be learned one by one, with --ham and --spam.
        run_keys = [wanted.key, ""] if any(folder.last.id for folder in folders) else [wanted.key]
        moves = [move for move in read_moves(ledger) if move.account == account_id(wanted.key)]
        progress = read_progress(ledger, wanted.key)
        found = AccountStatus(
            wanted.name,
            [folder.summary() for folder in folders],
            max((runs[key]["ran"] for key in run_keys if key in runs), default=None),
            progress.last_judged or progress.started or None,
            Counter(move.target for move in moves if move.state == "moved" and move.time >= since),
            sum(1 for move in moves if move.is_pending and move.time < now - DAY),
            {} if config.is_url(wanted.key) else _delivered(folders, since),
        )
        self.accounts.append(found)
        for folder in folders:
            if folder.fault and not folder.fault.is_passing:
                self._note("unreadable_folder", str(folder.fault))
        if not any(folder.role is Role.JUNK for folder in folders):
            self._note("no_junk_folder", no_junk_folder(wanted))
        if found.not_moved:
            cause = f"`sort` has been unable to move {found.not_moved} of {wanted.name}'s mails"
            cure = f"run `spamnb sort {shlex.quote(wanted.name)}` to see why"
            self._note("moves_failing", f"{cause}; {cure}")
        if (days := _days_stale(found.last_run)) and not _days_stale(self.last_run):
            cause = f"there has been no training on {wanted.name} for {days} days"
            self._note("no_training", f"{cause}; check its cron line")


def _delivered(folders: Sequence[KnownFolder], since: float) -> dict[str, int]:
    by_mail = {}  # on Gmail a mail lies in several folders
    for folder in folders:
        for recent in recent_mail(folder, since) if folder.label else ():
            mail = recent.fetched.mail
            if verdict := header_verdict([*mail.notes.items()]):
                by_mail[mail.identity()] = verdict
    return Counter(sorted(by_mail.values()))


def _days_stale(last: int | None) -> int:
    """0 unless it was too long ago."""
    age = time.time() - last if last else 0
    return int(age // DAY) if age > _STALE_AFTER else 0
