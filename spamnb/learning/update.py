"""A change to a model: its settings, its lock, putting mail in and taking it out, and saving."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import reduce
from typing import NamedTuple

from spamnb.errors import SpamnbError
from spamnb.features.extract import feature_version, is_current
from spamnb.features.snowball import stemmer_name
from spamnb.history.apply import apply
from spamnb.history.events import Event
from spamnb.history.record import JUNKED, History
from spamnb.learning.reading import Reading
from spamnb.learning.rules import wanted_class
from spamnb.learning.state import MOVES, FolderRecord, MailState
from spamnb.learning.summary import Summary
from spamnb.store.atomic import locked
from spamnb.store.draft import Draft
from spamnb.store.file import ModelFile
from spamnb.store.ledger import Entry, Ledger
from spamnb.units import DAY

RUNS = "runs"
"""By account key, or "" for other sources: when a run last `ran`, `learned` something, and
`weighed` every mail."""
_LATEST = "latest"


class ModelOptions(NamedTuple):
    """The model to change, and the settings asked for. None leaves one as the model has it."""

    path: str
    language: str | None = None
    vocabulary: tuple[str, ...] | None = None
    keep: int | None = None
    fresh: bool = False
    site: str | None = None
    """The model on top of which a new one is read."""
    dry_run: bool = False


class ModelUpdate:
    """Reading mail takes long, so the model is opened at once and locked only to be changed."""

    def __init__(self, options: ModelOptions) -> None:
        if os.path.exists(options.path) and not os.path.isfile(options.path):
            raise SpamnbError(f"the model {options.path} is not a file; name one with --model")
        self.options, self.summary = options, Summary()
        self.taught: dict[str, bool] = {}
        """The mails whose class has changed, each with whether it is new to the model."""
        self._path = options.path
        self._open()
        if options.fresh:
            with suppress(SpamnbError):  # there may be no model, or a damaged one
                self._keep_moves(ModelFile(options.path).ledger())

    def _keep_moves(self, old: Ledger) -> None:
        """No folder shows which mail lies in junk by our verdict, or was rescued from there."""
        self.ledger.records(MOVES).update(old.records(MOVES).as_dict())
        for key, history in old.histories.all().items():
            if history.sorted_at or (history.last_move and not history.correction):
                uncorrected = history._replace(correction=None, corrected_in=None)
                self.ledger.histories.put(key, uncorrected._replace(learned_before=None))

    def _open(self) -> None:
        options = self.options
        origin = options.path if os.path.exists(options.path) and not options.fresh else None
        self.draft = Draft(origin, options.site)
        self.ledger = self.draft.ledger
        old = self.draft.settings
        language = options.language or old.language
        vocabulary = old.vocabulary if options.vocabulary is None else options.vocabulary
        if language != old.language and self.ledger.entries:
            raise SpamnbError(f"the model's language is {old.language}; --fresh changes it")
        if set(vocabulary) != set(old.vocabulary) and self.ledger.entries:
            raise SpamnbError("the model has another vocabulary; --fresh changes it")
        keep = old.keep if options.keep is None else options.keep
        self.draft.settings = old._replace(language=language, vocabulary=vocabulary, keep=keep)
        # Should the model be opened again, it must still take the features made for this one.
        self.options = options._replace(language=language, vocabulary=vocabulary)

    @contextmanager
    def locked(self) -> Iterator[bool]:
        """Yields whether another process has changed the model, so that it was opened anew."""
        path = self.options.path
        with nullcontext(path) if self.options.dry_run else locked(path) as self._path:
            is_outdated = not (self.options.fresh or self.draft.is_current(self._path))
            if is_outdated:
                self._open()
            yield is_outdated

    def has_features(self, key: str) -> bool:
        entry = self.ledger.entries.get(key)
        return entry is not None and is_current(entry.version, self.draft.settings.language)

    def outdated_keys(self, is_good_enough: Callable[[str, str], bool]) -> set[str]:
        """The mails whose features fail `is_current` or `is_usable`."""
        versions, language = self.ledger.entries.versions(), self.draft.settings.language
        return {key for key, version in versions.items() if not is_good_enough(version, language)}

    def entry(self, key: str, label: str | None, reading: Reading | None) -> Entry | None:
        """What the ledger is to hold of a mail. None for nothing, or if it was not read."""
        old = self.ledger.entries.get(key)
        if label is None:
            return None
        # A copy of a public mail is no more the user's own than the original.
        public = bool(reading and reading.public) or bool(old and old.public)
        if reading and reading.packed is not None and not (old and self.has_features(key)):
            version = feature_version(self.draft.settings.language)
            time = old.time if old else reading.time
            return Entry(label, version, time, public, reading.key.path, reading.packed)
        return old._replace(label=label, public=public) if old else None

    def teach(self, key: str, label: str | None, reading: Reading | None) -> bool:
        """Hold the mail under this class, or under none. Returns whether that has changed."""
        old, new = self.ledger.entries.get(key), self.entry(key, label, reading)
        if new and new != old:
            self.ledger.entries[key] = new
        if new and not old:
            self.summary.learned[new.label] += 1
        elif old and not new:
            del self.ledger.entries[key]
            self.summary.forgotten += 1
        elif old and new and old.label != new.label:
            self.summary.moved += 1
        else:
            return False
        self.taught[key] = old is None
        return True

    def report(self, key: str, *events: Event) -> None:
        """For a mail that no run is looking at."""
        self.write_history(key, reduce(apply, events, self.ledger.histories.get(key)))

    def write_history(self, key: str, history: History) -> None:
        self.ledger.histories.put(key, history)
        if history.last_move == JUNKED and history.moved_at > self.last_junking():
            self.ledger.records(_LATEST)[JUNKED] = history.moved_at

    def last_junking(self) -> float:
        return float(self.ledger.records(_LATEST).get(JUNKED, 0))

    def teach_by_history(
        self, key: str, reading: Reading | None, now: float, folder: FolderRecord | None = None
    ) -> bool:
        """As `teach`, under the class that the mail's history calls for."""
        state = MailState(self.ledger.histories.get(key), self.ledger.label_of(key), folder)
        return self.teach(key, wanted_class(state, now), reading)

    def note_run(self, account_key: str, now: int, has_weighed_all: bool = False) -> None:
        """A run with nothing new is noted only twice a day, as it would else write nothing."""
        last = self.ledger.records(RUNS).get(account_key, {})
        noted = {"ran": now, "learned": now} if self.summary.has_changed_mails() else {}
        if has_weighed_all and is_weighing_due(self.ledger, account_key, now):
            noted |= {"ran": now, "weighed": now}
        if noted:
            self.ledger.records(RUNS)[account_key] = last | noted

    def save(self, compact: bool = False, refit: bool = False) -> Summary:
        """Call it with the lock held. Without `compact`, a small change is only appended."""
        self._drop_oldest()
        draft, summary = self.draft, self.summary
        if self.options.dry_run:
            summary.classes = dict(Counter(self.ledger.entries.labels().values()))
            return summary
        if summary.has_changed_mails() or not draft.file:
            draft.settings = draft.settings._replace(stemmer=stemmer_name(draft.settings.language))
        backup = self.options.fresh
        sizes = (
            draft.rewrite(self._path, backup) if refit else draft.save(self._path, backup, compact)
        )
        self.options = self.options._replace(fresh=False)
        summary.classes, summary.needs_own_ham = sizes.mails, sizes.needs_own_ham
        return summary

    def oldest_kept(self) -> dict[str, int]:
        """For each class that is full of the user's own mail, the time of its oldest."""
        keep = self.draft.settings.keep
        by_class = self._by_age().items()
        return {
            c: mails[-keep][1] for c, mails in by_class if len(mails) >= keep and mails[-keep][0]
        }

    def _drop_oldest(self) -> None:
        ledger = self.ledger
        for label, mails in self._by_age().items():
            for *_, key in mails[: -self.draft.settings.keep]:
                del ledger.entries[key]
                history = ledger.histories.get(key)
                if history.correction and history.corrected_in is None:
                    # No folder that is trained on has held this mail, so no run would tidy up.
                    ledger.histories.drop(key)
                if self.taught.get(key):
                    self.summary.learned -= Counter([label])
                else:
                    self.summary.dropped += 1

    def _by_age(self) -> dict[str, list[tuple[bool, int, str]]]:
        """Each class's mails, if the model is bounded. Those of the public corpus go first."""
        by_class = defaultdict(list)
        if self.draft.settings.keep:
            for key, entry in self.ledger.entries.items():
                by_class[entry.label].append((not entry.public, entry.time, key))
        return {label: sorted(mails) for label, mails in by_class.items()}


def is_weighing_due(ledger: Ledger, account_key: str, now: float) -> bool:
    """Some mail teaches by its age alone, so now and then a run looks beyond what has changed."""
    weighed: int = ledger.records(RUNS).get(account_key, {}).get("weighed", 0)
    return abs(now - weighed) >= DAY // 2
