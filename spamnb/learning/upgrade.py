"""Release 1.0 made a class of each folder at the top of a tree. These are put right once."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence

from spamnb.bayes.counts import HAM, SPAM
from spamnb.learning.folder import FolderState
from spamnb.mailboxes.local.maildir import is_maildir
from spamnb.store.ledger import Ledger

_FEATURES_OF_1_0 = "1/"


def retire_folder_classes(ledger: Ledger, folders: Sequence[FolderState]) -> tuple[int, int]:
    """Returns how many mails have changed class, and how many were taken out."""
    labels = _labels_by_old_class(folders) if ledger.has_format_1_keys else {}
    moved = forgotten = 0
    if not labels:
        return moved, forgotten
    for key, entry in list(ledger.entries.items()):
        correction = ledger.corrections.get(key)
        if (
            correction is None
            and entry.label in labels
            and entry.version.startswith(_FEATURES_OF_1_0)
        ):
            if label := labels[entry.label]:
                ledger.entries[key] = entry._replace(label=label)
                moved += 1
            else:
                del ledger.entries[key]
                forgotten += 1
    for key, correction in list(ledger.corrections.items()):
        if correction.folder in labels:
            ledger.corrections[key] = correction._replace(folder=labels[correction.folder])
    return moved, forgotten


def _labels_by_old_class(folders: Sequence[FolderState]) -> dict[str | None, str | None]:
    """None where the folders below one name disagree, as Gmail's do. Those are learned anew."""
    found = defaultdict(set)
    for folder in folders:
        root = folder.account_key
        is_tree = os.path.isdir(root) and not is_maildir(root)
        if is_tree and not folder.last.account:
            top = os.path.relpath(folder.id, root).split(os.sep)[0].lower()
            found[re.sub(r"(\.mbox|\.mbx)?(\.gz|\.bz2|\.xz)?$", "", top, count=1)].add(folder.label)
    staying = {HAM, SPAM, *(folder.chosen_class for folder in folders)}
    return {
        name: labels.pop() if len(labels) == 1 else None
        for name, labels in found.items()
        if name not in staying
    }
