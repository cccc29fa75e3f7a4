"""Remember what a function gave for each text. Much of mail recurs from one mail to the next."""

from collections.abc import Callable
from typing import AnyStr, TypeVar

_Result = TypeVar("_Result")
_MOST_CHARACTERS = 5_000_000
_CHARACTERS_PER_ENTRY = 200


class _Memo(dict[AnyStr, _Result]):
    def __init__(self, function: Callable[[AnyStr], _Result]) -> None:
        self._function: Callable[[AnyStr], _Result] = function
        self._size = 0

    def __missing__(self, text: AnyStr) -> _Result:
        if self._size > _MOST_CHARACTERS:
            self.clear()
            self._size = 0
        self._size += len(text) + _CHARACTERS_PER_ENTRY
        result = self[text] = self._function(text)
        return result


def remembered(function: Callable[[AnyStr], _Result]) -> Callable[[AnyStr], _Result]:
    """Unlike lru_cache, this bounds the size of what is kept, which a sender chooses."""
    return _Memo(function).__getitem__
