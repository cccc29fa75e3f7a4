"""The names of folders and classes: how they stand on disk, and what names.toml says of them."""

import os
import re
import unicodedata
from contextlib import suppress
from functools import cache

from spamnb.bayes.counts import HAM, SPAM, UNSURE
from spamnb.errors import SpamnbError

# What mail programs add to a folder's name: Thunderbird's and KMail's subfolders, and mboxes.
_SUFFIX = r"(?i)(?:\.sbd|\.directory|(?:\.mbox|\.mbx)?(?:\.gz|\.bz2|\.xz|\.zst)?)$"


def use_of_name(name: str, table: str = "folder") -> str:
    """The key under which `table` lists the name, such as "junk". Empty for an unknown name."""
    return _uses(table).get(_plain(name, table), "")


def class_name(name: str) -> str:
    """The class that a name given by the user stands for."""
    name = name.strip().lower()
    if name in (HAM, SPAM):
        return name  # so a correction need not load the table
    if name == UNSURE or not 0 < len(name) <= 60 or not name.isprintable() or ";" in name:
        raise SpamnbError(f"{name!r} cannot name a class; use a short name other than {UNSURE!r}")
    use = use_of_name(name, "class")
    return use if use in (HAM, SPAM) else name


def folder_name(file_name: str) -> str:
    """The name that the user sees, with / between its levels."""
    name = re.sub(_SUFFIX, "", file_name, count=1)
    if name.startswith("."):  # Maildir++
        name = name.strip(".").replace(".", "/")
    if "&" in name and name.isascii():  # servers and sync programs write IMAP's modified UTF-7
        from imapclient import imap_utf7

        with suppress(ValueError):
            if imap_utf7.encode(decoded := imap_utf7.decode(name.encode())) == name.encode():
                return str(decoded)
    return name


@cache
def _uses(table: str) -> dict[str, str]:
    import tomllib

    with open(os.path.join(os.path.dirname(__file__), "names.toml"), "rb") as file:
        names_by_use = tomllib.load(file)[table]
    return {
        _plain(name, table): use
        for use, names in names_by_use.items()
        for name in re.split(", |\n", names.strip())
    }


@cache
def _plain(name: str, table: str) -> str:
    """The form in which "Junk E-mail", "junk_email" and "Junk Email 2025" are the same."""
    if table == "class":
        return name.lower()
    name = name.partition(" (")[0]  # Apple Mail adds the account's name in brackets
    letters = "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name.casefold())))
    return letters.rstrip("0123456789")
