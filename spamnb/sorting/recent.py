"""The mail that has come lately, and what the model makes of it."""

import math
from collections import Counter, deque
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import NamedTuple

from spamnb.bayes.decision import Decision
from spamnb.classifier import Classifier
from spamnb.errors import Unreadable
from spamnb.learning.folders import KnownFolder
from spamnb.learning.keys import adopt_earlier_key, key_of
from spamnb.mail import header
from spamnb.mail.decoding import header_text
from spamnb.mail.mime import Mail
from spamnb.mailboxes.message import Message
from spamnb.mailboxes.reading import Fetched, read
from spamnb.store.draft import Draft

_MOST_MAILS = 2000
"""Of one folder. After a first sync, every file in it is new."""
_MOST_GROUPS = 10


class RecentMail(NamedTuple):
    folder: KnownFolder
    message: Message
    fetched: Fetched
    time: int

    def field(self, name: str) -> str:
        text = header_text(header.first([*self.fetched.mail.fields], name))
        if "=?" in text:  # a forwarder may have encoded it a second time
            text = header_text(text.encode(), b"utf-8")
        return " ".join(text.split())


def recent_mail(
    folder: KnownFolder, since: float, moved: Container[str] = (), headers_only: bool = False
) -> Iterator[RecentMail]:
    """Newest first. `moved` holds the keys of mails that are wanted however old they are."""
    fingerprints = (
        {fingerprint for fingerprint, copy in folder.copies.items() if copy.key in moved}
        if moved
        else ()
    )
    # An mbox does not say when each mail came, but it grows at its end.
    listed = (
        m for m in folder.list() if not m.time or m.time >= since or m.fingerprint in fingerprints
    )
    messages = reversed(deque(listed, _MOST_MAILS))
    for mail in fetched_mail(folder, messages, headers_only):
        if (
            mail.time >= since or mail.message.fingerprint in fingerprints
        ) and not mail.fetched.flags.deleted:
            yield mail


def fetched_mail(
    folder: KnownFolder, messages: Iterable[Message], headers_only: bool = False
) -> Iterator[RecentMail]:
    """What cannot be read is left to training, which names it."""
    account = folder.account
    is_synced = account.is_synced(folder.folder)
    fetch = account.fetch_headers if headers_only else account.fetch
    for message in fetch(folder.folder, messages):
        try:
            fetched = read(message)
        except Unreadable:
            continue
        time = message.time
        if is_synced or not time:  # a synced file bears the time of its download
            time = header.arrival_time(header.split_fields(fetched.mail.header)) or time
        yield RecentMail(folder, message, fetched, time)


def key_in(draft: Draft, mail: RecentMail) -> str:
    key = key_of(mail.fetched, draft.ledger.has_format_1_keys)
    adopt_earlier_key(draft.ledger, key, None)
    return key.key


def judged_unlearned(
    draft: Draft, mails: Sequence[RecentMail]
) -> Iterator[tuple[RecentMail, Decision, Mail | None]]:
    """By a model without the mail, as one that was learned by mistake would vouch for itself.

    The mails are left out in groups, each about a tenth of a class at most.
    """
    entries, keys = draft.ledger.entries, [key_in(draft, mail) for mail in mails]
    learned, sizes = Counter(entries[k].label for k in keys if k in entries), draft.sizes().mails
    share = max((count / sizes[label] for label, count in learned.items()), default=0)
    groups = min(len(mails), max(1, math.ceil(_MOST_GROUPS * share)))
    for group in range(groups):
        left_out = {key: entries.pop(key) for key in keys[group::groups] if key in entries}
        classifier = Classifier.of(draft.model(), draft.senders())
        for mail in mails[group::groups]:
            yield mail, *classifier.examine(mail.fetched.mail)
        entries.update(left_out)
