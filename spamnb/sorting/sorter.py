"""The steps of `sort`, on one account at a time."""

import os
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Protocol

from spamnb.errors import SpamnbError
from spamnb.learning.folders import KnownFolder, account_id, folder_records
from spamnb.learning.reader import Hooks
from spamnb.learning.run import Run, read_folders
from spamnb.learning.update import ModelOptions, ModelUpdate
from spamnb.mailboxes.message import Message
from spamnb.mailboxes.named import NamedFolder, named_folders
from spamnb.mailboxes.protocol import Account
from spamnb.mailboxes.state import account_lock
from spamnb.sorting.mover import Mover
from spamnb.sorting.moves import Move, read_moves
from spamnb.sorting.new_mail import record_selection, select_new_mail
from spamnb.sorting.plan import moves_to_undo, plan_moves, plan_undoing
from spamnb.sorting.targets import folders_to_sort
from spamnb.store.file import ModelFile


class Listener(Protocol):
    """Whoever tells the user what is going on."""

    def warn(self, message: str) -> None: ...

    def reading(self) -> AbstractContextManager[Callable[[int], None]]:
        """Gives a function that counts the mails read."""

    def learned(self, run: Run) -> None: ...

    def moved(self, run: Run, move: Move, folder: KnownFolder, message: Message) -> None:
        """The message now lies in `folder`."""

    def finished(self, run: Run) -> None: ...


class Sorter:
    """`sort` and `undo` return False if another process is sorting the account."""

    def __init__(self, model: str, listener: Listener, jobs: int | None, is_dry_run: bool) -> None:
        self._model, self._listener = model, listener
        self._jobs, self._is_dry_run = jobs, is_dry_run
        self._number = 0

    def begin_new_run(self) -> None:
        """Else all accounts share one number, so that `--undo` takes back their moves together."""
        self._number = 0

    def sort(self, account: Account) -> bool:
        with self._working_on(account, wait=False) as is_ours:
            if is_ours:
                self._sort(account)
            return is_ours

    def undo(self, account: Account, numbers: Collection[int]) -> bool:
        with self._working_on(account, wait=True) as is_ours:
            run = self._read(account)
            moves = moves_to_undo(run, numbers)
            run.include({move.key for move in moves})
            with run.locked():
                run.teach_old_mail()
                run.judge_new_mail()
                plan_undoing(run, moves)
                run.teach_new_mail_and_save()
            self._move(run)
            return is_ours

    def learn(self, account: Account) -> None:
        """As the first half of `sort`. It changes nothing in the account."""
        update = ModelUpdate(ModelOptions(self._model))
        self._read_folders(update, named_folders(account)).learn_what_was_read()

    def has_worked(self, account: Account) -> bool:
        """If not, what sounds like a busy server may well be a wrong login."""
        ours, ledger = account_id(account.config.key), ModelUpdate(ModelOptions(self._model)).ledger
        return any(f.account == ours and f.was_complete for f in folder_records(ledger).values())

    def _sort(self, account: Account) -> None:
        run = self._read(account)
        selection = select_new_mail(run)
        run.judge_too([(mail.folder, mail.message.fingerprint) for mail in selection.to_judge])
        with run.locked():
            run.teach_old_mail()
            run.judge_new_mail()
            plan_moves(run, selection.to_judge, self._run_number(run))
            record_selection(run, selection)
            run.teach_new_mail_and_save()
        self._listener.learned(run)
        self._move(run)

    def _read(self, account: Account) -> Run:
        update = ModelUpdate(ModelOptions(self._model))
        return self._read_folders(update, folders_to_sort(account, update.ledger))

    def _read_folders(self, update: ModelUpdate, folders: list[NamedFolder]) -> Run:
        with self._listener.reading() as progress:
            hooks = Hooks(self._listener.warn, progress, self._jobs, keeps_to_budget=True)
            return read_folders(update, folders, hooks)

    def _run_number(self, run: Run) -> int:
        if not self._number:
            self._number = 1 + max((move.run for move in read_moves(run.update.ledger)), default=0)
        return self._number

    def _move(self, run: Run) -> None:
        """A folder's fault is raised last, once all that could be sorted has been."""
        Mover(run.update, run.folders).carry_out(lambda *made: self._listener.moved(run, *made))
        self._listener.finished(run)
        if faults := sorted(run.faults(), key=lambda fault: fault.is_passing):
            raise faults[0]

    @contextmanager
    def _working_on(self, account: Account, wait: bool) -> Iterator[bool]:
        account.is_dry_run = self._is_dry_run
        lock = nullcontext(True) if self._is_dry_run else account_lock(account.config.key, wait)
        try:
            with lock as is_ours:
                yield is_ours
        except SpamnbError as error:
            error.is_passing = error.is_passing and self.has_worked(account)
            raise


@contextmanager
def scratch_copy(model: str) -> Iterator[str]:
    """A dry run learns into a copy of the model, so that it can judge as the real run would."""
    with tempfile.TemporaryDirectory(prefix="spamnb-") as folder:
        copy = os.path.join(folder, "model.joblib")
        if os.path.exists(model):
            ModelFile(model)  # so that an error names the user's file
            shutil.copyfile(model, copy)
        yield copy
