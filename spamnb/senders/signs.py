"""Find the signs that tell a stranger's wanted mail from spam. scoring/signs.py weighs them.

A shop writes from its own domain and calls itself by that name. A throwaway domain passes the
server's checks and links to itself too, but its mail goes by the name of someone else.
"""

from collections.abc import Sequence
from contextlib import suppress

from spamnb.mail.addresses import NamedAddress, addresses
from spamnb.mail.canonical import Canonical
from spamnb.mail.decoding import header_text
from spamnb.mail.mime import Mail
from spamnb.scoring.signs import FREE_REPLY_TO, LINK, NAME, NO_FROM, NO_TO, TEXT
from spamnb.senders.domains import is_free_mail, registered_domain

_SHORTEST_NAME = 3
_SHORTEST_PART_OF_DOMAIN = 5
_SEARCHED_CHARACTERS = 20_000
_NO_LETTER_OR_DIGIT = bytes(code for code in range(128) if not chr(code).isalnum())


def good_signs(name: str, domain: str, mail: Mail | None) -> int:
    """`name` is the sender's display name. `mail` is None where only the header has been read."""
    if "." not in domain or is_free_mail(domain):
        return 0
    own_name = _name_of(domain)
    signs = NAME.bit if _is_same_name(name, own_name) else 0
    if mail:
        text = f"{mail.subject}\n{mail.text[:_SEARCHED_CHARACTERS]}".lower()
        if _letters(text).count(own_name) > _addresses_at(domain, text):
            signs |= TEXT.bit
        if _links_to(domain, text) or _links_to(domain, " ".join(mail.links).lower()):
            signs |= LINK.bit
    return signs


def bad_signs(parsed: Canonical, authors: Sequence[NamedAddress], reply_to: bytes) -> int:
    notes = parsed.notes
    if not notes.keys() & {"from", "to"}:
        return 0  # a bare text, which was never sent
    signs = 0
    if len(authors) != 1 or "." not in authors[0].address.rpartition("@")[2]:
        signs |= NO_FROM.bit
    if b"@" not in notes.get("to", b"") and b"@" not in notes.get("cc", b""):
        signs |= NO_TO.bit
    others = set(addresses(reply_to)) - {author.address for author in authors} if reply_to else ()
    if any(is_free_mail(registered_domain(other.rpartition("@")[2])) for other in others):
        signs |= FREE_REPLY_TO.bit
    return signs


def _name_of(domain: str) -> bytes:
    """ "homeshop" for home-shop.example. A very short name counts only with its ending."""
    label = domain.partition(".")[0]
    if label.startswith("xn--"):
        with suppress(UnicodeError):
            label = label[4:].encode().decode("punycode")
    name = _letters(label)
    return name if len(name) >= _SHORTEST_NAME else _letters(domain)


def _is_same_name(display_name: str, own_name: bytes) -> bool:
    """Either holds the other, as with "Home Shop Offers" and with homeshop-news.example."""
    decoded = header_text(display_name.encode()) if "=?" in display_name else display_name
    shown = _letters(decoded.partition("@")[0].lower())  # an address in it names nobody
    return own_name in shown or (len(shown) >= _SHORTEST_PART_OF_DOMAIN and shown in own_name)


def _addresses_at(domain: str, text: str) -> int:
    """To give one's address, as in a signature, is not to call oneself by that name."""
    return text.count(f"@{domain}")


def _links_to(domain: str, text: str) -> bool:
    """A gateway's wrapper holds the real link, with its slashes written as %2F."""
    return any(before + domain in text for before in ("//", ".", "%2f"))


def _letters(text: str) -> bytes:
    return text.encode(errors="replace").translate(None, _NO_LETTER_OR_DIGIT)
