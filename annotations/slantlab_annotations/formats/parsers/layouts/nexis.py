"""Nexis' two layouts: the classic one numbers its articles, and Nexis Uni's ends each with a line of its own."""

import re
from itertools import islice

from slantlab_annotations.formats.dates import written_date
from slantlab_annotations.formats.parsers.layouts.cutting import Lines, Placed, cut, is_mark, paragraphs_of
from slantlab_annotations.formats.reading import NOTES, Record

_NUMBERED = re.compile(
    r"(?:FOCUS - )?(?:\d+ (?:of|von|van|de|di|sur) \d+ DO[CK]UMENT(?:S|EN?|OS?|I)?"
    r"|Do[ck]umento? \d+ (?:von|van|de|di|sur) \d+)",
    re.IGNORECASE,
)
_END = re.compile(
    r"End of Document|Ende des Dokuments|Fin du document|Einde van (?:het )?document|Fine? del documento", re.IGNORECASE
)
_BODY = re.compile(r"Body|Textkörper|Corps|Corpo|Cuerpo")
_AFTER_THE_BODY = re.compile(r"(?:Classification|Klassifizierung|Graphic|Grafik)$|Load-Date:|Correction-Date:")
_COVER_WITHIN = 5000  # lines; a cover page may list every article
_HEAD_WITHIN = 14  # paragraphs
_FIELD = re.compile(r"([^\W\d_][\w -]{2,24}?) ?:(?: (.*))?", re.DOTALL)
_COPYRIGHT = re.compile(r"Copyright\b|©|\(c\) \d{4}", re.IGNORECASE)
_EDITION = re.compile(r"(?:\S+ ){0,5}\S*(?:[eé]dition|ausgabe|editie|edición)[;,]?(?: \S+){0,3}", re.IGNORECASE)
_CORRECTED = "Correction Appended"

# The fields before the text and after it, with their names in the other interfaces.
_ABOVE = {
    "byline": ("autor", "auteur", "autore"),
    "section": ("rubrik", "rubrique", "sección", "sezione"),
    "length": ("länge", "longueur", "longitud", "lunghezza", "lengte"),
    "dateline": ("origine-depeche",),
    "highlight": ("encart",),
    "edition": (),
    "headline": (),
    "source": (),
    "series": (),
}
_BELOW = {
    "load-date": ("update", "date-chargement"),
    "language": ("sprache", "langue", "idioma", "lingua"),
    "publication-type": ("type-publication",),
    "journal-code": ("zeitungs-code", "code-revue"),
    "graphic": ("grafik", "graphique"),
    "url": (),
    "subject": (),
    "document-type": (),
    "correction-date": (),
}
_NAMES = {spelling: name for name, others in (_ABOVE | _BELOW).items() for spelling in (name, *others)}


def is_numbered(lines: Lines) -> bool:
    return any(is_mark(line, _NUMBERED) for line in islice(lines, _COVER_WITHIN))


def has_ends(lines: Lines) -> bool:
    has_a_body = False
    for line in lines:
        has_a_body = has_a_body or is_mark(line, _BODY)
        if has_a_body and is_mark(line, _END):
            return True
    return False


def numbered_articles(lines: Lines) -> Placed:
    for start, part in islice(cut(lines, _NUMBERED), 1, None):
        yield start, _numbered_article(paragraphs_of([line for line in part if not _NUMBERED.fullmatch(line)]))


def ended_articles(lines: Lines) -> Placed:
    for start, part in cut(lines, _END):
        if paragraphs := [line for line in part if line and not _END.fullmatch(line)]:
            yield start, _ended_article(paragraphs, after_the_cover=start == 1)


def _numbered_article(paragraphs: list[str]) -> Record:
    """The outlet, the date, the headline, fields, the text, more fields and a copyright line."""
    names = [_name_of(paragraph, in_capitals=True) for paragraph in paragraphs]
    dated = _date_line(paragraphs[:4], last=False)
    above = [index for index, name in enumerate(names[:_HEAD_WITHIN]) if name in _ABOVE]
    heading_ends = above[0] if above else (1 if dated is None else dated) + 2
    first = names.index("length") if "length" in names[:_HEAD_WITHIN] else heading_ends
    while first < len(names) and names[first] in _ABOVE:
        first += 1
    last = _end_of_the_text(paragraphs, names, first)
    record, heading = _fields(paragraphs[:first] + paragraphs[last:]), paragraphs[:heading_ends]
    if dated is not None and dated < len(heading):
        record |= {"source": heading[dated - 1] if dated else "", "date": str(written_date(heading[dated]))}
        heading = heading[dated + 1 :]
    elif heading:
        record |= {"source": heading.pop(0), NOTES: (("date not understood", "its heading has no date"),)}
    heading = [paragraph for paragraph in heading if paragraph != _CORRECTED]
    if len(heading) > 1 and _EDITION.fullmatch(heading[0]):
        record["edition"] = heading.pop(0)
    text = "\n\n".join(paragraphs[first:last]).removeprefix("BODY:").lstrip()
    return record | {"title": " ".join(heading) or record.pop("headline", ""), "text": text}


def _end_of_the_text(paragraphs: list[str], names: list[str], first: int) -> int:
    """A live report has paragraphs that begin with "UPDATE:" too, so that field must hold only a date."""
    for index in range(first, len(names)):
        is_an_update = paragraphs[index].startswith("UPDATE:")
        if names[index] in _BELOW and (not is_an_update or _date_line([paragraphs[index]]) is not None):
            return index
    return len(paragraphs) - bool(paragraphs[first:] and _COPYRIGHT.match(paragraphs[-1]))


def _ended_article(lines: list[str], *, after_the_cover: bool) -> Record:
    """The headline, the outlet, the date, a copyright line and fields, then "Body", the text, and fields again."""
    body = next((index for index, line in enumerate(lines) if _BODY.fullmatch(line)), len(lines))
    last = next((index for index in range(body, len(lines)) if _AFTER_THE_BODY.match(lines[index])), len(lines))
    near_the_body = range(max(body - 2 * _HEAD_WITHIN, 0) + 1, body)
    starts = (index for index in near_the_body if _COPYRIGHT.match(lines[index]) or _name_of(lines[index]) in _ABOVE)
    heading_ends = next((index for index in starts if index >= 2), body)
    record = _fields(lines[heading_ends:body] + lines[last:])
    heading = [line for line in lines[:heading_ends] if line != _CORRECTED]
    near_the_end = max(len(heading) - 4, 1)
    if (dated := _date_line(heading[near_the_end:])) is not None:
        record["date"] = str(written_date(heading[near_the_end + dated]))
        heading = heading[: near_the_end + dated]
    else:
        record[NOTES] = (("date not understood", "its heading has no date"),)
    *headline, source = heading or [""]
    title = " ".join(headline[-1:] if after_the_cover else headline)
    return record | {"title": title, "source": source, "text": "\n\n".join(lines[body + 1 : last])}


def _date_line(lines: list[str], *, last: bool = True) -> int | None:
    dated = [index for index, line in enumerate(lines) if len(line) < 160 and written_date(line[:50])]
    return dated[-1 if last else 0] if dated else None


def _name_of(paragraph: str, *, in_capitals: bool = False) -> str:
    field = _FIELD.fullmatch(paragraph)
    return _NAMES.get(field[1].lower(), "") if field and (field[1].isupper() or not in_capitals) else ""


def _fields(paragraphs: list[str]) -> Record:
    return {name: paragraph.partition(":")[2].strip() for paragraph in paragraphs if (name := _name_of(paragraph))}
