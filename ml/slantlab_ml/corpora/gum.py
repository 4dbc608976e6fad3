"""GUM (Zeldes, 2017) as plain text, with the place where each discourse unit starts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from slantlab_ml.corpora.files import find, reading
from slantlab_ml.document import Document, Span
from slantlab_ml.sentences import split_sentences


@dataclass(frozen=True)
class Segmented:
    document: Document  # with our own sentences
    gold_sentences: list[Span]
    starts: list[int]


def read_gum(root: Path, split: str) -> Iterator[Segmented]:
    """`split` is "train", "dev" or "test"."""
    paths = find(root, "GUM_*.conllu", "GUM")
    listing = paths[0].parents[1] / "splits.md"
    with reading(listing):
        names = re.findall(r"GUM_\w+", listing.read_text(encoding="utf-8").split(f"## {split}\n")[1].split("##")[0])
    for path in paths:
        if path.stem in names:
            with reading(path):
                segmented = _read(path)
            yield segmented


def _read(path: Path) -> Segmented:
    text, starts, sentences = "", [], []
    for block in path.read_text(encoding="utf-8").strip().split("\n\n"):
        if text:
            text = text.rstrip() + ("\n\n" if "# newpar" in block else " ")
        opening, last_part, after_parts = len(text), "", ""
        for number, form, *_, notes in (line.split("\t") for line in block.splitlines() if line[0] != "#"):
            space = "" if "SpaceAfter=No" in notes else " "
            if "-" in number:  # one written word, such as "won't", whose parts follow
                last_part, after_parts = number.split("-")[1], space
            elif "." not in number:
                starts += [len(text)] * ("Discourse=" in notes)
                text += form + (space if not last_part else after_parts if number == last_part else "")
                last_part = "" if number == last_part else last_part
        sentences.append(Span(opening, len(text.rstrip())))
    text = text.rstrip()
    return Segmented(Document(id=path.stem, text=text, sentences=split_sentences(text)), sentences, starts)
