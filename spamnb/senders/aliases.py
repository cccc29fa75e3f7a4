"""Services that forward mail to the user under a From address of their own."""

from typing import NamedTuple

from spamnb.mail.canonical import Canonical
from spamnb.senders.domains import is_within


class AliasService(NamedTuple):
    domains: str
    """Those that it writes from, apart by blanks."""
    from_fields: tuple[str, ...]
    """The fields that hold the original sender, the fullest first."""
    reply_to_field: str = ""


# The fields are those that each service's own code writes. DuckDuckGo's are from its mail.
SERVICES = {
    "SimpleLogin and Proton Pass": AliasService(
        "simplelogin.co simplelogin.com simplelogin.fr slmail.me slmails.com aleeas.com "
        "silomails.com 8alias.com 8shield.net dralias.com passmail.net passmail.com "
        "passinbox.com passfwd.com",
        ("x-simplelogin-original-from", "x-simplelogin-envelope-from"),
    ),
    "addy.io": AliasService(
        "addy.io addymail.com anonaddy.com anonaddy.me",
        ("x-anonaddy-original-from-header", "x-anonaddy-original-sender"),
        "x-anonaddy-original-reply-to-header",
    ),
    "Firefox Relay": AliasService("mozmail.com relay.firefox.com", ("resent-from",)),
    "DuckDuckGo": AliasService("duck.com", ("duck-original-from",), "duck-original-reply-to"),
}
_FROM_FIELDS = {field for service in SERVICES.values() for field in service.from_fields}


def original_fields(parsed: Canonical, host: str) -> tuple[bytes, bytes] | None:
    """The From and Reply-To that a mail had, if `host` is an alias service's that names them.

    Anyone can write these fields, so ask only of a mail that is proven to come from `host`.
    """
    if _FROM_FIELDS.isdisjoint(parsed.notes):
        return None
    for service in SERVICES.values():
        values = [parsed.notes[name] for name in service.from_fields if name in parsed.notes]
        if values and any(is_within(host, domain) for domain in service.domains.split()):
            return values[0], parsed.notes.get(service.reply_to_field, b"")
    return None
