"""The things that can happen to a mail. `learned` is its class in the model at that moment."""

from enum import Enum, auto
from typing import NamedTuple

from spamnb.history.record import Identified as Identified


class Delivered(NamedTuple):
    """It is seen for the first time."""

    arrived: int
    place: str
    """Empty where that is not known, as for a mail that is piped in."""
    verdict: str = ""
    """The one in its header."""
    stored: int = 0
    name: str = ""
    delivery: str = ""
    is_opened: bool = True


class Sent(NamedTuple):
    """It lies among the user's sent mail."""

    vouches_for: list[str]


class Found(NamedTuple):
    """It still lies in a folder, which teaches this class or none."""

    label: str | None


class Scored(NamedTuple):
    """A model that had not learned it has looked at it in the inbox."""

    is_plain_spam: bool
    log_odds: float | None = None


class Sorted(NamedTuple):
    at: float
    verdict: str
    place: str
    """Where `sort` puts it or leaves it."""


class Undone(NamedTuple):
    """`sort` takes its move back, or gives it up."""


class Evidence(Enum):
    """That a person has moved a mail."""

    CLEAR = auto()
    WEAK = auto()
    """It lies as untouched as a delivery or a backup would leave it."""
    NONE = auto()


class Moved(NamedTuple):
    at: float
    source: str
    target: str
    learned: str | None
    evidence: Evidence = Evidence.CLEAR


class Marked(NamedTuple):
    """Its flags have changed. None stands for one that has not."""

    at: float
    place: str
    learned: str | None
    is_read: bool | None = None
    is_answered: bool | None = None
    is_flagged: bool | None = None
    is_junk: bool | None = None
    is_not_junk: bool | None = None


class Corrected(NamedTuple):
    at: float
    label: str
    """A class, or FORGOTTEN."""
    learned: str | None
    is_alone: bool = True
    """Whether it was the only mail given, and not one that a shell's * may have swept in."""


class Unlearned(NamedTuple):
    """It is taken out of the model with its whole folder, and may be learned again."""


Event = (
    Delivered
    | Identified
    | Sent
    | Found
    | Scored
    | Sorted
    | Undone
    | Moved
    | Marked
    | Corrected
    | Unlearned
)
