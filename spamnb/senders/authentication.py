"""What the receiving server found out about a mail's From address (RFC 8601)."""

import re
from collections.abc import Callable
from enum import IntEnum
from functools import cache, lru_cache

from spamnb.mail.canonical import Canonical
from spamnb.mail.header import split_fields

_FIELD = "authentication-results"
_MOST_FIELDS, _LONGEST_FIELD = 10, 4000
_NAMES_CHECKED = {
    "dmarc": ("header.from",),
    "dkim": ("header.d", "header.i"),
    "spf": ("smtp.mailfrom",),
    "compauth": (),  # Microsoft's own
}
Result = dict[str, str]
"""Such as {"dkim": "pass", "header.d": "shop.example"}. The method comes first."""


class Proof(IntEnum):
    UNCHECKED = 0
    PASSED = 1
    """A check passed for the From address's own domain."""
    UNPROVEN = 2
    FORGED = 3


def proof_of(parsed: Canonical, domain: str) -> Proof:
    results = _servers_results(parsed) if _FIELD in parsed.notes else {}
    if not results:
        return Proof.UNCHECKED
    if any(
        r[method] == "fail" for method in ("dmarc", "compauth") for r in results.get(method, ())
    ):
        return Proof.FORGED
    for method, found in results.items():
        for result in found:
            hosts = [result[n].rpartition("@")[2] for n in _NAMES_CHECKED[method] if n in result]
            is_aligned = domain in map(registered_domain, hosts) if hosts else method == "dmarc"
            if result[method] == "pass" and is_aligned:
                return Proof.PASSED
    return Proof.UNPROVEN


def _servers_results(parsed: Canonical) -> dict[str, list[Result]]:
    """By method. A server may write a field for each, and the sender may have put more below."""
    values = [value for name, value in split_fields(parsed.header) if name == _FIELD]
    fields = [_clauses(value) for value in values[:_MOST_FIELDS]]
    results: dict[str, list[Result]] = {}
    for clauses in fields:
        if _server(clauses) == _server(fields[0]):
            pairs = [dict(re.findall(r"(?<!\S)([\w.-]+)(?:/\d+)? ?= ?(\S+)", c)) for c in clauses]
            for method in _NAMES_CHECKED.keys() - results.keys():
                if found := [result for result in pairs if next(iter(result), "") == method]:
                    results[method] = found
    return results


def _server(clauses: list[str]) -> str:
    """Microsoft leaves its name out, and begins with a result."""
    return clauses[0] if "=" in clauses[0] else registered_domain(clauses[0].partition(" ")[0])


def _clauses(value: bytes) -> list[str]:
    """What stands between semicolons, less comments. Quoted text cannot pass for a result."""
    text = value[:_LONGEST_FIELD].decode("latin-1").lower()
    kept, depth, is_quoted = [], 0, False
    for piece in re.findall(r'\\.|[()"]|[^\\()"]+', text):
        if piece == '"' and not depth:
            is_quoted = not is_quoted
        elif is_quoted:
            kept.append(re.sub(r"[\s;=]", "_", piece))
        elif piece in "()":
            depth = depth + 1 if piece == "(" else max(0, depth - 1)
            kept.append(" ")
        elif not depth:
            kept.append(piece)
    return [" ".join(clause.split()) for clause in "".join(kept).split(";")]


@lru_cache(2000)
def registered_domain(host: str) -> str:
    """The part that someone has bought: "shop.co.uk" of "mail.shop.co.uk"."""
    return (host.count(".") > 1 and _private_suffix()(host)) or host


@cache
def _private_suffix() -> Callable[[str], str | None]:
    from publicsuffixlist import PublicSuffixList  # slow to load

    return PublicSuffixList(accept_encoded_idn=False).privatesuffix
