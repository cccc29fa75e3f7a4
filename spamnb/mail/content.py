"""What one part of a mail shows its reader."""

from collections.abc import Sequence
from typing import NamedTuple


class Content(NamedTuple):
    text: str
    hidden_text: str = ""
    links: Sequence[str] = ()
    is_page: bool = False
    """Whether it is HTML that shows something, if only a picture."""
    is_invitation: bool = False
    """Whether it holds an event, which a mail program shows beside any other part."""
