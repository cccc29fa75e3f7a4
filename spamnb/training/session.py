"""Train, forget and load, each as one locked, atomic change to the model file."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from spamnb.bayes.caution import is_borrowed
from spamnb.errors import SpamnbError
from spamnb.features.snowball import stemmer_name
from spamnb.sources.files import Found
from spamnb.store.atomic import locked, replacing
from spamnb.store.file import ModelFile, signature, write_model
from spamnb.store.ledger import Entry, Ledger
from spamnb.store.model import Model, Settings
from spamnb.training.calibrate import update_model
from spamnb.training.rules import Summary, apply_scan, forget_mails, keep_newest
from spamnb.training.scan import Warn, scan


class Wishes(NamedTuple):
    """The settings that a run asks for. None leaves one as the model has it."""

    language: str | None = None
    vocabulary: tuple[str, ...] | None = None
    keep: int | None = None

    def applied_to(self, settings: Settings, is_new: bool) -> Settings:
        asked = {name: value for name, value in self._asdict().items() if value is not None}
        wanted = settings._replace(stemmer=stemmer_name(), **asked)
        if not is_new and wanted.language != settings.language:
            raise SpamnbError(f"the model's language is {settings.language}; --fresh changes it")
        if not is_new and set(wanted.vocabulary) != set(settings.vocabulary):
            raise SpamnbError("the model has another vocabulary; --fresh changes it")
        return wanted


class _Draft:
    """A model being changed: edit the ledger, and `save` brings the rest into step."""

    def __init__(self, origin: str | None) -> None:
        file = ModelFile(origin) if origin else None
        self.signature = file.signature if file else None
        self.model = file.model() if file else Model(Settings())
        self.ledger = file.ledger() if file else Ledger({}, {})
        self._settings = self.model.settings
        self._before = Ledger(dict(self.ledger.entries), dict(self.ledger.corrections))

    def save(
        self, path: str, summary: Summary, backup: bool = False, jobs: int | None = 1
    ) -> Summary:
        model, before, after = self.model, self._before.entries, self.ledger.entries
        if self.ledger != self._before or model.settings != self._settings:
            update_model(
                model, after.values(), _new_in(after, before), _new_in(before, after), jobs
            )
            with replacing(path, backup) as file:
                write_model(file, model, self.ledger)
        summary.classes = model.counts.mails
        summary.needs_own_ham = is_borrowed(model.counts, model.calibration)
        return summary


def _new_in(entries: dict[str, Entry], others: dict[str, Entry]) -> list[Entry]:
    return [entry for key, entry in entries.items() if entry != others.get(key)]


def train_model(
    path: str,
    mails: Iterable[tuple[str, Found]],
    wishes: Wishes,
    warn: Warn,
    fresh: bool = False,
    jobs: int | None = None,
    seed: str | None = None,
) -> Summary:
    """Where there is no model at `path` yet, it starts as a copy of any at `seed`."""

    def origin() -> str | None:
        return None if fresh else next((p for p in (path, seed) if p and os.path.exists(p)), None)

    if os.path.exists(path) and not os.path.isfile(path):
        raise SpamnbError(f"the model {path} is not a file; name one with --model")
    draft = _Draft(origin())
    settings = wishes.applied_to(draft.model.settings, not draft.ledger.entries)
    seen = scan(mails, settings, draft.ledger, jobs, warn)
    if not (seen.sightings or seen.own_verdicts) and (seen.unreadable or not draft.signature):
        raise SpamnbError("found no mail to learn; name mail files, an mbox or a Maildir")

    with locked(path) as real:
        if (latest := origin()) and signature(os.stat(latest)) != draft.signature:
            draft = _Draft(latest)
        # Another run may have set up the model since, for other features than were extracted.
        wishes = wishes._replace(language=settings.language, vocabulary=settings.vocabulary)
        draft.model.settings = wishes.applied_to(draft.model.settings, not draft.ledger.entries)
        had = set(draft.ledger.entries)
        summary = apply_scan(draft.ledger, seen, warn)
        labels = {key: entry.label for key, entry in draft.ledger.entries.items()}
        for key in keep_newest(draft.ledger, draft.model.settings.keep):
            summary.dropped += key in had
            summary.learned[labels[key]] -= key not in had
        summary.learned = +summary.learned
        if not draft.ledger.entries and not draft.signature:
            if summary.own_verdicts and not fresh:
                return summary
            raise SpamnbError("none of the mail could be learned, so no model was written")
        return draft.save(real, summary, backup=fresh, jobs=jobs)


def forget_in_model(path: str, mails: Iterable[Found], warn: Warn) -> Summary:
    ModelFile(path)  # a missing model is reported before any mail is read
    places, unreadable = {}, 0
    for found in mails:
        if found.problem:
            warn(f"skipped {found.name}: {found.problem}")
            unreadable += 1
        else:
            places[found.place()] = found.alone
    if unreadable and not places:
        raise SpamnbError("found no mail to forget; name mail files, an mbox or a Maildir")
    with locked(path) as real:
        draft = _Draft(real)
        return draft.save(real, forget_mails(draft.ledger, places.items()))


def replace_model(path: str, model: Model, ledger: Ledger) -> None:
    with locked(path) as real, replacing(real, backup=True) as file:
        write_model(file, model, ledger)
