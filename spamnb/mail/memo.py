"""Remember what a function gave for each text. Much of mail recurs from one mail to the next."""

from collections.abc import Callable
from typing import AnyStr, TypeVar

_Result = TypeVar("_Result")
_CHARACTERS_PER_ENTRY = 200


class _Memo(dict[AnyStr, _Result]):
    def __init__(self, function: Callable[[AnyStr], _Result], most_characters: int) -> None:
        self._function: Callable[[AnyStr], _Result] = function
        self._size, self._most = 0, most_characters

    def __missing__(self, text: AnyStr) -> _Result:
        if self._size > self._most:
            self.clear()
            self._size = 0
        self._size += len(text) + _CHARACTERS_PER_ENTRY
        result = self[text] = self._function(text)
        return result


def remembered(
    function: Callable[[AnyStr], _Result], most_characters: int = 4_000_000
) -> Callable[[AnyStr], _Result]:
    """Unlike lru_cache, this bounds the size of what is kept, which a sender chooses."""
    return _Memo(function, most_characters).__getitem__
