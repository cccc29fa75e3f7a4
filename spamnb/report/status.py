"""What `status` prints."""

import time
from collections.abc import Mapping
from typing import Any

from spamnb.report.cells import printable
from spamnb.report.folders import folder_table
from spamnb.scoring.fitted import Fit
from spamnb.sorting.record import RECORD_DAYS, Record
from spamnb.sorting.status import RECENT_DAYS, AccountStatus, Status
from spamnb.units import DAY


def status_facts(status: Status) -> dict[str, Any]:
    return {
        "ok": not status.problems,
        "problems": [problem._asdict() for problem in status.problems],
        "model": status.path,
        "classes": status.classes,
        "last_learned": iso_time(status.last_learned),
        "last_run": iso_time(status.last_run),
        "spam_caught": status.fit.spam_caught,
        "ham_lost": status.fit.ham_lost,
        "new_sender_lost": status.fit.new_sender_lost,
        "own_threshold": status.threshold,
        "record": {
            "days": RECORD_DAYS,
            "moved": status.record.moved,
            "rescued": status.record.rescued,
            "missed": status.record.missed,
        },
        "accounts": [
            account._asdict()
            | {
                "folders": [folder._asdict() for folder in account.folders],
                "last_run": iso_time(account.last_run),
                "last_judged": iso_time(account.last_judged),
            }
            for account in status.accounts
        ],
        "left_out": status.left_out,
    }


def iso_time(seconds: float | None) -> str | None:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds)) if seconds else None


def status_text(status: Status) -> str:
    lines = [_line("model", status.path)]
    if status.classes:
        lines += [
            _line("learned", f"{_listed(status.classes)}, the newest {_ago(status.last_learned)}"),
            *_expected(status.fit),
            *_record_lines(status.record),
        ]
        if status.threshold is not None:
            own = f"the config file sets {status.threshold}, so your figures will differ"
            lines.append(_line("threshold", own))
    for account in status.accounts:
        lines += ["", *_account_lines(account)]
    needs = [printable(f"Needs you: {problem.text}.") for problem in status.problems]
    return "\n".join([*lines, "", *(needs or ["Nothing needs you."])])


def _record_lines(record: Record) -> list[str]:
    moves = (
        f"{record.moved} moved to junk, {record.rescued} rescued by you, "
        f"{record.missed} missed and junked by you"
    )
    lines = [_line(f"{RECORD_DAYS} days", moves)]
    if record.catch is not None:
        lines.append(_line("", f"so it has caught {record.catch:.0%} of the spam"))
    return lines


def _account_lines(account: AccountStatus) -> list[str]:
    lately = f"in the last {RECENT_DAYS} days"
    lines = [_line("account", account.name), _line("trained", _ago(account.last_run))]
    if account.last_judged:
        moved = ", ".join(f"{mails} to {folder}" for folder, mails in account.moved.items())
        lines.append(_line("sorted", f"the last new mail {_ago(account.last_judged)}"))
        lines.append(_line("moved", f"{moved or 'nothing'} {lately}"))
    elif account.has_been_sorted:
        lines.append(_line("sorted", "`sort` has run, but has too little mail to judge by yet"))
    if account.delivered:
        lines.append(_line("delivered", f"{_listed(account.delivered)} {lately}"))
    if not (account.has_been_sorted or account.delivered):
        lines.append(_line("filtered", f"no sign of `sort` or of `filter` {lately}"))
        lines.append(_line("", "if you use `sort`, check that its line is in your crontab"))
    return [*lines, "", *folder_table(account.folders)]


def _expected(fit: Fit) -> list[str]:
    if fit.spam_caught is None:
        return [_line("expect", "no estimate of the catch and the loss yet")]
    loss = "it has seen too few new senders to tell how many of their first mails it will lose"
    if fit.new_sender_lost:
        loss = f"to lose about 1 in {round(1 / fit.new_sender_lost):,} first mails from new senders"
    catch = f"to catch about {fit.spam_caught:.0%} of spam like that which you have had"
    return [_line("expect", catch), _line("", loss)]


def _line(name: str, value: str) -> str:
    return printable(f"{name:10} {value}")


def _listed(mails: Mapping[str, int]) -> str:
    return ", ".join(f"{number} {name}" for name, number in mails.items())


def _ago(seconds: int | None) -> str:
    if not seconds:
        return "never"
    days = int((time.time() - seconds) // DAY)
    if days < 1:
        return "within the last day"
    return "a day ago" if days == 1 else f"{days} days ago"
