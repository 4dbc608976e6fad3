"""INCEpTION's and WebAnno's TSV 3. A file is one person's work on one article, with a row for each token."""

import re

from slantlab_annotations.formats.peers.marks import MARKS, Marks
from slantlab_annotations.formats.peers.offsets import from_utf16
from slantlab_annotations.formats.reading import PlacedError, Record
from slantlab_annotations.formats.text import InputFile
from slantlab_ml.checks import LONGEST_TEXT
from slantlab_ml.document import Span

_LAYER = re.compile(r"#T_(SP|CH|RL)=(.*)")
_VALUE = re.compile(r"((?:\\.|[^\\|\[])+)(?:\[(\d+)\])?")  # with a number if it runs over several tokens
_ESCAPES = {"t": "\t", "r": "\r", "n": "\n"}


def recognises(file: InputFile) -> bool:
    return next(file.lines(), "").startswith("#FORMAT=WebAnno TSV 3")


def record_of(file: InputFile) -> Record:
    """Relations and chains are reported."""
    marks = Marks(file.path.stem, names_questions=True)
    columns: list[tuple[str, str, str]] = []  # the kind of layer, its name, and the feature
    spans: dict[tuple[int, str], tuple[Span, str]] = {}
    text, length, sentence = list[str](), 0, list[str]()
    for number, line in enumerate(file.text().split("\n"), 1):
        if layer := _LAYER.fullmatch(line):
            name, *features = layer[2].split("|")
            columns += [(layer[1], name.rpartition(".")[2], own) for own in list(filter(None, features)) or [""]]
        elif line.startswith("#Text="):
            sentence.append(_unescaped(line.removeprefix("#Text=")))
        elif line.strip() and not line.startswith("#"):
            token, cells = _token_in(line, number)
            if sentence:
                gap = max(token.start - length, 0)
                text += [" " if gap == 1 else "\n" * gap, "\n".join(sentence)]
                length, sentence = length + gap + len(text[-1].encode("utf-16-le", "replace")) // 2, []
            _add_labels(token, list(zip(columns, cells, strict=False)), spans, marks)
    places = from_utf16("".join(text), [span for span, _ in spans.values()])
    marks.spans = [(key, place, label) for (key, (_, label)), place in zip(spans.items(), places, strict=True)]
    marks.unread = list(dict.fromkeys(marks.unread))
    return {"text": "".join(text), MARKS: (marks,)}


def _token_in(line: str, number: int) -> tuple[Span, list[str]]:
    cells = line.split("\t")
    offsets = re.fullmatch(r"(\d{1,9})-(\d{1,9})", cells[1]) if len(cells) > 2 else None
    if not offsets or int(offsets[1]) > 2 * LONGEST_TEXT:
        raise PlacedError(f"line {number}", "not a line of WebAnno's format")
    return Span(int(offsets[1]), int(offsets[2])), cells[3:]


def _add_labels(
    token: Span,
    cells: list[tuple[tuple[str, str, str], str]],
    spans: dict[tuple[int, str], tuple[Span, str]],
    marks: Marks,
) -> None:
    for column, ((kind, layer, feature), cell) in enumerate(cells):
        if cell in ("_", ""):
            continue
        if kind != "SP" or feature.startswith("ROLE_"):
            marks.unread.append(f"the relations of the layer {layer[:40]!r} are not read")
            continue
        has_other_features = sum(other == layer for (_, other, _), _ in cells) > 1
        for value, number in _VALUE.findall(cell):
            if value == "*" and has_other_features:  # this feature was left empty
                continue
            key = (column, number or f"{token} {value}")
            start = spans[key][0].start if key in spans else token.start
            question = layer if feature in ("", "value", "label") else feature
            spans[key] = Span(start, token.end), f"{question}:{layer if value == '*' else _unescaped(value)}"


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), text)
