"""A model opened for classifying."""

import os
from functools import cached_property
from typing import TYPE_CHECKING

from spamnb.bayes.counts import SPAM, Features
from spamnb.bayes.decision import Decision, Explanation, Reason
from spamnb.config import model_path, read_config
from spamnb.errors import SpamnbError, Unreadable
from spamnb.mail.canonical import Canonical, canonical, parse_mail
from spamnb.mail.mime import Mail
from spamnb.scoring.judge import Options
from spamnb.store.file import ModelFile, site_file
from spamnb.store.model import Model

if TYPE_CHECKING:
    from spamnb.senders.book import Tables
    from spamnb.senders.rules import Rules
    from spamnb.senders.sender import Sender

_DEFAULTS = Options()


class Classifier:
    """Classifies mail with the model as it was when this was made.

    `model` is the file's path; without it, the one that the command line would use.
    """

    def __init__(
        self, model: str | os.PathLike[str] | None = None, options: Options = _DEFAULTS
    ) -> None:
        self.file = ModelFile(model_path(model))
        stored = self.file.model()
        if not stored.counts.mails:
            raise SpamnbError(f"the model {self.file.path} is empty; run `spamnb train CORPUS`")
        self._use(stored, self.file.records, options)

    @classmethod
    def of(cls, model: Model, records: "Tables", options: Options = _DEFAULTS) -> "Classifier":
        """For a model that is open already. `records` gives its tables by name."""
        classifier = cls.__new__(cls)
        classifier._use(model, records, options)
        return classifier

    def _use(self, model: Model, records: "Tables", options: Options) -> None:
        self._config = read_config()
        self.classes = model.counts.classes
        self.extractor = model.settings.extractor()
        self._model, self._records = model, records
        self._judge = model.judge(self._config.completed(options))

    def classify(self, mail: bytes) -> Decision:
        """Decide on one mail, given as its bytes. One that cannot be read is "unsure"."""
        try:
            return self.examine(parse_mail(mail))[0]
        except Unreadable as problem:
            return self.unscored(str(problem))

    def explain(self, mail: bytes, top: int | None = 15) -> Explanation:
        """The `top` terms that weigh most in `classify(mail)`, or all for None."""
        return self.classify(mail).explain(top)

    def reasons(self, mail: bytes, top: int | None = 15) -> list[Reason]:
        """The rows of the table for `classify(mail)`, with its `top` words, or all for None."""
        return self.classify(mail).reasons(top)

    def examine(self, parsed: Canonical) -> tuple[Decision, Mail | None]:
        """The decision, and the mail as it was read, where it could be."""
        try:
            mail = Mail(parsed)
        except Unreadable as problem:
            return self._with_sender(self.unscored(str(problem)), parsed, None), None
        features = self.extractor.features(mail, self._judge.uses_measurements)
        decision = self._with_sender(self._judge.decide(features), parsed, mail)
        return self._with_reasons(decision, mail, features), mail

    def decide(self, features: Features, sender: "Sender") -> Decision:
        """The scorer's decision, with the verdict that this sender's mail gets."""
        return self._rules.applied(self._judge.decide(features), sender)

    def _with_sender(self, decision: Decision, parsed: Canonical, mail: Mail | None) -> Decision:
        if decision.label != SPAM and not (self._config.allow or self._config.block):
            return decision  # good mail need not wait for what could change nothing
        from spamnb.senders.sender import from_address, sender_of

        if decision.label != SPAM and not any(self._config.listing(from_address(parsed))):
            return decision
        return self._rules.applied(decision, sender_of(parsed, mail))

    @cached_property
    def _rules(self) -> "Rules":
        from spamnb.senders.book import Senders
        from spamnb.senders.rules import Rules

        site = site_file(self._model.settings.site)
        below = Senders(site.records) if site else None
        return Rules(Senders(self._records, below), self._config, self._judge.open_threshold)

    def unscored(self, reason: str) -> Decision:
        features = Features({}, {})
        decision = self._judge.decide(features, reason)
        return self._with_reasons(decision, Mail(canonical(b"")), features)

    def _with_reasons(self, decision: Decision, mail: Mail, features: Features) -> Decision:
        def find_reasons(decision: Decision, top: int | None) -> list[Reason]:
            from spamnb.reasons import reasons  # a delivery asks for none

            return reasons(decision, mail, features, self.extractor, self._model.counts, top)

        return decision._replace(learned=self._model.counts.mails, find_reasons=find_reasons)
