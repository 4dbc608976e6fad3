"""Which language a text is in, and which way it runs."""

import unicodedata
from collections import Counter
from functools import cache
from typing import Any, Literal

ENGLISH = "en"

_COMMON = frozenset("the of and to that is was for with he she it they said has have this from at by".split())
_SURELY_ENGLISH = 0.12  # share of those words, above which the slower classifier is not asked
_GLANCE, _SAMPLE = 400, 3000  # characters
_FEWEST_LETTERS = 20  # of a text in the Latin alphabet; a shorter one may be all names
_SURELY_NOT_ENGLISH = 0.001  # the classifier's chance of English
_NO_LANGUAGE = "zxx"  # the classifier's answer for numbers and code


def without_region(code: str) -> str:
    """Of "pt-BR", the first part."""
    return code.partition("-")[0]


def is_english(code: str) -> bool:
    return without_region(code) == ENGLISH


def name_of(code: str) -> str:
    return known_languages().get(without_region(code), f"the language {code!r}")


def code_for(given: str) -> str:
    """From a code in any spelling, such as "DE", "de_AT" or "deu", or a language's English name."""
    from babel.core import get_global

    code, dash, region = given.strip().replace("_", "-").partition("-")
    by_name = {name.casefold(): own for own, name in known_languages().items()}
    code = code.lower() if code.lower() in known_languages() else by_name.get(code.casefold(), code.lower())
    alias: str = get_global("language_aliases").get(code, code) if len(code) == 3 else code
    return alias.partition("_")[0] + dash + region


@cache
def known_languages() -> dict[str, str]:
    """The English name for each code."""
    from babel import Locale  # reads its tables

    return {code: name for code, name in Locale(ENGLISH).languages.items() if "_" not in code}


def detected(text: str) -> str | None:
    """`None` where the text is too short or too mixed to tell."""
    if _is_surely_english(text):
        return ENGLISH
    sample = text[:_SAMPLE]
    letters = list(filter(str.isalpha, sample))
    is_latin = 2 * sum(letter < "\u0250" for letter in letters) >= len(letters)
    if is_latin and len(letters) < _FEWEST_LETTERS:
        return None
    ranked = _classifier().rank(sample)
    language = ranked[0][0]
    is_sure = language == ENGLISH or dict(ranked)[ENGLISH] < _SURELY_NOT_ENGLISH
    return language if is_sure and language != _NO_LANGUAGE else None


def language_of(text: str, expected: str = ENGLISH) -> str:
    """A project's own language holds for its articles. English is only the default, so there each is looked at."""
    if is_english(expected):
        return detected(text) or ENGLISH
    return ENGLISH if _is_surely_english(text) else without_region(expected)


def direction_of(text: str) -> Literal["ltr", "rtl"]:
    """By most of its letters. A browser goes by the first, which may begin a foreign name."""
    classes = Counter(map(unicodedata.bidirectional, text[:_SAMPLE]))
    return "rtl" if classes["R"] + classes["AL"] > classes["L"] else "ltr"


def _is_surely_english(text: str) -> bool:
    """By its opening and its middle, since either may be a credit or a quotation."""
    middle = max(len(text) // 2, _GLANCE)
    words = f"{text[:_GLANCE]} {text[middle : middle + _GLANCE]}".lower().split()
    common = list(filter(_COMMON.__contains__, words))
    return len(common) > _SURELY_ENGLISH * len(words) and len(set(common)) > 2


@cache
def _classifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier  # loads numpy and its model

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
