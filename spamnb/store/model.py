"""What scoring needs of a model: its settings, its counts and the fit."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from spamnb.bayes.counts import Counts
from spamnb.features.extract import Extractor
from spamnb.features.language import DEFAULT_LANGUAGE
from spamnb.scoring import fitted
from spamnb.scoring.judge import Judge, Options


class Settings(NamedTuple):
    language: str = DEFAULT_LANGUAGE
    vocabulary: tuple[str, ...] = ()
    """Empty where V is every stem seen."""
    stemmer: str = ""
    keep: int = 0
    """How many of each class's newest mails to keep; 0 keeps all."""
    site: str = ""
    """For a user of `serve --models`, the path of the model whose counts are added to these."""

    def extractor(self) -> Extractor:
        return Extractor(self.language, self.vocabulary)

    def to_stored(self) -> dict[str, Any]:
        return self._asdict() | {"vocabulary": " ".join(self.vocabulary)}

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> "Settings":
        return cls(**stored)._replace(vocabulary=tuple(stored["vocabulary"].split()))


class Model(NamedTuple):
    settings: Settings
    counts: Counts
    fit: fitted.Fit

    def judge(self, options: Options) -> Judge:
        return Judge(self.counts, self.fit, options, self.settings.vocabulary)
