"""What a change to the model did."""

from collections import Counter
from typing import NamedTuple


class FolderSummary(NamedTuple):
    name: str
    role: str
    label: str | None
    """The class that its mail is learned as, if any."""
    mails: int
    note: str


class Summary:
    """The numbers count mails. Not a dataclass, as importing those would slow each correction."""

    def __init__(self) -> None:
        self.learned: Counter[str] = Counter()
        self.moved = 0
        """From one class to another."""
        self.known = 0
        self.forgotten = 0
        self.held = 0
        """Left as a correction says, not as their folder does."""
        self.own_verdicts = 0
        """Lying where the filter left them, and not checked by the user."""
        self.waiting = 0
        """In the inbox, and not yet evidently kept."""
        self.skipped = 0
        """Unreadable, given under two classes, or (for forget) never learned."""
        self.dropped = 0
        """The oldest, past the bound on the model's size."""
        self.folders: list[FolderSummary] = []
        self.notices: list[str] = []
        """What the user should know about the account, such as that it has no junk folder."""
        self.is_complete = True
        """False if the run was stopped with mail still to download. The next one goes on."""
        self.classes: dict[str, int] = {}
        """The model's mails afterwards."""
        self.needs_own_ham = False

    def has_changed_mails(self) -> bool:
        return bool(self.learned or self.moved or self.forgotten or self.dropped)

    def clear_unchanged(self) -> None:
        """A run that is saved in parts counts these anew in each."""
        self.known = self.held = self.own_verdicts = self.waiting = self.skipped = 0

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Summary) and vars(self) == vars(other)

    def __repr__(self) -> str:
        return f"Summary({', '.join(f'{name}={value!r}' for name, value in vars(self).items())})"
