"""Model-labelled bias and slant."""

import lzma
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec
from msgspec.structs import replace

from slantlab_ml.corpora.allsides import LABELS, read_allsides
from slantlab_ml.document import Document, Span
from slantlab_ml.errors import SlantlabError

FILE = Path(__file__).with_name("bias.jsonl.xz")
# The labeller of the first articles had seen people's labels on these stories of BASIL.
SEEN_STORIES = ("13792511", "2742e9c1", "e71d149d")  # how their ids begin
Part = Literal["train", "test"]
_SHARE_MARKED = (0.02, 0.06, 0.15, 0.25, 0.40, 0.55, 0.70, 0.85, 0.95, 0.95)  # for each digit, from the scheme


class Rating(msgspec.Struct, omit_defaults=True):
    """One line of the file. Each string has a character for each sentence, and a full stop means no mark."""

    id: str
    part: Part
    slant: int
    sentences: list[tuple[int, int]]  # the gap before each, and its length
    digits: str
    polarity: str = ""  # this and the next two are missing for some articles
    sides: str = ""
    loaded: list[tuple[int, int]] = []

    def sentence_spans(self) -> list[Span]:
        spans, end = [], 0
        for gap, length in self.sentences:
            start = end + gap
            end = start + length
            spans.append(Span(start, end))
        return spans


@dataclass(frozen=True)
class RatedArticle:
    document: Document  # with the sentences that were rated, and its outlet's leaning
    rating: Rating

    @property
    def chances(self) -> list[float]:
        """That each sentence is biased."""
        return [_SHARE_MARKED[int(digit)] for digit in self.rating.digits]

    @property
    def leaning(self) -> str:
        """By its slant, whatever its outlet's."""
        slant = self.rating.slant
        return "left" if slant < 0 else "right" if slant > 0 else "center"

    @property
    def sides(self) -> list[str]:
        """The leaning that each sentence speaks for, or nothing if that was not marked."""
        return [LABELS["L.R".index(mark)] for mark in self.rating.sides]


def ratings() -> list[Rating]:
    return msgspec.json.Decoder(Rating).decode_lines(lzma.decompress(FILE.read_bytes()))


def read_rated(root: Path, part: Part) -> Iterator[RatedArticle]:
    wanted = {rating.id: rating for rating in ratings() if rating.part == part}
    documents = {document.id: document for document in read_allsides(root, ids=wanted)}
    for rating in wanted.values():
        sentences = rating.sentence_spans()
        document = documents.get(rating.id)
        if not document or len(document.text) < sentences[-1].end:
            raise SlantlabError(f"{root} lacks the article {rating.id} of AllSides, or has another version.")
        yield RatedArticle(replace(document, sentences=sentences), rating)


def basil_ratings(root: Path) -> dict[str, list[float]]:
    """The same model's chance for each sentence of BASIL's articles, if `root` has them. Nothing may train on these."""
    lines = (line for file in root.rglob("bias_basil.jsonl") for line in file.read_bytes().splitlines())
    return {row["file"]: [_SHARE_MARKED[digit] for digit in row["digits"]] for row in map(msgspec.json.decode, lines)}
