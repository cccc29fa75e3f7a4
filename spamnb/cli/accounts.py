"""The accounts that `review`, `why` and `sort --undo` work on."""

from collections.abc import Sequence
from typing import Any

from spamnb.cli.common import warn
from spamnb.config import AccountConfig
from spamnb.errors import SpamnbError
from spamnb.sorting.accounts import accounts_to_look_at, why_left_out
from spamnb.store.ledger import Ledger


def meant_accounts(names: Sequence[str], ledger: Ledger, **login: Any) -> list[AccountConfig]:
    """Says which ones it has to leave out."""
    configs, left_out = accounts_to_look_at(names, ledger, **login)
    if not (configs or left_out):
        raise SpamnbError("there is no account to look at; name one, such as ~/Maildir")
    if not configs:
        raise SpamnbError("; ".join(map(why_left_out, left_out)))
    for url in left_out:
        warn(why_left_out(url))
    return configs
