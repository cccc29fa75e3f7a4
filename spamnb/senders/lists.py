"""Match a sender against the config file's `allow` and `block`."""

from enum import Enum, auto

from spamnb.config import Config
from spamnb.mail.addresses import without_tag
from spamnb.senders.sender import Sender


class Listing(Enum):
    NONE = auto()
    ALLOWED = auto()
    BLOCKED = auto()


def listing_of(sender: Sender, config: Config) -> Listing:
    """Where From has several addresses, `block` matches any, and `allow` must match all."""
    if not (config.allow or config.block):
        return Listing.NONE
    listings = {_listing_of_address(address, config) for address in sender.addresses}
    if Listing.BLOCKED in listings:
        return Listing.BLOCKED
    return Listing.ALLOWED if listings == {Listing.ALLOWED} else Listing.NONE


def _listing_of_address(address: str, config: Config) -> Listing:
    """The longest entry that covers it decides."""
    labels = address.rpartition("@")[2].split(".")
    domains = ["@" + ".".join(labels[at:]) for at in range(len(labels))]
    for entry in (address, without_tag(address), *domains):
        if entry in config.allow:
            return Listing.ALLOWED
        if entry in config.block:
            return Listing.BLOCKED
    return Listing.NONE
