"""ProQuest's text export. A rule parts the articles, and each field begins a paragraph with its name."""

import re

from slantlab_annotations.formats.dates import written_date
from slantlab_annotations.formats.parsers.layouts.cutting import Lines, Placed, cut, is_mark
from slantlab_annotations.formats.reading import Record

_RULE = re.compile("_{20,}")
_ID = re.compile(r"(?:ProQuest[- ]do[ck]ument[- ]ID|ID (?:de|del) documento? (?:de )?ProQuest) ?: \d+", re.IGNORECASE)
_NUMBERED = re.compile(r"Do[ck]umento? \d+ \w+ \d+")
_FIELD = re.compile(r"([^:]{3,40}?) ?:(?: (.*))?")
_KEPT = {
    "text": ("full text", "volltext", "texte intégral", "texto completo"),
    "title": ("title", "titel", "titre", "título"),
    "source": ("publication title", "titel der publikation", "titre de publication", "título de publicación"),
    "date": ("publication date", "publikationsdatum", "date de publication", "fecha de publicación"),
    "url": ("document url", "dokument-url", "url du document", "url del documento"),
    "byline": ("author", "autor", "auteur"),
    "section": ("section", "bereich", "sección"),
    "pages": ("pages", "seiten"),
    "subject": ("subject", "thema", "sujet", "materia"),
    "language": ("language of publication",),
    "document-type": ("document type",),
}
_NAMES = {spelling: name for name, spellings in _KEPT.items() for spelling in spellings}
# These end the text too.
_OTHERS = (
    "abstract, business indexing term, classification, company / organization, company, copyright, credit, database, "
    "identifier / keyword, links, location, people, product name, publication info, publication year, ort, personen"
).split(", ")


def recognises(lines: Lines) -> bool:
    has_a_rule = False
    for line in lines:
        has_a_rule = has_a_rule or is_mark(line, _RULE)
        if has_a_rule and is_mark(line, _ID):
            return True
    return False


def articles_in(lines: Lines) -> Placed:
    """The search's summary, a bibliography and the closing notice stand between rules too."""
    for start, part in cut(lines, _RULE):
        ids = list(filter(_ID.fullmatch, part))
        if ids or any(_name_of(line) == "text" for line in part):
            record = _article([line for line in part if not _RULE.fullmatch(line)])
            yield start, record | {"id": ids[0].rpartition(" ")[2]} if ids else record


def _article(lines: list[str]) -> Record:
    values: dict[str, list[str]] = {}
    current = values["headline"] = []
    for before, line in zip(["", *lines], lines, strict=False):
        if (name := _name_of(line)) and not before and name not in values:
            current = values[name] = [line.partition(":")[2].strip()]
        elif _FIELD.fullmatch(line) and not before and current is not values.get("text") and values["headline"]:
            current = []  # a field that is not kept
        elif line and not _NUMBERED.fullmatch(line):
            current.append(line)
    paragraphs = list(filter(None, values.pop("text", [])))
    record = {name: " ".join(value) for name, value in values.items() if name in _KEPT}
    if paragraphs and paragraphs[-1].startswith("Credit: "):
        record["credit"] = paragraphs.pop().removeprefix("Credit: ")
    return record | {
        "title": record.get("title") or " ".join(values["headline"][:1]),
        "source": record.get("source", "").partition(";")[0],  # the place of publication follows
        "date": str(written_date(record.get("date", "")) or record.get("date", "")),
        "text": "" if paragraphs == ["Not available."] else "\n\n".join(paragraphs),
    }


def _name_of(line: str) -> str:
    label = line[:42].partition(":")[0].strip().lower() if ":" in line[:42] else ""
    return _NAMES.get(label, label if label in _OTHERS else "")
