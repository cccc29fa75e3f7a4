"""What the receiving server found out about a mail's From address (RFC 8601)."""

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from spamnb.mail.addresses import normalised_host
from spamnb.mail.canonical import Canonical
from spamnb.mail.header import split_fields
from spamnb.senders.domains import is_within, registered_domain

_FIELD = "authentication-results"
_MOST_FIELDS, _LONGEST_FIELD = 20, 4000
_NAMES_CHECKED = {
    "dmarc": ("header.from",),
    "dkim": ("header.d", "header.i"),
    "spf": ("smtp.mailfrom",),
}
# Each server has its own word for the domain's DMARC policy. Microsoft tells only its action.
_NAMES_OF_POLICY = ("p", "policy", "policy.dmarc", "policy.published-domain-policy", "action")
_HOSTS_FOR_ONE_METHOD = ("arc", "bimi", "dkim", "dmarc", "spf")


class Check(IntEnum):
    UNCHECKED = 0
    PROVEN = 1
    """A check passed for the From address's own domain."""
    UNPROVEN = 2
    FORGED = 3


FAILED = (Check.UNPROVEN, Check.FORGED)


class Result(NamedTuple):
    """Such as `dkim=pass header.d=shop.example`."""

    method: str
    outcome: str
    properties: dict[str, str]
    remarks: dict[str, str]
    """The pairs in its comments."""


class Report(NamedTuple):
    """One Authentication-Results field."""

    server: str
    """Empty for Microsoft, which leaves its name out."""
    results: list[Result]
    hops_above: list[bytes]


def check_of(parsed: Canonical, host: str) -> Check:
    """`host` is that of the From address."""
    if _FIELD not in parsed.notes:
        return Check.UNCHECKED
    reports = _own_servers_reports([*_reports(parsed)])
    if not reports:
        return Check.UNCHECKED
    results, domain = _deciding_results(reports), registered_domain(host)
    passed = [result for result in results if result.outcome == "pass"]
    is_rejected = any(_is_dmarc_rejection(result, host != domain) for result in results)
    if is_rejected and not any(result.method == "arc" for result in passed):
        return Check.FORGED
    return Check.PROVEN if any(_is_aligned(result, domain) for result in passed) else Check.UNPROVEN


def _is_dmarc_rejection(result: Result, is_from_subdomain: bool) -> bool:
    if (result.method, result.outcome) != ("dmarc", "fail"):
        return False
    stated = result.remarks | result.properties
    if is_from_subdomain and stated.get("sp") == "none":
        return False
    return not any(stated.get(name) == "none" for name in _NAMES_OF_POLICY)


def _is_aligned(result: Result, domain: str) -> bool:
    names = [name for name in _NAMES_CHECKED.get(result.method, ()) if name in result.properties]
    if not names:
        return result.method == "dmarc"
    hosts = [normalised_host(result.properties[name].rpartition("@")[2]) for name in names]
    return any(is_within(host, domain) for host in hosts)


def _own_servers_reports(reports: list[Report]) -> list[Report]:
    """A server removes fields that claim its own name. Any other may be the sender's work."""
    if not reports or _borrows_a_neighbours_name(reports[0]):
        return []
    return [report for report in reports if _is_same_server(report.server, reports[0].server)]


def _borrows_a_neighbours_name(report: Report) -> bool:
    """Whether it names a host of the receiving domain that did not handle the mail."""
    if not report.hops_above or not report.server or _is_for_one_method(report.server):
        return False
    hops = b" ".join(report.hops_above).decode("latin-1").lower()
    receivers, domain = re.findall(r"\bby\s+([\w.-]+)", hops), registered_domain(report.server)
    has_handled_it = any(is_within(host, report.server) for host in receivers)
    return not has_handled_it and any(is_within(host, domain) for host in receivers)


def _is_same_server(name: str, top: str) -> bool:
    """iCloud has a name for each method, such as dmarc.icloud.com and dkim-verifier.icloud.com."""
    if _is_for_one_method(name) and _is_for_one_method(top):
        return name.partition(".")[2] == top.partition(".")[2]
    return name == top


def _is_for_one_method(server: str) -> bool:
    return server.partition(".")[0].partition("-")[0] in _HOSTS_FOR_ONE_METHOD


def _deciding_results(reports: list[Report]) -> list[Result]:
    """For each method the topmost field decides. But each signature may have a field."""
    first_with: dict[str, Report] = {}
    results = []
    for report in reports:
        for result in report.results:
            first = first_with.setdefault(result.method, report)
            if report is first or (result.method == "dkim" and _lists_signatures(first, report)):
                results.append(result)
    return results


def _lists_signatures(first: Report, later: Report) -> bool:
    is_signed = any(
        result.method == "dkim" and result.outcome != "none" for result in first.results
    )
    return is_signed and later.hops_above == first.hops_above


def _reports(parsed: Canonical) -> Iterator[Report]:
    hops: list[bytes] = []
    count = 0
    for name, value in split_fields(parsed.header):
        if name == "received":
            hops.append(value[:_LONGEST_FIELD])
        elif name == _FIELD and (count := count + 1) <= _MOST_FIELDS:
            clauses = _clauses(value)
            server = "" if "=" in clauses[0][0] else clauses[0][0].strip().partition(" ")[0]
            results = [_result(text, comments) for text, comments in clauses if "=" in text]
            yield Report(server, results, hops.copy())


def _result(text: str, comments: str) -> Result:
    pairs = _pairs(text) or [("", "")]
    return Result(*pairs[0], dict(pairs[1:]), dict(_pairs(comments.replace(",", " "))))


def _pairs(text: str) -> list[tuple[str, str]]:
    words = text.replace(" =", "=").replace("= ", "=").split()
    pairs = [word.partition("=") for word in words if "=" in word]
    return [(name.partition("/")[0], value) for name, _, value in pairs]  # less any version


def _clauses(value: bytes) -> list[tuple[str, str]]:
    """What stands between semicolons, each with its comments. Quoted text is never a result."""
    field = " ".join(value[:_LONGEST_FIELD].decode("utf-8", "replace").lower().split())
    clauses, text, comments = [], "", ""
    depth, is_quoted = 0, False
    for piece in re.findall(r'\\.|[()";]|[^\\()";]+', field):
        if piece == '"' and not depth:
            is_quoted = not is_quoted
        elif is_quoted:
            text += piece.replace(" ", "_").replace("=", "_")
        elif piece in "()":
            depth = depth + 1 if piece == "(" else max(0, depth - 1)
            text += " "
        elif depth:
            comments += " " if piece == ";" else f" {piece}"
        elif piece == ";":
            clauses.append((text, comments))
            text = comments = ""
        else:
            text += piece
    return [*clauses, (text, comments)]
