"""Training, for Python programs and the command line alike. See docs/api.md."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator

from spamnb.config import model_path
from spamnb.errors import SpamnbError
from spamnb.learning.correction import correct_mails, forget_mails
from spamnb.learning.summary import Summary
from spamnb.learning.update import ModelOptions, ModelUpdate
from spamnb.mailboxes.message import Message
from spamnb.mailboxes.named import Single, open_named
from spamnb.mailboxes.names import class_name
from spamnb.mailboxes.reading import given_message

Path = str | os.PathLike[str]
Source = Path | bytes
"""The path of a mail file, mailbox or folder, or the bytes of one mail."""


def train(
    corpus: Path | None = None,
    sources: Iterable[tuple[str, Source]] = (),
    *,
    model: Path | None = None,
    language: str | None = None,
    vocabulary: Iterable[str] | None = None,
    keep: int | None = None,
    fresh: bool = False,
    jobs: int | None = None,
    warn: Callable[[str], None] = warnings.warn,
    progress: Callable[[int], None] | None = None,
    password_command: str | None = None,
    token_command: str | None = None,
    dry_run: bool = False,
) -> Summary:
    """Add an account or corpus and any (class, source) pairs to the model, as `spamnb train` does.

    `warn` hears of each file that is skipped, and `progress` of each mail that is read.
    """
    stems = None if vocabulary is None else tuple(vocabulary)
    options = ModelOptions(model_path(model), language, stems, keep, fresh, dry_run=dry_run)
    pairs = list(sources)
    paths = [(name, os.fspath(path)) for name, path in pairs if not isinstance(path, bytes)]
    given = [Single(class_name(c), _message(raw)) for c, raw in pairs if isinstance(raw, bytes)]
    if given and corpus is None and not paths:
        return correct_mails(options, given, warn)
    corpus = None if corpus is None else os.fspath(corpus)
    with open_named(corpus, paths, password_command, token_command) as (folders, singles):
        if not folders:
            return correct_mails(options, singles + given, warn)
        from spamnb.learning.reader import Hooks
        from spamnb.learning.run import learn  # a correction has to be quick

        for folder in folders:
            folder.account.is_dry_run = dry_run
        return learn(ModelUpdate(options), folders, singles + given, Hooks(warn, progress, jobs))


def forget(
    sources: Iterable[Source],
    *,
    model: Path | None = None,
    warn: Callable[[str], None] = warnings.warn,
) -> Summary:
    """Take mails out of the model, exactly, as `spamnb forget` does."""

    def mails() -> Iterator[tuple[Message, bool]]:
        """Each with whether it was given by itself."""
        for source in sources:
            if isinstance(source, bytes):
                yield _message(source), True
                continue
            with open_named(None, [(None, os.fspath(source))]) as (folders, singles):
                yield from ((single.message, True) for single in singles)
                for account, folder, _ in folders:
                    if not folder.is_ignored:
                        yield from ((m, False) for m in account.fetch(folder, account.list(folder)))

    return forget_mails(model_path(model), mails(), warn)


def _message(mail: bytes) -> Message:
    if not mail.strip():
        raise SpamnbError("the mail is empty")
    return given_message(mail)
