"""Where a folder's name and a mail's flags are not enough, look at what the mail is like."""

import math
from collections.abc import Mapping, Sequence
from heapq import nlargest
from statistics import median

from spamnb.bayes.counts import HAM, SPAM
from spamnb.features.extract import is_usable
from spamnb.learning import rules
from spamnb.learning.folders import KnownFolder
from spamnb.learning.gather import Mails
from spamnb.learning.reader import Need
from spamnb.mailboxes.protocol import Role
from spamnb.store.ledger import Entry

_FEWEST_MAILS = 5
_REFERENCE_MAILS = 500
"""Of spam, and of good mail. More would take longer, and judge little better."""
_TESTED_AT_A_TIME = 3000
_FOLDER_SAMPLE, _INBOX_SAMPLE = 60, 250
_CLEAN_SHARE = 0.015
_ENOUGH_SPAM = 50
_GROWTH = 1.5

# On the scale of `_spamminess`, where a folder of newsletters reaches about 0.3.
_SPAM_FOLDER, _SPAM_FOLDER_OF_FEW_SENDERS = 0.4, 0.75
_PLAIN_SPAM, _LIKELY_SPAM = 0.6, 0.3

_Samples = Mapping[KnownFolder, Mapping[str, Entry]]


def folders_to_check(folders: Sequence[KnownFolder], learned_spam: int) -> list[KnownFolder]:
    """Those that are new, or that have grown or shrunk by half, as may the spam to compare."""
    new_spam = sum(len(folder.new_copies()) for folder in folders if folder.label == SPAM)
    due = []
    for folder in folders:
        if folder.is_taken_for_good and folder.is_complete:
            spam = min(learned_spam + new_spam, _ENOUGH_SPAM)
            evidence = folder.mails * (1 + spam) if folder.mails >= _FEWEST_MAILS else 0
            less, more = sorted([evidence, folder.checked_with])
            if more > _GROWTH * less or not folder.last.id:
                folder.checked_with = evidence
                due.append(folder)
    return due


def check_folders(folders: Sequence[KnownFolder], mails: Mails) -> bool:
    """Leave out those that are mostly spam. Returns whether that changes any folder's role."""
    found = {folder for folder in folders if _is_renamed_junk(folder, mails)}
    unnamed = [
        f for f in folders if (f.is_mostly_spam or not f.folder.special_use) and f not in found
    ]
    samples = {f: sample for f in unnamed if len(sample := _sample(f, mails)) >= _FEWEST_MAILS}
    if samples:
        in_question = {key for key, place in mails.locations.items() if place.folder in samples}
        trusted = [e for key, e in _entries_after(mails).items() if key not in in_question]
        # They are all tested at once, or two folders of spam would vouch for each other.
        suspects = _spam_folders(samples, trusted, mails)
        if 0 < len(suspects) < len(samples):
            # Those that passed show what good mail is like, which a small inbox does not.
            trusted += [e for f in samples if f not in suspects for e in samples[f].values()]
            suspects = _spam_folders({f: samples[f] for f in suspects}, trusted, mails)
        found.update(suspects)
    is_changed = found != {folder for folder in folders if folder.is_mostly_spam}
    for folder in folders:
        folder.is_mostly_spam = folder in found
    return is_changed


def _is_renamed_junk(folder: KnownFolder, mails: Mails) -> bool:
    """Most of it is all that a junk folder held, which is no rescue, or is such mail still."""
    junk = [other for other in mails.survey.folders if other.last.label == SPAM]
    emptied = {f.last.id for f in junk if f.is_empty or f.copies.keys().isdisjoint(f.last_copies)}
    held = [mails[copy.key] for copy in folder.copies.values() if copy.key]
    spam = sum(
        (folder.is_mostly_spam and mail.learned == SPAM)
        or (mail.last_folder is not None and mail.last_folder.id in emptied)
        for mail in held
    )
    fewest = 1 if any(other.is_missing for other in junk) else _FEWEST_MAILS
    return spam >= fewest and spam > len(held) / 2


def _sample(folder: KnownFolder, mails: Mails) -> dict[str, Entry]:
    """Mails from all over the folder."""
    keys = [copy.key for copy in folder.copies.values() if copy.key]
    keys = keys[:: len(keys) // _FOLDER_SAMPLE + 1]
    survey, update = mails.survey, mails.model
    mails.read_again([key for key in keys if not update.has_features(key)], Need.FEATURES)
    return {key: e for key in keys if (e := update.entry(key, HAM, survey.readings.get(key)))}


def _spam_folders(samples: _Samples, trusted: Sequence[Entry], mails: Mails) -> list[KnownFolder]:
    scores = _spamminess([e for sample in samples.values() for e in sample.values()], trusted)
    can_compare = scores and any(entry.label == SPAM and not entry.public for entry in trusted)
    found, start = [], 0
    for folder, sample in samples.items():
        readings = [mails.survey.readings[key] for key in sample if key in mails.survey.readings]
        senders = [reading.sender.address for reading in readings if reading.sender.address]
        strangers = 1 - (len(senders) - len(set(senders))) / max(1, len(readings))
        # Newsletters read like spam, but they come from the same few senders again and again.
        level = _SPAM_FOLDER if strangers > 0.6 else _SPAM_FOLDER_OF_FEW_SENDERS
        is_spam = bool(scores) and median(scores[start : start + len(sample)]) > level
        if not can_compare:  # the signs are another filter's word, or strangers who get no answer
            talk = sum(reading.is_reply or reading.flags.answered for reading in readings)
            is_spam |= sum(reading.is_marked_spam for reading in readings) > len(sample) / 2
            is_spam |= len(senders) >= 20 and talk <= len(readings) / 10 and strangers >= 0.88
        found += [folder] if is_spam else []
        start += len(sample)
    return found


def spam_in_inbox(mails: Mails) -> set[str]:
    """The spam that would be taken or left as ham, since no model had judged it."""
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
    if not (thrown_away or unread or backlog):
        return set()
    entries = _entries_after(mails)
    # The fit copes with a little spam. Sifting a clean inbox would only cost it its hardest ham.
    sample = backlog[:: max(2, len(backlog) // _INBOX_SAMPLE)]
    if len(_scoring_over(_PLAIN_SPAM, sample, entries)) > max(2, len(sample) * _CLEAN_SHARE):
        unread += backlog
    likely = _scoring_over(_LIKELY_SPAM, unread, entries)
    return likely | _scoring_over(_PLAIN_SPAM, thrown_away, entries)


def _entries_after(mails: Mails) -> dict[str, Entry]:
    """The ledger as it will be, less what other feature code has read."""
    update, readings = mails.model, mails.survey.readings
    entries = dict(update.ledger.entries) | dict.fromkeys(update.outdated_keys(is_usable))
    for key in mails:
        if key in readings or entries.get(key):
            entries[key] = update.entry(key, mails.wanted_class(key), readings.get(key))
    return {key: entry for key, entry in entries.items() if entry}


def _spamminess(tested: Sequence[Entry], trusted: Sequence[Entry]) -> list[float]:
    """Each tested mail's score by the trusted alone: 0 for undecided, 1 for a typical spam.

    Empty where there is too little trusted mail to tell.
    """
    spam = _newest([entry for entry in trusted if entry.label == SPAM])
    good = _newest([entry for entry in trusted if entry.label != SPAM])
    if not tested or min(len(spam), len(good)) < _FEWEST_MAILS:
        return []
    from spamnb.store.recount import held_out_scores  # it imports numpy

    # The newest quarter of the spam is held out as well, to show what a typical one scores.
    scores = held_out_scores([*tested, *spam, *good], range(len(tested) + len(spam) // 4))
    typical_spam = median(scores[len(tested) :])
    return [score / typical_spam for score in scores[: len(tested)]] if typical_spam > 0 else []


def _scoring_over(level: float, keys: Sequence[str], entries: Mapping[str, Entry]) -> set[str]:
    keys = [key for key in keys if key in entries]
    # A part at a time bounds the memory, and leaves good mail to compare with if this is all.
    good = sum(1 for entry in entries.values() if entry.label != SPAM)
    parts = math.ceil(len(keys) / max(1, min(good // 2, _TESTED_AT_A_TIME)))
    found = set()
    for part in (keys[first::parts] for first in range(parts)):
        left_out = set(part)
        trusted = [entry for key, entry in entries.items() if key not in left_out]
        scores = _spamminess([entries[key] for key in part], trusted)
        found |= {key for key, score in zip(part, scores) if score > level}
    return found


def _newest(entries: Sequence[Entry]) -> list[Entry]:
    return nlargest(_REFERENCE_MAILS, entries, key=lambda entry: (not entry.public, entry.time))
