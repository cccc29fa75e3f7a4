"""How many bytes may pass between us and a server in a day."""

import time

from spamnb.mailboxes.imap.memory import DAY, Memory

BYTES_A_DAY = 500_000_000
"""Gmail blocks an account past five times this, and the user's mail programs need their share."""
_NOTED_EVERY_BYTES = 1_000_000


class Budget:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._unnoted = 0

    def count(self, size: int) -> None:
        self._unnoted += size
        if self._unnoted >= _NOTED_EVERY_BYTES:  # the run may be killed
            self.note()

    def note(self) -> None:
        if self._unnoted:
            self._memory.note("traffic", self._spent())
            self._unnoted = 0

    def is_spent(self) -> bool:
        return self._spent() >= BYTES_A_DAY

    def _spent(self) -> int:
        noted_at, noted = self._memory.recall("traffic")
        return self._unnoted + (noted if noted_at // DAY == time.time() // DAY else 0)
