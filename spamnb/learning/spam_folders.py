"""Find the folders that are full of spam, though their names do not say so."""

from collections.abc import Mapping, Sequence
from statistics import median

from spamnb.bayes.counts import HAM, SPAM
from spamnb.learning.folders import KnownFolder
from spamnb.learning.gather import Mails
from spamnb.learning.reader import Need
from spamnb.learning.reading import Reading
from spamnb.learning.spamminess import FEWEST_MAILS, entries_after, spamminess
from spamnb.store.ledger import Entry

_FOLDER_SAMPLE = 60
_ENOUGH_SPAM = 50
_GROWTH = 1.5
_SPAM_FOLDER, _SPAM_FOLDER_OF_FEW_SENDERS = 0.4, 0.75
"""On the scale of `spamminess`, where a folder of newsletters reaches about 0.3."""
_MANY_SENDERS, _NEARLY_ALL_NEW = 0.6, 0.88
"""Shares of a folder's mails that are their sender's first."""
_FEWEST_SENDERS, _HARDLY_ANY = 20, 0.1

_Samples = Mapping[KnownFolder, Mapping[str, Entry]]


def folders_to_check(folders: Sequence[KnownFolder], learned_spam: int) -> list[KnownFolder]:
    """Those that are new, or that have grown or shrunk by half, as may the spam to compare."""
    new_spam = sum(len(folder.new_copies()) for folder in folders if folder.label == SPAM)
    due = []
    for folder in folders:
        if folder.is_taken_for_good and folder.is_complete:
            spam = min(learned_spam + new_spam, _ENOUGH_SPAM)
            evidence = folder.mails * (1 + spam) if folder.mails >= FEWEST_MAILS else 0
            less, more = sorted([evidence, folder.checked_with])
            if more > _GROWTH * less or not folder.last.id:
                folder.checked_with = evidence
                due.append(folder)
    return due


def check_folders(folders: Sequence[KnownFolder], mails: Mails) -> bool:
    """Leave out those that are mostly spam. Returns whether that changes any folder's role."""
    found = {folder for folder in folders if _is_renamed_junk(folder, mails)}
    unnamed = [f for f in folders if f.is_mostly_spam or not f.folder.special_use]
    found.update(_holding_spam([folder for folder in unnamed if folder not in found], mails))
    is_changed = found != {folder for folder in folders if folder.is_mostly_spam}
    for folder in folders:
        folder.is_mostly_spam = folder in found
    return is_changed


def _holding_spam(folders: Sequence[KnownFolder], mails: Mails) -> list[KnownFolder]:
    samples = {f: sample for f in folders if len(sample := _sample(f, mails)) >= FEWEST_MAILS}
    if not samples:
        return []
    in_question = {key for key, place in mails.locations.items() if place.folder in samples}
    trusted = [entry for key, entry in entries_after(mails).items() if key not in in_question]
    # They are all tested at once, or two folders of spam would vouch for each other.
    suspects = _suspects(samples, trusted, mails)
    if len(suspects) in (0, len(samples)):
        return suspects
    # Those that passed show what good mail is like, which a small inbox does not.
    for folder in samples:
        if folder not in suspects:
            trusted += samples[folder].values()
    return _suspects({folder: samples[folder] for folder in suspects}, trusted, mails)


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
    fewest = 1 if any(other.is_missing for other in junk) else FEWEST_MAILS
    return spam >= fewest and spam > len(held) / 2


def _sample(folder: KnownFolder, mails: Mails) -> dict[str, Entry]:
    """Mails from all over the folder."""
    keys = [copy.key for copy in folder.copies.values() if copy.key]
    keys = keys[:: len(keys) // _FOLDER_SAMPLE + 1]
    survey, update = mails.survey, mails.model
    mails.read_again([key for key in keys if not update.has_features(key)], Need.FEATURES)
    return {key: e for key in keys if (e := update.entry(key, HAM, survey.readings.get(key)))}


def _suspects(samples: _Samples, trusted: Sequence[Entry], mails: Mails) -> list[KnownFolder]:
    scores = spamminess([e for sample in samples.values() for e in sample.values()], trusted)
    can_compare = scores and any(entry.label == SPAM and not entry.public for entry in trusted)
    found, start = [], 0
    for folder, sample in samples.items():
        readings = [mails.survey.readings[key] for key in sample if key in mails.survey.readings]
        own_scores, start = scores[start : start + len(sample)], start + len(sample)
        looks_like_junk = not can_compare and _looks_like_junk(readings, len(sample))
        if looks_like_junk or _reads_like_spam(own_scores, readings):
            found.append(folder)
    return found


def _reads_like_spam(scores: Sequence[float], readings: Sequence[Reading]) -> bool:
    """Newsletters read like spam too, but they come from the same few senders again and again."""
    has_many_senders = _share_of_new_senders(readings) > _MANY_SENDERS
    level = _SPAM_FOLDER if has_many_senders else _SPAM_FOLDER_OF_FEW_SENDERS
    return bool(scores) and median(scores) > level


def _looks_like_junk(readings: Sequence[Reading], mails: int) -> bool:
    """With no spam to compare: by another filter's word, or by strangers who get no answer."""
    if sum(reading.is_marked_spam for reading in readings) > mails / 2:
        return True
    with_sender = sum(1 for reading in readings if reading.sender.address)
    in_conversation = sum(reading.is_reply or reading.flags.answered for reading in readings)
    return (
        with_sender >= _FEWEST_SENDERS
        and in_conversation <= _HARDLY_ANY * len(readings)
        and _share_of_new_senders(readings) >= _NEARLY_ALL_NEW
    )


def _share_of_new_senders(readings: Sequence[Reading]) -> float:
    senders = [reading.sender.address for reading in readings if reading.sender.address]
    repeated = len(senders) - len(set(senders))
    return 1 - repeated / max(1, len(readings))
