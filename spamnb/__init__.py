"""A naive Bayes spam filter that explains its verdicts. docs/api.md shows the API in use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spamnb.api import forget as forget
    from spamnb.api import train as train
    from spamnb.bayes.decision import Contribution as Contribution
    from spamnb.bayes.decision import Decision as Decision
    from spamnb.bayes.decision import Explanation as Explanation
    from spamnb.bayes.decision import Reason as Reason
    from spamnb.classifier import Classifier as Classifier
    from spamnb.errors import SpamnbError as SpamnbError
    from spamnb.learning.summary import Summary as Summary
    from spamnb.scoring.judge import Options as Options

__version__ = "4.0.0"

# Imported on first use, since every delivery runs this file.
_HOMES = {
    "forget": "api",
    "train": "api",
    "Contribution": "bayes.decision",
    "Decision": "bayes.decision",
    "Explanation": "bayes.decision",
    "Reason": "bayes.decision",
    "Options": "scoring.judge",
    "Classifier": "classifier",
    "SpamnbError": "errors",
    "Summary": "learning.summary",
}
__all__ = [*_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'spamnb' has no attribute {name!r}")
    return getattr(import_module(f"spamnb.{_HOMES[name]}"), name)
