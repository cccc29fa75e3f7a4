"""Mail outside any account: the folders of a CORPUS, and each SOURCE as a folder."""

import os
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache

from spamnb.bayes.counts import HAM, SPAM
from spamnb.config import AccountConfig
from spamnb.errors import SpamnbError
from spamnb.mailboxes.files import is_kept, is_mailbox
from spamnb.mailboxes.fingerprints import text_hash
from spamnb.mailboxes.local.maildir import maildir_of
from spamnb.mailboxes.local.takeout import is_of_class
from spamnb.mailboxes.local.tree import Mailbox, holds_mail, may_name_folder, walk
from spamnb.mailboxes.message import STDIN, Message, Source, check_source
from spamnb.mailboxes.names import class_name, folder_name, use_of_name
from spamnb.mailboxes.protocol import Account, Folder, Role
from spamnb.mailboxes.roles import role_of_name

_CLASS_OF_ROLE = {Role.JUNK: SPAM, Role.SENT: "none", Role.SKIPPED: "none"}


class PlainAccount(Account):
    """Sources as the folders of an account, so that every command has one way to read."""

    def __init__(self, sources: Iterable[Source]) -> None:
        super().__init__(AccountConfig("", ""))
        self._sources: dict[Folder, Source] = {}
        self._mailboxes = cache(lambda folder: [*source_mailboxes(self._sources[folder])])
        for source in sources:
            check_source(source.path)
            id = STDIN if source.path == STDIN else os.path.realpath(source.path)
            role = Role.JUNK if source.label == SPAM else Role.GOOD
            self._sources[Folder(source.path, id, role, label=source.label)] = source

    def folders(self) -> list[Folder]:
        return [*self._sources]

    def sync_token(self, folder: Folder) -> str:
        if self._sources[folder].piped:
            return ""
        return text_hash("".join(mailbox.sync_token() for mailbox in self._mailboxes(folder)))

    def list(self, folder: Folder, known: Container[str] = ()) -> Iterator[Message]:
        source, label = self._sources[folder], folder.label
        stored = (m for mailbox in self._mailboxes(folder) for m in mailbox.messages(known))
        for message in filter(is_kept, source.piped or stored):
            if not (label and message.gmail_labels) or is_of_class(message, label):
                yield message


def source_mailboxes(source: Source) -> Iterator[Mailbox]:
    """All at or below the path, less the subfolders and mboxes whose names mean another class."""
    path = source.path
    if not os.path.isdir(path) or maildir_of(path) != path:
        yield Mailbox("", path, "maildir" if os.path.isdir(path) else "mbox")
        return
    for mailbox, subfolders in walk(path):
        is_numbered = mailbox.files and all(map(str.isdecimal, mailbox.files))  # as in MH
        if mailbox.kind in ("maildir", "mh") or is_numbered:
            subfolders.clear()  # each is a SOURCE of its own
        subfolders[:] = [name for name in subfolders if _fits_class(name, source)]
        files = [n for n in mailbox.files if not may_name_folder(n) or _fits_class(n, source)]
        yield mailbox._replace(files=files)


def _fits_class(file_name: str, source: Source) -> bool:
    name = folder_name(file_name)
    meaning = use_of_name(name, "class")
    if not (meaning or source.in_corpus):  # where any name may be a topic
        meaning = _CLASS_OF_ROLE.get(role_of_name(name), "")
    return not (meaning and source.label) or meaning == (SPAM if source.label == SPAM else HAM)


def corpus_sources(corpus: str) -> Sequence[Source]:
    """A SOURCE for each class."""
    sources = []
    if corpus != STDIN:
        check_source(corpus)
    if os.path.isdir(corpus):
        top, subfolders = next(walk(corpus))
        for file_name in sorted([*top.files, *subfolders]):
            path, name = os.path.join(corpus, file_name), folder_name(file_name)
            meaning = use_of_name(name, "class")
            # NAME.sbd holds Thunderbird's subfolders, of any class.
            if meaning == "none" or file_name.endswith(".sbd"):
                continue
            is_file = os.path.isfile(path)
            is_mbox = is_file and os.path.getsize(path) and is_mailbox(path)
            if file_name in subfolders or is_mbox or (is_file and meaning):
                sources.append(Source(class_name(name), path, in_corpus=True))
    if not sources:
        raise SpamnbError(
            f"{corpus} has no classes in it; give a Maildir, or a folder with a folder or mbox "
            "for each class (corpus/ham/ and corpus/spam/), or use --ham and --spam"
        )
    return sources


def is_corpus(path: str) -> bool:
    """Whether it has classes, and no mail beside them."""
    with suppress(SpamnbError):
        classes = {os.path.basename(source.path) for source in corpus_sources(path)}
        top, _ = next(walk(path))
        return not holds_mail(path, [name for name in top.files if name not in classes])
    return False
