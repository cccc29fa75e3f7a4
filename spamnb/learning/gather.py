"""Bring together all that is known of the mails of a run."""

from collections.abc import Collection, Iterable, Iterator
from functools import reduce

from spamnb.bayes.counts import SPAM
from spamnb.history.apply import apply
from spamnb.history.events import Event, Scored, Sent
from spamnb.history.record import INBOX, RESCUED, History
from spamnb.learning import rules
from spamnb.learning.copies import Keys, Locations, compare, disputes, locate
from spamnb.learning.keys import adopt_earlier_key
from spamnb.learning.observe import Observer
from spamnb.learning.reader import Need
from spamnb.learning.state import MailState
from spamnb.learning.survey import Survey
from spamnb.learning.unseen import UnseenMoves
from spamnb.learning.update import ModelUpdate
from spamnb.senders.reputation import reputation_of

_MOSTLY_UNREAD = 0.8
_FEWEST_FOR_A_HABIT = 20


class Mails(dict[str, MailState]):
    """By key. Their histories reach the model only when they are taught."""

    def __init__(self, survey: Survey, model: ModelUpdate, now: float) -> None:
        self.survey, self.model, self.now = survey, model, now
        self.locations: Locations = {}
        """Of each mail, the copy that counts."""
        self.disputes: dict[str, str] = {}
        self.with_news: set[str] = set()
        """The keys of those whose histories differ from the model's."""

    def wanted_class(self, key: str) -> str | None:
        return rules.wanted_class(self[key], self.now)

    def report(self, key: str, *events: Event) -> None:
        history = reduce(apply, events, self[key].history)
        if history != self[key].history:
            self[key] = self[key]._replace(history=history)
            self.with_news.add(key)

    def read_again(self, keys: Collection[str], need: Need) -> None:
        self.survey.read_again([self.locations[key][:2] for key in keys], need)
        for key in self.survey.readings.keys() & keys:
            self.report(key, *self.sender_events(key))

    def sender_events(self, key: str) -> Iterator[Event]:
        reading = self.survey.readings[key]
        # A header alone shows less than an earlier reading of the whole mail did.
        if reading.is_whole or self[key].history.address is None:
            yield reading.sender.identified()
        if key in self.survey.vouched_by:
            yield Sent(self.survey.vouched_by[key])

    def note_plain_spam(self, keys: Iterable[str]) -> None:
        for key in self.keys() & keys:
            self.report(key, Scored(is_plain_spam=True))

    def look_up_senders(self, keys: Iterable[str]) -> None:
        """Only for the mail whose lesson may depend on it."""
        senders = self.model.draft.senders()
        for key in keys:
            history, learned = self[key].history, self[key].learned
            if history.is_read and not learned and rules.is_above(rules.CLEARLY_GOOD, history):
                reputation = reputation_of(senders.past_of_sender(history), history.check)
                self[key] = self[key]._replace(has_known_sender=reputation.is_known)


def gather(survey: Survey, model: ModelUpdate, now: float, keys: Keys) -> Mails:
    """Without `keys`, all the mails that the folders hold or held."""
    mails = Mails(survey, model, now)
    first_seen = _compare_with_last_run(mails, keys)
    _report_unseen_moves(mails, first_seen)
    _pass_over_copies_left_in_junk(mails)
    mails.look_up_senders(mails)
    if keys is None and _is_unread_usual(mails):
        mails.update({key: mail._replace(is_unread_usual=True) for key, mail in mails.items()})
    return mails


def _compare_with_last_run(mails: Mails, keys: Keys) -> list[str]:
    """Report what has happened to each mail. Returns the keys of those that no run has seen."""
    survey = mails.survey
    copies = compare(survey.folders, keys)
    mails.locations, mails.disputes = copies.now, disputes(survey.folders, copies.now)
    _adopt_earlier_keys(mails)
    histories, labels = _stored(mails.model, keys)
    records = {folder: folder.record() for folder in survey.folders}
    observer, first_seen = Observer(copies, records, survey.readings, mails.now), []
    for key in copies.now | copies.before:
        here, before = copies.now.get(key), copies.before.get(key)
        history, learned = histories.get(key) or History(), labels.get(key)
        folder = records[here.folder] if here else None
        last_folder = before.folder.last if before else None
        mails[key] = MailState(history, learned, folder, last_folder, key in mails.disputes)
        events = [*observer.events_of(key, history, learned)]
        if here and key in survey.readings:
            events += mails.sender_events(key)
            if not history.is_handled and not history.arrived:
                first_seen.append(key)
        if events:
            mails.report(key, *events)
    return first_seen


def _adopt_earlier_keys(mails: Mails) -> None:
    for key, reading in mails.survey.readings.items():
        if key in mails.locations and (reading.key.path or reading.key.format_1_key):
            label = mails.locations[key].folder.label
            adopt_earlier_key(mails.model.ledger, reading.key, label)


def _stored(model: ModelUpdate, keys: Keys) -> tuple[dict[str, History], dict[str, str]]:
    """The mails' histories and classes. Whole tables are parsed much faster than key by key."""
    ledger = model.ledger
    if keys is None:
        return ledger.histories.all(), ledger.entries.labels()
    labels = {key: label for key in keys if (label := ledger.label_of(key))}
    return {key: ledger.histories.get(key) for key in keys}, labels


def _report_unseen_moves(mails: Mails, first_seen: Iterable[str]) -> None:
    def all_histories() -> Iterable[History]:
        current = {key: mail.history for key, mail in mails.items()}
        return (mails.model.ledger.histories.all() | current).values()

    unseen = UnseenMoves(all_histories, mails.now)
    for key in first_seen:
        if (reading := mails.survey.readings[key]).verdict:
            mails.report(key, *unseen.of(mails.locations[key], reading, mails[key].learned))


def _pass_over_copies_left_in_junk(mails: Mails) -> None:
    """A mail that was rescued by copying it belongs to the folder that it was copied to."""
    rescued = {
        key
        for key, (history, _, folder, *_) in mails.items()
        if history.last_move == RESCUED and folder and folder.label == SPAM and not folder.is_chosen
    }
    good = [(f, f.copies) for f in mails.survey.folders if f.label not in (SPAM, None) and rescued]
    for key, location in locate(good, rescued).items():
        mails.locations[key] = location
        mails[key] = mails[key]._replace(folder=location.folder.record())


def _is_unread_usual(mails: Mails) -> bool:
    good = [(m.folder, m.history) for m in mails.values() if m.folder and m.folder.label != SPAM]
    good = [(folder, history) for folder, history in good if folder.label]
    unread = sum(1 for folder, history in good if folder.place == INBOX and not history.is_read)
    if unread == len(good) and mails.model.draft.sizes().mails.keys() <= {SPAM}:
        return True  # however few these are, there is no other good mail
    return unread >= max(_FEWEST_FOR_A_HABIT, _MOSTLY_UNREAD * len(good))
