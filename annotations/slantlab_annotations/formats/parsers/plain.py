"""Text files, and the text of documents and pages: one article, or an archive's export of many."""

from collections.abc import Callable, Iterator

from slantlab_annotations.formats.parsers import objects, tables
from slantlab_annotations.formats.parsers.layouts import layout_of
from slantlab_annotations.formats.parsers.layouts.unknown import looks_like_many
from slantlab_annotations.formats.peers import brat
from slantlab_annotations.formats.reading import Choices, Record, Records, left_out
from slantlab_annotations.formats.text import InputFile

MANY = (
    "it seems to hold many articles, in a layout that is not known here. Put them in a table, or in a file each. "
    "If it is one article, say so"
)


def parse_text(file: InputFile, choices: Choices) -> Records:
    """A spreadsheet saves its table under this name too."""
    if (marks := brat.annotation_file(file.path)).exists():
        yield "line 1", brat.record_of(file, InputFile(marks, file.chosen_encoding))
    elif choices.one_article:
        yield "line 1", {"text": file.text().strip(), "file": file.path.name}
    elif layout := layout_of(file.lines):
        yield from ((f"line {line}", record) for line, record in layout(file.lines()))
    elif objects.looks_like_json(file):
        yield from objects.parse_json(file, choices)
    elif tables.looks_like_a_table(file, choices):
        yield from tables.parse_csv(file, choices)
    else:
        yield "line 1", one_article(file.text().strip(), file, choices)


def articles_among(paragraphs: list[str], choices: Choices, otherwise: Callable[[], Record]) -> Records:
    """A line break within a paragraph is a new line, and a blank line follows each paragraph."""

    def lines() -> Iterator[str]:
        return (line for paragraph in paragraphs for line in (*paragraph.split("\n"), ""))

    if not choices.one_article and (layout := layout_of(lines)):
        yield from ((f"article {number}", record) for number, (_, record) in enumerate(layout(lines()), 1))
    else:
        yield "its text", otherwise()


def one_article(text: str, file: InputFile, choices: Choices) -> Record:
    if not choices.one_article and looks_like_many(text.split("\n")):
        return left_out(MANY)
    return {"text": text, "file": file.path.name}
