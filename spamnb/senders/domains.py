"""What a host name tells by itself: whose domain it is, and whether anyone can write from it."""

import os
from functools import cache, lru_cache
from importlib.machinery import PathFinder

from spamnb.errors import SpamnbError

_MOST_SUFFIX_LABELS = 10
_FREE_MAIL = os.path.join(os.path.dirname(__file__), "free_mail.txt")


@lru_cache(5000)
def registered_domain(host: str) -> str:
    """The part that someone has bought: "shop.co.uk" of "mail.shop.co.uk"."""
    labels = host.split(".")
    if len(labels) <= 2:
        return host
    rules, size = _rules_for(labels[-2], labels[-1]), 2
    for length in range(2, min(len(labels), _MOST_SUFFIX_LABELS) + 1):
        suffix, parent = ".".join(labels[-length:]), ".".join(labels[1 - length :])
        if f"!{suffix}" in rules:
            return suffix
        if suffix in rules or f"*.{parent}" in rules:
            size = length + 1
    return ".".join(labels[-size:])


def is_within(host: str, domain: str) -> bool:
    return host == domain or host.endswith(f".{domain}")


def is_free_mail(domain: str) -> bool:
    """Whether it is a provider's, so that its name says nothing of the sender."""
    providers = _free_mail()
    return domain in providers or f"{domain.partition('.')[0]}.*" in providers


def _rules_for(second_level: str, top_level: str) -> frozenset[str]:
    """The rules of the public suffix list that may fit a host under these two labels."""
    return _lines_ending(f"{second_level}.{top_level}") | _lines_ending(f"*.{top_level}")


@lru_cache(5000)
def _lines_ending(end: str) -> frozenset[str]:
    """The list is searched as text, since parsing it would add a third to each delivery."""
    *before_each, _ = _suffix_list().split(f"{end}\n".encode())
    return frozenset(
        text.rpartition(b"\n")[2].decode(errors="replace") + end for text in before_each
    )


@cache
def _suffix_list() -> bytes:
    package = PathFinder.find_spec("publicsuffixlist")
    if package is None or package.origin is None:
        raise SpamnbError("the package publicsuffixlist is missing; install spamnb again")
    with open(
        os.path.join(os.path.dirname(package.origin), "public_suffix_list.dat"), "rb"
    ) as file:
        return file.read()


@cache
def _free_mail() -> frozenset[str]:
    with open(_FREE_MAIL, encoding="utf-8") as file:
        return frozenset(word for line in file if line[0] != "#" for word in line.split())
