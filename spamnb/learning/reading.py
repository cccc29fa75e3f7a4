"""All that training needs from one message. This is the slow part, which the workers do."""

import os
from collections.abc import Container, Mapping
from functools import cached_property
from typing import NamedTuple

from spamnb import correspondents
from spamnb.bayes.counts import SPAM, Features, good_and_spam
from spamnb.errors import Unreadable
from spamnb.learning.keys import Keys, keys_of
from spamnb.learning.verdicts import is_stamped_on_top, stamped_verdict
from spamnb.mail import header
from spamnb.mail.arrival import arrival_time
from spamnb.mail.mime import Mail
from spamnb.mailboxes.message import Flags, Gone, Message
from spamnb.mailboxes.protocol import Role
from spamnb.mailboxes.reading import read
from spamnb.scoring.judge import Judge, Options
from spamnb.scoring.public import needs_own_ham
from spamnb.senders.sender import Sender, sender_of
from spamnb.store.file import ModelFile
from spamnb.store.ledger import Packed
from spamnb.store.model import Settings
from spamnb.store.terms import pack_features

FEWEST_TO_JUDGE = 20
"""With fewer spam or good mails than this, a model's suspicion means little."""


class Job(NamedTuple):
    message: Message
    role: Role
    label: str | None
    is_new_in_inbox: bool = False
    is_in_unknown_folder: bool = False
    """If so, it may be needed to tell whether that folder is mostly spam."""


class Reading(NamedTuple):
    keys: Keys
    name: str
    date: int
    """By its own headers, else 0."""
    file_time: int
    public: bool
    flags: Flags
    verdict: str
    on_top: bool
    packed: Packed | None = None
    log_odds: float | None = None
    subject: str = ""
    sender: str = ""
    recipients: tuple[str, ...] = ()
    is_reply: bool = False
    is_marked_spam: bool = False
    shown: Sender | None = None

    @property
    def time(self) -> int:
        return self.date or self.file_time


class Problem(NamedTuple):
    text: str
    """Empty for a message that has gone since it was listed."""
    is_lasting: bool


class Reader:
    """`current` holds the keys whose features the model has, and `oldest_kept` is by class."""

    def __init__(
        self,
        settings: Settings,
        model_path: str | None,
        current: Container[str],
        oldest_kept: Mapping[str, int],
        has_format_1_keys: bool,
    ) -> None:
        self._extractor = settings.extractor()
        self._model_path = model_path
        self._current, self._oldest_kept = current, oldest_kept
        self._has_format_1_keys = has_format_1_keys

    def read(self, job: Job) -> Reading | Problem:
        message = job.message
        try:
            return self._read(job)
        except Gone:
            return Problem("", is_lasting=False)
        except Unreadable as problem:
            is_lasting = message.content is not None or os.access(message.id, os.R_OK)
            return Problem(f"skipped {message.name}: {problem}", is_lasting)

    def _read(self, job: Job) -> Reading:
        message = job.message
        fetched = read(message)
        fields = list(fetched.mail.notes.items())  # the topmost of each name
        verdict = stamped_verdict(fields)
        reading = Reading(
            keys_of(fetched, self._has_format_1_keys),
            message.name,
            arrival_time(fields) or 0,
            message.time,
            message.public,
            fetched.flags,
            verdict,
            verdict == SPAM and is_stamped_on_top(header.split_fields(fetched.mail.header)),
        )
        if job.role is Role.SENT:
            recipients = correspondents.addresses(fields, "to", "cc", "bcc")
            sender = correspondents.proven_sender(fields)
            return reading._replace(sender=sender, recipients=tuple(recipients))
        if job.label == SPAM or job.is_new_in_inbox or job.is_in_unknown_folder:
            reading = reading._replace(
                sender=correspondents.proven_sender(fields),
                is_reply=bool(header.first(fields, "in-reply-to")),
                is_marked_spam=fetched.flags.junk or _is_marked_spam(fields),
            )
        if not self._needs_features(job, reading):
            return reading
        mail = Mail(fetched.mail)
        features = self._extractor.features(mail)
        return reading._replace(
            packed=pack_features(features),
            shown=sender_of(fetched.mail, mail),
            log_odds=self._log_odds(features) if job.is_new_in_inbox else None,
            subject=" ".join(mail.subject[:200].split()),
        )

    def _needs_features(self, job: Job, reading: Reading) -> bool:
        if job.is_in_unknown_folder:
            return True
        if job.label is None or reading.keys.key in self._current:
            return False
        return reading.time >= self._oldest_kept.get(job.label, 0)

    def _log_odds(self, features: Features) -> float | None:
        return round(self._judge.decide(features).spam_log_odds, 1) if self._judge else None

    @cached_property
    def _judge(self) -> Judge | None:
        if self._model_path is None:
            return None
        model = ModelFile(self._model_path).model()
        mails, public_ham = model.counts.mails, model.counts.public_ham
        if min(good_and_spam(mails)) < FEWEST_TO_JUDGE or needs_own_ham(mails, public_ham):
            return None
        return model.judge(Options())


def _is_marked_spam(fields: header.Fields) -> bool:
    """Whether another filter says so, in the fields that SpamAssassin and rspamd write."""
    values = (header.first(fields, name) for name in ("x-spam-flag", "x-spam-status", "x-spam"))
    return any(value.lower().startswith(b"yes") for value in values)
