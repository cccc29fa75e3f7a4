"""The files that an IMAP server keeps beside the mail in a Maildir."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

from spamnb.errors import SpamnbError

Keywords = tuple[tuple[str, str], ...]
"""Pairs of a letter in a file's name and the IMAP keyword that it means in that folder."""

_KEYWORDS_FILE = "dovecot-keywords"
_LETTERS = "abcdefghijklmnopqrstuvwxyz"
_LOCK_SECONDS = 10


def read_keywords(folder: str) -> Keywords:
    try:
        with open(os.path.join(folder, _KEYWORDS_FILE), encoding="latin-1") as file:
            by_number = dict(line.rstrip("\n").partition(" ")[::2] for line in file)
    except OSError:
        return ()
    numbered = enumerate(_LETTERS)
    return tuple((letter, by_number[str(n)]) for n, letter in numbered if str(n) in by_number)


def letters_in(target: str, letters: str, source: str) -> str:
    """The flag letters that mean in the folder `target` what `letters` mean in `source`."""
    meanings = dict(read_keywords(source))
    keywords = _with_keywords(target, [meanings[x] for x in letters if x in meanings])
    letter_of = {word.lower(): letter for letter, word in keywords}
    translated = set()
    for letter in letters:
        if letter in meanings:
            translated.add(letter_of.get(meanings[letter].lower(), ""))
        elif letter not in letter_of.values():
            translated.add(letter)
    return "".join(sorted(translated))


def _with_keywords(folder: str, words: list[str]) -> Keywords:
    """The folder's keywords, once those of `words` that it lacks have been given free letters."""

    def lacking(keywords: Keywords) -> list[str]:
        present = {word.lower() for _, word in keywords}
        return [word for word in words if word.lower() not in present]

    if not lacking(keywords := read_keywords(folder)):
        return keywords
    with _uidlist_lock(folder):
        keywords = read_keywords(folder)
        free = [letter for letter in _LETTERS if letter not in dict(keywords)]
        keywords = tuple(sorted([*keywords, *zip(free, lacking(keywords))]))
        path = os.path.join(folder, _KEYWORDS_FILE)
        # Dovecot rereads the file when its mtime differs, in whole seconds.
        changed = max(time.time(), os.path.getmtime(path) + 1 if os.path.exists(path) else 0)
        with open(f"{path}.lock", "w", encoding="latin-1") as file:
            file.writelines(f"{_LETTERS.index(x)} {word}\n" for x, word in keywords)
        give_to_owner(f"{path}.lock", folder)
        os.utime(f"{path}.lock", (changed, changed))
        os.replace(f"{path}.lock", path)
    return keywords


@contextmanager
def _uidlist_lock(folder: str) -> Iterator[None]:
    """Dovecot changes a folder's keywords only while it holds this lock."""
    path = os.path.join(folder, "dovecot-uidlist.lock")
    deadline = time.monotonic() + _LOCK_SECONDS
    while True:
        try:
            with open(path, "x") as lock:
                # By this Dovecot sees that a lock which we leave behind is stale.
                lock.write(f"{os.getpid()}:{os.uname().nodename}")
            break
        except FileExistsError:
            if time.monotonic() > deadline:
                raise SpamnbError(f"{path} is held; remove it if Dovecot is not running") from None
            time.sleep(0.05)
    try:
        yield
    finally:
        os.unlink(path)


def subscribe(root: str, levels: list[str], separator: str) -> None:
    """Most clients show only subscribed folders. `root` is the Maildir that the server serves."""
    names = os.listdir(root)
    if any(name.startswith("courierimap") for name in names):
        _append_line(root, "courierimapsubscribed", ".".join(["INBOX", *levels]))
    if "subscriptions" in names or any(name.startswith("dovecot") for name in names):
        path = os.path.join(root, "subscriptions")
        if "subscriptions" in names:
            with open(path, "rb") as file:
                if file.readline() == b"V\t2\n":
                    separator = "\t"
        _append_line(root, "subscriptions", separator.join(levels))


def _append_line(folder: str, name: str, line: str) -> None:
    path = os.path.join(folder, name)
    with open(path, "a+", encoding="utf-8", errors="surrogateescape") as file:
        file.seek(0)
        text = file.read()
        if line not in text.split("\n"):
            file.write(f"{line}\n" if text.endswith("\n") or not text else f"\n{line}\n")
    if not text:
        give_to_owner(path, folder)


def give_to_owner(path: str, folder: str) -> None:
    """Give what we made the folder's permissions and, in a run by root, its owner."""
    status = os.stat(folder)
    if os.geteuid() == 0:
        os.chown(path, status.st_uid, status.st_gid)
    os.chmod(path, status.st_mode & (0o7777 if os.path.isdir(path) else 0o666))
