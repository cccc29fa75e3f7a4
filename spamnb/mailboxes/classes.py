"""Which class each folder of a CORPUS holds."""

import os
from collections.abc import Container, Iterator, Sequence
from contextlib import ExitStack, suppress

from spamnb.bayes.counts import HAM, SPAM
from spamnb.config import AccountConfig
from spamnb.errors import SpamnbError
from spamnb.mailboxes.labelled import (
    LEFT_OUT,
    MEANINGS,
    ClassFolder,
    Labelled,
    bare_name,
    class_name,
    list_classes,
)
from spamnb.mailboxes.local.directory import mail_names
from spamnb.mailboxes.local.layout import folder_name
from spamnb.mailboxes.local.maildir import is_maildir, maildir_token
from spamnb.mailboxes.message import STDIN, Message
from spamnb.mailboxes.protocol import Account, Folder, ReadOnlyAccount, Role
from spamnb.mailboxes.roles import is_named, role_of_name
from spamnb.mailboxes.sources import check_source, list_source
from spamnb.mailboxes.stamps import change_stamp, tree_stamp


def labelled_sources(corpus: str | None, others: Sequence[tuple[str, str]] = ()) -> list[Labelled]:
    sources = _corpus_sources(corpus) if corpus is not None else []
    sources += [Labelled(class_name(name), source) for name, source in others]
    if not sources:
        raise SpamnbError("no mail was named; give a corpus, or sources of ham and spam")
    if sum(source == STDIN for _, source in sources) > 1:
        raise SpamnbError("stdin can be read only once; name a file for the other source")
    for _, source in sources:
        check_source(source)
    return sources


def _corpus_sources(corpus: str) -> list[Labelled]:
    if corpus != STDIN:
        check_source(corpus)
    sources = []
    if os.path.isdir(corpus) and is_maildir(corpus):
        sources.append(Labelled(HAM, corpus))
        for name in sorted(os.listdir(corpus)):
            path = os.path.join(corpus, name)
            if role_of_name(folder_name(name)) is Role.JUNK and is_maildir(path):
                sources.append(Labelled(SPAM, path))
    elif os.path.isdir(corpus):
        for name in mail_names(corpus):
            path, bare = os.path.join(corpus, name), bare_name(name)
            if MEANINGS.get(bare) != LEFT_OUT and _holds_a_class(path, bare):
                sources.append(ClassFolder(class_name(bare), path))
    if not sources:
        raise SpamnbError(
            f"{corpus} has no classes in it; give a Maildir, or a folder with a folder or mbox "
            "for each class (corpus/ham/ and corpus/spam/), or use --ham and --spam"
        )
    return sources


def _holds_a_class(path: str, name: str) -> bool:
    if os.path.isdir(path):
        return not name.endswith(".sbd")  # Thunderbird's subfolders, of any class
    if not os.path.isfile(path):
        return False
    # A single saved mail may begin like an mbox, but it has a number or a suffix for a name.
    first = next(list_source(path), None)
    if first is None or first.offset is None:
        return name in MEANINGS
    return first.name != path or not ("." in name or name.isdigit())


def has_ham_folder(path: str) -> bool:
    """Whether it has a CORPUS's folder for good mail, and no inbox beside that."""
    names = [bare_name(name) for name in os.listdir(path)]
    return "inbox" not in names and any(MEANINGS.get(name) == HAM for name in names)


class SourceAccount(ReadOnlyAccount):
    """Labelled sources as the folders of an account, so that training has one way to read."""

    def __init__(self, sources: Sequence[Labelled]) -> None:
        super().__init__(AccountConfig("", ""))
        self._sources = {}
        for labelled in sources:
            label, source = labelled.label, labelled.source
            id = STDIN if source == STDIN else os.path.realpath(source)
            role = Role.JUNK if label == SPAM else Role.GOOD
            self._sources[Folder(source, id, role, label=label)] = labelled

    def folders(self) -> list[Folder]:
        return [*self._sources]

    def token(self, folder: Folder) -> str:
        if folder.id == STDIN:
            return ""
        if os.path.isdir(folder.id):
            return maildir_token(folder.id) if is_maildir(folder.id) else tree_stamp(folder.id)
        return change_stamp(folder.id) if os.path.isfile(folder.id) else ""  # or a pipe

    def list(self, folder: Folder, known: Container[str] = ()) -> Iterator[Message]:
        return (message for _, message in list_classes([self._sources[folder]], known))


class _OneSource(SourceAccount):
    def __init__(self, label: str | None, source: str, piped: Iterator[Message] | None) -> None:
        super().__init__([Labelled(label or "", source)])
        self._label, self._piped = label, piped

    def list(self, folder: Folder, known: Container[str] = ()) -> Iterator[Message]:
        if self._piped:
            return self._piped
        return super().list(folder, known) if self._label else list_source(folder.name, known=known)


def open_folders(
    stack: ExitStack,
    corpus: str | None,
    mailboxes: Sequence[tuple[str | None, str, Iterator[Message] | None]],
    password_command: str | None,
    token_command: str | None,
) -> list[tuple[Account, Folder, str | None]]:
    from spamnb.mailboxes.accounts import is_account, open_account

    found: list[tuple[Account, Folder, str | None]] = []
    account: Account
    if corpus is not None and is_account(corpus):
        account = stack.enter_context(open_account(corpus, password_command, token_command))
        folders = account.folders()
        if folders and not any(folder.role in (Role.INBOX, Role.GOOD) for folder in folders):
            raise SpamnbError(
                f"{corpus} is a {folders[0].use or folders[0].role} folder and no account; "
                "name the account, or put --spam or --ham before each folder"
            )
        given: dict[Folder, str | None] = {}
        outside = []
        for label, source, piped in mailboxes:
            if not (named := [folder for folder in folders if _is_meant(folder, source)]):
                outside.append((label, source, piped))
            for folder in named:
                if given.setdefault(folder, label) != label:
                    raise SpamnbError(f"{folder.name} is given two classes; give it one")
        found += [(account, folder, given.get(folder)) for folder in folders]
        mailboxes = outside
    elif corpus is not None:
        account = SourceAccount(labelled_sources(corpus))
        found += [(account, folder, folder.label) for folder in account.folders()]
    for label, source, piped in mailboxes:
        if label is None and not piped and is_account(source):
            account = stack.enter_context(open_account(source, password_command, token_command))
        else:
            check_source(source)
            account = _OneSource(label, source, piped)
            if label is None and os.path.isdir(source) and has_ham_folder(source):
                with suppress(SpamnbError):
                    account = SourceAccount(labelled_sources(source))
        is_plain = not account.config.location
        found += [(account, f, f.label or None if is_plain else None) for f in account.folders()]
    return found


def _is_meant(folder: Folder, source: str) -> bool:
    """Whether `source` is this folder's path or name, or a plain directory above it."""
    if not os.path.exists(source):
        return source != STDIN and is_named(folder.name, source)
    path = os.path.realpath(source)
    if folder.id == path:
        return True
    is_below = folder.id.startswith(os.path.join(path, "")) and not is_maildir(path)
    return is_below and folder.role is Role.GOOD
