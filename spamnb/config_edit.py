"""Change the config file, and leave its comments and all the rest as they are."""

import fcntl
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from tempfile import NamedTemporaryFile
from typing import Any
from urllib.parse import quote

import tomlkit
from tomlkit.exceptions import TOMLKitError

from spamnb.config import config_path, list_entry
from spamnb.errors import SpamnbError

_BOM = "\ufeff"


def add_entries(name: str, entries: Sequence[str]) -> None:
    """To `allow` or `block`. They are taken off the other list."""
    with _editing(needed_list=name) as document:
        _remove(document, "block" if name == "allow" else "allow", entries)
        listed = _as_array(document, name)
        for entry in entries:
            if not any(_is_same_entry(other, entry) for other in listed):
                listed.append(entry)


def remove_entries(name: str, entries: Sequence[str]) -> list[str]:
    """Returns those that were not on the list."""
    with _editing() as document:
        return _remove(document, name, entries)


def set_account(name: str, settings: dict[str, str | None]) -> None:
    """A setting of None is removed. The account's other settings stay."""
    with _editing() as document:
        if "accounts" not in document:
            document["accounts"] = tomlkit.table(is_super_table=True)
        accounts: Any = document["accounts"]
        if name not in accounts:
            accounts[name] = {key: value for key, value in settings.items() if value}
        for key, value in settings.items():
            if value is None:
                accounts[name].pop(key, None)
            elif accounts[name].get(key) != value:
                accounts[name][key] = value


def password_file(account_name: str) -> str:
    return os.path.join(os.path.dirname(config_path()), f"{quote(account_name, safe='')}.password")


def store_password(account_name: str, password: str) -> None:
    """In a file that only the user can read, at any moment."""
    path = password_file(account_name)
    os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
    with NamedTemporaryFile("w", encoding="utf-8", dir=os.path.dirname(path), delete=False) as file:
        file.write(f"{password}\n")
    os.replace(file.name, path)


def _remove(document: tomlkit.TOMLDocument, name: str, entries: Sequence[str]) -> list[str]:
    missing = []
    for entry in entries:
        value = document.get(name, [])
        listed = value if isinstance(value, list) else [value]
        places = [at for at, other in enumerate(listed) if _is_same_entry(other, entry)]
        for at in reversed(places):
            del _as_array(document, name)[at]
        if not places:
            missing.append(entry)
    return missing


def _as_array(document: tomlkit.TOMLDocument, name: str) -> Any:
    """The file may give a single entry without brackets."""
    if not isinstance(document[name], list):
        document[name] = [document.unwrap()[name]]
    return document[name]


def _is_same_entry(listed: object, entry: str) -> bool:
    """One that is malformed matches only as it is written, so that it can still be removed."""
    return listed == entry or list_entry(listed) == (list_entry(entry) or entry)


@contextmanager
def _editing(needed_list: str = "") -> Iterator[tomlkit.TOMLDocument]:
    path = os.path.realpath(config_path())  # it may be a link into someone's dotfiles
    os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
    folder = os.open(os.path.dirname(path), os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        text, document = _read(path)
        if needed_list and needed_list not in document:
            # At the top it cannot come between a table and the comment above that.
            document = tomlkit.parse(f"{needed_list} = []\n{document.as_string()}")
        yield document
        changed = tomlkit.dumps(document)
        if "\r\n" in text:
            changed = changed.replace("\r\n", "\n").replace("\n", "\r\n")
        if text.startswith(_BOM):
            changed = _BOM + changed
        if changed != text:
            _replace(path, changed)
    finally:
        os.close(folder)


def _read(path: str) -> tuple[str, tomlkit.TOMLDocument]:
    text = ""
    try:
        with suppress(FileNotFoundError), open(path, encoding="utf-8", newline="") as file:
            text = file.read()
        return text, tomlkit.parse(text.removeprefix(_BOM))
    except (ValueError, TOMLKitError, RecursionError) as error:
        raise SpamnbError(f"cannot read {config_path()}: {error}; mend or remove it") from None


def _replace(path: str, text: str) -> None:
    """A delivery may read the file at any moment, so it is replaced whole."""
    with open(f"{path}.new", "w", encoding="utf-8", newline="") as file:
        with suppress(FileNotFoundError):
            shutil.copymode(path, file.name)
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    os.replace(file.name, path)
