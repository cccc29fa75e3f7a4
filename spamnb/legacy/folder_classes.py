"""Release 1.0 made a class of each folder at the top of a tree. These are put right once."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence

from spamnb.bayes.counts import HAM, SPAM
from spamnb.learning.folders import KnownFolder
from spamnb.learning.update import ModelUpdate
from spamnb.mailboxes.local.maildir import is_maildir

_FEATURES_OF_1_0 = "1/"


def retire_folder_classes(update: ModelUpdate, folders: Sequence[KnownFolder]) -> None:
    ledger, labels = update.ledger, _labels_by_old_class(folders)
    if not labels:
        return
    for key, entry in list(ledger.entries.items()):
        is_old = entry.label in labels and entry.version.startswith(_FEATURES_OF_1_0)
        if is_old and not ledger.histories.get(key).correction:
            update.teach(key, labels[entry.label], None)
    for key, history in ledger.histories.all().items():
        if history.correction and history.corrected_in in labels:
            ledger.histories.put(key, history._replace(corrected_in=labels[history.corrected_in]))


def _labels_by_old_class(folders: Sequence[KnownFolder]) -> dict[str | None, str | None]:
    """None where the folders below one name disagree, as Gmail's do. Those are learned anew."""
    found = defaultdict(set)
    for folder in folders:
        root = folder.account_key
        is_tree = os.path.isdir(root) and not is_maildir(root)
        if is_tree and not folder.last.account:
            top = os.path.relpath(folder.folder.id, root).split(os.sep)[0].lower()
            found[re.sub(r"(\.mbox|\.mbx)?(\.gz|\.bz2|\.xz)?$", "", top, count=1)].add(folder.label)
    staying = {HAM, SPAM, *(folder.chosen_class for folder in folders)}
    return {
        name: labels.pop() if len(labels) == 1 else None
        for name, labels in found.items()
        if name not in staying
    }
