"""The words of a link: those of its host, and the real words of its path.

Most of a link in bulk mail is a tracking code, which would fill V with words that never recur.
"""

import re
from collections.abc import Iterable

from spamnb.mail.memo import remembered

_MOST_LINKS = 200
# A gateway's wrapper holds the real link in its query, with the slashes written as %2F.
_HOST_AND_PATH = re.compile(r"(?:://|%2[fF]%2[fF])(?:[^\s/@?]{1,99}@)?([\w.-]++)([^\s?#&]*+)")
_WRITTEN_LINK = r"://[^\s<>\"]*+"
# What follows a dot is a file's type, such as png.
_REAL_WORD = r"(?<![^\W_])(?<!\.)[A-Z]?[a-z]{3,20}+(?![^\W_])"


def link_words(links: Iterable[str]) -> dict[str, str]:
    """For each host, the words of the links to it, apart by blanks."""
    words: dict[str, str] = {}
    for host, path in dict.fromkeys(_HOST_AND_PATH.findall(" ".join(links))[:_MOST_LINKS]):
        known = words.get(host) or _host_words(host)
        in_path = re.findall(_REAL_WORD, path.replace("%2F", "/")) if len(path) > 3 else ()
        words[host] = " ".join([known, *in_path])
    return words


def without_tracking_codes(text: str) -> str:
    """`text` with each link that is written out in it cut down to its words."""
    if "://" not in text:
        return text
    return re.sub(_WRITTEN_LINK, lambda link: f" {' '.join(link_words([link[0]]).values())}", text)


@remembered
def _host_words(host: str) -> str:
    """A subdomain with digits in it, such as u1234, is a customer's number or a server's."""
    labels = host.split(".")
    if labels[-1].isdigit():  # an IP address
        return host
    subdomains, domain = labels[:-2], labels[-2:]
    return ".".join([*(label for label in subdomains if label.replace("-", "").isalpha()), *domain])
