"""A model being changed. A small change joins the journal; a large one writes a new file."""

import resource
from collections import Counter
from contextlib import suppress
from typing import Any, NamedTuple

from spamnb.bayes.counts import SPAM, good_and_spam
from spamnb.errors import SpamnbError
from spamnb.scoring.fitted import is_fit_current, unfitted
from spamnb.scoring.judge import needs_own_ham
from spamnb.senders.book import ModelMail, Senders
from spamnb.store.atomic import append, may_append, replacing
from spamnb.store.blocks import zstd
from spamnb.store.file import ModelFile, senders_with_site, signature_at, site_file, with_site
from spamnb.store.journaled import JournaledFile
from spamnb.store.ledger import MAILS, Ledger, Packed
from spamnb.store.model import CountChange, Model, Settings
from spamnb.store.spool import Spool

_JOURNAL_BYTES = 1_000_000
"""Every delivery reads the journal, so it is compacted at this size: some 300 mails."""
_MOST_MAILS_APPENDED = 200
_MEMORY_FOR_ANY_COMPACTION = 1 << 30


class Sizes(NamedTuple):
    mails: dict[str, int]
    public_ham: int

    @property
    def needs_own_ham(self) -> bool:
        return needs_own_ham(self.mails, self.public_ham)


class Draft:
    """Edit `settings` and `ledger`, and `save` as often as you like.

    Without `origin` it starts empty. A new model with a `site` holds only a user's own mail, and
    is read on top of that model.
    """

    def __init__(self, origin: str | None, site: str | None = None) -> None:
        self.file = ModelFile(origin) if origin else None
        """As it was opened, or last saved."""
        self.ledger = self.file.ledger() if self.file else Ledger()
        self.settings = self.file.settings if self.file else Settings()
        if site and not self.file:
            self.settings = ModelFile(site).settings._replace(site=site, keep=0)
        self.refit_share = 0.1
        """The verdict is fitted again once this share of the spam or good mail has changed."""
        self._spool = Spool()

    @property
    def _stored(self) -> JournaledFile | None:
        """None where there is no journal to append to."""
        return (
            self.file.stored if self.file and isinstance(self.file.stored, JournaledFile) else None
        )

    def is_current(self, path: str) -> bool:
        """Whether no other process has made or changed the file since it was opened or saved."""
        return signature_at(path) == (self.file.signature if self.file else None)

    def hold(self, packed: bytes) -> Packed:
        """Put `pack_features(...)` aside, and return what an Entry keeps in its place."""
        return self._spool.hold(packed)

    def sizes(self) -> Sizes:
        """As it was opened, or last saved."""
        if not self.file:
            return Sizes({}, 0)
        sums = self.file.stored.sums
        mails, public_ham = Counter(sums["classes"]), sums["public_ham"]
        journaled = self._stored.changes if self._stored else []
        for sign, label, public, _ in journaled:
            mails[label] += sign
            if public and label != SPAM:
                public_ham += sign
        return Sizes(dict(sorted((+mails).items())), public_ham)

    def model(self) -> Model:
        """The counts as the ledger now stands, with the stored fit. Later edits leave it alone."""
        if self._stored:
            own = self._stored.model(self._pending())
        else:
            from spamnb.store.recount import Recount

            counts = Recount(list(self.ledger.entries.values())).counts()
            fit = self.file.stored.model().fit if self.file else unfitted(counts.mails)
            own = Model(self.settings, counts, fit)
        return with_site(own._replace(settings=self.settings), site_file(self.settings.site))

    def senders(self) -> Senders:
        own = ModelMail(self.ledger.histories, self.ledger.label_of)
        return senders_with_site(own, site_file(self.settings.site))

    @property
    def is_compaction_due(self) -> bool:
        """Whether the stored fit no longer suits the ledger. Save before judging, then."""
        if not self._stored or len(self.ledger.entries.changes()) > _MOST_MAILS_APPENDED:
            return True
        return _needs_new_fit(self._stored, self._pending(), self.refit_share)

    @property
    def has_forgotten_words(self) -> bool:
        """Whether the file may show words of a forgotten mail, until it is compacted."""
        journal = self._stored.journal if self._stored else []
        return any(None in record["records"].get(MAILS, {}).values() for record in journal)

    def save(self, path: str, backup: bool = False, compact: bool = False) -> Sizes:
        """Call it with the lock held. With `compact`, the journal is left with no mail in it."""
        stored, changed = self._stored, len(self.ledger.entries.changes())
        if not stored or backup or self.settings != stored.settings:
            return self.rewrite(path, backup)
        if changed > _MOST_MAILS_APPENDED or (compact and (changed or stored.changes)):
            return self.rewrite(path)

        changes, journal_bytes = self._pending(), len(stored.tail)
        is_due = _needs_new_fit(stored, changes, self.refit_share)
        if records := self.ledger.record_changes(in_journal=len(stored.changes)):
            if not may_append(path):
                return self.rewrite(path)
            append(path, stored, changes, records)
            self.ledger.saved_in(stored)
        if is_due or _passes(journal_bytes, len(stored.tail), _JOURNAL_BYTES):
            # The change is safe by now. Where memory or the disk is short, a later run compacts it.
            with suppress(Exception):  # short of memory, an import can raise nearly anything
                return self.rewrite(path)
        return self.sizes()

    def rewrite(self, path: str, backup: bool = False, fit: Any = None) -> Sizes:
        """Count the whole ledger, fit the verdict unless `fit` is given, and write a new file."""
        from spamnb.store.compaction import write_compacted

        old_stems = self.file.stored.stems() if self.file else ()
        try:
            with replacing(path, backup) as file:
                write_compacted(file, self.settings, self.ledger, old_stems, fit)
        except (MemoryError, zstd.ZstdError):  # on checked data, zstd fails only for memory
            raise SpamnbError(
                f"too little memory to write the model {path}; it is unchanged, "
                "so run `spamnb train` on your folders with more"
            ) from None
        self.file = ModelFile(path)
        self.ledger.saved_in(self.file.stored)
        return self.sizes()

    def _pending(self) -> list[CountChange]:
        """The mails to add to the stored counts, and then those to take out."""
        pairs = self.ledger.entries.changes().values()
        added = [(+1, new.label, new.public, new.terms()) for _, new in pairs if new]
        taken = sorted((old for old, _ in pairs if old), key=lambda entry: entry.place_in_file)
        return added + [(-1, e.label, e.public, e.terms()._replace(stems="")) for e in taken]


def prepare_to_compact() -> None:
    """Import what a compaction needs, which takes 0.15 s. Call it while workers read the mail."""
    import spamnb.store.compaction  # noqa: F401


def _needs_new_fit(stored: JournaledFile, new: list[CountChange], share: float) -> bool:
    """Another version made the fit, or `share` of the spam or of the own good mail has changed."""
    if not is_fit_current(stored.contents["fit"]):
        # Under Dovecot's limit a large model's compaction would fail again at every correction.
        limit, _ = resource.getrlimit(resource.RLIMIT_AS)
        if limit == resource.RLIM_INFINITY or limit >= _MEMORY_FOR_ANY_COMPACTION:
            return True
    good, spam = good_and_spam(stored.sums["classes"])
    # A compaction costs more in a larger model, so there it waits for more changes.
    fewest = max(1, (good + spam) // 500)
    before = Counter(label == SPAM for _, label, _, _ in stored.changes)
    after = before + Counter(label == SPAM for _, label, _, _ in new)
    return any(
        _passes(before[is_spam], after[is_spam], max(fewest, int(size * share)))
        for is_spam, size in ((True, spam), (False, good - stored.sums["public_ham"]))
    )


def _passes(before: int, after: int, limit: int) -> bool:
    """Once for each multiple of the limit, so that a failed compaction is not retried at once."""
    return after // limit > before // limit
