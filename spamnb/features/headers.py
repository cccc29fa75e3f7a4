"""The terms that are not words: who sent a mail, by what route, and with which program.

Each field is capped, which bounds both the model's growth and what a sender can pad.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby

from spamnb.features.content import MailText, printable

_MOST_HEADERS = 200
_HOST = re.compile(r"(?<![\w.-])[a-z0-9][\w-]{0,62}+(?>\.[\w-]{1,63}+){1,9}+", re.A)
_ADDRESS_PIECE = re.compile(r"[\w.+-]{1,60}")
_NUMBER = re.compile(r"\d+")
_ADDRESS_HEADERS = {"from", "to", "reply-to", "sender"}
_PATTERN_HEADERS = {"date", "message-id", "from", "to"}
_PROGRAM_HEADERS = {
    "x-mailer",
    "user-agent",
    "x-priority",
    "mime-version",
    "content-transfer-encoding",
    "precedence",
    "list-id",
}
_CHARACTER_KINDS = bytes.maketrans(
    bytes([*range(97, 123), *range(65, 91), *range(48, 58), *range(128, 256)]),
    b"a" * 26 + b"A" * 26 + b"9" * 10 + b"x" * 128,
)
_REMEMBERED = 2000
"""Senders and their programs repeat from mail to mail."""


def _hosts(text: bytes) -> Iterator[str]:
    """Each name with its domains, and each address as its networks."""
    for host in _HOST.findall(text.decode("latin-1").lower())[:10]:
        labels = host.split(".")
        if not labels[-1].isdigit():
            yield from (host[-80:], ".".join(labels[-2:]), labels[-1])
        elif len(labels) == 4:
            yield from (labels[0], ".".join(labels[:2]), ".".join(labels[:3]))


def origin(content: MailText) -> Iterator[str]:
    """The first two hops. Later ones are the same for most of a user's mail."""
    for value in [value for name, value in content.mail.fields if name == "received"][-2:]:
        yield from _hosts(value[:500])


def addresses(content: MailText) -> list[str]:
    terms: list[str] = []
    for name, value in content.mail.fields[:_MOST_HEADERS]:
        if name in _ADDRESS_HEADERS:
            terms += _address_terms(name, content.mail.decode(value[:400]))
        elif name == "message-id":
            terms += [f"{name} {host}" for host in _hosts(value[:300].partition(b"@")[2])]
    return terms


@lru_cache(_REMEMBERED)
def _address_terms(name: str, value: str) -> list[str]:
    return [f"{name} {piece}" for piece in _ADDRESS_PIECE.findall(value.lower())[:12]]


def program(content: MailText) -> list[str]:
    fields = content.mail.fields[:_MOST_HEADERS]
    return [_masked(name, value[:100]) for name, value in fields if name in _PROGRAM_HEADERS]


@lru_cache(_REMEMBERED)
def _masked(name: str, value: bytes) -> str:
    text = " ".join(_NUMBER.sub("9", value.decode("latin-1").lower()).split())
    return printable(f"{name} {text[:40]}".strip())


def form(content: MailText) -> list[str]:
    mail, terms = content.mail, []
    for name, value in mail.fields[:_MOST_HEADERS]:
        if name in _PATTERN_HEADERS:
            pieces = value[:200].split()
            sample = b" ".join(pieces)
            if name == "message-id":
                sample = sample.partition(b"@")[0]
            elif name == "date" and len(pieces) > 5:
                terms.append(f"zone {pieces[5][:6].decode('latin-1')}")
            terms.append(f"{name} {_pattern(sample.translate(_CHARACTER_KINDS))}")
    terms += [f"file {name.rpartition('.')[2].lower()[:10]}" for name in mail.file_names[:20]]
    terms += [f"part {kind}" for kind in mail.part_types[:20] if kind != "text/plain"]
    return [*map(printable, terms)]


@lru_cache(_REMEMBERED)
def _pattern(kinds: bytes) -> str:
    """Each run of one kind of character, once: "Ann <ann@x.org>" gives "Aa <a@a.a>"."""
    return bytes([kind for kind, _ in groupby(kinds)]).decode()[:30]
