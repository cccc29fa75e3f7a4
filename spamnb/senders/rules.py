"""How the sender changes the verdict. docs/senders.md has the table."""

from typing import NamedTuple

from spamnb.bayes.counts import HAM, SPAM, UNSURE
from spamnb.bayes.decision import Decision
from spamnb.config import Config
from spamnb.senders.authentication import Check
from spamnb.senders.book import Senders
from spamnb.senders.lists import Listing, listing_of
from spamnb.senders.sender import Sender

# No reason may hold the word "spam": a loose delivery rule would match it in a header.
_FORGED = "the mail is forged: it claims a sender whom you know, but fails that domain's checks"
_ALLOWED = "the sender is on your allow list"
_ALLOWED_UNPROVEN = "the sender is on your allow list, but your server could not prove the address"
_BLOCKED = "the sender is on your block list"
_ANSWER = "it answers a mail that you sent"


class Rules(NamedTuple):
    senders: Senders
    config: Config

    def applied(self, decision: Decision, sender: Sender) -> Decision:
        listing, check = listing_of(sender, self.config), self.senders.effective_check(sender)
        if check is Check.FORGED and (listing is Listing.ALLOWED or self._claims_known(sender)):
            verdict = SPAM if decision.verdict == SPAM else UNSURE
            return decision._replace(verdict=verdict, reason=_FORGED)
        if listing is Listing.ALLOWED and check is Check.UNPROVEN and decision.label == SPAM:
            return _at_worst_unsure(decision, _ALLOWED_UNPROVEN)
        if listing is Listing.ALLOWED:
            return decision._replace(verdict=HAM, reason=_ALLOWED)
        if listing is Listing.BLOCKED:
            return decision._replace(verdict=SPAM, reason=_BLOCKED)
        if decision.label != SPAM and not self.senders.may_be_junked(sender):
            return decision  # none of the rest could change it
        if self.senders.is_answer(sender):
            return _at_worst_unsure(decision, _ANSWER)
        reputation = self.senders.reputation(sender, check)
        if reputation.is_junked:
            return decision._replace(verdict=SPAM, reason=reputation.cause.value)
        if reputation.is_known:
            return _at_worst_unsure(decision, reputation.cause.value)
        return decision

    def _claims_known(self, sender: Sender) -> bool:
        return self.senders.reputation(sender, Check.PROVEN).is_known


def _at_worst_unsure(decision: Decision, reason: str) -> Decision:
    if decision.label != SPAM:
        return decision
    return decision._replace(verdict=UNSURE, reason=reason, is_vouched=True)
