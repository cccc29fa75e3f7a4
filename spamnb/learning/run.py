"""The one pass: list the folders, read what is new, and bring the model into line with them."""

import time
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager

from spamnb.bayes.counts import SPAM, good_and_spam
from spamnb.bayes.decision import Decision
from spamnb.classifier import Classifier
from spamnb.errors import SpamnbError
from spamnb.features.extract import is_current, is_usable
from spamnb.history.events import Scored
from spamnb.learning import notices, spam_folders
from spamnb.learning.copies import changed_keys
from spamnb.learning.correction import apply_corrections
from spamnb.learning.folders import KnownFolder, known_folders, missing_folders
from spamnb.learning.gather import gather
from spamnb.learning.inbox_spam import spam_in_inbox
from spamnb.learning.reader import Hooks, Need
from spamnb.learning.rules import is_plainly_wanted
from spamnb.learning.summary import Summary
from spamnb.learning.survey import Survey
from spamnb.learning.teach import drop_old_histories, teach
from spamnb.learning.update import ModelUpdate, is_weighing_due
from spamnb.mailboxes.named import NamedFolder, Single
from spamnb.mailboxes.protocol import Role
from spamnb.store.ledger import features_of

FEWEST_TO_JUDGE = 20
_REFIT_SHARE = 0.02
"""A few mails that are unlike their class move all scores. Unlike a correction, a run has time."""


def learn(
    update: ModelUpdate, named: Sequence[NamedFolder], singles: Sequence[Single], hooks: Hooks
) -> Summary:
    """What `train` does. A fault is raised once all that could be seen has been learned."""
    run = read_folders(update, named, hooks, weighs_all=True)
    faults = run.faults()
    if faults and update.options.fresh and not run.classes_after():
        raise faults[0]
    with run.locked(singles):
        run.teach_old_mail()
        run.judge_new_mail()
        if not faults:
            notices.refuse_a_mistake(run.folders, update.summary, update.draft.file is not None)
        run.teach_new_mail_and_save(compact=True)
    for notice in [*update.summary.notices, *map(str, faults[1:])]:
        hooks.warn(notice)
    if faults:
        raise faults[0]
    return update.summary


def read_folders(
    update: ModelUpdate, named: Sequence[NamedFolder], hooks: Hooks, weighs_all: bool = False
) -> "Run":
    """The slow part, which holds no lock. A long download is saved now and then, lest it be lost.

    Unless it `weighs_all`, a run looks only at the mails that have changed, but for twice a day.
    """
    run = Run(update, hooks)
    run.read(named, weighs_all)
    while run.survey.reader.has_more and not update.options.dry_run:
        run.learn_what_was_read()
        run.read(named, weighs_all=True)
    return run


def can_judge_well(classes: Mapping[str, int]) -> bool:
    return min(good_and_spam(classes)) >= FEWEST_TO_JUDGE


class Run:
    """Its public methods are its steps, in their order. `learn` shows them in use."""

    def __init__(self, update: ModelUpdate, hooks: Hooks) -> None:
        self.update, self.now, self._hooks = update, round(time.time(), 3), hooks
        self.decisions: dict[str, Decision] = {}
        """On the new inbox mail, by a model that has learned all else and not that."""
        self._keys: set[str] | None = None
        """The mails to look at. None stands for all."""
        self._to_judge: set[str] = set()
        self._new: list[str] = []
        self._plain_spam: set[str] = set()
        self._has_gained_senders = False
        """Of mail that was learned without them, so that the fit has not seen them."""

    def read(self, named: Sequence[NamedFolder], weighs_all: bool) -> None:
        ledger = self.update.ledger
        self.folders = known_folders(named, ledger)
        weighs_all |= any(is_weighing_due(ledger, key, self.now) for key in self._account_keys())
        all_folders = self.folders + missing_folders(self.folders, ledger)
        self.survey = Survey(all_folders, self.update, self._hooks, int(self.now))
        self.survey.look(retries_unreadable=weighs_all)
        self._gather_and_check_folders(weighs_all)
        self._read_what_is_lacking()
        self._plain_spam = spam_in_inbox(self.mails)
        self.mails.note_plain_spam(self._plain_spam)

    def include(self, keys: Collection[str]) -> None:
        """Have `mails` hold these too, though they have not changed."""
        if self._keys is not None and not self._keys.issuperset(keys):
            self._keys.update(keys)
            self._gather()

    def judge_too(self, copies: Collection[tuple[KnownFolder, str]]) -> None:
        """Have `decisions` hold the mails of these messages, named by folder and fingerprint."""
        self.survey.read_again(copies, Need.FEATURES)
        self._to_judge.update(folder.copies[fingerprint].key for folder, fingerprint in copies)

    @contextmanager
    def locked(self, corrections: Sequence[Single] = ()) -> Iterator[None]:
        """The remaining steps change the model, and so need its lock."""
        self.update.summary.clear_unchanged()
        with self.update.locked() as is_reopened:
            self.update.draft.refit_share = _REFIT_SHARE
            apply_corrections(self.update, corrections, self._hooks.warn)
            if is_reopened or corrections:
                self._gather()
            yield
        self.update.summary.notices += notices.about(self.folders, self.update.summary)

    def teach_old_mail(self) -> None:
        """The new mail waits, since a mail that is learned before it is judged votes for itself."""
        self._new = [key for key in self.mails if key in self._to_judge or self._is_new(key)]
        new = set(self._new)
        teach(self.mails, [key for key in self.mails if key not in new])
        for folder in self.survey.folders:
            folder.write(self.update.ledger)

    def judge_new_mail(self) -> None:
        update, keys = self.update, [key for key in self._new if self.survey.has_features(key)]
        if not keys or not update.ledger.entries:
            return
        if update.draft.is_compaction_due and not update.options.dry_run:
            update.save()
        model = update.draft.model()
        self.classifier = Classifier.of(model, update.draft.senders())
        if len(model.counts.mails) > 1:
            for key in keys:
                self._judge(key, is_reliable=can_judge_well(model.counts.mails))
        self.mails.look_up_senders(keys)

    def teach_new_mail_and_save(self, compact: bool = False) -> None:
        update = self.update
        teach(self.mails, self._new)
        self._sum_up()
        # An account's records are worth keeping even if nothing could be learned yet.
        has_mail = any(folder.account_key and folder.mails for folder in self.folders)
        if update.draft.file or update.ledger.entries or has_mail:
            self.mails.clear()  # saving needs the memory
            self.survey.readings.clear()
            refit = self._has_gained_senders and not self.survey.reader.has_more
            update.save(compact or update.draft.has_forgotten_words, refit)

    def learn_what_was_read(self) -> None:
        """All the steps under the lock, for a caller that has none to put between them."""
        with self.locked():
            self.teach_old_mail()
            self.judge_new_mail()
            self.teach_new_mail_and_save()

    def classes_after(self) -> Counter[str]:
        """How many mails of each class the model will hold."""
        classes = Counter(self.update.draft.sizes().mails)
        classes.update(filter(None, map(self.mails.wanted_class, self.mails)))
        return classes - Counter(mail.learned for mail in self.mails.values() if mail.learned)

    def faults(self) -> list[SpamnbError]:
        """What kept the run from seeing all of the mail."""
        return list({str(f.fault): f.fault for f in self.folders if f.fault}.values())

    def _account_keys(self) -> set[str]:
        return {folder.account_key for folder in self.folders}

    def _gather_and_check_folders(self, weighs_all: bool) -> None:
        learned_spam = self.update.draft.sizes().mails.get(SPAM, 0)
        unchecked = spam_folders.folders_to_check(self.folders, learned_spam)
        weighs_all |= bool(unchecked) or any(folder.has_new_role for folder in self.folders)
        self._keys = None if weighs_all else changed_keys(self.survey.folders)
        self._gather()
        if spam_folders.check_folders(unchecked, self.mails):
            self._gather()

    def _gather(self) -> None:
        if self.update.ledger.has_format_1_keys:
            from spamnb.legacy.folder_classes import retire_folder_classes

            retire_folder_classes(self.update, self.folders)
        self.mails = gather(self.survey, self.update, self.now, self._keys)
        self.mails.note_plain_spam(self._plain_spam)

    def _read_what_is_lacking(self) -> None:
        """A mail may be learned long after it was first read, or by other code than today's."""
        mails, survey = self.mails, self.survey
        outdated = self._outdated_keys() if self._keys is None else set()
        lack_features, lack_sender = [], []
        for key, location in mails.locations.items():
            history, label = mails[key].history, mails.wanted_class(key)
            is_kept = label and history.arrived >= survey.reader.oldest_kept.get(label, 0)
            is_forgotten = history.correction and not label
            if location.folder.label and (key in outdated if mails[key].learned else is_kept):
                lack_features.append(key)
            elif history.address is None and not (key in survey.readings or is_forgotten):
                lack_sender.append(key)
        mails.read_again(
            [key for key in lack_features if not survey.has_features(key)], Need.FEATURES
        )
        mails.read_again(lack_sender, Need.SENDER)
        self._has_gained_senders |= len(survey.readings.keys() & lack_sender) >= FEWEST_TO_JUDGE

    def _outdated_keys(self) -> set[str]:
        """Reading a file again costs little. A download must be worth it."""
        is_remote = any(folder.is_remote for folder in self.folders)
        return self.update.outdated_keys(is_usable if is_remote else is_current)

    def _is_new(self, key: str) -> bool:
        mail, location = self.mails[key], self.mails.locations.get(key)
        if mail.learned or mail.history.log_odds is not None or location is None:
            return False
        if is_plainly_wanted(mail.history):  # the sender's next mail must gain by it at once
            return False
        return location.folder.last.was_complete and location.folder.role is Role.INBOX

    def _judge(self, key: str, is_reliable: bool) -> None:
        reading = self.survey.readings[key]
        assert reading.packed is not None
        decision = self.classifier.decide(features_of(reading.packed), reading.sender)
        self.decisions[key] = decision
        if is_reliable and not self.mails[key].learned:
            scored = Scored(decision.verdict == SPAM, round(decision.spam_log_odds, 1))
            self.mails.report(key, scored)

    def _sum_up(self) -> None:
        reader, summary, mails = self.survey.reader, self.update.summary, self.mails
        has_weighed_all = self._keys is None and not reader.has_more
        if has_weighed_all:
            drop_old_histories(mails)
            disputes = [w for key, w in mails.disputes.items() if not mails[key].history.correction]
            for warning in disputes:
                self._hooks.warn(warning)
            summary.skipped += len(disputes) + sum(f.unreadable() for f in self.folders if f.label)
        for key in self._account_keys():
            self.update.note_run(key, int(self.now), has_weighed_all)
        summary.folders = [folder.summary() for folder in self.folders]
        summary.is_complete = not (reader.is_waiting or reader.has_more)
