"""`spamnb status`."""

from typing import Any

import click

from spamnb.cli import common
from spamnb.config import model_path
from spamnb.report.jsonline import to_json
from spamnb.report.status import status_facts, status_text
from spamnb.sorting.status import check_status


@click.command("status", epilog=common.examples("spamnb status", "spamnb status ~/Maildir"))
@click.argument("accounts", metavar="[ACCOUNT]...", nargs=-1, type=common.PATH)
@common.format_option
@common.login_options
@common.model_option
def status_command(accounts: tuple[str, ...], format_: str, model: str | None, **login: Any) -> int:
    """Say whether the filter is working.

    Shows each folder's role, the record of the last 30 days, and the catch and loss to expect.
    Exits with 1 when something needs you. The default is every ACCOUNT of the config file, or
    else those that were trained on.
    """
    found = check_status(model_path(model), accounts, is_model_named=model is not None, **login)
    print(to_json(status_facts(found)) if format_ == "json" else status_text(found))
    return 1 if found.problems else 0
