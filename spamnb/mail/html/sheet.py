"""The rules of a page's <style> elements, and the tags to which they apply.

A simple rule names an element, classes and an id. We do not judge whether any other rule holds,
as one under @media or one that names ancestors. So it hides nothing, and what it sets is unknown.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import filterfalse

from spamnb.mail.html.markup import Tag
from spamnb.mail.html.style import Style, in_doubt, plain_css, read_declarations, style_of

_SIMPLE = re.compile(r"[\w.#*-]++")
_KEY = re.compile(r"(?<![:\w-])[\w-]++|[.#\[][\w-]++")
_ARGUMENT = re.compile(r"\([^()]*+\)|~?=[^\[\]]*+")
_COMBINATOR = re.compile(r"[\s>+~]")
_NO_TEXT = re.compile("::|:before|:after")
_ALWAYS_HOLDS = re.compile(r"|@media\s++(?:only\s++)?(?:screen|all)")
_SPECIFICITY, _ABOVE_ANY_SPECIFICITY = {"#": 10_000, ".": 100, "*": 0}, 10**9


class Sheet:
    def __init__(self, css: str) -> None:
        self._rules: dict[str, list[tuple[int, int, list[str], str]]] = defaultdict(list)
        """Under its last key, each rule's specificity, place in the sheet, keys and block."""
        for order, (selectors, block, is_sure) in enumerate(_rules_in(css)):
            unknown = in_doubt(block)
            for selector in filterfalse(_NO_TEXT.search, {*map(str.strip, selectors.split(","))}):
                keys = _KEY.findall(_COMBINATOR.split(_ARGUMENT.sub("", selector))[-1]) or ["*"]
                if is_sure and _SIMPLE.fullmatch(selector):
                    specificity = sum(_SPECIFICITY.get(key[0], 1) for key in keys)
                    self._rules[keys[-1]].append((specificity, order, keys, block))
                elif unknown:
                    self._rules[keys[-1]].append((_ABOVE_ANY_SPECIFICITY, order, keys, unknown))

    def styles(self, tags: Iterable[Tag], most_work: int) -> dict[Tag, Style | None]:
        """Empty if that means reading more characters of rules than `most_work`."""
        styles = {}
        for tag in tags:
            own_keys, (css, inline) = tag.selector_keys, tag.css
            rules = [rule for key in own_keys & self._rules.keys() for rule in self._rules[key]]
            for _, _, keys, block in sorted(rules):
                if (most_work := most_work - len(keys) - len(block)) < 0:
                    return {}
                if own_keys.issuperset(keys):
                    css += f"{block};"
            styles[tag] = style_of(css + inline) if rules else tag.style
        return styles


def _rules_in(css: str) -> Iterator[tuple[str, str, bool]]:
    """The selectors and the block of each rule, and whether it holds on any screen."""
    pieces = re.split("([{}])", plain_css(css.replace("<!--", " ").replace("-->", " ")) + "}")
    preludes = [("", True)]
    for text, brace in zip(pieces[::2], pieces[1::2]):
        if brace == "{":
            around, is_sure = preludes[-1]
            is_sure = is_sure and bool(_ALWAYS_HOLDS.fullmatch(around))
            preludes.append((text.rpartition(";")[2].strip(), is_sure))
        elif len(preludes) > 1:
            selectors, is_sure = preludes.pop()
            if selectors and not selectors.startswith("@") and read_declarations(text):
                yield selectors, text, is_sure
