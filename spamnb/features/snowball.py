"""NLTK's Snowball stemmers, without the second that `import nltk` takes.

This leans on NLTK's layout. pyproject.toml bounds the version, and a test compares the
stems with those of a normal import.
"""

import os
import re
import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.machinery import PathFinder
from types import ModuleType

from spamnb.errors import SpamnbError


def stemmer(language: str) -> Callable[[str], str]:
    stem: Callable[[str], str] = _snowball().SnowballStemmer(language).stem
    return stem


@cache
def stemmer_name() -> str:
    """Stems drift between versions, so the model records which one made them."""
    with open(os.path.join(_nltk_folder(), "VERSION"), encoding="ascii") as file:
        return f"nltk-snowball-{file.read().strip()}"


def _nltk_folder() -> str:
    spec = PathFinder.find_spec("nltk")
    if spec is None or spec.origin is None:
        raise SpamnbError("NLTK is missing; install spamnb again")
    return os.path.dirname(spec.origin)


@cache
def _snowball() -> ModuleType:
    if "nltk" in sys.modules:
        return import_module("nltk.stem.snowball")
    folder = _nltk_folder()
    stand_ins: dict[str, dict[str, object]] = {
        # redos guards patterns against long input, and our words are short.
        "nltk": {"__path__": [folder], "redos": re},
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
