"""`spamnb filter`. Whatever goes wrong, the mail that came in goes out."""

import os
import select
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

import click

from spamnb.cli.common import examples, model_option, threshold_option
from spamnb.errors import SpamnbError
from spamnb.mail import limits

if TYPE_CHECKING:
    from spamnb.bayes.decision import Decision

# Together these stay under the ten seconds that Dovecot's Sieve gives a filter.
DEADLINE_SECONDS = 5
SECOND_TRY_SECONDS = 2
SECOND_TRY_BYTES = 64_000

_unwritten: list[bytes] | None = []
"""What has been read of the mail, for `pass_through`. None once writing has begun."""


class _OutOfTime(BaseException):
    """No Exception, so that nothing on the way mistakes it for its own."""


@click.command("filter", epilog=examples("spamnb filter < mail.eml | head -3"))
@click.option(
    "--spamassassin-headers",
    is_flag=True,
    help="Also write X-Spam-Status, X-Spam-Level and, on spam, X-Spam-Flag.",
)
@threshold_option
@model_option
def filter_command(spamassassin_headers: bool, threshold: float | None, model: str | None) -> None:
    """Copy a mail to stdout with an X-Spamnb header.

    This is the command for procmail, maildrop and Sieve. Exit 0 means that the whole mail
    was written with its verdict. On a failure it writes the mail unchanged and exits 75.
    """
    global _unwritten
    # Imported here so that even a broken installation passes the mail on.
    from spamnb.report.headers import with_verdict

    if os.isatty(0):
        raise SpamnbError("no mail on stdin; pipe one in")
    _unwritten, size = [], 0
    chunks = _stdin_chunks()
    for chunk in chunks:
        _unwritten.append(chunk)
        size += len(chunk)
        if size > limits.MAIL_BYTES:
            break
    mail = b"".join(_unwritten)
    _unwritten = [mail]

    judged = with_verdict(mail, _decide(mail, model, threshold), spamassassin_headers)
    _unwritten = None
    _write(judged)
    for chunk in chunks:  # the rest of a mail that is too large to hold
        _write(chunk)
    os._exit(0)  # all is written, and Python's clean-up would add a tenth to a delivery


def _decide(mail: bytes, model: str | None, threshold: float | None) -> "Decision":
    from spamnb.classifier import Classifier
    from spamnb.scoring.judge import Options

    classifier = None
    with suppress(_OutOfTime), _deadline(DEADLINE_SECONDS):
        classifier = Classifier(model, Options(threshold=threshold))
        return classifier.classify(mail)
    if classifier is None:
        raise SpamnbError("the model took too long to open; check its disk")
    # Else a mail that is made slow to read would have a way into the inbox.
    with suppress(_OutOfTime), _deadline(SECOND_TRY_SECONDS):
        return classifier.classify(mail[:SECOND_TRY_BYTES])
    return classifier.unscored("scoring ran out of time")


@contextmanager
def _deadline(seconds: int) -> Iterator[None]:
    def interrupt(*_: object) -> None:
        raise _OutOfTime

    signal.signal(signal.SIGALRM, interrupt)
    signal.alarm(seconds)
    try:
        yield
    finally:
        signal.alarm(0)


def pass_through() -> None:
    """After a failure, write the mail as it came, unless some of it has been written."""
    if _unwritten is not None and not os.isatty(0):
        with suppress(OSError):
            for chunk in _unwritten:
                _write(chunk)
            for chunk in _stdin_chunks():
                _write(chunk)


# Python's buffered streams take a non-blocking pipe's "not yet" for the end, and cut the mail.
def _stdin_chunks() -> Iterator[bytes]:
    while select.select([0], [], []) and (chunk := os.read(0, 1 << 20)):
        yield chunk


def _write(data: bytes) -> None:
    rest = memoryview(data)
    while rest and select.select([], [1], []):
        rest = rest[os.write(1, rest) :]
