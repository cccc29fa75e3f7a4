"""The one pass: list the folders, read what is new, and bring the model into line with them."""

import time
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager

from spamnb.bayes.counts import SPAM, good_and_spam
from spamnb.bayes.decision import Decision
from spamnb.classifier import Classifier
from spamnb.errors import SpamnbError
from spamnb.learning import notices, screening
from spamnb.learning.correction import apply_corrections
from spamnb.learning.folders import KnownFolder, known_folders, missing_folders
from spamnb.learning.gather import Mails, changed_keys
from spamnb.learning.reader import Hooks as Hooks
from spamnb.learning.reader import Need
from spamnb.learning.rules import is_plainly_wanted
from spamnb.learning.summary import Summary
from spamnb.learning.survey import Survey
from spamnb.learning.teach import drop_old_histories, teach
from spamnb.learning.update import ModelUpdate, is_weighing_due, upgrade_records
from spamnb.mailboxes.named import NamedFolder, Single
from spamnb.mailboxes.protocol import Role
from spamnb.store.ledger import features_of

FEWEST_TO_JUDGE = 20


def learn(
    update: ModelUpdate, named: Sequence[NamedFolder], singles: Sequence[Single], hooks: Hooks
) -> Summary:
    """What `train` does. A fault is raised once all that could be seen has been learned."""
    run = Run(update, named, hooks, weighs_all=True)
    faults = run.faults()
    if faults and update.options.fresh and not run.classes_after():
        raise faults[0]
    with run.changing(singles, compact=True):
        if not faults:
            notices.refuse_a_mistake(run.folders, update.summary, update.draft.file is not None)
    for notice in [*update.summary.notices, *map(str, faults[1:])]:
        hooks.warn(notice)
    if faults:
        raise faults[0]
    return update.summary


def can_judge_well(classes: Mapping[str, int]) -> bool:
    return min(good_and_spam(classes)) >= FEWEST_TO_JUDGE


class Run:
    """Making one reads the mail, and holds no lock. `changing` then makes the change.

    Unless it `weighs_all`, it looks only at the mails that have changed, but for twice a day.
    """

    def __init__(
        self,
        update: ModelUpdate,
        named: Sequence[NamedFolder],
        hooks: Hooks,
        weighs_all: bool = False,
    ) -> None:
        self.update, self.now, self._hooks = update, round(time.time(), 3), hooks
        self.decisions: dict[str, Decision] = {}
        """On the new inbox mail, by a model that has learned all else and not that."""
        self._to_judge: set[str] = set()
        self._has_gained_senders = False
        """Of mail that was learned without them, so that the fit has not seen them."""
        self._prepare(named, weighs_all)
        while self.survey.reader.has_more and not update.options.dry_run:
            with self.changing():  # so that a long download which is killed loses little
                pass
            self._prepare(named, weighs_all=True)

    def _prepare(self, named: Sequence[NamedFolder], weighs_all: bool) -> None:
        update, ledger, now = self.update, self.update.ledger, int(self.now)
        upgrade_records(ledger)
        self.folders = known_folders(named, ledger)
        self._accounts = {folder.account_key for folder in self.folders}
        weighs_all |= any(is_weighing_due(ledger, key, now) for key in self._accounts)
        missing = missing_folders(self.folders, ledger)
        self.survey = Survey(self.folders + missing, update, self._hooks, now)
        self.survey.look(retries_unreadable=weighs_all)

        unchecked = screening.take_up_folders(self.folders, update.draft.sizes().mails.get(SPAM, 0))
        weighs_all |= bool(unchecked) or any(folder.has_new_role for folder in self.folders)
        self._keys = None if weighs_all else changed_keys(self.survey.folders)
        self._gather()
        if screening.check_folders(unchecked, self.mails):
            self._gather()
        self._read_what_is_lacking()
        self.mails.note_plain_spam(screening.spam_in_inbox(self.mails))

    def _gather(self) -> None:
        if self.update.ledger.has_format_1_keys:
            from spamnb.legacy.folder_classes import retire_folder_classes

            retire_folder_classes(self.update, self.folders)
        self.mails = Mails(self.survey, self.update, self.now, self._keys)

    def _read_what_is_lacking(self) -> None:
        """A mail may be learned long after it was first read, or by other code than today's."""
        mails, survey = self.mails, self.survey
        outdated = self.update.outdated_keys() if self._keys is None else set()
        features, senders = [], []
        for key, place in mails.places.items():
            mail, label = mails[key], mails.wanted_class(key)
            is_kept = label and mail.history.arrived >= survey.reader.oldest_kept.get(label, 0)
            is_forgotten = mail.correction and not label
            if place.folder.label and (key in outdated if mail.learned else is_kept):
                features.append(key)
            elif not (key in survey.readings or key in self.update.senders or is_forgotten):
                senders.append(key)
        mails.read_again(features, Need.FEATURES)
        mails.read_again(senders, Need.SENDER)
        self._has_gained_senders |= len(survey.readings.keys() & senders) >= FEWEST_TO_JUDGE

    def include(self, keys: Collection[str]) -> None:
        """Have `mails` hold these too, though they have not changed."""
        if self._keys is not None and not self._keys.issuperset(keys):
            self._keys.update(keys)
            self._gather()

    def judge_too(self, places: Collection[tuple[KnownFolder, str]]) -> None:
        """Have `decisions` hold the mails of these messages."""
        self.survey.read_again(places, Need.FEATURES)
        self._to_judge.update(folder.copies[fingerprint].key for folder, fingerprint in places)

    def classes_after(self) -> Counter[str]:
        """How many mails of each class the model will hold."""
        classes = Counter(self.update.draft.sizes().mails)
        classes.update(filter(None, map(self.mails.wanted_class, self.mails)))
        return classes - Counter(mail.learned for mail in self.mails.values() if mail.learned)

    @contextmanager
    def changing(self, singles: Sequence[Single] = (), compact: bool = False) -> Iterator[None]:
        """Teach the model, judge the new mail, let the caller add to the update, and save it."""
        update = self.update
        update.summary.clear_unchanged()
        with update.locked() as is_reopened:
            upgrade_records(update.ledger)
            apply_corrections(update, singles, self._hooks.warn)
            if is_reopened or singles:
                self._gather()
            # A mail that is learned before it is judged votes for itself.
            new = {key: None for key in self.mails if key in self._to_judge or self._is_new(key)}
            teach(self.mails, [key for key in self.mails if key not in new])
            for folder in self.survey.folders:
                folder.write(update.ledger)
            self._judge([key for key in new if self.survey.has_features(key)])
            yield
            teach(self.mails, new)
            self._sum_up()
            # An account's records are worth keeping even if nothing could be learned yet.
            has_mail = any(folder.account_key and folder.mails for folder in self.folders)
            if update.draft.file or update.ledger.entries or has_mail:
                self.mails.clear()  # saving needs the memory
                self.survey.readings.clear()
                refit = self._has_gained_senders and not self.survey.reader.has_more
                update.save(compact or update.draft.has_forgotten_words, refit)
        update.summary.notices += notices.about(self.folders, update.summary)

    def _is_new(self, key: str) -> bool:
        mail, place = self.mails[key], self.mails.places.get(key)
        if mail.learned or mail.history.log_odds is not None or place is None:
            return False
        if is_plainly_wanted(mail):  # the sender's next mail must gain by it at once
            return False
        return place.folder.last.was_complete and place.folder.role is Role.INBOX

    def _judge(self, keys: Sequence[str]) -> None:
        update = self.update
        if not keys or not update.ledger.entries:
            return
        if update.draft.is_compaction_due and not update.options.dry_run:
            update.save()
        model = update.draft.model()
        self.classifier = Classifier.of(model, update.ledger.records)
        for key in keys if len(model.counts.mails) > 1 else ():
            packed, sender = self.survey.readings[key].packed, self.survey.readings[key].sender
            assert packed is not None
            decision = self.decisions[key] = self.classifier.decide(features_of(packed), sender)
            if can_judge_well(model.counts.mails) and not self.mails[key].learned:
                log_odds, is_spam = round(decision.spam_log_odds, 1), decision.verdict == SPAM
                self.mails.amend(key, log_odds=log_odds, is_plain_spam=is_spam)
                update.senders.note(key, sender, self.mails[key].history.arrived)
        self.mails.look_up_senders(keys)

    def _sum_up(self) -> None:
        reader, summary = self.survey.reader, self.update.summary
        has_weighed_all = self._keys is None and not reader.has_more
        if has_weighed_all:
            drop_old_histories(self.mails)
            disputes = [w for k, w in self.mails.disputes.items() if not self.mails[k].correction]
            for warning in disputes:
                self._hooks.warn(warning)
            summary.skipped += len(disputes) + sum(f.unreadable() for f in self.folders if f.label)
        for key in self._accounts:
            self.update.note_run(key, int(self.now), has_weighed_all)
        summary.folders = [folder.summary() for folder in self.folders]
        summary.is_complete = not (reader.is_waiting or reader.has_more)

    def faults(self) -> list[SpamnbError]:
        """What kept the run from seeing all of the mail."""
        return list({str(f.fault): f.fault for f in self.folders if f.fault}.values())
