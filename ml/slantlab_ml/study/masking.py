"""Blacks out an article's outlet for the people who label it, under any name or handle that it goes by."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from slantlab_ml.document import FIRST_SOURCE, Document
from slantlab_ml.outlets import MASK, is_ordinary_word, own_names, short_name, site_name

# A hidden name is one block, and then as many invisible characters as keep the offsets.
_FILLER = "\N{WORD JOINER}"
_HIDDEN = re.compile(f"{MASK}[{MASK}{_FILLER}]*")

# Each line is one outlet. A source or a site that is any of its names hides them all.
_ALIASES = """
ABC, ABC News, abcn
Al Jazeera, Aljazeera English, AJE
Associated Press, AP, AP News
BBC, BBC News, British Broadcasting Corporation
Bloomberg, Bloomberg News, Bloomberg Businessweek, Businessweek
Breitbart, Breitbart News, Breitbart News Network
CBN, CBN News, Christian Broadcasting Network
CBS, CBS News, cbsn
Christian Science Monitor, CSMonitor, CS Monitor
CNN, Cable News Network, CNNMoney, CNN Politics, CNN Business
Daily Caller, Daily Caller News Foundation, TheDC, DCNF, TheDCNF
Daily Mail, MailOnline
Financial Times, FT
Fox, Fox News, Fox News Channel, Fox Business, Fox Business Network, Fox & Friends, Fox and Friends, FNC, FBN, fxn
Guardian, The Guardian, Guardian US
Hill, The Hill, Hill.TV
HuffPost, Huffington Post, HuffPo, HPO, huff.to
Los Angeles Times, LA Times, L.A. Times, LAT
National Review, National Review Online, NRO
NBC, NBC News, nbcnews.to
New York Post, NY Post, N.Y. Post, NYP
New York Times, NY Times, N.Y. Times, NYT, nyti.ms
NPR, National Public Radio, n.pr
Reuters, Thomson Reuters, reut.rs
USA Today, USAT
Wall Street Journal, WSJ
Washington Examiner, DC Examiner, WashEx
Washington Post, WaPo, WashPost
Washington Times, WashTimes
"""

# Outlets' names that are also surnames, or parts of other names: "Vicente Fox", "Capitol Hill".
_SURNAMES = frozenset("bloomberg breitbart forbes fox hill".split())
_AMBIGUOUS = _SURNAMES | frozenset(
    """atlantic blaze express globe guardian herald independent mail mirror monitor nation observer post sky standard
    star sun time times tribune vice week""".split()
)
_SOMETHING_ELSE = re.compile(r"Vice[- ](?:Pres|Chair|Adm|Min|Prem|Chanc)|Time Warner|Times Square|Atlantic (?:Oc|City)")
_WORD_BEFORE = re.compile(r"(?<![\w'’.])([^\W\d_]{2,}|(?:Mr|Mrs|Ms|Dr|Sen|Rep|Gov|[A-Z])\.)[ \u00a0]\Z")
_NO_FIRST_NAME = frozenset(
    """a about according after against also an and another are as asked at because before both but by contact despite
    during email even every ex exclusive follow for former from get had has have he how if in into is join joins last
    latest like meanwhile more most new no not now of on one only or other our over per read said says see senior she
    since so some support tell tells than that the then they this though to told two until via visit was watch we what
    when where which while who why will with yet monday tuesday wednesday thursday friday saturday sunday""".split()
)
_AS_AN_OUTLET_BEFORE = re.compile(r"(?:[(/]|(?:\b(?:told|tells|at|on|via|obtained by|interview with)|The) )\Z")
_AS_AN_OUTLET_AFTER = re.compile(
    r" (?:analys|anchor|column|contributor|correspondent|editor|host|interview|magazine|poll|reporter|staff|tv)",
    re.IGNORECASE,
)
_HANDLE = re.compile(r"(?<=[@#])\w{2,40}|(?<=\.com/)\w{2,40}|\b[A-Z][a-z]{1,20}[A-Z]\w{1,30}")
_HANDLE_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_TELLING_LENGTH = 6  # letters, from which a name inside a handle is no accident


@dataclass(frozen=True)
class _Names:
    patterns: tuple[re.Pattern[str], ...]
    run_together: frozenset[str]  # in lower case, as in a handle


def mask_outlet(document: Document, text: str) -> str:
    """`text` is the article's, or its title. It keeps its length, so that offsets hold, but no mask shows its own."""
    spans = []
    for source in {document.source, str(document.meta.get(FIRST_SOURCE, document.source))}:
        names = _names(source, site_name(document))
        spans += [*_mentions(names, text, document.text), *_handles(names, text)]
    pieces, end = [], 0
    for start, stop in sorted(spans):
        if start >= end:
            pieces += [text[end:start], MASK, _FILLER * (stop - start - 1)]
        elif stop > end:
            pieces.append(_FILLER * (stop - end))
        end = max(end, stop)
    return "".join([*pieces, text[end:]])


def as_shown(document: Document, *, with_outlet: bool = False) -> Document:
    """All that an outside model gets of an article."""
    title, text = (own if with_outlet else mask_outlet(document, own) for own in (document.title, document.text))
    return Document(
        id=document.id, title=title, text=text, sentences=document.sentences, not_content=document.not_content
    )


def for_display(masked: str) -> str:
    """Where no offset points into the text, every mask is four blocks."""
    return _HIDDEN.sub(4 * MASK, masked)


def _mentions(names: _Names, text: str, body: str) -> Iterator[tuple[int, int]]:
    found = [name for pattern in names.patterns for name in pattern.finditer(text) if not is_ordinary_word(name)]
    doubtful = {name for name in found if _may_be_something_else(name)}
    # After "Vicente Fox", a bare "Fox" is the man, and a mask on it would only give the outlet away.
    in_longer_names = {name for name in doubtful if _ends_a_longer_name(name, body)}
    surnames = {name[0] for name in in_longer_names if name[0].istitle() and name[0].lower() in _SURNAMES}
    for name in found:
        is_a_name = name in in_longer_names or (name in doubtful and name[0] in surnames)
        if not is_a_name and not _SOMETHING_ELSE.match(text, name.start()):
            yield name.span()


def _may_be_something_else(name: re.Match[str]) -> bool:
    if name[0].islower() or name[0].lower() not in _AMBIGUOUS:
        return False
    return not (_AS_AN_OUTLET_BEFORE.search(_before(name)) or _AS_AN_OUTLET_AFTER.match(name.string, name.end()))


def _ends_a_longer_name(name: re.Match[str], body: str) -> bool:
    word = _WORD_BEFORE.search(_before(name))
    if not word or not word[1][0].isupper() or word[1].lower() in _NO_FIRST_NAME:
        return False
    # In a headline or in capitals, any word may look like a first name, so the body must have the two together.
    return f"{word[1].title()} {name[0].title()}" in body.replace("\u00a0", " ")


def _before(name: re.Match[str]) -> str:
    return name.string[max(0, name.start() - 40) : name.start()]


def _handles(names: _Names, text: str) -> Iterator[tuple[int, int]]:
    """A reporter's handle often holds the outlet's name, as "@annafoxnews" or "@CNNJo" does."""
    for handle in _HANDLE.finditer(text):
        letters = _run_together(handle[0])
        parts = {part.lower() for part in _HANDLE_PART.findall(handle[0])}
        for name in names.run_together:
            at_an_end = letters.startswith(name) or letters.endswith(name)
            if (
                name in parts
                or (len(name) >= _TELLING_LENGTH and name not in _AMBIGUOUS and name in letters)
                or (len(name) > 2 and at_an_end and name not in _AMBIGUOUS)
            ):
                yield handle.span()
                break


def _run_together(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))


@lru_cache(maxsize=1024)
def _names(source: str, site: str) -> _Names:
    given = {_run_together(short_name(source)), _run_together(source), _run_together(site)} - {""}
    outlets = (line.split(", ") for line in _ALIASES.strip().splitlines())
    words = short_name(source).split()
    known_as = given | {_run_together("".join(words[:count])) for count in range(1, len(words))}  # "HuffPost UK"
    aliases = next((names for names in outlets if not known_as.isdisjoint(map(_run_together, names))), [])
    patterns = [own_names(source, site), own_names(aliases[0], "") if aliases else None]
    if aliases:
        # An abbreviation counts only in capitals, or else "Lat" and "Ft" would go too.
        spellings = (
            f"(?-i:{name})" if name.isupper() else r"\s?".join(map(re.escape, name.split())) for name in aliases
        )
        either = "|".join(sorted(spellings, key=len, reverse=True))
        patterns.append(re.compile(rf"(?<!\w)(?:{either})(?!\w)", re.IGNORECASE))
    return _Names(tuple(filter(None, patterns)), frozenset(given | set(map(_run_together, aliases))))
