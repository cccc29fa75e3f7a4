"""One mail's history, as the model stores it."""

from typing import Any, NamedTuple

from spamnb.bayes.counts import SPAM, UNSURE

# A mail's place is the class of its folder, "unsure", or one of these. No class has capitals.
INBOX, SENT, TRASH, GONE = "INBOX", "SENT", "TRASH", "GONE"
"""TRASH stands for every folder that teaches nothing, and GONE for no folder at all."""
SET_ASIDE = (SPAM, UNSURE)

FILED, JUNKED, RESCUED = "filed", "junked", "rescued"
"""The user's moves. FILED is any but the other two."""

FORGOTTEN = "FORGOTTEN"
"""The correction of a mail that is to stay out of the model."""


class Identified(NamedTuple):
    """The event that a mail's sender has been read. The address and the domain are hashed."""

    address: str
    domain: str
    check: int
    signs: int
    is_in_conversation: bool


class History(NamedTuple):
    """Times are in seconds since 1970. The fields that most mails need come first."""

    address: str | None = None
    """The sender's, hashed. Empty if the mail has none, and None until its header is read."""
    last_move: str = ""
    """The user's own move or correction, and never a filter's."""
    arrived: int = 0
    stored: int = 0
    """When its store got it. A move keeps that time, and a second delivery has a later one."""
    home: str = ""
    """The place where its delivery, or `sort`, left it."""
    domain: str = ""
    check: int = 0
    signs: int = 0
    is_in_conversation: bool = False
    is_read: bool = False
    """Whether it has ever been."""
    name: str = ""
    """A hash of its first file name or UID. Only a backup brings that back."""
    delivery: str = ""
    """A hash of its top Received field. A copy has the same, and a second delivery another."""

    verdict: str = ""
    """Ours: the one that `sort` gave, or else the one in its header."""
    log_odds: float | None = None
    """Of spam, by a model that had not learned it. Only inbox mail is scored so."""
    is_plain_spam: bool = False
    sorted_at: int = 0
    was_read_when_sorted: bool = False
    """Then the flag does not show that anyone has checked where `sort` put it."""
    was_delivered_to_junk: bool = False

    is_handled: bool = False
    """Whether it has ever been moved, marked or corrected."""
    learned_before: str | None = None
    """Its class in the model until then, which comes back if the user undoes it all."""
    moved_at: float = 0
    answered_at: float = 0
    is_flagged: bool = False
    is_marked_junk: bool = False
    is_cleared: bool = False
    """Whether it was marked as not junk while it lay in junk."""
    deleted_from: str = ""
    gone_at: int = 0
    is_returned: bool = False
    """Whether it is out of junk again with no sign that a person took it out."""
    may_be_rescued: bool = False
    """Whether reading it would be that sign."""

    correction: str | None = None
    """A class, or FORGOTTEN. It outranks the folder that the mail lies in."""
    corrected_in: str | None = None
    """The class of that folder, once the mail has been seen in one."""
    vouches_for: list[str] | None = None
    """Only for the user's own mail: its recipients and its Message-ID, hashed."""

    @property
    def is_sent(self) -> bool:
        return self.vouches_for is not None

    @property
    def is_set_aside(self) -> bool:
        """Whether a filter has put it in junk or among the unsure, and nobody has moved it."""
        return self.home in SET_ASIDE and not self.last_move

    @property
    def was_moved_by_sort(self) -> bool:
        return bool(self.sorted_at) and self.home != INBOX

    def to_record(self) -> list[Any]:
        """Less the defaults at its end. JSON spends five letters on a false."""
        length = len(self)
        while length and self[length - 1] == _DEFAULTS[length - 1]:
            length -= 1
        values: tuple[Any, ...] = self[:length]
        return [int(value) if type(value) is bool else value for value in values]


_DEFAULTS = History()
