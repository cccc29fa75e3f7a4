"""What a host name tells by itself: whose domain it is, and whether anyone can write from it."""

import os
from functools import cache, lru_cache
from importlib.machinery import PathFinder

from spamnb.errors import SpamnbError

_MOST_SUFFIX_LABELS = 10
_FREE_MAIL = os.path.join(os.path.dirname(__file__), "free_mail.txt")


@lru_cache(5000)
def registered_domain(host: str) -> str:
    """The part that someone has bought: "shop.co.uk" of "mail.shop.co.uk".

    The list is searched as text, since parsing it would add a third to each delivery.
    """
    labels = host.split(".")
    size = 2
    if len(labels) > 2 and _has_rules_for(".".join(labels[-2:])):
        for length in range(2, min(len(labels), _MOST_SUFFIX_LABELS) + 1):
            suffix, parent = ".".join(labels[-length:]), ".".join(labels[1 - length :])
            if _is_rule(f"!{suffix}"):
                return suffix
            if _is_rule(suffix) or _is_rule(f"*.{parent}"):
                size = length + 1
    return ".".join(labels[-size:])


def is_within(host: str, domain: str) -> bool:
    return host == domain or host.endswith(f".{domain}")


def is_free_mail(domain: str) -> bool:
    """Whether it is a provider's, so that its name says nothing of the sender."""
    providers = _free_mail()
    return domain in providers or f"{domain.partition('.')[0]}.*" in providers


@lru_cache(5000)
def _has_rules_for(last_two: str) -> bool:
    return f"{last_two}\n".encode() in _suffix_list() or _is_rule(f"*.{last_two.partition('.')[2]}")


@lru_cache(5000)
def _is_rule(rule: str) -> bool:
    return f"\n{rule}\n".encode() in _suffix_list()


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
