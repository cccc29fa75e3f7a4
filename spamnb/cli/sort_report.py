"""What `sort` says as it works. Cron hears only of what needs the user."""

from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager

from spamnb.cli import common
from spamnb.cli.train import by_class, what_is_learned
from spamnb.learning.folders import KnownFolder
from spamnb.learning.notices import no_junk_folder
from spamnb.learning.run import Run
from spamnb.learning.summary import Summary
from spamnb.mailboxes.message import Message
from spamnb.mailboxes.state import is_notice_due
from spamnb.report.cells import cell, printable
from spamnb.report.folders import folder_table
from spamnb.sorting.moves import Move
from spamnb.sorting.problems import problems_to_tell


class SortReport:
    def __init__(self, is_dry_run: bool, is_undo: bool = False, is_watching: bool = False) -> None:
        self._is_dry_run, self._is_undo, self._is_watching = is_dry_run, is_undo, is_watching
        self.is_attended = not is_watching and (is_dry_run or is_undo or common.on_terminal())
        self._moves_by_target: Counter[str] = Counter()

    def say(self, line: str) -> None:
        if self.is_attended:
            print(printable(line), flush=True)

    def warn(self, message: str) -> None:
        common.warn(message)

    def reading(self) -> AbstractContextManager[Callable[[int], None]]:
        self._moves_by_target.clear()
        return common.progress_bar("Reading mail")

    def learned(self, run: Run) -> None:
        summary, config = run.update.summary, run.folders[0].account.config
        if self._is_dry_run:
            print(*folder_table(summary.folders), "", sep="\n")
        self.say(self._what_is_learned(summary))
        if summary.moved:
            self.say(f"  {summary.moved} changed class, as you moved them")
        if not summary.is_complete:
            self.say("Older mail waits until tomorrow, as today's downloads are used up.")
        for notice in summary.notices:
            if notice == no_junk_folder(config):
                self.say("Would make a junk folder." if self._is_dry_run else notice)
            elif self.is_attended or is_notice_due(config.key, notice):
                self.warn(notice)

    def _what_is_learned(self, summary: Summary) -> str:
        return what_is_learned(summary, self._is_dry_run)

    def moved(self, run: Run, move: Move, folder: KnownFolder, message: Message) -> None:
        self._moves_by_target[move.way[1]] += 1
        if self.is_attended or self._is_watching:
            print(*_move_lines(run, move, folder, message), sep="\n", flush=True)

    def finished(self, run: Run) -> None:
        moves = ", ".join(f"{count} to {name}" for name, count in self._moves_by_target.items())
        self.say(f"{'Would move' if self._is_dry_run else 'Moved'} {moves or 'nothing'}.")
        lasting = [fault for fault in run.faults() if not fault.is_passing]
        for fault in [] if self._is_watching else lasting[1:]:  # the first one ends the run
            self.warn(str(fault))
        update = run.update
        if update.summary.is_complete and not (self._is_undo or run.faults()):
            has_learned = update.summary.has_changed_mails()
            path = update.options.path
            for problem in problems_to_tell(path, update.draft, self.is_attended, has_learned):
                self.warn(problem)


class SetupReport(SortReport):
    """`setup` has learned for real, and shows only the moves as a dry run."""

    def _what_is_learned(self, summary: Summary) -> str:
        return f"The model holds {by_class(summary.classes) or 'no mail yet'}."


def _move_lines(run: Run, move: Move, folder: KnownFolder, message: Message) -> list[str]:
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
