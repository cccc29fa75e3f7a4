"""Undo the disguises of a word: look-alike letters, small capitals and stray marks.

A word is judged by itself. One that keeps to a single script is never moved to another, and
accents stay unless the word also has marks that no language puts there.
"""

import re
import unicodedata
from functools import lru_cache


def _pairs(text: str) -> dict[str, str]:
    return {pair[0]: pair[1] for pair in text.split()}


# Latin letters that pass for plain ones, and that Unicode's own normal forms leave alone.
_LATIN_VARIANTS = str.maketrans(_pairs("ɑa ɡg ɩi ȷj ꞯq"))
_STYLED_LETTER = re.compile(
    r"LATIN LETTER SMALL CAPITAL ([A-Z])|NEGATIVE (?:CIRCLED|SQUARED) LATIN CAPITAL LETTER ([A-Z])"
)
# Letters that no font sets apart from Latin ones: Cyrillic, Greek, Armenian and Cherokee.
_IDENTICAL = _pairs(
    "аa сc ԁd еe һh іi јj ӏl оo рp ԛq ѕs ѵv ԝw хx уy үy "
    "АA ВB СC ЕE НH ІI ӀI ЈJ КK МM ОO РP ԚQ ЅS ТT ԜW ХX УY ҮY "
    "οo νv ϲc ϳj ΑA ΒB ΕE ΗH ΙI ΚK ΜM ΝN ΟO ΡP ΤT ΧX ΥY ΖZ "
    "օo սu հh ոn ցg զq "
    "ᎪA ᏴB ᏟC ᎠD ᎬE ᏀG ᎻH ᎫJ ᏦK ᏞL ᎷM ᏢP ᎡR ᏚS ᎢT ᏙV ᎳW ᏃZ"
)
_SIMILAR = _pairs(
    "вb ьb ԍg нh кk мm пn гr тt иu шw ғf єe ёe їi αa βb εe ηn ιi κk ρp τt υu ωw χx γy ςc"
)
_TO_LATIN = _IDENTICAL | _SIMILAR
# Spam in Russian or Greek is disguised the other way round.
_FROM_LATIN = {
    "CYRILLIC": _pairs("aа bв cс eе hн kк mм oо pр tт xх yу"),
    "GREEK": _pairs("aα bβ eε hη iι kκ mμ nν oο pρ tτ uυ vν xχ yυ zζ"),
}
# Strokes through, under and around a letter, and the dot that str.lower() leaves of "İ".
_DECORATION = re.compile("[\u0305\u0332-\u033f\u0488\u0489\u20d0-\u20ff]|(?<=i)\u0307")
_MARK = re.compile("[\u0300-\u036f\u0483-\u0487\u1ab0-\u1aff\u1dc0-\u1dff\ufe20-\ufe2f]")
# Some languages put a tone on a letter that has a mark already.
_TONE = re.compile("(?<=[\u00c0-\u02af\u1e00-\u1eff])[\u0300-\u0304]")
# Letters such as ḅ and ṁ, which serve to transliterate.
_SCHOLARLY = re.compile("[\u1e00-\u1e7f\u1e86-\u1e9b]")
_VIETNAMESE = re.compile("[\u1ea0-\u1ef1\u1ef4-\u1ef9]")
_VOWELS = re.compile("[aeiouyAEIOUY]+")


def plain_word(word: str) -> str:
    """The plain form of a run of letters and marks. Capitals stay."""
    word = unicodedata.normalize("NFKC", _DECORATION.sub("", word))
    word = "".join(map(_plain_letter, word.translate(_LATIN_VARIANTS)))
    scripts = set(map(_script, word))
    if "LATIN" not in scripts and len(scripts) == 1:
        return word
    return _without_stray_marks(_in_one_script(word))


@lru_cache(maxsize=10_000)
def _plain_letter(character: str) -> str:
    if styled := _STYLED_LETTER.fullmatch(unicodedata.name(character, "")):
        return styled[2] or styled[1].lower()
    return character


@lru_cache(maxsize=10_000)
def _script(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]


def _in_one_script(word: str) -> str:
    letters = [*filter(str.isalpha, word)]
    latin = [letter for letter in letters if _script(letter) == "LATIN"]
    others = [letter for letter in letters if _script(letter) != "LATIN"]
    if not latin or not others:
        return word
    can_be_latin = all(letter in _TO_LATIN for letter in others)
    looks_latin = all(letter in _IDENTICAL for letter in others) or len(latin) > len(others)
    if not (can_be_latin and looks_latin):
        native = _FROM_LATIN.get(_script(others[0]), {})
        if len(others) > 1 and all(letter.lower() in native for letter in latin):
            return "".join(_same_case(native.get(c.lower(), c), c) for c in word)
    return "".join(_TO_LATIN.get(c, c) for c in word) if can_be_latin else word


def _same_case(letter: str, model: str) -> str:
    return letter.upper() if model.isupper() else letter


def _without_stray_marks(word: str) -> str:
    """A mark that is left over in the composed form belongs to no alphabet."""
    has_strays = _MARK.search(_TONE.sub("", word)) is not None
    if _script(word[:1] or " ") != "LATIN":
        return _MARK.sub("", word) if has_strays else word  # й and ά are single letters
    has_foreign_marks = any(map(_is_mark, _MARK.sub("", word)))
    bare = "".join(c for c in unicodedata.normalize("NFD", word) if not _is_mark(c))
    # A word of Vietnamese has one syllable.
    is_misspelt = _VIETNAMESE.search(word) and len(_VOWELS.findall(bare)) > 1
    if has_strays or has_foreign_marks or is_misspelt or _SCHOLARLY.search(word):
        return bare
    return word


def _is_mark(character: str) -> bool:
    return unicodedata.category(character) in ("Mn", "Me")
