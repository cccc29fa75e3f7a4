"""The addresses in a header field, as a mail program shows them.

The standard library refuses many fields that mail programs accept, and which ones depends on the
build of Python. Here nothing in a display name can hide the address behind it.
"""

import re
import unicodedata
from typing import NamedTuple

# A quote or bracket that is never closed matches nothing here, and so counts as plain text.
_TOKEN = re.compile(r'\\.|"(?>[^"\\]|\\.)*+"|=\?[^?\s]++\?\w\?[^?]*+\?=|\([^()]*+\)|<[^<>]*+>|,')
_MOST_ADDRESSES = 1000


class NamedAddress(NamedTuple):
    name: str
    """Still encoded, and with its quotes."""
    address: str


def named_addresses(field: bytes) -> list[NamedAddress]:
    text = field.decode("utf-8", "replace")
    found: list[NamedAddress] = []
    start = 0
    for comma in [token for token in _TOKEN.finditer(text + ",") if token[0] == ","]:
        in_part = _in_one_mailbox(text[start : comma.start()])
        if in_part or comma.start() - start > 200:  # else it may be the "Doe" of "Doe, Ann <...>"
            start = comma.end()
        found += in_part
    return found[:_MOST_ADDRESSES]


def _in_one_mailbox(text: str) -> list[NamedAddress]:
    """What stands in angle brackets, or failing that outside quotes and comments."""
    bracketed = [token for token in _TOKEN.finditer(text) if token[0][0] == "<" and "@" in token[0]]
    if bracketed:
        name, written = text[: bracketed[0].start()], [token[0][1:-1] for token in bracketed]
    else:
        name = " ".join(token for token in _TOKEN.findall(text) if token[0] == "(")
        written = re.findall(r'[^\s<>;:"]++', _TOKEN.sub(" ", text))
    return [NamedAddress(name.strip(), address) for address in map(normalised, written) if address]


def addresses(field: bytes) -> list[str]:
    return [address for _, address in named_addresses(field)]


def normalised(written: str) -> str:
    """One spelling for each address. Empty for what is none."""
    local, _, host = "".join(written.split()).rpartition("@")
    local, host = local.rpartition(":")[2].strip('"').lower(), normalised_host(host)
    return f"{local}@{host}" if local and host else ""


def normalised_host(host: str) -> str:
    """In small letters, without a trailing dot, and with international labels in Punycode."""
    host = host[:255].lower().rstrip(".")
    if host.isascii():
        return host
    labels = unicodedata.normalize("NFKC", host).split(".")
    return ".".join(x if x.isascii() else "xn--" + x.encode("punycode").decode() for x in labels)


def without_tag(address: str) -> str:
    """bob+news@example.com is bob@example.com."""
    local, at, host = address.rpartition("@")
    return (local.partition("+")[0] or local) + at + host
