"""The one shape that readers yield, models take and writers write. Offsets are code points into `text`."""

import datetime
import hashlib
from bisect import bisect_right
from typing import Any

from msgspec import Struct


class Span(Struct, frozen=True, order=True, gc=False):
    start: int
    end: int


class Relation(Struct, frozen=True, omit_defaults=True, gc=False):
    """An edge between two of the events listed beside it."""

    source: int
    target: int
    family: str
    type: str
    score: float | None = None


class Graph(Struct, kw_only=True):
    events: list[Span] = []
    relations: list[Relation] = []


def flags_of(scores: list[float], threshold: float) -> list[bool]:
    return [score > threshold for score in scores]


class Prediction(Graph, kw_only=True):
    bias: list[float] = []
    threshold: float = 0.5
    edus: list[Span] = []
    tree: list[int] = []  # for each EDU, the one that it depends on; -1 for the root
    leaning: dict[str, float] | None = None
    leaning_note: str | None = None  # why there is no leaning
    model: str = ""

    @property
    def flags(self) -> list[bool]:
        return flags_of(self.bias, self.threshold)

    @property
    def likeliest_leaning(self) -> str | None:
        return max(self.leaning, key=self.leaning.__getitem__) if self.leaning else None


class Labels(Graph, kw_only=True):
    """What people decided. Whatever is absent or `None` is unknown, not negative."""

    bias: list[bool | None] = []
    untouched: list[int] = []  # sentences whose label is a suggestion that nobody looked at one by one
    biased_spans: list[Span] = []
    rejected_events: list[Span] = []
    leaning: str | None = None


class Annotation(Labels, kw_only=True):
    """One person's labels, and the conditions that they were made under."""

    annotator: str = ""
    adjudicated: bool = False
    suggestions_shown: bool = False
    suggested_by: str | None = None
    selected_by: str | None = None
    seconds: float | None = None


class Document(Struct, kw_only=True):
    id: str = ""
    title: str = ""
    text: str
    source: str = ""
    url: str = ""
    date: datetime.date | None = None
    story: str = ""  # articles about the same news share it, and stay on one side of any split
    meta: dict[str, Any] = {}
    sentences: list[Span] = []
    prediction: Prediction | None = None
    annotations: list[Annotation] = []
    labels: Labels | None = None

    @property
    def known(self) -> Labels:
        return self.labels or Labels()

    def quote(self, span: Span) -> str:
        return self.text[span.start : span.end]

    def sentence_at(self, offset: int) -> int:
        return max(0, bisect_right(self.sentences, offset, key=lambda sentence: sentence.start) - 1)

    @property
    def wording_digest(self) -> str:
        """The same for copies of a text that differ only in case, spacing or punctuation."""
        letters = "".join(filter(str.isalnum, self.text.casefold()))
        return hashlib.sha256(letters.encode()).hexdigest()[:12]
