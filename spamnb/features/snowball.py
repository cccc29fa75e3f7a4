"""NLTK's Snowball stemmers, without the second that `import nltk` takes.

This file alone leans on NLTK's layout. pyproject.toml bounds the version, and a test compares
the stems with those of a normal import.
"""

import os
import re
import sys
from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from importlib.machinery import PathFinder
from types import ModuleType, SimpleNamespace

from xxhash import xxh32_hexdigest

from spamnb.errors import SpamnbError

KNOWN_STEMMER = "nltk-snowball-3.10.4"
"""Any release that stems the samples as this one does."""
_SAMPLES = os.path.join(os.path.dirname(__file__), "stem_samples.txt")


def stemmer(language: str) -> Callable[[str], str]:
    stem: Callable[[str], str] = _snowball().SnowballStemmer(language).stem
    return stem


@cache
def stemmer_name(language: str = "english") -> str:
    """Names the stems, and not the release: most releases of NLTK change none of them."""
    with open(_SAMPLES, encoding="utf-8") as file:
        samples = [line.split() for line in file if line.startswith(f"{language} ")]
    stems = [*map(stemmer(language), [word for _, word, _ in samples])]
    if stems == [stem for _, _, stem in samples]:
        return KNOWN_STEMMER
    return f"nltk-snowball-changed-{xxh32_hexdigest(' '.join(stems).encode())}"


@cache
def _snowball() -> ModuleType:
    if "nltk" in sys.modules:
        return import_module("nltk.stem.snowball")
    spec = PathFinder.find_spec("nltk")
    if spec is None or spec.origin is None:
        raise SpamnbError("NLTK is missing; install spamnb again")
    folder = os.path.dirname(spec.origin)
    stand_ins: dict[str, dict[str, object]] = {
        # redos guards patterns against long input, and our words are short.
        "nltk": {"__path__": [folder], "redos": SimpleNamespace(compile=_lazy_pattern)},
        "nltk.stem": {"__path__": [os.path.join(folder, "stem")]},
        "nltk.corpus": {"stopwords": None},
        "nltk.termsec": {"safe_print": print},
    }
    for name, attributes in stand_ins.items():
        sys.modules[name] = ModuleType(name)
        vars(sys.modules[name]).update(attributes)
    try:
        return import_module("nltk.stem.snowball")
    finally:
        for name in [name for name in sys.modules if name.partition(".")[0] == "nltk"]:
            del sys.modules[name]


def _lazy_pattern(pattern: str) -> SimpleNamespace:
    """The Arabic stemmer would compile its patterns at every start, whatever the language."""
    return SimpleNamespace(sub=partial(re.sub, pattern))
