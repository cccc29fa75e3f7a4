"""A model file, open for reading. It stays readable when a writer replaces it."""

import io
import os
import pickle
import re
import stat
from collections.abc import Iterator
from typing import Any, NoReturn

from spamnb.errors import SpamnbError

_CURE = "restore a backup with `spamnb load`, or start over with `spamnb train --fresh CORPUS`"
_MARKS = (b"spamnb\0\0", b"spamnb\0\2", b"spamnb\0\3")
_VERSION = b"X\x07\0\0\0versionq\x03K"
_START = b"\x80\x03}q\0(X\x06\0\0\0formatq\x01X\x06\0\0\0spamnbq\x02" + _VERSION
OPENING_BYTES = len(_START) + 1
"""Every format opens as a pickled {"format": "spamnb", "version": N, ...}."""


class _DataOnly(pickle.Unpickler):
    def find_class(self, module_name: str, global_name: str, /) -> NoReturn:
        raise pickle.UnpicklingError("a model holds no code")


class OpenFile:
    """It is read and not mapped, as a mapping would crash when a backup is copied over it."""

    _descriptor = -1

    def __init__(self, path: str) -> None:
        self.path = path
        try:
            if not stat.S_ISREG(os.stat(path).st_mode):
                raise SpamnbError(f"the model {path} is not a file; name one with --model")
            self._descriptor = os.open(path, os.O_RDONLY)
        except FileNotFoundError:
            raise SpamnbError(f"no model at {path}; run `spamnb train CORPUS` first") from None
        except OSError as error:
            raise SpamnbError(
                f"cannot read the model {path}: {error.strerror}; check the path and its owner"
            ) from None
        self.status = os.fstat(self._descriptor)
        if not self.status.st_size:
            raise SpamnbError(f"the model {path} is empty; {_CURE}")

    def __del__(self, close: Any = os.close) -> None:
        if self._descriptor >= 0:
            close(self._descriptor)

    def read(self, start: int, end: int) -> bytes:
        if not 0 <= start <= end <= os.fstat(self._descriptor).st_size:
            raise self.damaged()
        return os.pread(self._descriptor, end - start, start)

    def chunks(self, start: int, end: int) -> Iterator[bytes]:
        step = 1 << 16
        for at in range(start, end, step):
            yield os.pread(self._descriptor, min(step, end - at), at)

    def version(self) -> int | None:
        """None for a format so new that its number is written in another way."""
        opening = self.read(0, min(200, self.status.st_size))
        if opening.startswith(_START) and len(opening) > len(_START):
            return opening[len(_START)]
        ending = self.read(max(0, self.status.st_size - 60), self.status.st_size)
        if any(mark in opening + ending for mark in _MARKS):
            raise self.damaged()
        if re.search(rb"format.{2,8}spamnb.{2,8}version", opening, re.S):
            return None
        raise SpamnbError(f"{self.path} is not a spamnb model; name another with --model")

    def unpickle(self, data: bytes) -> list[Any]:
        """The values of the pickles that stand in `data`, one after another."""
        stream, values = io.BytesIO(data), []
        try:
            while stream.tell() < len(data):
                values.append(_DataOnly(stream).load())
        except MemoryError:
            raise
        except Exception:  # unpickling can raise nearly anything
            raise self.damaged() from None
        return values

    def damaged(self) -> SpamnbError:
        return SpamnbError(f"the model {self.path} is damaged; {_CURE}")
