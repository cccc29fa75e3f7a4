"""Find the spam that lies in the inbox, so that it is not learned as good mail."""

import math
from collections.abc import Mapping, Sequence

from spamnb.bayes.counts import HAM, SPAM
from spamnb.learning import rules
from spamnb.learning.gather import Mails
from spamnb.learning.spamminess import entries_after, spamminess
from spamnb.mailboxes.protocol import Role
from spamnb.store.ledger import Entry

_TESTED_AT_A_TIME = 3000
_INBOX_SAMPLE = 250
_CLEAN_SHARE = 0.015
_PLAIN_SPAM, _LIKELY_SPAM = 0.6, 0.3
"""On the scale of `spamminess`."""


def spam_in_inbox(mails: Mails) -> set[str]:
    """The spam that would be taken or left as ham, since no model had judged it."""
    thrown_away, unread, backlog = _unjudged(mails)
    if not (thrown_away or unread or backlog):
        return set()
    entries = entries_after(mails)
    # The fit copes with a little spam. Sifting a clean inbox would only cost it its hardest ham.
    sample = backlog[:: max(2, len(backlog) // _INBOX_SAMPLE)]
    if len(_scoring_over(_PLAIN_SPAM, sample, entries)) > max(2, len(sample) * _CLEAN_SHARE):
        unread += backlog
    likely = _scoring_over(_LIKELY_SPAM, unread, entries)
    return likely | _scoring_over(_PLAIN_SPAM, thrown_away, entries)


def _unjudged(mails: Mails) -> tuple[list[str], list[str], list[str]]:
    """The keys of the mail just deleted, of the unread, and of what was read before our time."""
    thrown_away, unread, backlog = [], [], []
    for key, mail in mails.items():
        is_new = mail.folder and mail.folder.role == Role.INBOX and not mail.learned
        if not (is_new or rules.is_thrown_away(mail)) or mails.wanted_class(key) != HAM:
            continue
        if mail.history.correction or rules.is_plainly_wanted(mail.history):
            continue
        if not is_new:
            thrown_away.append(key)
        elif not mail.history.is_read:
            unread.append(key)
        elif not mails.locations[key].folder.last.was_complete:
            backlog.append(key)
    return thrown_away, unread, backlog


def _scoring_over(level: float, keys: Sequence[str], entries: Mapping[str, Entry]) -> set[str]:
    keys = [key for key in keys if key in entries]
    # A part at a time bounds the memory, and leaves good mail to compare with if this is all.
    good = sum(1 for entry in entries.values() if entry.label != SPAM)
    parts = math.ceil(len(keys) / max(1, min(good // 2, _TESTED_AT_A_TIME)))
    found = set()
    for part in (keys[first::parts] for first in range(parts)):
        left_out = set(part)
        trusted = [entry for key, entry in entries.items() if key not in left_out]
        scores = spamminess([entries[key] for key in part], trusted)
        found |= {key for key, score in zip(part, scores) if score > level}
    return found
