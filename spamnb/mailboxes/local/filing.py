"""The only two changes that we make to a Maildir account: move a mail, and make a folder."""

import os
import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from spamnb.errors import SpamnbError
from spamnb.mailboxes.local import maildir
from spamnb.mailboxes.local.maildir import KEYWORD_LETTERS, Keywords, find_message, read_keywords
from spamnb.mailboxes.message import Message

_LOCK_SECONDS = 10
# What may stand between the inbox's directory and another folder's name, longest first.
_PREFIXES = (".INBOX.", "INBOX/.", "INBOX.", "INBOX/", ".", "")


def move_file(source: str, message: Message, target: str) -> Message | None:
    """By one rename, so that whatever happens the mail is in just one of the two folders."""
    if not maildir.is_maildir(target):
        raise SpamnbError(f"cannot move mail to {target}, which is no Maildir folder")
    _make_parts(target, like=target)
    while current := find_message(source, message):
        directory, name = os.path.split(current.id)
        unique, info, letters = maildir.split_name(name)
        # With maxage, offlineimap uploads no file whose name begins with an old time.
        if ",FMD5=" in name or maildir.paths_of(target, unique):
            _, comma, sizes = unique.partition(",")
            unique = f"{int(time.time())}.R{secrets.token_hex(8)}.spamnb{comma}{sizes}"
        name = unique + info + _letters_in(target, letters, source)
        path = os.path.join(target, os.path.basename(directory), name)
        try:
            os.rename(current.id, path)
        except FileNotFoundError:
            if not os.path.isdir(os.path.dirname(path)):
                raise
            continue  # a mail reader has just renamed it
        moved = current._replace(name=path, id=path)
        return find_message(target, moved) or moved
    return None


def make_maildir_folder(levels: list[str], root: str, inbox: str, others: Sequence[str]) -> str:
    """Make a folder where the account's `others` show that it belongs, and return its path."""
    names = _names_to_imitate(root, inbox, others)
    prefix, separator = _prefix_and_separator(names)
    if all(name.isascii() for name in names):
        from imapclient import imap_utf7

        levels = [imap_utf7.encode(level).decode() for level in levels]
    relative = prefix + separator.join(levels)
    path = root
    for directory in relative.split("/"):
        path = os.path.join(path, directory)
        _make_directory(path, like=inbox)
    _make_parts(path, like=inbox)
    if prefix.startswith("."):
        with open(os.path.join(path, "maildirfolder"), "a") as file:  # for quotas in Maildir++
            _give_to_owner(file.name, inbox)
    _subscribe(root, relative.removeprefix(".").split(separator), separator)
    return path


def _names_to_imitate(root: str, inbox: str, others: Sequence[str]) -> list[str]:
    names = [os.path.relpath(path, root) for path in others if path.startswith(f"{root}/")]
    dotted = [name for name in names if name.startswith(".")]
    if inbox == root and (dotted or not names):
        return dotted or ["."]  # Maildir++
    return names or [os.path.basename(inbox)[0]]  # with a dot if the inbox has one


def _prefix_and_separator(names: Sequence[str]) -> tuple[str, str]:
    prefix = next(p for p in _PREFIXES if all(name.startswith(p) for name in names))
    all_names = "".join(names)
    is_flat = prefix.endswith(".") or ("." in all_names and "/" not in all_names)
    return prefix, "." if is_flat else "/"


def _make_parts(folder: str, like: str) -> None:
    for part in maildir.PARTS:
        _make_directory(os.path.join(folder, part), like)


def _make_directory(path: str, like: str) -> None:
    with suppress(FileExistsError):
        os.mkdir(path, 0o700)
        _give_to_owner(path, like)


def _letters_in(target: str, letters: str, source: str) -> str:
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
        free = [letter for letter in KEYWORD_LETTERS if letter not in dict(keywords)]
        keywords = tuple(sorted([*keywords, *zip(free, lacking(keywords))]))
        path = os.path.join(folder, maildir.KEYWORDS_FILE)
        # Dovecot rereads the file when its mtime differs, in whole seconds.
        changed = max(time.time(), os.path.getmtime(path) + 1 if os.path.exists(path) else 0)
        with open(f"{path}.lock", "w", encoding="latin-1") as file:
            file.writelines(f"{KEYWORD_LETTERS.index(x)} {word}\n" for x, word in keywords)
        _give_to_owner(f"{path}.lock", folder)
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


def _subscribe(root: str, levels: list[str], separator: str) -> None:
    """Most clients show only subscribed folders. `root` is the Maildir that the server serves."""
    names = os.listdir(root)
    if any(name.startswith("courierimap") for name in names):
        _add_subscription(root, "courierimapsubscribed", ["INBOX", *levels], ".")
    if "subscriptions" in names or any(name.startswith("dovecot") for name in names):
        _add_subscription(root, "subscriptions", levels, separator)


def _add_subscription(folder: str, name: str, levels: list[str], separator: str) -> None:
    path = os.path.join(folder, name)
    with open(path, "a+", encoding="utf-8", errors="surrogateescape") as file:
        file.seek(0)
        text = file.read()
        line = ("\t" if text.startswith("V\t2\n") else separator).join(levels)  # its version 2
        if line not in text.split("\n"):
            file.write(f"{line}\n" if text.endswith("\n") or not text else f"\n{line}\n")
    if not text:
        _give_to_owner(path, folder)


def _give_to_owner(path: str, folder: str) -> None:
    """Give what we made the folder's permissions and, in a run by root, its owner."""
    status = os.stat(folder)
    if os.geteuid() == 0:
        os.chown(path, status.st_uid, status.st_gid)
    os.chmod(path, status.st_mode & (0o7777 if os.path.isdir(path) else 0o666))
