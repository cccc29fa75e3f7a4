"""Change a model so that readers and crashes see the old one or the new, never a mix."""

import fcntl
import os
import pickle
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

from spamnb.config import link_usual_model
from spamnb.errors import SpamnbError
from spamnb.store.journaled import (
    PROTOCOL,
    VERSION,
    VERSION_AT,
    JournaledFile,
    versioned_commit_record,
)
from spamnb.store.model import CountChange


@contextmanager
def locked(path: str) -> Iterator[str]:
    """Keep other writers out, and yield the path behind any symlink. Readers take no lock."""
    real = os.path.realpath(path)
    try:
        os.makedirs(os.path.dirname(real), mode=0o700, exist_ok=True)
        lock = os.open(real + ".lock", os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
        try:
            if os.fstat(lock).st_nlink == 1:  # never hand over a file linked in by someone else
                _match_model(lock, real, is_lock=True)
            fcntl.flock(lock, fcntl.LOCK_EX)
            with suppress(FileNotFoundError):
                os.unlink(real + ".tmp")  # what a killed writer left
            yield real
            link_usual_model(real)
        finally:
            os.close(lock)
    except OSError as error:
        raise SpamnbError(
            f"cannot write the model {path}: {error.strerror}; it is unchanged, "
            "so check its folder's free space and permissions and try again"
        ) from None


@contextmanager
def replacing(path: str, backup: bool = False) -> Iterator[BinaryIO]:
    """Yield the file that takes the place of `path`. Call it with the lock held."""
    with _temporary(path, like=path) as file:
        yield file
        if backup and os.path.isfile(path):
            with _temporary(backup_path(path), like=path) as copy, open(path, "rb") as old:
                copy.writelines(iter(lambda: old.read(1 << 20), b""))


def may_append(path: str) -> bool:
    """A file with a second name may be someone's snapshot, which must not change."""
    return os.stat(path).st_nlink == 1 and os.access(path, os.W_OK)


def append(path: str, stored: JournaledFile, changes: list[CountChange], records: Any) -> None:
    """Call it with the lock held. Nobody sees the change until the commit record is written."""
    plain = [(sign, label, public, tuple(mail)) for sign, label, public, mail in changes]
    change = {"changes": plain, "records": records}
    record = pickle.dumps(change, PROTOCOL)  # for plain values, just what `joblib.dump` writes
    end, tail = stored.tail_start + len(stored.tail), stored.tail + record
    with open(path, "r+b", buffering=0) as file:
        # Root may be writing in a user's folder, where the name could now lead anywhere.
        if not os.path.samestat(os.fstat(file.fileno()), stored.file.status):
            raise OSError(0, "it was replaced meanwhile")
        try:
            file.truncate(end)  # what a killed writer left
            file.seek(end)
            # Cutting this byte off after the commit gives the file another size. Its time may not
            # change, and whoever has just read the old commit record would take that for current.
            record += b"\0"
            while record:
                record = record[file.write(record) :]
            os.fsync(file.fileno())
        except OSError:
            with suppress(OSError):
                file.truncate(end)
            raise
        os.pwrite(file.fileno(), versioned_commit_record(stored.tail_start, tail), VERSION_AT)
        file.truncate(stored.tail_start + len(tail))
        os.fsync(file.fileno())
        stored.file.status = os.fstat(file.fileno())
    stored.tail, stored.version = tail, VERSION
    stored.journal.append(change)
    stored.changes += changes


def backup_path(path: str) -> str:
    return os.path.realpath(path) + ".bak"


@contextmanager
def _temporary(path: str, like: str) -> Iterator[BinaryIO]:
    # One fixed name, so that what a killed writer leaves cannot pile up.
    temporary = path + ".tmp"
    with suppress(FileNotFoundError):
        os.unlink(temporary)
    try:
        with open(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            _match_model(file.fileno(), like)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(temporary)
    # The new file is in place by now, even where a folder cannot be synced.
    with suppress(OSError):
        folder = os.open(os.path.dirname(path), os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _match_model(descriptor: int, model: str, is_lock: bool = False) -> None:
    """Give a file the model's owner and mode, so that root's cron job locks nobody out."""
    try:
        status = os.stat(model)
    except FileNotFoundError:
        return
    mode = stat.S_IMODE(status.st_mode)
    if is_lock:  # whoever can open the lock can hold up the writers
        mode = 0o660 if mode & stat.S_IWGRP else 0o600
    with suppress(PermissionError):
        os.fchown(descriptor, -1, status.st_gid)
        os.fchown(descriptor, status.st_uid, -1)
    if os.fstat(descriptor).st_gid != status.st_gid:
        mode &= ~stat.S_IRWXG  # these rights were given to another group
    with suppress(PermissionError):
        os.fchmod(descriptor, mode)
