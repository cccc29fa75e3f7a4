"""A folder's role: from the config file, else from the server's SPECIAL-USE, else its name."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from spamnb.bayes.counts import SPAM, UNSURE
from spamnb.config import AccountConfig, config_path
from spamnb.errors import SpamnbError
from spamnb.mailboxes.names import use_of_name
from spamnb.mailboxes.protocol import Folder, Role

_ROLE_OF_USE = {
    "junk": Role.JUNK,
    "inbox": Role.INBOX,
    "sent": Role.SENT,
    "trash": Role.SKIPPED,
    "drafts": Role.SKIPPED,
    "outbox": Role.SKIPPED,
    "templates": Role.SKIPPED,
    "unsure": Role.SKIPPED,
}
_SPECIAL_USES = ("junk", "sent", "trash", "drafts", "archive", "all")
# A subfolder of junk is junk, but what lies below the inbox has been filed.
_INHERITED_USES = {*_ROLE_OF_USE, "ham"} - {"inbox"}
# A folder for the mail of bulk.com is no junk folder.
_DOMAIN_ENDING = re.compile(r"[./](com|net|org)$", re.I)


def describe_folder(
    name: str, id: str, config: AccountConfig, attributes: Iterable[str] = ()
) -> Folder:
    r"""`name` is decoded, with / between its levels. `attributes` are IMAP's, such as \Junk."""
    given = {attribute.lower().removeprefix("\\") for attribute in attributes}
    special_use = next((use for use in _SPECIAL_USES if use in given), "")
    use = special_use or use_of_path(name)
    # The folder of a class that has been thrown away is not that class's any more.
    parent_use = use_of_path(name.rpartition("/")[0])
    for label, pattern in config.classes:
        if is_named(name, pattern) and parent_use not in ("trash", "junk"):
            _check_target(config, label, name, special_use)
            return Folder(name, id, Role.GOOD, use, label, "config")
    if config.unsure and is_named(name, config.unsure) and parent_use != "trash":
        _check_target(config, UNSURE, name, special_use)
        return Folder(name, id, Role.SKIPPED, "unsure", None, "config")
    if any(is_named(name, junk) or is_named(name, f"{junk}/*") for junk in config.junk):
        return Folder(name, id, Role.JUNK, "junk", None, "config")
    if any(is_named(name, pattern) for pattern in config.skip):
        return Folder(name, id, Role.SKIPPED, use, None, "config")
    role = _ROLE_OF_USE.get(use, Role.GOOD)
    return Folder(name, id, role, use, None, "server" if special_use else "name")


def check_targets(config: AccountConfig) -> None:
    """Refuse a config that would have `sort` put mail where nobody looks for it."""
    for label, name in config.classes:
        _check_target(config, label, name)
    if config.unsure:
        _check_target(config, UNSURE, config.unsure)
    for name in config.junk:
        _check_target(config, SPAM, name)


def _check_target(config: AccountConfig, label: str, name: str, special_use: str = "") -> None:
    use = special_use or use_of_path(name)
    if use == "junk" and not (special_use or use_of_name(_levels(name)[-1])):
        return  # a folder below junk, such as Junk/Maybe
    unfit = {"sent", "drafts", "outbox"}
    if label != SPAM:
        unfit |= {"trash", "junk"}
    if label in (SPAM, UNSURE):
        unfit |= {"inbox", "all"}
    if use in unfit:
        key = {SPAM: "junk", UNSURE: "unsure"}.get(label, f"the class {label}")
        raise SpamnbError(
            f"{config_path()}, [accounts.{config.name}]: {key} names {name}, which is your "
            f"{use} folder; give it a folder of its own"
        )


def role_of_name(name: str) -> Role:
    return _ROLE_OF_USE.get(use_of_path(name), Role.GOOD)


def use_of_path(name: str) -> str:
    """The `Folder.special_use` that a name such as "INBOX.Junk" or "Lists/python" shows."""
    # Sync programs flatten a tree with dots. Further up, a dot is part of an account's name.
    *parents, last = _DOMAIN_ENDING.sub(r"-\1", name.strip("/.")).split("/")
    uses = [use_of_name(level) for level in [*parents, *last.split(".")]]
    for use in reversed(uses):
        if use in _INHERITED_USES:
            return use
    if "archive" in uses and (uses[-1] == "inbox" or name[-1].isdigit()):
        return "archive"  # as in Archive/Inbox and Archive/2025
    return uses[-1]


def junk_folder(inbox: Folder, folders: Iterable[Folder]) -> Folder | None:
    """Where the spam of this inbox belongs. A tree may hold several accounts."""
    junk = [f for f in folders if f.role is Role.JUNK and f.name.startswith(inbox.prefix)]
    return min(junk, key=_preference, default=None)


def _preference(junk: Folder) -> tuple[int, int, bool]:
    """Beside the junk folder there may be others, such as Junk/2019 or "Learn Spam"."""
    levels = _levels(junk.name)
    is_plain_name = levels[-1].lower() in ("junk", "spam")
    return ("config", "server", "name").index(junk.named_by), len(levels), not is_plain_name


def is_named(name: str, pattern: str) -> bool:
    """Whether the user's `pattern` means this folder, with or without a prefix such as INBOX."""
    path = "/".join(_levels(name)).casefold()
    wanted = "/".join(_levels(pattern)).casefold().replace("[", "[[]")  # as in [Gmail]
    return fnmatchcase(path, wanted) or fnmatchcase(path, f"*/{wanted}")


def _levels(name: str) -> list[str]:
    return re.split("[/.]", name.strip("/."))
