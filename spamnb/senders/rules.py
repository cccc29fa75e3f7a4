"""How the sender changes the verdict. docs/senders.md has the table."""

from typing import NamedTuple

from spamnb.bayes.counts import HAM, SPAM, UNSURE
from spamnb.bayes.decision import Decision
from spamnb.config import Config
from spamnb.senders.book import Senders
from spamnb.senders.sender import Sender


class Rules(NamedTuple):
    senders: Senders
    config: Config
    open_threshold: float
    """The probability that the verdict spam needs for a stranger who writes openly."""

    def applied(self, decision: Decision, sender: Sender) -> Decision:
        """No reason may hold the word "spam": a loose delivery rule would match it in a header."""
        allowed, blocked = self.config.listing(sender.written)
        if allowed and len(allowed) >= len(blocked) and not self.senders.is_forged(sender):
            return decision._replace(verdict=HAM, reason="the sender is on your allow list")
        if blocked:
            return decision._replace(verdict=SPAM, reason="the sender is on your block list")
        if decision.label != SPAM:
            return decision
        if reason := self.senders.why_vouched(sender):
            return decision._replace(verdict=UNSURE, reason=reason, is_vouched=True)
        if self.open_threshold > decision.threshold and self.senders.is_open(sender):
            decision = decision._replace(threshold=self.open_threshold)
            if decision.probabilities[SPAM] < self.open_threshold:
                reason = "the sender writes openly, and the mail is under the higher cut for that"
                return decision._replace(verdict=UNSURE, reason=reason)
        return decision
