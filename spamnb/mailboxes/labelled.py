"""A SOURCE with the class that the user gave it, and the messages that belong to that class.

Correcting one mail runs this, so what only folders need is imported late.
"""

import re
from collections.abc import Container, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from spamnb.bayes.counts import HAM, SPAM, UNSURE
from spamnb.mailboxes.message import STDIN, Message
from spamnb.mailboxes.names import class_name as class_name
from spamnb.mailboxes.sources import list_source

LEFT_OUT = ""
MEANINGS = (
    dict.fromkeys(["ham", "easy_ham", "easy_ham_2", "hard_ham", "non-spam", "inbox"], HAM)
    | dict.fromkeys(["spam", "spam_2", "junk", "junk e-mail", "junk email"], SPAM)
    | dict.fromkeys(["trash", "drafts", "sent", "unsent messages", "templates", UNSURE], LEFT_OUT)
    | dict.fromkeys(["sent messages", "sent items", "deleted messages", "deleted items"], LEFT_OUT)
)
_MEANING_OF_ROLE = {"junk": SPAM, "sent": LEFT_OUT, "skipped": LEFT_OUT}


class Labelled(NamedTuple):
    label: str
    source: str


class ClassFolder(Labelled):
    """One of a CORPUS, below which any name may be a topic. Only the usual few are left out."""


def bare_name(name: str) -> str:
    return re.sub(r"(?:\.mbox|\.mbx)?(?:\.gz|\.bz2|\.xz|\.zst)?$", "", name.lower(), count=1)


def list_classes(
    sources: Sequence[Labelled], known: Container[str] = ()
) -> Iterator[tuple[str, Message]]:
    """Each message with its class, less those that their own names and labels put in another."""
    for labelled in sources:
        label, source = labelled.label, labelled.source
        for message in list_source(source, wanted=partial(_name_fits, labelled), known=known):
            is_correction = message.name == source and (label == SPAM or source == STDIN)
            if is_correction or not message.gmail_labels or _labels_fit(label, message):
                yield label, message


def _name_fits(labelled: Labelled, name: str) -> bool:
    """Whether a subfolder or mbox of this name can hold mail of the source's class."""
    from spamnb.mailboxes.local.layout import folder_name
    from spamnb.mailboxes.roles import role_of_name

    meaning = MEANINGS.get(bare_name(name))
    if meaning is None and not isinstance(labelled, ClassFolder):
        meaning = _MEANING_OF_ROLE.get(role_of_name(folder_name(name)))
    if meaning is None:
        return True
    return meaning != LEFT_OUT and (meaning == SPAM) == (labelled.label == SPAM)


def _labels_fit(label: str, message: Message) -> bool:
    from spamnb.mailboxes.local.takeout import folder_labels
    from spamnb.mailboxes.protocol import Role
    from spamnb.mailboxes.roles import role_of_name

    roles = {role_of_name(name) for name in folder_labels(message)}
    if Role.JUNK in roles or label == SPAM:
        return Role.JUNK in roles and label == SPAM
    return Role.SKIPPED not in roles and (Role.INBOX in roles or Role.SENT not in roles)
