"""Look up what a model knows of a sender."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from spamnb.history.record import History
from spamnb.history.table import Histories
from spamnb.senders.authentication import Check
from spamnb.senders.reputation import Past, PastMail, Reputation, has_rescued_forgery, reputation_of
from spamnb.senders.sender import Sender, hashed

_SURELY_OWN = 10
"""So many mails in Sent are no strays."""
_MOST_REMEMBERED = 10_000


class ModelMail(NamedTuple):
    histories: Histories
    label_of: Callable[[str], str | None]
    """The class that the mail with this key is learned as, if any."""


class Senders:
    """Those of one model, or of a user's and the site's together.

    Make a new one once the model has changed, as answers are remembered.
    """

    def __init__(self, *models: ModelMail) -> None:
        self._models = models
        self._pasts: dict[tuple[str, ...], Past] = {}
        self._reputations: dict[tuple[tuple[str, ...], int, bool], Reputation] = {}

    def past(self, sender: Sender) -> Past:
        past = self._past(_names(sender))
        return past._replace(is_own=True) if sender.is_recipient else past

    def reputation(self, sender: Sender, check: int) -> Reputation:
        question = _names(sender), check, sender.is_recipient
        if question not in self._reputations:
            self._make_room()
            self._reputations[question] = reputation_of(self.past(sender), check)
        return self._reputations[question]

    def effective_check(self, sender: Sender) -> Check:
        """Once the user has rescued a forged mail, it is that address's route that fails."""
        if sender.check is Check.FORGED and has_rescued_forgery(self.past(sender)):
            return Check.UNPROVEN
        return sender.check

    def past_of_sender(self, history: History) -> Past:
        """For a mail of which only the history is at hand."""
        return self._past((history.address,) if history.address else ())

    def may_be_junked(self, sender: Sender) -> bool:
        """A quick test, which spares most good mail the search for its sender's past."""
        names = _names(sender)
        return any(model.histories.has_junked(name) for model in self._models for name in names)

    def is_answer(self, sender: Sender) -> bool:
        """Whether the mail answers or bounces one that the user sent."""
        return any(self._holding([name]) for name in sender.answers)

    def _past(self, names: tuple[str, ...]) -> Past:
        if names not in self._pasts:
            self._make_room()
            found = self._holding(names)
            mails = [mail for mail in found if mail.history.address in names]
            letters = [mail.history for mail in found if mail.history.vouches_for]
            written_to = [h.arrived for h in letters if set(names) & set(h.vouches_for or ())]
            self._pasts[names] = Past(mails, written_to, self._is_own(mails))
        return self._pasts[names]

    def _is_own(self, mails: Sequence[PastMail]) -> bool:
        """A friend's mail may have strayed into Sent, but the user's own is most of it."""
        sent = sum(mail.history.is_sent for mail in mails)
        if sent == 0 or sent >= _SURELY_OWN:
            return sent > 0
        received = len(mails) - sent
        all_sent = sum(model.histories.count_sent() for model in self._models)
        return sent > received and sent > all_sent / 2

    def _holding(self, names: Iterable[str]) -> list[PastMail]:
        return [
            PastMail(history, model.label_of(key))
            for name in names
            for model in self._models
            for key, history in model.histories.holding(name).items()
        ]

    def _make_room(self) -> None:
        """A server meets strangers without end."""
        if len(self._pasts) + len(self._reputations) > _MOST_REMEMBERED:
            self._pasts.clear()
            self._reputations.clear()


def _names(sender: Sender) -> tuple[str, ...]:
    """An older model holds an address with its +tag."""
    if not sender.address:
        return ()
    return tuple(map(hashed, dict.fromkeys([sender.address, *sender.addresses])))
