"""A model opened for classifying."""

import os

from spamnb.bayes.counts import Features
from spamnb.bayes.decision import Decision, Explanation, Reason
from spamnb.config import model_path, read_config
from spamnb.errors import SpamnbError, Unreadable
from spamnb.mail.canonical import Canonical, canonical, parse_mail
from spamnb.mail.mime import Mail
from spamnb.scoring.judge import Options
from spamnb.senders.book import Senders
from spamnb.senders.rules import Rules
from spamnb.senders.sender import Sender, sender_of
from spamnb.store.file import ModelFile
from spamnb.store.model import Model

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
        self._use(stored, self.file.senders(), options)

    @classmethod
    def of(cls, model: Model, senders: Senders, options: Options = _DEFAULTS) -> "Classifier":
        """For a model that is open already."""
        classifier = cls.__new__(cls)
        classifier._use(model, senders, options)
        return classifier

    def _use(self, model: Model, senders: Senders, options: Options) -> None:
        config = read_config()
        self.classes = model.counts.classes
        self.extractor = model.settings.extractor()
        self._model = model
        self._judge = model.judge(config.completed(options))
        self.rules = Rules(senders, config)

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
            return self.rules.applied(self.unscored(str(problem)), sender_of(parsed, None)), None
        features = self.extractor.features(mail, self._judge.uses_measurements)
        decision = self.decide(features, sender_of(parsed, mail))
        return self._with_reasons(decision, mail, features), mail

    def decide(self, features: Features, sender: Sender) -> Decision:
        """The scorer's decision, with the verdict that this sender's mail gets."""
        return self.rules.applied(self._judge.decide(features, sender.shown()), sender)

    def unscored(self, reason: str) -> Decision:
        features = Features({}, {})
        decision = self._judge.decide(features, unreadable=reason)
        return self._with_reasons(decision, Mail(canonical(b"")), features)

    def _with_reasons(self, decision: Decision, mail: Mail, features: Features) -> Decision:
        def find_reasons(decision: Decision, top: int | None) -> list[Reason]:
            from spamnb.reasons import reasons  # a delivery asks for none

            return reasons(decision, mail, features, self.extractor, self._model.counts, top)

        return decision._replace(learned=self._model.counts.mails, find_reasons=find_reasons)
