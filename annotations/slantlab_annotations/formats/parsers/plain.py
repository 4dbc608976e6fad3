"""Text files: one article, one with brat's annotations beside it, or a Nexis export of many."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from slantlab_annotations.formats.peers import brat
from slantlab_annotations.formats.reading import Choices, Record, Records
from slantlab_annotations.formats.text import lines_of, text_of

_NUMBERED = re.compile(r"\s*\d+ of \d+ DOCUMENTS?\s*", re.IGNORECASE)
_END = re.compile(r"\s*End of Document\s*")  # in the newer layout, which does not number its articles
_FIELD = re.compile(r"([A-Za-z][A-Za-z -]{2,24}):\s+(.*)", re.DOTALL)
_ABOVE = {"byline", "section", "length", "dateline", "highlight", "edition", "headline", "source"}
_BELOW = {"load-date", "language", "publication-type", "journal-code", "graphic", "url", "subject", "document-type"}
_DATE = re.compile(r"[A-Z][a-z]+ \d{1,2}, \d{4}|\d{1,2} [A-Z][a-z]+ \d{4}")


def parse_text(path: Path, choices: Choices) -> Records:
    if (marks := brat.annotation_file(path)).exists():
        yield "line 1", brat.record_of(path, marks)
    elif any(map(_NUMBERED.fullmatch, islice(lines_of(path), 200))):
        yield from ((f"line {line}", _numbered_article(text)) for line, text in islice(_cut(path, _NUMBERED), 1, None))
    elif any(map(_END.fullmatch, lines_of(path))) and any(line.strip() == "Body" for line in lines_of(path)):
        yield from ((f"line {line}", _ended_article(text)) for line, text in _cut(path, _END) if text.strip())
    else:
        yield "line 1", {"text": text_of(path).strip()}


def _cut(path: Path, separator: re.Pattern[str]) -> Iterator[tuple[int, str]]:
    start, lines = 1, list[str]()
    for number, line in enumerate(lines_of(path), 1):
        if separator.fullmatch(line):
            yield start, "".join(lines)
            start, lines = number, []
        else:
            lines.append(line)
    yield start, "".join(lines)


def _numbered_article(text: str) -> Record:
    """The outlet, the date, the headline, fields, the body, more fields and a copyright line, as paragraphs."""
    paragraphs = [" ".join(part.split()) for part in re.split(r"\n\s*\n", text) if part.strip()]
    names = [field[1].lower() if (field := _FIELD.match(part)) and field[1].isupper() else "" for part in paragraphs]
    above = [index for index, name in enumerate(names[:12]) if name in _ABOVE]
    first = above[-1] + 1 if above else 3
    last = next((index for index, name in enumerate(names) if index >= first and name in _BELOW), len(names))
    heading, record = paragraphs[: above[0] if above else first], _fields(paragraphs[:first] + paragraphs[last:])
    dated = next((index for index, part in enumerate(heading) if index and _DATE.match(part)), None)
    if dated is not None:
        record |= {"source": heading[dated - 1], "date": _DATE.findall(heading[dated])[0]}
    return record | {"title": " ".join(heading[(dated or 0) + 1 :]), "text": "\n\n".join(paragraphs[first:last])}


def _ended_article(text: str) -> Record:
    """The headline, the outlet, the date and fields a line each, then "Body", and fields again."""
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    first = lines.index("Body") + 1 if "Body" in lines else len(lines)
    ends = (n for n, line in enumerate(lines) if n >= first and re.match("Classification$|Graphic$|Load-Date:", line))
    last = next(ends, len(lines))
    record = _fields(lines[:first] + lines[last:])
    if dated := next((index for index, line in enumerate(lines[:first]) if index > 1 and _DATE.match(line)), 0):
        record |= {"title": lines[dated - 2], "source": lines[dated - 1], "date": _DATE.findall(lines[dated])[0]}
    return record | {"text": "\n\n".join(lines[first:last])}


def _fields(paragraphs: list[str]) -> Record:
    fields = filter(None, map(_FIELD.match, paragraphs))
    return {field[1].lower(): field[2] for field in fields if field[1].lower() in _ABOVE | _BELOW}
