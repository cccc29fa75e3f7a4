"""The words after --ham and --spam: further matches of a shell's *, or else the ACCOUNT."""

import os
import sys
from collections import deque
from collections.abc import Iterator

import click

from spamnb.mailboxes.files import is_mailbox, is_side_file
from spamnb.mailboxes.names import folder_name, use_of_name


def one_source_each(words: list[str]) -> Iterator[str]:
    """`--spam a b` as `--spam a --spam b`, and a bare `--spam` as `--spam -`."""
    rest = deque(words)
    while rest:
        yield (option := rest.popleft())
        if option not in ("--ham", "--spam"):
            continue
        is_bare = not rest or rest[0].startswith("--")
        if is_bare and (sys.stdin is None or sys.stdin.isatty()):
            raise click.UsageError(f"{option} needs a SOURCE, or a mail on stdin")
        yield (source := "-" if is_bare else rest.popleft())
        while rest and os.path.exists(rest[0]) and _is_further_source(option, source, rest[0]):
            word = rest.popleft()
            if os.path.isdir(word) or not is_side_file(os.path.basename(word)):
                yield from (option, word)


def _is_further_source(option: str, source: str, word: str) -> bool:
    """Only what can be no ACCOUNT is: a mail, or an mbox or junk folder beside the first."""
    if os.path.isfile(word) and not is_mailbox(word):
        return True
    from spamnb.mailboxes.local.maildir import is_maildir, maildir_of
    from spamnb.mailboxes.local.takeout import is_takeout
    from spamnb.mailboxes.roles import use_of_path

    first, path = (maildir_of(os.path.abspath(given)) for given in (source, word))
    is_beside = os.path.exists(source) and os.path.dirname(first) == os.path.dirname(path)
    name = folder_name(os.path.basename(path))
    if not is_beside or name.lower() == "maildir" or use_of_path(name) == "inbox":
        return False
    if not os.path.isdir(path):
        return not is_takeout(path)
    inside = os.listdir(path)
    has_ham = any(use_of_name(folder_name(child), "class") == "ham" for child in inside)
    if option == "--spam" and use_of_path(name) == "junk" and not has_ham:
        return True
    if is_maildir(path) and not any(is_maildir(os.path.join(path, child)) for child in inside):
        # It may be either, and a wrong guess would teach a whole folder as the wrong class.
        raise click.UsageError(
            f"put {option} before {word} too; if that is the ACCOUNT, name it first"
        )
    return False
