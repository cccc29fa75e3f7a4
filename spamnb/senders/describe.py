"""A sender's reputation in words: what it is, what caused it, and what would change it."""

import shlex
from typing import NamedTuple

from spamnb.config import Config
from spamnb.senders.authentication import Check
from spamnb.senders.book import Senders
from spamnb.senders.lists import Listing, listing_of
from spamnb.senders.reputation import Cause, Reputation
from spamnb.senders.sender import Sender


class Description(NamedTuple):
    address: str
    kind: str
    """One of allowed, blocked, junked, known and stranger."""
    cause: str
    since: float
    """When the user did that. 0 if it is not known."""
    check: str
    """What the server's checks showed of this mail: proven, unproven, forged or unchecked."""
    change: str
    """What would change the reputation."""


def describe(sender: Sender, senders: Senders, config: Config) -> Description:
    address, check = ", ".join(sender.addresses), senders.effective_check(sender)
    # A forged mail has no reputation of its own, so that of the sender whom it claims is told.
    reputation = senders.reputation(sender, Check.PROVEN if check is Check.FORGED else check)
    listing, since = listing_of(sender, config), 0.0
    if listing is not Listing.NONE:
        name = "allow" if listing is Listing.ALLOWED else "block"
        kind, cause = listing.name.lower(), f"the sender is on your {name} list"
        change = f"`spamnb {name} --remove ENTRY` takes an entry off that list"
    elif reputation.is_junked:
        kind, cause, since = "junked", reputation.cause.value, reputation.since
        change = "rescue or answer one of their mails, or write to them, and that ends"
    elif reputation.is_known:
        kind, cause, since = "known", reputation.cause.value, reputation.since
        change = _how_to_stop(sender, reputation)
    else:
        kind, cause = "stranger", _why_stranger(sender, senders)
        change = _how_to_stop(sender, reputation)
        if sender.address and not senders.past(sender).is_own:
            change = f"rescue or answer a mail to make them known; {change}"
    return Description(address, kind, cause, since, check.name.lower(), change)


def _why_stranger(sender: Sender, senders: Senders) -> str:
    if not sender.address:
        return "the mail does not name one sender"
    if senders.past(sender).is_own:
        return "the mail claims your own address, and is not proven"
    return "nothing that you have done vouches for the sender"


def _how_to_stop(sender: Sender, reputation: Reputation) -> str:
    if not sender.address:
        return "nothing would change that"
    if reputation.cause is Cause.OWN or not reputation.junkings_needed:
        return f"to stop their mail, run `spamnb block {shlex.quote(sender.address)}`"
    mails = "mail" if reputation.junkings_needed == 1 else "two mails"
    return f"to stop their mail, junk their latest {mails}"
