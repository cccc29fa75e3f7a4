"""Short texts by which a later run knows a message, or a folder, to be unchanged."""

import os
from collections.abc import Iterable
from contextlib import suppress

from xxhash import xxh3_64_hexdigest, xxh32_hexdigest


def file_fingerprint(name: str, status: os.stat_result) -> str:
    """`name` is as much of the file's name as lasts. A rename keeps all the rest."""
    return text_hash(f"{name}/{status.st_ino}/{status.st_size}/{status.st_mtime_ns}")


def content_fingerprint(raw: bytes) -> str:
    # Appending to an mbox may add a blank line to the mail that was its last.
    return xxh3_64_hexdigest(raw.rstrip())


def text_hash(text: str) -> str:
    return xxh3_64_hexdigest(text.encode("utf-8", "surrogatepass"))


def short_hash(data: bytes) -> str:
    """For telling two versions of one mail apart, and not among many mails."""
    return xxh32_hexdigest(data)


def files_hash(paths: Iterable[str]) -> str:
    """Differs after any write to one of the files, even by a reader that puts its mtime back."""
    fingerprints = []
    for path in paths:
        with suppress(OSError):
            status = os.stat(path)
            fingerprints.append(file_fingerprint(str(status.st_ctime_ns), status))
    return text_hash("".join(fingerprints))
