"""Finding an outlet's name in its own articles, to keep it from a model.

Trained leaning models depend on exactly what is hidden here. What people are shown is in `study.masking`.
"""

import re
from functools import lru_cache
from urllib.parse import urlsplit

from slantlab_ml.document import Document

MASK = "█"

_SECTION = re.compile(r"\s+[-–|:]\s+.*|\s*\(.*")  # "CNN (Web News)", "Vox - Opinion"
_SUFFIX = re.compile(r"(?:\s+(?:online|web|news|opinion|editorial|blog|magazine))+$", re.IGNORECASE)
_NOT_A_NAME = {"www", "co", "com", "org", "net", "news", "blog", "blogs"}
_WELL_KNOWN = re.compile(
    r"\b(?:CNN|MSNBC|CNBC|NPR|BBC|PBS|AFP|AP|(?:ABC|CBS|NBC|CBN|BuzzFeed)(?: News)?"
    r"|(?:Fox|FOX)(?: News| NEWS| Business)?|Reuters|Associated Press|Bloomberg|Politico|POLITICO"
    r"|Breitbart(?: News)?|Newsmax|Vox|Axios|HuffPost|USA (?:Today|TODAY)"
    r"|(?:New York|Washington|Los Angeles|Huffington) (?:Times|Post|Examiner)|Wall Street Journal|The (?:Hill|Guardian)"
    r"|Daily (?:Beast|Caller|Mail|Wire)|National Review|Townhall|Al Jazeera)\b"
)
_HOUSEKEEPING = re.compile(
    r"(?:our|this|free|daily) newsletter|your inbox|contributed (?:to this|reporting)|follow (?:us|him|her|me) on"
    r"|click here|all rights reserved|continue[sd]? (?:reading|below)|^\W*(?:advertisement|sign up|subscribe|read more)"
)
_LONGEST_HOUSEKEEPING = 250  # characters


def hide_masthead(document: Document) -> str:
    """The text as the leaning model reads it: without outlets' names, and without credits and calls to subscribe."""
    text, pieces, end = hide_outlets(document, document.text), [], 0
    for sentence in document.sentences:
        if sentence.end - sentence.start <= _LONGEST_HOUSEKEEPING and _HOUSEKEEPING.search(
            document.quote(sentence).lower()
        ):
            pieces += [text[end : sentence.start], MASK * (sentence.end - sentence.start)]
            end = sentence.end
    return "".join([*pieces, text[end:]])


def hide_outlets(document: Document, text: str) -> str:
    """Its own and any well-known one, since a file need not say where an article is from."""
    return _WELL_KNOWN.sub(lambda name: MASK * len(name[0]), hide_outlet(document, text))


def hide_outlet(document: Document, text: str) -> str:
    """`text` with the document's outlet blacked out, letter for letter, so that offsets still hold."""
    pattern = own_names(document.source, site_name(document))
    return pattern.sub(_masked, text) if pattern else text


def site_name(document: Document) -> str:
    """The name in its address: for an article at money.cnn.com, cnn."""
    return _site_name(str(document.meta.get("site", ""))) or _site_name(document.url) or _site_name(document.source)


def outlet_of(document: Document) -> str:
    return site_name(document) or document.source.casefold()


def is_ordinary_word(name: re.Match[str]) -> bool:
    """In lower case, "the hill" and "time" are ordinary words, but not in "@thehill" or "time.com"."""
    before, after = name.string[max(0, name.start() - 1) : name.start()], name.string[name.end() : name.end() + 2]
    in_address = before in ("@", "/") or re.fullmatch(r"\.[a-z]", after)
    return name[0].islower() and not in_address


def short_name(source: str) -> str:
    """For "The Hill - Opinion", Hill."""
    return _SUFFIX.sub("", _full_name(source))


def _full_name(source: str) -> str:
    return re.sub(r"^the\s+", "", _SECTION.sub("", source[:200]).strip(), flags=re.IGNORECASE)


def _masked(name: re.Match[str]) -> str:
    return name[0] if is_ordinary_word(name) else MASK * len(name[0])


def _site_name(address: str) -> str:
    try:
        host = urlsplit(address if "//" in address else f"//{address}").hostname or ""
    except ValueError:
        return ""
    parts = [part for part in host.split(".")[:-1] if part not in _NOT_A_NAME]
    return parts[-1] if parts and " " not in host else ""


@lru_cache(maxsize=1024)
def own_names(source: str, site: str) -> re.Pattern[str] | None:
    name, short = _full_name(source), short_name(source)
    words = short.split()
    # A site's name runs its words together, so any spacing matches. So do "NYT" and "the Times".
    spellings = {r"\s?".join(map(re.escape, "".join(form.split()))) for form in (name, short, site) if len(form) > 1}
    if len(words) > 1:
        spellings.add(rf"(?<=the\s)(?-i:{re.escape(words[-1])})(?!\s(?-i:[A-Z]))")
        initials = "".join(word[0] for word in words).upper()
        if len(initials) > 2 or initials == "AP":
            spellings.add(f"(?-i:{re.escape(initials)})")
    alternatives = "|".join(sorted(spellings, key=len, reverse=True))
    return re.compile(rf"(?<!\w)(?:{alternatives})(?:\s?(?-i:News))?(?!\w)", re.IGNORECASE) if spellings else None
