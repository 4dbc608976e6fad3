"""An article's words without its house style, so that the leaning model has only the content to go by.

Trained leaning models depend on exactly what is left out here, and on how the rest is spelt.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from slantlab_ml.document import Span

_TITLES = """mr mrs ms miss mx dr doctor prof professor sir dame lord lady madam jr sr ii iii rev reverend hon
    president pres vice elect former ex then senator sen sens rep reps representative congressman congresswoman
    congressmen gov govs governor gen lt lieutenant col colonel sgt sergeant capt captain adm admiral maj
    secretary sec speaker leader chairman chairwoman chair mayor premier minister chancellor"""
_DATES = """monday tuesday wednesday thursday friday saturday sunday mon tue tues wed thu thur thurs fri
    january february march april may june july august september october november december
    jan feb mar apr jun jul aug sep sept oct nov dec
    today yesterday tomorrow tonight morning afternoon evening night overnight weekend day week month year
    last next early earlier late later ago am pm noon midnight oclock et est edt gmt bst pt pst ct"""
_NUMBERS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million billion
    trillion bn mn tn dozen half first second third fourth fifth sixth seventh eighth ninth tenth
    percent per cent pct percentage dollar usd"""
_ATTRIBUTION = "say says said saying tell tells told telling stated states stating added adds adding according"
# Small words come and go with phrasing: "said on Sunday", "said that he", "the White House's".
_SMALL = """a an the on in at of to for from by with as that which who whom this these and or also etc vs versus v
    is are was were be been has have had do does did will would shall can s d ll re ve m t
    amid amidst among amongst while whilst toward towards until till upon over"""
_COUNTRIES = "us usa uk un eu dc"  # written out by some outlets, which the phrases below catch
_LEFT_OUT = frozenset(" ".join([_TITLES, _DATES, _NUMBERS, _SMALL, _COUNTRIES]).split())

# Outlets differ in when they give a full name.
_GIVEN_NAMES = """Adam Al Alexandria Amy Andrew Anthony Barack Barbara Ben Bernie Beto Bill Bob Brett Brian Charles
    Chris Christopher Chuck Cory Dan Daniel David Dianne Dick Donald Edward Elizabeth Eric George Greg Harry Hillary
    Hussein Jack James Jared Jay Jeb Jeff Jerry Jim Jimmy Joe John Jon Joseph Josh Kamala Kevin Lindsey Lisa Marco
    Mark Mary Matt Michael Michelle Mike Mitch Mitt Nancy Newt Patrick Paul Pete Peter Rand Richard Rick Rob Robert
    Rod Rodham Roger Ron Ronald Rudy Sarah Scott Sean Stephen Steve Steven Susan Ted Thomas Tim Tom Vladimir
    William"""
_GIVEN_NAME = "|".join(_GIVEN_NAMES.split())
_LEFT_OUT_PHRASES = re.compile(
    rf"""\b(?:
        (?-i:[RDI]\s?[-–—]\s?(?:[A-Z]\.?[A-Z][a-z]?|(?:New|North|South|West|Rhode)\ \w+|[A-Z][a-z]+))\b\.?  # R-Ky.
        |(?-i:{_GIVEN_NAME})\b
        |united\s(?:states(?:\sof\samerica)?|kingdom|nations)|european\sunion
        |prime\sminister|attorney\sgeneral|(?:majority|minority)\s(?:leader|whip)|secretary\sof\sstate
        |https?://\S+|www\.\S+|pic\.twitter\.com/\S+
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_WORD = re.compile(r"(?:[^\W\d_]\.){2,}|\w+(?:['’`]\w+)?")
# Some outlets close these up, and others write two words or a hyphen.
_HYPHENS = ("-", "‐", "‑")
_PREFIXES = frozenset("anti bi co counter cyber de e inter intra mega mid multi non post pre re semi trans".split())
_COMPOUNDS = frozenset(
    word.removesuffix("s")
    for word in """airbase airstrike anymore backdoor backroom backup bailout bestseller bestselling breakthrough
    buildup caucusgoer ceasefire cellphone childcare cleanup commonsense coverup crackdown cutoff cyberattack
    cybersecurity daycare dealmaker dealmaking diehard endgame faceoff factcheck fearmongering firsthand flashpoint
    frontline frontrunner fundraiser fundraising goodwill grassroots handpicked hardcore hardline hardliner hardworking
    healthcare homegrown hotspot jumpstart kickoff lawmaker lawmaking layoff leftwing lifesaving lineup livestream
    lockdown longshot longstanding longtime matchup mindset officeholder onboard onstage payoff policymaker
    policymaking primetime pushback rightwing roadmap rollback rollout rulemaking runoff schoolchildren servicemember
    shakeup shortlist shortsighted shutdown slowdown soundbite standalone startup statehouse storyline supermajority
    superpac takeover taxpayer timeframe tradeoff turnout underway upfront walkout walmart webpage website
    whistleblower workforce workplace workweek worldview yearlong""".split()
)
_NEGATION = re.compile(r"\w+n't|cannot")
_SAME = {"gop": "republican", "dem": "democrat", "dems": "democrats", "covid": "coronavirus", "okay": "ok"}
_SAME |= dict.fromkeys(_ATTRIBUTION.split(), "said")
_BRITISH_ENDINGS = [
    (re.compile(pattern), american)
    for pattern, american in (
        (r"(?<=\w{3})our(?=s?$|ed$|ing$|ite|abl|hood|ful|less|er|al$)", "or"),
        (r"(?<=\w{3}[iy])s(?=e[sdr]?$|ers$|ing$|ation)", "z"),
        (r"(?<=\w{2}[tb])re(?=s?$)", "er"),
        (r"(?<=[fct]en)ce(?=s?$)", "se"),
        (r"(?<=\w{3}[eoi])ll(?=ed$|ing$|[eo]rs?$|ment|s?$)", "l"),
        (r"(?<=gram)me(?=s?$)", ""),
        (r"(?<=log)ue(?=s?$)", ""),
        (r"(?<=dg)e(?=ment)", ""),
        (r"^sceptic", "skeptic"),
        (r"^advisor(?=s?$)", "adviser"),
    )
]


def content_words(text: str) -> Iterator[tuple[Span, str]]:
    """Each word that counts, with the one form that stands for all its spellings."""
    blanked = _LEFT_OUT_PHRASES.sub(lambda phrase: " " * len(phrase[0]), text)
    words = list(_WORD.finditer(blanked))
    place = 0
    while place < len(words):
        first = last = words[place]
        written = first[0]
        place += 1
        if place < len(words) and _is_compound(first, words[place]):
            last = words[place]
            written += last[0]
            place += 1
        if form := _plain_form(written):
            yield Span(first.start(), last.end()), form


def _is_compound(first: re.Match[str], second: re.Match[str]) -> bool:
    between, start = first.string[first.end() : second.start()], first[0].lower()
    if between in _HYPHENS and start in _PREFIXES:
        return True
    return between in (" ", *_HYPHENS) and (start + second[0].lower()).removesuffix("s") in _COMPOUNDS


@lru_cache(maxsize=200_000)
def _plain_form(written: str) -> str:
    """Empty for a word that is left out."""
    letters = unicodedata.normalize("NFKD", written.casefold().replace("’", "'").replace("`", "'"))
    word = "".join(letter for letter in letters if letter != "." and not unicodedata.combining(letter))
    if _NEGATION.fullmatch(word):
        return "not"
    word = re.sub(r"'(?:s|d|ll|re|ve|m)$", "", word).replace("'", "")
    if len(word) < 2 or word in _LEFT_OUT or word.removesuffix("s") in _LEFT_OUT or any(map(str.isdigit, word)):
        return ""
    word = _SAME.get(word, word)
    for ending, american in _BRITISH_ENDINGS:
        word = ending.sub(american, word)
    return word
