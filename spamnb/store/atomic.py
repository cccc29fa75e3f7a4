"""Replace a model so that readers and crashes see the old one or the new, never a mix."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from spamnb.errors import SpamnbError


@contextmanager
def locked(path: str) -> Iterator[str]:
    """Keep other writers out, and yield the path behind any symlink. Readers take no lock."""
    real = os.path.realpath(path)
    try:
        os.makedirs(os.path.dirname(real), mode=0o700, exist_ok=True)
        lock = os.open(real + ".lock", os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
        try:
            if os.fstat(lock).st_nlink == 1:  # never hand over a file linked in by someone else
                _give_to_owner(lock, real)
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield real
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
    with _temporary(path, owner_of=path) as file:
        yield file
        if backup and os.path.isfile(path):
            with _temporary(backup_path(path), owner_of=path) as copy, open(path, "rb") as old:
                shutil.copyfileobj(old, copy)


def backup_path(path: str) -> str:
    return os.path.realpath(path) + ".bak"


@contextmanager
def _temporary(path: str, owner_of: str) -> Iterator[BinaryIO]:
    # One fixed name, so that what a killed writer leaves cannot pile up.
    temporary = path + ".tmp"
    with suppress(FileNotFoundError):
        os.unlink(temporary)
    try:
        with open(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            _give_to_owner(file.fileno(), owner_of)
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


def _give_to_owner(descriptor: int, model: str) -> None:
    """So that root's cron job does not lock a user out of their own model."""
    with suppress(FileNotFoundError, PermissionError):
        status = os.stat(model)
        os.fchown(descriptor, status.st_uid, status.st_gid)
