"""`spamnb review` and `spamnb why`."""

import time
from collections.abc import Callable
from typing import Any

import click

from spamnb.cli import common
from spamnb.cli.accounts import meant_accounts
from spamnb.cli.classify import explanation_options, words_to_list
from spamnb.config import model_path, read_config
from spamnb.errors import SpamnbError
from spamnb.report.jsonline import to_json
from spamnb.report.review import review_facts, review_text, why_report
from spamnb.senders.describe import describe
from spamnb.senders.sender import sender_of
from spamnb.sorting import accounts as known
from spamnb.sorting.recent import judged_unlearned
from spamnb.sorting.review import review
from spamnb.sorting.status import RECENT_DAYS
from spamnb.sorting.why import events, find_mail
from spamnb.units import DAY

accounts_argument = click.argument("accounts", metavar="[ACCOUNT]...", nargs=-1, type=common.PATH)


def days_option(default: int) -> Callable[[common.Command], common.Command]:
    text = f"Look at the mail of the last N days ({default})."
    days = click.IntRange(min=1)
    return click.option("--days", type=days, default=default, metavar="N", help=text)


@click.command("review", epilog=common.examples("spamnb review", "spamnb review --all --days 30"))
@accounts_argument
@days_option(RECENT_DAYS)
@click.option("--all", "lists_all", is_flag=True, help="List every mail that was moved, too.")
@common.format_option
@common.login_options
@common.model_option
def review_command(
    accounts: tuple[str, ...],
    days: int,
    lists_all: bool,
    format_: str,
    model: str | None,
    **login: Any,
) -> None:
    """List the mail that is worth a look.

    That is the least sure in junk, and the most suspect in the inbox. It prints nothing when
    there is none, so a weekly cron line mails you only when there is.
    """
    draft = known.read_model(model_path(model))
    configs = meant_accounts(accounts, draft.ledger, **login)
    with known.folders_of(configs, draft.ledger) as folders:
        found = review(draft, folders, time.time() - min(days, 100_000) * DAY, lists_all)
        if (found.junk or found.inbox) and format_ == "json":
            print(to_json(review_facts(found)))
        elif found.junk or found.inbox:
            print(review_text(found, len(configs) > 1))


@click.command("why", epilog=common.examples("spamnb why shop.example", "spamnb why order work"))
@click.argument("text")
@accounts_argument
@days_option(30)
@explanation_options
@common.login_options
@common.model_option
def why_command(
    text: str,
    accounts: tuple[str, ...],
    days: int,
    format_: str,
    top: int | None,
    list_all: bool,
    model: str | None,
    **login: Any,
) -> None:
    """Find a mail, and say what was done with it and why.

    TEXT is part of its sender, subject or Message-ID, in any folder. Of several matches it lists
    all and explains the newest, by today's model less that mail. Exits with 1 if there is none.
    """
    top, draft = words_to_list(top, list_all), known.read_model(model_path(model))
    configs = meant_accounts(accounts, draft.ledger, **login)
    with known.folders_of(configs, draft.ledger) as folders:
        matches = find_mail(draft, folders, text, time.time() - min(days, 100_000) * DAY)
        told = [(match, [*events(draft, match)]) for match in matches]
        if matches:
            ((_, decision, mail),) = judged_unlearned(draft, matches[:1])
            sender = describe(
                sender_of(matches[0].fetched.mail, mail), draft.senders(), read_config()
            )
            extractor = draft.settings.extractor()
            print(why_report(told, sender, decision, mail, extractor, format_, top))
    if not matches:
        raise SpamnbError(f"found no mail with {text!r} in the last {days} days; try more --days")
