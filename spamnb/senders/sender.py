"""What one mail shows of who sent it."""

import re
from typing import NamedTuple

from xxhash import xxh3_64_hexdigest

from spamnb.history.record import Identified
from spamnb.mail.addresses import NamedAddress, addresses, named_addresses, without_tag
from spamnb.mail.canonical import Canonical
from spamnb.mail.mime import Mail
from spamnb.mail.parts import Part, find_parts
from spamnb.scoring.signs import Shown
from spamnb.senders.aliases import original_fields
from spamnb.senders.authentication import FAILED, Check, check_of
from spamnb.senders.domains import registered_domain
from spamnb.senders.signs import bad_signs, good_signs

_LONGEST_BOUNCE, _MOST_BOUNCE_PARTS = 100_000, 20
_MOST_ANSWERED = 20
_ENVELOPE_FIELDS = ("delivered-to", "x-original-to", "envelope-to")
# RFC 3834's field is the standard. Older programs mark their automatic replies with these.
_AUTOMATIC_FIELDS = ("x-autoreply", "x-autorespond")


class Sender(NamedTuple):
    addresses: tuple[str, ...] = ()
    """Those in From. Nearly always there is one."""
    domain: str = ""
    """The registered domain of that one."""
    check: Check = Check.UNCHECKED
    signs: int = 0
    is_recipient: bool = False
    """Whether the mail was delivered to the address that it claims to be from."""
    answers: tuple[str, ...] = ()
    """The hashed Message-IDs of the mails that it answers or bounces."""
    is_in_conversation: bool = False
    """Whether it is a reply, or came by a list that people write to."""

    @property
    def address(self) -> str:
        """The one that has a reputation. Empty if From has none, or several."""
        return without_tag(self.addresses[0]) if len(self.addresses) == 1 else ""

    def shown(self) -> Shown:
        return Shown(self.signs, hashed(self.domain), self.check in FAILED)

    def identified(self) -> Identified:
        """What the mail's history is to keep of it."""
        address, domain = hashed(self.address), hashed(self.domain)
        return Identified(address, domain, self.check, self.signs, self.is_in_conversation)


def sender_of(parsed: Canonical, mail: Mail | None) -> Sender:
    """`mail` is None where only the header has been read."""
    notes = parsed.notes
    authors = _authors([value for name, value in parsed.fields if name == "from"])
    reply_to = notes.get("reply-to", b"")
    check = check_of(parsed, _host(authors))
    if check is Check.PROVEN and (original := original_fields(parsed, _host(authors))):
        authors, reply_to = _authors([original[0]]) or authors, original[1]

    domain = registered_domain(_host(authors))
    is_recipient = len(authors) == 1 and _was_delivered_to(authors[0].address, parsed)
    signs = bad_signs(parsed, authors, reply_to)
    if domain and not is_recipient:
        signs |= good_signs(authors[0].name, domain, mail)
    return Sender(
        tuple(author.address for author in authors),
        domain,
        check,
        signs,
        is_recipient,
        _answered(parsed),
        is_in_conversation="in-reply-to" in notes or "list-post" in notes,
    )


def vouched_by(parsed: Canonical) -> list[str]:
    """For a mail that the user sent: its recipients and its Message-ID, hashed."""
    notes = parsed.notes
    is_automatic = not notes.get("auto-submitted", b"no").lower().startswith(b"no")
    if is_automatic or any(name in notes for name in _AUTOMATIC_FIELDS):
        return []
    recipients = [one for name in ("to", "cc", "bcc") for one in addresses(notes.get(name, b""))]
    return [hashed(without_tag(one)) for one in recipients] + _ids(notes.get("message-id", b""))


def hashed(text: str) -> str:
    """The model holds nothing else, so that no address can be read from it."""
    return xxh3_64_hexdigest(text.encode()) if text else ""


def _authors(fields: list[bytes]) -> list[NamedAddress]:
    """Each address once, though From may stand twice."""
    by_address = {one.address: one for field in fields for one in named_addresses(field)}
    return [*by_address.values()]


def _host(authors: list[NamedAddress]) -> str:
    return authors[0].address.rpartition("@")[2] if len(authors) == 1 else ""


def _was_delivered_to(address: str, parsed: Canonical) -> bool:
    values = [parsed.notes[name] for name in _ENVELOPE_FIELDS if name in parsed.notes]
    return any(
        address.encode() in value.lower() and address in addresses(value) for value in values
    )


def _ids(field: bytes) -> list[str]:
    return [*map(xxh3_64_hexdigest, re.findall(rb"<[^<>\s]++>", field)[-_MOST_ANSWERED:])]


def _answered(parsed: Canonical) -> tuple[str, ...]:
    named = parsed.notes.get("references", b"") + parsed.notes.get("in-reply-to", b"")
    if _is_bounce(parsed):
        named += b"".join(re.findall(rb"(?i)message-id:\s*+(\S++)", _decoded_body(parsed)))
    return tuple(_ids(named)) if named else ()


def _is_bounce(parsed: Canonical) -> bool:
    notes = parsed.notes
    author = notes.get("from", b"").lower()
    return (
        notes.get("return-path", b"").strip() == b"<>"
        or notes.get("content-type", b"").lower().startswith(b"multipart/report")
        or b"mailer-daemon" in author
        or b"postmaster@" in author
    )


def _decoded_body(parsed: Canonical) -> bytes:
    """A bounce quotes the header of the mail that it returns, in a part that may be encoded."""
    body = parsed.body[:_LONGEST_BOUNCE]
    parts = find_parts(Part([*parsed.fields], 0), body, _MOST_BOUNCE_PARTS)
    encoded = [part.decoded(body, _LONGEST_BOUNCE) for part in parts if part.is_encoded]
    return b"\n".join([body, *encoded])
