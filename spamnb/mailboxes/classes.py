"""What learning/ still imports."""

from collections.abc import Sequence

from spamnb.mailboxes.labelled import Labelled
from spamnb.mailboxes.local.maildir import is_maildir
from spamnb.mailboxes.names import class_name
from spamnb.mailboxes.plain import PlainAccount, corpus_sources
from spamnb.mailboxes.sources import Source


def labelled_sources(corpus: str | None, others: Sequence[tuple[str, str]] = ()) -> list[Source]:
    sources = [Source(class_name(name), path) for name, path in others]
    if corpus and is_maildir(corpus):
        junk = [Source("spam", f"{corpus}/.Junk")] if is_maildir(f"{corpus}/.Junk") else []
        return [Source("ham", corpus), *junk, *sources]
    return [*(corpus_sources(corpus) if corpus is not None else []), *sources]


class SourceAccount(PlainAccount):
    def __init__(self, sources: Sequence[Source | Labelled]) -> None:
        super().__init__(Source(*source) for source in sources)
